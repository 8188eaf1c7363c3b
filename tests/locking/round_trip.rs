//! Any value survives PHP, the ring, the recording, JSON and PHP again. PHP's own `serialize()`
//! is the judge, since it shows types, order, aliases and cycles.

use crate::common::{Printed, Project};
use crate::locked::{Locked, fit_schema};
use assert_cmd::assert::Assert;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

const VALUES: usize = 300;

const CLASSES: &str = r#"<?php
    enum Suit: string { case Hearts = 'H'; case Clubs = 'C'; }
    class Base { private $own; protected int $never; public function __construct($own, public readonly mixed $fixed) { $this->own = $own; } }
    class Child extends Base { public function __construct(private $own, $other) { parent::__construct($other, 1.0); } }
    function hold(array $entries): stdClass { $object = new stdClass(); foreach ($entries as $key => $value) { $object->{"p$key"} = $value; } return $object; }
    function twice($value): array { return [$value, 'again' => $value]; }
    function aliased($value): array { return [&$value, [&$value], $value]; }
    function cyclic($value): stdClass { $object = hold([$value]); $object->self = [$object]; return $object; }
    function stacked($value): SplStack { $stack = new SplStack(); $stack[] = $value; $stack[] = 1; return $stack; }
"#;

const COMPARE: &str = r#"<?php
    require 'classes.php';
    require $argv[1];
    Asis\Runtime\ProjectRoot::$seen = __DIR__;
    $same = 0;
    foreach (require 'values.php' as $index => $value) {
        $entry = Asis\Fixtures\Decoder::json(file_get_contents("out/keep_$index/observations.json"))[0];
        $observation = Asis\Fixtures\Decoder::observation($entry);
        $builder = new Asis\Values\Builder($observation->nodes);
        $rebuilt = $builder->build([$observation->input['value'], $observation->outcome->value]);
        unset($builder);
        serialize([$value, $value]) === serialize($rebuilt) ? $same++ : var_dump($index, $value, $rebuilt);
    }
    echo "$same the same";
"#;

fn text() -> impl Strategy<Value = String> {
    let hex = |bytes: &[u8]| {
        format!("hex2bin('{}')", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
    };
    let tricky = [
        "",
        "0",
        "-0",
        "007",
        "1.5",
        "@see",
        "@text:x",
        "%{root}",
        "%ff",
        "\u{feff}",
        "?>",
        "9223372036854775808",
    ];
    prop_oneof![
        prop::collection::vec(any::<u8>(), 0..12).prop_map(move |bytes| hex(&bytes)),
        "\\PC{0,6}".prop_map(move |text| hex(text.as_bytes())),
        prop::sample::select(tricky.to_vec()).prop_map(move |text| hex(text.as_bytes())),
        Just("__DIR__ . \"/\\xff%\"".to_owned()),
    ]
}

fn int() -> impl Strategy<Value = String> {
    prop_oneof![-2..5i64, any::<i64>(), Just(i64::MIN), Just(i64::MAX)]
        .prop_map(|int| format!("(int) '{int}'"))
}

/// A PHP expression.
fn value() -> impl Strategy<Value = String> {
    let named = [
        "null",
        "true",
        "false",
        "NAN",
        "INF",
        "-INF",
        "-0.0",
        "0.0",
        "1.0",
        "1e25",
        "Suit::Clubs",
        "[]",
    ];
    let leaf = prop_oneof![
        int(),
        text(),
        any::<u64>().prop_map(|bits| format!("unpack('E', hex2bin('{bits:016x}'))[1]")),
        prop::sample::select(named.to_vec()).prop_map(str::to_owned),
        (any::<i32>(), 0..1_000_000).prop_map(|(second, micro)| format!(
            "(new DateTime('@{second}.{micro:06}'))->setTimezone(new DateTimeZone('America/Lima'))"
        )),
    ];
    leaf.prop_recursive(5, 40, 4, |inner| {
        let pairs = prop::collection::vec((prop_oneof![int(), text()], inner.clone()), 0..4);
        let map = pairs.prop_map(|pairs| {
            format!(
                "[{}]",
                pairs.iter().map(|(key, item)| format!("{key} => {item}, ")).collect::<String>()
            )
        });
        let wrappers = vec![
            "twice(?)",
            "aliased(?)",
            "cyclic(?)",
            "stacked(?)",
            "new ArrayObject([?])",
            "new Child(?, 2)",
            "new Child(1, ?)",
        ];
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4)
                .prop_map(|items| format!("[{}]", items.join(", "))),
            map.clone(),
            map.prop_map(|map| format!("hold({map})")),
            (prop::sample::select(wrappers), inner)
                .prop_map(|(wrapper, inner)| wrapper.replace('?', &inner)),
        ]
    })
}

#[test]
fn any_value_comes_back_unchanged_and_its_test_holds() {
    let mut runner = TestRunner::deterministic();
    let values: String =
        (0..VALUES).map(|_| value().new_tree(&mut runner).unwrap().current() + ",\n").collect();
    let keepers: String = (0..VALUES)
        .map(|index| format!("function keep_{index}($value) {{ return $value; }}\n"))
        .collect();
    let project = Project::new(&[
        ("asis.toml", "include = [\"keepers.php\"]\n"),
        ("classes.php", CLASSES),
        ("keepers.php", &format!("<?php require_once __DIR__ . '/classes.php';\n{keepers}")),
        ("values.php", &format!("<?php return [\n{values}];")),
        (
            "run.php",
            "<?php require 'keepers.php'; foreach (require 'values.php' as $index => $value) { \"keep_$index\"($value); }",
        ),
        ("compare.php", COMPARE),
    ]);
    project.record();
    project.asis(&["export", "--out", "out"]).assert().success();
    let support = concat!(env!("CARGO_MANIFEST_DIR"), "/replay/suite/php/autoload.php");
    let compared =
        Assert::new(project.command("php").args(["compare.php", support]).output().unwrap());
    assert_eq!(compared.success().out(), format!("{VALUES} the same"));

    let files = Vec::from_iter((0..VALUES).map(|it| format!("out/keep_{it}/observations.json")));
    assert!(fit_schema(&project, "out/observations.schema.json", &files));
    let locked = Locked::generate(project).locks_all();
    assert!((0..VALUES).all(|it| locked.tests(&format!("keep_{it}")) == 1));
}
