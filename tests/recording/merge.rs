//! `asis merge`

use crate::common::{Printed, Project};
use asis_tracer::recording::Record;
use std::fs;
use std::os::unix::fs::PermissionsExt;

/// With `a.asis`, `b.asis` and `c.asis`, which have one call in common.
fn recorded() -> Project {
    let code = "<?php function f($x) { return $x; } f('shared'); f($argv[1]);";
    let project = Project::new(&[("run.php", code)]);
    for name in ["a", "b", "c"] {
        project.asis(&["record", "--", "php", "run.php", name]).assert().success();
        fs::rename(&project.recordings()[0], project.path(&format!("{name}.asis"))).unwrap();
    }
    project
}

fn merge(project: &Project, out: &str, inputs: &[&str]) -> Vec<Record> {
    project.asis(&["merge", "--out", out]).args(inputs).assert().success();
    project.records_in(&project.path(out))
}

#[test]
fn order_repeats_and_earlier_merges_make_no_difference() {
    let project = recorded();
    let all = merge(&project, "all.asis", &["a.asis", "b.asis", "c.asis"]);
    merge(&project, "ab.asis", &["b.asis", "a.asis"]);
    merge(&project, "bc.asis", &["c.asis", "b.asis"]);
    assert!(all == merge(&project, "2.asis", &["c.asis", "a.asis", "c.asis", "b.asis"]));
    assert!(all == merge(&project, "3.asis", &["bc.asis", "a.asis", "ab.asis"]));
    assert!(all == merge(&project, "all.asis", &["3.asis"]));
    assert_eq!(project.path("all.asis").metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let list = project.asis(&["list", "--json", "all.asis", "a.asis"]).assert().success().json();
    assert_eq!(list["functions"][0]["calls"], 6);
    assert_eq!(list["functions"][0]["observations"], 4);
}

#[test]
fn a_torn_copy_gives_way_to_the_whole_recording() {
    let project = recorded();
    let whole = fs::read(project.path("a.asis")).unwrap();
    project.write("torn.asis", &whole[..whole.len() - 5]);
    let alone = merge(&project, "1.asis", &["a.asis"]);
    assert!(alone == merge(&project, "2.asis", &["torn.asis", "a.asis"]));
    assert!(alone == merge(&project, "3.asis", &["a.asis", "torn.asis"]));
}

#[test]
fn the_result_joins_the_projects_recordings_unless_it_is_named() {
    let project = recorded();
    let merged = project.asis(&["merge", "a.asis", "b.asis", "--json"]).assert().success().json();
    assert_eq!((&merged["sessions"], &merged["observations"]), (&2.into(), &5.into()));
    assert_eq!(project.recordings(), [project.path(merged["out"].as_str().unwrap())]);
}

#[test]
fn nothing_is_overwritten_by_accident_or_left_half_written() {
    let project = recorded();
    let before = fs::read(project.path("a.asis")).unwrap();
    let merge = |arguments: &[&str]| project.asis(&["merge", "--out"]).args(arguments).assert();
    merge(&["./a.asis", "a.asis", "b.asis"]).code(2).says("is one of the inputs");
    merge(&["a.asis", "b.asis", "c.asis"]).code(2).says("add --force");
    merge(&["run.php", "b.asis"]).code(2).says("add --force");
    merge(&["new.asis", "b.asis", "run.php"]).code(2).says("not an asis recording");
    assert!(
        before == fs::read(project.path("a.asis")).unwrap() && !project.path("new.asis").exists()
    );
    merge(&["a.asis", "a.asis", "b.asis", "--force"]).success().prints("Merged 2 sessions");
}

#[test]
fn a_recording_of_format_1_needs_no_key_and_merges_with_todays() {
    let project = recorded();
    project.write("old.asis", include_bytes!("../../tracer/tests/samples/version-1.asis"));
    let mut keyless = project.asis(&["list", "old.asis"]);
    let old = keyless
        .env("XDG_CONFIG_HOME", project.beside("none"))
        .assert()
        .success()
        .stderr("Next: asis show NAME, or asis generate\n");
    old.prints(r"Shop\Cart::total").prints("constant SALT: 2 calls of sign");

    let both = merge(&project, "1.asis", &["old.asis", "a.asis"]);
    assert!(both == merge(&project, "2.asis", &["a.asis", "old.asis", "1.asis"]));
    let list = |files: &[&str]| project.asis(&["list", "--json"]).args(files).assert().json();
    assert_eq!(list(&["1.asis"]), list(&["old.asis", "a.asis"]));
}
