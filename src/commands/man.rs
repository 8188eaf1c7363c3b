//! `asis man`

use crate::exit::Exit;
use crate::terminal;
use anyhow::{Context, Result};
use std::fs;
use std::path::PathBuf;

/// Write a man page for each command
#[derive(clap::Args)]
#[command(after_help = "Example:\n  asis man --out ~/.local/share/man/man1")]
pub struct Args {
    /// The folder for the pages
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub fn run(args: Args, interface: clap::Command) -> Result<Exit> {
    let folder = terminal::path(&args.out);
    fs::create_dir_all(&args.out)
        .and_then(|()| clap_mangen::generate_to(interface, &args.out))
        .with_context(|| format!("cannot write to {folder}; name another folder with --out"))?;
    terminal::print(format!("Wrote asis.1 and a page for each command in {folder}."))?;
    Ok(Exit::Fine)
}
