//! `asis check`: choose the observations in question, replay them, and say what changed and why.

mod blame;
mod cache;
mod cases;
mod diff;
pub(crate) mod files;
mod report;
mod together;
mod visibility;

pub use report::{Basis, CheckReport, Failed, Finding, Uncovered};
pub use visibility::Visibility;

use crate::{Shard, coverage};
use anyhow::Result;
use asis_lock::corpus;
use asis_observation::describe;
use asis_source::BadInput;
use asis_source::git::Repository;
use asis_suite::Boot;
use asis_worker::{
    Batch, BatchResult, Coverage, FailureKind, Progress, Project, Runner, Trace, Watch,
};
use cache::{Cache, Record};
use cases::BatchSource;
use diff::Diff;
use std::path::PathBuf;
use visibility::Outers;

/// Waiting out an endless loop that every test runs into would take hours.
const MOST_TIMEOUTS: usize = 4;

#[derive(Default)]
pub struct Options<'a> {
    /// Only what has changed since the last check, or differs from the base.
    pub only_changed: bool,
    /// A git reference. Without one it is `HEAD`, if there is such a thing.
    pub base: Option<String>,
    /// Patterns for [`corpus::names`]. Empty means every function.
    pub only: Vec<String>,
    pub shard: Option<Shard>,
    pub fails_fast: bool,
    /// Leaves the sealed observations out.
    pub only_readable: bool,
    /// Lists a failure once for each edited file that declares something in which it differs.
    pub splits_failures: bool,
    /// Absolute paths that the report is written to, whose changes mean nothing.
    pub reports: Vec<PathBuf>,
    /// Says of a changed file whether its lines ought to be covered. Without it, none is named.
    pub is_traced: Option<&'a (dyn Fn(&str) -> bool + Sync)>,
    /// Hears of the first failure while the rest is still to run. Its visibility is not known yet.
    pub on_first_failure: Option<&'a (dyn Fn(&Failed) + Sync)>,
}

impl Options<'_> {
    fn wants(&self, record: &Record) -> bool {
        let name = record.request.as_ref().unwrap_or(&record.function);
        self.shard.is_none_or(|shard| shard.holds(name))
            && !(self.only_readable && record.is_sealed)
            && (self.only.is_empty()
                || self.only.iter().any(|it| corpus::names(it, &record.function)))
    }
}

/// A number that changes with any file of the project or its fixtures.
pub fn fingerprint(project: &Project, repository: Option<&Repository>, reports: &[PathBuf]) -> u64 {
    let fixtures = files::of_fixtures(project).unwrap_or_default();
    let all = files::of_project(project, repository, reports).into_iter().chain(fixtures);
    // Output that is redirected to a file in the root must not set off the next run.
    let all =
        all.filter(|file| files::is_php(file) || file.contains('/') || file.starts_with(".env"));
    let add = |seed, file: String| {
        let status = files::status(&project.root.join(&file)).unwrap_or_default();
        xxhash_rust::xxh3::xxh3_64_with_seed(file.as_bytes(), seed ^ status)
    };
    all.fold(0, add)
}

pub fn run(project: &Project, options: &Options, progress: &dyn Progress) -> Result<CheckReport> {
    with_boot(project, &asis_suite::read_boot(&project.out)?, options, progress)
}

