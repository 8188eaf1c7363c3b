//! `asis record`

use crate::child::{self, CommandLine};
use crate::config::keys::Readers;
use crate::config::{Config, KEY_VARIABLE, PRIVATE_KEY_VARIABLE};
use crate::exit::Exit;
use crate::php::{Mode, Php};
use crate::recordings;
use crate::recordings::taking::{self, Scope};
use crate::terminal::{self, count};
use anyhow::Result;
use asis_shim::session::Settings;
use asis_tracer::session::{Session, Summary};
use std::process::ExitStatus;
use std::time::Duration;
use tempfile::TempPath;

/// How long PHP processes that outlive the command are waited for.
const PATIENCE: Duration = Duration::from_secs(5);

/// Run a command and record what its PHP code does, in child processes too
#[derive(clap::Args)]
#[command(after_help = "Examples:
  asis record -- php run.php
  asis record --include 'src/**' -- php -S localhost:8000 -t public

Globs start at the project's root. `*` and `?` stay within a folder, `**` spans folders,
and a folder stands for all that it holds.")]
pub struct Args {
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    line: CommandLine,
}

pub fn run(args: Args) -> Result<Exit> {
    let config = Config::load()?;
    let recorded = record(&config, &args.scope, &args.line)?;
    taking::conclude(&recorded.path, &recorded.summary, &recorded.readers);
    Ok(Exit::Like(recorded.status))
}

pub struct Recorded {
    /// The file stays unless the recording is empty.
    pub path: TempPath,
    pub summary: Summary,
    pub readers: Readers,
    pub status: ExitStatus,
    /// The one that the extension was built for.
    pub php: Php,
}

/// Runs the command, and says how much was recorded.
pub fn record(config: &Config, scope: &Scope, line: &CommandLine) -> Result<Recorded> {
    let filter = config.filter(&scope.include, &scope.exclude)?;
    let settings = Settings { overhead: scope.overhead(config), ..config.session(filter) };
    let launcher = line.launcher(config)?;
    let (file, mut path) = recordings::create(config)?.into_parts();
    let readers = config.unannounced_readers()?;
    readers.announce();
    let session = Session::start(&settings, &readers.keys, file)?;
    session.gauges().max_bytes.get_or_init(|| scope.max_bytes(config));
    let status =
        launcher.command(Mode::Record(session.folder()), &line.command).and_then(|mut command| {
            command.env_remove(KEY_VARIABLE).env_remove(PRIVATE_KEY_VARIABLE);
            child::run(command)
        });
    let summary = session.finish(PATIENCE);
    let status = status?;

    taking::keep_unless_empty(&mut path, &summary);
    let summary = summary.map_err(|error| {
        error.context(format!("{} is incomplete (the command's {status})", terminal::path(&path)))
    })?;
    terminal::note(match summary.functions {
        0 if summary.scripts == 0 => {
            format!("asis recorded nothing: {}.", why_empty(&summary, &launcher.php, config))
        }
        0 => format!("asis recorded {} and no function.", count(summary.scripts, "script")),
        functions => format!(
            "asis recorded {} in {}: {} seen, {} kept.",
            count(functions, "function"),
            count(summary.processes, "process"),
            count(summary.calls, "call"),
            indicatif::HumanCount(summary.kept),
        ),
    });
    Ok(Recorded { path, summary, readers, status, php: launcher.php })
}

fn why_empty(summary: &Summary, php: &Php, config: &Config) -> String {
    match summary.processes {
        0 if !summary.losses.is_empty() => "no process had a ring that could be read".into(),
        0 => format!(
            "no process ran PHP code with the extension, which was built for {} (PHP {}). \
             If the command starts another PHP, name it with --php. It must also pass \
             PHP_INI_SCAN_DIR on, which sudo, containers and a script's `php -n` do not",
            php.path.display(),
            php.version_text(),
        ),
        _ => format!(
            "PHP called no function or method that is declared in a traced file. Check that the \
             code lies in {}, and check --include and --exclude",
            config.root.display(),
        ),
    }
}
