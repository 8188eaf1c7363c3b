//! Drains the rings of traced PHP processes into recordings, and reads recordings back.

pub mod attach;
pub mod keys;
pub mod message;
pub mod model;
pub mod parallel;
mod paths;
pub mod recording;
pub mod redact;
pub mod scratch;
pub mod session;
pub mod spool;

pub use paths::ProjectRoot;

/// Enough stack for a thread that decodes, encodes or drops the deepest value allowed.
pub const STACK_BYTES: usize = 64 << 20;
