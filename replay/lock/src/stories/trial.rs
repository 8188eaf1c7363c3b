//! Replays stories, to learn which hold.

use super::arrange;
use super::run::{Part, Run};
use crate::probe::{self, Prober};
use anyhow::Result;
use asis_observation::{Observation, Packed};
use asis_worker::jobs::ProbeStory;
use asis_worker::{Progress, Setup, Verdict, Worker};

/// So many stories share a fork.
const BATCH: usize = 64;
/// A story with a process of its own is tried so often without the steps that have failed.
const SIFTINGS: usize = 6;

fn completed(story: Observation, verdict: Verdict) -> Option<Observation> {
    let Verdict { failure, amendment, usage, .. } = verdict;
    failure.is_none().then(|| story.amended(amendment).with_destructors(&usage))
}

/// Each story as it holds where other tests run, if it does.
pub fn shared(
    prober: &Prober,
    stories: &[&Observation],
    progress: &dyn Progress,
) -> Result<Vec<Option<Observation>>> {
    let batches = Vec::from_iter(stories.chunks(BATCH));
    progress.start("Replaying stories", batches.len());
    let work = |worker: &mut Worker, batch: &[&Observation]| {
        let verdicts = probe::probe(worker, &Vec::from_iter(batch.iter().map(|it| it.pack())))?;
        progress.advance();
        Ok(Vec::from_iter(
            batch.iter().zip(verdicts).map(|(it, verdict)| completed((*it).clone(), verdict)),
        ))
    };
    let setup = Setup::for_unwatched_calls(prober.boot);
    Ok(prober.project.share(&setup, batches, work)?.into_iter().flatten().collect())
}

/// For each, whether it holds as it stands.
pub fn confirmed(prober: &Prober, all: &[Packed]) -> Result<Vec<bool>> {
    let work =
        |worker: &mut Worker, batch: &[Packed]| probe::confirm(worker, &Vec::from_iter(batch));
    let setup = Setup::for_unwatched_calls(prober.boot);
    let verdicts = prober.project.share(&setup, all.chunks(BATCH).collect(), work)?;
    Ok(verdicts.iter().flatten().map(Verdict::holds).collect())
}

/// A story of as many of the steps as hold in a process of their own, and fit the budget.
pub fn with_process(
    worker: &mut Worker,
    run: &Run,
    mut part: Part,
    budget: usize,
) -> Result<Option<(Observation, Part)>> {
    for round in 0..=SIFTINGS {
        part = run.closed(part);
        if part.is_empty() {
            break;
        }
        let mut story = run.story_with_process(&part);
        while let bytes = arrange::size(&story)
            && bytes > budget
            && part.len() > 1
        {
            part.truncate((part.len() * budget / bytes).clamp(1, part.len() - 1));
            story = run.story_with_process(&part);
        }
        let mut verdict = worker.ask(&ProbeStory { observation: &story })?;
        if let Some(root) = run.recorded.root.as_deref().filter(|_| !verdict.holds()) {
            let rooted = story.rooted_at(Some(root));
            let there = worker.ask(&ProbeStory { observation: &rooted })?;
            (story, verdict) = if there.holds() { (rooted, there) } else { (story, verdict) };
        }
        let failed = std::mem::take(&mut verdict.failed_steps);
        if let Some(story) = completed(story, verdict) {
            return Ok(Some((story, part)));
        }
        match failed.first() {
            None => break,
            Some(&first) if round + 2 >= SIFTINGS => part.truncate(first),
            // A function that fails once most likely fails again, for the same reason.
            Some(_) => {
                let callees = Vec::from_iter(failed.iter().map(|&it| &run.step(part[it]).callee));
                let failed = Vec::from_iter(failed.iter().map(|&it| part[it]));
                let is_suspect = |it: usize| {
                    round > 0
                        && it > failed[0]
                        && !run.step(it).is_load()
                        && callees.contains(&&run.step(it).callee)
                };
                part.retain(|it| !failed.contains(it) && !is_suspect(*it));
            }
        }
    }
    Ok(None)
}
