//! `asis rules`

use crate::common::{Printed, Project, phpunit};
use assert_cmd::assert::Assert;
use serde_json::{Value, json};
use std::fs;
use std::path::Path;

const RULES: &str = "asis-rules.toml";
const CART_TEST: &str =
    "tests/current-behaviour/CurrentBehaviour/Shop/CartCurrentBehaviourTest.php";
const CART_FIXTURE: &str = "tests/current-behaviour/observations/Shop/Cart.total/observations.json";

fn cart_rules() -> Project {
    let (project, top) = (Project::new(&[]), Path::new(env!("CARGO_MANIFEST_DIR")));
    for path in ["asis.toml", RULES, "traffic.php", "src/Cart.php", "src/Coupon.php"] {
        project.write(path, fs::read(top.join("examples/cart-rules").join(path)).unwrap());
    }
    project
}

fn run_suite(project: &Project, flags: &[&str]) -> Assert {
    let line = ["exec", "--", "php", &phpunit(), "-c", "tests/current-behaviour/phpunit.xml"];
    project.asis(&line).args(flags).assert()
}

fn edit(project: &Project, path: &str, find: &str, replace: &str) {
    assert!(project.read(path).contains(find), "no {find:?} in {path}");
    project.write(path, project.read(path).replace(find, replace));
}

#[test]
fn a_green_suite_locks_the_bug_and_rules_finds_the_cart_of_exactly_250() {
    let project = cart_rules();
    project.asis(&["record", "--", "php", "traffic.php"]).assert().success();
    project.asis(&["generate"]).assert().success();
    run_suite(&project, &[]).success();
    let untouched = [RULES, CART_FIXTURE, CART_TEST].map(|path| project.read(path));

    project.asis(&["rules", "--dry-run"]).assert().code(1).prints("Would mark 1 test");
    assert_eq!(project.read(CART_TEST), untouched[2]);
    insta::assert_snapshot!("cart_rules", project.asis(&["rules"]).assert().code(1).out());
    assert_eq!([RULES, CART_FIXTURE].map(|path| project.read(path)), untouched[..2]);
    run_suite(&project, &["--group", "known-bug"]).success().prints("OK (1 test");

    let remark = "// Locks a known bug. It breaks the rule \"SAVE50 takes 50 off a cart of 250";
    for (framework, group) in [("pest", "->group('known-bug')"), ("phpunit", "Group('known-bug')")]
    {
        project.asis(&["generate", "--framework", framework]).assert().success();
        assert!([remark, group].iter().all(|part| project.read(CART_TEST).contains(part)));
    }

    edit(&project, "src/Coupon.php", "$subtotal > ", "$subtotal >= ");
    run_suite(&project, &["--group", "known-bug"]).code(1);
    project.asis(&["rules"]).assert().code(1).prints("the code is corrected");
    project.asis(&["review", "--accept"]).assert().success();
    assert!(!project.read(CART_TEST).contains("known"));
    project.asis(&["rules"]).assert().success().prints("Rules that hold: 3 of 3");

    edit(&project, "src/Coupon.php", "$subtotal >= ", "$subtotal > ");
    project.asis(&["rules"]).assert().code(1).prints("in today's code, which has changed");
}

const CODE: &str = "<?php
namespace Shop;
enum Tier: string { case Gold = 'gold'; case Plain = 'plain'; }
class Tally {
    private int $count = 0;
    function add(int $step = 1): void { $this->count += $step; echo 'added'; }
}
function discount(float $subtotal, Tier $tier = Tier::Plain) {
    if ($subtotal < 0) { throw new \\DomainException('negative'); }
    return $subtotal > 250 || $tier === Tier::Gold ? 50.0 : 0.1 + 0.2;
}
function purge(string $file) { return unlink($file); }
function upTo(int $n) { for ($i = 0; $i < $n; $i++) { yield $i; } }
function ring() { $ring = new \\stdClass(); return $ring->next = $ring->last = $ring; }
function spin() { while (true); }
";

/// The project has no suite and no bootstrap, so asis must find the code itself.
fn try_rule(body: &str) -> Assert {
    let project = Project::new(&[
        ("src/code.php", CODE),
        ("sentinel", ""),
        ("asis.toml", "generate.case_timeout = '2s'"),
        (RULES, &format!("[[rule]]\nname = 'n'\nsource = 's'\n{body}")),
    ]);
    let done = project.asis(&["rules", "--json"]).assert();
    assert!(project.path("sentinel").exists() && !project.path("tests").exists());
    done
}

