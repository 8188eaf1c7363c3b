//! Whether anyone outside would notice a failure. Only an outer observation can tell.

use super::cache::{Cache, Record};
use super::cases::{self, BatchSource};
use super::report::Failed;
use anyhow::Result;
use asis_worker::{BatchResult, FailureKind, Progress, Runner, Watch};
use serde::Serialize;
use std::collections::{BTreeSet, HashMap};

/// The gravest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Visibility {
    /// An outer observation fails: this one, or the one that it was carved from.
    Visible,
    /// No outer observation can tell, so a person must.
    Unknown,
    /// The outer observation that it was carved from holds.
    Internal,
}

impl Visibility {
    /// Of an observation that fails. `outer_holds` is None unless it names an outer one that is
    /// in the suite and has been judged.
    pub fn of(is_outer: bool, outer_holds: Option<bool>) -> Self {
        match (is_outer, outer_holds) {
            (true, _) | (_, Some(false)) => Self::Visible,
            (false, Some(true)) => Self::Internal,
            (false, None) => Self::Unknown,
        }
    }
}

/// For each outer observation that has been judged, by its id, whether it holds.
#[derive(Default)]
pub struct Outers(HashMap<String, bool>);

impl Outers {
    pub fn learn(&mut self, cache: &Cache, cases: &[BatchSource], runs: &[BatchResult]) {
        for (case, ran) in cases.iter().zip(runs) {
            let (file, index) = case.place();
            let outers = &cache.records[&file][index].outers;
            for (id, verdict) in case.ids.iter().zip(&ran.verdicts) {
                if outers.contains(id) && !verdict.is(FailureKind::NoKey) {
                    *self.0.entry(id.clone()).or_insert(true) &= verdict.holds();
                }
            }
        }
    }

    /// Replays those that `failures` name and that the check has left out, as `--only` does.
    pub fn complete<'a>(
        &mut self,
        runner: &Runner,
        cache: &mut Cache,
        fixtures: &[String],
        failures: impl Iterator<Item = &'a Failed>,
        opens_sealed: bool,
        progress: &dyn Progress,
    ) -> Result<()> {
        let named = failures.filter_map(|it| it.within.as_ref());
        let lacking = BTreeSet::from_iter(named.filter(|id| !self.0.contains_key(*id)));
        let is_due = |record: &Record| {
            (opens_sealed || !record.is_sealed)
                && record.outers.iter().any(|it| lacking.contains(it))
        };
        let (cases, batches) = cases::read(runner.project, cache, fixtures, is_due)?;
        if !batches.is_empty() {
            progress.start("Replaying the requests and callers", batches.len());
            let runner = Runner { watch: Watch::Nothing, fails_fast: false, idle: None, ..*runner };
            self.learn(cache, &cases, &runner.run(&batches, progress)?.batches);
        }
        Ok(())
    }

    pub fn visibility(&self, failed: &Failed) -> Visibility {
        let outer_holds = failed.within.as_ref().and_then(|id| self.0.get(id)).copied();
        match failed.failure.kind {
            FailureKind::NoKey => Visibility::Unknown,
            _ => Visibility::of(failed.outer, outer_holds),
        }
    }
}
