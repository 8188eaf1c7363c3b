//! How the suite loads the project's code.

use crate::common::{Printed, Project};
use crate::locked::{Locked, program};

#[test]
fn without_a_bootstrap_the_code_is_loaded_as_the_recording_did_less_its_effects() {
    let project = Project::new(&[
        (
            "config.php",
            "<?php define('RATE', 20); const UNIT = 'EUR'; touch('started'); echo 'hello'; function unit(): string { return UNIT; }",
        ),
        (
            "lib/tax.php",
            "<?php require_once __DIR__ . '/../config.php'; $names = ['a' => 'Tea']; function tax(int $net): string { return $net * RATE . unit(); } function name(string $key): string { return $GLOBALS['names'][$key]; }",
        ),
        ("classes/Base.php", "<?php abstract class Base { const START = 1; }"),
        (
            "classes/Till.php",
            "<?php class Till extends Base { public function total(): int { return self::START; } }",
        ),
        (
            "run.php",
            "<?php spl_autoload_register(fn ($class) => require \"classes/$class.php\"); require 'lib/tax.php'; function helper() {} helper(); tax(5); name('a'); (new Till())->total();",
        ),
    ]);
    project.record();
    std::fs::remove_file(project.path("started")).unwrap();
    let locked = Locked::generate(project).skips("helper", "entry-script", "");
    std::fs::remove_file(locked.project.path("run.php")).unwrap();
    locked.simple().success().prints("OK (4 tests");
    assert!(!locked.project.path("started").exists());
}

#[test]
fn no_test_of_a_function_needs_the_script_that_drove_the_recording() {
    let code = "function apply(callable $change): int { return $change(1); } function one(): int { return 1; }";
    let project = program(code, "one(); apply(fn ($n) => $n + 1);");
    project.record();
    let locked = Locked::generate(project).skips("apply", "not-rebuildable", "run.php#1");
    std::fs::remove_file(locked.project.path("run.php")).unwrap();
    locked.simple().success();
}

#[test]
fn a_program_in_one_file_is_locked_without_being_run() {
    let project = Project::new(&[(
        "run.php",
        "<?php\nfunction fee(int $n): int { return $n * 2; }\necho fee(2); touch('ran');",
    )]);
    project.record();
    std::fs::remove_file(project.path("ran")).unwrap();
    let locked = Locked::generate(project).with_extension().locks_all();
    assert!(!locked.project.path("ran").exists());
}

#[test]
fn a_bootstrap_that_fails_or_exits_is_never_green() {
    let project = program("function fee(): int { return 2; }", "fee();");
    project.record();
    let generate = || project.asis(&["generate", "--bootstrap", "boot.php"]).assert();
    generate().code(2).says("does not exist");
    project.write("boot.php", "<?php new PDO('sqlite:shop.db');");
    generate().code(2).says("PDO::__construct (database)");
    assert!(!project.path("shop.db").exists());

    project.write("boot.php", "<?php require __DIR__ . '/src/code.php';");
    generate().success();
    let locked = Locked::generate(project);
    locked.project.write("boot.php", "<?php die('no database');");
    locked.plain().failure().prints("exit or die in boot.php");
    locked.fenced().failure().prints("no database");
}

#[test]
fn the_projects_copy_of_a_library_wins_over_phpunits() {
    let project = Project::new(&[
        (
            "autoload.php",
            r"<?php spl_autoload_register(function ($class) { if ($class === 'PhpParser\Comment') { require __DIR__ . '/Comment.php'; } });",
        ),
        (
            "Comment.php",
            "<?php namespace PhpParser; class Comment { public static function ours(): bool { return true; } }",
        ),
        ("run.php", r"<?php require 'autoload.php'; PhpParser\Comment::ours();"),
    ]);
    project.record();
    assert_eq!(
        Locked::generate(project).with_extension().locks_all().tests(r"PhpParser\Comment::ours"),
        1
    );
}

#[test]
fn what_shares_a_file_with_an_autoloaded_class_is_found_without_that_class() {
    let project = Project::new(&[
        (
            "Diff.php",
            "<?php class Diff { function size(): int { return 1; } } class Edit { function size(): int { return 2; } } function width(): int { return 3; }",
        ),
        (
            "run.php",
            "<?php spl_autoload_register(fn ($class) => require \"$class.php\"); (new Diff())->size(); (new Edit())->size(); width();",
        ),
    ]);
    project.record();
    let locked = Locked::generate(project).with_extension().locks_all();
    assert_eq!([locked.tests("Edit::size"), locked.tests("width")], [1, 1]);
}

