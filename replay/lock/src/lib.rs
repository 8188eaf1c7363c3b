//! From recordings to the observations that are worth locking.
//!
//! [`corpus`] gathers recorded calls, `files` decides which files they take from the checkout,
//! and [`boot`] finds how to load their code. `probe` and
//! `requests` replay them, `stories` tells what drivers called, `carve` records calls out of
//! requests and stories, `select` picks among all that hold, and [`protect`] makes them fit to be
//! stored. [`generate`] drives it, and [`refresh`] does so without a recording.

pub mod boot;
mod carve;
pub mod corpus;
mod elsewhere;
mod failed_replay;
mod files;
pub mod generate;
pub mod order;
pub mod phpunit;
mod points;
mod probe;
pub mod protect;
pub mod reason;
pub mod refresh;
mod requests;
mod select;
mod stories;
mod touches;
mod traced;
mod trial;

pub use carve::Carving;
pub use failed_replay::FailedReplay;
pub use files::{FileRules, Files};
pub use phpunit::TestRunner;
pub use probe::evident_reason;
pub use touches::Survey;