pub(crate) fn with_boot(
    project: &Project,
    boot: &Boot,
    options: &Options,
    progress: &dyn Progress,
) -> Result<CheckReport> {
    progress.start("Looking for changes", 0);
    project.overlays.clear();
    let repository = match Repository::open(&project.root) {
        Err(error) if options.base.is_some() => return Err(error),
        opened => opened.ok(),
    };
    let reference = options.base.as_deref().unwrap_or("HEAD");
    let diff = match repository.as_ref().map(|it| (it, it.base(reference))) {
        Some((repository, Ok(base))) => Some(Diff::since(project, repository, base)?),
        Some((_, Err(error))) if options.base.is_some() => return Err(error),
        _ => None,
    };
    let fixtures = files::of_fixtures(project)?;
    let mut cache = Cache::read(project, coverage::key(project, boot));
    let mut all_files = files::of_project(project, repository.as_ref(), &options.reports);
    all_files.extend(fixtures.iter().cloned());
    let doubt = cache.refresh(project, all_files);

    let mut edited = diff.as_ref().map(|diff| diff.edited.clone()).unwrap_or_default();
    let is_in_edited_file =
        |place: &&cache::Place| edited.contains(&cache::Place::new(&place.file, ""));
    let suspects =
        cache.numbers_of(edited.iter().chain(cache.places.iter().filter(is_in_edited_file)));
    let doubt = doubt.or(cache.runs_at_boot(&suspects));
    let runs_all = !options.only_changed || doubt.is_some();
    let is_due = |record: &Record| {
        options.wants(record)
            && (runs_all || !record.is_settled || !record.reach.is_disjoint(&suspects))
    };
    let (mut cases, mut batches) = cases::read(project, &mut cache, &fixtures, is_due)?;
    let observations = cache.records.values().flatten().map(|it| it.observations).sum();
    refuse_emptiness(project, &cache, &options.only)?;

    let is_whole = options.only.is_empty() && options.shard.is_none() && !options.only_readable;
    let watching = diff.as_ref().zip(options.is_traced).filter(|_| is_whole);
    let watched = watching.map(|(diff, is_traced)| diff.files().filter(|it| is_traced(it)));
    let watched: Vec<String> = watched.into_iter().flatten().cloned().collect();
    let gained = diff.iter().flat_map(|it| &it.gained).chain(&cache.gained);
    let gained = Vec::from_iter(gained.cloned());
    let runner = Runner {
        gained: &gained,
        watch: Watch::Reach(watched.clone()),
        fails_fast: options.fails_fast,
        most_timeouts: MOST_TIMEOUTS,
        idle: Some(Default::default()),
        ..Runner::new(project, boot)
    };
    // The likeliest to fail go first.
    if options.fails_fast || options.only_changed {
        let mut both: Vec<_> = cases.into_iter().zip(batches).collect();
        let is_edited =
            |name: &String| edited.iter().chain(&cache.edited).any(|it| it.name == *name);
        both.sort_by_cached_key(|(case, _)| {
            !cache.records[&case.file].iter().any(|it| is_edited(&it.function))
        });
        (cases, batches) = both.into_iter().unzip();
    }
    progress.start("Replaying", batches.len());
    let tell = |position: usize, ran: &BatchResult| {
        let (case, batch) = (&cases[position], &batches[position]);
        let (file, index) = case.place();
        let first = failures(case, &cache.records[&file][index].function, batch, ran).next();
        if let (Some(tell), Some(failed), 2..) = (options.on_first_failure, first, batches.len()) {
            tell(&failed);
        }
    };
    let mut run = runner.run_telling(&batches, &tell, progress)?;
    settle(project, &mut cache, &cases, &batches, &run.batches, &run.boot)?;
    let is_cut_short = run.batches.iter().any(|ran| ran.verdicts.is_empty());
    if !is_cut_short {
        let all =
            together::All { cases: &mut cases, batches: &mut batches, runs: &mut run.batches };
        all.disturb(project, &runner, &mut cache, &fixtures, |it| options.wants(it), progress)?;
    }

    let doubt = doubt.filter(|_| options.only_changed);
    let mut report = CheckReport { observations, doubt, is_whole, ..CheckReport::default() };
    let verdicts = || run.batches.iter().flat_map(|ran| &ran.verdicts);
    let lost_coverage =
        [FailureKind::Load, FailureKind::NoKey, FailureKind::Crash, FailureKind::Timeout];
    if let Some((diff, _)) = watching
        && !is_cut_short
        && !verdicts().any(|verdict| lost_coverage.iter().any(|kind| verdict.is(*kind)))
    {
        let coverage = verdicts().map(|it| &it.coverage).chain([&run.boot.coverage]);
        report.uncovered = Some(diff.uncovered(project, &watched, coverage)?);
    }
    let mut outers = Outers::default();
    outers.learn(&cache, &cases, &run.batches);
    let mut failing = Vec::new();
    for ((case, batch), ran) in cases.iter().zip(&batches).zip(run.batches) {
        let record = case.record(&mut cache);
        let failures = tally(&mut report, case, &record.function, batch, ran);
        failing.extend((!failures.is_empty()).then(|| (record.clone(), failures)));
    }
    if !failing.is_empty() {
        let failures = failing.iter().flat_map(|(_, failures)| failures);
        outers.complete(
            &runner,
            &mut cache,
            &fixtures,
            failures,
            !options.only_readable,
            progress,
        )?;
    }
    for failed in failing.iter_mut().flat_map(|(_, failures)| failures) {
        failed.visibility = outers.visibility(failed);
        report.count(failed);
    }
    edited.extend(cache.edited.iter().cloned());
    if failing.is_empty() && !is_cut_short && is_whole {
        cache.edited.clear();
        cache.gained.clear();
    }
    report.findings =
        blame::group(&project.root, &cache, &edited, failing, options.splits_failures);
    cache.write(project);
    Ok(report)
}

