//! What a driver built and called: stories judge from outside, and `refresh` renews what lies within them.

use crate::common::{Printed, Project};
use crate::locked::{CODE, Locked, SUITE, fit_schema, program};
use serde_json::json;

impl Locked {
    /// Edits the code for good, and runs `refresh`.
    fn refreshed(&self, find: &str, replace: &str) -> assert_cmd::assert::Assert {
        let code = self.project.read(CODE);
        assert!(code.contains(find), "no {find:?} in the code");
        self.project.write(CODE, code.replace(find, replace));
        self.project.asis(&["refresh"]).assert()
    }

    /// Asserts that a caller sees the edit, so that `refresh` refuses it and the suite is red.
    #[track_caller]
    fn shows(self, find: &str, replace: &str) -> Self {
        let code = self.project.read(CODE);
        self.refreshed(find, replace)
            .code(1)
            .prints("sees a difference")
            .says("Nothing was written");
        self.fenced().failure();
        self.project.write(CODE, code);
        self
    }

    fn class(&self, name: &str) -> String {
        self.project.read(&format!("{SUITE}/CurrentBehaviour/{name}CurrentBehaviourTest.php"))
    }
}

const CART: &str = "
    class Cart {
        private array $rows = [];
        public function __construct(public string $country) {}
        public function add(int $units, int $cents): void { $this->rows[] = [$units, $cents]; }
        public function total(): int { return Sum::of($this->rows) + ($this->country === 'DE' ? 0 : 500); }
    }
    class Sum { public static function of(array $rows): int { return array_sum(array_map('array_product', $rows)); } }";

#[test]
fn an_objects_story_reads_as_php_and_outlasts_a_refactor_of_its_insides() {
    let traffic = "$cart = new Cart('DE'); $cart->add(2, 150); $cart->add(3, 40); echo $cart->total(), $cart->country;";
    let locked = Locked::new(CART, traffic).locks_all();
    let lines = [
        "$cart = new Cart('DE');",
        "self::assertObjectShows(Cart::class, ['country' => 'DE'], $cart);",
        "$cart->add(2, 150);",
        "$cart->add(3, 40);",
        "self::assertSame(420, $cart->total());",
    ];
    assert!(locked.class("Cart").contains(&lines.join("\n        ")), "{}", locked.class("Cart"));
    assert_eq!(locked.fixture("Sum.of")[0]["within"], locked.stories("Cart.total")[0]["id"]);
    let files = [format!("{SUITE}/observations/Cart.total/observations.json")];
    assert!(fit_schema(&locked.project, &format!("{SUITE}/observations.schema.json"), &files));
    locked
        .project
        .asis(&["refresh"])
        .assert()
        .success()
        .prints("No test is out of date")
        .says("Nothing was written");

    let locked = locked
        .shows("public string $country", "private string $country")
        .shows("? 0 : 500", "? 1 : 500");
    let constructor = locked.fixture("Cart.__construct");
    let rows = "class Row { public function __construct(private int $units, private int $cents) {} public function price(): int { return $this->units * $this->cents; } }";
    let refactored = CART.replace("[$units, $cents]", "new Row($units, $cents)").replace(
        "Sum::of($this->rows)",
        "array_sum(array_map(fn ($it) => $it->price(), $this->rows))",
    );
    let refactored = format!("{}{rows}", &refactored[..refactored.find("class Sum").unwrap()]);
    locked
        .refreshed(CART, &refactored)
        .success()
        .prints("First tests for:\n  Row::__construct\n  Row::price")
        .prints("No longer called:\n  Sum::of");
    assert_eq!(locked.fixture("Cart.__construct"), constructor);
    assert_eq!(locked.fixture("Cart.total")[0]["this"]["rows"][0]["@object"], "Row");
    locked.plain().success();
    locked.project.asis(&["check"]).assert().success();
    locked.breaks("units * $this->cents", "units + $this->cents");
}

