//! Adds tests with inputs derived from the recorded ones, where they kill a mutant or run a new branch.
//!
//! `search` runs the rounds. `vary` changes an input, with `hints` from the source and the other
//! observations, and `original` finds what the code does with it.

mod hints;
mod input;
mod original;
mod random;
mod scalars;
mod search;
mod vary;

use crate::mutate::runner::MutantRunner;
use crate::mutate::{MutantResult, MutantStatus, Mutation};
use anyhow::{Result, bail};
use asis_lock::protect::Protector;
use asis_lock::{TestRunner, order};
use asis_observation::{Fixtures, Observation};
use asis_worker::Progress;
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
pub enum StopCause {
    Time,
    Attempts,
    /// Each mutant is dead, out of reach or given up.
    Exhausted,
}

#[derive(Debug, Serialize)]
pub struct Amplified {
    pub new_tests: usize,
    pub attempts: usize,
    pub ended_by: StopCause,
    pub edited_files: Vec<PathBuf>,
}

/// Leaves the mutation with the results of the larger suite, which is written.
pub fn run(
    mutation: &mut Mutation,
    budget: &Budget,
    runner: &TestRunner,
    progress: &dyn Progress,
) -> Result<Amplified> {
    let project = mutation.project;
    let (deadline, mut hints) =
        (Instant::now() + budget.time, hints::Hints::new(&mutation.targets));
    let mut search = search::Search::new(mutation, &mut hints, budget.seed)?;
    progress.start("Deriving inputs", budget.attempts);
    let ended_by = loop {
        let before = search.attempts;
        if before >= budget.attempts {
            break StopCause::Attempts;
        } else if Instant::now() >= deadline {
            break StopCause::Time;
        } else if !search.round(mutation, &mut hints, budget, deadline)? {
            break StopCause::Exhausted;
        }
        (before..search.attempts).for_each(|_| progress.advance());
    };

    let mut new = BTreeMap::new();
    for &case in &search.kept {
        new.insert(case, mutation.case_file.observation(case)?.arranged());
    }
    let detector = project.privacy.detector();
    let are_clear = Protector::new(&detector, project, &mutation.suite.boot)?
        .are_clear(&Vec::from_iter(new.values()))?;
    let mut are_clear = are_clear.into_iter();
    new.retain(|_, _| are_clear.next() == Some(true));
    progress.start("Running the new tests", 0);
    drop_failing(mutation, runner, &mut new)?;
    let is_dropped = |case: usize| search.kept.contains(&case) && !new.contains_key(&case);
    rejudge(mutation, is_dropped, new.keys().copied().collect(), progress)?;
    let new_tests = new.len();
    for observation in new.into_values() {
        mutation.suite.fixtures.entry(observation.function().into()).or_default().push(observation);
    }
    let edited_files = if new_tests == 0 { Vec::new() } else { mutation.suite.save()?.spared };
    Ok(Amplified { new_tests, attempts: search.attempts, ended_by, edited_files })
}

/// The new tests must pass among the old, forwards and backwards, and under the user's framework.
fn drop_failing(
    mutation: &Mutation,
    runner: &TestRunner,
    new: &mut BTreeMap<usize, Observation>,
) -> Result<()> {
    let (project, boot) = (mutation.project, &mutation.suite.boot);
    while !new.is_empty() {
        let old = mutation
            .suite
            .fixtures
            .values()
            .flatten()
            .filter(|observation| !observation.is_request());
        let all: Vec<&Observation> = old.chain(new.values()).collect();
        let packed = Vec::from_iter(all.iter().map(|observation| observation.pack()));
        let failures = order::failures(project, boot, &packed)?;
        let named = |(index, why): (usize, _)| {
            (all[index].function().to_owned(), all[index].id.clone(), why)
        };
        let mut failures = Vec::from_iter(failures.into_iter().map(named));
        if failures.is_empty() {
            let mut fixtures = Fixtures::new();
            new.values()
                .for_each(|it| fixtures.entry(it.function().into()).or_default().push(it.clone()));
            failures = runner.failures(project, boot, &fixtures)?;
        }
        let before = new.len();
        new.retain(|_, observation| failures.iter().all(|(_, id, _)| *id != observation.id));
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
    mutation: &mut Mutation,
    is_dropped: impl Fn(usize) -> bool,
    kept: Vec<usize>,
    progress: &dyn Progress,
) -> Result<()> {
    mutation.case_file.retire(&is_dropped);
    let is_stale = |key: &_| {
        let result = mutation.result(*key);
        result.case.is_some_and(&is_dropped)
            || (result.status == MutantStatus::Survived && mutation.reaching(*key).is_empty())
    };
    let stale =
        Vec::from_iter(mutation.keys().filter(is_stale).map(|key| (key, MutantResult::default())));
    mutation.settle(stale);
    let is_open = |key: &_| {
        matches!(mutation.result(*key).status, MutantStatus::Survived | MutantStatus::Uncovered)
    };
    let cases = |key| {
        let is_untried = |case: &usize| {
            mutation.result(key).status == MutantStatus::Uncovered
                || kept.binary_search(case).is_ok()
        };
        Vec::from_iter(mutation.reaching(key).into_iter().filter(is_untried))
    };
    let results = MutantRunner::new(mutation).run(
        mutation.keys().filter(is_open).collect(),
        cases,
        progress,
    )?;
    mutation.settle(results);
    Ok(())
}
