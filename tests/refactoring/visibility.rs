//! `check` tells what a request or caller sees from what is internal, and blames the right file.

use crate::common::{Printed, Project};
use crate::shop::{HELPERS, Shop, column};
use serde_json::{Value, json};

/// `side` is an inner call of `left`, and nothing else is inner.
fn nested_shop() -> Shop {
    let shop = Shop::new();
    let outer = |it: &mut Value| {
        it.as_object_mut().unwrap().remove("within");
        it["outer"] = true.into();
    };
    let left = shop.revise("left", outer);
    shop.revise("right", outer);
    shop.revise("side", |it| {
        it.as_object_mut().unwrap().remove("outer");
        it["within"] = left.as_str().into();
    });
    shop.commit();
    shop
}

fn move_the_work_out_of_side(shop: &Shop) {
    shop.edit(HELPERS, "strtoupper($name)", "$name");
    shop.edit(HELPERS, "side('left')", "strtoupper(side('left'))");
    shop.edit(HELPERS, "side('right')", "strtoupper(side('right'))");
}

fn counts(report: &Value) -> [bool; 3] {
    ["visible", "internal", "unknown"].map(|it| report[it] != 0)
}

#[test]
fn an_internal_difference_is_told_first_in_every_format_and_may_be_allowed() {
    let shop = nested_shop();
    move_the_work_out_of_side(&shop);
    for (format, line) in [("text", 0), ("json", 1), ("github", 0), ("junit", 1), ("markdown", 2)] {
        let printed = shop.asis(&["check", "--changed", "--format", format]).code(1).out();
        let first = printed.lines().nth(line).unwrap();
        assert!(first.contains("No request or caller sees a difference."), "{printed}");
        assert!(first.contains("out of date: run asis refresh."), "{printed}");
    }
    let allowed = ["check", "--allow-internal", "--fail-fast", "--format"];
    shop.asis(&[&allowed[..], &["github"]].concat()).success().prints("::warning file=src/");
    let junit = shop.asis(&[&allowed[..], &["junit"]].concat()).success().out();
    assert!(junit.contains("<skipped") && !junit.contains("<failure"), "{junit}");

    let before = shop.observations();
    shop.asis(&["review", "--accept", "--drop"]).code(1).prints("Run: asis refresh");
    assert_eq!(shop.observations(), before);

    shop.edit(HELPERS, "$net, 4", "$net, 5");
    let printed = shop.asis(&["check", "--allow-internal"]).code(1).out();
    assert!(printed.lines().next().unwrap().contains("a difference. Apart from that"), "{printed}");
    assert_eq!(column(&shop.check(&[])["findings"], "visibility"), ["visible", "internal"]);
}

#[test]
fn the_outer_observation_is_replayed_even_where_the_check_leaves_it_out() {
    let shop = nested_shop();
    move_the_work_out_of_side(&shop);
    let report = shop.check(&["--only", "side"]);
    assert_eq!(counts(&report), [false, true, false]);
    assert!(report["verdict"].as_str().unwrap().contains("that was replayed"));

    shop.edit(HELPERS, "strtoupper(side('left'))", "side('left')");
    for narrowing in [&["--only", "side"][..], &["--fail-fast", "--only", "side"]] {
        assert_eq!(counts(&shop.check(narrowing)), [true, false, false]);
    }
    shop.asis(&["check", "--only", "side", "--allow-internal"]).code(1);
}

#[test]
fn nothing_vouches_for_an_inner_test_whose_outer_one_is_gone_or_is_inner_itself() {
    let shop = nested_shop();
    move_the_work_out_of_side(&shop);
    let inner = shop.revise("label", |it| _ = it.as_object_mut().unwrap().remove("outer"));
    for id in ["000000000000", &inner] {
        shop.revise("side", |it| it["within"] = json!(id));
        assert_eq!(counts(&shop.check(&[])), [false, false, true]);
        shop.asis(&["check", "--allow-internal"]).code(1).says("asis review");
    }
}

#[test]
fn of_several_edited_declarations_each_is_blamed_for_its_own() {
    let shop = Shop(Project::new(&[
        ("src/A.php", "<?php class A { const RATE = 2; public $tags = ['a']; }"),
        ("src/B.php", "<?php trait T {\npublic $kinds = ['b']; }\nclass B { use T; }"),
        ("src/C.php", "<?php class C { const BASE = 10; }"),
        (
            "src/f.php",
            "<?php function both() { return [new A(), new B()]; }\nfunction base() { return C::BASE; }",
        ),
        (
            "boot.php",
            "<?php foreach (['A', 'B', 'C', 'f'] as $it) require __DIR__ . \"/src/$it.php\";",
        ),
        ("run.php", "<?php require 'boot.php'; both(); base();"),
        ("asis.toml", "include = ['src']\nbootstrap = 'boot.php'\n"),
    ]));
    shop.record();
    shop.asis(&["generate"]).success();
    shop.check(&[]);
    shop.edit("src/A.php", "'a'", "'apple'");
    shop.edit("src/B.php", "'b'", "'berry'");
    shop.edit("src/C.php", "10", "77777");
    let report = shop.check(&[]);
    for (file, word) in [("src/A.php", "apple"), ("src/B.php", "berry"), ("src/C.php", "77777")] {
        let findings = report["findings"].as_array().unwrap().iter();
        let its = findings.filter(|it| it["failures"].to_string().contains(word));
        assert!(its.map(|it| &it["file"]).any(|it| it == file), "{report:#}");
    }
    assert_eq!(report["findings"].as_array().unwrap().len(), 3, "{report:#}");
}
