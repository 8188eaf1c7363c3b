//! A project that has a function in each state.

use crate::common::{Printed, Project};
use serde_json::Value;

pub const FEES: &str = "<?php
function fee($price) {
    if ($price > 500) {
        return 0;
    }
    return 49;
}
function refund($price) {
    return -$price;
}
function guard() {
    set_error_handler('fee');
}
";
const CART: &str = "<?php
namespace Shop;
trait Named {
    function name() {
        return 'cart';
    }
}
class Cart {
    use Named;
    function total($sum, $password) {
        return $this->round($sum);
    }
    private function round($sum) {
        return (int) $sum;
    }
}
";
const RUN: &str = "<?php
require 'src/settings.php'; require 'src/fees.php'; require 'src/Cart.php';
fee(10); (new Shop\\Cart)->total(2.5, 'tr0ub4dor-and-3'); (new Shop\\Cart)->name(); guard();
";
pub const RULES: &str = "[[rule]]
name = 'Small orders pay 39'
source = 'Price list'
function = 'fee'
when = '$price < 100'
then = '$output === 39'
";

pub fn unrecorded() -> Project {
    Project::new(&[
        ("asis.toml", "include = ['src']\nmutate.min_msi = 0\n"),
        ("src/fees.php", FEES),
        ("src/Cart.php", CART),
        ("src/settings.php", "<?php\ndefine('DB_PASSWORD', 'correct-horse-battery');\n"),
        ("run.php", RUN),
    ])
}

pub fn locked() -> Project {
    let project = unrecorded();
    project.record();
    project.asis(&["generate"]).assert().success();
    project
}

pub fn report(project: &Project) -> Value {
    project.asis(&["report", "--json"]).assert().success().json()
}

pub fn function<'a>(report: &'a Value, name: &str) -> &'a Value {
    let mut functions = report["functions"].as_array().unwrap().iter();
    functions.find(|it| it["name"] == name).unwrap_or_else(|| panic!("no {name} in {report}"))
}
