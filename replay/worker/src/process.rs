//! One PHP process that runs `php/serve.php`, and the lines of JSON that pass to and from it.

use crate::Project;
use crate::jobs::Job;
use crate::overlays::Overlay;
use anyhow::{Context, Result};
use serde::Serialize;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use tempfile::NamedTempFile;

const ANSWER_PREFIX: &[u8] = b"asis-answer ";

/// The process ended before it answered.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Ended(String);

pub struct Process<'a> {
    child: Child,
    answers: BufReader<ChildStdout>,
    log: NamedTempFile,
    _overlay: Overlay<'a>,
}

/// The end of what a program printed.
pub fn tail(output: &[u8]) -> String {
    String::from_utf8_lossy(&output[output.len().saturating_sub(2000)..]).trim().to_owned()
}

impl<'a> Process<'a> {
    pub fn spawn(project: &'a Project, settings: &[&str]) -> Result<Self> {
        let (scratch, mut command) = (project.scratch()?, project.php.command());
        let log = NamedTempFile::new_in(scratch)?;
        command.args(settings.iter().flat_map(|setting| ["-d", setting]));
        command.arg("-d").arg(format!("opcache.lockfile_path={}/", scratch.display()));
        command.arg(project.script("serve.php")?).current_dir(&project.root);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log.reopen()?);
        let overlay = project.overlays.lend(&mut command)?;
        let cannot_run = || format!("cannot run {}", project.php.binary.display());
        let mut child = command.spawn().with_context(cannot_run)?;
        let answers = BufReader::new(child.stdout.take().expect("it is piped"));
        Ok(Self { child, answers, log, _overlay: overlay })
    }

    /// The error may be [`Ended`].
    pub fn ask<J: Job>(&mut self, job: &J) -> Result<J::Answer> {
        #[derive(Serialize)]
        struct Named<'a, J> {
            name: &'a str,
            job: &'a J,
        }
        let mut line = serde_json::to_vec(&Named { name: J::NAME, job })?;
        line.push(b'\n');
        let is_sent = self.child.stdin.as_mut().expect("it is piped").write_all(&line).is_ok();
        line.clear();
        while is_sent && self.answers.read_until(b'\n', &mut line)? > 0 {
            if let Some(answer) = line.strip_prefix(ANSWER_PREFIX) {
                return asis_observation::parse(answer).context("cannot understand PHP's answer");
            }
            line.clear();
        }
        let status = self.child.wait()?;
        Err(Ended(format!("PHP ended ({status}): {}", tail(&fs::read(&self.log)?))).into())
    }
}

impl Drop for Process<'_> {
    /// Killed rather than asked to end, so that none of the project's shutdown code runs.
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
