//! Finds secrets and personal data, and draws their stand-ins, as `docs/privacy.md` describes.
//!
//! A value may pass under an innocent name long before anything names it a secret. So [`Secrets`]
//! first learns from all that a recording holds, and a [`Matcher`] then finds each by its value.
//! Every stand-in has the length of what it replaces. Nothing here knows whether a program still
//! works on a stand-in: replay proves that, so a false alarm does no harm.

mod anchors;
mod doubts;
mod encodings;
mod finder;
mod key;
mod known;
mod learner;
mod looks;
mod masking;
mod matcher;
mod naming;
mod options;
mod pairs;
mod shapes;
mod sql;
mod stand_in;
mod statements;
mod walk;

pub use asis_shim::secrecy::{Names, Secrecy};
pub use doubts::Doubts;
pub use key::Key;
pub use known::Secret;
pub use learner::Secrets;
pub use looks::{is_credential, is_random};
pub use masking::Masker;
pub use matcher::Matcher;
pub use shapes::{Pattern, Personal};

/// What a project adds to the built-in rules, and what it exempts.
#[derive(Clone, Debug)]
pub struct Policy {
    pub names: Names,
    /// A match is a secret, or its first group if it has one.
    pub patterns: Vec<Pattern>,
    /// A value that one of these matches is no secret, whatever its name or shape.
    pub exempt_patterns: Vec<Pattern>,
    pub personal: Vec<Personal>,
}

impl Default for Policy {
    fn default() -> Self {
        let (names, patterns, exempt_patterns) = Default::default();
        Self { names, patterns, exempt_patterns, personal: Personal::ALL.into() }
    }
}
