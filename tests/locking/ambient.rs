//! What built-ins read without being given it: the zone, the locale, the clock and the last error.

use crate::common::{Printed, phpunit};
use crate::locked::{Locked, SUITE, program};

#[test]
fn a_call_runs_under_the_settings_that_the_program_had_made() {
    let code = "function day(int $time): string { return gmdate('D H', $time); }
        function is_word(string $text): bool { return (bool) escapeshellarg($text) && setlocale(LC_TIME, 0) !== 'C'; }
        function third(string $amount): string { return bcdiv($amount, '3'); }
        function letters(string $text): int { return mb_strlen($text); }";
    let traffic =
        "date_default_timezone_set('America/Lima'); setlocale(LC_ALL, 'C.UTF-8'); bcscale(2);
        mb_internal_encoding('ISO-8859-1'); day(0); is_word('a'); third('1'); letters('é');";
    let locked = Locked::new(code, traffic).with_extension().locks_all();
    assert_eq!(locked.fixture("third")[0]["output"], "0.33");
    assert_eq!(locked.fixture("day")[0]["state"]["ini"]["LC_ALL"], "C.UTF-8");
    let test = locked
        .project
        .read(&format!("{SUITE}/CurrentBehaviour/DayFunctionCurrentBehaviourTest.php"));
    assert!(
        test.contains("$this->useSettings(") && test.contains("assertSame('Thu 00', day(0))"),
        "{test}"
    );
    locked.simple().success();
    locked.breaks("gmdate", "date");
}

#[test]
fn the_locale_of_the_machine_that_runs_the_tests_changes_nothing() {
    let code = "function price(float $amount): string { return (new NumberFormatter('', NumberFormatter::DECIMAL))->format($amount); }
        function own(): string { $old = setlocale(LC_TIME, 0); try { return setlocale(LC_TIME, ''); } finally { setlocale(LC_TIME, $old); } }
        function home(): array { return parse_ini_string('home = ${LANG}'); }";
    let project = program(code, "price(1234.5); own(); home();");
    let mut record = project.asis(&["record", "--include", "src", "--", "php", "run.php"]);
    record.env("LANG", "C.UTF-8").env("LC_MESSAGES", "de_DE").assert().success();
    let locked = Locked::generate(project).with_extension().locks_all();
    assert_eq!(locked.fixture("price")[0]["output"], "1.234,5");
    let suite = ["exec", "--", "php", &phpunit(), "-c", &format!("{SUITE}/phpunit.xml")];
    locked.project.asis(&suite).env("LANG", "fr_FR").assert().success().prints("OK (3 tests");
    locked.breaks("LC_TIME, '')", "LC_TIME, 'C')");
}

#[test]
fn what_falls_back_on_today_is_taped() {
    let code = "function when(int $time): string { return datefmt_create('en', IntlDateFormatter::RELATIVE_SHORT, IntlDateFormatter::NONE, 'UTC')->format($time); }
        function on(int $time): string { return datefmt_create('en', IntlDateFormatter::SHORT, IntlDateFormatter::NONE, 'UTC')->format($time); }
        function new_year(int $year): int { return mktime(0, day: 1, month: 1, year: $year); }";
    let locked =
        Locked::new(code, "when(time()); on(0); new_year(2020);").with_extension().locks_all();
    assert_eq!(locked.fixture("when")[0]["tape"][0]["output"], "today");
    assert_eq!(locked.fixture("new_year")[0]["tape"][0]["read"], "mktime");
    assert!(locked.fixture("on")[0].get("tape").is_none());
    locked.breaks("'en', IntlDateFormatter::RELATIVE", "'fr', IntlDateFormatter::RELATIVE");
}

#[test]
fn no_test_sees_the_last_error_of_another() {
    let code = "function spoil(): void { json_decode('['); preg_match('/./u', \"\\xff\"); date_create('2020-02-31'); strtok('a b', ' '); }
        function errors(): array { return [json_last_error(), preg_last_error(), date_get_last_errors(), strtok(' ')]; }";
    let locked = Locked::new(code, "errors(); spoil();").locks_all();
    for order in ["default", "reverse"] {
        let suite = [&phpunit(), "-c", &format!("{SUITE}/phpunit.xml"), "--order-by", order];
        let output = locked.project.command("php").args(suite).output().unwrap();
        assert_cmd::assert::Assert::new(output).success().prints("OK (2 tests");
    }
}

#[test]
fn a_silenced_error_is_the_last_one() {
    let code = "function why(): string { @trigger_error('low stock'); return error_get_last()['message']; }";
    Locked::new(code, "why();").with_extension().locks_all().breaks("low stock", "no stock");
}
