//! Carves inner observations anew from their outer ones, on today's code, once all of those hold.

mod alignment;
mod drivers;
mod loading;

use crate::carve::{Carver, Outer};
use crate::corpus::{self, Corpus};
use crate::files::Files;
use crate::points::PointMap;
use crate::probe::Prober;
use crate::protect::Protector;
use crate::select::{Budget, Candidate};
use crate::trial::Trial;
use crate::{Carving, FileRules, boot, stories};
use anyhow::Result;
use asis_observation::{Fixtures, Observation, describe};
use asis_source::BadInput;
use asis_suite::{Boot, Stored};
use asis_tracer::model::LoadCause;
use asis_worker::{Failure, Progress, Project, Runner, Setup, Worker};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet, HashSet};

pub struct Options {
    /// Patterns for the functions that may get their first tests. Empty means every function.
    pub only: Vec<String>,
    pub tests_per_function: usize,
    pub max_fixture_bytes: usize,
    /// Its filter admits the project's own code.
    pub carving: Carving,
    pub files: FileRules,
    /// The traced PHP files, from the root.
    pub sources: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct Report {
    /// Outer observations that fail. With any, nothing is written.
    pub visible: Vec<Obstacle>,
    /// The same for inner ones that no outer one vouches for.
    pub unvouched: Vec<Obstacle>,
    /// Inner observations that were out of date, and stories that a driver has outgrown.
    pub dropped: usize,
    pub added: usize,
    pub retold_stories: usize,
    /// Functions that get their first tests.
    pub new_functions: Vec<String>,
    /// Those that no outer observation calls any more.
    pub gone_functions: Vec<String>,
    /// Those that are still called, and of which no carved call holds. Each comes with the reason.
    pub untested_functions: BTreeMap<String, String>,
    pub loading_changed: bool,
}

#[derive(Serialize)]
pub struct Obstacle {
    pub function: String,
    pub id: String,
    pub call: String,
    pub differences: Vec<String>,
}

impl Report {
    pub fn is_refused(&self) -> bool {
        !self.visible.is_empty() || !self.unvouched.is_empty()
    }

    pub fn has_work(&self) -> bool {
        self.dropped + self.added > 0 || self.loading_changed
    }
}

type Failing<'a> = Vec<(&'a Observation, Failure)>;

fn obstacles(failing: &Failing) -> Vec<Obstacle> {
    let obstacle = |(it, failure): &(&Observation, Failure)| Obstacle {
        function: it.function().into(),
        id: it.id.clone(),
        call: describe::call(it),
        differences: failure.lines(),
    };
    failing.iter().map(obstacle).collect()
}

fn failing<'a>(
    project: &Project,
    boot: &Boot,
    all: &[&'a Observation],
    progress: &dyn Progress,
) -> Result<Failing<'a>> {
    let verdicts = Runner::new(project, boot).judge(all, progress)?;
    Ok(all.iter().zip(verdicts).filter_map(|(it, verdict)| Some((*it, verdict.failure?))).collect())
}