fn report(body: &str, status: i32) -> Value {
    try_rule(body).code(status).json()["rules"][0].take()
}

#[test]
fn a_boundary_that_no_call_or_example_touches_is_tried() {
    let rule = report(
        "function = 'Shop\\discount'
        when = '$subtotal >= 250'
        then = '$output == 50'
        examples = [{ input = 900.0 }]",
        1,
    );
    let conflict = json!({
        "call": "discount(250.0)", "this": null, "currently": "returns 0.30000000000000004",
        "intended": "$output == 50", "intended_value": "returns 50",
        "found_in": "boundary", "locked_by": null, "today": true,
    });
    assert_eq!(rule["conflicts"], json!([conflict]));
}

#[test]
fn the_equation_that_fails_gives_the_intended_value() {
    let discount = ("discount", "{ input = 300.0 }");
    let cases = [
        (discount, "$output > 0 && ($subtotal / 10 === $output)", json!("returns 30.0")),
        (discount, "$output === 50", json!("returns 50")),
        (discount, "$output == 1 || $output == 2", json!(null)),
        (discount, "$output > 60 && $output == 70", json!(null)),
        (discount, "$output === $output + 1", json!(null)),
        (discount, "$output == 1 ? true : false", json!(null)),
        (
            ("upTo", "{ input = 2 }"),
            "$output === range(0, $n)",
            json!("$output[2] should be 2, and is missing"),
        ),
        (
            ("Tally::add", "{}"),
            "$after->count === $this->count + 2",
            json!("$after->count should be 2, and is 1"),
        ),
    ];
    let rules = cases.iter().enumerate().map(|(at, ((function, example), then, _))| {
        let head =
            if at > 0 { format!("[[rule]]\nname = '{at}'\nsource = 's'") } else { "".into() };
        format!("{head}\nfunction = 'Shop\\{function}'\nthen = '{then}'\nexamples = [{example}]\n")
    });
    let report = try_rule(&String::from_iter(rules)).code(1).json();
    for (at, (_, then, value)) in cases.iter().enumerate() {
        let conflict = &report["rules"][at]["conflicts"][0];
        assert_eq!([&conflict["intended"], &conflict["intended_value"]], [&json!(then), value]);
    }
}

#[test]
fn examples_are_written_as_people_think_and_invariants_see_state_and_output() {
    let table = "function = 'Shop\\discount'
        examples = [
            { input = { subtotal = 10, tier = 'gold' }, output = 50 },
            { input = [10, { php = 'Shop\\Tier::Plain' }], output = 0.3 },
            { input = -1, exception = 'LogicException' },
        ]";
    assert_eq!(report(table, 0)["calls"], 3);
    let rule = report(&table.replace("0.3", "0.31").replace("Logic", "Runtime"), 1);
    let intended = [0, 1].map(|at| rule["conflicts"][at]["intended"].clone());
    let number = "the output should be 0.31, and is 0.30000000000000004";
    assert_eq!(intended, [number, "it should throw RuntimeException"]);
    let stateful = "function = 'Shop\\Tally::add'
        then = '$after->count === $this->count + $step && $printed === \"added\"'
        examples = [{}, { this = { count = 4 }, input = [2] }]";
    assert_eq!(report(stateful, 0)["calls"], 2);
}

#[test]
fn generators_run_to_their_end_and_cycles_are_compared() {
    let generator = "function = 'Shop\\upTo'
        then = '$n < 5 || count($output) === $n'
        examples = [{ input = 2, output = [0, 1] }]";
    assert_eq!(report(generator, 0)["calls"], 4);
    report("function = 'Shop\\ring'\nexamples = [{ output = { php = 'Shop\\ring()' } }]", 0);
}

