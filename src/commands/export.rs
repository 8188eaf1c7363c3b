//! `asis export`

use crate::config::{Config, Reveal, STATE_FOLDER};
use crate::exit::{Exit, usage};
use crate::recordings;
use crate::terminal::{self, count, escape};
use anyhow::Result;
use asis_lock::corpus::{self, Corpus};
use asis_observation::Observation;
use asis_suite::fixtures::store;
use asis_tracer::parallel;
use serde::Serialize;
use std::path::PathBuf;

/// Write every recorded call as observations.json files, without verifying them
#[derive(clap::Args)]
#[command(after_help = "Examples:
  asis export
  asis export staging.asis --out observations --only 'Shop\\*'")]
pub struct Args {
    /// [default: all in .asis/recordings]
    #[arg(value_name = "RECORDING")]
    recordings: Vec<PathBuf>,
    /// Where the files go; those of an earlier export are added to [default: .asis/export]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Only this function, method or class; * and ? are wildcards
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reveal: Reveal,
}

#[derive(Serialize)]
struct Exported {
    name: String,
    file: PathBuf,
    observations: usize,
}

pub fn run(args: Args) -> Result<Exit> {
    let config = Config::load()?;
    let out = args
        .out
        .or(config.export_out.clone())
        .unwrap_or(config.root.join(STATE_FOLDER).join("export"));
    let paths = recordings::find(&config, &args.recordings)?;
    let is_wanted =
        |name: &str| args.only.is_empty() || args.only.iter().any(|only| corpus::names(only, name));
    let privacy = config.privacy(&config.out, args.reveal)?;
    let detector = privacy.detector();
    let corpus = Corpus::gather(detector.reading(recordings::read(&paths)), is_wanted)?;
    let viewer = detector.viewer()?;
    if let Some(only) =
        args.only.iter().find(|only| !corpus.all().any(|(name, _)| corpus::names(only, name)))
    {
        return Err(usage(format!(
            "no recorded function matches `{}`. `asis list` shows their names",
            escape(only)
        )));
    }

    let due = Vec::from_iter(corpus.all().filter(|(_, it)| !it.kinds().is_empty()));
    let bar = terminal::progress("Writing", due.len() as u64);
    let exported = parallel::map(due, |(name, recorded)| {
        let file = store::path(&out, name);
        let observations =
            recorded.calls().map(|call| viewer.observation(Observation::flat(&call)).arranged());
        let observations = asis_suite::fixtures::export::add(&file, observations)?;
        bar.inc(1);
        Ok(Exported { name: name.clone(), file, observations })
    })?;
    bar.finish_and_clear();
    if !out.join(store::SCHEMA_NAME).exists() {
        store::write(&out.join(store::SCHEMA_NAME), asis_observation::SCHEMA, 0o666)?;
    }

    let observations = count(exported.iter().map(|it| it.observations as u64).sum(), "observation");
    match args.json {
        true => terminal::print_json(&serde_json::json!({"functions": exported}))?,
        false => terminal::print(format!(
            "Wrote {observations} of {} to {}.",
            count(exported.len() as u64, "function"),
            terminal::path(&out)
        ))?,
    }
    terminal::note("They are as recorded, not verified. Next: asis generate");
    Ok(Exit::Fine)
}
