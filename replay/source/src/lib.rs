//! What can be known of a project from its files: their syntax, what they declare, and their history.

pub mod composer;
pub mod files;
pub mod git;
pub mod inventory;
pub mod outline;
pub mod syntax;

/// A mistake in what the user gave, as opposed to a failure of asis or its environment.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadInput(pub String);
