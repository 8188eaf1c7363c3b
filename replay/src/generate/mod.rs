//! From recorded calls to a suite on disk: load, probe, choose, check the order, run, write.

mod report;
mod trial;

pub use crate::verify::carve::Carving;
pub use crate::verify::phpunit::Runner;
pub use crate::verify::story::{Incident, Place, Story, Unheld};
pub use report::{Change, FunctionReport, Report, Skipped};

use crate::corpus::{self, Corpus};
use crate::fixture::{Entry, store};
use crate::privacy::{Detector, Gate, Viewer};
use crate::suite::{self, Framework, Stored, ownership};
use crate::verify::{Lab, Php, boot};
use crate::{BadInput, Progress};
use anyhow::Result;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use trial::Trial;

type Fixtures = BTreeMap<String, Vec<Entry>>;

/// Paths are absolute, with links resolved.
pub struct Options {
    pub root: PathBuf,
    pub out: PathBuf,
    pub bootstrap: Option<PathBuf>,
    /// Patterns for [`corpus::names`]. Empty means every function.
    pub only: Vec<String>,
    pub tests_per_function: usize,
    pub case_timeout: Duration,
    pub max_fixture_bytes: usize,
    /// Names of built-ins and paths of files whose effects are not compared.
    pub ignore_sinks: Vec<String>,
    pub carving: Carving,
    /// With the extension in the mode `probe`.
    pub probing: Php,
    pub testing: Runner,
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

/// Whether `out` holds fixtures, from which tests can be made without a recording.
pub fn has_fixtures(out: &Path) -> bool {
    out.join(suite::FIXTURES).is_dir()
}

/// The `detector` has read the recordings of the `corpus`.
pub fn run(
    corpus: &Corpus,
    detector: &Detector,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Report> {
    ownership::refuse_foreign(&options.out, [suite::CONFIGURATION])?;
    let mut stored = Stored::open(&options.out, &options.root, &detector.privacy.vault)?;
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
    let lab =
        Lab::new(&options.probing, &options.root, &options.ignore_sinks, options.case_timeout)?;
    let relative =
        |path: &PathBuf| pathdiff::diff_paths(path, &options.root).expect("both are absolute");
    let wishes = boot::Wishes {
        corpus,
        bootstrap: options
            .bootstrap
            .as_ref()
            .map(|path| relative(path).to_string_lossy().into_owned()),
        earlier: &stored.plan,
        locked: locked
            .values()
            .filter(|it| !it[0].is_request())
            .map(|it| it[0].function())
            .collect(),
        is_asked_for: &|function| options.asks_for(function),
    };
    let booted = boot::find(&lab, &wishes)?;

    let mut gate = Gate::new(detector, &lab, &booted.plan)?;
    let mut trial = Trial::probe(&lab, &booted, corpus, locked, &gate, options, progress)?;
    let added = trial.choose(&mut gate, progress)?;
    let mut report = Report { new_tests: added.values().map(Vec::len).sum(), ..Report::default() };
    for (function, entries) in added {
        stored.fixtures.entry(function).or_default().extend(entries);
    }
    trial.report(&stored.fixtures, &mut report);
    conceal(&mut report, &stored.fixtures, &detector.viewer()?);
    if !stored.fixtures.is_empty() {
        progress.start("Writing", 0);
        stored.plan = booted.plan;
        stored.style.framework = options.framework;
        write(&mut stored, options, &mut report)?;
    }
    Ok(report)
}

/// Replay was exact, so what it says holds real values.
fn conceal(report: &mut Report, fixtures: &Fixtures, viewer: &Viewer) {
    for (all, is_sealed) in [(&mut report.functions, false), (&mut report.requests, true)] {
        let skipped = all.iter_mut().flat_map(|it| &mut it.skipped);
        skipped.for_each(|it| viewer.conceal(&mut it.detail, is_sealed));
    }
    report.unheld.iter_mut().flat_map(Unheld::texts).for_each(|it| viewer.conceal(it, true));
    for Change { function, id, difference } in &mut report.changed {
        viewer.conceal(
            difference,
            fixtures[function].iter().any(|it| it.id() == id && it.is_sealed()),
        );
    }
}

fn write(stored: &mut Stored, options: &Options, report: &mut Report) -> Result<()> {
    let written = stored.save()?;
    let entries = || stored.fixtures.values().flatten();
    report.fixture_bytes = store::size(&options.out.join(suite::FIXTURES));
    report.tests = entries().count();
    report.tests_needing_extension = entries().filter(|entry| entry.needs_extension()).count();
    report.sealed_tests = entries().filter(|entry| entry.is_sealed()).count();
    report.files_changed = written.changed;
    report.framework = options.framework;
    report.edited_files = written.spared;
    report.configuration = options.out.join(suite::CONFIGURATION);
    Ok(())
}
