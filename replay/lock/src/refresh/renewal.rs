//! Carves new inner observations out of the outer ones that hold.

use super::{Options, Report};
use crate::boot;
use crate::carve::{Carver, Outer};
use crate::corpus::{self, Corpus};
use crate::files::Files;
use crate::points::PointMap;
use crate::probe::Prober;
use crate::protect::Protector;
use crate::select::{Budget, Candidate};
use crate::trial::Trial;
use anyhow::Result;
use asis_observation::{Fixtures, Observation};
use asis_suite::Boot;
use asis_tracer::model::LoadCause;
use asis_worker::{Progress, Project, Setup, Worker};
use std::collections::BTreeSet;

/// New observations for the functions of the `dropped` ones, and for those that have none.
pub fn renew(
    project: &Project,
    boot: &mut Boot,
    kept: &Fixtures,
    (dropped, mut retold): (&[&Observation], Vec<Candidate>),
    options: &Options,
    report: &mut Report,
    progress: &dyn Progress,
) -> Result<Fixtures> {
    retold.retain(|new| {
        kept.get(&new.function).is_none_or(|all| all.iter().all(|it| it.id != new.id))
    });
    let has_caches = boot.has_caches();
    let candidate = |it: &Observation| {
        let mut candidate = Candidate::new(it, &[]);
        candidate.is_locked = true;
        candidate.makes_cache =
            has_caches && dropped.iter().any(|inner| inner.within() == Some(&it.id));
        candidate
    };
    let mut held =
        Vec::from_iter(kept.values().flatten().filter(|it| it.is_outer()).map(candidate));
    held.append(&mut retold);
    let outers = Vec::from_iter(held.iter().map(|it| Outer::of(it, boot)));
    let detector = project.privacy.detector();
    kept.values().flatten().filter(|it| it.is_sealed()).for_each(|it| detector.learn(it));
    let mut carver = Carver::new(project, &options.carving, &outers);
    let survey = |carver: &mut Carver, session: &_| carver.survey(boot, Some(session), progress);
    let mut corpus = carver.recording(1 << 10, Some(&detector), survey)?;
    project.privacy.fix_stand_ins()?;
    // Replay has loaded asis's own files too, and copies of the world's.
    corpus.sources.retain(|it| {
        it.file.first() != Some(&b'/') && matches!(it.cause, LoadCause::Autoloaded(_))
    });
    let files = Files::settle(project, &corpus, &options.files, boot.layout(false))?;

    let has_inner = |name: &str| {
        kept.get(name).is_some_and(|all| all.iter().any(|it| !(it.is_story() && it.is_outer())))
    };
    let outdated =
        BTreeSet::from_iter(dropped.iter().filter(|it| !it.is_request()).map(|it| it.function()));
    let is_asked_for = |name: &str| {
        options.only.is_empty() || options.only.iter().any(|it| corpus::names(it, name))
    };
    let is_wanted = |name: &&String| {
        outdated.contains(name.as_str()) || (!has_inner(name) && is_asked_for(name))
    };
    let public = corpus.functions.iter().filter(|it| {
        it.1.is_public()
            && !files.is_replaced(&asis_observation::Text::display(&it.1.function.file))
    });
    let wanted = BTreeSet::from_iter(public.map(|it| it.0).filter(is_wanted).map(String::as_str));
    let today = loading_all(project, boot, &corpus, &wanted, &files)?;

    let map = &PointMap::new(&project.root, &corpus);
    let prober = Prober { project, boot: &today, map, files: &files, php: None, outers: &[] };
    let carved = carver.candidates(&prober, &[], |name| wanted.contains(name), progress)?;
    let budget =
        Budget { tests_per_function: options.tests_per_function, bytes: options.max_fixture_bytes };
    let (refusals, changed) = Default::default();
    let mut trial =
        Trial { project, boot: &today, budget, testing: None, candidates: held, refusals, changed };
    if carved.values().any(|it| !it.candidates.is_empty()) {
        trial.candidates.extend(inner(&prober, kept)?);
    }
    let mut protector = Protector::new(&detector, project, &today)?;
    trial.add(carved, kept, &protector);
    let added = trial.choose(&mut protector, progress)?;

    let viewer = detector.viewer()?;
    for name in
        outdated.into_iter().filter(|it| !kept.contains_key(*it) && !added.contains_key(*it))
    {
        match trial.refusals.get(name).and_then(|it| it.first()).filter(|_| wanted.contains(name)) {
            Some(refusal) => {
                let mut detail = refusal.detail.clone();
                viewer.conceal(&mut detail, true);
                report
                    .untested_functions
                    .insert(name.into(), format!("{}: {detail}", refusal.reason.meaning()));
            }
            None => report.gone_functions.push(name.into()),
        }
    }
    drop(trial);
    if added.values().flatten().any(|it| !it.is_request()) {
        *boot = today;
    }
    Ok(added)
}

/// A boot that also defines the `wanted` functions, where it can.
fn loading_all(
    project: &Project,
    boot: &Boot,
    corpus: &Corpus,
    wanted: &BTreeSet<&str>,
    files: &Files,
) -> Result<Boot> {
    let functions = wanted.iter().copied().collect();
    let mut worker = project.worker(Setup::for_unwatched_calls(boot));
    if wanted.is_empty() || worker.ask(&asis_worker::jobs::Undefined { functions })?.is_empty() {
        return Ok(boot.clone());
    }
    let needs = boot::Needs {
        corpus,
        bootstrap: None,
        earlier: boot,
        locked: Vec::new(),
        is_asked_for: &|_| false,
        files: Some(files),
    };
    let Boot { steps, classes, .. } = boot::find(project, &needs)?.boot;
    Ok(Boot { steps, classes, ..boot.clone() })
}

/// The inner observations that stay, with the code that they run.
fn inner(prober: &Prober, kept: &Fixtures) -> Result<Vec<Candidate>> {
    let jobs = kept.values().map(|all| Vec::from_iter(all.iter().filter(|it| !it.is_outer())));
    let work = |worker: &mut Worker, all: Vec<&Observation>| prober.locked(worker, &all);
    let jobs = jobs.filter(|it| !it.is_empty()).collect();
    let held = prober.project.share(&Setup::for_calls(prober.boot), jobs, work)?;
    let locked = |mut it: Candidate| {
        it.is_locked = true;
        it
    };
    Ok(held.into_iter().flatten().flatten().map(locked).collect())
}
