//! `asis list`, and recordings that are missing, damaged or foreign.

use crate::common::{Printed, Project};
use serde_json::json;
use std::fs;

const CART: &str = "<?php
class Cart {
    public function add($n) { if ($n < 0) throw new RangeException(); return $this->check(); }
    private function check() { return true; }
}
$cart = new Cart();
foreach ([1, 1, 2, -1] as $n) try { $cart->add($n); } catch (RangeException) {}";

fn recorded() -> Project {
    let project = Project::new(&[("run.php", CART)]);
    project.record();
    project
}

#[test]
fn each_function_has_its_calls_observations_and_outcomes() {
    recorded().asis(&["list"]).assert().success().stdout(
        "FUNCTION           CALLS   KEPT  OUTCOMES AND LOSSES
Cart::add              4      3  2 return, 1 throw RangeException
Cart::check            3      0  private, counted only
run.php                1      1  1 exit

2 functions, 7 calls, 3 observations.
",
    );
}

#[test]
fn calls_add_up_over_recordings_but_equal_observations_do_not() {
    let project = recorded();
    project.record();
    let expected = json!({
        "name": "Cart::add", "file": "run.php", "line": 3, "visibility": "public", "calls": 8,
        "observations": 3, "redacted": 0,
        "outcomes": {"return": 2, "throw RangeException": 1}, "losses": {},
    });
    assert_eq!(project.list()["functions"][0], expected);
    let one = project.asis(&["list", "--json"]).arg(&project.recordings()[0]).assert().success();
    assert_eq!(one.json()["functions"][0]["calls"], 4);
}

#[test]
fn recorded_names_cannot_steer_the_terminal() {
    let project = Project::new(&[("run.php", "<?php function a\u{9b}2J() {} a\u{9b}2J();")]);
    project.record();
    project.asis(&["list"]).assert().success().prints(r"a\u{9b}2J");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let project = recorded();
    let mut command = project.command(env!("CARGO_BIN_EXE_asis"));
    command.arg("list").stdout(writer.try_clone().unwrap()).stderr(writer);
    assert!(command.status().unwrap().success());
}

#[test]
fn without_a_recording_it_says_how_to_make_one() {
    let project = Project::new(&[]);
    project.asis(&["list"]).assert().code(2).says("asis record --");
    project
        .asis(&["list", "gone.asis"])
        .assert()
        .code(2)
        .says("cannot read gone.asis: No such file");
}

#[test]
fn sound_frames_are_listed_and_damage_is_named() {
    let project = recorded();
    let sound = fs::read(&project.recordings()[0]).unwrap();
    project.write("torn.asis", [&sound[..], &sound[12..40]].concat());
    project.write("damaged.asis", [&sound[..12], &sound[13..]].concat());
    for (file, warning) in [("torn.asis", "it is cut short"), ("damaged.asis", "1 damaged frame")] {
        project
            .asis(&["list", file])
            .assert()
            .success()
            .prints("3 observations")
            .says(file)
            .says(warning);
    }
}

#[test]
fn a_foreign_file_and_another_version_are_refused() {
    let project = recorded();
    project
        .asis(&["list", "run.php"])
        .assert()
        .code(2)
        .says("run.php: it is not an asis recording");
    let mut bytes = fs::read(&project.recordings()[0]).unwrap();
    bytes[8] = 9;
    project.write("later.asis", bytes);
    let done = project.asis(&["list", "later.asis"]).assert();
    done.code(2).stdout("").says("format version 9").says("reads versions 1 to 2");
}
