//! `asis lock`, and asis as Composer installs it.

mod common;

use assert_cmd::Command;
use common::{Printed, Project, phpunit};
use nix::sys::signal::Signal;
use std::fs;
use std::os::unix::fs::symlink;

const CODE: &str = "<?php function fee(int $price): int { return intdiv($price, 10); }
    function tax(int $price): int { return $price * 2; }
    function stamp(): int { return time(); }";
const CONFIGURATION: &str = "tests/current-behaviour/phpunit.xml";

fn shop(traffic: &str) -> Project {
    let script = format!("<?php require __DIR__ . '/src/code.php'; {traffic}");
    let manifest = r#"{"autoload": {"files": ["src/code.php"]}, "config": {"bin-dir": "tools"}}"#;
    Project::new(&[("src/code.php", CODE), ("run.php", &script), ("composer.json", manifest)])
}

fn sh(project: &Project, line: &str) -> assert_cmd::assert::Assert {
    Command::from_std(project.command("sh")).args(["-c", line]).assert()
}

/// The package's own launcher, around the binary under test.
fn require_asis(project: &Project) {
    let launcher = include_str!("../integrations/composer/asis");
    project.script("vendor/asis/asis/bin/asis", launcher);
    let binary = format!("vendor/asis/asis/libexec/asis-{}", std::env::consts::ARCH);
    fs::create_dir_all(project.path("vendor/asis/asis/libexec")).unwrap();
    symlink(env!("CARGO_BIN_EXE_asis"), project.path(&binary)).unwrap();
    fs::create_dir(project.path("tools")).unwrap();
    symlink("../vendor/asis/asis/bin/asis", project.path("tools/asis")).unwrap();
}

#[test]
fn one_command_locks_and_the_lines_that_it_ends_with_work() {
    let project = shop("echo fee(500); stamp();");
    require_asis(&project);
    sh(&project, "git init -q").success();
    let locked = sh(&project, "tools/asis lock -- php run.php").success().says("Wrote asis.toml");
    let printed = locked.prints("50Locked 2 of 2 public functions").out();
    let last = Vec::from_iter(
        printed.lines().rev().take(3).map(|it| it.split_once(": ").unwrap().1.trim()),
    );
    assert_eq!(last[..2], ["tools/asis check", "git add asis.toml tests/current-behaviour"]);
    for line in last.iter().rev() {
        sh(&project, line).success();
    }

    let plain = format!("php {} -c {CONFIGURATION}", phpunit());
    sh(&project, &plain).success().prints("OK (");
    sh(&project, "git status --porcelain tests | grep -v '^A '").code(1);
    project.write("src/code.php", CODE.replace("return time", "exec('rm run.php'); return time"));
    sh(&project, &plain).code(1).prints("exec (processes)");
    assert!(project.path("run.php").exists());
}

#[test]
fn it_adds_to_a_suite_keeps_the_settings_and_reports_a_change() {
    let project = shop("fee(500);");
    project.write("asis.toml", "include = ['src']\n");
    let lock = |code: &str| {
        let code = format!("require 'src/code.php'; {code}");
        project.asis(&["lock", "--", "php", "-r", &code]).assert()
    };
    lock("fee(500);").success().prints("Locked 1 of 1").prints("In CI:          asis check\n");
    lock("tax(1); exit(7);").success().prints("Locked 2 of 2").says("exited with 7");
    assert_eq!(project.read("asis.toml"), "include = ['src']\n");
    lock("").code(1).stdout("").says("recorded nothing");

    project.write("src/code.php", CODE.replace("10", "20"));
    assert!(!lock("tax(1);").code(1).prints("asis review").out().contains("git add"));
}

#[test]
fn it_names_the_key_where_ci_needs_one() {
    let project = shop(
        "function rows() { return (new PDO('sqlite::memory:'))->query('SELECT 1')->fetchAll(); } rows();",
    );
    project.write("asis.toml", "");
    project
        .asis(&["lock", "--", "php", "run.php"])
        .assert()
        .success()
        .prints("asis check    # with the secret ASIS_KEY");
}

#[test]
fn it_runs_nothing_without_a_test_runner() {
    let project = shop("touch('ran');");
    let lock = project.asis(&["lock", "--phpunit", "missing", "--", "php", "run.php"]).assert();
    lock.code(3).says("composer require --dev phpunit/phpunit");
    assert!(!project.path("ran").exists());
}

#[test]
fn a_first_signal_ends_the_traffic_and_a_second_ends_asis() {
    let project = shop("fee(500); echo \"ready\\n\"; sleep(300);");
    let start = || {
        let mut lock = project.start(&["lock", "--", "php", "run.php"]);
        lock.wait_for("ready");
        lock.signal(Signal::SIGTERM);
        lock
    };
    start().finish().success().prints("Locked 1 of 1");

    // It cannot generate while this is held.
    let turn = fs::File::open(&project.root).unwrap();
    turn.lock().unwrap();
    let lock = start();
    common::wait_until("it waits for its turn", || {
        let waiter = format!("-> FLOCK  ADVISORY  WRITE {} ", lock.pid);
        fs::read_to_string("/proc/locks").unwrap().contains(&waiter)
    });
    lock.signal(Signal::SIGTERM);
    lock.finish().interrupted();
}

#[test]
fn the_launcher_names_a_system_that_it_has_no_binary_for() {
    let project = shop("");
    require_asis(&project);
    for (system, processor, cause) in
        [("Darwin", "arm64", "Linux only"), ("Linux", "riscv64", "no binary for riscv64")]
    {
        project
            .script("../bin/uname", &format!("[ $1 = -s ] && echo {system} || echo {processor}"));
        sh(&project, "tools/asis --version").code(3).says(cause);
    }
}
