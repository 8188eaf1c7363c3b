//! What every command owes its user: help, clear errors, and output that is safe to pipe.

#[path = "../common/mod.rs"]
mod common;

mod config;
mod errors;
mod help;
mod output;
mod sample;
