//! What asis prints is plain text, whoever reads it and whatever was recorded.

use crate::common::Printed;
use crate::sample::{SOURCE, locked, shell};
use assert_cmd::assert::Assert;
use std::process::Stdio;

#[track_caller]
fn assert_plain(ran: &Assert) {
    let all = ran.out() + &ran.err();
    let steers = |it: char| (it.is_control() && it != '\n') || it == '\u{202e}';
    assert!(!all.contains(steers), "{all:?}");
}

#[test]
fn recorded_control_characters_stay_text() {
    let project = locked();
    project.write("src/shop.php", SOURCE.replace("strtoupper($text)", "$text . '!'"));
    for command in [
        "show shout",
        "show shout --json",
        "check --all",
        "check --json",
        "check --format junit",
        "check --format github",
        "check --format markdown",
        "review --list",
        "review --json",
        "rules --dry-run",
        "rules --dry-run --json",
    ] {
        assert_plain(&shell(&project, &format!("$ASIS {command}")).prints("[2J"));
    }
    let shown = shell(&project, "$ASIS show shout --json").json();
    assert_eq!(shown[0]["input"]["text"], "\x1b[2J\u{9b}\u{202e}\x7f");
}

#[test]
fn an_error_that_quotes_php_stays_text() {
    let project = locked();
    project.write("boot.php", r#"<?php throw new Exception("\e[2J");"#);
    assert_plain(&shell(&project, "$ASIS generate --bootstrap boot.php").code(2).says("[2J"));
}

#[test]
fn a_reader_that_has_left_changes_neither_stderr_nor_the_status() {
    let project = locked();
    project.write("src/shop.php", SOURCE.replace("49", "48"));
    for command in ["--help", "list", "show fee --json", "check", "review --list", "plan", "lint"] {
        let usual = shell(&project, &format!("$ASIS {command}"));
        assert_plain(&usual);
        let closed = || Stdio::from(std::io::pipe().unwrap().1);
        let mut asis = project.command(env!("CARGO_BIN_EXE_asis"));
        let cut = asis.args(command.split(' ')).stdout(closed()).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&cut.stderr), usual.err(), "{command}");
        assert_eq!(cut.status, usual.get_output().status, "{command}");
        assert_eq!(asis.stderr(closed()).status().unwrap(), cut.status, "{command}");
    }
}

#[test]
fn a_terminal_gets_no_colour_under_no_color() {
    let project = locked();
    let has_colour = |variables: &str, command: &str| {
        let line = format!("TERM=xterm {variables} script -qc \"$ASIS {command}\" /dev/null");
        let shown = shell(&project, &line).out();
        assert!(!shown.is_empty(), "`script` gave nothing for {command}");
        let is_digit = |it: char| it.is_ascii_digit() || it == ';';
        shown.split("\x1b[").skip(1).any(|it| it.trim_start_matches(is_digit).starts_with('m'))
    };
    assert!(has_colour("", "--help"));
    for command in ["--help", "chekc", "check", "list"] {
        assert!(!has_colour("NO_COLOR=1", command), "{command}");
    }
}

#[test]
fn show_has_the_runs_of_an_entry_script() {
    shell(&locked(), "$ASIS show run.php").success().prints("prints '490'");
}
