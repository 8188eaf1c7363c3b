//! Runs one program under each way in which PHP executes code.

use crate::common::{Printed, Project, php};
use serde_json::Value;
use std::fs;

const OPCACHE: &str = "opcache.enable_cli=1\nopcache.file_update_protection=0\n";
const JIT: &str = "opcache.jit_buffer_size=32M\nopcache.jit_hot_loop=1\nopcache.jit_hot_func=1\nopcache.jit_hot_return=1\n";

/// Ini lines, and what `opcache_get_status()` then says of opcache and JIT.
fn engines() -> [(String, &'static str); 4] {
    [
        ("opcache.enable_cli=0\n".into(), "[false,false]"),
        (format!("{OPCACHE}opcache.jit=disable\n"), "[true,false]"),
        (format!("{OPCACHE}{JIT}opcache.jit=tracing\n"), "[true,true]"),
        (format!("{OPCACHE}{JIT}opcache.jit=function\n"), "[true,true]"),
    ]
}

pub struct Run {
    pub project: Project,
    /// The same traced and untraced.
    pub printed: String,
}

impl Run {
    /// The observations of a function, as `asis show --json` gives them.
    pub fn seen(&self, name: &str) -> Vec<Value> {
        let shown = self.project.asis(&["show", name, "--json"]).assert().success().json();
        shown.as_array().unwrap().clone()
    }

    #[track_caller]
    pub fn only(&self, name: &str) -> Value {
        let seen = self.seen(name);
        assert_eq!(seen.len(), 1, "{name}: {seen:#?}");
        seen[0].clone()
    }
}

pub fn version() -> u32 {
    let output =
        std::process::Command::new(php()).args(["-n", "-r", "echo PHP_VERSION_ID;"]).output();
    String::from_utf8(output.unwrap().stdout).unwrap().parse().unwrap()
}

/// `code` is traced, and `traffic` runs after it is loaded.
pub fn under_each_engine(ini: &str, code: &str, traffic: &str, check: impl Fn(&Run)) {
    let run = format!("<?php\nrequire_once __DIR__ . '/code.php';\n{traffic}\n");
    let mut project = Project::new(&[("code.php", &format!("<?php\n{code}\n")), ("run.php", &run)]);
    for (engine, status) in engines() {
        // pcov and Xdebug replace the executor, which switches JIT off.
        let settings = format!(
            "pcov.enabled=0\nxdebug.mode=off\ndisplay_errors=1\nlog_errors=0\n{engine}{ini}"
        );
        let flags: Vec<&str> = settings.lines().flat_map(|line| ["-d", line]).collect();
        let traced = |script: &[&str]| {
            let line =
                [&["record", "--include", "code.php", "--", "php"], &flags[..], script].concat();
            project.asis(&line).output().unwrap()
        };
        let ask =
            "$s = opcache_get_status(); echo json_encode([(bool) $s, $s['jit']['on'] ?? false]);";
        assert_eq!(String::from_utf8_lossy(&traced(&["-r", ask]).stdout), status, "{engine}");
        let _ = fs::remove_dir_all(project.path(".asis"));

        let untraced = project.command("php").args(&flags).arg("run.php").output().unwrap();
        let output = traced(&["run.php"]);
        let printed = String::from_utf8_lossy(&output.stdout).into_owned();
        eprintln!("under {engine}{}", String::from_utf8_lossy(&output.stderr));
        assert_eq!(printed, String::from_utf8_lossy(&untraced.stdout));
        assert_eq!(output.status, untraced.status);
        let run = Run { project, printed };
        check(&run);
        project = run.project;
    }
}
