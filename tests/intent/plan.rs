//! `asis plan`

use crate::common::{Printed, Project};
use serde_json::json;

const FEES: &str = "<?php
function fee($price) {
    if ($price > 500) {
        return 0;
    }
    return 49;
}
function refund($price) {
    return -$price;
}
";
const PAY: &str = "<?php
namespace Shop;
class Pay {
    static function charge($sum) { return self::round($sum); }
    private static function round($sum) { return (int) $sum; }
}
";
const KNOT: &str = "<?php function knot($a) { return $a > 1 && $a < 5 ? 1 : ($a ? 2 : 3); }";

fn commit(project: &Project, date: Option<&str>) {
    let author = ["-c", "user.name=a", "-c", "user.email=a@example.com"];
    for arguments in [&["init"][..], &["add", "src"], &["commit", "--no-gpg-sign", "-mm"]] {
        let mut git = project.command("git");
        git.args(author).args(arguments).envs(date.map(|date| ("GIT_COMMITTER_DATE", date)));
        assert!(git.output().unwrap().status.success());
    }
}

#[test]
fn files_fall_into_four_stages_whose_progress_follows_the_suite() {
    let settings = "include = ['src']\n[plan]\ncritical = ['shop\\pay', 'gone']\ncomplexity = 3";
    let project = Project::new(&[
        ("asis.toml", settings),
        ("src/fees.php", FEES),
        ("src/Pay.php", PAY),
        ("src/knot.php", KNOT),
        ("src/text.php", "<?php function shout($text) { return strtoupper($text); }"),
        ("src/broken.php", "<?php\nfunction ("),
        (
            "run.php",
            "<?php require 'src/fees.php'; require 'src/Pay.php'; fee(1); Shop\\Pay::charge(2);",
        ),
    ]);
    let first = project.asis(&["plan"]).assert().success().says("the first stage is empty");
    let first = first.says("src/broken.php is left out: line 2").says("`gone` under [plan]");
    first.prints("Next: record traffic that reaches more of src/Pay.php");

    for (file, date) in [("text", Some("2001-01-01T00:00:00Z")), ("fees", None)] {
        for _ in 0..3 {
            let path = format!("src/{file}.php");
            project.write(&path, project.read(&path) + "\n");
            commit(&project, date);
        }
    }
    project.record();
    project.asis(&["plan"]).assert().prints("reached, no test: fee").prints("Next: asis generate");
    project.asis(&["generate"]).assert().success();
    insta::assert_snapshot!("plan", project.asis(&["plan"]).assert().success().out());

    project
        .write("asis.toml", format!("{settings}\ncoverage = [30, 90, 0, 0]\nmsi = [0, 75, 0, 0]"));
    let plan = || project.asis(&["plan", "--json"]).assert().success().json();
    assert_eq!(
        plan()["next"],
        json!({"stage": "critical", "file": "src/Pay.php", "action": "mutate"})
    );
    for (detected, next) in [(2, json!("amplify")), (3, json!(null))] {
        let score = json!({"mutants": 4, "detected": detected, "survived": 4 - detected,
            "uncovered": 0, "msi": 25.0 * f64::from(detected), "covered_msi": null});
        let scores = json!({"format": 1, "files": {"src/Pay.php": score}});
        project.write(".asis/scores.json", scores.to_string());
        assert_eq!(plan()["next"]["action"], next);
    }

    project.write("src/fees.php", FEES.replace("49", "59"));
    let changed = project.asis(&["plan", "--json"]).assert().says("left out 1 observation");
    assert_eq!(changed.json()["stages"][0]["coverage"], 0.0);
}
