//! The PHP processes that load the project and replay calls in forks (`php/Probe/Worker.php`).

use super::boot::Plan;
use super::{Php, tail};
use crate::{fixture, support};
use anyhow::{Context, Result, anyhow};
use asis_tracer::parallel::share;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::json;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};
use std::time::Duration;
use tempfile::{NamedTempFile, TempDir};

const ANSWER_PREFIX: &[u8] = b"asis-answer ";

/// What it takes to start workers for one project.
pub struct Lab<'a> {
    php: &'a Php,
    pub root: &'a Path,
    pub ignore_sinks: &'a [String],
    patience: Duration,
    scratch: TempDir,
}

impl<'a> Lab<'a> {
    pub fn new(
        php: &'a Php,
        root: &'a Path,
        ignore_sinks: &'a [String],
        patience: Duration,
    ) -> Result<Self> {
        let scratch = TempDir::with_prefix("asis-generate-")
            .context("cannot make a temporary folder; check TMPDIR")?;
        for (path, text) in support::files() {
            fixture::store::write(&scratch.path().join(path), text, 0o600)?;
        }
        Ok(Self { php, root, ignore_sinks, patience, scratch })
    }

    /// Another for the same project.
    pub fn twin(&self) -> Result<Self> {
        Self::new(self.php, self.root, self.ignore_sinks, self.patience)
    }

    /// A path that is removed with the lab.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// With no plan, the worker loads nothing, and so can replay whole requests.
    pub fn start(&self, plan: Option<&Plan>) -> Result<Worker> {
        self.start_under(&[], plan)
    }

    /// The same, under further ini settings.
    pub fn start_under(&self, settings: &[&str], plan: Option<&Plan>) -> Result<Worker> {
        let log = NamedTempFile::new_in(&self.scratch)?;
        let mut command = self.php.command();
        command.args(settings.iter().flat_map(|setting| ["-d", setting]));
        command.arg("-d").arg(format!("opcache.lockfile_path={}", self.scratch("").display()));
        command.arg(self.scratch("Probe/serve.php")).current_dir(self.root);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log.reopen()?);
        let mut process =
            command.spawn().with_context(|| format!("cannot run {}", self.php.binary.display()))?;
        let answers = BufReader::new(process.stdout.take().expect("it is piped"));
        let mut worker = Worker { process, answers, log };
        let request = json!({
            "do": "start",
            "root": self.root.to_str().context("the project's path must be UTF-8")?,
            "steps": plan.map(|plan| &plan.steps),
            "classes": plan.map(|plan| &plan.classes),
            "recordedRoot": plan.map(|plan| &plan.root),
            "drivers": plan.map(|plan| &plan.drivers),
            "ignoreSinks": self.ignore_sinks,
            "patienceMs": self.patience.as_millis() as u64,
        });
        worker.ask::<IgnoredAny>(&request.to_string()).context("cannot load the project's code")?;
        Ok(worker)
    }

    /// Does `work` for each job, on every core. Results come in the order of the jobs.
    pub fn share<Job: Send, Done: Send>(
        &self,
        plan: Option<&Plan>,
        jobs: Vec<Job>,
        work: impl Fn(&mut Worker, Job) -> Result<Done> + Sync,
    ) -> Result<Vec<Done>> {
        share(|| self.start(plan), jobs, work)
    }
}

pub struct Worker {
    process: Child,
    answers: BufReader<ChildStdout>,
    log: NamedTempFile,
}

impl Worker {
    /// `request` is one line of JSON.
    pub fn ask<Answer: DeserializeOwned>(&mut self, request: &str) -> Result<Answer> {
        let requests = self.process.stdin.as_mut().expect("it is piped");
        let is_sent = requests.write_all(format!("{request}\n").as_bytes()).is_ok();
        let mut line = Vec::new();
        while is_sent && self.answers.read_until(b'\n', &mut line)? > 0 {
            if let Some(answer) = line.strip_prefix(ANSWER_PREFIX) {
                return fixture::parse(answer).context("cannot understand PHP's answer");
            }
            line.clear();
        }
        let status = self.process.wait()?;
        Err(anyhow!("PHP ended ({status}): {}", tail(&fs::read(&self.log)?)))
    }
}

impl Drop for Worker {
    /// Killed rather than asked to end, so that none of the project's shutdown code runs.
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
