//! `asis report`

mod gaps;
mod text;
mod traffic;

use crate::config::{Config, STATE_FOLDER};
use crate::exit::{Exit, usage};
use crate::suite::workbench::{self, LockArgs};
use crate::suite::{self};
use crate::terminal::{self, Stages};
use crate::{recordings, written};
use anyhow::Result;
use asis_source::git::Repository;
use asis_suite::Stored;
use asis_suite::fixtures::store;
use asis_tools::intent::rules::{self, RuleReport};
use asis_tools::report::{self, Inputs, Report, page};
use asis_worker::Project;
use gaps::Gap;
use serde::Serialize;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use traffic::Traffic;

/// Show what is locked and what is not, in the terminal or as one HTML file
#[derive(clap::Args)]
#[command(after_help = "Examples:
  asis report
  asis report --html report.html

The file works offline. It holds source code and recorded values, so share it as you would those.")]
pub struct Args {
    /// [default: all in .asis/recordings]
    #[arg(value_name = "RECORDING")]
    recordings: Vec<PathBuf>,
    /// Write the whole report there, with a page for each function
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    place: LockArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// What `--json` prints, and the page starts from.
#[derive(Serialize)]
struct Summary {
    note: &'static str,
    project: String,
    made_at: String,
    /// The suite's folder, from the root.
    suite: String,
    /// What a command needs in order to find the suite, such as ` --out tests`.
    flags: String,
    /// How far back the plan's commits count. Null outside a git repository.
    days: Option<u32>,
    gaps: Vec<Gap>,
    #[serde(flatten)]
    traffic: Traffic,
    rules: Vec<RuleReport>,
    #[serde(flatten)]
    report: Report,
}

pub fn run(args: Args) -> Result<Exit> {
    let config = Config::load()?;
    let html = args.html.as_ref().or(config.report_html.as_ref());
    let html = html.map(|path| destination(path)).transpose()?;
    let summary = summarise(&args, &config)?;
    match args.json {
        true => terminal::print_json(&summary)?,
        false => terminal::print(text::describe(&summary))?,
    }
    match html {
        Some(path) => {
            // Calls that have no test come from the recordings, which only their owner may read.
            store::write(&path, &page::render(&summary, &summary.report), 0o600)?;
            terminal::note(format!("Wrote {}. Open it in a browser.", terminal::path(&path)));
        }
        None if args.json => {}
        None => terminal::note(format!("Next: asis report{} --html report.html", summary.flags)),
    }
    Ok(Exit::Fine)
}

/// Refuses to replace anything but an earlier report or an empty file.
fn destination(named: &Path) -> Result<PathBuf> {
    let path = workbench::resolved(named)?;
    let is_report = || {
        let mut start = Vec::new();
        let read = std::fs::File::open(&path).and_then(|it| it.take(1024).read_to_end(&mut start));
        read.is_ok() && (start.is_empty() || String::from_utf8_lossy(&start).contains(page::MARK))
    };
    if path.exists() && !(path.is_file() && is_report()) {
        return Err(usage(format!(
            "{} exists and is not a report of asis. Give --html another file name",
            terminal::path(named)
        )));
    }
    Ok(path)
}

fn summarise(args: &Args, config: &Config) -> Result<Summary> {
    config.filter(&[], &[])?;
    let (root, out) = (&config.root, args.place.out(config)?);
    let privacy = config.privacy(&out, args.place.reveal())?;
    let (stored, detector) = (Stored::open(&out, root, &privacy.vault)?, privacy.detector());
    let paths = match args.recordings.is_empty() {
        true => recordings::of_project(config)?,
        false => args.recordings.clone(),
    };
    let (corpus, traffic) = traffic::read(detector.reading(recordings::read(&paths)), |name| {
        !stored.fixtures.contains_key(name)
    })?;
    let launcher =
        (!stored.fixtures.is_empty()).then(|| args.place.launcher(config)).transpose()?;
    let project = launcher
        .as_ref()
        .map(|it| suite::project(config, &out, it, args.place.reveal()))
        .transpose()?;
    // Replay is several times slower while it watches lines, and a timeout would pass for a change.
    let project = project.map(|it| Project { case_timeout: it.case_timeout * 4, ..it });
    let commits = Repository::open(root).ok().map(|it| it.churn(config.plan.days)).transpose()?;
    let days = commits.is_some().then_some(config.plan.days);
    let mut sources = config.sources();
    sources.retain(|path| out == *root || !root.join(path).starts_with(&out));
    let inputs = Inputs {
        root,
        state: &root.join(STATE_FOLDER),
        sources,
        suite: &stored,
        project: project.as_ref(),
        corpus: &corpus,
        viewer: &detector.viewer()?,
        commits: commits.unwrap_or_default(),
        plan: &config.plan,
        equivalent: &config.mutate.equivalent,
    };
    let report = report::make(inputs, &Stages::default())?;
    drop(stored);

    let suite = out.strip_prefix(root).unwrap_or(&out);
    let flags = match out == workbench::resolved(&config.out)? {
        true => String::new(),
        false => format!(" --out {}", terminal::shell_word(suite)),
    };
    let mut gaps = gaps::find(&report, &traffic, &flags);
    let rules = try_rules(&args.place, config).unwrap_or_else(|error| {
        gaps.push(Gap::of_rules(&error, &flags));
        Vec::new()
    });
    Ok(Summary {
        note: "Current behaviour, as recorded. It may include bugs: this is not a specification.",
        project: root.file_name().unwrap_or(root.as_os_str()).to_string_lossy().into_owned(),
        made_at: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        suite: suite.to_string_lossy().into_owned(),
        flags,
        days,
        gaps,
        traffic,
        rules,
        report,
    })
}

/// As `asis rules --dry-run` does, if the project has rules.
fn try_rules(place: &LockArgs, config: &Config) -> Result<Vec<RuleReport>> {
    if !config.rules.exists() {
        return Ok(Vec::new());
    }
    let (rules, launcher) = (written::rules::read(&config.rules)?, place.launcher(config)?);
    let (project, lookup) = (place.project(config, &launcher)?, place.lookup(config)?);
    Ok(rules::run(&project, &lookup, rules, false, &Stages::default())?.rules)
}
