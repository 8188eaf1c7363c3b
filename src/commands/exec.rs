//! `asis exec`

use crate::child::{self, CommandLine};
use crate::config::{Config, author};
use crate::exit::Exit;
use crate::php::Mode;
use anyhow::Result;

/// Run a command, usually PHPUnit, with the extension ready to replay
#[derive(clap::Args)]
#[command(after_help = "Example:
  asis exec -- vendor/bin/phpunit -c tests/current-behaviour/phpunit.xml")]
pub struct Args {
    #[command(flatten)]
    line: CommandLine,
}

pub fn run(args: Args) -> Result<Exit> {
    let config = Config::load()?;
    let launcher = args.line.launcher(&config)?.of_project(&config.root);
    let mut command = launcher.command(Mode::Replay, &args.line.command)?;
    // The suite may hold tests that a model wrote.
    command.env_remove(author::KEY_VARIABLE);
    let overlays = asis_worker::Overlays::default();
    let _overlay = overlays.lend(&mut command)?;
    child::run(command).map(Exit::Like)
}
