//! Attaching to a PHP that is running already.

#[path = "../common/mod.rs"]
mod common;

mod cli;
mod fpm;
mod trust;