#[test]
fn a_constant_that_needs_its_file_to_run_does_not_cost_that_files_functions() {
    let code =
        "touch('started'); define('URL', strtolower('/Wiki')); define('BASE', URL); const NL = '|';
        function link_to(string $page): string { return BASE . \"/$page\" . NL; }";
    Locked::new(code, "link_to('start');").with_extension().locks_all().breaks("'|'", "'-'");
}

#[test]
fn what_an_autoloader_notes_for_itself_is_no_change_of_state() {
    let project = Project::new(&[
        (
            "vendor/autoload.php",
            "<?php class Loader { public static $loader; private $missing = []; function load($class) { $this->missing[$class] = true; } }
            spl_autoload_register([Loader::$loader = new Loader(), 'load']);",
        ),
        ("hooks.php", "<?php function notify(): void { class_exists('Listener'); }"),
        ("run.php", "<?php require 'vendor/autoload.php'; require 'hooks.php'; notify();"),
    ]);
    project.record();
    assert_eq!(Locked::generate(project).with_extension().locks_all().tests("notify"), 1);
}

#[test]
fn functions_and_constants_that_come_with_a_class_are_there_for_every_test() {
    let code = r#"<?php spl_autoload_register(fn ($class) => $class === 'Counter' && require __DIR__ . "/../vendor/$class.php");
        function first(): int { return (new Counter())->next(); }
        function second(): int { return tally() * STEP; }"#;
    let counter = "<?php if (!defined('STEP')) { define('STEP', 2); }
        class Counter { public function next(): int { return tally(); } }
        function tally(): int { static $count = 0; return ++$count; }";
    let run = "<?php require 'src/code.php'; first(); second();";
    let project =
        Project::new(&[("src/code.php", code), ("vendor/Counter.php", counter), ("run.php", run)]);
    project.asis(&["record", "--include", "src", "--", "php", "run.php"]).assert().success();
    let locked = Locked::generate(project).with_extension().locks_all();
    let configuration = "tests/current-behaviour/phpunit.xml";
    let phpunit = crate::common::phpunit();
    let alone = ["exec", "--", "php", &phpunit, "-c", configuration, "--filter", "second"];
    locked.project.asis(&alone).assert().success();
}

#[test]
fn functions_that_a_library_includes_on_demand_are_there_for_every_test() {
    let code = "<?php function start(): void { include_once __DIR__ . '/../vendor/words.php'; }
        function title(string $key): string { return translate($key) . '!'; }";
    let words = "<?php function translate(string $key): string { return ucfirst($key); }";
    let run = "<?php require 'src/code.php'; start(); title('home');";
    let project =
        Project::new(&[("src/code.php", code), ("vendor/words.php", words), ("run.php", run)]);
    project.asis(&["record", "--include", "src", "--", "php", "run.php"]).assert().success();
    assert_eq!(Locked::generate(project).locks_all().tests("title"), 1);
}

#[test]
fn an_autoloader_that_dies_on_a_strange_class_is_not_asked_for_the_runners() {
    let init = "<?php spl_autoload_register(function ($class) {
            is_file($file = __DIR__ . \"/$class.php\") ? require $file : die(\"no $class\");
        });";
    let code =
        "<?php class code { function wrap($x) { return [new Box($x), new ArrayObject([$x])]; } }";
    let project = Project::new(&[
        ("src/init.php", init),
        ("src/code.php", code),
        ("src/Box.php", "<?php class Box { function __construct(public $content) {} }"),
        ("run.php", "<?php require 'src/init.php'; (new code())->wrap(2);"),
    ]);
    project.record_sources();
    let locked = Locked::generate(project).with_extension().locks_all().breaks("Box($x)", "Box(3)");
    locked.project.write("src/code.php", code.replace("[$x]", "[]"));
    locked.fenced().failure().prints("Failures: 2");
}

#[test]
fn composers_folders_are_where_its_manifest_says() {
    let manifest = r#"{"config": {"vendor-dir": "app/libs", "bin-dir": "tools"}}"#;
    let runner = format!(
        "<?php require __DIR__ . '/../app/libs/autoload.php'; require '{}';",
        crate::common::phpunit()
    );
    let project = Project::new(&[
        ("composer.json", manifest),
        ("tools/phpunit", &runner),
        ("app/libs/autoload.php", "<?php function loud($s) { return strtoupper($s); }"),
        ("app/code.php", "<?php function shout($s) { return loud($s) . '!'; }"),
        ("run.php", "<?php require 'app/libs/autoload.php'; require 'app/code.php'; shout('a');"),
    ]);
    project.record();
    assert_eq!(project.functions(), ["shout"]);
    project.asis(&["generate"]).assert().success().says("tools/phpunit");
    let suite = ["exec", "--", "php", "tools/phpunit", "-c", "tests/current-behaviour/phpunit.xml"];
    project.asis(&suite).assert().success();
    let mutated = project.asis(&["mutate", "app", "--json"]).assert().success().out();
    assert!(mutated.contains("app/code.php") && !mutated.contains("app/libs"), "{mutated}");
}
