//! Tells failing stories anew from today's driver, where that has followed a change and gets the same results.

use crate::probe::Prober;
use crate::select::Candidate;
use crate::stories::{self, Options, Part, Run};
use anyhow::Result;
use asis_observation::Observation;
use asis_suite::Boot;
use asis_worker::jobs::KnownFiles;
use asis_worker::{Progress, Project, Setup};
use std::collections::HashMap;

type Print = (Vec<u64>, u64);

/// The runs of those drivers that are in the checkout, and need nothing from outside.
pub fn run_today(project: &Project, boot: &Boot, sources: &[String]) -> Result<Vec<Run>> {
    let loadable = sources.iter().chain(boot.steps.iter().map(|it| &it.file));
    let loadable = loadable.filter(|it| !boot.told_by.contains(*it)).cloned().collect();
    let files = KnownFiles { loadable, autoloaded: boot.classes.values().cloned().collect() };
    let (mut worker, mut runs) = (project.worker(Setup::for_requests(boot)), Vec::new());
    for script in &boot.told_by {
        if let Ok(source) = std::fs::read(project.root.join(script)) {
            runs.extend(stories::tell(&mut worker, script, &source, None, &files)?);
        }
    }
    Ok(runs)
}

/// Whether the calls differ only in that one has arguments which the other lacks.
fn corresponds(old: &Print, new: &Print) -> bool {
    let is_within = |few: &[u64], all: &[u64]| few.iter().all(|it| all.contains(it));
    old.1 == new.1 && (is_within(&old.0, &new.0) || is_within(&new.0, &old.0))
}

/// The calls of an outer observation. How the code is loaded is up to the driver.
fn calls(of: &Observation) -> Vec<Print> {
    let is_load = |position: usize| of.steps.get(position).is_some_and(|it| it.is_load());
    let all = of.step_prints().into_iter().enumerate();
    all.filter(|(position, _)| !is_load(*position)).map(|it| it.1).collect()
}

/// Whether `new` has a call for each of `old`, with the same outcome.
fn repeats<'a>(old: &Observation, new: impl Iterator<Item = &'a Print>) -> bool {
    let mut by_outcome: HashMap<u64, Vec<&Print>> = HashMap::new();
    new.for_each(|it| by_outcome.entry(it.1).or_default().push(it));
    let calls = calls(old);
    let is_there = |old: &Print| {
        by_outcome.get(&old.1).is_some_and(|all| all.iter().any(|it| corresponds(old, it)))
    };
    !calls.is_empty() && calls.iter().all(is_there)
}

/// New stories that show all that the `failing` ones did, if the runs give such.
pub fn retell(
    prober: &Prober,
    runs: &[Run],
    failing: &[&Observation],
    options: &Options,
    progress: &dyn Progress,
) -> Result<Option<Vec<Candidate>>> {
    let old = Vec::from_iter(failing.iter().flat_map(|it| calls(it)));
    let mut parts: Vec<(usize, Part)> = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        let is_old = |&it: &usize| {
            let print = run.step(it).prints();
            old.iter().any(|old| corresponds(old, &print))
        };
        let wanted = run.components().into_iter().filter(|part| part.iter().any(is_old));
        parts.extend(wanted.map(|part| (index, part)));
    }
    let new = stories::candidates(prober, runs, parts, options, progress)?.candidates;
    let told = Vec::from_iter(new.iter().flat_map(|it| calls(&it.packed.unpack())));
    // A story's effects are on no tape of today's, so nothing would compare them.
    let is_repeated = |old: &&Observation| old.tape.is_empty() && repeats(old, told.iter());
    Ok(failing.iter().all(is_repeated).then_some(new))
}
