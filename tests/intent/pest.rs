//! `generate --framework pest`
//!
//! No package manager but Composer has Pest, so the tests that run it are ignored unless asked
//! for: `make test-pest PEST=path/to/vendor/bin/pest`.

use crate::common::{Printed, Project};
use assert_cmd::assert::Assert;
use std::fs;

const SUITE: &str = "tests/current-behaviour";
const CODE: &str = r#"<?php
namespace Shop;

enum Zone { case Home; case Abroad; }

final class Shipping
{
    private array $parcels = [];

    public static function fee(int|float $price, int $weightKg = 1, Zone $zone = Zone::Home): float
    {
        if ($price < 0) {
            throw new \DomainException('A price is never negative', 7);
        }
        if ($zone === Zone::Abroad) {
            return 49.9;
        }
        return $price >= 500 ? 1.5 : 49.9;
    }

    public static function label(?string $expected): bool
    {
        echo "<$expected>";
        return $expected !== null;
    }

    public static function carrier(): string
    {
        return getenv('SHOP_CARRIER') ?: 'post';
    }

    public function add(string $parcel): void
    {
        $this->parcels[] = $parcel;
    }
}
"#;
const TRAFFIC: &str = r#"<?php
use Shop\{Shipping, Zone};
require __DIR__ . '/src/code.php';
require __DIR__ . '/src/odd.php';
Shipping::fee(499.99, weightKg: 2);
Shipping::fee(500, weightKg: 2);
Shipping::fee(500, 1, Zone::Abroad);
try { Shipping::fee(-1); } catch (DomainException) {}
Shipping::label("it's {\$x} ?> */ [a]\n");
Shipping::label(null);
Shipping::carrier();
(new Shipping())->add('tea');
Caf::n(); Café::n(); Cafè::n(); sum(1, 2, this: 3);
"#;
const ODD: &str = "<?php
class Caf { static function n() { return 1; } }
class Café { static function n() { return 2; } }
class Cafè { static function n() { return 3; } }
function sum(...$all) { return array_sum($all); }
";

/// The project, and how many tests it has.
fn locked(flags: &[&str]) -> (Project, u64) {
    let project =
        Project::new(&[("src/code.php", CODE), ("src/odd.php", ODD), ("run.php", TRAFFIC)]);
    project.record();
    let report = project.asis(&["generate", "--json"]).args(flags).assert().success().json();
    assert_eq!(report["framework"], "pest");
    (project, report["tests"].as_u64().unwrap())
}

fn test_file(project: &Project, name: &str) -> String {
    project.read(&format!("{SUITE}/CurrentBehaviour/{name}CurrentBehaviourTest.php"))
}

#[test]
fn pest_tests_are_datasets_and_a_suite_keeps_its_framework() {
    let (project, _) = locked(&["--framework", "pest"]);
    insta::assert_snapshot!("pest_class", test_file(&project, "Shop/Shipping"));
    insta::assert_snapshot!("pest_names_that_differ_past_ascii", test_file(&project, "Caf"));

    // A request's test starts this script.
    let request = test_file(&project, "Requests/RunRequest");
    assert!(request.contains("$this->assertRespondsAsObserved("), "{request}");
    let place = |after: &str| request.split(after).nth(1).unwrap().split('\'').next().unwrap();
    let script = format!("{SUITE}/asis/request.php");
    let line = ["exec", "--", "php", &script, place("AsObserved('"), place("' => ['")];
    project.asis(&line).assert().success().stdout("asis: as observed\n");
    project.write("run.php", format!("{TRAFFIC} echo 'more';"));
    project.asis(&line).assert().prints("Current behaviour changed");
    project.write("run.php", TRAFFIC);

    let pest = test_file(&project, "Shop/Shipping");
    fs::remove_dir_all(project.path(".asis")).unwrap();
    project.asis(&["generate"]).assert().success().says("Wrote 0 files").says("--configuration");
    project.asis(&["generate", "--framework", "PHPUnit"]).assert().success();
    assert!(test_file(&project, "Shop/Shipping").contains("extends CurrentBehaviourTestCase"));
    project.write("asis.toml", "framework = 'pest'");
    project.asis(&["generate"]).assert().success();
    assert_eq!(test_file(&project, "Shop/Shipping"), pest);
}

#[test]
fn an_unknown_framework_and_a_missing_pest_are_named() {
    let project = Project::new(&[("asis.toml", "\nframework = 'jest'")]);
    project.asis(&["generate"]).assert().code(2).says(r#"asis.toml:2: `framework`: expected "#);
    project.write("asis.toml", "");
    fs::create_dir_all(project.path(&format!("{SUITE}/observations"))).unwrap();
    project.asis(&["generate", "--pest", "gone"]).assert().code(3).says("cannot find Pest");
}

fn pest() -> String {
    std::env::var("ASIS_TEST_PEST").expect("set ASIS_TEST_PEST to the path of Pest 3's script")
}

fn run_pest(project: &Project) -> Assert {
    let configuration = format!("{SUITE}/phpunit.xml");
    let line = ["exec", "--", "php", &pest(), "--configuration", &configuration, "--colors=never"];
    project.asis(&line).arg("--order-by=random").assert()
}

#[test]
#[ignore = "needs Pest 3"]
fn real_pest_is_green_until_behaviour_changes() {
    let (project, tests) = locked(&["--pest", &pest()]);
    run_pest(&project).success().prints(&format!("{tests} passed"));

    let code = project.read("src/code.php");
    project.write("sentinel", "");
    for (find, replace, message) in [
        ("$price >= 500", "$price > 500", "49.9 is identical to 1.5"),
        ("never negative", "never negative!", "never negative!"),
        ("<$expected>", "[$expected]", "The output differs"),
        ("parcels[] = $parcel", "parcels[1] = $parcel", "$this->parcels"),
        ("if ($price < 0)", "unlink('sentinel'); if ($price < 0)", "unlink"),
        ("if ($price < 0)", "$GLOBALS['n'] = 1; if ($price < 0)", "the global $n"),
        ("if ($price < 0)", "exit(0); if ($price < 0)", "exit"),
    ] {
        project.write("src/code.php", code.replace(find, replace));
        run_pest(&project).failure().prints(message);
    }
    assert!(project.path("sentinel").exists());

    project.write("src/code.php", code);
    let tests = project.path(&format!("{SUITE}/CurrentBehaviour"));
    fs::remove_dir_all(&tests).and_then(|()| fs::create_dir(&tests)).unwrap();
    run_pest(&project).failure().prints("has no test");
}

#[test]
#[ignore = "needs Pest 3"]
fn an_observation_that_fails_only_under_real_pest_is_left_out() {
    let code = "<?php function plain() { return 1; }
        function shy($x) { return function_exists('beforeEach'); }";
    let project = Project::new(&[
        ("src/code.php", code),
        ("run.php", "<?php require 'src/code.php'; plain(); shy('<b> [\"a\"]');"),
    ]);
    project.record();
    let line = ["generate", "--pest", &pest(), "--only", "plain", "--only", "shy"];
    project
        .asis(&line)
        .assert()
        .success()
        .prints("shy: Failed asserting that true is identical to false");
    run_pest(&project).success().prints("1 passed");
}
