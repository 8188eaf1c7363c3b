//! Runs the support code's unit tests, which lie beside this file, under the real PHPUnit.

#[path = "../common/mod.rs"]
mod common;

use common::{Printed, Project};

fn passes(suite: &str) {
    let configuration = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/php/phpunit.xml");
    let phpunit = ["php", &common::phpunit(), "-c", configuration, "--testsuite", suite];
    Project::new(&[]).asis(&["exec", "--"]).args(phpunit).assert().success().prints("\nOK (");
}

#[test]
fn values_are_built_described_and_compared() {
    passes("values");
}

#[test]
fn calls_are_matched_with_the_tape() {
    passes("tape");
}

#[test]
fn source_is_outlined() {
    passes("source");
}

#[test]
fn a_call_that_cannot_be_made_says_of_what_kind_the_reason_is() {
    passes("calls");
}
