//! `asis refresh`

use super::generate::fixture_bytes;
use crate::config::Config;
use crate::exit::Exit;
use crate::suite::workbench::warn_of_edits;
use crate::suite::{self, SuiteArgs};
use crate::terminal::{self, Stages, count, escape};
use anyhow::Result;
use asis_lock::Carving;
use asis_lock::refresh::{self, Obstacle, Options, Report};
use serde::Serialize;

/// So many differences are listed. `asis check` has them all.
const LISTED: usize = 10;

/// Renew the inner tests that a refactor has outdated, if no request or caller sees a difference
#[derive(clap::Args)]
#[command(after_help = "Example:
  asis refresh && asis check

Exit status: 1 if something else differs. Nothing is then written.")]
pub struct Args {
    #[command(flatten)]
    suite: SuiteArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    #[derive(Serialize)]
    struct Json<'a> {
        #[serde(flatten)]
        report: &'a Report,
        files_changed: usize,
    }
    let config = Config::load()?;
    let (project, _launcher) = args.suite.open(&config)?;
    let also = asis_suite::read_boot(&project.out)?.traced.map(|it| it.also).unwrap_or_default();
    let mut filter = config.globs(&[], &[]);
    // An empty list admits the whole project.
    if !filter.include.is_empty() {
        filter.include.extend(also);
    }
    let has_requests = project.out.join(asis_suite::TESTS).join("Requests").is_dir();
    let options = Options {
        only: config.only.clone(),
        tests_per_function: config.generate.tests_per_function,
        max_fixture_bytes: fixture_bytes(&config, has_requests),
        carving: Carving { settings: config.session(filter), revision: Default::default() },
        files: config.files.clone(),
        sources: config.sources(),
    };
    let (mut stored, report) = refresh::run(&project, &options, &Stages::default())?;
    let mut files_changed = 0;
    if !report.is_refused() && report.has_work() {
        suite::finish_despite_signals()?;
        let written = stored.save()?;
        warn_of_edits(&written.spared);
        files_changed = written.changed;
    }
    match args.json {
        true => terminal::print_json(&Json { report: &report, files_changed })?,
        false => terminal::print(describe(&report))?,
    }
    terminal::note(match files_changed {
        _ if report.is_refused() => {
            "Nothing was written. Next: asis check, and if the change is meant, asis review".into()
        }
        0 => "Nothing was written.".into(),
        files => format!("Changed {}. Commit them with the code.", count(files as u64, "file")),
    });
    Ok(if report.is_refused() { Exit::Finding } else { Exit::Fine })
}

fn listed(title: String, all: &[Obstacle]) -> Vec<String> {
    let mut lines = Vec::from_iter((!all.is_empty()).then_some(title));
    for Obstacle { id, call, differences, .. } in all.iter().take(LISTED) {
        lines.push(escape(format!("  {call}   [{id}]")));
        lines.extend(differences.iter().take(2).map(|it| escape(format!("    {it}"))));
    }
    lines.extend((all.len() > LISTED).then(|| format!("  and {} more", all.len() - LISTED)));
    lines
}

fn describe(report: &Report) -> String {
    let tests = |number: usize| count(number as u64, "test");
    if report.is_refused() {
        let visible =
            format!("A request or a caller sees a difference, in {}:", tests(report.visible.len()));
        let unvouched = format!(
            "No request or story holds the calls of {}, so nothing shows that the difference is internal:",
            tests(report.unvouched.len())
        );
        return [listed(visible, &report.visible), listed(unvouched, &report.unvouched)]
            .concat()
            .join("\n");
    }
    let mut lines = vec!["No request or caller sees a difference.".to_owned()];
    for (title, names) in
        [("First tests for:", &report.new_functions), ("No longer called:", &report.gone_functions)]
    {
        lines.extend((!names.is_empty()).then(|| title.into()));
        lines.extend(names.iter().map(|it| escape(format!("  {it}"))));
    }
    lines.extend(
        (!report.untested_functions.is_empty())
            .then(|| "Now tested only through their callers:".into()),
    );
    lines.extend(
        report
            .untested_functions
            .iter()
            .map(|(name, why)| escape(format!("  {name}, which {why}"))),
    );
    if report.retold_stories > 0 {
        lines.push(format!(
            "Today's driver makes the calls of {} in another way, with the same results.",
            tests(report.retold_stories)
        ));
    }
    lines.extend(
        report
            .loading_changed
            .then(|| "The files that load the project, in boot.json, follow the code.".into()),
    );
    lines.push(match report.dropped + report.added {
        0 => "No test is out of date.".into(),
        _ => format!(
            "Dropped {} that no longer fit, and added {}.",
            tests(report.dropped),
            report.added
        ),
    });
    lines.join("\n")
}
