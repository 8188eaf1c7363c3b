//! `prompt` and `author`, against a server on the loopback interface and the real PHPUnit.

#[path = "../common/mod.rs"]
mod common;
mod server;
mod shop;

mod fence;
mod gates;
mod keeping;
mod prompt;
mod service;
