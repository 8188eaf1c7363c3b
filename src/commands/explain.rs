//! `asis explain`

use crate::config::Config;
use crate::exit::Exit;
use crate::suite::{SuiteArgs, skipped};
use crate::{recordings, terminal};
use anyhow::Result;
use asis_lock::corpus::Corpus;
use asis_privacy::Detector;
use asis_tools::explain::{self, Explanation};
use serde_json::json;
use std::path::PathBuf;

/// Replay one request or locked call, and say where and why it leaves its recording
#[derive(clap::Args)]
#[command(after_help = "Example:
  asis explain 3fa85f64c717

Exit status: 1 if it does not hold.")]
pub struct Args {
    /// As `generate` or `check` printed it
    id: String,
    /// [default: all in .asis/recordings]
    #[arg(value_name = "RECORDING")]
    recordings: Vec<PathBuf>,
    #[command(flatten)]
    suite: SuiteArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let config = Config::load()?;
    let (project, _launcher) = args.suite.open_if_any(&config)?;
    let corpus = |detector: &Detector| {
        let paths = match args.recordings.is_empty() {
            true => recordings::of_project(&config)?,
            false => recordings::find(&config, &args.recordings)?,
        };
        let records = detector.reading(recordings::read(&paths));
        Corpus::gather(records, |name| config.root.join(name).is_file())
    };
    match explain::run(&project, &args.id, &config.files, corpus)? {
        Explanation::Holds { function, subject } => {
            let id = args.id;
            match args.json {
                true => terminal::print_json(
                    &json!({"holds": true, "id": id, "function": function, "subject": subject}),
                )?,
                false => terminal::print(terminal::escape(format!(
                    "{subject} ({function}, id {id}) replays as it was recorded."
                )))?,
            }
            Ok(Exit::Fine)
        }
        Explanation::Fails(failed) => {
            let mut json = json!(failed);
            json["holds"] = false.into();
            match args.json {
                true => terminal::print_json(&json)?,
                false => terminal::print(skipped::failure(&failed))?,
            }
            Ok(Exit::Finding)
        }
    }
}
