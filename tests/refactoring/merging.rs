//! No observation is lost to a merge, or to two commands at once.

use crate::common::{Printed, Project};
use crate::shop::SUITE;

const CODE: &str = "<?php
function size(int $n): array { return $n > 99 ? ['huge'] : ($n > 9 ? ['big'] : [$n, new stdClass()]); }
function check(string $password): int { return crc32($password); }";
const FIXTURE: &str = "tests/current-behaviour/observations/size/observations.json";

fn git(project: &Project, line: &str) -> bool {
    let mut command = project.command("git");
    command.args(["-c", "user.name=a", "-c", "user.email=a@example.test"]).args(line.split(' '));
    command.output().unwrap().status.success()
}

fn lock(project: &Project, traffic: &str) {
    let traffic = format!("require 'src/code.php'; {traffic}");
    project.recordings().iter().for_each(|it| std::fs::remove_file(it).unwrap());
    project.asis(&["record", "--", "php", "-r", &traffic]).assert().success();
    project.asis(&["generate"]).assert().success();
    assert!(git(project, "add -A") && git(project, "commit -qm tests"));
}

fn repository() -> Project {
    let project = Project::new(&[("src/code.php", CODE), (".asis/recordings/.keep", "")]);
    std::fs::remove_file(project.path(".asis/recordings/.keep")).unwrap();
    assert!(git(&project, "init -qb main"));
    lock(&project, "size(1); check('First7Otter21');");
    project
}

fn suite(project: &Project) -> assert_cmd::assert::Assert {
    project.asis(&["exec", "--", "phpunit", "-c", &format!("{SUITE}/phpunit.xml")]).assert()
}

#[test]
fn one_command_merges_what_two_branches_added() {
    let project = repository();
    assert!(git(&project, "checkout -qb side"));
    project.write("src/side.php", "<?php function side() { return 1; }");
    lock(&project, "require 'src/side.php'; side(); size(10); check('Both4Badger62k');");
    assert!(git(&project, "checkout -q main"));
    project.write("src/own.php", "<?php function own() { return 2; }");
    lock(&project, "require 'src/own.php'; own(); size(100); check('Both4Badger62k');");
    assert!(!git(&project, "merge side"));

    project
        .asis(&["check"])
        .assert()
        .code(2)
        .says("is git's mark of a conflict. Run `asis resolve`");
    project.asis(&["resolve"]).assert().success();
    project.asis(&["check"]).assert().success().prints("Replayed 7 observations");
    suite(&project).success().prints("OK (7 tests");
    assert!(git(&project, "add -A") && git(&project, "commit -qm merge"));
    project.asis(&["generate"]).assert().success().says("Wrote 0 files");
}

#[test]
fn an_observation_that_both_branches_changed_is_left_alone() {
    let project = repository();
    for (branch, value) in [("side", "[-$n, new"), ("other", "[$n + 1, new")] {
        assert!(git(&project, &format!("checkout -qb {branch} main")));
        project.write("src/code.php", CODE.replace("[$n, new", value));
        project.asis(&["review", "--accept"]).assert().success();
        assert!(git(&project, "commit -qam edit"));
    }
    assert!(!git(&project, "merge side"));
    let before = project.read(FIXTURE);
    project.asis(&["resolve"]).assert().code(2).says("both branches changed the observation");
    assert_eq!(project.read(FIXTURE), before);
}

#[test]
fn a_key_that_stands_twice_or_a_conflict_is_named_by_its_line() {
    let project = repository();
    let sound = project.read(FIXTURE);
    project
        .write(FIXTURE, sound.replace("    \"origin\"", "    \"id\": \"other\",\n    \"origin\""));
    project
        .asis(&["check"])
        .assert()
        .code(2)
        .says("the key \"id\" stands twice, as after a merge, at line 5");
    suite(&project).failure().prints("Line 5 of");
    project.write(FIXTURE, sound.replace("    \"origin\"", "<<<<<<< HEAD\n    \"origin\""));
    project.asis(&["generate"]).assert().code(2).says("line 5 is git's mark");
    suite(&project).failure().prints("Line 5 of");
}

#[test]
fn a_command_waits_for_one_that_may_write_the_suite() {
    let project = repository();
    project
        .asis(&["record", "--", "php", "-r", "require 'src/code.php'; size(10);"])
        .assert()
        .success();
    let other = std::fs::File::open(&project.root).unwrap();
    other.lock().unwrap();
    let mut command = project.command("sh");
    command.args(["-c", "\"$0\" generate 2>&1", env!("CARGO_BIN_EXE_asis")]);
    let mut running = crate::common::Running::start(&mut command);
    running.wait_for("Waiting for another asis command");
    assert!(!project.read(FIXTURE).contains("big"));
    other.unlock().unwrap();
    running.finish().success();
    assert!(project.read(FIXTURE).contains("big"));
}
