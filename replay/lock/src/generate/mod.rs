//! From recorded calls to a suite on disk: load, probe, choose, check the order, run, write.

mod candidates;
mod report;

pub use crate::trial::Changed;
pub use report::{FunctionReport, GenerateReport, Skipped};

use crate::corpus::{self, Corpus};
use crate::files::Files;
use crate::protect::Protector;
use crate::{Carving, FailedReplay, FileRules, TestRunner, boot};
use anyhow::Result;
use asis_observation::Fixtures;
use asis_privacy::{Detector, Viewer};
use asis_source::BadInput;
use asis_suite::fixtures::store;
use asis_suite::{Boot, Framework, Stored, ownership};
use asis_worker::{Progress, Project};
use candidates::Candidates;
use std::path::{Path, PathBuf};

pub struct Options {
    /// Absolute, with links resolved.
    pub bootstrap: Option<PathBuf>,
    /// Patterns for [`corpus::names`]. Empty means every function.
    pub only: Vec<String>,
    pub tests_per_function: usize,
    pub max_fixture_bytes: usize,
    pub carving: Carving,
    /// What the configuration has a recording trace.
    pub traced: asis_shim::filter::Filter,
    pub files: FileRules,
    pub testing: TestRunner,
    /// What the tests are written for, whatever runs them here.
    pub framework: Framework,
}

impl Options {
    pub fn wants(&self, function: &str) -> bool {
        self.only.is_empty() || self.asks_for(function)
    }

    fn asks_for(&self, function: &str) -> bool {
        self.only.iter().any(|pattern| corpus::names(pattern, function))
    }
}

/// The `detector` has read the recordings of the `corpus`.
pub fn run(
    project: &Project,
    corpus: &Corpus,
    detector: &Detector,
    options: &Options,
    progress: &dyn Progress,
) -> Result<GenerateReport> {
    ownership::refuse_foreign(&project.out, [asis_suite::CONFIGURATION])?;
    let mut stored = project.suite()?;
    let locked = &stored.fixtures;
    let known = || corpus.all().map(|(name, _)| name).chain(locked.keys());
    if let Some(pattern) =
        options.only.iter().find(|pattern| !known().any(|name| corpus::names(pattern, name)))
    {
        return Err(BadInput(format!(
            "no recorded function matches `{pattern}`. `asis list` shows their names"
        ))
        .into());
    }

    progress.start("Loading the code", 0);
    let files =
        Files::settle(project, corpus, &options.files, stored.boot.layout(locked.is_empty()))?;
    files.texts().for_each(|(_, text)| detector.learn_source(text));
    let relative =
        |path: &PathBuf| pathdiff::diff_paths(path, &project.root).expect("both are absolute");
    let needs = boot::Needs {
        corpus,
        bootstrap: options
            .bootstrap
            .as_ref()
            .map(|path| relative(path).to_string_lossy().into_owned()),
        earlier: &stored.boot,
        locked: locked
            .values()
            .filter(|it| !it[0].is_request())
            .map(|it| it[0].function())
            .collect(),
        is_asked_for: &|function| options.asks_for(function),
        files: Some(&files),
    };
    let mut booted = boot::find(project, &needs)?;
    booted.boot.names_source = options.testing.knows_source()?;
    let earlier = booted.boot.traced.take();
    booted.boot.traced = Some(crate::traced::of(&project.root, &options.traced, corpus, earlier));

    let mut protector = Protector::new(detector, project, &booted.boot)?;
    files.read_as_data().for_each(|path| protector.exposure.learn_file(path));
    let mut candidates =
        Candidates::probe(project, &booted, &files, locked, &mut protector, options, progress)?;
    let added = candidates.trial.choose(&mut protector, progress)?;
    let drivers = std::mem::take(&mut candidates.drivers);
    let mut report = GenerateReport {
        new_tests: added.values().map(Vec::len).sum(),
        ..GenerateReport::default()
    };
    for (function, entries) in added {
        stored.fixtures.entry(function).or_default().extend(entries);
    }
    candidates.report(&stored.fixtures, &mut report);
    conceal(&mut report, &stored.fixtures, &detector.viewer()?);
    if !stored.fixtures.is_empty() {
        progress.start("Writing", 0);
        let told_by = stored.boot.told_by.iter().cloned().chain(drivers);
        let told_by = told_by.filter(|it| !it.starts_with('/')).collect();
        stored.boot = Boot { told_by, ..booted.boot };
        stored.style.framework = options.framework;
        write(&mut stored, &project.out, options, &mut report)?;
    }
    Ok(report)
}

/// Replay was exact, so what it says holds real values.
fn conceal(report: &mut GenerateReport, fixtures: &Fixtures, viewer: &Viewer) {
    for (all, is_sealed) in [
        (&mut report.functions, false),
        (&mut report.requests, true),
        (&mut report.failed_drivers, true),
    ] {
        let skipped = all.iter_mut().flat_map(|it| &mut it.skipped);
        skipped.for_each(|it| viewer.conceal(&mut it.detail, is_sealed));
    }
    report
        .failed_requests
        .iter_mut()
        .flat_map(FailedReplay::texts)
        .for_each(|it| viewer.conceal(it, true));
    for Changed { function, id, difference } in &mut report.changed {
        viewer.conceal(
            difference,
            fixtures[function].iter().any(|it| it.id == *id && it.is_sealed()),
        );
    }
}

fn write(
    stored: &mut Stored,
    out: &Path,
    options: &Options,
    report: &mut GenerateReport,
) -> Result<()> {
    let written = stored.save()?;
    let entries = || stored.fixtures.values().flatten();
    report.fixture_bytes = store::size(&out.join(asis_suite::FIXTURES));
    report.tests = entries().count();
    report.outer_tests = entries().filter(|entry| entry.is_outer()).count();
    report.tests_needing_extension = entries().filter(|entry| entry.needs_extension()).count();
    report.sealed_tests = entries().filter(|entry| entry.is_sealed()).count();
    report.files_changed = written.changed;
    report.framework = options.framework;
    report.edited_files = written.spared;
    report.configuration = out.join(asis_suite::CONFIGURATION);
    Ok(())
}