#[test]
fn what_cannot_be_checked_is_a_finding_and_touches_nothing() {
    for (body, cause) in [
        ("'Shop\\purge'\nexamples = [{ input = 'sentinel', output = true }]", "unlink (files)"),
        ("'Shop\\discount'\nthen = 'unlink(\"sentinel\")'\nexamples = [{ input = 1 }]", "unlink"),
        ("'Shop\\discount'\nthen = '$output'\nexamples = [{ input = 1 }]", "not true or false"),
        ("'Shop\\spin'\nexamples = [{ output = 1 }]", "did not end in time"),
    ] {
        let rule = report(&format!("function = {body}"), 1);
        assert!(rule["unchecked"][0]["cause"].as_str().unwrap().contains(cause), "{rule}");
    }
    assert_eq!(report("function = 'Shop\\discount'\nthen = 'true'", 1)["calls"], 0);
}

#[test]
fn rules_as_people_save_them_give_the_same_result() {
    let project = cart_rules();
    project.write("vendor/autoload.php", AUTOLOADER);
    edit(&project, RULES, "[249]", "[250]");
    let plain = project.read(RULES);
    let result = |text: String| {
        project.write(RULES, text);
        let mut report = project.asis(&["rules", "--json"]).assert().code(1).json();
        report["rules"].as_array_mut().unwrap().iter_mut().for_each(|it| _ = it["line"].take());
        report
    };
    let saved =
        plain.replace("Shop\\Cart::total", "\\shop\\CART::Total()").replace('\n', "\r\n\r\n");
    assert_eq!(result(format!("\u{feff}{saved}")), result(plain));
}

const AUTOLOADER: &str = "<?php spl_autoload_register(function ($class) {
    $file = __DIR__ . '/../src/' . substr($class, 5) . '.php';
    is_file($file) && require $file;
});";

#[test]
fn a_mistake_in_a_rule_is_reported_with_its_line_and_cause() {
    let on = |rest: &str| format!("function = 'Shop\\discount'\n{rest}");
    for (body, expected) in [
        (on("thne = 'true'"), ":5: unknown key `thne`; did you mean `then`?"),
        (on("examples = [\n{ ouptut = 1 }]"), ":6: unknown key `ouptut`; did you mean `output`?"),
        (on(""), ":1: this rule claims nothing"),
        ("then = 'true'".into(), ":1: this rule has no `function`"),
        ("function = \"Shop\\Tally\"".into(), ":4: not valid TOML"),
        ("then = 'true'\nfunction = 'fee'".into(), ":5: the function `fee` is not defined"),
        ("then = 'true'\nfunction = 'Shop\\Tally::ad'".into(), "did you mean `Shop\\Tally::add`?"),
        (on("then = '$output >'"), ":5: not a PHP expression"),
        (on("then = '$output = true'"), ":5: `$output =` assigns"),
        (
            on("then = '$subTotal > 1'"),
            ":5: unknown variable `$subTotal`; did you mean `$subtotal`",
        ),
        (on("then = '$exception instanceof Oops'"), ":5: the class `Oops` is not defined"),
        (on("examples = [\n{ input.total = 1, output = 1 }]"), ":6: unknown parameter `total`"),
    ] {
        try_rule(&body).code(2).says(&format!("error: {RULES}:")).says(expected);
    }
    Project::new(&[]).asis(&["rules"]).assert().code(2).says("there is no rule in asis-rules.toml");
}

#[test]
fn a_rule_sees_the_calls_that_only_a_story_holds() {
    let project = Project::new(&[
        ("src/fee.php", "<?php function fee(int $n): int { return 1 - intdiv($n % 78, 77) * 2; }"),
        ("run.php", "<?php require 'src/fee.php'; for ($n = 0; $n < 90; $n++) { echo fee($n); }"),
        (
            RULES,
            "[[rule]]\nname = 'Small'\nsource = 'Terms'\nfunction = 'fee'\nthen = '$output * $n < $n + 1'",
        ),
    ]);
    project.asis(&["record", "--include", "src", "--", "php", "run.php"]).assert().success();
    project.asis(&["generate"]).assert().success();
    let report = project.asis(&["rules", "--json"]).assert().success().json();
    assert_eq!(report["rules"][0]["calls"], 90, "{report:#}");
    edit(&project, RULES, "$output * $n < $n + 1", "$output > 0 && strval($n) !== \"61\"");
    let report = project.asis(&["rules", "--json"]).assert().code(1).json();
    assert_eq!([&report["conflicts"], &report["marked"]], [2, 2], "{report:#}");
}
