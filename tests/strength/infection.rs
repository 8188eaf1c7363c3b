//! A suite as Infection drives it: with a bootstrap of its own, which swaps one file through a stream wrapper.

use crate::common::{Printed, Project, phpunit};
use assert_cmd::assert::Assert;
use serde_json::Value;

const WRAPPER: &str = r#"<?php namespace Infection\StreamWrapper;
final class Swap {
    public static string $mutant, $original;
    public $context, $file;
    static function enable(): void { stream_wrapper_unregister('file'); stream_wrapper_register('file', self::class); }
    function stream_open($path, $mode, $options): bool {
        stream_wrapper_restore('file');
        $this->file = fopen($options & 0x80 && realpath($path) === self::$original ? self::$mutant : $path, $mode);
        self::enable();
        return true;
    }
    function url_stat($path) { stream_wrapper_restore('file'); $found = @stat($path); self::enable(); return $found; }
    function stream_read($count) { return fread($this->file, $count); }
    function stream_eof() { return feof($this->file); }
    function stream_stat() { return fstat($this->file); }
    function stream_set_option() { return false; }
}"#;
const BOOTSTRAP: &str = r#"<?php use Infection\StreamWrapper\Swap;
proc_nice(1);
require __DIR__ . '/Swap.php';
[Swap::$original, Swap::$mutant] = [getenv('ORIGINAL'), getenv('MUTANT')];
Swap::enable();
require_once __DIR__ . '/../tests/current-behaviour/asis/bootstrap.php';"#;
const BOOTSTRAP_FILE: &str = ".asis/interceptor.autoload.0a.infection.php";

const PAGE: &str = "<?php class Page {
    static function render(string $name): string { ob_start(); include __DIR__ . '/view.php'; return ob_get_clean() . 1; }
    static function compile(): string { return '<?php return 5;'; } }";
const LEGACY: &str = "<?php namespace Old; class Legacy extends \\Page {
    static function twice(int $n): int { return $n * 2; }
    }
    file_put_contents(__DIR__ . '/../loaded', '');";
const MAIN: &str = "<?php require __DIR__ . '/Page.php'; echo Page::render('b');
    is_file($made = __DIR__ . '/../cache/made.php') || file_put_contents($made, Page::compile());
    echo require $made;";

fn site() -> Project {
    let traffic = "<?php require 'src/Page.php'; require 'src/Legacy.php'; Page::render('a'); Old\\Legacy::twice(4);";
    let project = Project::new(&[
        ("asis.toml", "include = ['src']\n[files]\ncaches = ['cache']"),
        ("cache/.keep", ""),
        ("src/Page.php", PAGE),
        ("src/Legacy.php", LEGACY),
        ("src/view.php", "Hi <?= $name ?>"),
        ("src/main.php", MAIN),
        ("run.php", traffic),
    ]);
    project.record();
    project.asis(&["lock", "--", "php", "src/main.php"]).assert().success();
    std::fs::remove_file(project.path("loaded")).unwrap();
    project
}

/// Under one `asis exec`, as Infection does. Prints the exit status for each mutant.
fn judge(project: &Project, mutants: &[(&str, &str, &str, &str)]) -> Assert {
    project.write(".asis/Swap.php", WRAPPER);
    project.write(BOOTSTRAP_FILE, BOOTSTRAP);
    let mut script = String::new();
    for (index, (file, from, to, test)) in mutants.iter().enumerate() {
        project.write(&format!(".asis/{index}.php"), project.read(file).replace(from, to));
        script += &format!(
            "ORIGINAL=$PWD/{file} MUTANT=$PWD/.asis/{index}.php php {} -c tests/current-behaviour/phpunit.xml \
             --bootstrap {BOOTSTRAP_FILE} --filter {test} >&2; printf $?\n",
            phpunit()
        );
    }
    project.asis(&["exec", "--", "sh", "-c", &script]).assert()
}

#[test]
fn a_mutant_is_killed_for_what_it_changes_and_nothing_else() {
    let mutants = [
        ("src/Page.php", "return 5", "return 6", "test_src_main"),
        ("src/Page.php", "class Page", "class Page", "test_"),
        ("src/Page.php", "class Page", "class  Page", "test_"),
        ("src/Page.php", ". 1", ". 2", "test_render"),
        ("src/Page.php", ". 1", ". 2", "test_src_main"),
        ("src/Legacy.php", "* 2", "* 3", "test_twice"),
        ("src/Legacy.php", "* 2", "+ $n", "test_twice"),
    ];
    judge(&site(), &mutants).stdout("1001110");
}

#[test]
fn its_bootstrap_declares_classes_that_have_no_autoloader_and_runs_nothing() {
    let project = site();
    project.asis(&["mutate", "--infection"]).assert().success();
    let written = project.read("infection.json5");
    let settings: Value = serde_json::from_str(written.split_once('\n').unwrap().1).unwrap();
    let code = "require $argv[1]; echo (new ReflectionClass('Old\\Legacy'))->getParentClass()->name, (int) class_exists('Legacy');";
    let bootstrap = settings["bootstrap"].as_str().unwrap();
    project.asis(&["exec", "--", "php", "-r", code, bootstrap]).assert().success().stdout("Page0");
    assert!(!project.path("loaded").exists());

    // Either the suite names the code to cover, or the flags do.
    let flags = settings["testFrameworkOptions"].as_str().unwrap_or_default().split_whitespace();
    let mut suite = project.asis(&["exec", "--", "php", "-d", "pcov.enabled=1", &phpunit()]);
    suite.args(["-c", "tests/current-behaviour/phpunit.xml", "--coverage-text", "--colors=never"]);
    suite.args(flags).assert().success().prints("Old\\Legacy\n  Methods: 100.00%");
}
