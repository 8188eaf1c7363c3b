//! How asis ends.

mod explain;

use crate::terminal;
use asis_tools::mutate::AlreadyRed;
use nix::sys::resource::{Resource, setrlimit};
use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{ExitCode, ExitStatus};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Fine,
    /// Behaviour changed, a gate was missed, or nothing could be locked.
    Finding,
    Usage,
    /// asis or its environment failed.
    Failure,
    /// As the command that asis ran for the user ended.
    Like(ExitStatus),
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct UsageError(String);

/// An error that ends asis with [`Exit::Usage`]. Any other ends it with [`Exit::Failure`].
pub fn usage(message: impl Display) -> anyhow::Error {
    UsageError(message.to_string()).into()
}

/// For a file that the user named, so that its absence is wrong usage.
pub fn unreadable(path: &Path, error: io::Error) -> anyhow::Error {
    let tried = format!("cannot read {}", terminal::path(path));
    match error.kind() {
        ErrorKind::NotFound => anyhow::Error::new(error).context(UsageError(tried)),
        _ => anyhow::Error::new(error).context(tried),
    }
}

impl Exit {
    /// Prints `error` and gives the status for it.
    pub fn report(error: &anyhow::Error) -> Self {
        terminal::note(format_args!("error: {}", explain::sentence(error)));
        let is_usage = error.is::<UsageError>()
            || error.is::<asis_source::BadInput>()
            || error.is::<asis_suite::fixtures::sealed::NoKey>()
            || explain::is_wrong_path(error);
        let other = if error.is::<AlreadyRed>() { Self::Finding } else { Self::Failure };
        if is_usage { Self::Usage } else { other }
    }

    /// To be called last, since a command's death by a signal is passed on by dying.
    pub fn leave(self) -> ExitCode {
        ExitCode::from(match self {
            Self::Fine => 0,
            Self::Finding => 1,
            Self::Usage => 2,
            Self::Failure => 3,
            Self::Like(status) => imitate(status),
        })
    }
}

/// Dies of the signal that a command died of, or else gives its exit code.
fn imitate(status: ExitStatus) -> u8 {
    let Some(signal) = status.signal() else { return status.code().unwrap_or(0) as u8 };
    // Our core file would replace the command's. If either call fails, a shell's code is next best.
    let _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    128 + signal as u8
}
