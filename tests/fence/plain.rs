//! PHPUnit as an IDE starts it.

use crate::common::{Printed, phpunit};
use crate::locked::{CODE, Locked, SUITE};
use crate::{PRECIOUS, configuration};
use assert_cmd::Command;

fn php(locked: &Locked, settings: &[&str]) -> Command {
    let mut command = Command::from_std(locked.project.command("php"));
    command.args(settings).arg(phpunit());
    command
}

fn with_asis_on_path(code: &str, traffic: &str) -> Locked {
    let locked = Locked::new(code, traffic);
    let link = locked.project.beside("bin/asis");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_asis"), link).unwrap();
    locked.project.write("precious", "kept");
    locked
}

#[test]
fn it_restarts_under_asis_with_its_arguments_streams_and_status() {
    let locked = with_asis_on_path("function now(): int { return time(); }", "now();");
    let test = format!("{SUITE}/CurrentBehaviour/NowFunctionCurrentBehaviourTest.php");
    let original = locked.project.read(CODE);
    for settings in [&[][..], &["-d", "disable_functions=pcntl_exec"]] {
        for arguments in [&["-c", &configuration()][..], &["--no-configuration", &test]] {
            let run =
                || php(&locked, settings).args(arguments).args(["--log-junit", "a b.xml"]).assert();
            locked.project.write(CODE, &original);
            assert_eq!(run().success().prints("OK (1 test").out().matches("Bergmann").count(), 1);
            assert!(locked.project.read("a b.xml").contains("test_now"));
            locked.project.write(CODE, original.replace("return", "exec('rm precious'); return"));
            run().code(1).prints("exec (processes)");
            locked.assert_untouched();
        }
    }
}

#[test]
fn a_run_of_all_the_projects_tests_is_not_restarted() {
    let locked = with_asis_on_path("function rate(): int { return 20; }", "rate();");
    let test = "<?php final class ZOwnTest extends PHPUnit\\Framework\\TestCase {
        public function testIt(): void { self::assertTrue(touch('made')); } }";
    locked.project.write("tests/ZOwnTest.php", test);
    php(&locked, &[])
        .args(["--no-configuration", "tests"])
        .assert()
        .success()
        .prints("OK (2 tests");
}

#[test]
fn an_asis_that_cannot_load_its_extension_is_passed_over() {
    let locked = Locked::rate();
    for body in ["exit 3", "shift 2; exec \"$@\""] {
        locked.project.script("../bin/asis", body);
        locked.plain().success().prints("OK (1 test");
    }
}

#[test]
fn without_asis_a_test_that_starts_to_change_a_file_fails_and_changes_nothing() {
    let locked = Locked::rate();
    for statement in [
        "unlink('precious');",
        "try { @unlink('precious'); } catch (Throwable) {}",
        "file_put_contents('precious', 'x', FILE_APPEND);",
        "fwrite(fopen('precious', 'r+'), 'x');",
        "new SplFileObject('precious', 'w');",
        "error_log('x', 3, 'precious');",
        "rename('precious', 'made');",
        "copy('precious', 'made');",
        "touch('made');",
        "mkdir('made');",
        "$GLOBALS['left'] = new class { function __destruct() { unlink('precious'); } };",
    ] {
        locked.edited("return 20", &format!("{statement} return 20"), Locked::plain).failure();
        locked.assert_untouched();
        assert!(!locked.project.path("made").exists(), "{statement}");
    }
    let at_load = format!("unlink({PRECIOUS}); function rate");
    locked.edited("function rate", &at_load, Locked::plain).failure();
    let at_exit = format!(
        "register_shutdown_function(fn () => fwrite(fopen({PRECIOUS}, 'w'), 'x')); function rate"
    );
    locked.edited("function rate", &at_exit, Locked::plain).success();
    locked.assert_untouched();
}

#[test]
fn a_test_outside_the_group_passes_without_the_extension() {
    let code = "function logs(): int { ini_set('log_errors', '1'); ini_set('error_log', 'app.log'); return 1; }
        function roomy(): int { ini_set('memory_limit', '1G'); return 2; }
        function exact(): int { ini_set('precision', '17'); return 3; }";
    let locked = Locked::new(code, "logs(); roomy(); exact();").with_extension().locks_all();
    locked.simple().success().prints("OK (3 tests");
}
