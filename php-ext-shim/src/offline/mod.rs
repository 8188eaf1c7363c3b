//! What the extension decides while it replays: which built-ins may run, and what code ran.

pub mod builtins;
pub mod coverage;
