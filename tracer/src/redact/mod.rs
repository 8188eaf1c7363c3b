//! Keeps secrets out of recordings, as `docs/privacy.md` describes.
//!
//! A value may pass under an innocent name long before anything names it a secret. So a session
//! learns from all that it hears, holds back the calls that could carry a secret, and rewrites
//! them when it ends. Every replacement has the length of what it replaces.

mod anchors;
mod encodings;
mod finder;
mod key;
mod known;
mod learner;
mod looks;
mod masking;
mod matcher;
mod naming;
mod pairs;
mod shapes;
mod stand_in;
mod walk;

pub use asis_shim::secrecy::Names;
pub use key::Key;
pub use masking::Masker;
pub use shapes::{Pattern, Personal};

/// What a project adds to the built-in rules, and what it exempts.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub names: Names,
    /// A match is a secret, or its first group if it has one.
    pub patterns: Vec<Pattern>,
    /// A value that one of these matches is no secret, whatever its name or shape.
    pub exempt_patterns: Vec<Pattern>,
    pub personal: Vec<Personal>,
}
