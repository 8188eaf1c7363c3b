//! Ways of being called and of ending.

use crate::common::Printed;
use crate::locked::Locked;
use serde_json::json;

#[test]
fn a_small_case_reads_as_a_person_would_write_it() {
    let code = "namespace Shop; class Shipping { public static function fee(float $total, bool $express = false, int $weightKg = 1): float { return $total < 500 ? 49.9 : 1.5; } }";
    let locked = Locked::new(code, r"Shop\Shipping::fee(499.99, weightKg: 2);").locks_all();
    let test = locked
        .project
        .read("tests/current-behaviour/CurrentBehaviour/Shop/ShippingCurrentBehaviourTest.php");
    insta::assert_snapshot!(test);
}

#[test]
fn a_default_that_named_arguments_skipped_stays_a_default() {
    let code = "function pad(string $text, string $with = '.', int $width = 3): string { return str_pad($text, $width, $with); }";
    Locked::new(code, "pad(strtolower('A'), width: max(1, 5));")
        .locks_all()
        .breaks("= '.'", "= '-'")
        .keeps("$text", "$word");
}

#[test]
fn a_strict_callers_type_error_is_locked_without_its_position() {
    let code = "declare(strict_types=1);
        function half(int $n): int { return intdiv($n, 2); }
        function attempt(mixed $n): string { try { return (string) half($n); } catch (TypeError $e) { return $e->getMessage(); } }";
    Locked::new(code, "attempt('4'); try { half(); } catch (Error) {}")
        .locks_all()
        .keeps("function half", "\n\nfunction half")
        .breaks("half(int $n)", "half(int|string $n)");
}

#[test]
fn calls_past_an_override_and_through_magic_are_made_the_same_way() {
    let code = r#"
        class Base { public function name(): string { return 'base'; } public static function kind(): string { return static::class; } }
        class Child extends Base {
            public function name(): string { return parent::name() . '+'; }
            public static function kind(): string { return parent::kind() . '!'; }
            public static function __callStatic($name, $arguments) { return [$name, $arguments]; }
            public function __isset($name) { return $name === 'yes'; }
            public function __toString(): string { return 'child'; }
        }"#;
    Locked::new(code, "$child = new Child(); $child->name(); Child::kind(); Child::find(1, by: 'id'); isset($child->yes); \"$child\";")
        .locks_all()
        .breaks("static::class", "self::class");
}

#[test]
fn generators_are_driven_as_they_were_whatever_they_delegate() {
    let code = r#"
        function inner(): Generator { $got = yield 'a' => 1; echo "got $got"; return 7; }
        function outer(array $more): Generator { $result = yield from inner(); yield from $more; yield $result; }
        function failing(): Generator { yield new ArrayObject([1]); throw new DomainException('dry'); }
        function tidy(): Generator { try { yield 1; yield 2; } finally { echo 'closed'; } }
        class Rows implements IteratorAggregate {
            public int $read = 0;
            public function getIterator(): Generator { return $this->rows(); }
            private function rows(): Generator { foreach ([3, 4] as $row) { $this->read++; yield $row; } }
        }"#;
    let traffic = "
        foreach (outer([5, 6]) as $value);
        try { foreach (failing() as $value); } catch (DomainException) {}
        tidy()->current(); foreach (new Rows() as $row);";
    Locked::new(code, traffic)
        .locks_all()
        .breaks("yield from $more;", "yield from array_reverse($more);")
        .breaks("'dry'", "'wet'")
        .breaks("$this->read++;", "");
}

#[test]
fn destructors_that_run_within_the_call_are_part_of_it() {
    let code = r#"
        class Guard { public function __construct(private string $name) {} public function __destruct() { echo "left $this->name"; } }
        class Room { public function __construct(private ?Guard $guard) {} public function vacate(): void { $this->guard = null; } }
        function work(int $n): int { $guard = new Guard('work'); return $n + 1; }"#;
    Locked::new(code, "work(1); (new Room(new Guard('room')))->vacate();")
        .locks_all()
        .breaks("$guard = new Guard('work');", "");
}

#[test]
fn warnings_are_the_calls_own_whatever_its_caller_does_about_them() {
    let code = r#"
        function price(array $row): int { echo 'looking'; return (int) $row['price']; }
        function quiet(string $pattern): bool { set_error_handler(fn () => true); try { return preg_match($pattern, '') !== false; } finally { restore_error_handler(); } }"#;
    let locked = Locked::new(code, "ini_set('display_errors', '1'); price([]); @price([1]); quiet('/(/'); error_reporting(0); price([2]);").locks_all();
    for entry in locked.fixture("price").as_array().unwrap() {
        assert_eq!(entry["printed"], "looking");
        assert_eq!(entry["warnings"], json!(["E_WARNING: Undefined array key \"price\""]));
    }
    assert_eq!(locked.tests("price"), 3);
}

