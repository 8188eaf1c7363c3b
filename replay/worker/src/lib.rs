//! The PHP processes that load a project and replay its observations, fenced, in forks.
//!
//! A [`Worker`] is sent [`jobs`], and gives a [`Verdict`] on each observation. [`Runner`] spreads
//! a whole suite over workers. Their own PHP is in `php/`.

mod coverage;
mod idle;
pub mod jobs;
mod overlays;
mod process;
mod project;
mod runner;
mod servers;
mod verdict;
mod worker;

pub use coverage::{Coverage, Point, Trace, Watch};
pub use overlays::Overlays;
pub use process::tail;
pub use project::{Php, Project, Scratch};
pub use runner::{Batch, BatchResult, Run, Runner};
pub use servers::{LEAST_TO_SHARE, Servers};
pub use verdict::{Difference, Divergence, Failure, FailureKind, Incident, Location, Verdict};
pub use worker::{Setup, Worker};

/// Where long work reports how far it is.
pub trait Progress: Sync {
    fn start(&self, stage: &'static str, steps: usize);
    fn advance(&self);
}
