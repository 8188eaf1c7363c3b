//! A copy of the suite in a temporary folder, where a reply runs fenced, and may not even read.

use super::{Authoring, KEY_VARIABLE};
use anyhow::{Context, Result};
use asis_lock::{TestRunner, phpunit};
use asis_observation::Observation;
use asis_suite::Suite;
use asis_suite::fixtures::{sealed, store};
use asis_worker::Project;
use serde_json::json;
use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, fs, thread};
use tempfile::{NamedTempFile, TempDir};

/// A run that prints more loses its output pipe, which ends it.
const MOST_OUTPUT: u64 = 4 << 20;

/// A file of the project as a run is to see it.
pub struct Substitute<'a> {
    /// From the project's root.
    pub path: &'a str,
    pub source: &'a [u8],
    pub cpu: Duration,
}

pub struct Run<'a> {
    /// A file or folder within the suite.
    pub tests: &'a str,
    /// The reply's file, which need not be there.
    pub reply: &'a str,
    pub flags: &'a [&'a str],
    pub substitute: Option<Substitute<'a>>,
    pub limit: Duration,
}

pub struct RunResult {
    /// What went wrong, by test. A fault of the whole run has an empty name.
    pub faults: BTreeMap<String, String>,
    pub tests: usize,
    pub took: Duration,
}

pub struct Sandbox<'a> {
    runner: &'a TestRunner,
    project: &'a Project,
    key: Option<String>,
    scratch: TempDir,
    folder: PathBuf,
}

impl<'a> Sandbox<'a> {
    /// Whole requests are left out: each has its own process, so no reply can affect one.
    pub fn new(authoring: &Authoring<'a>, runner: &'a TestRunner) -> Result<Self> {
        let (project, stored) = (authoring.project, &authoring.suite);
        let scratch = TempDir::with_prefix("asis-author-")
            .context("cannot make a temporary folder; check TMPDIR")?;
        let folder = scratch.path().canonicalize()?.join("suite");
        let calls =
            stored.fixtures.iter().filter(|(_, observations)| !observations[0].is_request());
        // A model's code runs here, so nothing sealed is within its reach.
        let readable = |observations: &[Observation]| {
            Vec::from_iter(observations.iter().filter(|it| !it.is_sealed()).cloned())
        };
        let calls = calls.map(|(name, observations)| (name.clone(), readable(observations)));
        let calls = calls.filter(|(_, observations)| !observations.is_empty()).collect();
        let suite = Suite::new(&calls, &stored.boot, &stored.style, &folder, &project.root)?;
        asis_suite::ownership::write(&suite, &folder)?;
        store::write_all(
            &folder.join(asis_suite::FIXTURES),
            &calls,
            |_| true,
            &project.privacy.vault,
            0o600,
        )?;
        let sandbox =
            Self { runner, project, key: authoring.material.key.clone(), scratch, folder };
        stored.authored.iter().try_for_each(|kept| sandbox.put(&kept.path, &kept.text))?;
        Ok(sandbox)
    }

    pub fn put(&self, path: &str, text: &str) -> Result<()> {
        store::write(&self.folder.join(path), text, 0o600)
    }

    pub fn remove(&self, path: &str) -> Result<()> {
        Ok(fs::remove_file(self.folder.join(path))?)
    }

