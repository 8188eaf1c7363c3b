//! Turns recordings into verified fixtures and tests.
//!
//! Data moves one way: [`corpus`] gathers recorded calls, `verify` replays them in PHP, `select`
//! picks among those that hold, and [`fixture`] and [`suite`] write them. [`generate`] drives it.

pub mod amplify;
pub mod author;
pub mod check;
pub mod corpus;
pub mod explain;
pub mod fixture;
pub mod generate;
pub mod git;
pub mod intent;
mod inventory;
pub mod lint;
pub mod mutate;
pub mod plan;
pub mod privacy;
pub mod reason;
pub mod rename;
pub mod report;
pub mod rerun;
pub mod review;
mod select;
pub mod suite;
mod support;
pub mod syntax;
mod verify;

pub use verify::Php;

/// A mistake in what the user gave, as opposed to a failure of asis or its environment.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadInput(pub String);

/// Where long work reports how far it is.
pub trait Progress: Sync {
    fn start(&self, stage: &'static str, steps: usize);
    fn advance(&self);
}
