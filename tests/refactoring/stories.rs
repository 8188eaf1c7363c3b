//! `rename`, `review` and `resolve` on stories, and on the calls within them.

use crate::common::{Printed, Project};
use crate::shop::{CODE, SUITE};

const TILL: &str = "<?php
class Till {
    private int $sum = 0;
    function add(int $price, int $off): int { return $this->sum += net($price) - $off; }
    function total(): int { return 1; }
}
function net(int $price): int { return $price * 2; }";

fn git(project: &Project, line: &str) -> bool {
    let mut command = project.command("git");
    command.args(["-c", "user.name=a", "-c", "user.email=a@example.test"]).args(line.split(' '));
    command.output().unwrap().status.success()
}

fn lock(project: &Project, traffic: &str) {
    project.write("run.php", format!("<?php require '{CODE}'; $till = new Till(); {traffic}"));
    project.asis(&["record", "--include", "src", "--", "php", "run.php"]).assert().success();
    std::fs::remove_file(project.path("run.php")).unwrap();
    project.asis(&["generate"]).assert().success();
    project.recordings().iter().for_each(|it| std::fs::remove_file(it).unwrap());
    assert!(git(project, "add -A") && git(project, "commit -qm tests"));
}

fn till(traffic: &str) -> Project {
    let project = Project::new(&[(CODE, TILL)]);
    assert!(git(&project, "init -qb main"));
    lock(&project, traffic);
    project
}

#[test]
fn a_storys_arguments_follow_their_parameters() {
    let project = till("echo $till->add(50, 3), $till->total();");
    project.write(CODE, TILL.replace("add(int $price, int $off)", "ring(int $off, int $price)"));
    project.asis(&["rename", "--apply"]).assert().success();
    project.asis(&["check"]).assert().success();
    let class = project.read(&format!("{SUITE}/CurrentBehaviour/TillCurrentBehaviourTest.php"));
    assert!(class.contains("self::assertSame(97, $till->ring(3, 50));"), "{class}");
}

#[test]
fn review_shows_the_step_that_changed() {
    let project = till("echo $till->add(50, 3), $till->total();");
    project.write(CODE, TILL.replace("- $off", "+ $off"));
    let said = project.asis(&["review", "--accept", "--json"]).assert().success().out();
    assert!(said.contains("returns 103, from Till->add(50, 3)"), "{said}");
}

#[test]
fn two_branches_may_find_one_call_in_different_stories() {
    let project = till("echo $till->total();");
    for (branch, off) in [("side", 1), ("other", 2)] {
        assert!(git(&project, &format!("checkout -qb {branch} main")));
        lock(&project, &format!("echo $till->add(50, {off});"));
    }
    assert!(!git(&project, "merge side"));
    project.asis(&["resolve"]).assert().success();
    project.write(CODE, TILL.replace("net(", "double("));
    project.asis(&["refresh"]).assert().success();
}
