//! `asis resolve`

use crate::config::{Config, Reveal};
use crate::exit::{Exit, usage};
use crate::suite::{self, workbench};
use crate::terminal::{self, count};
use anyhow::Result;
use asis_suite::resolve;
use std::path::PathBuf;

/// Settle the conflicts that a merge or rebase has left in the suite
#[derive(clap::Args)]
#[command(after_help = "Example:
  git merge feature
  asis resolve && git add tests/current-behaviour

Exit status: 1 if a conflict is left, in a file that a person wrote or edited.")]
pub struct Args {
    /// The suite's folder [default: tests/current-behaviour]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<Exit> {
    let config = Config::load()?;
    let out = workbench::resolved(args.out.as_ref().unwrap_or(&config.out))?;
    if !asis_suite::has_fixtures(&out) {
        return Err(usage(format!(
            "there are no fixtures in {}. Name the suite with --out",
            terminal::path(&out)
        )));
    }
    suite::finish_despite_signals()?;
    let resolved =
        resolve::run(&out, &config.root, &config.privacy(&out, Reveal::default())?.vault)?;
    terminal::print(format!("Resolved {}.", count(resolved.files as u64, "file")))?;
    for path in &resolved.left {
        terminal::print(format!("{} is left for you to resolve.", terminal::path(path)))?;
    }
    terminal::note(format!("Next: git add {} && asis check", terminal::shell_word(&out)));
    Ok(if resolved.left.is_empty() { Exit::Fine } else { Exit::Finding })
}
