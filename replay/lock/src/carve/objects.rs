//! Tells calls on objects within a driver's stories as stories of their own: `new`, what changed the object, and
//! the call. They are inner tests that a person can read.

use super::{Outer, batches};
use crate::probe::{self, Prober};
use crate::select::{Candidate, is_empty};
use anyhow::Result;
use asis_observation::{Observation, Standing};
use asis_tracer::model::FunctionKind;
use asis_worker::jobs::Follow;
use asis_worker::{Setup, Worker};
use std::collections::{BTreeMap, HashSet};

/// So many of a function's stories are tried.
const MOST_STORIES: usize = 32;

/// Those that hold and read as PHP.
pub fn stories(
    prober: &Prober,
    outers: &[Outer],
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<Candidate>> {
    let mut functions = prober.files.corpus.functions.values();
    if !functions.any(|it| it.function.kind == FunctionKind::Constructor) {
        return Ok(Vec::new());
    }
    let jobs =
        batches(outers.iter().filter(|it| it.is_story || !it.is_request), |it| it.is_request);
    let follow = |worker: &mut Worker, batch: Vec<&Outer>| {
        let told =
            worker.ask(&Follow { outers: &Vec::from_iter(batch.iter().map(|it| &it.packed)) })?;
        let mut stories = Vec::new();
        for (outer, all) in batch.into_iter().zip(told).filter(|it| !it.1.is_empty()) {
            let state = outer.packed.unpack().given.state.ambient();
            stories.extend(all.into_iter().filter_map(|steps| {
                let story = Observation::story(
                    steps.last()?.callee.clone(),
                    None,
                    state.clone(),
                    steps,
                    Vec::new(),
                );
                Some(Observation { standing: Standing::Within(outer.id.clone()), ..story })
            }));
        }
        Ok(stories)
    };
    let (mut ids, mut by_function) = (HashSet::new(), BTreeMap::<_, Vec<_>>::new());
    for story in
        prober.project.share(&Setup::for_requests(prober.boot), jobs, follow)?.into_iter().flatten()
    {
        if is_wanted(story.function())
            && asis_suite::reads_as_php(&story)
            && ids.insert(story.id.clone())
        {
            by_function.entry(story.function().to_owned()).or_default().push(story);
        }
    }
    let hold = |worker: &mut Worker, mut stories: Vec<Observation>| {
        stories.sort_by_key(|it| {
            (it.steps.last().is_some_and(|it| is_empty(it.outcome.output())), it.steps.len())
        });
        stories.truncate(MOST_STORIES);
        let verdicts =
            probe::probe(worker, &Vec::from_iter(stories.iter().map(Observation::pack)))?;
        let held = stories
            .iter()
            .zip(verdicts)
            .filter(|(_, it)| it.holds() && it.amendment.is_empty() && !it.usage.has_destructors());
        Ok(Vec::from_iter(held.map(|(it, verdict)| {
            Candidate::new(it, &prober.map.points(&verdict.coverage, it.function()))
        })))
    };
    let jobs = by_function.into_values().collect();
    Ok(prober
        .project
        .share(&Setup::for_calls(prober.boot), jobs, hold)?
        .into_iter()
        .flatten()
        .collect())
}
