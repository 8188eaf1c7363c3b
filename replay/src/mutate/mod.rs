//! Measures a suite by the faults that it notices.
//!
//! `operators` and `mutant` make the faults, `pool` knows which observations reach each, `trial`
//! runs them in PHP, and `report` and `stryker` count them.

mod minimize;
mod mutant;
mod operators;
pub(crate) mod pool;
mod report;
pub mod scores;
mod stryker;
pub(crate) mod trial;
mod unit;

pub use minimize::minimize;
pub use mutant::Mutant;
pub use report::{FileReport, Listed, MEANING, Report, Tally};
pub use trial::{Status, Verdict};

use crate::Progress;
use crate::fixture::Entry;
use crate::rerun::{Setting, Shard, coverage};
use crate::suite::Stored;
use crate::syntax::{Node, Source};
use anyhow::Result;
use pool::Pool;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::Duration;
use trial::Trials;

#[derive(Clone)]
pub struct Options {
    /// The files to mutate, by their paths from the root, and the lines if not all.
    pub files: BTreeMap<String, Option<Vec<RangeInclusive<u32>>>>,
    pub shard: Option<Shard>,
    /// Reasons, by the ids of the mutants that the user holds to be equivalent.
    pub equivalent: BTreeMap<String, String>,
    /// The CPU time that a mutant gets for one observation, besides ten times the original's.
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
    pub verdicts: Vec<Verdict>,
}

/// A target's position, and a mutant's within it.
pub(crate) type Key = (usize, usize);

/// A suite, the code under it, and what is known of each mutant.
pub struct Study<'a> {
    pub(crate) setting: &'a Setting,
    pub(crate) options: &'a Options,
    pub(crate) suite: Stored,
    pub(crate) targets: Vec<Target>,
    pub(crate) pool: Pool,
    /// The files that are not PHP to the parser, each with the cause.
    pub unread: Vec<(String, String)>,
}

/// Most of a large project may be out of the tests' reach, and its trees would fill memory.
fn forget_bodies(node: &mut Node) {
    node.children.retain(|child| !child.is_statement());
    node.children.iter_mut().for_each(forget_bodies);
}

impl<'a> Study<'a> {
    /// Tries every mutant.
    pub fn run(
        setting: &'a Setting,
        options: &'a Options,
        progress: &dyn Progress,
    ) -> Result<Self> {
        Self::of(setting.suite()?, setting, options, progress)
    }

    /// The same on these observations alone.
    pub(crate) fn of(
        suite: Stored,
        setting: &'a Setting,
        options: &'a Options,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let entries: Vec<&Entry> = suite.fixtures.values().flatten().collect();
        let covered = coverage::of(setting, &suite.plan, &entries, progress)?;
        let mut failures =
            entries.iter().zip(&covered).filter_map(|(it, ran)| Some((it, ran.failure.as_ref()?)));
        if let Some((entry, failure)) = failures.next() {
            let (function, cause) = (entry.function().into(), failure.lines().join("; "));
            return Err(AlreadyRed { failing: 1 + failures.count(), function, cause }.into());
        }
        let mut pool = Pool::new(&setting.root, options.files.keys())?;
        for (entry, covered) in entries.iter().zip(covered) {
            pool.add(entry, &covered.coverage)?;
        }
        let mut study =
            Self { setting, options, suite, targets: Vec::new(), pool, unread: Vec::new() };
        progress.start("Making mutants", options.files.len());
        for (path, lines) in &options.files {
            study.add_target(path, lines.as_deref());
            progress.advance();
        }
        let keys = study.keys().collect();
        let verdicts = Trials::new(&study)?.run(keys, |key| study.reaching(key), progress)?;
        study.settle(verdicts);
        Ok(study)
    }

    fn add_target(&mut self, path: &str, lines: Option<&[RangeInclusive<u32>]>) {
        let mut source = Source::read(&self.setting.root.join(path)).unwrap_or_else(|error| {
            self.unread.push((path.into(), error.to_string()));
            Source::parse(Vec::new()).expect("an empty file is PHP")
        });
        let (mut mutants, file) = (mutant::all(path, &source), self.targets.len());
        // Code outside functions counts only in scripts and templates that whole requests run.
        let is_outside = |mutant: &Mutant| mutant.function.is_empty() && mutant.unit.is_none();
        let is_run = mutants
            .iter()
            .any(|it| is_outside(it) && !self.pool.reaching(file, &it.reach).is_empty());
        mutants.retain(|mutant| {
            let (first, last) = source.lines(&mutant.span);
            (is_run || !is_outside(mutant))
                && self.options.shard.is_none_or(|shard| shard.holds(&mutant.id))
                && lines.is_none_or(|lines| {
                    lines.iter().any(|it| *it.start() <= last && first <= *it.end())
                })
        });
        if !self.pool.enters(file) {
            forget_bodies(&mut source.tree);
        }
        let verdicts = vec![Verdict::default(); mutants.len()];
        self.targets.push(Target { path: path.into(), source, mutants, verdicts });
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = Key> {
        let targets = self.targets.iter().enumerate();
        targets.flat_map(|(file, target)| (0..target.mutants.len()).map(move |index| (file, index)))
    }

    pub(crate) fn mutant(&self, (file, index): Key) -> &Mutant {
        &self.targets[file].mutants[index]
    }

    pub(crate) fn verdict(&self, (file, index): Key) -> &Verdict {
        &self.targets[file].verdicts[index]
    }

    /// The cases that run a mutant's lines.
    pub(crate) fn reaching(&self, key: Key) -> Vec<usize> {
        self.pool.reaching(key.0, &self.mutant(key).reach)
    }

    pub(crate) fn settle(&mut self, verdicts: impl IntoIterator<Item = (Key, Verdict)>) {
        verdicts
            .into_iter()
            .for_each(|((file, index), verdict)| self.targets[file].verdicts[index] = verdict);
    }
}