    pub fn run(&self, run: &Run) -> Result<RunResult> {
        let report = NamedTempFile::new_in(&self.scratch)?;
        let mut source = NamedTempFile::new_in(&self.scratch)?;
        let mut job = json!({
            "reply": self.folder.join(run.reply),
            "autoload": self.folder.join(asis_suite::SUPPORT).join("autoload.php"),
        });
        if let Some(Substitute { path, source: bytes, cpu }) = &run.substitute {
            source.write_all(bytes)?;
            let (path, cpu) = (self.project.root.join(path), cpu.as_millis() as u64);
            job["mutant"] = json!({"path": path, "source": source.path(), "cpuMs": cpu});
        }
        // Only the mode `probe` can put a mutant in.
        let php = if run.substitute.is_some() { &self.project.php } else { &self.runner.php };
        let mut command = php.command();
        let ahead = self.project.script("confined.php")?;
        command.arg("-d").arg(format!("auto_prepend_file=\"{}\"", ahead.display()));
        self.runner.add_arguments(&mut command, &self.folder, report.path());
        command.args(run.flags).arg(self.folder.join(run.tests));
        command
            .current_dir(&self.project.root)
            .env("ASIS_TRIAL", job.to_string())
            .env_remove(KEY_VARIABLE)
            .env_remove(sealed::KEY_VARIABLE);
        // The key may be there under its provider's name too.
        for (name, value) in env::vars_os() {
            if self.key.as_ref().is_some_and(|key| value.to_string_lossy().contains(key)) {
                command.env_remove(name);
            }
        }
        let start = Instant::now();
        let ending = finish(command, run.limit)?;
        let xml = String::from_utf8_lossy(&fs::read(report.path())?).into_owned();
        Ok(RunResult {
            faults: self.faults(ending, &xml),
            tests: xml.matches("<testcase ").count(),
            took: start.elapsed(),
        })
    }

    /// A run is green only if it ends well and its report, which no reply can write, says so too.
    fn faults(&self, ending: Option<(bool, String)>, xml: &str) -> BTreeMap<String, String> {
        let whole = |fault: String| BTreeMap::from([(String::new(), fault)]);
        let Some((is_success, printed)) = ending else {
            return whole("The tests do not end in time.".into());
        };
        match phpunit::parse(xml) {
            Some(failures) if !failures.is_empty() => failures
                .into_iter()
                .map(|it| (format!("{}::{}", it.class, it.name), self.steady(&it.text)))
                .collect(),
            Some(_) if xml.contains("<skipped") => whole("A test is skipped or incomplete.".into()),
            Some(_) if is_success => BTreeMap::new(),
            _ => whole(format!("The run does not end well:\n{}", self.steady(&printed))),
        }
    }

    /// Without what would differ in the next run, and so defeat the cache of replies.
    fn steady(&self, text: &str) -> String {
        let scratch = self.folder.parent().expect("it is in a temporary folder");
        let without =
            |text: String, folder: &Path| text.replace(&format!("{}/", folder.display()), "");
        let is_steady = |line: &&str| {
            let starts = [
                "/",
                "#",
                "phar://",
                "Time:",
                "Duration:",
                "Runtime:",
                "Configuration:",
                "PHPUnit ",
            ];
            !line.is_empty()
                && !starts
                    .iter()
                    .any(|it| line.starts_with(it) || line.starts_with(&format!("  {it}")))
        };
        let text = Vec::from_iter(text.lines().filter(is_steady)).join("\n");
        let text = [&self.folder, scratch, &self.project.root].into_iter().fold(text, without);
        // Pest makes a namespace of the folder's path, with the random part of its name.
        let name = scratch.to_string_lossy();
        text.replace(name.rsplit('-').next().unwrap_or(&name), "")
    }
}

/// Whether the command succeeded and what it printed, or None if it had to be killed.
fn finish(mut command: Command, limit: Duration) -> Result<Option<(bool, String)>> {
    let (reader, writer) = io::pipe()?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    let mut child = command.spawn().context("cannot run PHP")?;
    // It holds our copies of the pipe's end.
    drop(command);
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut printed = Vec::new();
        let _ = (&reader).take(MOST_OUTPUT).read_to_end(&mut printed);
        let _ = sender.send(printed);
    });
    let deadline = Instant::now() + limit;
    let printed = receiver.recv_timeout(limit).unwrap_or_default();
    while Instant::now() < deadline {
        if let Some(status) = child.try_wait()? {
            return Ok(Some((status.success(), String::from_utf8_lossy(&printed).into())));
        }
        thread::sleep(Duration::from_millis(2));
    }
    child.kill().and_then(|()| child.wait())?;
    Ok(None)
}
