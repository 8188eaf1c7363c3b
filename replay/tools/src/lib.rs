//! What can be done with a suite once it is locked: one module for each command.

pub mod amplify;
pub mod author;
pub mod check;
mod coverage;
pub mod explain;
pub mod intent;
pub mod lint;
pub mod mutate;
pub mod plan;
pub mod rename;
pub mod report;
pub mod review;
mod shard;

pub use shard::Shard;
