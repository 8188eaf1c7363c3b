//! `review` and `rename` lock no outcome that comes of a fixture which no longer fits the code.
//!
//! No story tells of a clone, so the calls on one get fixtures that hold its private state.

use crate::common::Printed;
use crate::shop::{CODE, SUITE, Shop, column};
use std::collections::BTreeMap;

/// For each function with a change, its kind and its remedy.
fn offers(shop: &Shop) -> BTreeMap<String, String> {
    let report = shop.asis(&["review", "--json"]).code(1).json();
    let [functions, kinds, remedies] =
        ["function", "kind", "remedy"].map(|it| column(&report["changes"], it));
    let offers = kinds.iter().zip(remedies).map(|(kind, remedy)| format!("{kind} {remedy}"));
    functions.into_iter().map(String::from).zip(offers).collect()
}

#[test]
fn a_fixture_that_lacks_what_todays_class_or_signature_needs_is_not_offered() {
    let shop = Shop::of(
        "class Typed { function __construct(private int $vat) {} function total($net) { return $net + $this->vat; }
            function label() { return 'old'; } }
        class Loose { private $vat; function __construct() { $this->vat = 19; } function total($net) { return $net + $this->vat + 5; } }
        class Sum { private $items = []; function add($it) { $this->items[] = $it; } function sum() { return array_sum($this->items); } }
        class Flag { public $strict; function __construct() { $this->strict = true; } function mode() { return $this->strict ? 1 : 0; } }
        class Coupon { private $code; private $log = [];
            function __construct($code = null) { $this->code = $code; $this->log = []; } function off() { return $this->code ? 5 : count($this->log); } }
        function half($it) { return $it / 2; }
        function pair($a, $b) { return $a + $b; }
        function rate() { return 3; }
        function share($whole) { return intdiv($whole, 2); }",
        "$it = clone new Typed(19); $it->total(100); $it->label(); (new Loose())->total(100); $it = new Sum(); $it->add(4); $it->sum();
        (new Flag())->mode(); (new Coupon())->off(); half(8); pair(1, 2); rate(); share(8);",
    );
    for (find, replace) in [
        ("private int $vat)", "private int $vat, private Loose $other)"),
        ("return $net + $this->vat; }", "return $this->other->total($net); }"),
        ("'old'", "'new'"),
        ("private $vat;", "private $vat; private $fee;"),
        (
            "$this->vat = 19; }",
            "$this->vat = 19; $this->init(); } private function init() { $this->fee = 5; }",
        ),
        ("$this->vat + 5", "$this->vat + $this->fee"),
        ("private $items = [];", "private $items = []; private $sum = 0;"),
        ("array_sum($this->items)", "$this->sum"),
        ("public $strict;", "public array $strict;"),
        ("? 5 : count", "? 5 : 1 + count"),
        ("half($it) { return $it / 2", "half(array $it) { return $it[0] / 2"),
        ("pair($a, $b) { return $a + $b", "pair($a) { return $a + 1"),
        ("return 3", "return RATE"),
        ("intdiv($whole, 2)", "intdiv($whole, 0)"),
    ] {
        shop.edit(CODE, find, replace);
    }
    let found = offers(&shop);
    for function in [
        "Typed::__construct",
        "Typed::total",
        "Loose::total",
        "Sum::sum",
        "Flag::mode",
        "half",
        "pair",
    ] {
        assert_eq!(found[function], "misfit record-again", "{function}: {found:#?}");
    }
    assert_eq!(found["rate"], "changed record-again");
    for function in ["Typed::label", "Coupon::off", "share"] {
        assert_eq!(found[function], "changed accept", "{function}: {found:#?}");
    }
    shop.commit();
    let committed = offers(&shop);
    assert!(
        ["Typed::total", "Loose::total"].iter().all(|it| committed[*it] == found[*it]),
        "{committed:#?}"
    );
    shop.asis(&["check", "--only", "Typed::total"])
        .code(1)
        .prints("Typed::$other: recorded nothing, now needed");
}

#[test]
fn any_observation_can_be_dropped_by_its_id() {
    let shop = Shop::of(
        "function one() { return 1; } function two() { return 2; } function three() { return 3; }",
        "one(); two(); three();",
    );
    let [one, two] = ["one", "two"].map(|it| shop.revise(it, |_| {}));
    shop.edit(CODE, "return 1", "return 4");
    let before = shop.files(SUITE);
    shop.asis(&["review", "--drop"]).code(1);
    shop.asis(&["review", "--drop", "--id", &one, "--id", "0"])
        .code(2)
        .says("no observation has the id 0");
    assert_eq!(shop.files(SUITE), before);
    shop.asis(&["review", "--drop", "--id", &one, "--id", &two])
        .success()
        .prints("two is no longer locked");
    assert_eq!(shop.observations().len(), 1);
}

#[test]
fn a_guess_that_holds_only_in_part_is_applied_only_if_the_rest_has_another_reason() {
    let shop = Shop::of(
        "class Lexer { private $strict; private $name;
            function __construct($name, $on) { $this->name = $name; $this->strict = $on; }
            function name() { return $this->name . suffix($this->name); }
            function mode() { return $this->strict ? 'strict' : 'lax'; } }
        function suffix($name) { if ($name === 'a') { return '!'; } return ''; }",
        "foreach ([clone new Lexer('a', true), clone new Lexer('b', false)] as $it) { $it->name(); $it->mode(); }",
    );
    shop.edit(CODE, "$strict", "$options");
    shop.edit(CODE, "$this->strict = $on", "$this->options = (object) ['on' => $on]");
    shop.edit(CODE, "$this->strict ?", "($this->options->on ?? false) ?");
    let report = shop.asis(&["rename", "--apply", "--json"]).code(1).json();
    assert_eq!(column(&report["unproven"], "to"), ["Lexer::$options"], "{report:#}");
    assert!(report["unproven"][0]["hold"] != 0 && report["rewritten"] == 0, "{report:#}");
    assert_eq!(offers(&shop)["Lexer::mode"], "misfit record-again");

    shop.git(&["checkout", "src"]).success();
    shop.edit(CODE, "private $name", "private $title");
    shop.edit(CODE, "->name", "->title");
    shop.edit(CODE, "'!'", "'?'");
    shop.asis(&["rename", "--apply"])
        .code(1)
        .prints("Renames:\n  property   Lexer::$name -> Lexer::$title");
}
