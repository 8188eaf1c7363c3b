//! `asis record`

use crate::child;
use crate::config::{Config, KEY_VARIABLE, parse_glob};
use crate::exit::Exit;
use crate::php::{Launcher, Mode, Php, php_of_command};
use crate::recordings::{self, losses, redactions};
use crate::terminal::{self, count};
use anyhow::Result;
use asis_shim::session::Settings;
use asis_tracer::session::{Session, Summary};
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::Duration;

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
    /// Trace only these files; may be repeated [default: the whole project]
    #[arg(long, value_name = "GLOB", value_parser = parse_glob)]
    include: Vec<String>,
    /// Leave these files out, besides vendor; may be repeated
    #[arg(long, value_name = "GLOB", value_parser = parse_glob)]
    exclude: Vec<String>,
    /// Keep no more calls once the recording has this size [default: 512MiB]
    #[arg(long, value_name = "SIZE")]
    max_size: Option<bytesize::ByteSize>,
    /// Watch less, so that recording costs about this share of PHP's CPU time [default: no limit]
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u32).range(1..=1000))]
    overhead: Option<u32>,
    /// The PHP that the command starts, unless it is a PHP binary itself [default: php]
    #[arg(long, value_name = "BIN")]
    php: Option<PathBuf>,
    /// The command and its arguments. Its exit status becomes that of asis
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> Result<Exit> {
    let config = Config::load()?;
    let settings = Settings {
        root: config.root.as_os_str().as_bytes().to_vec(),
        filter: config.filter(&args.include, &args.exclude)?,
        limits: config.record,
        secret_names: config.secret_names(),
        overhead: args.overhead.or(config.overhead),
    };
    let php = php_of_command(&args.command).unwrap_or(config.php(args.php.as_deref()));
    let launcher = Launcher::new(php)?;
    let (file, mut path) = recordings::create(&config)?.into_parts();
    let session = Session::start(&settings, config.redactor()?, file)?;
    session.gauges().max_bytes.get_or_init(|| args.max_size.unwrap_or(config.max_size).as_u64());
    let status =
        launcher.command(Mode::Record(session.folder()), &args.command).and_then(|mut command| {
            command.env_remove(KEY_VARIABLE);
            child::run(command)
        });
    let summary = session.finish(PATIENCE);
    let status = status?;

    // Even after a failure, such as a full disk, the frames written so far are sound.
    path.disable_cleanup(
        summary.as_ref().map_or(true, |summary| summary.functions + summary.scripts > 0),
    );
    let summary = summary.map_err(|error| {
        error.context(format!("{} is incomplete (the command's {status})", terminal::path(&path)))
    })?;
    terminal::note(match summary.functions {
        0 if summary.scripts == 0 => {
            format!("asis recorded nothing: {}.", why_empty(&summary, &launcher.php, &config))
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
    redactions::report(&summary.redactions);
    losses::explain(&summary.losses).iter().for_each(terminal::note);
    if summary.functions + summary.scripts > 0 {
        terminal::note(format!("Wrote {}\nNext: asis generate", terminal::path(&path)));
    }
    Ok(Exit::Like(status))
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
