//! What commands print and report of private values, with and without `--reveal`.

use crate::common::Printed;
use crate::locked::{CODE, Locked, program};
use crate::sealing::site;
use crate::suite::assert_lacks;

const PRIVATE: &str = "Ottilie|Quenneville|harbour";

#[test]
fn of_a_sealed_request_only_the_words_of_the_code_are_shown() {
    let locked = site();
    let project = &locked.project;
    let out = |line: &[&str]| {
        let result = project.asis(line).assert();
        result.out() + &result.err()
    };
    assert_lacks(&out(&["show", "index.php", "--json"]), PRIVATE);
    assert!(out(&["show", "index.php", "--json", "--reveal"]).contains("Ottilie"));
    project.asis(&["export", "--only", "index.php", "--out", "exported"]).assert().success();
    let folder = asis_suite::fixtures::store::folder("index.php");
    assert_lacks(&project.read(&format!("exported/{folder}/observations.json")), PRIVATE);
    project.asis(&["mutate", "--stryker", "mutants.json"]).assert().success();
    assert_lacks(&project.read("mutants.json"), "Ottilie|Quenneville");

    project.write(CODE, project.read(CODE).replace("double(21)", "double(22)"));
    let said = out(&["check"]);
    assert!(said.contains(r#"recorded "Hello ******* ***********, you owe 42", now "#), "{said}");
    assert!(out(&["check", "--reveal"]).contains("Ottilie Quenneville, you owe 44"));
    project.asis(&["report", "--html", "report.html"]).assert().success();
    let all = [
        said,
        out(&["check", "--json"]),
        out(&["generate"]),
        out(&["review", "--list"]),
        locked.fenced().failure().out(),
        project.read("report.html"),
    ];
    assert_lacks(&all.concat(), PRIVATE);

    assert_lacks(&out(&["review", "--accept"]), PRIVATE);
    locked.fenced().success();
    locked.hides(PRIVATE);
}

#[test]
fn what_an_unproved_call_computed_from_a_secret_is_not_shown() {
    let project = program(
        "function hint($secret) { return [substr($secret, 0, 6) . '***', strrev(substr($secret, 4)), str_split($secret)]; }
        function verdict($secret) { return 'the stone is fine'; }",
        "hint($argv[1]); verdict($argv[1]);",
    );
    project
        .asis(&["record", "--include", "src", "--", "php", "run.php", "Zk48qw-marble-p0Wd"])
        .assert()
        .success();
    let shown = project
        .asis(&["show", "*", "--json"])
        .assert()
        .success()
        .prints("the stone is fine")
        .json();
    assert_lacks(&shown.to_string(), r#"Zk48|elbram|"m","a","r""#);
}

#[test]
fn no_prompt_holds_a_sealed_observation() {
    let code = "function login($password) { return crc32($password); }";
    let project = Locked::new(code, "login('Zk48-marble-p0Wd');").project;
    let result = project.asis(&["prompt", "login"]).assert().failure().says("sealed");
    assert_lacks(&result.err(), "marble");
}
