//! What the extension decides while it replays: which built-ins may run, and what a call ran and read.

pub mod builtins;
pub mod coverage;
pub mod names;
pub mod survey;
