//! `asis prompt`

use crate::common::Printed;
use crate::shop::*;

const RULES: &str = r#"
[[rule]]
name = "Shipping is free from 400"
source = "Terms, section 2"
function = 'Shop\Shipping::fee'
when = '$total >= 400'
then = '$output === "free"'

[[rule]]
name = "Weights are in grams"
source = "Terms, section 3"
function = 'Shop\Shipping::weigh'
then = '$output > 0'
"#;

fn own_test(name: &str, assertion: &str) -> String {
    format!(
        "<?php\r\nfinal class {name} extends TestCase\r\n{{\r\n    // ```\r\n    \
         public function testIt(): void\r\n    {{\r\n        self::{assertion};\r\n    }}\r\n}}\r\n"
    )
}

#[test]
fn a_prompt_has_the_source_the_observations_the_rules_and_a_sound_sample() {
    let project = shop();
    project.write("asis-rules.toml", RULES);
    project.write("asis.toml", "author.style = 'Name tests in camelCase.'");
    project.write("tests/unit/ShippingTest.php", own_test("ShippingTest", "assertTrue(true)"));
    project.write("tests/unit/VatTest.php", own_test("VatTest", "assertSame(25, vat(100))"));
    project.asis(&["rules"]).assert().code(1);
    insta::assert_snapshot!(
        "fee",
        project.asis(&["prompt", r"shop\shipping::FEE"]).assert().success().out()
    );
    let named = ["prompt", FEE, "--sample", "tests/unit/ShippingTest.php"];
    project.asis(&named).assert().success().prints("assertTrue(true)");
}

#[test]
fn a_class_has_a_prompt_for_each_method_with_the_classes_that_it_takes_and_no_tape() {
    let report = shop().asis(&["prompt", r"Shop\Shipping", "--json"]).assert().success().json();
    let prompts =
        report["prompts"].as_array().unwrap().iter().map(|it| it["prompt"].as_str().unwrap());
    let [carrier, _, weigh] = Vec::from_iter(prompts)[..] else { panic!("{report:#}") };
    assert!(
        carrier.contains("Replay only, in the group needs-asis-extension")
            && !carrier.contains("tape")
    );
    assert!(weigh.contains("public function __construct(public int $grams)"), "{weigh}");
}

#[test]
fn a_name_that_is_not_locked_and_code_that_has_changed_are_refused() {
    let project = shop();
    project.asis(&["prompt", "Shipping::fee"]).assert().code(2).says(r"as in 'Shop\Shipping::fee'");
    project.asis(&["prompt", "tax"]).assert().code(2).says("no locked function matches `tax`");
    project.write("src/Shipping.php", CODE.replace("'flat'", "'fixed'"));
    project.asis(&["prompt", FEE]).assert().code(1).stdout("").says("no longer behaves as locked");
}
