//! `asis import`

use crate::common::{Printed, Project, phpunit};
use assert_cmd::assert::Assert;
use serde_json::Value;

const CODE: &str = "<?php
namespace Shop;
final class Money { function __construct(public int $cents, public string $currency = 'SEK') {} }
final class Till {
    function __construct(private int $vat) {}
    function gross(Money $net): Money { return new Money(intdiv($net->cents * (100 + $this->vat), 100)); }
}
function fee(float $price, int $kg = 1, bool $express = false) {
    if ($price < 0) { throw new \\DomainException('negative'); }
    return ['fee' => $price >= 500 ? 0.0 : 49.0 * $kg, 'express' => $express];
}
function sum(array $numbers) { return array_sum($numbers); }
function order(array &$items) { sort($items); }
function ticket() { static $last = 0; return ++$last; }
function purge(string $file) { return unlink($file); }
";
const FEES: &str = r#"[
  {"input": {"price": 499.99, "express": true}, "output": {"express": true, "fee": 49}, "exception": null},
  {"input": [100, 2], "output": {"fee": 98, "express": false}, "exception": null},
  {"description": "refunds", "input": -1, "output": null, "exception": "DomainException"}
]"#;

fn import(project: &Project, function: &str, json: &str, flags: &[&str]) -> Assert {
    project.write("hand.json", json);
    project.asis(&["import", "hand.json", "--function", function]).args(flags).assert()
}

fn fixture(project: &Project, folder: &str) -> Value {
    let path = format!("tests/current-behaviour/observations/Shop/{folder}/observations.json");
    serde_json::from_str(&project.read(&path)).unwrap()
}

fn run_suite(project: &Project) -> Assert {
    let line = [&phpunit(), "-c", "tests/current-behaviour/phpunit.xml"];
    Assert::new(project.command("php").args(line).output().unwrap())
}

#[test]
fn written_entries_become_exact_tests_however_the_file_was_saved() {
    let project = Project::new(&[("src/code.php", CODE)]);
    import(&project, "Shop\\fee", FEES, &["--dry-run"]).success().prints("Would adopt 3");
    assert!(!project.path("tests").exists());
    import(&project, "Shop\\fee", FEES, &[])
        .success()
        .prints("Adopted 3 observations of Shop\\fee");
    assert!(
        fixture(&project, "fee").as_array().unwrap().iter().all(|it| it["origin"] == "derived")
    );
    run_suite(&project).success().prints("OK (3 tests");

    let saved = FEES.replace("\"Domain", "\"\\\\domain").replace("price", "Price");
    let saved = format!("\u{feff}\r\n{}", saved.replace('\n', "\r\n\r\n"));
    import(&project, "\\shop\\FEE()", &saved, &[])
        .success()
        .prints("(3 already locked, 0 refused)");

    project.write("src/code.php", CODE.replace("49.0 *", "49 *"));
    run_suite(&project).code(1);
    import(&project, "Shop\\fee", FEES, &[]).code(1).prints("Run `asis review`");
}

#[test]
fn objects_references_and_a_bare_argument_are_understood() {
    let project = Project::new(&[("src/code.php", CODE)]);
    let gross = r#"[{"input": {"cents": 100}, "output": {"cents": 125, "currency": "SEK"}}]"#;
    import(&project, "Shop\\Till::gross", gross, &[])
        .code(2)
        .says("hand.json:1: `new Shop\\Till()`");
    import(&project, "Shop\\Till::gross", gross, &["--this", "new Shop\\Till(25)"]).success();
    assert_eq!(fixture(&project, "Till.gross")[0]["this"]["vat"], 25);
    let sums = r#"[{"input": [1, 2], "output": 3}, {"input": [[4]], "output": 4},
        {"input": [5], "output": 5}, {"input": [], "output": 0}, {"input": {"a": 6}, "output": 6}]"#;
    import(&project, "Shop\\sum", sums, &[]).success().prints("Adopted 5");
    import(&project, "Shop\\order", r#"[{"input": [[2, 1]], "output": null}]"#, &[]).success();
    run_suite(&project).success().prints("OK (7 tests");
    project.write("src/code.php", CODE.replace("sort(", "rsort("));
    run_suite(&project).code(1);
}

#[test]
fn an_entry_that_the_code_contradicts_or_that_reaches_outside_is_refused() {
    let project = Project::new(&[("src/code.php", CODE), ("sentinel", "")]);
    import(&project, "Shop\\fee", &FEES.replace("98", "99"), &[])
        .code(1)
        .prints("hand.json:3: fee(100, 2) returns")
        .prints(r#"the output["fee"] should be 99, and is 98.0"#)
        .prints("Adopted 2");
    import(&project, "Shop\\purge", r#"[{"input": ["sentinel"], "output": true}]"#, &[])
        .code(1)
        .prints("unlink (files)");
    assert!(project.path("sentinel").exists());
    import(&project, "Shop\\ticket", r#"[{"output": 1}]"#, &[]).code(1).prints("a second call");
}

#[test]
fn a_mistake_in_a_file_is_reported_with_its_line_and_cause() {
    let project = Project::new(&[("src/code.php", CODE)]);
    for (find, replace, expected) in [
        ("2], \"output", "2], \"ouput", ":3: unknown key `ouput`; did you mean `output`?"),
        ("\"price", "\"prise", ":2: unknown parameter `prise`; did you mean `price`?"),
        ("\"}\n]", "\"},\n]", ":5: not valid JSON (trailing comma)"),
        ("\"output\": null", "\"output\": 1", ":4: this entry has both"),
        ("\"output\": null", "\"input\": 1", ":4: `input` is given twice"),
        ("\"DomainException\"", "true", ":4: `exception`: expected the name of a class"),
        ("[\n", "{\n", ":1: expected a list such as"),
    ] {
        let json = FEES.replace(find, replace);
        import(&project, "Shop\\fee", &json, &[]).code(2).says(&format!("hand.json{expected}"));
    }
    import(&project, "fee", FEES, &[]).code(2).says("the function `fee` is not defined");
    assert!(!project.path("tests").exists());
}
