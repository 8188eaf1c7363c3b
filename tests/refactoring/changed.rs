//! `asis check --changed`

use crate::common::Printed;
use crate::shop::{CART, HELPERS, SUITE, Shop, column};
use serde_json::json;

fn checked_shop() -> Shop {
    let shop = Shop::new();
    // A web request also loads support files, which are not the project's.
    let (path, _) =
        shop.files(SUITE).into_iter().find(|it| it.1.contains(r#""sapi": "cli""#)).unwrap();
    shop.edit(&path, r#""sapi": "cli""#, r#""sapi": "fpm-fcgi""#);
    shop.commit();
    let first = shop.check(&["--changed"]);
    assert_eq!(first["replayed"], first["observations"]);
    assert!(first["doubt"].as_str().unwrap().contains("no earlier check"));
    shop
}

#[test]
fn only_what_an_edit_reaches_is_replayed_and_a_failure_is_not_forgotten() {
    let shop = checked_shop();
    shop.0.write("report.xml", "<left-by-a-tool/>");
    shop.edit(CART, "class Cart", "// Lines move.\n\nclass Cart");
    assert_eq!(shop.check(&["--changed"])["replayed"], 0);
    shop.edit(HELPERS, "$price - ", "1 * $price - ");
    assert_eq!(shop.check(&["--changed"])["replayed"], 2);
    shop.commit();
    assert_eq!(shop.check(&["--changed"])["replayed"], 0);
    assert_eq!(shop.check(&["--changed", "HEAD~1"])["replayed"], 2);

    shop.edit(CART, "? 0 : 5", "? 0 : 6");
    shop.commit();
    for _ in 0..2 {
        assert_eq!(
            column(&shop.check(&["--changed"])["findings"], "cause"),
            [r"Shop\Cart::shipping"]
        );
    }
    shop.edit(&format!("{SUITE}/observations/left/observations.json"), "LEFT", "WEST");
    let report = shop.check(&["--changed"]);
    assert_eq!(column(&report["findings"], "cause").len(), 2, "{report:#}");
    assert_eq!(report["failed"], shop.check(&[])["failed"]);
}

#[test]
fn whatever_acts_without_being_called_puts_everything_in_question() {
    let shop = checked_shop();
    for (file, find, replace, doubt) in [
        (CART, "FREE_FROM = 100", "FREE_FROM = 10", "outside the bodies"),
        ("page.php", "40", "44", "outside the bodies"),
        (HELPERS, "'EUR'", "'SEK'", "currency runs as the code loads"),
        (HELPERS, "return 1;", "break;", "does not compile"),
    ] {
        shop.edit(file, find, replace);
        let report = shop.check(&["--changed"]);
        assert!(
            report["failed"] != 0 && report["replayed"] == report["observations"],
            "{report:#}"
        );
        assert!(report["doubt"].as_str().unwrap().contains(doubt), "{report:#}");
    }
    shop.git(&["checkout", "."]).success();
    assert_eq!(shop.check(&["--changed"])["failed"], 0);
}

#[test]
fn changed_lines_that_nothing_runs_are_named() {
    let shop = Shop::new();
    let guard = "if ($net < 0) {\n        throw new Exception();\n    }\n    $net += 0;\n    return intdiv($net";
    shop.edit(HELPERS, "return intdiv($net", guard);
    shop.edit(HELPERS, "return $price -", "if ($price > 999) return 0;\n    return $price -");
    shop.edit(HELPERS, "return 1;", "return 2;");
    let report = shop.check(&["--changed"]);
    let brief = |it: &serde_json::Value| json!([it["function"], it["line"], it["partly"]]);
    assert_eq!(
        Vec::from_iter(report["uncovered"].as_array().unwrap().iter().map(brief)),
        [
            json!(["vat", 7, false]),
            json!(["discount", 15, true]),
            json!(["never_called", 48, false])
        ]
    );
    shop.asis(&["check", "--changed"]).success().prints("helpers.php:7: throw new Exception();");
}

#[test]
fn the_first_difference_is_shown_before_the_report_and_is_the_edited_function_s() {
    let shop = checked_shop();
    shop.edit(CART, "? 0 : 5", "? 0 : 6");
    shop.edit(HELPERS, "$price - ", "1 * $price - ");
    shop.asis(&["check", "--changed"]).code(1).says("First difference").says("recorded 5, now 6");
}

#[test]
fn a_global_that_is_put_back_is_not_left_behind() {
    let code = "function rate(): int { global $first; return $first; }";
    let shop = Shop::of(&format!("$first = 1; $second = 2; {code}"), "$first = 5; rate();");
    shop.check(&[]);
    let mut files = std::fs::read_dir(shop.0.path(".asis/cache")).unwrap().flatten();
    let cache = files.find(|it| it.file_name().to_string_lossy().starts_with("reach-")).unwrap();
    let cache = std::fs::read_to_string(cache.path()).unwrap();
    assert!(cache.contains(r#""leaves":null"#), "{cache}");
}
