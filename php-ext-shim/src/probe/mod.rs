//! What asis's workers learn from a replay: what each call ran and read.

pub mod coverage;
pub mod names;
pub mod survey;
