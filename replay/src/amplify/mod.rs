//! Adds tests with inputs derived from the recorded ones, where they kill a mutant or run a new branch.
//!
//! `search` runs the rounds. `vary` changes an input, with `hints` from the source and the other
//! observations, and `original` finds what the code does with it.

mod dice;
mod given;
mod hints;
mod original;
mod scalars;
mod search;
mod vary;

use crate::Progress;
use crate::fixture::Entry;
use crate::generate::Runner;
use crate::mutate::trial::Trials;
use crate::mutate::{Status, Study, Verdict};
use crate::privacy::Gate;
use crate::verify::{Lab, order};
use anyhow::{Result, bail};
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

pub struct Budget {
    /// For the search. The first scoring and the last check of the tests come on top.
    pub time: Duration,
    pub attempts: usize,
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    Time,
    Attempts,
    /// Each mutant is dead, out of reach or given up.
    Exhausted,
}

#[derive(Debug, Serialize)]
pub struct Amplified {
    pub new_tests: usize,
    pub attempts: usize,
    pub ended_by: Ending,
    pub edited_files: Vec<PathBuf>,
}

/// Leaves the study with the verdicts of the larger suite, which is written.
pub fn run(
    study: &mut Study,
    budget: &Budget,
    runner: &Runner,
    progress: &dyn Progress,
) -> Result<Amplified> {
    let (setting, sinks) = (study.setting, study.suite.plan.ignore_sinks.clone());
    let lab = Lab::new(&setting.php, &setting.root, &sinks, setting.patience)?;
    let (deadline, mut hints) = (Instant::now() + budget.time, hints::Hints::new(&study.targets));
    let mut search = search::Search::new(study, &mut hints, budget.seed)?;
    progress.start("Deriving inputs", budget.attempts);
    let ended_by = loop {
        let before = search.attempts;
        if before >= budget.attempts {
            break Ending::Attempts;
        } else if Instant::now() >= deadline {
            break Ending::Time;
        } else if !search.round(study, &mut hints, &lab, budget, deadline)? {
            break Ending::Exhausted;
        }
        (before..search.attempts).for_each(|_| progress.advance());
    };

    let mut new = BTreeMap::new();
    for &case in &search.kept {
        new.insert(case, study.pool.entry(case)?.arranged());
    }
    let detector = setting.privacy.detector();
    let are_clear =
        Gate::new(&detector, &lab, &study.suite.plan)?.are_clear(&Vec::from_iter(new.values()))?;
    let mut are_clear = are_clear.into_iter();
    new.retain(|_, _| are_clear.next() == Some(true));
    progress.start("Running the new tests", 0);
    drop_failing(study, &lab, runner, &mut new)?;
    let is_dropped = |case: usize| search.kept.contains(&case) && !new.contains_key(&case);
    rejudge(study, is_dropped, new.keys().copied().collect(), progress)?;
    let new_tests = new.len();
    for entry in new.into_values() {
        study.suite.fixtures.entry(entry.function().into()).or_default().push(entry);
    }
    let edited_files = if new_tests == 0 { Vec::new() } else { study.suite.save()?.spared };
    Ok(Amplified { new_tests, attempts: search.attempts, ended_by, edited_files })
}

/// The new tests must pass among the old, forwards and backwards, and under the user's framework.
fn drop_failing(
    study: &Study,
    lab: &Lab,
    runner: &Runner,
    new: &mut BTreeMap<usize, Entry>,
) -> Result<()> {
    let plan = &study.suite.plan;
    while !new.is_empty() {
        let old = study.suite.fixtures.values().flatten().filter(|entry| !entry.is_request());
        let all: Vec<&Entry> = old.chain(new.values()).collect();
        let lines = Vec::from_iter(all.iter().map(|entry| entry.to_json()));
        let failures =
            order::failures(lab, plan, &Vec::from_iter(lines.iter().map(String::as_str)))?;
        let named = |(index, why): (usize, _)| {
            (all[index].function().to_owned(), all[index].id().to_owned(), why)
        };
        let mut failures = Vec::from_iter(failures.into_iter().map(named));
        if failures.is_empty() {
            let mut fixtures: BTreeMap<String, Vec<Entry>> = BTreeMap::new();
            new.values()
                .for_each(|it| fixtures.entry(it.function().into()).or_default().push(it.clone()));
            failures = runner.failures(lab, plan, &fixtures)?;
        }
        let before = new.len();
        new.retain(|_, entry| failures.iter().all(|(_, id, _)| id != entry.id()));
        match failures.first() {
            None => break,
            Some((function, _, why)) if new.len() == before => bail!(
                "a test of {function} fails among the new ones, so nothing was written: {}. Try another --seed",
                why.detail
            ),
            Some(_) => {}
        }
    }
    Ok(())
}

/// Takes back what dropped cases killed, and tries every survivor on all the cases that are kept.
fn rejudge(
    study: &mut Study,
    is_dropped: impl Fn(usize) -> bool,
    kept: Vec<usize>,
    progress: &dyn Progress,
) -> Result<()> {
    study.pool.retire(&is_dropped);
    let is_stale = |key: &_| {
        let verdict = study.verdict(*key);
        verdict.case.is_some_and(&is_dropped)
            || (verdict.status == Status::Survived && study.reaching(*key).is_empty())
    };
    let stale = Vec::from_iter(study.keys().filter(is_stale).map(|key| (key, Verdict::default())));
    study.settle(stale);
    let is_open =
        |key: &_| matches!(study.verdict(*key).status, Status::Survived | Status::Uncovered);
    let cases = |key| {
        let is_untried = |case: &usize| {
            study.verdict(key).status == Status::Uncovered || kept.binary_search(case).is_ok()
        };
        Vec::from_iter(study.reaching(key).into_iter().filter(is_untried))
    };
    let verdicts =
        Trials::new(study)?.run(study.keys().filter(is_open).collect(), cases, progress)?;
    study.settle(verdicts);
    Ok(())
}
