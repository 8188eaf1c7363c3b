//! From recordings to the observations that are worth locking.
//!
//! [`corpus`] gathers recorded calls, `files` decides which files they take from the checkout,
//! and [`boot`] finds how to load their code. `probe` and
//! `requests` replay them, `carve` records more calls out of those requests, `select` picks among
//! all that hold, and [`protect`] makes them fit to be stored. [`generate`] drives it.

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
mod requests;
mod select;
mod touches;
mod traced;

pub use carve::Carving;
pub use failed_replay::FailedReplay;
pub use files::{FileRules, Files};
pub use phpunit::TestRunner;
pub use probe::evident_reason;
pub use touches::Survey;
