//! What is kept follows the variety of behaviour, not the number of calls.

use crate::common::Printed;
use crate::locked::{Locked, program};
use asis_tracer::model::{Ending, Value};

#[test]
fn a_rare_ending_after_many_ordinary_calls_gets_a_test() {
    let code = r#"
        function fee(int $total): int { if ($total === 150000) { return 0; } return $total + 1; }
        function label(string $code): string { $code = trim($code); if ($code % 1000 === 0 && $code > 90000) { throw new DomainException('round'); } return $code; }
        class Till { public function change(int $n): int { return $this->round($n); } private function round(int $n): int { if ($n === 170000) { return 1; } return $n; } }"#;
    let traffic = "$till = new Till(); for ($n = 1; $n <= 200000; $n++) { fee($n); $till->change($n); try { label(\" $n\"); } catch (DomainException) {} }";
    let locked = Locked::new(code, traffic).locks_all();
    assert!(locked.project.calls("fee").len() < 100);
    assert!(locked.tests("fee") < 20);
    locked
        .breaks("return 0;", "return 1;")
        .breaks("'round'", "'even'")
        .breaks("{ return 1; }", "{ return 2; }");
}

#[test]
fn a_behaviour_that_comes_after_a_million_calls_is_recorded_by_its_third_time() {
    let code = r#"
        function price(string $code, int $n): int { $code = trim($code); $n++; if ($n % 1000 === 0 && $n > 1000000) { return -1; } return $n; }
        class Stock { private int $n = 0; public function take(): int { if (++$this->n % 500 === 0 && $this->n > 1000000) { throw new UnderflowException('none'); } return $this->n; } }"#;
    let traffic = "$stock = new Stock(); for ($n = 0; $n < 1003000; $n++) { price(' a', $n); try { $n < 1001500 && $stock->take(); } catch (UnderflowException) {} }";
    let locked = Locked::new(code, traffic).locks_all();
    assert_eq!(locked.report["failed_drivers"], serde_json::json!([]), "its start is still told");
    locked.breaks("-1", "-2").breaks("'none'", "'gone'");
}

#[test]
fn a_budget_passes_over_calls_and_says_so() {
    let traffic = "for ($n = $sum = 0; $n < 3000000; $n++) { $sum += twice($n); } echo $sum;";
    let project = program("function twice(int $n): int { return 2 * $n; }", traffic);
    let recorded = project.asis(&["record", "--overhead", "5", "--", "php", "run.php"]).assert();
    recorded.success().prints("8999997000000").says("calls went unwatched to save CPU");
    let listing = project.list();
    assert!(listing["functions"][0]["calls"].as_u64().unwrap() < 1_000_000, "{listing:#}");
    assert_eq!(listing["losses"][0]["kind"], "passed_call");
    Locked::generate(project).breaks("2 *", "3 *");
}

#[test]
fn the_first_distinct_inputs_are_kept_however_late_they_come() {
    let code = "function size(array $order): int { return count($order['lines']); }";
    let project = program(
        code,
        "for ($n = 0; $n < 100000; $n++) { size(['lines' => [1]]); } size(['lines' => [2]]);",
    );
    project.record();
    assert_eq!(project.calls("size").len(), 2);
    assert_eq!(project.list()["functions"][0]["calls"], 100_001);
}

#[test]
fn memory_stays_flat_as_the_traffic_grows() {
    let traffic = r"
        $resident = fn () => (int) explode(' ', file_get_contents('/proc/self/statm'))[1] * 4096;
        for ($n = 0; $n < 1000000; $n++) { $before = $n === 100000 ? $resident() : $before ?? 0; tag(['n' => $n, 'name' => 'item ' . $n]); }
        echo $resident() - $before;";
    let project =
        program("function tag(array $item): array { return [$item, $item['n'] % 7]; }", traffic);
    let growth: i64 = project.record().out().parse().unwrap();
    assert!(growth < 1 << 20, "grew by {growth} bytes");
}

#[test]
fn values_past_a_limit_are_counted_and_never_asserted() {
    let code = "function big(int $n): string { return str_repeat('x', $n); } function deep(array $tree): int { return 1; } function fine(): int { return 1; }";
    let project = program(code, "big(20000); deep([[[[[1]]]]]); fine();");
    project.write("asis.toml", "[record]\nmax_call_size = \"10kB\"\nmax_depth = 4\n");
    project
        .record_sources()
        .says("2 samples passed the size limit")
        .says("1 sample passed the depth limit");
    Locked::generate(project).skips("big", "too-large", "").skips("deep", "too-large", "");
}

#[test]
fn a_behaviour_that_comes_with_a_rare_kind_of_input_is_recorded_by_its_third_time_however_rare() {
    let code = "function rate(?string $code): int { global $rates; if ($code === null) { $code = ''; return $rates['none']; } return $rates['any']; }";
    let traffic = "$rates = ['none' => 1, 'any' => 2]; for ($n = 1; $n <= 1300000; $n++) { rate($n > 1000000 && $n % 100000 === 0 ? null : 'a'); }";
    let project = program(code, traffic);
    project.record();
    assert!(
        project.calls("rate").iter().any(|it| it.outcome.ending == Ending::Return(Value::Int(1)))
    );
}

#[test]
fn a_call_that_leaves_out_a_callee_is_new_even_in_private_code() {
    let code = "function audit(): int { return 1; }
        class Till { public function take(int $n): int { return $this->book($n); } private function book(int $n): int { if ($n !== 900001) { audit(); } return $n; } }";
    let project =
        program(code, "$till = new Till(); for ($n = 1; $n <= 1000000; $n++) { $till->take($n); }");
    project.record();
    assert!(
        project
            .calls("Till::take")
            .iter()
            .any(|it| it.outcome.ending == Ending::Return(Value::Int(900_001)))
    );
    assert_eq!(project.list()["functions"][0]["calls"], 1_000_000);
}

#[test]
fn classes_that_the_program_writes_as_it_runs_are_not_traced() {
    let code = r#"function render(int $n): string {
        file_put_contents($file = __DIR__ . "/Page$n.php", "<?php class Page$n { function show(int \$line): string { return 'page $n, ' . \$line; } }");
        touch($file, time() - 60);
        require $file;
        return implode(array_map([new ("Page$n")(), 'show'], range(1, 40)));
    }"#;
    // The kernel stamps files with a clock that may be a tick behind.
    let project = program(code, "usleep(20000); for ($n = 0; $n < 200; $n++) { render($n); }");
    project.record();
    let listing = project.list();
    assert_eq!(listing["functions"].as_array().unwrap().len(), 1, "{listing:#}");
    assert_eq!(listing["functions"][0]["calls"], 200);
}
