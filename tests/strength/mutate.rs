//! `asis mutate`

use crate::common::{Printed, Project};
use crate::suite::{CODE, fixture, lock, locked, passes, scores, survivors};
use serde_json::Value;

const SHOP: &[u8] = b"<?php // caf\xe9\r
function fee(int $total): int {\r
    if ($total >= 500) {\r
        return 0; // fr\xe9e\r
    }\r
    return 49;\r
}\r
function badge(int $n, true $flag = true): void { ?><b>caf\xe9 <?= $n + 2 ?></b><?php }\r
function unused(int $n): int { return $n * $n; }\r
";

fn shop() -> Project {
    let project = Project::new(&[]);
    project.write(CODE, SHOP);
    lock(project, "fee(20); fee(900); badge(3);")
}

/// Each mutant in Stryker's report.
fn verdicts(project: &Project) -> Vec<Value> {
    project.asis(&["mutate", "--min-msi", "0", "--stryker", "out/report.json"]).assert().success();
    let report: Value = serde_json::from_str(&project.read("out/report.json")).unwrap();
    report["files"][CODE]["mutants"].as_array().unwrap().clone()
}

#[track_caller]
fn find<'a>(verdicts: &'a [Value], line: u64, replacement: &str) -> &'a Value {
    let fits =
        |it: &&Value| it["location"]["start"]["line"] == line && it["replacement"] == replacement;
    verdicts
        .iter()
        .find(fits)
        .unwrap_or_else(|| panic!("no {replacement} on line {line}: {verdicts:#?}"))
}

#[test]
fn scores_follow_infection_and_gate_the_build() {
    let project = shop();
    let report = scores(&project);
    assert_eq!(survivors(&report), ["if ($total > 500) {"]);
    let counts =
        ["mutants", "killed", "survived", "uncovered", "invalid"].map(|it| report[it].clone());
    assert_eq!(counts, [12, 10, 1, 1, 1], "{report:#}");
    assert_eq!(
        [&report["msi"], &report["covered_msi"], &report["files"][0]["msi"]],
        [83.33, 90.91, 83.33]
    );
    assert_eq!(std::fs::read(project.path(CODE)).unwrap(), SHOP);
    assert!(project.read(".asis/scores.json").contains("90.91"));

    let text = project
        .asis(&["mutate", "--min-msi", "90"])
        .assert()
        .code(1)
        .says("below the minimum of 90");
    text.prints("-    if ($total >= 500) {\n+    if ($total > 500) {\n")
        .prints("not that the behaviour is right");
    let all = verdicts(&project);
    assert_eq!(find(&all, 8, "false")["status"], "CompileError");
    assert_eq!(find(&all, 3, ">")["location"]["start"]["column"], 16);

    let id = report["survivors"][0]["id"].as_str().unwrap();
    project.write("asis.toml", format!("[mutate]\nequivalent = ['{id}: no total is 500']"));
    let marked = scores(&project);
    assert_eq!(
        [&marked["covered_msi"], &marked["equivalent"]].map(|it| it.as_f64().unwrap()),
        [100.0, 1.0]
    );
    assert_eq!(marked["marked_equivalent"][0]["reason"], "no total is 500");
    project.write("asis.toml", format!("[mutate]\nequivalent = ['{id}']"));
    project.asis(&["mutate"]).assert().code(2).says("a mutant's id and a reason");
}

