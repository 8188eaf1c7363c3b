//! `asis check`

use crate::config::Config;
use crate::exit::Exit;
use crate::findings::{Format, View, failure, text};
use crate::suite::SuiteArgs;
use crate::terminal::{self, Stages};
use anyhow::{Context, Result};
use asis_source::git::Repository;
use asis_tools::Shard;
use asis_tools::check::{self, Failed, Options};
use asis_worker::Project;
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, thread};

const WATCH_INTERVAL: Duration = Duration::from_millis(300);

/// Replay the fixtures on today's code, and show what behaviour changed
#[derive(clap::Args)]
#[command(after_help = "Examples:
  asis check --changed
  asis check --changed origin/main --format github --markdown summary.md
  asis check --php php8.5

Exit status: 1 if an observation no longer holds, unless --allow-internal lets it pass.")]
pub struct Args {
    #[command(flatten)]
    suite: SuiteArgs,
    /// Only what the git diff since REF can reach; also name changed lines that nothing covers
    /// [default: HEAD]
    #[arg(long, value_name = "REF")]
    changed: Option<Option<String>>,
    /// Check again whenever a file changes; implies --changed
    #[arg(long)]
    watch: bool,
    /// Only the Kth of N parts, for a CI matrix
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Only this function, method, class or entry script; * and ? are wildcards
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Stop at the first function that fails
    #[arg(long)]
    fail_fast: bool,
    /// Pass if only inner tests are out of date, and their requests and callers see no difference
    #[arg(long)]
    allow_internal: bool,
    /// Leave out the sealed observations, which need a key
    #[arg(long)]
    without_sealed: bool,
    /// Spell out every failure, not only the first three of each finding
    #[arg(long)]
    all: bool,
    /// What to print
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Also write JUnit XML to this file
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write a Markdown summary to this file
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
}

impl Args {
    /// The files that a report is written to, each with its form.
    fn files(&self, config: &Config) -> Result<Vec<(Format, PathBuf)>> {
        let junit = self.junit.as_ref().or(config.check.junit.as_ref());
        let markdown = self.markdown.as_ref().or(config.check.markdown.as_ref());
        let wanted = [(Format::Junit, junit), (Format::Markdown, markdown)].into_iter();
        let wanted = wanted.filter_map(|(format, path)| Some((format, path?)));
        wanted.map(|(format, path)| Ok((format, std::path::absolute(path)?))).collect()
    }

    fn reports(&self, config: &Config) -> Result<Vec<PathBuf>> {
        Ok(self.files(config)?.into_iter().map(|(_, path)| path).collect())
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let config = Config::load()?;
    let (project, launcher) = args.suite.open(&config)?;
    let repository = Repository::open(&config.root).ok();
    let prefix = repository.as_ref().map(Repository::prefix).transpose()?.unwrap_or_default();
    let once = || once(&args, &config, &project, &launcher.php.version_text(), &prefix);
    if !args.watch {
        return once();
    }
    let reports = args.reports(&config)?;
    let fingerprint = || check::fingerprint(&project, repository.as_ref(), &reports);
    let mut seen = fingerprint();
    once()?;
    loop {
        terminal::print("Watching for changes. Ctrl-C ends it.\n")?;
        // An editor or a checkout writes several files, so this waits for a quiet moment.
        let mut last = seen;
        loop {
            thread::sleep(WATCH_INTERVAL);
            let now = fingerprint();
            if std::mem::replace(&mut last, now) == now && now != seen {
                break;
            }
        }
        seen = last;
        if let Err(error) = once() {
            Exit::report(&error);
        }
    }
}

fn once(args: &Args, config: &Config, project: &Project, php: &str, prefix: &str) -> Result<Exit> {
    let filter = config.globs(&[], &[]);
    let is_traced = |file: &str| {
        !asis_source::files::is_test(file) && config.admits(&filter, &config.root.join(file))
    };
    let only_changed = args.changed.is_some() || args.watch;
    let base = args.changed.clone().flatten();
    let allows_internal = args.allow_internal || config.check.allow_internal;
    let stages = Stages::default();
    let show = |failed: &Failed| {
        stages.note(format!(
            "First difference, while the rest runs:\n  {}\n",
            failure(failed).join("\n  ")
        ));
    };
    let options = Options {
        only_changed,
        base: base.or(config.check.base.clone().filter(|_| only_changed)),
        only: args.only.clone(),
        shard: args.shard,
        // The first failure may be one that passes.
        fails_fast: (args.fail_fast || config.check.fail_fast) && !allows_internal,
        splits_failures: true,
        only_readable: args.without_sealed,
        reports: args.reports(config)?,
        is_traced: only_changed.then_some(&is_traced),
        on_first_failure: (only_changed && !args.fail_fast).then_some(&show),
    };
    let report = check::run(project, &options, &stages)?;
    drop(stages);

    let view = View { report: &report, php, prefix, shows_all: args.all, allows_internal };
    terminal::print(view.render(if args.json { Format::Json } else { args.format }))?;
    for (format, path) in args.files(config)? {
        (path.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| fs::write(&path, view.render(format) + "\n"))
            .with_context(|| format!("cannot write {}", terminal::path(&path)))?;
    }
    text::advice(&report).into_iter().for_each(terminal::note);
    Ok(if view.red() + report.not_run == 0 { Exit::Fine } else { Exit::Finding })
}
