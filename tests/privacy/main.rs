//! Nothing private can be read in what asis writes or prints, and no stand-in changes a verdict.

#[path = "../common/mod.rs"]
mod common;
#[path = "../locking/locked.rs"]
#[allow(dead_code, reason = "these tests use a part")]
mod locked;
#[path = "../locking/servers.rs"]
#[allow(dead_code, reason = "these tests use a part")]
mod servers;

mod finding;
mod proving;
mod released;
mod sealing;
mod showing;
mod stories;
mod suite;
