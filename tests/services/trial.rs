//! What every service goes through: one recording, one suite, and a few rounds of edits.

use crate::common::{Printed, Project};
use crate::locked::{CODE, Locked, SUITE};
use crate::server::Server;
use assert_cmd::assert::Assert;

const SETTINGS: [&str; 3] =
    ["apc.enable_cli=1", "display_errors=stderr", "sendmail_path=cat >var/mail"];

/// A function, a piece of its code, and what takes the place of that.
pub type Edit<'a> = (&'a str, &'a str, &'a str);

pub struct Trial(pub Locked);

impl Trial {
    /// Records `run.php`, which gets the server's port, and stops the server. Every function and the
    /// whole run must then be locked, and green at another path.
    #[track_caller]
    pub fn of(project: Project, server: Option<Server>) -> Self {
        let port = server.as_ref().map_or(0, |it| it.port).to_string();
        let mut record = project.asis(&["record", "--", "php"]);
        record.args(SETTINGS.iter().flat_map(|it| ["-d", it])).args(["run.php", &port]);
        let recorded = record.assert().success();
        assert!(!recorded.err().contains("Warning: "), "{}", recorded.err());
        drop(server);
        // The programs keep their files there, and replay must do without.
        std::fs::remove_dir_all(project.path("var")).ok();
        let locked = Locked::generate(project).with_extension().moved("clone");
        let functions = locked.report["functions"].as_array().unwrap().iter();
        let refused = Vec::from_iter(functions.filter(|it| it["skipped"] != serde_json::json!([])));
        let unheld = &locked.report["unheld"];
        assert!(refused.is_empty(), "{:#}\n{unheld:#}", serde_json::json!(refused));
        let locked = locked.holds_requests(1);
        assert!(!locked.project.path("var").exists());
        // A double of a client library would leave the service itself untried.
        let files = walkdir::WalkDir::new(locked.project.path(SUITE).join("observations"));
        for file in files.into_iter().map(|it| it.unwrap().into_path()) {
            let text = std::fs::read_to_string(&file).unwrap_or_default();
            assert!(!text.contains("\"doubles\""), "{} has a double", file.display());
        }
        Self(locked)
    }

    #[track_caller]
    fn edited(&self, edits: &[Edit]) -> Assert {
        let original = self.0.project.read(CODE);
        let code = edits.iter().fold(original.clone(), |code, (function, find, replace)| {
            let start = code.find(&format!("function {function}(")).expect(function);
            assert!(code[start..].contains(find), "no {find:?} in {function}");
            code[..start].to_owned() + &code[start..].replacen(find, replace, 1)
        });
        self.0.project.write(CODE, code);
        let result = self.0.fenced();
        self.0.project.write(CODE, original);
        result
    }

    /// Makes all the edits at once. Each function's own test must be red, and the whole run's.
    #[track_caller]
    pub fn breaks(self, edits: &[Edit]) -> Self {
        let printed = self.edited(edits).failure().out();
        let tests = edits.iter().map(|(function, ..)| format!("::test_{function}_"));
        for test in tests.chain(["::test_run_php_".into()]) {
            assert!(printed.contains(&test), "{test} is not red:\n{printed}");
        }
        self
    }

    #[track_caller]
    pub fn keeps(self, edits: &[Edit]) -> Self {
        self.edited(edits).success();
        self
    }
}
