//! Globals, statics, constants and settings are part of an observation.

use crate::common::Printed;
use crate::locked::Locked;
use serde_json::json;

#[test]
fn only_the_keys_that_were_read_are_kept() {
    let code = "function rate(): int { return vat() + 1; } function vat(): int { global $config; return $config['tax']['vat']; }";
    let traffic = "$config = ['tax' => ['duty' => 3, 'vat' => 20]] + array_fill_keys(range(1000, 9000), 'unread'); $other = 1; rate();";
    let locked = Locked::new(code, traffic).locks_all().breaks("['vat']", "['duty']");
    assert_eq!(
        locked.fixture("rate")[0]["state"],
        json!({"globals": {"config": {"tax": {"vat": 20}}}})
    );
}

#[test]
fn an_append_is_told_from_a_replacement() {
    let code = "function note(string $line): void { $GLOBALS['log']['all'][] = $line; }";
    Locked::new(code, "$log = ['all' => ['first'], 'errors' => []]; note('second');")
        .locks_all()
        .breaks("[] = $line", " = [$line]")
        .breaks("void { ", "void { $GLOBALS['extra'] = 1; ");
}

#[test]
fn a_table_in_the_source_is_not_replaced_by_its_recording() {
    let code = "const STEP = 2; class Rates { private static array $table = ['a' => 10];
        public static function of(string $key): int { static $bonus = [5]; return self::$table[$key] + $bonus[0] + STEP; } }";
    Locked::new(code, "Rates::of('a'); Rates::of('a');")
        .locks_all()
        .breaks("=> 10", "=> 11")
        .breaks("[5]", "[6]")
        .breaks("STEP = 2", "STEP = 3");
}

#[test]
fn a_constant_may_differ_from_test_to_test_and_be_defined_by_one() {
    let code = "function mode(): string { return defined('MODE') ? MODE : 'none'; } function start(): void { define('MODE', 'live'); }";
    Locked::new(code, "mode(); start(); mode();")
        .with_extension()
        .locks_all()
        .breaks("'live'", "'test'")
        .breaks("'none'", "''")
        .breaks("? MODE", "? 'x'");
}

#[test]
fn settings_that_a_call_reads_or_changes_are_locked() {
    let code = "function limit(): string { return ini_get('memory_limit') . ini_get('post_max_size'); } function coarse(): void { ini_set('precision', '3'); }";
    Locked::new(code, "ini_set('memory_limit', '77M'); limit(); coarse();")
        .with_extension()
        .locks_all()
        .breaks("'3'", "'4'")
        .breaks("memory_limit", "precision");
}

#[test]
fn a_test_that_needs_the_extension_is_red_without_it() {
    let locked = Locked::new(
        "function ticket(): int { static $last = 0; return ++$last; }",
        "ticket(); ticket();",
    );
    locked.fenced().success();
    locked.plain().failure().prints("needs the asis extension");
}

#[test]
fn a_static_that_is_switched_while_a_class_loads_is_put_back() {
    let code = "spl_autoload_register(fn ($class) => $class === 'Late' && require __DIR__ . '/Late.php');
        class Rules {
            static $apply = true;
            static function without(): int { self::$apply = false; try { return Late::one() + time() * 0; } finally { self::$apply = true; } }
            static function price(): int { return self::$apply ? 5 : 0; }
        }";
    let project = crate::locked::program(code, "Rules::without(); Rules::price();");
    project.write("src/Late.php", "<?php class Late { static function one(): int { return 1; } }");
    project.asis(&["record", "--include", "src", "--", "php", "run.php"]).assert().success();
    let locked = Locked::generate(project).with_extension().locks_all();
    assert_eq!(locked.tests("Rules::price"), 1);
}

#[test]
fn no_test_holds_only_because_another_has_given_a_class_its_constants() {
    let many =
        (0..40).map(|n| format!("function page{n}(Page $it) {{ return $it->title . {n}; }}\n"));
    let code = String::from_iter(many)
        + "class View { const FOLDER = ROOT . '/views'; }
        class Page { public $title = 'Home'; public $view; }
        function a_folder() { return View::FOLDER; }
        function show() { $page = new Page(); $page->view = new View(); for ($n = 0; $n < 40; $n++) (\"page$n\")($page); }";
    let locked = Locked::new(&code, "define('ROOT', '/srv'); a_folder(); show();")
        .with_extension()
        .locks_all();
    locked.project.asis(&["check"]).assert().success();
}
