//! Measures a suite by the faults that it notices.
//!
//! `operators` and `mutant` make the faults, `case_file` knows which observations reach each, `runner`
//! runs them in PHP, and `report` and `stryker` count them.

pub(crate) mod case_file;
mod minimize;
mod mutant;
mod operators;
mod report;
pub(crate) mod runner;
pub mod scores;
mod stryker;
mod unit;

pub use asis_worker::jobs::{MutantResult, MutantStatus};
pub use minimize::minimize;
pub use mutant::Mutant;
pub(crate) use report::share;
pub use report::{FileReport, Listed, MEANING, MutationReport, Tally};

use crate::{Shard, coverage};
use anyhow::Result;
use asis_observation::Observation;
use asis_source::syntax::{Node, Source};
use asis_suite::Stored;
use asis_worker::{Progress, Project};
use case_file::CaseFile;
use runner::MutantRunner;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::Duration;

#[derive(Clone)]
pub struct Options {
    /// The files to mutate, by their paths from the root, and the lines if not all.
    pub files: BTreeMap<String, Option<Vec<RangeInclusive<u32>>>>,
    pub shard: Option<Shard>,
    /// Reasons, by the ids of the mutants that the user holds to be equivalent.
    pub equivalent: BTreeMap<String, String>,
    /// The CPU time that a mutant gets for one call, besides ten times the original's.
    pub grace: Duration,
    /// How many whole requests are tried on a mutant that no call notices.
    pub requests: usize,
}

/// Scores mean nothing while the tests fail on the code as it is.
#[derive(Debug, thiserror::Error)]
#[error(
    "{failing} of the observations fail on the unchanged code, such as one of {function}: {cause}. \
     Run `asis check`, then mend the code or accept the change with `asis review`"
)]
pub struct AlreadyRed {
    failing: usize,
    function: String,
    cause: String,
}

pub struct Target {
    pub path: String,
    pub source: Source,
    pub mutants: Vec<Mutant>,
    /// One for each mutant.
    pub results: Vec<MutantResult>,
}

/// A target's position, and a mutant's within it.
pub(crate) type MutantKey = (usize, usize);

/// A suite, the code under it, and what is known of each mutant.
pub struct Mutation<'a> {
    pub(crate) project: &'a Project,
    pub(crate) options: &'a Options,
    pub(crate) suite: Stored,
    pub(crate) targets: Vec<Target>,
    pub(crate) case_file: CaseFile,
    /// The files that are not PHP to the parser, each with the cause.
    pub unread: Vec<(String, String)>,
}

/// Most of a large project may be out of the tests' reach, and its trees would fill memory.
fn forget_bodies(node: &mut Node) {
    node.children.retain(|child| !child.is_statement());
    node.children.iter_mut().for_each(forget_bodies);
}

impl<'a> Mutation<'a> {
    /// Tries every mutant.
    pub fn run(
        project: &'a Project,
        options: &'a Options,
        progress: &dyn Progress,
    ) -> Result<Self> {
        Self::of(project.suite()?, project, options, progress)
    }

    /// The same on these observations alone.
    pub(crate) fn of(
        suite: Stored,
        project: &'a Project,
        options: &'a Options,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let observations: Vec<&Observation> = suite.fixtures.values().flatten().collect();
        let covered = coverage::of(project, &suite.boot, &observations, progress)?;
        let mut failures = observations
            .iter()
            .zip(&covered)
            .filter_map(|(it, ran)| Some((it, ran.failure.as_ref()?)));
        if let Some((observation, failure)) = failures.next() {
            let (function, cause) = (observation.function().into(), failure.lines().join("; "));
            return Err(AlreadyRed { failing: 1 + failures.count(), function, cause }.into());
        }
        let mut case_file = CaseFile::new(&project.root, options.files.keys())?;
        for (observation, covered) in observations.iter().zip(covered) {
            case_file.add(observation, &covered.coverage)?;
        }
        let mut mutation =
            Self { project, options, suite, targets: Vec::new(), case_file, unread: Vec::new() };
        progress.start("Making mutants", options.files.len());
        for (path, lines) in &options.files {
            mutation.add_target(path, lines.as_deref());
            progress.advance();
        }
        let keys = mutation.keys().collect();
        let results =
            MutantRunner::new(&mutation).run(keys, |key| mutation.reaching(key), progress)?;
        mutation.settle(results);
        Ok(mutation)
    }

    fn add_target(&mut self, path: &str, lines: Option<&[RangeInclusive<u32>]>) {
        let mut source = Source::read(&self.project.root.join(path)).unwrap_or_else(|error| {
            self.unread.push((path.into(), error.to_string()));
            Source::parse(Vec::new()).expect("an empty file is PHP")
        });
        let (mut mutants, file) = (mutant::all(path, &source), self.targets.len());
        // Code outside functions counts only in scripts and templates that whole requests run.
        let is_outside = |mutant: &Mutant| mutant.function.is_empty() && mutant.unit.is_none();
        // A story that loads a file may leave it to the other tests to use what that sets up.
        let cases = &self.case_file.cases;
        let counts = |case: usize| !(cases[case].is_request && cases[case].is_story);
        let is_run = mutants
            .iter()
            .filter(|it| is_outside(it))
            .any(|it| self.case_file.reaching(file, &it.reach).into_iter().any(counts));
        mutants.retain(|mutant| {
            let (first, last) = source.lines(&mutant.span);
            (is_run || !is_outside(mutant))
                && self.options.shard.is_none_or(|shard| shard.holds(&mutant.id))
                && lines.is_none_or(|lines| {
                    lines.iter().any(|it| *it.start() <= last && first <= *it.end())
                })
        });
        if !self.case_file.enters(file) {
            forget_bodies(&mut source.tree);
        }
        let results = vec![MutantResult::default(); mutants.len()];
        self.targets.push(Target { path: path.into(), source, mutants, results });
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = MutantKey> {
        let targets = self.targets.iter().enumerate();
        targets.flat_map(|(file, target)| (0..target.mutants.len()).map(move |index| (file, index)))
    }

    pub(crate) fn mutant(&self, (file, index): MutantKey) -> &Mutant {
        &self.targets[file].mutants[index]
    }

    pub(crate) fn result(&self, (file, index): MutantKey) -> &MutantResult {
        &self.targets[file].results[index]
    }

    /// The cases that run a mutant's lines.
    pub(crate) fn reaching(&self, key: MutantKey) -> Vec<usize> {
        self.case_file.reaching(key.0, &self.mutant(key).reach)
    }

    pub(crate) fn settle(&mut self, results: impl IntoIterator<Item = (MutantKey, MutantResult)>) {
        results
            .into_iter()
            .for_each(|((file, index), result)| self.targets[file].results[index] = result);
    }
}
