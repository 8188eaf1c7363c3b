//! Making recordings, and looking into them.

#[path = "../common/mod.rs"]
mod common;

mod filter;
mod list;
mod merge;
mod passthrough;
mod record;
