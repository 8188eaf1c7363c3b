//! Prompts that ask a language model for a function's tests, and the trial of what comes back.
//!
//! `excerpt` and `sample` gather what `prompt` lays out. `reply` takes the code out of an answer,
//! and `exam` leads it through `screen`, which reads it, and `sandbox`, which runs it.

mod exam;
mod excerpt;
mod prompt;
mod reply;
mod sample;
mod sandbox;
mod screen;

pub use exam::{Examiner, Gate, Passed, Rejection};
pub use reply::{FinishReason, Reply};

use crate::coverage;
use crate::intent::rules::Rule;
use anyhow::Result;
use asis_lock::corpus;
use asis_observation::Observation;
use asis_source::BadInput;
use asis_suite::authored::Destination;
use asis_suite::{Framework, Stored, Style, Suite, TESTS};
use asis_tracer::redact::Masker;
use asis_worker::{Progress, Project};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_64;

/// Holds the service's key, which is never in a file.
pub const KEY_VARIABLE: &str = "ASIS_AUTHOR_KEY";

/// What prompts draw on, besides the suite.
pub struct Material {
    /// The project's traced files, by their paths from the root.
    pub sources: Vec<String>,
    pub rules: Vec<Rule>,
    /// Files or folders of the project's own tests, of which one file is shown.
    pub samples: Vec<PathBuf>,
    /// The user's own words on how tests should read.
    pub style: Option<String>,
    /// None if redaction is off.
    pub masker: Option<Masker>,
    /// The service's key, which no text and no PHP may hold.
    pub key: Option<String>,
}

impl Material {
    /// For text that was not redacted when it was recorded.
    fn conceal(&self, text: &str) -> String {
        let text = self.key.as_ref().map_or(text.into(), |key| text.replace(key, "***"));
        self.masker.as_ref().map(|it| it.mask(&text)).unwrap_or(text)
    }
}

/// The tests that are wanted of one function.
pub struct Task {
    pub function: String,
    pub prompt: String,
    /// Of the file that declares the function.
    pub code_digest: u64,
    /// Those that the prompt holds.
    observations: Vec<Observation>,
    place: Destination,
    /// The file with its generated tests, within the suite's folder.
    generated: String,
    /// The files that its observations run, by their paths from the root.
    reached: BTreeSet<String>,
}

/// A suite, with all that is needed to ask for tests of its functions.
pub struct Authoring<'a> {
    project: &'a Project,
    material: Material,
    suite: Stored,
}

impl<'a> Authoring<'a> {
    pub fn open(project: &'a Project, material: Material) -> Result<Self> {
        Ok(Self { project, material, suite: project.suite()? })
    }

    pub fn framework(&self) -> Framework {
        self.suite.style.framework
    }

    /// The locked functions that any pattern names. Each must name some.
    pub fn functions(&self, patterns: &[String]) -> Result<BTreeSet<String>> {
        let mut found = BTreeSet::new();
        for pattern in patterns {
            let all = || self.suite.fixtures.iter();
            let (requests, calls): (Vec<_>, Vec<_>) = all()
                .filter(|(name, _)| corpus::names(pattern, name))
                .partition(|(_, observations)| observations[0].is_request());
            if calls.is_empty() {
                let within = format!("*\\{pattern}");
                let advice = match all().find(|(name, _)| corpus::names(&within, name)) {
                    _ if !requests.is_empty() => {
                        "It is an entry script, whose tests only replay. Name a function".into()
                    }
                    Some((name, _)) => format!("Give its namespace too, as in '{name}'"),
                    None => {
                        "`asis list` shows what is recorded, and `asis generate` locks it".into()
                    }
                };
                let fault = format!("no locked function matches `{pattern}`. {advice}");
                return Err(BadInput(fault).into());
            }
            found.extend(calls.into_iter().map(|(name, _)| name.clone()));
        }
        Ok(found)
    }

    /// The authored test that a function already has.
    pub fn kept(&self, function: &str) -> Option<PathBuf> {
        let kept = self.suite.authored.iter().find(|it| it.tests(function))?;
        Some(self.project.out.join(&kept.path))
    }

    /// The inner error says why no prompt can be made for this function.
    pub fn task(&self, function: &str, progress: &dyn Progress) -> Result<Result<Task, String>> {
        let readable = self.suite.fixtures[function].iter().filter(|it| !it.is_sealed());
        let (stories, calls): (Vec<_>, Vec<_>) = readable.cloned().partition(Observation::is_story);
        // A story's generated test reads as PHP already, or could only be replayed.
        let (root, observations) =
            (&self.project.root, if calls.is_empty() { &stories } else { &calls });
        if observations.is_empty() {
            return Ok(Err("all its observations are sealed, and no prompt may hold those".into()));
        }
        let all = Vec::from_iter(observations);
        let mut reached = BTreeSet::new();
        for ran in coverage::of(self.project, &self.suite.boot, &all, progress)? {
            if let Some(failure) = ran.failure {
                let cause = self.material.conceal(&failure.lines().join("; "));
                return Ok(Err(format!(
                    "it no longer behaves as locked ({cause}). Run `asis check`"
                )));
            }
            let paths = ran.coverage.files().map(|(path, _)| Path::new(path));
            let within = paths.filter_map(|path| path.strip_prefix(root).ok()?.to_str());
            reached.extend(within.map(String::from));
        }
        let files = Vec::from_iter(reached.iter().chain(&self.material.sources));
        let code = match excerpt::of_function(root, &files, function) {
            Ok(code) => code,
            Err(cause) => return Ok(Err(cause)),
        };
        let generated = self.generated_file(&observations[0])?;
        let place =
            Destination::new(&observations[0], &generated, self.framework(), &self.suite.authored);
        Ok(Ok(Task {
            function: function.into(),
            prompt: prompt::write(self, observations, &place, &code, &files),
            code_digest: xxh3_64(&std::fs::read(root.join(&code.path))?),
            observations: observations.clone(),
            place,
            generated,
            reached,
        }))
    }

    fn generated_file(&self, observation: &Observation) -> Result<String> {
        let alone = BTreeMap::from([(observation.function().into(), vec![observation.clone()])]);
        let style = Style { framework: self.framework(), ..Style::default() };
        let Project { out, root, .. } = self.project;
        let files = Suite::new(&alone, &self.suite.boot, &style, out, root)?.files;
        Ok(files.into_keys().find(|path| path.starts_with(TESTS)).expect("it has a test"))
    }
}

/// `text`, cut at the end of a line if it is longer than `most` bytes.
fn shortened(text: &str, most: usize) -> String {
    if text.len() <= most {
        return text.into();
    }
    let end = (0..=most).rev().find(|&at| text.is_char_boundary(at)).unwrap_or(0);
    let end = text[..end].rfind('\n').filter(|&at| at > most / 2).unwrap_or(end);
    format!("{} …", &text[..end])
}
