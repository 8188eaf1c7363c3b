//! Code that runs before, between and after the calls.

use crate::PRECIOUS;
use crate::common::Printed;
use crate::locked::{Locked, SUITE};
use std::io::ErrorKind;
use std::net::TcpListener;

#[test]
fn what_a_call_leaves_behind_is_fenced_and_makes_its_test_red() {
    let locked = Locked::rate();
    let wipe = format!("unlink({PRECIOUS});");
    let mortal = format!("new class {{ public function __destruct() {{ {wipe} }} }}");
    for statement in [
        format!("$GLOBALS['left'] = {mortal};"),
        format!("$_SERVER['left'] = {mortal};"),
        format!("$mortal = {mortal}; set_error_handler(fn () => $mortal);"),
        format!("ob_start(function ($text) {{ {wipe} return $text; }});"),
        format!(
            "$GLOBALS['left'] = (function () {{ try {{ yield; }} finally {{ {wipe} }} }})(); $GLOBALS['left']->current();"
        ),
        format!(
            "$GLOBALS['left'] = new Fiber(function () {{ try {{ Fiber::suspend(); }} finally {{ {wipe} }} }}); $GLOBALS['left']->start();"
        ),
        format!("$cycle = new stdClass(); $cycle->all = [$cycle, {mortal}];"),
    ] {
        for run in [Locked::fenced, Locked::checked] {
            let ran = locked.edited("return 20", &format!("{statement} return 20"), run);
            ran.append_context("statement", statement.clone()).code(1);
            locked.assert_untouched();
        }
    }
}

#[test]
fn what_runs_as_php_ends_is_fenced() {
    let locked = Locked::rate();
    for statement in [
        format!("register_shutdown_function('unlink', {PRECIOUS});"),
        format!(
            "class Kept {{ public static $it; function __destruct() {{ unlink({PRECIOUS}); }} }} Kept::$it = new Kept();"
        ),
    ] {
        locked
            .edited("function rate", &format!("{statement} function rate"), Locked::fenced)
            .success();
        locked.assert_untouched();
    }
}

#[test]
fn every_part_of_every_test_class_is_fenced() {
    let locked = Locked::rate();
    let wipe = "unlink('precious');";
    let passes = "public function testIt(): void { self::assertTrue(true); }";
    let provided = |code: &str| {
        format!(
            "public static function rows(): array {{ {code} return [[]]; }}
            /** @dataProvider rows */ #[PHPUnit\\Framework\\Attributes\\DataProvider('rows')] {passes}"
        )
    };
    for members in [
        format!("public function testIt(): void {{ {wipe} self::assertTrue(true); }}"),
        "public function testIt(): void { self::assertThat('precious', self::callback('unlink')); }"
            .into(),
        provided(wipe),
        provided(&format!("try {{ {wipe} }} catch (Throwable) {{}}")),
        format!("public static function setUpBeforeClass(): void {{ {wipe} }} {passes}"),
        format!("public static function tearDownAfterClass(): void {{ {wipe} }} {passes}"),
    ] {
        for base in ["PHPUnit\\Framework\\TestCase", "Asis\\CurrentBehaviourTestCase"] {
            let test = format!("<?php final class OwnTest extends {base} {{ {members} }}");
            locked.project.write(&format!("{SUITE}/CurrentBehaviour/OwnTest.php"), test);
            locked.fenced().failure().prints("unlink (files)");
            locked.assert_untouched();
        }
    }
}

#[test]
fn an_xml_entity_in_an_ordinary_test_opens_no_connection() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let locked = Locked::rate();
    let test = format!(
        "<?php final class OwnTest extends PHPUnit\\Framework\\TestCase {{ public function testIt(): void {{
            ini_set('default_socket_timeout', '1');
            $xml = new DOMDocument();
            $xml->substituteEntities = true;
            $xml->loadXML('<!DOCTYPE a [<!ENTITY e SYSTEM \"http://{}/\">]><a>&e;</a>');
        }} }}",
        listener.local_addr().unwrap()
    );
    locked.project.write(&format!("{SUITE}/CurrentBehaviour/OwnTest.php"), test);
    locked.fenced().failure().prints("fopen (files)");
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn an_ordinary_test_may_read() {
    let locked = Locked::rate();
    let test = "<?php final class OwnTest extends PHPUnit\\Framework\\TestCase {
        public function testIt(): void { self::assertStringEqualsFile('precious', file_get_contents('precious')); } }";
    locked.project.write(&format!("{SUITE}/CurrentBehaviour/OwnTest.php"), test);
    locked.fenced().success().prints("OK (2 tests");
}

#[test]
fn a_fork_is_limited_by_its_cpu_time_and_one_that_only_waits_still_ends() {
    let endings = r"foreach ([[fn () => usleep(700000), 500], [function () { while (true); }, 100], [fn () => sleep(600), 20]] as [$code, $ms]) {
        echo Asis\Engine\isolate($code, $ms)[0], ' ';
    }";
    let locked = Locked::rate();
    let ran = locked.project.asis(&["exec", "--", "php", "-r", endings]).assert();
    ran.success().prints("returned timeout timeout");
}

#[test]
fn a_fork_serves_more_input_until_it_has_declared_something() {
    let turns = r"$serve = function () {
        while (($input = Asis\Engine\await_input()) !== null) { Asis\Engine\report($input); $input === 'define' && define('MARK', 1); }
    };
    echo json_encode([Asis\Engine\isolate($serve, 5000), Asis\Engine\resume('a', 5000), Asis\Engine\resume('define', 5000)]);";
    let locked = Locked::rate();
    let ran = locked.project.asis(&["exec", "--", "php", "-r", turns]).assert();
    ran.success().prints(r#"[["paused",[]],["paused",["a"]],["returned",["define"]]]"#);
}
