//! What the report says at each step of a project's life, and that it says nothing stale.

use crate::common::{Printed, Project};
use crate::shop::{self, FEES, function, report};
use serde_json::{Value, json};
use std::fs;

fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|it| it[key].clone()).collect()
}

fn states(report: &Value) -> Value {
    let names = ["fee", "refund", "guard", r"Shop\Cart::name", r"Shop\Cart::round"];
    names.iter().map(|name| function(report, name)["state"].clone()).collect()
}

fn gaps(project: &Project) -> Value {
    column(&report(project)["gaps"], "kind")
}

#[test]
fn each_gap_names_the_command_that_fills_it() {
    let project = shop::unrecorded();
    assert_eq!(gaps(&project), json!(["recordings", "suite"]));
    assert!(!project.path(".asis").exists());

    project.record();
    let recorded = report(&project);
    assert_eq!(states(&recorded), json!(["waiting", "unreached", "waiting", "waiting", "waiting"]));
    assert_eq!(column(&recorded["gaps"], "command"), json!(["asis generate"]));
    let growth = recorded["sessions"][0]["growth"].as_array().unwrap();
    assert_eq!(growth.last(), Some(&json!([6, 5])), "the driver's run is one");

    project.asis(&["generate"]).assert().success();
    let locked = report(&project);
    assert_eq!(states(&locked), json!(["locked", "unreached", "skipped", "locked", "indirect"]));
    assert_eq!(function(&locked, "guard")["skipped"][0]["reason"], "changes-state");
    assert_eq!(column(&locked["gaps"], "command"), json!(["asis mutate"]));
    assert_eq!(locked["plan"], project.asis(&["plan", "--json"]).assert().json());

    let mutated = project.asis(&["mutate", "--json"]).assert().success().json();
    let totals = &report(&project)["totals"];
    assert_eq!(totals["mutants"], mutated["mutants"]);
    assert_eq!(totals["survivors"], mutated["survived"]);
    let text = project.asis(&["report"]).assert().success().prints("Current behaviour");
    let text = text.prints("5 functions seen, 4 of them public.\n       3  locked\n");
    text.prints("Coverage: 75.0% of 8 statements, by 6 tests.");

    fs::remove_dir_all(project.path(".asis")).unwrap();
    let clone = report(&project);
    assert_eq!(states(&clone), json!(["locked", "unreached", "indirect", "locked", "indirect"]));
    assert_eq!(function(&clone, r"Shop\Cart::name")["line"], 4, "it is the trait's method");
    assert_eq!(column(&clone["gaps"], "kind"), json!(["recordings", "mutation"]));
}

#[test]
fn results_that_are_older_than_the_code_or_the_tests_are_left_out() {
    let project = shop::locked();
    let mutation = || column(&report(&project)["files"], "mutation");
    project.asis(&["mutate", "src/Cart.php"]).assert().success();
    project.asis(&["amplify", "src/fees.php", "--attempts", "40"]).assert().success();
    assert_eq!(mutation(), json!(["tests-changed", "current", "unmeasured"]));

    project.write("src/fees.php", FEES.replace("49", "59"));
    let edited = report(&project);
    assert_eq!(edited["files"][1]["mutation"], "code-changed");
    assert_eq!(edited["totals"]["msi"], json!(null));
    assert_eq!(states(&edited), json!(["changed", "unreached", "waiting", "locked", "indirect"]));
    assert_eq!(column(&edited["gaps"], "kind"), json!(["changed", "waiting", "outdated"]));
}

#[test]
fn a_secret_that_changed_code_gives_stays_out_of_the_page() {
    let project = shop::locked();
    project.write("src/fees.php", FEES.replace("49", "DB_PASSWORD"));
    project.asis(&["check"]).assert().code(1).prints("*******-*****-*******");
    project.asis(&["check", "--reveal"]).assert().code(1).prints("correct-horse");
    project.asis(&["report", "--html", "report.html"]).assert().success();
    let html = project.read("report.html");
    assert!(html.contains(r#""before":"49","after":"\"***"#) && !html.contains("correct-horse"));
}

#[test]
fn damaged_notes_and_mistaken_rules_are_gaps_and_not_failures() {
    let project = shop::locked();
    project.write(".asis/skipped.json", "{\"guard\": [");
    project.write(".asis/scores.json", "[]");
    project.write("asis-rules.toml", "[[rule]]\nnmae = 1");
    project.write("src/broken.php", "<?php\nfunction (");
    assert_eq!(gaps(&project), json!(["waiting", "mutation", "rules"]));
    let text = project.asis(&["report", "--out", "elsewhere"]).assert().success();
    text.prints("src/broken.php is left out: line 2").prints("Run: asis generate --out elsewhere");
}

#[test]
fn only_an_earlier_report_is_replaced() {
    let project = shop::unrecorded();
    for taken in ["src/fees.php", "src"] {
        project.asis(&["report", "--html", taken]).assert().code(2).says("is not a report");
    }
    assert_eq!(project.read("src/fees.php"), FEES);
    project.write("asis.toml", "[report]\nhtml = 'build/locked.html'");
    for _ in 0..2 {
        project.asis(&["report"]).assert().success().says("Wrote build/locked.html");
    }
    assert!(project.read("build/locked.html").contains("return -$price;"));
}
