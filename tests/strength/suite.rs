//! A small project that has been recorded and locked.

use crate::common::{Printed, Project, phpunit};
use serde_json::Value;

pub const CODE: &str = "src/code.php";
const SUITE: &str = "tests/current-behaviour";

pub fn lock(project: Project, traffic: &str) -> Project {
    project.write("run.php", format!("<?php\nrequire __DIR__ . '/{CODE}';\n{traffic}\n"));
    project.asis(&["record", "--include", "src", "--", "php", "run.php"]).assert().success();
    std::fs::remove_file(project.path("run.php")).unwrap();
    project.asis(&["generate"]).assert().success();
    project
}

pub fn locked(code: &str, traffic: &str) -> Project {
    lock(Project::new(&[(CODE, &format!("<?php\n{code}\n"))]), traffic)
}

pub fn scores(project: &Project) -> Value {
    project.asis(&["mutate", "--json", "--min-msi", "0"]).assert().success().json()
}

/// The line that each survivor turns into, trimmed.
pub fn survivors(report: &Value) -> Vec<&str> {
    let diffs =
        report["survivors"].as_array().unwrap().iter().map(|it| it["diff"].as_str().unwrap());
    diffs.map(|diff| diff.rsplit_once("\n+").unwrap().1.trim()).collect()
}

pub fn fixture(project: &Project, folder: &str) -> Vec<Value> {
    serde_json::from_str(&project.read(&format!("{SUITE}/observations/{folder}/observations.json")))
        .unwrap()
}

pub fn passes(project: &Project) -> bool {
    let line = ["exec", "--", "php", &phpunit(), "-c", &format!("{SUITE}/phpunit.xml")];
    project.asis(&line).output().unwrap().status.success()
}
