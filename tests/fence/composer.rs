//! Composer's `autoload.files`, which vendor/bin/phpunit runs before any bootstrap.

use crate::common::{Printed, Project, phpunit};
use crate::configuration;
use crate::locked::Locked;
use assert_cmd::assert::Assert;

/// With Composer's ways: each file runs once, from a closure, and the script in bin/ is a proxy.
fn project(helpers: &str, run: &str) -> Project {
    let real = "<?php class ComposerAutoloaderInit1 { private static $done;
        public static function getLoader(): void {
            if (self::$done) { return; }
            self::$done = true;
            (static function (string $file): void { require $file; })(__DIR__ . '/../../src/helpers.php');
            require __DIR__ . '/../../src/more.php';
        } }";
    let autoload = "<?php require_once __DIR__ . '/composer/autoload_real.php'; return ComposerAutoloaderInit1::getLoader();";
    let script = std::fs::canonicalize(phpunit()).unwrap();
    let folder = script.parent().unwrap().display();
    let source =
        std::fs::read_to_string(&script).unwrap().replace("__DIR__", &format!("'{folder}'"));
    // PHPUnit's own children load what this constant names.
    let source = source.replace("PHPUNIT_COMPOSER_INSTALL", "PHPUNIT_ITSELF");
    let both =
        "<?php require_once __DIR__ . '/autoload.php'; require_once getenv('PHPUNIT_ITSELF');";
    let source = source.replace(
        "require PHPUNIT_ITSELF;",
        "putenv('PHPUNIT_ITSELF=' . PHPUNIT_ITSELF);
        require PHPUNIT_ITSELF;
        define('PHPUNIT_COMPOSER_INSTALL', dirname(__DIR__, 2) . '/both.php');
        require PHPUNIT_COMPOSER_INSTALL;",
    );
    assert!(source.contains("both.php"), "{} has another form", script.display());
    Project::new(&[
        ("src/helpers.php", &format!("<?php {helpers}")),
        ("src/more.php", "<?php function more(): int { return 1; }"),
        ("src/main.php", &format!("<?php require __DIR__ . '/../vendor/autoload.php'; {run}")),
        ("vendor/autoload.php", autoload),
        ("vendor/both.php", both),
        ("vendor/composer/autoload_real.php", real),
        ("vendor/phpunit/phpunit/phpunit", &source),
        ("vendor/bin/phpunit", "<?php return include __DIR__ . '/../phpunit/phpunit/phpunit';"),
        ("precious", "kept"),
    ])
}

fn suite(locked: &Locked) -> Assert {
    locked
        .project
        .asis(&["exec", "--", "php", "vendor/bin/phpunit", "-c", &configuration()])
        .assert()
}

#[test]
fn a_file_with_an_effect_has_none_and_its_functions_and_requests_get_their_tests() {
    let helpers = "file_put_contents(__DIR__ . '/../precious', 'changed');
        if (!function_exists('late')) { function late(): int { return 3; } }
        define('STAGE', getenv('STAGE') ?: 'dev');
        function twice(int $n): int { return $n * 2; }";
    let project = project(helpers, "echo STAGE, twice(2), more();");
    project.asis(&["record", "--", "php", "src/main.php"]).env("STAGE", "live").assert().success();
    project.write("precious", "kept");
    let locked = Locked::generate(project);
    assert_eq!(locked.report["requests"][0]["tests"], 1, "{:#}", locked.report);
    assert_eq!((locked.tests("twice"), locked.tests("more")), (1, 1));
    suite(&locked).success().prints("OK (3 tests");
    // As when coverage is measured.
    let driver = "class_exists(SebastianBergmann\\CodeCoverage\\Driver\\Driver::class) or exit(9);";
    locked.project.write("vendor/both.php", locked.project.read("vendor/both.php") + driver);
    suite(&locked).success().prints("OK (3 tests");
    locked
        .project
        .write("src/helpers.php", format!("<?php {}", helpers.replace("changed", "else")));
    suite(&locked).failure().prints("file_put_contents");
    locked.assert_untouched();
}

#[test]
fn a_file_that_gains_an_effect_makes_the_suite_red() {
    let helpers = "function twice(int $n): int { return $n * 2; }";
    let project = project(helpers, "twice(2);");
    project.asis(&["record", "--", "php", "src/main.php"]).assert().success();
    let locked = Locked::generate(project);
    suite(&locked).success();
    locked.project.write("src/helpers.php", format!("<?php unlink('precious'); {helpers}"));
    suite(&locked).failure().prints("unlink (files)");
    locked.checked().code(1);
    locked.assert_untouched();
}
