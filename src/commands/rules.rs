//! `asis rules`

use crate::config::Config;
use crate::exit::Exit;
use crate::suite::workbench::{self, LockArgs};
use crate::terminal::{self, Stages, count};
use crate::written;
use anyhow::Result;
use asis_tools::intent::rules::{self, Conflict, FoundIn, RuleReport, RulesReport};
use std::path::PathBuf;

/// Hold the observations and today's code against business rules
#[derive(clap::Args)]
#[command(after_help = r#"Example:
  asis rules

with this in asis-rules.toml:
  [[rule]]
  name = "The coupon is worth 50 from a subtotal of 250"
  source = "Terms of sale, section 4"
  function = 'Shop\Coupon::discount'
  when = '$subtotal >= 250'
  then = '$output == 50'
  examples = [{ input = { subtotal = 249.99 }, output = 0 }]

Exit status: 1 if a rule is broken or could not be checked."#)]
pub struct Args {
    /// A file of rules, or a folder of such files [default: asis-rules.toml]
    #[arg(value_name = "PATH")]
    rules: Option<PathBuf>,
    /// Do not mark the tests that lock a known bug
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    place: LockArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let config = Config::load()?;
    let rules = written::rules::read(args.rules.as_ref().unwrap_or(&config.rules))?;
    let launcher = args.place.launcher(&config)?;
    let project = args.place.project(&config, &launcher)?;
    let report = rules::run(
        &project,
        &args.place.lookup(&config)?,
        rules,
        !args.dry_run,
        &Stages::default(),
    )?;
    match args.json {
        true => terminal::print_json(&report)?,
        false => terminal::print(describe(&report, args.dry_run))?,
    }
    workbench::warn_of_edits(&report.edited_files);
    if report.files_changed > 0 {
        workbench::say_written(report.files_changed, &project.out);
    }
    if report.conflicts > 0 {
        terminal::note("Next: correct the code, then accept its new behaviour with asis review");
    }
    Ok(if report.rules.iter().all(RuleReport::holds) { Exit::Fine } else { Exit::Finding })
}

fn conflict(conflict: &Conflict) -> Vec<String> {
    let Conflict { call, currently, intended, .. } = conflict;
    let found = match (&conflict.locked_by, conflict.today, conflict.found_in) {
        (Some(id), Some(true), _) => format!("in today's code, and locked by observation {id}"),
        (Some(id), Some(false), _) => format!("only in observation {id}: the code is corrected"),
        (Some(id), None, _) => format!("in observation {id}, which today's code cannot replay"),
        (None, _, FoundIn::Observation) => "in today's code, which has changed".into(),
        (None, _, FoundIn::Example) => "in today's code, on an example of the rule".into(),
        (None, _, FoundIn::Boundary) => "in today's code, at a boundary of the rule".into(),
    };
    let intended = Vec::from_iter(intended.split_whitespace()).join(" ");
    let value = conflict.intended_value.as_ref().map(|value| format!("{value}, since "));
    let intended = value.unwrap_or_default() + &intended;
    let this = conflict.this.as_ref().map(|this| format!("    on:       {this}"));
    let rest = [("current: ", currently), ("intended:", &intended), ("found:   ", &found)];
    let rest = rest.map(|(label, text)| format!("    {label} {text}"));
    [format!("  {call}")].into_iter().chain(this).chain(rest).collect()
}

fn describe(report: &RulesReport, is_dry: bool) -> String {
    let mut lines = Vec::new();
    for rule in report.rules.iter().filter(|rule| rule.holds()) {
        lines.push(format!("holds      {} ({})", rule.name, count(rule.calls as u64, "call")));
    }
    for rule in report.rules.iter().filter(|rule| !rule.holds()) {
        let verdict = if rule.conflicts.is_empty() { "UNCHECKED" } else { "CONFLICT " };
        lines.extend((!lines.is_empty()).then(String::new));
        lines.push(format!("{verdict}  {}", rule.name));
        lines.push(format!("           {} ({}:{})", rule.source, rule.file, rule.line));
        lines.extend(rule.conflicts.iter().flat_map(conflict));
        lines.extend(rule.unchecked.iter().map(|it| format!("  {}: {}", it.call, it.cause)));
        if rule.calls == 0 {
            let advice = "Record one and generate, or add an example";
            lines.push(format!("  No call of {} comes under it. {advice}.", rule.function));
        }
    }
    let holding = report.rules.iter().filter(|rule| rule.holds()).count();
    lines.push(String::new());
    lines.push(format!(
        "{} with current behaviour. Rules that hold: {holding} of {}.",
        count(report.conflicts as u64, "conflict"),
        report.rules.len(),
    ));
    if report.marked > 0 {
        let verb = if is_dry { "Would mark" } else { "Marked" };
        let tests = count(report.marked as u64, "test");
        lines.push(format!("{verb} {tests} as locking a known bug: the group known-bug."));
    }
    terminal::escape_lines(lines)
}
