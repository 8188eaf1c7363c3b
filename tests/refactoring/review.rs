//! `asis review`, and recording again.

use crate::common::{Printed, Running};
use crate::shop::{CART, HELPERS, SUITE, Shop, column};
use std::collections::BTreeSet;

/// Starts a review in a pseudo-terminal.
fn in_terminal(shop: &Shop) -> Running {
    let mut script = shop.0.command("script");
    script.env("ASIS", env!("CARGO_BIN_EXE_asis")).env("SHELL", "/bin/sh").env("TERM", "xterm");
    Running::start(script.args(["--quiet", "--return", "-c", "exec \"$ASIS\" review", "/dev/null"]))
}

fn answer(review: &mut Running, change: &str, key: &str) {
    review.wait_for(change);
    review.wait_for("q save and quit");
    review.send(key);
}

/// How many observations the function has, all of which must be outer ones.
fn outer_calls(shop: &Shop, function: &str) -> usize {
    let all = shop.observations().into_values().filter(|it| it["function"] == function);
    all.inspect(|it| assert_eq!(it["outer"], true, "{it:#}")).count()
}

fn failing(shop: &Shop) -> BTreeSet<String> {
    column(&shop.check(&[])["findings"], "cause").into_iter().map(String::from).collect()
}

#[test]
fn in_a_terminal_changes_are_accepted_rejected_or_skipped_singly_or_by_group() {
    let shop = Shop::new();
    let before = shop.files(SUITE);
    shop.edit(HELPERS, "$price - ", "1 + $price - ");
    shop.edit(HELPERS, "$net, 4", "$net, 5");

    let mut review = in_terminal(&shop);
    answer(&mut review, "[1/", "a");
    answer(&mut review, "[2/", "\x03");
    review.finish().failure();
    assert_eq!(shop.files(SUITE), before, "Ctrl-C writes nothing");

    let mut review = in_terminal(&shop);
    answer(&mut review, "] discount(", "xr");
    answer(&mut review, "] discount(", "s");
    answer(&mut review, "] vat(", "A");
    review.finish().code(1).prints("Accepted: vat(40)").prints("Rejected 1. Left 1.");
    assert_eq!(failing(&shop), ["discount".into()].into());

    let mut review = in_terminal(&shop);
    answer(&mut review, "[1/1] discount(", "a");
    review.finish().code(1).prints("Accepted 1. Rejected 1.");
    shop.asis(&["review", "--accept"]).code(1);
    shop.asis(&["review", "--accept", "--rejected"]).success();
}

#[test]
fn nothing_is_accepted_unasked_and_a_new_recording_replaces_nothing() {
    let shop = Shop::new();
    let before = shop.observations();
    shop.edit(HELPERS, "$price - ", "1 + $price - ");
    shop.asis(&["review"]).code(2).says("--accept");
    shop.asis(&["review", "--list"]).code(1).prints("recorded 180, now 181");
    shop.edit("run.php", "label('a');", "label('a'); label('');");
    shop.record();
    shop.asis(&["generate"]).code(1).prints("asis review");
    let grown = shop.observations();
    assert!(before.iter().all(|(id, entry)| grown[id] == *entry));
    assert_eq!([outer_calls(&shop, "discount"), outer_calls(&shop, "label")], [2, 2]);

    shop.asis(&["review", "--accept", "--only", "label"]).code(2).says("no change matches");
    shop.asis(&["review", "--accept", "--only", "discount"]).success().prints("Accepted 2.");
    shop.asis(&["generate"]).success();
    assert!(shop.observations().keys().eq(grown.keys()), "an accepted outcome gets no twin");
}

#[test]
fn objects_generators_exceptions_requests_and_dropped_effects_can_be_accepted() {
    let shop = Shop::new();
    let before = shop.observations();
    shop.edit(CART, "$net = array_sum", "$this->edits = 0; $net = array_sum");
    shop.edit(HELPERS, "clone $cart", "$cart");
    shop.edit(HELPERS, "$step <= $last", "$step <= $last + 2");
    shop.edit(HELPERS, "return strtoupper($name);", "throw new LogicException($name);");
    shop.edit(HELPERS, "file_put_contents('audit.txt', 'noted');", "");
    shop.edit("page.php", "echo", "echo 'VAT ',");
    shop.asis(&["review", "--accept"]).success();
    assert!(shop.observations().keys().eq(before.keys()));
    shop.phpunit().success();
    shop.git(&["checkout", "src", "page.php"]).success();
    let causes = [r"Shop\Cart::total", "note", "order", "page.php", "side", "steps"];
    assert_eq!(failing(&shop), causes.map(String::from).into());
}

#[test]
fn what_the_tape_cannot_answer_is_recorded_again() {
    let shop = Shop::new();
    let before = shop.observations();
    shop.edit(HELPERS, "'audit.txt'", "'trail.txt'");
    shop.asis(&["review", "--accept"]).code(1).prints("Record note again, with note('hello')");
    assert_eq!(shop.observations(), before);
    shop.record();
    shop.asis(&["generate"]).code(1);
    assert_eq!(outer_calls(&shop, "note"), 2);
    let report = shop.asis(&["review", "--drop", "--json"]).success().json();
    assert_eq!(column(&report["changes"], "decision"), ["dropped"]);
    assert_eq!(outer_calls(&shop, "note"), 1);
}

#[test]
fn fixtures_of_deleted_code_are_reported_and_pruned_on_request() {
    let shop = Shop::new();
    shop.edit(HELPERS, "function left() { return side('left'); }", "");
    shop.edit(HELPERS, "function steps(", "function counting(");
    shop.asis(&["check"]).code(1).prints("left is not defined").says("asis review --prune");
    let before = shop.observations().len();
    shop.asis(&["review", "--accept", "--prune"])
        .code(1)
        .prints("left is no longer locked")
        .prints("asis rename");
    assert_eq!(shop.observations().len(), before - 1, "what was renamed is kept");
    assert!(shop.files(SUITE).keys().all(|path| !path.to_lowercase().contains("left")));
}
