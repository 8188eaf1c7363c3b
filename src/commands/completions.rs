//! `asis completions`

use crate::exit::Exit;
use crate::terminal;
use anyhow::Result;
use clap_complete::Shell;

/// Print the script that completes asis's commands and flags in a shell
#[derive(clap::Args)]
#[command(after_help = "Example:
  asis completions bash > ~/.local/share/bash-completion/completions/asis")]
pub struct Args {
    shell: Shell,
}

pub fn run(args: Args, mut interface: clap::Command) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut interface, "asis", &mut script);
    terminal::print(String::from_utf8(script)?.trim_end())?;
    Ok(Exit::Fine)
}
