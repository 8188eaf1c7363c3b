//! Runs the user's command as if asis were not in between.

use crate::config::Config;
use crate::exit::usage;
use crate::php::{Launcher, php_of_command};
use anyhow::{Context, Result};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use signal_hook::consts::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::low_level::siginfo::{Cause, Origin};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::sync::Arc;

const PASSED_ON: [i32; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];

#[derive(clap::Args)]
pub struct CommandLine {
    /// The PHP that the command starts, unless it is a PHP binary itself [default: php]
    #[arg(long, value_name = "BIN")]
    php: Option<PathBuf>,
    /// The command and its arguments. Its exit status becomes that of asis
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    pub command: Vec<OsString>,
}

impl CommandLine {
    pub fn launcher(&self, config: &Config) -> Result<Launcher> {
        Launcher::new(php_of_command(&self.command).unwrap_or(config.php(self.php.as_deref())))
    }
}

/// Runs `command` to its end, passing signals on. They no longer end asis afterwards either,
/// so that an impatient second Ctrl-C does not tear the recording.
pub fn run(mut command: Command) -> Result<ExitStatus> {
    // A signal that is ignored, as under nohup, stays so for the command only if left alone.
    let ignored = ignored_signals()?;
    let wanted = PASSED_ON.into_iter().filter(|signal| ignored >> (signal - 1) & 1 == 0);
    let mut signals = SignalsInfo::<WithOrigin>::new(wanted.chain([SIGCHLD]))?;
    let mut child = command.spawn().map_err(|error| {
        let program = command.get_program().display();
        usage(format!("cannot run `{program}`: {error}. Check the command after `--`"))
    })?;
    let pid = Pid::from_raw(child.id().cast_signed());
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        for origin in signals.wait().filter(|origin| is_news_to(pid, origin)) {
            // A command that changed its user may be out of reach, as it would be for the sender.
            let _ = kill(pid, Signal::try_from(origin.signal)?);
        }
    }
}

/// Lets the signals that [`run`] has passed on end asis again, from the next one.
pub fn heed_signals() -> Result<()> {
    let ignored = ignored_signals()?;
    for signal in PASSED_ON.into_iter().filter(|signal| ignored >> (signal - 1) & 1 == 0) {
        signal_hook::flag::register_conditional_default(signal, Arc::new(true.into()))?;
    }
    Ok(())
}

fn is_news_to(child: Pid, origin: &Origin) -> bool {
    match (origin.signal, origin.cause) {
        (SIGCHLD, _) => false,
        // The terminal sends these to the whole foreground group, which the command is part of.
        (SIGINT | SIGQUIT, Cause::Kernel) => false,
        _ => origin.process.is_none_or(|sender| sender.pid != child.as_raw()),
    }
}

/// A mask in which signal 1 is the lowest bit.
pub fn ignored_signals() -> Result<u64> {
    const STATUS: &str = "/proc/self/status";
    let status = std::fs::read_to_string(STATUS).context("cannot read /proc; mount it")?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    Ok(mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()).unwrap_or(0))
}
