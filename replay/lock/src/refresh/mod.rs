//! Carves inner observations anew from their outer ones, on today's code, once all of those hold.

mod alignment;
mod drivers;
mod loading;
mod renewal;

use crate::corpus::Corpus;
use crate::files::Files;
use crate::points::PointMap;
use crate::probe::Prober;
use crate::select::Candidate;
use crate::{Carving, FileRules, stories};
use anyhow::Result;
use asis_observation::{Observation, describe};
use asis_source::BadInput;
use asis_suite::{Boot, Stored};
use asis_worker::{Failure, Progress, Project, Runner};
use serde::Serialize;
use std::collections::{BTreeMap, HashSet};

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
        if !outgrown.is_empty()
            && let Some(new) =
                retell(project, &following, &runs, (&outgrown, &all), options, progress)?
        {
            (report.retold_stories, retold, boot) = (outgrown.len(), new, following);
        }
    }
    if report.retold_stories == 0 {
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
    let added = renewal::renew(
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