/// A run of nothing must not pass for green.
fn refuse_emptiness(project: &Project, cache: &Cache, only: &[String]) -> Result<(), BadInput> {
    let functions = || cache.records.values().flatten().map(|record| &record.function);
    let out = project.out.display();
    if functions().next().is_none() {
        return Err(BadInput(format!("there is no observation in {out}. Run `asis generate`")));
    }
    match only.iter().find(|pattern| !functions().any(|name| corpus::names(pattern, name))) {
        Some(pattern) => Err(BadInput(format!(
            "no locked function matches `{pattern}`. \
             The folders in {out}/observations have their names"
        ))),
        None => Ok(()),
    }
}

/// Enters what each batch reached, and whether it held.
fn settle(
    project: &Project,
    cache: &mut Cache,
    cases: &[BatchSource],
    batches: &[Batch],
    runs: &[BatchResult],
    boot: &Trace,
) -> Result<()> {
    let loaded = runs.iter().flat_map(|ran| &ran.files).chain(&boot.files).map(String::as_str);
    cache.learn(&project.root, loaded)?;
    cache.learn_reads(&project.root, &boot.reads);
    let at_boot = cache.reach(&project.root, &boot.coverage, &boot.files, &[]);
    cache.boot.extend(at_boot);
    for ((case, batch), ran) in cases.iter().zip(batches).zip(runs) {
        let coverage: Coverage = ran.verdicts.iter().map(|it| &it.coverage).collect();
        let reach = cache.reach(&project.root, &coverage, &ran.files, &ran.reads);
        let record = case.record(cache);
        if ran.verdicts.len() == batch.observations.len() && !ran.fails() {
            (record.reach, record.is_settled) = (reach, !cases::is_blind(batch));
        } else if !ran.verdicts.is_empty() {
            record.reach.extend(reach);
            record.is_settled = false;
        }
    }
    Ok(())
}

/// Counts a batch's verdicts, and returns its failures.
fn tally(
    report: &mut CheckReport,
    case: &BatchSource,
    function: &str,
    batch: &Batch,
    ran: BatchResult,
) -> Vec<Failed> {
    report.replayed += ran.verdicts.len();
    report.not_run += batch.observations.len() - ran.verdicts.len();
    let held = case.ids.iter().zip(&ran.verdicts).filter(|(_, verdict)| verdict.holds());
    report.held.extend(held.map(|(id, _)| (function.to_owned(), id.clone())));
    failures(case, function, batch, &ran).collect()
}

fn failures(
    case: &BatchSource,
    function: &str,
    batch: &Batch,
    ran: &BatchResult,
) -> impl Iterator<Item = Failed> {
    let all = case.ids.iter().zip(&batch.observations).zip(&ran.verdicts);
    all.filter_map(move |((id, packed), verdict)| {
        let (failure, observation) = (verdict.failure.clone()?, packed.unpack());
        Some(Failed {
            function: function.to_owned(),
            id: id.clone(),
            call: describe::call(&observation),
            fixture: case.file.clone(),
            visibility: Visibility::Unknown,
            outer: observation.is_outer(),
            within: observation.within().map(String::from),
            failure,
        })
    })
}
