//! `show` and `export`.

use crate::common::Printed;
use crate::locked::program;
use serde_json::{Value, json};

const CODE: &str = r#"
    function greet(string $name): string { echo "hi"; return "\e[2J$name"; }
    function fail(): never { throw new RangeException('far', 4); }"#;
const TRAFFIC: &str = "greet('a'); try { fail(); } catch (Exception) {}";

#[test]
fn show_puts_each_call_in_words_that_cannot_steer_a_terminal() {
    let project = program(CODE, TRAFFIC);
    project.record();
    project
        .asis(&["show", "GREET"])
        .assert()
        .success()
        .prints(r#"greet('a') returns "\x1b[2Ja" and prints 'hi'"#);
    assert_eq!(
        project.asis(&["show", "fail", "--json"]).assert().success().json()[0]["exception"],
        "RangeException"
    );
    project.asis(&["show", "greeet"]).assert().code(2).says("The nearest is `greet`");
}

#[test]
fn export_writes_plain_values_as_plain_json_and_adds_to_itself() {
    let project = program(CODE, TRAFFIC);
    project.record_sources();
    project
        .asis(&["export", "--out", "out"])
        .assert()
        .success()
        .prints("2 observations of 2 functions");
    let first = project.read("out/greet/observations.json");
    let entry = &serde_json::from_str::<Value>(&first).unwrap()[0];
    assert_eq!(
        [&entry["input"], &entry["output"], &entry["exception"]],
        [&json!({"name": "a"}), &json!("\x1b[2Ja"), &Value::Null]
    );
    project.record();
    project.asis(&["export", "--out", "out", "--json"]).assert().success();
    assert_eq!(project.read("out/greet/observations.json"), first);

    project.write("out/fail/observations.json", "[{\"input\": []}]");
    project.asis(&["export", "--out", "out"]).assert().code(2).says("asis did not write it");
}
