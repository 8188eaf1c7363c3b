//! Nothing real happens in replay, from PHP's start to its end.

#[path = "../common/mod.rs"]
mod common;
#[path = "../locking/locked.rs"]
#[allow(dead_code, reason = "these tests use a part")]
mod locked;

mod calls;
mod commands;
mod composer;
mod kernel;
mod plain;
mod process;
mod runners;

use assert_cmd::assert::Assert;
use locked::{Locked, SUITE};

/// An expression for a file in the project's root, from its code.
const PRECIOUS: &str = "dirname(__DIR__) . '/precious'";

fn configuration() -> String {
    format!("{SUITE}/phpunit.xml")
}

impl Locked {
    /// One function that returns 20, and a file that must not change.
    fn rate() -> Self {
        let locked = Self::new("function rate(): int { return 20; }", "rate();");
        locked.project.write("precious", "kept");
        locked
    }

    fn checked(&self) -> Assert {
        self.project.asis(&["check"]).assert()
    }

    #[track_caller]
    fn assert_untouched(&self) {
        assert_eq!(self.project.read("precious"), "kept");
    }
}
