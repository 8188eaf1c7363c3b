//! `asis lock`

use super::generate::{self, Generated};
use super::{init, record};
use crate::child::{self, CommandLine};
use crate::config::{Config, FILE_NAME, PRIVATE_KEY_VARIABLE};
use crate::exit::Exit;
use crate::recordings::taking::{self, Scope};
use crate::suite::{self, workbench::TestingArgs};
use crate::terminal::{self, shell_word};
use anyhow::Result;

/// Run a command and lock what its PHP code does: init if needed, record and generate
#[derive(clap::Args)]
#[command(
    after_help = "Examples:
  asis lock -- php run.php
  asis lock -- php -S localhost:8000 -t public    # browse it, then press Ctrl-C

Run it again, with any command, to add to the suite.
Exit status: as for generate, whatever the command's is.",
    mut_arg("command", |it| it.help("The command and its arguments"))
)]
pub struct Args {
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    testing: TestingArgs,
    #[command(flatten)]
    line: CommandLine,
}

pub fn run(args: Args) -> Result<Exit> {
    if Config::load()?.file.is_none() {
        terminal::note(init::write()?.0);
    }
    let config = Config::load()?;
    // Before the traffic, which may take a person's time.
    args.testing.require_runner(&config)?;

    let recorded = record::record(&config, &args.scope, &args.line)?;
    child::heed_signals()?;
    taking::explain_losses(&recorded.summary);
    if taking::is_empty(&recorded.summary) {
        return Ok(Exit::Finding);
    }
    if let Some(code) = recorded.status.code().filter(|code| *code != 0) {
        terminal::warn(format!(
            "the command exited with {code}. What it did is locked all the same"
        ));
    }

    let _turn = suite::take_turn()?;
    let php = (!recorded.php.is_fpm).then_some(recorded.php.path);
    let generated = generate::generate(generate::Args::usual(php, args.testing))?;
    let verdict = generated.verdict();
    if verdict == Exit::Fine {
        terminal::print(next_steps(&config, &generated))?;
    }
    Ok(verdict)
}

fn next_steps(config: &Config, generated: &Generated) -> String {
    let asis = config.asis();
    let [settings, suite] = [&config.root.join(FILE_NAME), &generated.out].map(|it| shell_word(it));
    let key = match generated.report.sealed_tests {
        0 => String::new(),
        _ => format!("    # with the secret {PRIVATE_KEY_VARIABLE}, from `{asis} key export`"),
    };
    format!(
        "
Run the tests:  {}
Commit:         git add {settings} {suite}
In CI:          {asis} check{key}",
        generated.how_to_run
    )
}
