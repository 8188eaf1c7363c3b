//! Edits that a fixture or a cache could hide.

use crate::common::{Printed, Project};
use crate::shop::SUITE;
use assert_cmd::assert::Assert;

const CODE: &str = "src/code.php";

fn locked(files: &[(&str, &str)], traffic: &str) -> Project {
    let project = Project::new(files);
    let traffic = format!("require '{CODE}'; {traffic}");
    project.asis(&["record", "--", "php", "-r", &traffic]).assert().success();
    project.asis(&["generate"]).assert().success();
    project.asis(&["check"]).assert().success();
    project
}

fn edit(project: &Project, find: &str, replace: &str) {
    assert!(project.read(CODE).contains(find));
    project.write(CODE, project.read(CODE).replace(find, replace));
}

fn changed(project: &Project) -> Assert {
    project.asis(&["check", "--changed"]).assert()
}

#[track_caller]
fn assert_red(project: &Project) {
    changed(project).code(1);
    project
        .asis(&["exec", "--", "phpunit", "-c", &format!("{SUITE}/phpunit.xml")])
        .assert()
        .failure();
}

#[test]
fn a_property_at_its_default_takes_todays_default() {
    let code = "<?php enum Unit { case Kg; case Lb; }
        class Base { private $unused = 'x'; protected Unit $unit = Unit::Kg; }
        class Scale extends Base { private $step = 0.5; public $note; public $tare = 0;
            function weigh($n) { return ($n * $this->step - $this->tare) . $this->unit->name . $this->note; } }";
    let project = locked(&[(CODE, code)], "$it = new Scale(); $it->tare = 3; $it->weigh(10);");
    for (find, replace) in
        [("0.5", "0.25"), ("= Unit::Kg", "= Unit::Lb"), ("$note; public", "$note = '!'; public")]
    {
        edit(&project, find, replace);
        assert_red(&project);
        project.write(CODE, code);
    }
    edit(&project, "$tare = 0", "$tare = 1");
    edit(&project, "'x'", "'y'");
    changed(&project).success();
}

#[test]
fn a_global_that_is_unset_is_not_null() {
    let code = "<?php function forget() { unset($GLOBALS['user']); }
        function clear() { $GLOBALS['user'] = null; }
        function peek() { global $none; return $none; }";
    let project = locked(&[(CODE, code)], "$user = 1; forget(); $user = 2; clear(); peek();");
    for (find, replace) in [
        ("unset($GLOBALS['user'])", "$GLOBALS['user'] = null"),
        ("$GLOBALS['user'] = null", "unset($GLOBALS['user'])"),
    ] {
        edit(&project, find, replace);
        assert_red(&project);
        project.write(CODE, code);
    }
    edit(&project, "global $none; return $none;", "return $GLOBALS['none'] ?? null;");
    changed(&project).success();
}

#[test]
fn state_that_one_call_leaves_for_another_is_found_in_a_large_suite() {
    let many: String =
        (0..40).map(|n| format!("function f{n}($x) {{ return $x + {n}; }}\n")).collect();
    let code = format!(
        "<?php class Mode {{ static $now = 'a'; static $memo; }}
        function first() {{ return 1; }} function last() {{ return Mode::$now; }} function other() {{ return 'a'; }}
        {many}"
    );
    let traffic = "first(); last(); other(); for ($f = 0; $f < 40; $f++) for ($i = 0; $i < 14; $i++) (\"f$f\")($i);";
    let project = locked(&[(CODE, &code)], traffic);
    edit(&project, "{ return 1; }", "{ Mode::$now = 'b'; return 1; }");
    changed(&project).code(1).prints("not after other tests");
    assert_red(&project);

    // The state is harmless until another edit comes to read it.
    edit(&project, "Mode::$now = 'b'", "Mode::$memo = 'b'");
    changed(&project).success();
    edit(&project, "{ return 'a'; }", "{ return Mode::$memo ?? 'a'; }");
    assert_red(&project);
}

#[test]
fn changed_follows_all_that_loading_reads_and_nothing_else() {
    let code = "<?php
        define('FEE', (int) file_get_contents(__DIR__ . '/../.settings/fee') + count(glob(__DIR__ . '/../zones/*/rate')));
        $GLOBALS['unused'] = is_file(__DIR__ . '/../closed');
        function fee($n) { return $n * FEE; }";
    let files =
        [(CODE, code), (".settings/fee", "3"), ("zones/a/rate", ""), ("notes/todo.txt", "")];
    let project = locked(&files, "fee(1);");
    project.write("notes/todo.txt", "more");
    changed(&project).success().prints("Replayed 0 of 1");
    project.write("closed", "");
    changed(&project).success().prints("closed has changed, and the code reads it");
    project.write(".settings/fee", "4");
    changed(&project).code(1);
    project.write(".settings/fee", "3");
    changed(&project).success();
    project.write("zones/b/rate", "");
    changed(&project).code(1);
}

#[test]
fn unsetting_a_property_that_is_at_its_default_is_a_change() {
    let code = "<?php class Form { public $draft = 1; public $note; public $id = 0;
        function send() { unset($this->draft); return $this->id; } }";
    let project = locked(&[(CODE, code)], "(new Form())->send();");
    changed(&project).success();
    for (find, replace) in [("unset($this->draft);", ""), ("draft);", "draft, $this->note);")] {
        edit(&project, find, replace);
        assert_red(&project);
        project.write(CODE, code);
    }
}
