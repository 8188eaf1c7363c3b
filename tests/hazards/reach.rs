//! Calls and arguments that an observer can miss or misread.

use crate::engines::{under_each_engine, version};
use serde_json::json;

#[test]
fn arguments_are_as_passed_before_coercion_defaults_and_assignment() {
    let code = "function mix(int $n, $more = 5) { $n = 0; $local = func_get_args(); return $more; } function tags($first, ...$rest) { return $rest; }";
    under_each_engine(
        "",
        code,
        "mix('7'); mix(1, 2, 'surplus'); tags(1, 2, colour: 'red');",
        |run| {
            let inputs: Vec<_> = run.seen("mix").iter().map(|it| it["input"].clone()).collect();
            assert!(
                inputs.contains(&json!({"n": "7"}))
                    && inputs.contains(&json!({"n": 1, "more": 2, "2": "surplus"})),
                "{inputs:?}"
            );
            let tags = run.only("tags");
            assert_eq!(
                [&tags["input"], &tags["named"]],
                [&json!({"first": 1, "1": 2, "colour": "red"}), &json!(["colour"])]
            );
        },
    );
}

#[test]
fn a_function_that_opcache_would_inline_is_seen_at_every_call() {
    let code = "function rate() { return 20; } function total($n) { return $n * rate(); }";
    under_each_engine("", code, "for ($n = 0; $n < 5000; $n++) { total($n); }", |run| {
        assert_eq!(run.project.list()["functions"][0]["calls"], 5000);
        assert_eq!(run.only("rate")["output"], 20);
        assert!(
            run.seen("total")
                .iter()
                .all(|it| it["output"] == it["input"]["n"].as_i64().unwrap() * 20)
        );
    });
}

#[test]
fn trampolines_and_first_class_callables_are_the_functions_behind_them() {
    let code = "class Proxy { function __call($name, $arguments) { return $arguments; } static function __callStatic($name, $arguments) { return $name; }
        private function hidden() { return 1; } function reveal() { return $this->hidden(...); } } function first($n) { return $n; }";
    let traffic = "$proxy = new Proxy(); $proxy->find(1, by: 'id'); (Proxy::make(...))(); (first(...))(3); $proxy->reveal()();";
    under_each_engine("", code, traffic, |run| {
        assert_eq!(
            run.only("Proxy::__call")["input"],
            json!({"name": "find", "arguments": {"0": 1, "by": "id"}})
        );
        assert_eq!(run.only("Proxy::__callStatic")["output"], "make");
        assert_eq!(run.only("first")["output"], 3);
        assert!(run.seen("Proxy::hidden").is_empty());
    });
}

#[test]
fn preloaded_code_is_recorded_and_opcache_reset_harms_nothing() {
    let code = "class Tax { static function on($n) { return array_map(fn ($rate) => $n * $rate, [2]); } } function twice($n) { return fn () => 2 * $n; }";
    let user = nix::unistd::User::from_uid(nix::unistd::geteuid()).unwrap().unwrap().name;
    let ini = format!("opcache.preload=code.php\nopcache.preload_user={user}");
    under_each_engine(&ini, code, "Tax::on(1); opcache_reset(); Tax::on(2); twice(3);", |run| {
        assert_eq!(run.seen("Tax::on").len(), 2);
        assert_eq!(run.only("twice")["output"], json!({"@closure": "twice#1", "n": 3}));
    });
}

#[test]
fn an_anonymous_class_is_named_by_its_place_without_the_nul() {
    let code = "function make() { return new class extends ArrayObject { function size() { return 0; } }; }";
    under_each_engine("", code, "make()->size();", |run| {
        assert_eq!(run.only("make")["output"]["@object"], "class@anonymous(make#1)");
        assert_eq!(run.only("class@anonymous(make#1)::size")["output"], 0);
    });
}

#[test]
fn a_ten_megabyte_string_is_counted_and_the_next_call_is_recorded() {
    under_each_engine(
        "",
        "function size($text) { return strlen($text); }",
        "echo size(str_repeat('x', 10 << 20)), size('ab');",
        |run| {
            assert_eq!(run.only("size")["output"], 2);
            assert_eq!(run.project.list()["functions"][0]["losses"], json!({"too_large": 1}));
        },
    );
}

#[test]
fn floats_are_exact_under_another_precision() {
    under_each_engine(
        "precision=3\nserialize_precision=3",
        "function third($n) { return $n / 3; }",
        "echo third(1.0);",
        |run| {
            assert_eq!(
                (run.printed.as_str(), run.only("third")["output"].as_f64()),
                ("0.333", Some(1.0 / 3.0))
            );
        },
    );
}

/// Before 8.4, magic methods are the only way to compute a property or to put off its loading.
#[test]
fn computed_and_lazy_properties_are_not_woken() {
    let (class, make) = match version() {
        ..80400 => {
            ("class Row { public $raw = 1; function __get($name) { echo 'woken'; } }", "new Row()")
        }
        _ => (
            "class Row { public $raw = 1 { get { echo 'woken'; return $this->raw; } } public $virtual { get { echo 'woken'; } } }",
            "(new ReflectionClass(Row::class))->newLazyGhost(function () { echo 'woken'; })",
        ),
    };
    let code = format!("{class} function pass($row, $lazy) {{ return 1; }}");
    under_each_engine("", &code, &format!("pass(new Row(), {make});"), |run| {
        assert_eq!(run.printed, "");
        assert_eq!(run.only("pass")["input"]["row"], json!({"@object": "Row", "raw": 1}));
    });
}
