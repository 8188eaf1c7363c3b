//! `asis generate`

use crate::config::{Config, STATE_FOLDER};
use crate::exit::Exit;
use crate::suite::skipped;
use crate::suite::workbench::{self, LockArgs, TestingArgs};
use crate::terminal::{self, Stages};
use crate::{mutation, recordings};
use anyhow::Result;
use asis_lock::Carving;
use asis_lock::corpus::Corpus;
use asis_lock::generate::{self, GenerateReport, Options};
use asis_tools::report::skips;
use asis_tracer::model::LoadCause;
use std::path::PathBuf;

/// The default limits on the size of the fixtures.
const FIXTURE_BYTES: usize = 12_000_000;
const FIXTURE_BYTES_WITH_REQUESTS: usize = 80_000_000;

/// Select and verify recorded calls, and write them as fixtures and PHPUnit or Pest tests
#[derive(clap::Args)]
#[command(after_help = "Examples:
  asis generate
  asis generate --framework pest
  asis generate --bootstrap vendor/autoload.php --only 'Shop\\Cart'

Exit status: 1 if nothing could be locked, or if an existing fixture no longer holds.")]
pub struct Args {
    /// [default: all in .asis/recordings]
    #[arg(value_name = "RECORDING")]
    recordings: Vec<PathBuf>,
    #[command(flatten)]
    place: LockArgs,
    #[command(flatten)]
    testing: TestingArgs,
    /// Only this function, method or class; * and ? are wildcards
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Keep only the tests that it takes to run the same lines and branches and kill the same mutants
    #[arg(long)]
    minimize: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn fixture_bytes(config: &Config, is_of_server: bool) -> usize {
    let usual = if is_of_server { FIXTURE_BYTES_WITH_REQUESTS } else { FIXTURE_BYTES };
    config.generate.max_fixture_size.map_or(usual, |it| it as usize)
}

fn carving() -> Result<Carving> {
    let config = Config::load()?;
    let settings = config.session(config.globs(&["**".into()], &[]));
    Ok(Carving { settings, revision: Default::default() })
}

impl Args {
    /// For all of the project's recordings, on its settings.
    pub fn usual(php: Option<PathBuf>, testing: TestingArgs) -> Self {
        let place = LockArgs::with_php(php);
        Self {
            recordings: Vec::new(),
            place,
            testing,
            only: Vec::new(),
            minimize: false,
            json: false,
        }
    }
}

pub struct Generated {
    pub report: GenerateReport,
    pub out: PathBuf,
    /// The command line that runs the suite.
    pub how_to_run: String,
}

impl Generated {
    /// Warns of what must not be overlooked, and gives the status.
    pub fn verdict(&self) -> Exit {
        skipped::alarm(&self.report).into_iter().for_each(terminal::warn);
        let is_green = self.report.tests > 0 && self.report.changed.is_empty();
        if is_green { Exit::Fine } else { Exit::Finding }
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let generated = generate(args)?;
    if generated.report.tests > 0 {
        terminal::note(format!("Next: {}", generated.how_to_run));
    }
    Ok(generated.verdict())
}

/// Writes the suite, and prints what is locked and what is not.
pub fn generate(args: Args) -> Result<Generated> {
    let config = Config::load()?;
    let (out, bootstrap) = (args.place.out(&config)?, args.place.bootstrap(&config)?);
    let paths = match args.recordings.is_empty() && asis_suite::has_fixtures(&out) {
        true => recordings::of_project(&config)?,
        false => recordings::find(&config, &args.recordings)?,
    };
    let launcher = args.place.launcher(&config)?;
    let framework = args.testing.framework(&config, &out)?;
    let project = args.place.project(&config, &launcher)?;
    let mut options = Options {
        bootstrap,
        only: if args.only.is_empty() { config.only.clone() } else { args.only },
        tests_per_function: config.generate.tests_per_function,
        max_fixture_bytes: FIXTURE_BYTES,
        carving: carving()?,
        traced: config.globs(&[], &[]),
        files: config.files.clone(),
        testing: args.testing.runner(&config, &launcher, framework)?,
        framework,
    };
    let detector = project.privacy.detector();
    let records = detector.reading(recordings::read(&paths));
    let mut corpus = Corpus::gather(records, |name| options.wants(name))?;
    project.privacy.fix_stand_ins()?;
    options.carving.revision = detector.revision()?;
    corpus.revise(&options.carving.revision);
    let is_of_server = corpus.sources.iter().any(|source| source.cause == LoadCause::WebEntry);
    options.max_fixture_bytes = fixture_bytes(&config, is_of_server);
    let mut report = generate::run(&project, &corpus, &detector, &options, &Stages::default())?;
    if (args.minimize || config.generate.minimize) && report.tests > 0 && report.changed.is_empty()
    {
        mutation::minimize(&config, &project, &mut report)?;
    }
    // Only `asis report` reads these notes, and it says when they are missing.
    if !paths.is_empty() && recordings::prepare(&config).is_ok() {
        let _ = skips::update(&config.root.join(STATE_FOLDER), &config.root, &corpus, &report);
    }

    match args.json {
        true => terminal::print_json(&report)?,
        false => terminal::print(skipped::describe(&report))?,
    }
    workbench::warn_of_edits(&report.edited_files);
    match report.tests {
        0 => terminal::note("Nothing could be locked, so nothing was written."),
        _ => workbench::say_written(report.files_changed, &out),
    }
    let how_to_run = workbench::how_to_run(&config, &options.testing, options.framework, &out);
    Ok(Generated { report, out, how_to_run })
}
