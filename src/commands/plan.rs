//! `asis plan`

use crate::config::{Config, FILE_NAME, STATE_FOLDER};
use crate::exit::Exit;
use crate::recordings;
use crate::suite::SuiteArgs;
use crate::terminal::{self, Stages, count, escape};
use anyhow::Result;
use asis_lock::corpus::Corpus;
use asis_source::git::Repository;
use asis_tools::mutate;
use asis_tools::plan::{self, Action, Evidence, FileReport, Kind, Next, PlanReport, Score, Stage};
use std::collections::BTreeMap;
use std::path::Path;

/// Without `--all`, a stage shows this many files, and a file this many functions of each sort.
const SHOWN: usize = 10;

/// Say what to lock next, in four stages, and how far each is
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  asis plan
  asis plan --days 30 --all

Name the critical paths in asis.toml:
  [plan]
  critical = ["src/Billing", 'Shop\Checkout']"#)]
pub struct Args {
    /// How far back commits count [default: 90]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    days: Option<u32>,
    /// List every file and function
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    suite: SuiteArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let mut config = Config::load()?;
    config.plan.days = args.days.unwrap_or(config.plan.days);
    config.filter(&[], &[])?;
    let evidence = evidence(&config, &args.suite)?;
    let report = plan::make(&config.root, &config.sources(), &evidence, &config.plan);
    for (path, cause) in &report.unreadable {
        terminal::warn(escape(format!("{path} is left out: {cause}")));
    }
    for pattern in &report.unmatched {
        let warning = format!("`{pattern}` under [plan] in {FILE_NAME} names no traced code");
        terminal::warn(escape(warning));
    }
    let most = if args.all { usize::MAX } else { SHOWN };
    match args.json {
        true => terminal::print_json(&report)?,
        false => terminal::print(describe(&report, config.plan.days, most))?,
    }
    Ok(Exit::Fine)
}

fn evidence(config: &Config, suite: &SuiteArgs) -> Result<Evidence> {
    let mut evidence = Evidence::default();
    match Repository::open(&config.root) {
        Ok(repository) => evidence.commits = repository.churn(config.plan.days)?,
        Err(error) => terminal::warn(format!("the first stage is empty, since {error}")),
    }
    let paths = recordings::of_project(config)?;
    evidence.add_recordings(&Corpus::gather(recordings::read(&paths), |_| false)?);
    if suite.is_expected(config) {
        let (project, _launcher) = suite.open(config)?;
        let failing = evidence.add_suite(&project, &Stages::default())?;
        if failing > 0 {
            let failing = count(failing as u64, "observation");
            terminal::warn(format!("left out {failing} that today's code fails. Run asis check"));
        }
    }
    evidence.scores = scores(&config.root.join(STATE_FOLDER));
    Ok(evidence)
}

fn scores(state: &Path) -> BTreeMap<String, Score> {
    let each = mutate::scores::read(state).into_iter();
    each.map(|(path, it)| (path, Score { mutants: it.mutants, detected: it.detected })).collect()
}

fn percent(figure: Option<f64>) -> String {
    figure.map_or("-".into(), |figure| format!("{figure:.1}%"))
}

fn some(names: &[String], most: usize) -> String {
    let more = names.len().saturating_sub(most);
    let rest = if more > 0 { format!(" and {more} more") } else { String::new() };
    names[..names.len() - more].join(", ") + &rest
}

fn file(file: &FileReport, most: usize) -> Vec<String> {
    let FileReport { path, commits, complexity, measures, .. } = file;
    let (coverage, msi) = (percent(Some(measures.coverage)), percent(measures.msi));
    let lists = [("never reached", &file.never_reached), ("reached, no test", &file.unlocked)];
    let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
    let lists = lists.map(|(label, names)| format!("{:41}{label}: {}", "", some(names, most)));
    let row = format!("   {coverage:>8} {msi:>6} {commits:>7} {complexity:>10}  {path}");
    [row].into_iter().chain(lists).collect()
}

fn stage(number: usize, stage: &Stage, days: u32, most: usize) -> Vec<String> {
    let (title, when_empty) = match stage.stage {
        Kind::Churn => (&*format!("Most changed in {days} days"), "No file has changed twice."),
        Kind::Critical => {
            ("Critical paths", "Name them with `critical` under [plan] in asis.toml.")
        }
        Kind::Periphery => ("Easy periphery", "No such file is left."),
        Kind::Hotspots => ("Feared hotspots", "No such file is left."),
    };
    if stage.files.is_empty() {
        return vec![format!("{number}. {title}"), format!("   {when_empty}")];
    }
    let met = stage.files.iter().filter(|file| stage.is_met_by(file)).count();
    let state = if stage.done { "done, with " } else { "" };
    let files = count(stage.files.len() as u64, "file");
    let mut lines = vec![
        format!("{number}. {title}: {state}{met} of {files} on target"),
        format!(
            "   Coverage {} (target {}%), mutation score {} (target {}%)",
            percent(Some(stage.measures.coverage)),
            stage.coverage_target,
            stage.measures.msi.map_or("not measured".into(), |msi| percent(Some(msi))),
            stage.msi_target
        ),
        "   Coverage    MSI Commits Complexity  File".into(),
    ];
    let mut files = Vec::from_iter(&stage.files);
    files.sort_by_key(|file| stage.is_met_by(file));
    lines.extend(files.iter().take(most).flat_map(|it| file(it, most)));
    let more = files.len().saturating_sub(most);
    lines.extend((more > 0).then(|| format!("   {more} more, which --all lists.")));
    lines
}

fn describe(report: &PlanReport, days: u32, most: usize) -> String {
    let mut lines = Vec::new();
    for (index, it) in report.stages.iter().enumerate() {
        lines.extend(stage(index + 1, it, days, most));
        lines.push(String::new());
    }
    lines.push(match &report.next {
        None => "Every stage meets its targets.".into(),
        Some(Next { file, action, .. }) => match action {
            Action::Record => format!("Next: record traffic that reaches more of {file}"),
            Action::Generate => format!("Next: asis generate, to lock what was recorded of {file}"),
            Action::Mutate => format!("Next: asis mutate {}", terminal::shell_word(file.as_ref())),
            Action::Amplify => format!("Next: asis amplify, to strengthen the tests of {file}"),
        },
    });
    terminal::escape_lines(lines)
}
