//! Calls that end without a result, or whose result the engine reports oddly.

use crate::common::Printed;
use crate::engines::under_each_engine;
use serde_json::json;

#[test]
fn exit_two_frames_down_is_the_outcome_of_both() {
    let code = "function outer() { try { inner(); } finally { echo 'never'; } } function inner() { exit(4); } function last() { return 1; }";
    under_each_engine("", code, "register_shutdown_function('last'); outer();", |run| {
        assert_eq!([&run.only("outer")["exit"], &run.only("inner")["exit"]], [4, 4]);
        assert_eq!(run.only("last")["output"], 1);
    });
}

#[test]
fn a_timeout_is_a_fatal_error_and_not_a_return() {
    let code = "function outer() { spin(); } function spin() { for ($n = 0; ; $n++); } function last() { return 1; }";
    under_each_engine(
        "max_execution_time=1",
        code,
        "register_shutdown_function('last'); outer();",
        |run| {
            for name in ["outer", "spin"] {
                assert!(
                    run.only(name)["fatal"].as_str().unwrap().starts_with("Maximum execution time")
                );
            }
            assert_eq!(run.only("last")["output"], 1);
        },
    );
}

#[test]
fn a_built_in_that_runs_out_of_memory_is_a_fatal_error_and_not_a_return() {
    let code = "function grow(int $n) { return str_repeat('x', $n); }";
    under_each_engine("memory_limit=32M", code, "grow(1 << 30);", |run| {
        assert!(run.only("grow")["fatal"].as_str().unwrap().starts_with("Allowed memory size"));
    });
}

#[test]
fn a_locals_throwing_destructor_is_not_taken_for_success() {
    let code = "class Bomb { function __destruct() { throw new LogicException('late'); } } function work() { $bomb = new Bomb(); return 1; }";
    under_each_engine("", code, "try { work(); } catch (Exception) { echo 'caught'; }", |run| {
        assert_eq!(run.only("work")["incomplete"], json!(["destructor"]));
    });
}

#[test]
fn fibers_interleave_and_a_destroyed_one_has_no_outcome() {
    let code = "function job($name) { return $name . Fiber::suspend(step($name)); } function step($name) { return strtoupper($name); }
        function both() { $a = new Fiber('job'); $b = new Fiber('job'); $a->start('a'); $b->start('b'); $a->resume('1'); return $a->getReturn(); }";
    under_each_engine(
        "",
        code,
        "echo both(); $left = new Fiber('job'); $left->start('c');",
        |run| {
            assert_eq!(run.only("both")["output"], "a1");
            assert_eq!(
                [&run.only("job")["output"], &run.only("job")["incomplete"]],
                [&json!("a1"), &json!(["fiber"])]
            );
            assert_eq!(run.seen("step").len(), 3);
        },
    );
}

#[test]
fn a_generators_steps_are_one_call_and_an_abandoned_yield_from_claims_nothing() {
    let code = "function inner($n) { $n += yield $n; yield $n; return 0; } function outer() { yield 0; yield from inner(1); }
        function thrown() { try { yield 1; } catch (Exception) { yield 2; } }";
    let traffic = "$steps = outer(); $steps->next(); echo $steps->send(5); unset($steps); $g = thrown(); echo $g->throw(new Exception());";
    under_each_engine("", code, traffic, |run| {
        let (inner, outer) = (run.only("inner"), run.only("outer"));
        assert_eq!([&inner["sends"], &inner["yields"]], [&json!([5]), &json!([[0, 1], [1, 6]])]);
        assert_eq!(
            [&outer["yields"], &outer["incomplete"]],
            [&json!([[0, 0]]), &json!(["generator", "delegation"])]
        );
        assert_eq!(run.only("thrown")["yields"], json!([[0, 1]]));
    });
}

#[test]
fn after_a_fork_the_open_call_is_the_parents_and_both_go_on() {
    let code = "function split() { $child = pcntl_fork(); $child && pcntl_wait($status); return tag($child ? 'parent' : 'child'); } function tag($who) { return $who; }";
    under_each_engine("", code, "echo split();", |run| {
        assert_eq!(run.only("split")["output"], "parent");
        assert_eq!(run.seen("tag").len(), 2);
    });
}

#[test]
fn a_closed_stderr_and_stdout_harm_nothing() {
    under_each_engine(
        "",
        "function one() { return 1; }",
        "fclose(STDERR); fclose(STDOUT); exit(one());",
        |run| {
            assert_eq!(run.only("one")["output"], 1);
            run.project.asis(&["list"]).assert().success().prints("1 function");
        },
    );
}
