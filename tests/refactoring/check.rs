//! `asis check`

use crate::common::{Printed, Project};
use crate::shop::{CART, HELPERS, SUITE, Shop, column};
use serde_json::json;
use std::fs;

#[test]
fn one_edit_is_one_finding_with_the_path_into_the_value() {
    let shop = Shop::new();
    shop.edit(HELPERS, "$net, 4", "$net, 5");
    shop.edit(CART, "$net = array_sum", "$net = 0 + array_sum");
    let report = shop.check(&[]);
    assert_eq!(column(&report["findings"], "cause"), ["vat"]);
    let failures = report["findings"][0]["failures"].as_array().unwrap();
    assert_eq!(failures[0]["function"], "vat");
    assert!(failures.iter().any(|it| it["function"] == "page.php"));
    let difference = json!([{"path": "output['vat']", "before": "10", "after": "8"}]);
    assert!(failures.iter().any(|it| it["differences"] == difference), "{report:#}");
    shop.asis(&["check"]).code(1).prints("vat (src/helpers.php:4) was edited").prints("vat(40)");
    shop.phpunit().code(1).prints(&format!("Failures: {}.", report["failed"]));

    // With neither git nor a cache, the innermost function that fails is taken for the cause.
    [".git", ".asis"].iter().for_each(|it| fs::remove_dir_all(shop.0.path(it)).unwrap());
    assert_eq!(column(&shop.check(&[])["findings"], "cause"), ["vat"]);
}

#[test]
fn a_cache_that_misleads_another_function_is_red_as_in_phpunit() {
    let shop = Shop::new();
    fs::remove_dir_all(shop.0.path(&format!("{SUITE}/observations/side"))).unwrap();
    shop.edit(HELPERS, "return strtoupper($name)", "static $it; return $it ??= strtoupper($name)");
    for _ in 0..2 {
        let report = shop.check(&["--changed"]);
        assert_eq!(column(&report["findings"][0]["failures"], "kind"), ["order"; 2]);
    }
}

#[test]
fn exits_crashes_hangs_and_outside_calls_are_findings_and_touch_nothing() {
    let shop = Shop::new();
    shop.edit("asis.toml", "bootstrap", "generate.case_timeout = '1s'\nbootstrap");
    for (code, kind) in [
        ("exit(0);", "changed"),
        ("unlink('boot.php');", "outside-call"),
        ("$GLOBALS['seen'] = 1;", "new-state"),
        ("function vat() {}", "crash"),
        ("while (true);", "timeout"),
    ] {
        shop.edit(HELPERS, "return $price -", &format!("{code} return $price -"));
        let report = shop.check(&["--only", "DISCOUNT"]);
        assert_eq!(report["findings"][0]["failures"][0]["kind"], kind, "{report:#}");
        shop.git(&["checkout", "src"]).success();
    }
    assert!(shop.0.path("boot.php").exists());
    for code in ["exit(0);", "syntax error", "function vat() {}"] {
        shop.edit(HELPERS, "<?php", &format!("<?php {code}"));
        shop.asis(&["check"]).code(1).prints("The code cannot be loaded");
        shop.git(&["checkout", "src"]).success();
    }
}

#[test]
fn shards_share_the_suite_out() {
    let shop = Shop::new();
    let replayed = |shard| shop.check(&["--shard", shard])["replayed"].as_u64().unwrap() as usize;
    let parts = ["1/2", "2/2"].map(replayed);
    assert!(parts[0] > 0 && parts[1] > 0);
    assert_eq!(parts[0] + parts[1], shop.observations().len());
}

#[test]
fn checking_nothing_is_never_green() {
    Project::new(&[]).asis(&["check"]).assert().code(2).says("asis generate");
    let shop = Shop::new();
    shop.asis(&["check", "--only", "vta"]).code(2).says("no locked function matches `vta`");
    shop.asis(&["check", "--changed", "mian"]).code(2).says("git knows no commit `mian`");
    shop.asis(&["check", "--shard", "3/2"]).code(2).says("K from 1 to N");
    shop.0.write(&format!("{SUITE}/observations/vat/observations.json"), "<<<<<<< HEAD");
    shop.asis(&["check"]).code(2).says("vat/observations.json is not a list of observations");
    fs::remove_dir_all(shop.0.path(&format!("{SUITE}/observations"))).unwrap();
    fs::create_dir(shop.0.path(&format!("{SUITE}/observations"))).unwrap();
    shop.asis(&["check"]).code(2).says("there is no observation");
}

#[test]
fn watch_checks_again_when_a_file_changes() {
    let shop = Shop::new();
    let mut watch = shop.0.start(&["check", "--watch"]);
    watch.wait_for("Watching");
    shop.edit(HELPERS, "$price - ", "$price + ");
    watch.wait_for("discount (src/helpers.php:9) was edited");
    watch.wait_for("Watching");
    shop.edit(HELPERS, "$price + ", "$price - ");
    watch.wait_for("no change in behaviour");
}

#[test]
fn the_hook_stops_a_commit_that_changes_behaviour() {
    let shop = Shop::new();
    let hook = concat!(env!("CARGO_MANIFEST_DIR"), "/integrations/pre-commit");
    fs::create_dir_all(shop.0.path(".git/hooks")).unwrap();
    std::os::unix::fs::symlink(hook, shop.0.path(".git/hooks/pre-commit")).unwrap();
    shop.edit(HELPERS, "$net, 4", "$net, 2 * 2");
    shop.commit();
    shop.edit(HELPERS, "2 * 2", "3");
    shop.git(&["commit", "--all", "--message=edit"]).failure().says("vat (src/helpers.php:4)");
}
