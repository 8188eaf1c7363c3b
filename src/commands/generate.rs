//! `asis generate`

use crate::config::Config;
use crate::exit::{Exit, usage};
use crate::php::{Launcher, Mode};
use crate::terminal::{self, Stages, count};
use crate::{recordings, skipped};
use anyhow::Result;
use asis_replay::Php;
use asis_replay::corpus::{Corpus, Keep};
use asis_replay::generate::{self, Carving, Options, Report};
use asis_shim::session::Settings;
use asis_tracer::model::LoadCause;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

/// The default limits on the size of the fixtures.
const FIXTURE_BYTES: usize = 12_000_000;
const FIXTURE_BYTES_WITH_REQUESTS: usize = 80_000_000;

/// Select and verify recorded calls, and write them as fixtures and PHPUnit tests
#[derive(clap::Args)]
#[command(after_help = "Examples:
  asis generate
  asis generate --bootstrap vendor/autoload.php --only 'Shop\\Cart'

Exit status: 1 if nothing could be locked, or if an existing fixture no longer holds.")]
pub struct Args {
    /// [default: all in .asis/recordings]
    #[arg(value_name = "RECORDING")]
    recordings: Vec<PathBuf>,
    /// The PHP binary that replays the calls [default: php]
    #[arg(long, value_name = "BIN")]
    php: Option<PathBuf>,
    /// PHPUnit's script [default: vendor/bin/phpunit, or phpunit]
    #[arg(long, value_name = "FILE")]
    phpunit: Option<PathBuf>,
    /// A file that loads the code [default: the files that the recording loaded]
    #[arg(long, value_name = "FILE")]
    bootstrap: Option<PathBuf>,
    /// Where the suite goes [default: tests/current-behaviour]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Only this function, method or class; * and ? are wildcards
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// `path` with links resolved, as far as it exists.
fn resolved(path: &Path) -> Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for part in std::path::absolute(path)?.components() {
        match part {
            Component::ParentDir => _ = resolved.pop(),
            _ => resolved.push(part),
        }
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    Ok(resolved)
}

fn carving() -> Result<Carving> {
    let config = Config::load()?;
    let settings = Settings {
        root: config.root.as_os_str().as_bytes().to_vec(),
        filter: config.globs(&["**".into()], &[]),
        limits: config.record,
        secret_names: config.secret_names(),
    };
    let redactor = Box::new(move || {
        recordings::prepare(&config)?;
        config.redactor()
    });
    Ok(Carving { settings, redactor })
}

pub fn run(args: Args) -> Result<Exit> {
    let config = Config::load()?;
    let out = resolved(args.out.as_ref().unwrap_or(&config.out))?;
    if out.is_file() {
        return Err(usage(format!("{} is a file. Give --out a folder", terminal::path(&out))));
    }
    let find_bootstrap = |path: &PathBuf| match path.is_file() {
        true => resolved(path),
        false => Err(usage(format!(
            "the bootstrap {} does not exist. Correct its path, or leave it out",
            terminal::path(path)
        ))),
    };
    let bootstrap =
        args.bootstrap.as_ref().or(config.bootstrap.as_ref()).map(find_bootstrap).transpose()?;
    let paths = match args.recordings.is_empty() && generate::has_fixtures(&out) {
        true => recordings::of_project(&config)?,
        false => recordings::find(&config, &args.recordings)?,
    };
    let launcher = Launcher::new(config.php(args.php.as_deref()))?;
    let php = |mode| {
        anyhow::Ok(Php {
            binary: launcher.php.path.clone(),
            environment: launcher.environment(mode)?,
        })
    };
    let mut options = Options {
        root: config.root.clone(),
        out,
        bootstrap,
        only: if args.only.is_empty() { config.only.clone() } else { args.only },
        tests_per_function: config.generate.tests_per_function,
        case_timeout: config.generate.case_timeout,
        max_fixture_bytes: FIXTURE_BYTES,
        ignore_sinks: config.generate.ignore_sinks.clone(),
        carving: carving()?,
        probing: php(Mode::Probe)?,
        testing: (php(Mode::Replay)?, config.phpunit(args.phpunit.as_deref())?),
    };
    let corpus =
        Corpus::gather(recordings::read(&paths), |name| options.wants(name), Keep::Enough)?;
    let is_of_server = corpus.sources.iter().any(|source| source.cause == LoadCause::WebEntry);
    let usual = if is_of_server { FIXTURE_BYTES_WITH_REQUESTS } else { FIXTURE_BYTES };
    options.max_fixture_bytes = config.generate.max_fixture_size.map_or(usual, |it| it as usize);
    let report = generate::run(&corpus, &options, &Stages::default())?;

    match args.json {
        true => terminal::print_json(&report)?,
        false => terminal::print(skipped::describe(&report))?,
    }
    Ok(conclude(&report, &options))
}

fn conclude(report: &Report, options: &Options) -> Exit {
    for path in &report.edited_files {
        terminal::warn(format!(
            "{} has been edited, so it was left as it is. Delete it to have it written again",
            terminal::path(path)
        ));
    }
    if report.tests == 0 {
        terminal::note("Nothing could be locked, so nothing was written.");
        return Exit::Finding;
    }
    terminal::note(format!(
        "Wrote {} in {}.",
        count(report.files_changed as u64, "file"),
        terminal::path(&options.out)
    ));
    let line = [&options.probing.binary, &options.testing.1].map(|path| terminal::shell_word(path));
    terminal::note(format!(
        "Next: asis exec -- {} -c {}",
        line.join(" "),
        terminal::shell_word(&report.configuration)
    ));
    if report.changed.is_empty() { Exit::Fine } else { Exit::Finding }
}
