//! `asis key`

mod own;
mod team;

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
    /// Let a teammate read the sealed tests and new recordings
    #[command(after_help = "Example:\n  asis key add age1…")]
    Add {
        /// What `asis key` shows them
        public_key: String,
        #[command(flatten)]
        suite: Suite,
    },
    /// Take a key off the list, and seal the tests anew without it
    #[command(after_help = "Example:\n  asis key remove age1…")]
    Remove {
        /// One of those in asis.toml
        public_key: String,
        #[command(flatten)]
        suite: Suite,
    },
    /// Replace your key in this project with a new one. You keep the old one for old recordings
    #[command(after_help = "Example:\n  asis key rotate")]
    Rotate {
        #[command(flatten)]
        suite: Suite,
    },
}

#[derive(clap::Args)]
struct Suite {
    /// The suite whose sealed fixtures follow [default: tests/current-behaviour]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(Args { action, json }: Args) -> Result<Exit> {
    match action {
        None => own::show(&Config::load()?, json),
        Some(Action::Export) => own::export(json),
        Some(Action::Import { file }) => own::import(&file, json),
        Some(Action::Add { public_key, suite }) => team::Team::load(suite, json)?.add(&public_key),
        Some(Action::Remove { public_key, suite }) => {
            team::Team::load(suite, json)?.remove(&public_key)
        }
        Some(Action::Rotate { suite }) => team::Team::load(suite, json)?.rotate(),
    }?;
    Ok(Exit::Fine)
}

fn texts(keys: &[asis_tracer::keys::PublicKey]) -> Vec<String> {
    keys.iter().map(ToString::to_string).collect()
}
