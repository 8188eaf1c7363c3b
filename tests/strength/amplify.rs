//! `asis amplify` and `asis generate --minimize`

use crate::common::Printed;
use crate::suite::{fixture, locked, passes, scores, survivors};

#[test]
fn derived_inputs_kill_survivors_reach_branches_and_repeat() {
    let code = "final class Cart {
        private const FREE_FROM = 500;
        public function __construct(private int $total) {}
        public function fee(): int { return $this->total >= self::FREE_FROM ? 0 : 49; }
    }
    function greet(?string $name, array $tags): string {
        if ($name === null) {
            return 'guest';
        }
        if ($name === 'root') {
            return 'admin ' . count($tags);
        }
        return trim($name);
    }";
    let traffic = "(new Cart(20))->fee(); greet('Ann', ['a']);";
    let [project, twin] = [(); 2].map(|()| locked(code, traffic));
    let line = ["amplify", "--json", "--attempts", "1500"];
    let report = project.asis(&line).assert().success().json();
    assert!(report["before"]["msi"].as_f64() < Some(60.0), "{report:#}");
    assert_eq!(report["msi"], 100.0, "{report:#}");
    assert_eq!(scores(&project)["msi"], 100.0);
    assert!(passes(&project));
    project.asis(&["lint"]).assert().success();

    let fees = fixture(&project, "Cart.fee");
    let boundary = fees.iter().find(|it| it["this"]["total"] == 500).unwrap();
    assert!(boundary["origin"] == "derived" && boundary["output"] == 0, "{boundary}");
    let greetings = fixture(&project, "greet");
    assert!(greetings.len() < 8, "{greetings:#?}");
    for input in greetings.iter().map(|it| &it["input"]) {
        assert!((input["name"].is_string() || input["name"].is_null()) && input["tags"].is_array());
    }
    twin.asis(&line).assert().success();
    assert_eq!(fixture(&twin, "greet"), greetings);
}

#[test]
fn an_equivalent_mutant_ends_the_search_by_a_budget_and_adds_nothing() {
    let project = locked(
        "function larger(int $a, int $b): int { return $a > $b ? $a : $b; }",
        "larger(1, 2); larger(4, 3);",
    );
    let before = fixture(&project, "larger");
    for (flag, budget, ending) in [("--attempts", "30", "attempts"), ("--time", "1ms", "time")] {
        let report = project.asis(&["amplify", "--json", flag, budget]).assert().success().json();
        assert_eq!(report["ended_by"], ending);
        assert!(
            report["attempts"].as_u64() <= Some(30) && survivors(&report).len() == 1,
            "{report:#}"
        );
    }
    assert_eq!(fixture(&project, "larger"), before);
}

#[test]
fn no_input_is_tried_twice_and_none_reaches_a_file() {
    let project = locked(
        "function sweep(bool $force): int { if ($force) { unlink(__DIR__ . '/keep.txt'); } return 0; }",
        "sweep(false);",
    );
    project.write("src/keep.txt", "kept");
    let report = project.asis(&["amplify", "--json"]).assert().success().json();
    assert!(
        report["attempts"] == 1 && report["new_tests"] == 0 && report["ended_by"] == "exhausted",
        "{report:#}"
    );
    assert_eq!(project.read("src/keep.txt"), "kept");
}

#[test]
fn minimize_keeps_the_lines_branches_and_kills() {
    let project = locked(
        "function fee(int $total): int { if ($total >= 500) { return 0; } return 49; }",
        "array_map(fee(...), [1, 2, 3, 500, 600, 700, 800]);",
    );
    let before = scores(&project);
    let report = project.asis(&["generate", "--minimize", "--json"]).assert().success().json();
    assert_eq!(
        [&report["tests"], &report["dropped_tests"], &report["functions"][0]["tests"]],
        [2, 3, 2]
    );
    assert!(fixture(&project, "fee").iter().any(|it| it["input"]["total"] == 500));
    assert_eq!(scores(&project), before);
    assert!(passes(&project));
}

#[test]
fn minimize_leaves_each_inner_test_its_outer_one_and_those_their_kills() {
    let code = "class Cart {
        public function __construct(private int $total) {}
        public function due(): int { return $this->total + fee($this->total); }
    }
    function fee(int $total): int { return $total >= 500 ? 0 : 49; }";
    let project =
        locked(code, "foreach ([1, 2, 500, 600] as $it) { echo (new Cart($it))->due(); }");
    let report = project.asis(&["generate", "--minimize", "--json"]).assert().success().json();
    assert!(report["dropped_tests"].as_u64() > Some(0), "{report:#}");
    project.write("src/code.php", format!("<?php {}", code.replace(">= 500", "> 500")));
    project.asis(&["refresh"]).assert().code(1).prints("sees a difference");
    let refactored =
        code.replace("this->total", "this->net").replace("private int $total", "private int $net");
    project.write("src/code.php", format!("<?php {}", refactored.replace("fee(", "shipping(")));
    project.asis(&["refresh"]).assert().success().prints("No longer called:\n  fee");
}
