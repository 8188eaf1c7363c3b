//! `asis key`

mod own;

use crate::config::Config;
use crate::exit::Exit;
use anyhow::Result;
use std::path::PathBuf;

/// Show your key, carry it to another machine, and choose who can read recordings and sealed tests
#[derive(clap::Args)]
#[command(after_help = "Examples:
  asis key
  asis key add age1…

Alone, it shows your public key and the lines that a server needs. It makes a key if you have none.")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print your private keys, for a backup or for ASIS_KEY in CI
    #[command(after_help = "Example:\n  asis key export | gh secret set ASIS_KEY")]
    Export,
    /// Add private keys to yours. None is ever replaced
    #[command(after_help = "Examples:
  asis key import keys.txt
  ssh staging asis key export | asis key import")]
    Import {
        /// A key file, or - for stdin
        #[arg(default_value = "-")]
        file: PathBuf,
    },
}

pub fn run(Args { action, json }: Args) -> Result<Exit> {
    match action {
        None => own::show(&Config::load()?, json),
        Some(Action::Export) => own::export(json),
        Some(Action::Import { file }) => own::import(&file, json),
    }?;
    Ok(Exit::Fine)
}

fn texts(keys: &[asis_tracer::keys::PublicKey]) -> Vec<String> {
    keys.iter().map(ToString::to_string).collect()
}
