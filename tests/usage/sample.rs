//! A tiny project that is recorded and locked once. Each test gets a copy.

use crate::common::Project;
use crate::common::fpm::is_root;
use assert_cmd::assert::Assert;
use std::fs;
use std::sync::LazyLock;

pub const SUITE: &str = "tests/current-behaviour";
pub const FEES: &str = "tests/current-behaviour/observations/fee/observations.json";
pub const SOURCE: &str = "<?php
function fee(int $price): int { return $price > 5 ? 0 : 49; }
function shout(string $text): string { return strtoupper($text); }
";

const FILES: [(&str, &str); 4] = [
    ("src/shop.php", SOURCE),
    (
        "run.php",
        r#"<?php require 'src/shop.php'; echo fee(1), fee(9); shout("\e[2J\u{9b}\u{202e}\x7f");"#,
    ),
    (
        "asis-rules.toml",
        "[[rule]]\nname = 'Quiet'\nsource = 'Manners'\nfunction = 'shout'\nthen = '$output === $text'",
    ),
    ("by-hand.json", r#"[{"input": {"price": 2}, "output": 49}]"#),
];

static LOCKED: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
    let project = Project::new(&FILES);
    project.record();
    project.asis(&["generate"]).assert().success();
    let entries = walkdir::WalkDir::new(&project.root).into_iter().map(Result::unwrap);
    let read = |file: walkdir::DirEntry| {
        let name = file.path().strip_prefix(&project.root).unwrap();
        (name.display().to_string(), fs::read(file.path()).unwrap())
    };
    entries.filter(|entry| entry.file_type().is_file()).map(read).collect()
});

pub fn locked() -> Project {
    let project = Project::new(&[]);
    LOCKED.iter().for_each(|(path, bytes)| project.write(path, bytes));
    project
}

/// Runs a line of shell in which `$ASIS` is the binary. Files' permissions bind even root there.
pub fn shell(project: &Project, line: &str) -> Assert {
    let mut command = project.command(if is_root() { "setpriv" } else { "env" });
    command.args(is_root().then_some("--bounding-set=-dac_override,-dac_read_search"));
    command.args(["sh", "-c", line]).env("ASIS", env!("CARGO_BIN_EXE_asis"));
    Assert::new(command.output().unwrap()).append_context("line", line.to_owned())
}
