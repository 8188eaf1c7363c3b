//! `asis import`

use crate::config::Config;
use crate::exit::Exit;
use crate::suite::workbench::{self, LockArgs, TestingArgs};
use crate::terminal::{self, Stages, count};
use crate::written::observations;
use anyhow::Result;
use asis_tools::intent::import::{self, ImportReport, Options, RefusedCall};
use std::path::PathBuf;

/// Verify observations that were written by hand, and add them to the suite
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  asis import observations.json --function 'Shop\Shipping::fee'
  asis import totals.json --function 'Shop\Cart::total' --this 'new Shop\Cart("SEK")'

A file is a list such as
  [{"input": {"price": 499.99}, "output": 49.9, "exception": null}]

Exit status: 1 if an entry was refused. The others are still adopted."#)]
pub struct Args {
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The function or method that the entries describe
    #[arg(long, value_name = "NAME")]
    function: String,
    /// A PHP expression for the object to call [default: new CLASS()]
    #[arg(long, value_name = "CODE")]
    this: Option<String>,
    /// Verify the entries, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    place: LockArgs,
    #[command(flatten)]
    testing: TestingArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let config = Config::load()?;
    let mut written = Vec::new();
    for path in &args.files {
        written.extend(observations::read(path)?);
    }
    let launcher = args.place.launcher(&config)?;
    let project = args.place.project(&config, &launcher)?;
    let framework = args.testing.framework(&config, &project.out)?;
    let options = Options {
        function: args.function,
        this: args.this,
        testing: args.testing.runner(&config, &launcher, framework)?,
        framework,
        is_dry: args.dry_run,
    };
    let report = import::run(
        &project,
        &args.place.lookup(&config)?,
        &written,
        &options,
        &Stages::default(),
    )?;
    match args.json {
        true => terminal::print_json(&report)?,
        false => terminal::print(describe(&report, args.dry_run))?,
    }
    workbench::warn_of_edits(&report.edited_files);
    if report.files_changed > 0 {
        workbench::say_written(report.files_changed, &project.out);
        workbench::say_how_to_run(&config, &options.testing, framework, &project.out);
    }
    Ok(if report.refused.is_empty() { Exit::Fine } else { Exit::Finding })
}

fn describe(report: &ImportReport, is_dry: bool) -> String {
    let mut lines = Vec::new();
    for alike in report.refused.chunk_by(|one, next| one.reason == next.reason) {
        for RefusedCall { file, line, reason, currently, detail, .. } in alike {
            lines.push(match currently {
                Some(currently) => format!("{file}:{line}: {currently}, but {detail}"),
                None => format!("{file}:{line}: it {}: {detail}", reason.meaning()),
            });
        }
        lines.extend([format!("  Remedy: {}.", alike[0].remedy), String::new()]);
    }
    lines.push(format!(
        "{} {} of {} ({} already locked, {} refused).",
        if is_dry { "Would adopt" } else { "Adopted" },
        count(report.adopted as u64, "observation"),
        report.function,
        report.known,
        report.refused.len(),
    ));
    terminal::escape_lines(lines)
}
