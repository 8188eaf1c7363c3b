//! `generate` and `explain` say where and why a request leaves its recording.

use crate::common::{Printed, Project};
use crate::locked::{CODE, Locked};
use crate::servers::Web;
use serde_json::json;

const SHOP: &str = "<?php
function handle(string $page): void {
    try {
        if ($page !== 'home') { provide(); }
        header('X-Page: found');
    } catch (Throwable $hidden) {
        error_log('hidden');
    }
    echo 'welcome';
}
function provide(): void { }";

fn recorded() -> Project {
    let index = format!("<?php require __DIR__ . '/{CODE}'; handle($_GET['page']);");
    let project = Project::new(&[(CODE, SHOP), ("index.php", &index)]);
    let web = Web::recorded(&project);
    for page in ["home", "found", "welcome"] {
        web.get(&format!("/?page={page}"), "");
    }
    project
}

#[test]
fn a_caught_exception_and_the_point_of_departure_are_shown_though_other_requests_hold() {
    let project = recorded();
    let throws = "function provide(): void { @$none; throw new LogicException('no provider'); }";
    project.write(CODE, SHOP.replace("function provide(): void { }", throws));
    let told = project.asis(&["generate"]).assert().success();
    let (out, said) = (told.out(), String::from_utf8_lossy(&told.get_output().stderr).into_owned());
    let expected = [
        "GET /?page=found (index.php, id ",
        "It leaves the recording at src/code.php:7",
        "Before that: E_WARNING at src/code.php:11: Undefined variable $none",
        "Then: LogicException at src/code.php:11: no provider",
        "No test for",
    ];
    let places = expected.map(|it| out.find(it).unwrap_or_else(|| panic!("no {it} in {out}")));
    assert!(places.is_sorted() && !out.contains("record again"), "{out}");
    let last = said.trim_end().lines().last().unwrap();
    assert!(last.contains("most requests could not be replayed: 2 of 3"), "{said}");

    let report = Locked::generate(project);
    assert_eq!(report.report["requests"][0]["skipped"][0]["count"], 2);
    let id = report.report["unheld"][0]["id"].as_str().unwrap();
    let explained = report.project.asis(&["explain", id, "--json"]).assert().code(1).json();
    assert_eq!(explained["at"], json!({"file": CODE, "line": 7}));
    assert_eq!(explained["before"][1]["detail"], "no provider");
    report.project.write(CODE, SHOP);
    report.project.asis(&["explain", id]).assert().success().prints("as it was recorded");
    report.project.asis(&["explain", "0000"]).assert().code(2).says("has the id `0000`");
}

#[test]
fn locked_requests_and_calls_are_explained_too() {
    let locked = Locked::generate(recorded());
    let explain = |folder: &str| {
        let id = locked.fixture_of_script(folder)[0]["id"].as_str().unwrap().to_owned();
        locked.project.asis(&["explain", &id]).assert()
    };
    explain("index.php").success();
    locked.project.write(CODE, SHOP.replace("'welcome'", "'goodbye'"));
    explain("index.php").code(1).prints("at src/code.php:9").prints("goodbye");
    locked.project.write(CODE, SHOP.replace("header('X-Page: found');", "unlink('page');"));
    explain("handle").code(1).prints("at src/code.php:5").prints("unlink");
}