#[test]
fn shards_paths_and_changes_choose_the_mutants() {
    let project = shop();
    let count = |flags: &[&str]| {
        project.asis(&["mutate", "--json", "--min-msi", "0"]).args(flags).assert().success().json()
            ["mutants"]
            .as_u64()
            .unwrap()
    };
    assert_eq!(count(&["--shard", "1/2"]) + count(&["--shard", "2/2"]), count(&[CODE]));
    project.asis(&["mutate", "nowhere"]).assert().code(2).says("nowhere is not in the project");

    let git =
        "git init -q && git add -A && git -c user.name=t -c user.email=t@example.org commit -qm t";
    assert!(project.command("sh").args(["-c", git]).status().unwrap().success());
    assert_eq!(count(&["--changed"]), 0);
    let edit = |script| {
        assert!(project.command("sed").args(["-i", script, CODE]).status().unwrap().success())
    };
    edit("s/$total >= 500/500 <= $total/");
    assert_eq!(count(&["--changed"]), 2);

    project.write("infection.json5", "{}");
    project
        .asis(&["mutate", "--infection"])
        .assert()
        .success()
        .says("asis exec -- vendor/bin/infection");
    let written = project.read("infection.asis.json5");
    let settings: Value = serde_json::from_str(written.split_once('\n').unwrap().1).unwrap();
    assert_eq!(
        [&settings["source"]["directories"][0], &settings["phpUnit"]["configDir"]],
        ["src", "tests/current-behaviour"]
    );
    assert_eq!(project.read("infection.json5"), "{}");

    edit("s/return 49/return 59/");
    project.asis(&["mutate"]).assert().code(1).stdout("").says("fail on the unchanged code");
}

#[test]
fn a_mutant_that_loops_exhausts_memory_or_deletes_a_file_harms_nothing() {
    let project = locked(
        "function spin(int $n): int { for ($i = 0; $i < $n; $i++) {} return $i; }
        function grow(int $n): int { return strlen(str_repeat('x', $n / 1000000)); }
        function sweep(bool $force): int { if (!$force) { return 0; } unlink(__DIR__ . '/keep.txt'); return 0; }",
        "spin(3); grow(2000000); sweep(false);",
    );
    project.write("src/keep.txt", "kept");
    let all = verdicts(&project);
    assert_eq!(find(&all, 2, "--")["status"], "Timeout");
    assert!(
        find(&all, 3, "*")["statusReason"].as_str().unwrap().starts_with("Allowed memory size")
    );
    assert!(find(&all, 4, "$force")["statusReason"].as_str().unwrap().contains("unlink"));
    assert_eq!(project.read("src/keep.txt"), "kept");
}

#[test]
fn every_kind_of_function_is_mutated_as_if_the_file_were_edited() {
    let code = "namespace Shop;
        use InvalidArgumentException as Bad;
        trait Doubles { public function twice(int $n): int { return $n + $n; } }
        class Base { const STEP = 5; protected function step(int $n): int { return $n + self::STEP; } }
        final class Cart extends Base {
            use Doubles;
            public function step(int $n): int { return parent::step($n) * $n; }
            public function check(int $n): int { return is_int($n) ? throw new Bad() : $n; }
        }
        function adder(int $n): \\Closure {
            return fn (int $m): int => $m + $n;
        }
        function apply(\\Closure $f): int { return $f(PHP_INT_SIZE); }
        function both(array $a): array { return array_map(fn ($n) => $n * $n, array_map(fn ($n) => $n + $n, $a)); }
        function ticket(): int { static $last = 7; return ++$last; }
        function rate(int $n): int { return $n > PHP_INT_SIZE ? $n : -$n; }
        class Rates { public static int $vat; }
        Rates::$vat = rate(PHP_INT_SIZE);
        function vat(): int { return Rates::$vat; }
        function late(int $n): int { return (new Late())->half($n); }";
    let late =
        "<?php namespace Shop;\nclass Late { function half($n) { return $n / PHP_INT_SIZE; } }";
    // Mutants are reached by line, and the story that loads this file runs its first line.
    let loader = "spl_autoload_register(function () {\nrequire_once __DIR__ . '/late.php';\n});";
    let project = lock(
        Project::new(&[(CODE, &format!("<?php\n{code}\n{loader}")), ("src/late.php", late)]),
        "$cart = new Shop\\Cart(); $cart->twice(4); $cart->step(3); try { $cart->check(1); } catch (Exception) {}
        Shop\\apply(Shop\\adder(2)); Shop\\both([3]); Shop\\ticket(); Shop\\rate(20); Shop\\vat(); Shop\\late(16);",
    );
    let report = scores(&project);
    assert_eq!(report["invalid"], 0, "{report:#}");
    assert_eq!(report["files"][1]["msi"], 100.0, "{report:#}");
    // Each verdict on an operator is held against PHPUnit's on the edited file.
    let (all, original) = (verdicts(&project), project.read(CODE));
    let chosen =
        all.iter().filter(|it| it["status"] == "Survived" || it["mutatorName"] == "Arithmetic");
    for mutant in chosen {
        let [start, end] = ["start", "end"].map(|end| {
            let [line, column] = ["line", "column"]
                .map(|it| mutant["location"][end][it].as_u64().unwrap() as usize - 1);
            original.split_inclusive('\n').take(line).map(str::len).sum::<usize>() + column
        });
        project.write(
            CODE,
            [&original[..start], mutant["replacement"].as_str().unwrap(), &original[end..]]
                .concat(),
        );
        assert_eq!(passes(&project), mutant["status"] == "Survived", "{mutant:#}");
    }
}

