//! The `asis` command line.

mod authoring;
mod child;
mod commands;
mod config;
mod exit;
mod findings;
mod mutation;
mod php;
mod recordings;
#[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
mod static_libc;
mod suite;
mod terminal;
mod written;

use clap::{CommandFactory, Parser, Subcommand};
use exit::Exit;
use std::process::ExitCode;
use std::thread;

/// Decoding calls is mostly small allocations, at which the C library is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Recorded values nest thousands deep, and the code that walks them recurses.
const STACK_BYTES: usize = 256 << 20;

/// Records what PHP code does today and turns it into tests.
#[derive(Parser)]
#[command(
    version,
    after_help = "Example:
  asis lock -- php run.php
  asis check

Exit status: 0 fine, 1 a finding, 2 wrong usage, 3 asis or its environment failed.
`record` and `exec` return their command's status."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Lock(commands::lock::Args),
    Init(commands::init::Args),
    Doctor(commands::doctor::Args),
    Key(commands::key::Args),
    Record(commands::record::Args),
    Attach(commands::attach::Args),
    List(commands::list::Args),
    Show(commands::show::Args),
    Export(commands::export::Args),
    Unseal(commands::unseal::Args),
    Generate(commands::generate::Args),
    Explain(commands::explain::Args),
    Check(commands::check::Args),
    Refresh(commands::refresh::Args),
    Review(commands::review::Args),
    Rename(commands::rename::Args),
    Resolve(commands::resolve::Args),
    Import(commands::import::Args),
    Rules(commands::rules::Args),
    Plan(commands::plan::Args),
    Report(commands::report::Args),
    Merge(commands::merge::Args),
    Exec(commands::exec::Args),
    Mutate(commands::mutate::Args),
    Amplify(commands::amplify::Args),
    Lint(commands::lint::Args),
    Prompt(commands::prompt::Args),
    Author(commands::author::Args),
    Ext(commands::ext::Args),
    Completions(commands::completions::Args),
    Man(commands::man::Args),
}

impl Command {
    fn may_write_a_suite(&self) -> bool {
        use Command::*;
        matches!(
            self,
            Generate(_)
                | Refresh(_)
                | Review(_)
                | Rename(_)
                | Resolve(_)
                | Import(_)
                | Rules(_)
                | Amplify(_)
                | Author(_)
                | Key(_)
        )
    }
}

fn dispatch(command: Command) -> anyhow::Result<Exit> {
    let _turn = command.may_write_a_suite().then(suite::take_turn).transpose()?;
    match command {
        Command::Lock(args) => commands::lock::run(args),
        Command::Init(args) => commands::init::run(args),
        Command::Doctor(args) => commands::doctor::run(args),
        Command::Key(args) => commands::key::run(args),
        Command::Record(args) => commands::record::run(args),
        Command::Attach(args) => commands::attach::run(args),
        Command::List(args) => commands::list::run(args),
        Command::Show(args) => commands::show::run(args),
        Command::Export(args) => commands::export::run(args),
        Command::Unseal(args) => commands::unseal::run(args),
        Command::Generate(args) => commands::generate::run(args),
        Command::Explain(args) => commands::explain::run(args),
        Command::Check(args) => commands::check::run(args),
        Command::Refresh(args) => commands::refresh::run(args),
        Command::Review(args) => commands::review::run(args),
        Command::Rename(args) => commands::rename::run(args),
        Command::Resolve(args) => commands::resolve::run(args),
        Command::Import(args) => commands::import::run(args),
        Command::Rules(args) => commands::rules::run(args),
        Command::Plan(args) => commands::plan::run(args),
        Command::Report(args) => commands::report::run(args),
        Command::Merge(args) => commands::merge::run(args),
        Command::Exec(args) => commands::exec::run(args),
        Command::Mutate(args) => commands::mutate::run(args),
        Command::Amplify(args) => commands::amplify::run(args),
        Command::Lint(args) => commands::lint::run(args),
        Command::Prompt(args) => commands::prompt::run(args),
        Command::Author(args) => commands::author::run(args),
        Command::Ext(args) => commands::ext::run(args),
        Command::Completions(args) => commands::completions::run(args, Cli::command()),
        Command::Man(args) => commands::man::run(args, Cli::command()),
    }
}

fn main() -> ExitCode {
    #[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
    static_libc::confine_lookups();
    let command = Cli::parse().command;
    let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(|| dispatch(command));
    let exit = match worker.map(thread::JoinHandle::join) {
        Ok(Ok(Ok(exit))) => exit,
        Ok(Ok(Err(error))) => Exit::report(&error),
        Ok(Err(_printed_panic)) => Exit::Failure,
        Err(error) => Exit::report(&anyhow::Error::new(error).context("cannot start a thread")),
    };
    exit.leave()
}
