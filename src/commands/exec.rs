//! `asis exec`

use crate::child;
use crate::config::{Config, author};
use crate::exit::Exit;
use crate::php::{Launcher, Mode, php_of_command};
use anyhow::Result;
use std::ffi::OsString;
use std::path::PathBuf;

/// Run a command, usually PHPUnit, with the extension ready to replay
#[derive(clap::Args)]
#[command(after_help = "Example:
  asis exec -- vendor/bin/phpunit -c tests/current-behaviour/phpunit.xml")]
pub struct Args {
    /// The PHP that the command starts, unless it is a PHP binary itself [default: php]
    #[arg(long, value_name = "BIN")]
    php: Option<PathBuf>,
    /// The command and its arguments. Its exit status becomes that of asis
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> Result<Exit> {
    let config = Config::load()?;
    let php = php_of_command(&args.command).unwrap_or(config.php(args.php.as_deref()));
    let launcher = Launcher::new(php)?;
    let mut command = launcher.command(Mode::Replay, &args.command)?;
    // The suite may hold tests that a model wrote.
    command.env_remove(author::KEY_VARIABLE);
    child::run(command).map(Exit::Like)
}
