//! `asis unseal`

use crate::config::Config;
use crate::exit::{Exit, usage};
use crate::suite::workbench;
use crate::terminal::{self, escape};
use anyhow::Result;
use asis_suite::fixtures::sealed::{self, Vault};
use std::path::PathBuf;

/// Print a sealed observation, with its real values
#[derive(clap::Args)]
#[command(after_help = "Example:
  asis unseal 4310b905f7fc

The sealed tests read their observations this way.")]
pub struct Args {
    /// As in observations.json and in the test
    id: String,
    /// The suite's folder [default: tests/current-behaviour]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<Exit> {
    let config = Config::load()?;
    let top =
        workbench::resolved(args.out.as_ref().unwrap_or(&config.out))?.join(asis_suite::FIXTURES);
    let path = sealed::path(&top, &args.id);
    if !path.exists() {
        return Err(usage(format!(
            "no sealed observation has the id {}: {} is missing. If a test names it, restore it \
             from version control",
            escape(&args.id),
            terminal::path(&path),
        )));
    }
    let entry = Vault::new(&top, Box::new(config)).read(&args.id)?;
    terminal::print(terminal::escape_json(asis_observation::render(&entry).trim_end()))?;
    Ok(Exit::Fine)
}
