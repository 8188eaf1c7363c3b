//! Today's files: what each declares, how much of it the tests run, and whether its score is current.

use super::{Inputs, brief};
use crate::mutate::scores::{self, Score, Survivor};
use crate::plan::{Evidence, Measures};
use anyhow::{Context, Result};
use asis_observation::Text;
use asis_shim::filter::glob_matches;
use asis_source::inventory::{self, Lines};
use asis_source::syntax::line_ends;
use serde::Serialize;
use std::collections::BTreeSet;
use std::path::{Component, Path};
use xxhash_rust::xxh3::xxh3_64;

/// Whether what `asis mutate` last found of a file still stands.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Currency {
    Unmeasured,
    Current,
    CodeChanged,
    TestsChanged,
}

impl Currency {
    pub fn is_outdated(self) -> bool {
        matches!(self, Self::CodeChanged | Self::TestsChanged)
    }
}

#[derive(Serialize)]
pub struct File {
    pub path: String,
    /// Its `msi` is there only while it is current.
    #[serde(flatten)]
    pub measures: Measures,
    pub mutation: Currency,
    /// Null while there is no current score, as for the survivors.
    mutants: Option<usize>,
    survivors: Option<usize>,
    #[serde(skip)]
    score: Option<Score>,
}

impl File {
    /// Only a current one.
    pub(super) fn score(&self) -> Option<&Score> {
        self.score.as_ref()
    }
}

pub struct Parsed {
    pub summary: File,
    pub declared: inventory::File,
    bytes: Vec<u8>,
    /// The offset at which each line starts, and then the length.
    starts: Vec<usize>,
}

impl Parsed {
    pub fn path(&self) -> &str {
        &self.summary.path
    }

    pub fn all_lines(&self) -> Lines {
        1..=self.starts.len() as u32 - 1
    }

    pub fn text(&self, lines: &Lines) -> &[u8] {
        let start = |line: u32| self.starts.get(line as usize).copied().unwrap_or(self.bytes.len());
        &self.bytes[start(lines.start() - 1)..start(*lines.end())]
    }

    pub fn survivors(&self) -> &[Survivor] {
        self.summary.score().map_or(&[], |score| &score.survivors)
    }
}

pub struct Code {
    /// By path. Those that do not parse are left out, and the plan names them.
    pub files: Vec<Parsed>,
}

/// The plan's files, and any other in the project that a recording traced.
fn paths(inputs: &Inputs) -> BTreeSet<String> {
    let is_excluded =
        |path: &&String| inputs.plan.exclude.iter().any(|it| glob_matches(it, path.as_bytes()));
    let is_inside =
        |path: &String| Path::new(path).components().all(|it| matches!(it, Component::Normal(_)));
    let recorded = inputs.corpus.all().map(|(_, it)| Text::display(&it.function.file));
    let planned = inputs.sources.iter().filter(|path| !is_excluded(path)).cloned();
    planned.chain(recorded.filter(is_inside)).collect()
}

impl Code {
    pub fn read(inputs: &Inputs, evidence: &Evidence) -> Result<Self> {
        let mut scores = scores::read(inputs.state);
        let tests = (!scores.is_empty())
            .then(|| scores::tests_digest(&inputs.suite.fixtures, inputs.equivalent));
        let mut files = Vec::new();
        for path in paths(inputs) {
            let whole = inputs.root.join(&path);
            let Ok(declared) = inventory::File::read(&whole) else { continue };
            let bytes = std::fs::read(&whole).with_context(|| format!("cannot read {path}"))?;
            let score = scores.remove(&path);
            let mutation = match &score {
                None => Currency::Unmeasured,
                Some(score) if score.source != xxh3_64(&bytes) => Currency::CodeChanged,
                Some(score) if Some(score.tests) != tests => Currency::TestsChanged,
                Some(_) => Currency::Current,
            };
            let score = score.filter(|_| mutation == Currency::Current);
            let covered = declared.statements.iter().filter(|it| evidence.runs(&path, it)).count();
            let measures =
                Measures::new(declared.statements.len(), covered, score.as_ref().map(brief));
            let mut starts: Vec<usize> = [0].into_iter().chain(line_ends(&bytes)).collect();
            starts.extend((!bytes.ends_with(b"\n")).then_some(bytes.len()));
            let (mutants, survivors) = score.as_ref().map(|it| (it.mutants, it.survived)).unzip();
            let summary = File { path, measures, mutation, mutants, survivors, score };
            files.push(Parsed { summary, declared, bytes, starts });
        }
        Ok(Self { files })
    }

    pub fn file(&self, path: &str) -> Option<&Parsed> {
        let found = self.files.binary_search_by(|file| file.path().cmp(path));
        found.ok().map(|index| &self.files[index])
    }
}
