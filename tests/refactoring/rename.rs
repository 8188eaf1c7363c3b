//! `asis rename`

use crate::common::Printed;
use crate::shop::{CART, HELPERS, SUITE, Shop, column};
use std::fs;

const BASKET: &str = "src/Basket.php";

/// Renames a class, a method and two private properties, and reorders parameters.
fn refactored() -> Shop {
    let shop = Shop::new();
    fs::rename(shop.0.path(CART), shop.0.path(BASKET)).unwrap();
    for (find, replace) in [
        ("namespace Shop;", r"namespace Store\Sales;"),
        ("class Cart", "class Basket"),
        ("function total", "function summary"),
        ("function pricer", "function lookup"),
        ("items", "lines"),
        ("edits", "revision"),
        ("string $sku, int $price", "int $price, string $sku"),
    ] {
        shop.edit(BASKET, find, replace);
    }
    shop.edit(HELPERS, r"Shop\Cart", r"Store\Sales\Basket");
    shop.edit(
        HELPERS,
        "discount($price, $percent)",
        "discount($rate, $round = false, $amount = 0)",
    );
    shop.edit(HELPERS, "$price - intdiv($price * $percent", "$amount - intdiv($amount * $rate");
    shop
}

#[test]
fn the_suggested_mapping_makes_a_refactoring_green_and_loses_no_observation() {
    let shop = refactored();
    let (files, before) = (shop.files(SUITE), shop.observations());
    let suggested = shop.asis(&["rename", "--json"]).code(1).json();
    assert_eq!(shop.files(SUITE), files);
    let mut names = column(&suggested["renames"], "to");
    names.sort();
    assert_eq!(
        names,
        [
            r"Store\Sales\Basket",
            r"Store\Sales\Basket::$lines",
            r"Store\Sales\Basket::$revision",
            r"Store\Sales\Basket::add($price, $sku)",
            r"Store\Sales\Basket::lookup",
            r"Store\Sales\Basket::summary",
            "discount($rate was $percent, $round, $amount was $price)",
        ]
    );

    shop.asis(&["rename", "--apply"]).success().prints("Carried over");
    assert!(shop.observations().keys().eq(before.keys()));
    shop.phpunit().success().prints(&format!("OK ({} tests", before.len()));
    assert!(shop.observations().values().all(|it| !it.to_string().contains("Cart")));
    shop.asis(&["rename"]).success().prints("No observation needs a rename");
}

#[test]
fn a_real_change_among_the_renames_stays_red() {
    let shop = refactored();
    let before = shop.observations();
    shop.edit(BASKET, "? 0 : 5", "? 1 : 5");
    shop.edit(HELPERS, "'carts' =>", "'baskets' =>");
    shop.asis(&["rename", "--apply"]).code(1).prints("stay red");
    assert!(shop.observations().keys().eq(before.keys()));
    let result = shop.asis(&["check"]).code(1);
    assert!(!result.out().contains("cannot run") && !result.out().contains("no longer fits"));
    result.prints("output['shipping']: recorded 0, now 1").prints("output['carts']");
}

#[test]
fn an_unproven_guess_is_applied_only_when_it_is_given() {
    let shop = Shop::new();
    shop.edit(HELPERS, "function discount(", "function rebate(");
    shop.edit(HELPERS, "$price - ", "1 + $price - ");
    let files = shop.files(SUITE);
    shop.asis(&["rename", "--apply"]).code(1).prints("discount -> rebate   (0 of 2");
    shop.asis(&["rename", "--apply", "discuont=rebate"]).code(2).says("`discuont`");
    assert_eq!(shop.files(SUITE), files);
    shop.asis(&["rename", "--apply", "DISCOUNT=rebate"]).code(1);
    shop.asis(&["check"]).code(1).prints("rebate(200, 10)").prints("recorded 180, now 181");
}

#[test]
fn moved_files_and_a_function_that_became_a_method_are_followed_since_a_commit() {
    let shop = Shop::new();
    shop.git(&["mv", "boot.php", "start.php"]).success();
    shop.edit("page.php", "boot.php", "start.php");
    let body = "($price, $percent)\n{\n    return $price - intdiv($price * $percent, 100);\n}";
    shop.edit(HELPERS, &format!("function discount{body}"), "");
    shop.0.write("src/Prices.php", format!("<?php class Prices {{ static function less{body} }}"));
    let files = shop.files(SUITE);
    shop.asis(&["review", "--prune"]).code(1).prints("asis rename");
    assert_eq!(shop.files(SUITE), files);
    shop.commit();
    shop.asis(&["rename"]).code(2).says("cannot be loaded");
    let result = shop.asis(&["rename", "--apply", "--since", "HEAD~1"]).success();
    result.prints("boot.php -> start.php").prints("discount -> Prices::less");
    assert_eq!(shop.check(&[])["failed"], 0);
}