#[test]
fn whole_requests_kill_the_mutants_of_a_script() {
    let project = Project::new(&[(
        "report.php",
        "<?php\n$days = (int) $argv[1];\necho $days > 30 ? 'late' : 'due';\n",
    )]);
    project.asis(&["record", "--", "php", "report.php", "90"]).assert().success();
    project.asis(&["generate"]).assert().success();
    let report = scores(&project);
    assert_eq!(survivors(&report), ["$days = $argv[1];", "echo $days >= 30 ? 'late' : 'due';"]);
    assert_eq!(report["killed"], 4, "{report:#}");
}

#[test]
fn a_mutant_in_a_file_that_a_request_requires_once_can_survive() {
    let project = Project::new(&[
        (
            "report.php",
            "<?php\nrequire_once __DIR__ . '/line.php';\nrequire_once __DIR__ . '/line.php';\n",
        ),
        ("line.php", "<?php\necho $argv[1] > 30 ? 'late' : 'due';\n"),
    ]);
    project.asis(&["record", "--", "php", "report.php", "90"]).assert().success();
    project.asis(&["generate"]).assert().success();
    assert!(survivors(&scores(&project)).contains(&"echo $argv[1] >= 30 ? 'late' : 'due';"));
}

#[test]
fn a_mutant_is_judged_by_all_that_a_story_shows_and_by_nothing_else() {
    let code = "
        class Line { public int $price = 0; }
        class Till {
            private array $open = [];
            private int $looks = 0;
            function add(): Line { return $this->open[] = new Line(); }
            function close(): void { while ($line = array_pop($this->open)) { $line->price = 7; } }
            function last(): Line { $this->looks += 3; return end($this->open); }
        }
        function adder(int $n): Closure { $step = $n * 5; return fn ($x) => $x + $step; }";
    let traffic = "$till = new Till(); $a = $till->add(); $b = $till->add(); $till->last(); $till->close(); adder(2);";
    let project = locked(code, traffic);
    let status = |all: &[Value], line, code| find(all, line, code)["status"].clone();
    let all = verdicts(&project);
    assert_eq!([status(&all, 8, "8"), status(&all, 9, "4"), status(&all, 11, "6")], ["Killed"; 3]);

    // Only the story is left. The till lets go of the lines that it changes, and its count is private.
    for function in ["Till.add", "Till.close", "Till.last"] {
        let path = format!("tests/current-behaviour/observations/{function}/observations.json");
        if project.path(&path).exists() {
            let mut kept = fixture(&project, function);
            kept.retain(|it| it["within"].is_null());
            project.write(&path, Value::from(kept).to_string());
        }
    }
    let all = verdicts(&project);
    assert_eq!([status(&all, 8, "8"), status(&all, 9, "4")], ["Killed", "Survived"]);
}