#[test]
fn exit_is_an_outcome_of_its_own_and_needs_the_extension() {
    let code = "function leave(int $status): void { echo 'bye'; exit($status); } function guard(bool $open): ?int { if (!$open) { leave(3); } return null; }";
    let locked = Locked::new(code, "guard(true); guard(false);");
    assert_eq!(locked.fixture("leave")[0]["exit"], 3);
    locked.fenced().success().prints("OK (3 tests");
    locked.plain().failure().prints("needs the asis extension");
    locked.edited("exit($status)", "exit(0)", Locked::fenced).code(1).prints("recorded 3, now 0");
    locked
        .edited("exit($status);", "", Locked::fenced)
        .code(1)
        .prints("recorded exit, now a return");
}

#[test]
fn a_fatal_error_is_an_outcome_of_its_own() {
    let code = "function declare_twice(string $name): void { echo 'start'; eval(\"class $name extends Closure {}\"); } function fine(): int { return 1; }";
    let locked = Locked::new(code, "fine(); declare_twice('A');");
    let entry = &locked.fixture("declare_twice")[0];
    assert!(entry["fatal"].as_str().unwrap().contains("final class"), "{entry}");
    assert_eq!(entry["printed"], "start");
    locked.fenced().success().prints("OK (2 tests");
    locked
        .edited("Closure", "stdClass", Locked::fenced)
        .code(1)
        .prints("recorded a fatal error, now a return");
}

#[test]
fn a_test_is_red_when_the_code_starts_to_print_warn_or_change_a_global() {
    let locked = Locked::new("function rate(): int { return 20; }", "rate();").locks_all();
    [
        "echo ' ';",
        "trigger_error('old', E_USER_DEPRECATED);",
        "$GLOBALS['seen'] = 1;",
        "ini_set('precision', '3');",
        "exit(0);",
        "ob_start();",
    ]
    .into_iter()
    .fold(locked, |locked, statement| {
        locked.breaks("return 20", &format!("{statement} return 20"))
    });
}

#[test]
fn state_outside_the_arguments_is_locked_and_a_mere_cache_is_left_out() {
    let code = r#"
        function ticket(): int { static $last = 0; return ++$last; }
        function log_in(string $name): bool { $GLOBALS['user'] = $name; return true; }
        function vat(int $net): int { global $rate; return $net * $rate; }
        function square(int $n): int { static $known = []; return $known[$n] ??= $n * $n; }
        function id_of(object $thing): int { return spl_object_id($thing); }
        class Registry { private static array $all = []; public static function set(string $name): bool { self::$all[$name] = 1; return true; } }"#;
    let locked = Locked::new(
        code,
        "ticket(); ticket(); log_in('a'); $rate = 2; vat(5); square(3); square(4); Registry::set('x'); id_of(new stdClass());",
    );
    assert_eq!((locked.tests("square"), locked.tests("ticket")), (2, 2));
    assert!(locked.fixture("square")[0].get("state").is_none());
    locked
        .with_extension()
        .locks_all()
        .breaks("++$last", "$last + 1")
        .breaks("= $name;", "= 'b';")
        .breaks("[$name] = 1", "[$name] = 2")
        .keeps("$known[$n] ??= ", "");
}

#[test]
fn a_call_may_unset_a_property_that_had_its_default() {
    let code = "
        class Query { public $found; public $page = 1; }
        function restart(Query $query): void { unset($query->found); $query->page = $GLOBALS['options']['first']; }
        function search(): int {
            $GLOBALS['options'] = ['first' => 2, 'unused' => range(1, 500)];
            restart($query = new Query());
            return $query->page;
        }";
    Locked::new(code, "search();").locks_all().breaks("unset($query->found);", "");
}

/// Each function gives a few tests, so that the test runner tries both orders by itself.
fn in_large_suite(code: &str, traffic: &str) -> Locked {
    let many = (0..40).map(|n| format!("function f{n}($x) {{ return $x > 0 ? $x + {n} : $x; }}\n"));
    let more = "for ($f = 0; $f < 40; $f++) foreach ([0, 1, -2, 1.5] as $x) (\"f$f\")($x);";
    let locked = Locked::new(&(String::from_iter(many) + code), &format!("{more} {traffic}"));
    assert!((0..40).map(|n| locked.tests(&format!("f{n}"))).sum::<u64>() >= 100);
    locked
}

#[test]
fn a_call_that_ends_a_large_suite_after_another_gets_no_test() {
    let code = "
        function first(): int { eval('function declared_late() {}'); return 1; }
        function second(): int { eval('function declared_late() {}'); return 2; }";
    let locked = in_large_suite(
        code,
        "if (pcntl_fork()) { pcntl_wait($status); first(); } else { second(); }",
    );
    assert!(locked.tests("first") == 0 || locked.tests("second") == 0);
    locked.fenced().success();
}
