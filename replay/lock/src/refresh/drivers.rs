//! Tells failing stories anew from today's driver, where that has followed a change and gets the same results.

use super::alignment::Today;
use crate::probe::Prober;
use crate::select::Candidate;
use crate::stories::{self, Options, Part, Run};
use anyhow::Result;
use asis_observation::Observation;
use asis_suite::Boot;
use asis_worker::jobs::KnownFiles;
use asis_worker::{Progress, Project, Setup};
use std::collections::HashSet;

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

/// What they show besides the outcomes of their calls: warnings, and what destructors and loading print or assign.
fn side_effects<'a>(all: impl IntoIterator<Item = &'a Observation>) -> HashSet<String> {
    let mut found = HashSet::new();
    for Observation { outcome, steps, .. } in all {
        found.extend(outcome.warnings.iter().map(|it| format!("{it:?}")));
        let loads = steps.iter().filter(|it| it.is_load()).map(|it| &it.outcome);
        let shown = loads.chain((!steps.is_empty()).then_some(outcome));
        let shown = shown.filter(|it| !it.printed.is_empty() || !it.state_changes.is_empty());
        found.extend(shown.map(|it| format!("{:?} {:?}", it.printed, it.state_changes)));
    }
    found
}

/// New stories that show all that the `failing` ones did, if the runs give such. The `locked` include those.
pub fn retell(
    prober: &Prober,
    runs: &[Run],
    (failing, locked): (&[&Observation], &[&Observation]),
    options: &Options,
    progress: &dyn Progress,
) -> Result<Option<Vec<Candidate>>> {
    let (today, mut steps) = (Vec::from_iter(runs.iter().map(Today::of)), HashSet::new());
    for old in failing {
        let repeat = |(run, today): (usize, &Today)| Some((run, today.repeat(old)?));
        // A story's effects are on no tape of today's, so nothing would compare them.
        match today.iter().enumerate().find_map(repeat).filter(|_| old.tape.is_empty()) {
            Some((run, part)) => steps.extend(part.into_iter().map(|it| (run, it))),
            None => return Ok(None),
        }
    }
    let mut parts: Vec<(usize, Part)> = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        let is_wanted = |part: &Part| part.iter().any(|&it| steps.contains(&(index, it)));
        parts.extend(run.components().into_iter().filter(is_wanted).map(|part| (index, part)));
    }
    let new = stories::candidates(prober, runs, parts, options, progress)?.candidates;
    let told = Vec::from_iter(new.iter().map(|it| it.packed.unpack()));
    let prints = HashSet::<_>::from_iter(told.iter().flat_map(Observation::step_prints));
    let effects = side_effects(&told);
    let is_whole = steps.iter().all(|&(run, it)| prints.contains(&runs[run].step(it).prints()))
        && side_effects(failing.iter().copied()).is_subset(&effects)
        && effects.is_subset(&side_effects(locked.iter().copied()));
    Ok(is_whole.then_some(new))
}
