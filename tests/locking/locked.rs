//! A program that has been recorded and locked.

use crate::common::{Printed, Project, phpunit};
use assert_cmd::assert::Assert;
use serde_json::Value;

pub const SUITE: &str = "tests/current-behaviour";
pub const CODE: &str = "src/code.php";

pub struct Locked {
    pub project: Project,
    pub report: Value,
    run: fn(&Self) -> Assert,
}

/// A project whose `run.php` loads `code` and then runs `traffic`.
pub fn program(code: &str, traffic: &str) -> Project {
    let run = format!("<?php\nrequire __DIR__ . '/{CODE}';\n{traffic}\n");
    Project::new(&[(CODE, &format!("<?php\n{code}\n")), ("run.php", &run)])
}

/// Whether all the files fit the schema, by Python's `jsonschema`.
pub fn fit_schema(project: &Project, schema: &str, files: &[String]) -> bool {
    let mut command = project.command("jsonschema");
    command.args(files.iter().flat_map(|file| ["--instance", file])).arg(schema);
    command.status().expect("these tests need jsonschema: install python3-jsonschema").success()
}

impl Locked {
    pub fn new(code: &str, traffic: &str) -> Self {
        let project = program(code, traffic);
        project.asis(&["record", "--include", "src", "--", "php", "run.php"]).output().unwrap();
        std::fs::remove_file(project.path("run.php")).unwrap();
        Self::generate(project)
    }

    pub fn generate(project: Project) -> Self {
        let report = project.asis(&["generate", "--json"]).assert().success().json();
        Self { project, report, run: Self::plain }
    }

    /// Records `run.php` as a whole run, and its calls.
    pub fn of_run(project: Project) -> Self {
        project.asis(&["record", "--", "php", "run.php"]).assert().success();
        Self::generate(project).with_extension()
    }

    /// The same suite, after its project has been moved.
    pub fn moved(self, name: &str) -> Self {
        let elsewhere = Project::named(name, &[]);
        std::fs::rename(&self.project.root, &elsewhere.root).unwrap();
        Self { project: elsewhere, ..self }
    }

    /// Asserts that so many requests were replayed, and that all held.
    #[track_caller]
    pub fn holds_requests(self, count: u64) -> Self {
        assert_eq!(self.report["unheld"], serde_json::json!([]), "{:#}", self.report["unheld"]);
        assert_eq!(self.report["requests_tried"], count);
        assert_ne!(self.report["requests"][0]["tests"], 0, "{:#}", self.report);
        (self.run)(&self).success();
        self
    }

    /// From here on, the suite runs through `asis exec`.
    pub fn with_extension(self) -> Self {
        Self { run: Self::fenced, ..self }
    }

    fn function(&self, name: &str) -> &Value {
        let mut functions = self.report["functions"].as_array().unwrap().iter();
        functions
            .find(|it| it["name"] == name)
            .unwrap_or_else(|| panic!("no {name} in {:#}", self.report))
    }

    /// Those of one call each.
    pub fn tests(&self, name: &str) -> u64 {
        let function = self.function(name);
        function["tests"].as_u64().unwrap() - function["stories"].as_u64().unwrap()
    }

    /// Asserts that every recorded call of every public function held, and that the suite is green.
    #[track_caller]
    pub fn locks_all(self) -> Self {
        for function in self.report["functions"].as_array().unwrap() {
            let skipped = function["skipped"].as_array().unwrap();
            assert!(skipped.iter().all(|it| it["reason"] == "not-public"), "{function:#}");
        }
        (self.run)(&self).success();
        self
    }

    #[track_caller]
    pub fn skips(self, name: &str, reason: &str, detail: &str) -> Self {
        let function = self.function(name);
        let first = &function["skipped"][0];
        assert!(function["tests"] == 0 && first["reason"] == reason, "{function:#}");
        assert!(first["detail"].as_str().unwrap().contains(detail), "{function:#}");
        assert!(first["remedy"].as_str().unwrap().len() > 20);
        self
    }

    fn entries(&self, folder: &str, are_stories: bool) -> Value {
        let text = self.project.read(&format!("{SUITE}/observations/{folder}/observations.json"));
        let all: Vec<Value> = serde_json::from_str(&text).unwrap();
        all.into_iter().filter(|it| it.get("steps").is_some() == are_stories).collect()
    }

    /// Without its stories.
    pub fn fixture(&self, folder: &str) -> Value {
        self.entries(folder, false)
    }

    pub fn stories(&self, folder: &str) -> Value {
        self.entries(folder, true)
    }

    pub fn fixture_of_script(&self, script: &str) -> Value {
        self.fixture(&asis_suite::fixtures::store::folder(script))
    }

    /// The suite on PHPUnit alone.
    pub fn plain(&self) -> Assert {
        self.phpunit(&[])
    }

    /// The same without the tests that need the extension.
    pub fn simple(&self) -> Assert {
        self.phpunit(&["--exclude-group", "needs-asis-extension"])
    }

    fn phpunit(&self, flags: &[&str]) -> Assert {
        let mut command = self.project.command("php");
        // It would restart under an asis that is installed on this machine.
        command.env("PATH", self.project.beside("bin")).env_remove("HOME");
        command.args([&phpunit(), "-c", &format!("{SUITE}/phpunit.xml"), "--order-by=random"]);
        Assert::new(command.args(flags).output().unwrap())
    }

    /// The suite through `asis exec`.
    pub fn fenced(&self) -> Assert {
        let configuration = format!("{SUITE}/phpunit.xml");
        let line = ["exec", "--", "php", &phpunit(), "-c", &configuration, "--order-by=random"];
        self.project.asis(&line).assert()
    }

    /// Runs the suite while the code is edited.
    #[track_caller]
    pub fn edited(&self, find: &str, replace: &str, run: fn(&Self) -> Assert) -> Assert {
        let original = self.project.read(CODE);
        assert!(original.contains(find), "no {find:?} in the code");
        self.project.write(CODE, original.replace(find, replace));
        let result = run(self);
        self.project.write(CODE, original);
        result
    }

    #[track_caller]
    pub fn breaks(self, find: &str, replace: &str) -> Self {
        let result = self.edited(find, replace, self.run);
        assert!(
            matches!(result.get_output().status.code(), Some(1 | 2)),
            "not red:\n{}",
            result.out()
        );
        self
    }

    /// Makes all the edits at once, and asserts that each function that is named has a red test.
    #[track_caller]
    pub fn each_breaks(self, edits: &[(&str, &str, &str)]) -> Self {
        let original = self.project.read(CODE);
        let edited = edits.iter().fold(original.clone(), |code, (_, find, replace)| {
            assert!(code.contains(find), "no {find:?} in the code");
            code.replace(find, replace)
        });
        let printed = self.edited(&original, &edited, self.run).failure().out();
        for (function, ..) in edits {
            assert!(
                printed.contains(&format!("::test_{function}_")),
                "{function} is green:\n{printed}"
            );
        }
        self
    }

    #[track_caller]
    pub fn keeps(self, find: &str, replace: &str) -> Self {
        self.edited(find, replace, self.run).success();
        self
    }
}
