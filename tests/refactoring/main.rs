//! The loop after locking: check, review and rename.

#[path = "../common/mod.rs"]
mod common;

mod changed;
mod check;
mod formats;
mod merging;
mod misfits;
mod queries;
mod rename;
mod review;
mod shop;
mod stories;
mod verdicts;
mod visibility;
mod worktree;
