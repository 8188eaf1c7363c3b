//! What the test runner, and the tools that start it, may still do.

use crate::common::{Printed, Project, phpunit};
use crate::configuration;
use crate::locked::Locked;

#[test]
fn the_runner_writes_its_reports_and_starts_its_children() {
    let page = "<?php function rate(): int { return 20; } echo rate(), getenv('USER');";
    let project = Project::new(&[("page.php", page)]);
    project.asis(&["record", "--", "php", "page.php"]).assert().success();
    let locked = Locked::generate(project);
    let mut suite = locked.project.asis(&["exec", "--", "php", &phpunit(), "-c", &configuration()]);
    suite.args(["--process-isolation", "--log-junit", "new/junit.xml", "--cache-result"]);
    suite.args(["--testdox-html", "new/dox.html"]).assert().success().prints("OK (2 tests");
    assert_eq!(locked.project.read("new/junit.xml").matches("<testcase ").count(), 2);
    assert!(locked.project.read("new/dox.html").contains("</html>"));
    assert!(locked.project.read("tests/current-behaviour/.phpunit.result.cache").contains("rate"));
}

#[test]
fn a_tool_written_in_php_starts_the_runner_but_the_projects_code_in_it_is_fenced() {
    let locked = Locked::rate();
    let tool = "<?php namespace Tool; final class Runner {
        public function run(string $line): int { mkdir('work'); passthru($line, $status); return $status; } }";
    let script = "<?php require __DIR__ . '/../tool/Runner.php';
        try { require __DIR__ . '/../../src/hook.php'; } catch (Error $stopped) { echo $stopped->getMessage(); }
        exit((new Tool\\Runner())->run($argv[1]));";
    locked.project.write("vendor/tool/Runner.php", tool);
    locked.project.write("vendor/bin/tool", script);
    locked.project.write("src/hook.php", "<?php unlink('precious');");
    let line = format!("php {} -c {} --log-junit work/junit.xml", phpunit(), configuration());
    let ran = locked.project.asis(&["exec", "--", "php", "vendor/bin/tool", &line]).assert();
    ran.success().prints("OK (1 test").prints("unlink (files)");
    assert!(locked.project.read("work/junit.xml").contains("test_rate"));
    locked.assert_untouched();
}