#[test]
fn a_drivers_closures_classes_and_loops_come_along() {
    let code = "
        class Menu { private array $items = []; function add(string $item): void { $this->items[] = $item; } function all(): array { return $this->items; } }
        function menu(callable $fill): string { $fill($menu = new Menu()); return implode('|', $menu->all()); }
        function scaler(int $rate): Closure { return fn (int $net) => $net * $rate; }
        abstract class Page { abstract protected function title(): string; function html(): string { return '<h1>' . $this->title(); } }
        class Events { private array $all = []; function on(callable $it): void { $this->all[] = $it; } function fire(string $name): void { foreach ($this->all as $it) { $it($name . '!'); } } }
        function pairs(int $count): Generator { for ($at = 0; $at < $count; $at++) { yield \"k$at\" => $at * 2; } }
        class Coin { function __construct(private int $cents) {} }";
    let traffic = "
        class Home extends Page { protected function title(): string { return shout('home'); } }
        function shout(string $text): string { return strtoupper($text); }
        $seen = [];
        $events = new Events();
        $events->on(function (string $name) use (&$seen): void { $seen[] = $name; });
        $events->fire('paid');
        echo menu(function (Menu $menu): void { $menu->add('tea'); }), scaler(3)(5), (new Home())->html(), serialize(new Coin(5));
        foreach (pairs(2) as $key => $value) { echo $key, $value; }";
    let locked = Locked::new(code, traffic);
    locked.simple().success();
    locked
        .shows("$fill($menu = new Menu())", "$fill(clone $menu = new Menu())")
        .shows("$net * $rate", "$net + $rate")
        .shows("<h1>", "<h2>")
        .shows("$name . '!'", "$name")
        .shows("k$at", "key$at")
        .shows("private int $cents", "private int $amount");
}

#[test]
fn what_the_code_loads_and_sets_at_its_top_level_is_judged_too() {
    let code = "$rate = 25;
        function vat(int $net): float { global $rate, $rounds; require_once __DIR__ . '/round.php'; return $rounds ? nearest($net * $rate / 100) : 0.5; }";
    let project = program(code, "$rounds = true; echo vat(10);");
    project
        .write("src/round.php", "<?php function nearest(float $it): float { return round($it); }");
    project.asis(&["record", "--include", "src", "--", "php", "run.php"]).assert().success();
    std::fs::remove_file(project.path("run.php")).unwrap();
    let locked = Locked::generate(project).locks_all();
    assert_eq!(
        locked.stories(&asis_suite::fixtures::store::folder("run.php"))[0]["steps"][1]["state"],
        json!({"globals": {"rounds": true}})
    );
    locked.shows("$rate = 25", "$rate = 20").shows("require_once __DIR__ . '/round.php';", "");
}

#[test]
fn every_distinct_call_is_kept_and_past_the_budget_new_branches_come_first() {
    let code = "function price(int $units): int { $unit = 100; if ($units === 290) { $unit = 80; } return $units * $unit; }";
    let project = || {
        let project = program(code, "for ($units = 0; $units < 300; $units++) { price($units); }");
        project.asis(&["record", "--include", "src", "--", "php", "run.php"]).assert().success();
        project
    };
    let steps = |it: &Locked| {
        it.stories("price")
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["steps"].as_array().unwrap().len() as u64)
            .sum::<u64>()
    };
    let locked = Locked::generate(project());
    assert_eq!((locked.tests("price"), steps(&locked)), (16, 284));
    locked.breaks("$unit = 100", "$unit = $units === 177 ? 1 : 100");

    let project = project();
    project.write("asis.toml", "[generate]\nmax_fixture_size = '60kB'");
    let locked = Locked::generate(project);
    assert!(steps(&locked) < 100);
    locked.breaks("= 80", "= 70");
}

#[test]
fn a_story_follows_its_driver_to_a_new_signature_and_only_with_the_same_results() {
    let code = "class Pricing { function __construct(private int $vat) {} function total(int $net): int { return $net + 495 + $this->vat; } }";
    let project = program(code, "echo (new Pricing(19))->total(100);");
    project.asis(&["record", "--include", "src", "--", "php", "run.php"]).assert().success();
    let locked = Locked::generate(project);
    let injected = "class Pricing { function __construct(private int $vat, private Shipping $shipping) {} function total(int $net): int { return $net + $this->shipping->cost() + $this->vat; } }";
    let shipping =
        |cost| format!("<?php class Shipping {{ function cost(): int {{ return {cost}; }} }}");
    locked.project.write("src/Shipping.php", shipping(500));
    locked.refreshed(code, injected).code(1);
    locked.project.write("run.php", "<?php require 'src/Shipping.php'; require 'src/code.php'; echo (new Pricing(19, new Shipping()))->total(100);");
    locked.project.asis(&["refresh"]).assert().code(1);
    locked.project.write("src/Shipping.php", shipping(495));
    locked.project.asis(&["refresh"]).assert().success().prints("Today's driver");
    let class = locked.class("Pricing");
    assert!(class.contains("new Pricing(19, $shipping);"), "{class}");
    locked.plain().success();
}

#[test]
fn a_call_that_nothing_outer_holds_is_never_refreshed() {
    let project = Project::new(&[(CODE, "<?php function fee(int $net): int { return $net + 1; }")]);
    project
        .asis(&["record", "--", "php", "-r", "require 'src/code.php'; fee(1);"])
        .assert()
        .success();
    let locked = Locked::generate(project);
    locked.refreshed("+ 1", "+ 2").code(1).prints("nothing shows that the difference is internal");
}

#[test]
fn code_that_has_changed_since_the_recording_is_not_locked_by_a_silent_driver() {
    let project = program(
        "function fee(int $net): int { return $net + 1; } function other(): int { return 1; }",
        "fee(1); other();",
    );
    project.asis(&["record", "--include", "src", "--", "php", "run.php"]).assert().success();
    project.write(CODE, project.read(CODE).replace("+ 1", "+ 2"));
    Locked::generate(project).skips("fee", "differs", "recorded 2, now 3");
}

#[test]
fn review_takes_a_storys_new_outcomes() {
    let locked =
        Locked::new(CART, "$cart = new Cart('FR'); $cart->add(1, 100); echo $cart->total();");
    locked.refreshed(": 500", ": 600").code(1);
    locked.project.asis(&["review", "--accept"]).assert().success();
    assert!(locked.class("Cart").contains("self::assertSame(700, $cart->total());"));
    locked.plain().success();
}

#[test]
fn an_object_that_only_the_project_uses_has_its_story_too() {
    let code = format!(
        "{CART} function quote(string $country): string {{ $cart = new Cart($country); $cart->add(2, 150); return 'EUR ' . $cart->total(); }}"
    );
    let locked = Locked::new(&code, "echo quote('DE'), quote('FR');").locks_all();
    let class = locked.class("Cart");
    assert!(
        class.contains("$cart->add(2, 150);\n        self::assertSame(800, $cart->total());"),
        "{class}"
    );
    let outers = Vec::from_iter(
        locked.fixture("quote").as_array().unwrap().iter().map(|it| it["id"].clone()),
    );
    assert!(outers.contains(&locked.stories("Cart.total")[0]["within"]));
    // No caller sees it, so the story is out of date rather than a finding.
    locked.refreshed("total()", "sum()").success().prints("No longer called:\n  Cart::total");
    assert!(locked.class("Cart").contains("self::assertSame(800, $cart->sum());"));
    locked.plain().success();
}

/// A suite whose driver stays in the checkout.
fn driven(code: &str, traffic: &str) -> Locked {
    let project = program(code, traffic);
    project.asis(&["record", "--include", "src", "--", "php", "run.php"]).assert().success();
    Locked::generate(project)
}

#[test]
fn another_call_with_the_old_result_does_not_excuse_a_changed_one() {
    let code = "
        class Range { function __construct(private int $most) {} function holds(Range $other): bool { return $other->most <= $this->most; } }
        function label(int $units, bool $isShort = false): string { return $units . ($isShort ? '' : ''); }
        echo 'v1';";
    let traffic = "
        $all = [new Range(1), new Range(2), new Range(2)];
        foreach ($all as $a) { foreach ($all as $b) { echo (int) $a->holds($b); } }
        echo label(3), label(3, true);";
    driven(code, traffic)
        .shows("<= $this", "< $this")
        .shows("'' : ''", "'' : ' units'")
        .shows("return $units .", "return $undefined . $units .")
        .shows("'v1'", "'v2'");
}

#[test]
fn stories_follow_their_driver_to_one_collaborator_that_all_objects_share() {
    let code = "class Till { function __construct(private int $vat) {} function sum(int $net): int { return $net + $this->vat + 5; } }";
    let traffic = "foreach ([1, 2, 3] as $net) { echo (new Till(19))->sum($net); }";
    let locked = driven(code, traffic);
    let injected =
        code.replace("$vat)", "$vat, private Fee $fee)").replace("+ 5", "+ $this->fee->cents")
            + " class Fee { function __construct(public int $cents) {} }";
    let driver =
        locked.project.read("run.php").replace("Till(19)", "Till(19, $fee ??= new Fee(5))");
    locked.project.write("run.php", driver);
    locked.refreshed(code, &injected).success().prints("Today's driver");
    locked.plain().success();
}

#[test]
fn calls_that_compile_a_class_only_once_are_told_in_a_process_of_their_own() {
    let code = r#"
        class Views {
            function render(string $text): string {
                $class = 'View' . md5($text);
                class_exists($class, false) || eval("class $class { const HTML = '" . (new Compiler())->html($text) . "'; }");
                return $class::HTML;
            }
        }
        class Compiler { private int $runs = 0; function html(string $text): string { $this->runs++; return trim(null) . "<p>$text"; } }"#;
    let locked =
        Locked::new(code, "$views = new Views(); echo $views->render('a'), $views->render('b');");
    let locked = locked.shows("return $class::HTML", "return $class::HTML . '!'");
    locked.refreshed("$this->runs++;", "$this->runs--;").success();
}

#[test]
fn a_class_that_the_drivers_autoloader_would_find_is_no_difference() {
    let driver = r"<?php spl_autoload_register(fn ($class) => require __DIR__ . '/src/' . strtr(substr($class, 5), '\\', '/') . '.php'); echo Shop\Tax\Vat::of(100);";
    let vat = |body| {
        format!(
            r"<?php namespace Shop\Tax; class Vat {{ static function of(int $net): int {{ return {body}; }} }}"
        )
    };
    let project = Project::new(&[("run.php", driver), ("src/Tax/Vat.php", &vat("$net + 19"))]);
    project.asis(&["record", "--include", "src", "--", "php", "run.php"]).assert().success();
    let locked = Locked::generate(project);
    locked.project.write("src/Tax/Vat.php", vat(r"$net + \Shop\Rates::FULL"));
    locked.project.write("src/Rates.php", "<?php namespace Shop; class Rates { const FULL = 19; }");
    locked.plain().success();
}

#[test]
fn a_story_stays_although_its_functions_inner_calls_depend_on_their_order() {
    let code = r#"
        class Views {
            private int $compiled = 0;
            function render(string $text): string {
                if (!class_exists($class = 'View' . md5($text), false)) { $this->compiled++; eval("class $class {}"); }
                return "<p>$text";
            }
        }"#;
    let traffic = "$views = new Views(); foreach (['a', '', '12', 'é', str_repeat('b', 5000)] as $text) { echo $views->render($text); }";
    Locked::new(code, traffic).shows("<p>", "<b>");
}
