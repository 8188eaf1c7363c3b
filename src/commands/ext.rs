//! `asis ext`

use crate::config::Config;
use crate::exit::Exit;
use crate::php::{Php, extension, install};
use crate::terminal;
use anyhow::Result;
use serde_json::json;
use std::path::PathBuf;

/// Manage the PHP extension, which other commands build when they first need it
#[derive(clap::Args)]
#[command(after_help = "Example:
  asis ext path --php php8.3

The extension is kept in $ASIS_CACHE_DIR, $XDG_CACHE_HOME/asis or ~/.cache/asis.
It is compiled by $CC, or cc.")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Build the extension afresh and print its path
    #[command(after_help = "Example:\n  CC=clang asis ext build")]
    Build(Options),
    /// Print the extension's path, after building it if need be
    #[command(after_help = "Example:\n  php -d extension=\"$(asis ext path)\" --ri asis")]
    Path(Options),
    /// Have PHP always load the extension, asleep until `asis attach` comes
    #[command(after_help = "Example:\n  sudo asis ext install --php php-fpm8.3")]
    Install(Options),
    /// Remove the files that `install` wrote
    #[command(after_help = "Example:\n  sudo asis ext uninstall --php php-fpm8.3")]
    Uninstall(Options),
}

#[derive(clap::Args)]
struct Options {
    /// The PHP to build for, CLI or FPM [default: php]
    #[arg(long, value_name = "BIN")]
    php: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let (Action::Build(options)
    | Action::Path(options)
    | Action::Install(options)
    | Action::Uninstall(options)) = &args.action;
    let php = Php::identify(Config::load()?.php(options.php.as_deref()))?;
    let path = match args.action {
        Action::Build(_) => extension::rebuild(&php)?,
        Action::Path(_) => extension::ensure(&php)?,
        Action::Install(_) => {
            let next = "Next: reload FPM or restart your workers, then asis attach --pid PID";
            return report(options, &install::install(&php)?, next);
        }
        Action::Uninstall(_) => {
            let files = install::uninstall(&php)?;
            let next = match files.is_empty() {
                true => "The extension was not installed for this PHP.",
                false => "Removed. A running PHP keeps the extension until it is reloaded.",
            };
            return report(options, &files, next);
        }
    };
    match options.json {
        true => terminal::print_json(&json!({
            "path": path.to_string_lossy(),
            "php": php.path.to_string_lossy(),
            "php_version": php.version_text(),
        }))?,
        false => terminal::print(path.display())?,
    }
    if let Action::Build(_) = args.action {
        let version = php.version_text();
        terminal::note(format!(
            "Built for PHP {version}. Next: asis record -- php your-script.php"
        ));
    }
    Ok(Exit::Fine)
}

fn report(options: &Options, files: &[PathBuf], next: &str) -> Result<Exit> {
    let files = Vec::from_iter(files.iter().map(|file| file.to_string_lossy()));
    match options.json {
        true => terminal::print_json(&json!({ "files": files }))?,
        false => files.iter().try_for_each(terminal::print)?,
    }
    terminal::note(next);
    Ok(Exit::Fine)
}