/// The suite as it is to be saved, unless the report refuses.
pub fn run(
    project: &Project,
    options: &Options,
    progress: &dyn Progress,
) -> Result<(Stored, Report)> {
    let mut stored = project.suite()?;
    if stored.fixtures.values().flatten().any(Observation::is_stub) {
        let advice = "Give its key in ASIS_KEY, or have your own added with `asis key add`";
        return Err(
            BadInput(format!("no key here opens the suite's sealed fixtures. {advice}")).into()
        );
    }
    let (mut report, locked) = (Report::default(), stored.fixtures.clone());
    let all = Vec::from_iter(locked.values().flatten());
    let mut boot = stored.boot.clone();
    let mut failed = failing(project, &boot, &all, progress)?;
    let reload = |today: Boot, failed: &mut Failing<'_>, boot: &mut Boot| -> Result<()> {
        if !failed.is_empty() && today != *boot {
            let again =
                failing(project, &today, &Vec::from_iter(failed.iter().map(|it| it.0)), progress)?;
            let has_helped =
                again.len() < failed.len() || again.iter().zip(&*failed).any(|(a, b)| a.1 != b.1);
            (*boot, *failed) =
                if has_helped { (today, again) } else { (boot.clone(), std::mem::take(failed)) };
        }
        Ok(())
    };
    reload(loading::mended(&boot, &project.root, &options.sources), &mut failed, &mut boot)?;

    let is_of_driver = |it: &Observation| it.is_story() || (it.is_outer() && !it.is_request());
    let mut retold = Vec::new();
    if failed.iter().any(|it| it.0.is_outer())
        && failed.iter().all(|it| !it.0.is_outer() || is_of_driver(it.0))
    {
        let runs = drivers::run_today(project, &boot, &options.sources)?;
        let loads = runs.iter().flat_map(stories::Run::loads);
        let following = loading::following(&boot, loads);
        reload(following.clone(), &mut failed, &mut boot)?;
        let outgrown = Vec::from_iter(failed.iter().map(|it| it.0).filter(|it| it.is_outer()));
        if !outgrown.is_empty() {
            match retell(project, &following, &runs, (&outgrown, &all), options, progress)? {
                Some(new) => {
                    (report.retold_stories, retold, boot) = (outgrown.len(), new, following)
                }
                None => {
                    report.visible =
                        obstacles(&failed.extract_if(.., |it| it.0.is_outer()).collect())
                }
            }
        }
    } else {
        report.visible = obstacles(&failed.extract_if(.., |it| it.0.is_outer()).collect());
    }
    let outers =
        HashSet::<&str>::from_iter(all.iter().filter(|it| it.is_outer()).map(|it| &*it.id));
    let is_unvouched =
        |it: &Observation| !it.is_outer() && it.within().is_none_or(|id| !outers.contains(id));
    report.unvouched = obstacles(&failed.extract_if(.., |it| is_unvouched(it.0)).collect());
    if report.is_refused() {
        return Ok((stored, report));
    }

    let mut outdated = HashSet::<&str>::from_iter(failed.iter().map(|it| &*it.0.id));
    // What lay within a story that is told anew has nothing to vouch for it any more.
    let orphans =
        Vec::from_iter(all.iter().filter(|it| it.within().is_some_and(|id| outdated.contains(id))));
    outdated.extend(orphans.iter().map(|it| &*it.id));
    stored.fixtures.values_mut().for_each(|all| all.retain(|it| !outdated.contains(&*it.id)));
    stored.fixtures.retain(|_, all| !all.is_empty());
    report.dropped = outdated.len();
    let dropped = Vec::from_iter(all.iter().copied().filter(|it| outdated.contains(&*it.id)));
    let added = renew(
        project,
        &mut boot,
        &stored.fixtures,
        (&dropped, retold),
        options,
        &mut report,
        progress,
    )?;
    report.added = added.values().map(Vec::len).sum();
    report.new_functions = added.keys().filter(|it| !locked.contains_key(*it)).cloned().collect();
    added.into_iter().for_each(|(name, new)| stored.fixtures.entry(name).or_default().extend(new));
    report.loading_changed = boot != stored.boot;
    stored.boot = boot;
    Ok((stored, report))
}

fn retell(
    project: &Project,
    boot: &Boot,
    runs: &[stories::Run],
    (outgrown, locked): (&[&Observation], &[&Observation]),
    options: &Options,
    progress: &dyn Progress,
) -> Result<Option<Vec<Candidate>>> {
    let corpus = Corpus::default();
    let files = Files::settle(project, &corpus, &options.files, boot.layout(false))?;
    let map = &PointMap::new(&project.root, &corpus);
    let prober = Prober { project, boot, map, files: &files, php: None, outers: &[] };
    let telling = stories::Options {
        bytes: options.max_fixture_bytes / stories::SHARE,
        tests_per_function: options.tests_per_function,
        is_wanted: &|_| true,
        is_plain: outgrown.iter().all(|it| !it.needs_extension()),
        locked: Vec::new(),
        is_form_of: &|_, _| false,
    };
    drivers::retell(&prober, runs, (outgrown, locked), &telling, progress)
}

/// New observations for the functions of the `dropped` ones, and for those that have none.
fn renew(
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
    let has_caches = boot.files.as_ref().is_some_and(|it| !it.caches.is_empty());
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
    let mut worker = project.worker(Setup { loads_code: true, ..Setup::for_requests(boot) });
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
