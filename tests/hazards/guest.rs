//! A traced program cannot tell that it is.

use crate::engines::under_each_engine;
use serde_json::json;

#[test]
fn object_ids_lifetimes_and_the_heap_are_as_they_are_untraced() {
    let code = "class Noisy { function __destruct() { echo 'gone '; } } function pass($value) { return $value; }";
    let traffic = "
        $make = fn () => [new Noisy(), new DatePeriod(new DateTime('2024-01-01'), new DateInterval('P1D'), 2), new ArrayObject([1]),
            SplFixedArray::fromArray([1]), new SplObjectStorage(), new SplMinHeap(), hash_init('md5'), fn () => 1, new Exception()];
        pass(0);
        for ($n = 0; $n < 3; $n++) {
            $values = $make();
            $before = memory_get_usage();
            pass([$n, $values]);
            $after = memory_get_usage();
            unset($values);
            echo $after - $before, ' ', spl_object_id(new stdClass()), ' ', ob_get_level(), ' ', gc_collect_cycles(), \"\\n\";
        }";
    under_each_engine("", code, traffic, |run| {
        assert_eq!(run.printed.matches("gone").count(), 3);
        assert_eq!(run.seen("pass").len(), 4);
    });
}

#[test]
fn nothing_is_copied_near_the_memory_limit() {
    let traffic =
        "$ballast = str_repeat('x', 13 << 20); echo size([1]); unset($ballast); echo size([1, 2]);";
    under_each_engine(
        "memory_limit=16M",
        "function size($list) { return count($list); }",
        traffic,
        |run| {
            assert_eq!(run.only("size")["output"], 2);
            assert_eq!(run.project.list()["functions"][0]["losses"], json!({"low_memory": 1}));
        },
    );
}

#[test]
fn output_is_seen_through_a_chunked_buffer_without_changing_it() {
    let code = "function line($n) { echo str_repeat('x', $n); return ob_get_length(); }";
    under_each_engine("", code, "ob_start(null, 8); echo 'abc', line(2), line(20);", |run| {
        let mut lengths: Vec<_> =
            run.seen("line").iter().map(|it| it["printed"].as_str().unwrap().len()).collect();
        lengths.sort();
        assert_eq!(lengths, [2, 20]);
    });
}

#[test]
fn deep_recursion_is_followed_in_bounded_memory() {
    let code = "function depth($n) { return $n ? 1 + depth($n - 1) : 0; }";
    under_each_engine("", code, "echo depth(200000);", |run| {
        assert_eq!(run.printed, "200000");
        assert!(run.seen("depth").iter().all(|it| it["output"] == it["input"]["n"]));
    });
}
