//! `asis amplify`

use crate::config::Config;
use crate::exit::Exit;
use crate::mutation;
use crate::suite::SuiteArgs;
use crate::suite::workbench::{self, TestingArgs};
use crate::terminal::{self, Stages, count};
use anyhow::Result;
use asis_tools::amplify::{self, Budget, StopCause};
use asis_tools::mutate::Mutation;
use serde_json::json;
use std::path::PathBuf;
use std::time::Duration;

/// Add tests with inputs derived from recorded ones, where they kill a mutant or run a new branch
#[derive(clap::Args)]
#[command(after_help = "Examples:
  asis amplify
  asis amplify src/Cart.php --time 30s --seed 2

Exit status: 1 if the tests fail on the unchanged code.")]
pub struct Args {
    /// The files and folders whose mutants are aimed at [default: all traced code]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    suite: SuiteArgs,
    #[command(flatten)]
    testing: TestingArgs,
    /// How long to search at most [default: 5m]
    #[arg(long, value_name = "D", value_parser = humantime::parse_duration)]
    time: Option<Duration>,
    /// How many inputs to try at most [default: 10000]
    #[arg(long, value_name = "N")]
    attempts: Option<usize>,
    /// The same seed gives the same tests, unless the time runs out [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    const YEAR: Duration = Duration::from_secs(365 * 24 * 60 * 60);
    let config = Config::load()?;
    let (project, launcher) = args.suite.open(&config)?;
    let options = mutation::options(&config, &project.out, &args.paths)?;
    let framework = asis_suite::read_framework(&project.out)?;
    let runner = args.testing.runner(&config, &launcher, framework)?;
    let budget = Budget {
        time: args.time.unwrap_or(config.amplify.time).min(YEAR),
        attempts: args.attempts.unwrap_or(config.amplify.attempts),
        seed: args.seed.unwrap_or(config.amplify.seed),
    };
    let stages = Stages::default();
    let mut mutation = Mutation::run(&project, &options, &stages)?;
    let before = mutation.report().total;
    let amplified = amplify::run(&mut mutation, &budget, &runner, &stages)?;
    drop(stages);
    let report = mutation::conclude(&mutation, true)?;

    if args.json {
        let mut fields = json!(amplified);
        fields["before"] = json!(before);
        let mut whole = json!(report);
        whole
            .as_object_mut()
            .expect("it is a struct")
            .append(fields.as_object_mut().expect("so is this"));
        terminal::print_json(&whole)?;
    } else {
        let ending = match amplified.ended_by {
            StopCause::Time => "The time is up",
            StopCause::Attempts => "The attempts are used up",
            StopCause::Exhausted => "Nothing is left to aim at",
        };
        terminal::print(format!(
            "{ending}. Kept {} of {}.\nBefore: {}.\nAfter:  {}, with {}.\n{}",
            count(amplified.new_tests as u64, "derived test"),
            count(amplified.attempts as u64, "input"),
            mutation::headline(&before),
            mutation::headline(&report.total),
            count(report.total.survived as u64, "survivor"),
            report.note,
        ))?;
    }
    workbench::warn_of_edits(&amplified.edited_files);
    if amplified.new_tests > 0 {
        terminal::note(format!(
            "Wrote them in {}. Read them before you commit them.",
            terminal::path(&project.out)
        ));
        workbench::say_how_to_run(&config, &runner, framework, &project.out);
    }
    Ok(Exit::Fine)
}
