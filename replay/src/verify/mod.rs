//! Replays observations on the unchanged code, fenced, to find those that hold.

pub mod boot;
pub mod carve;
pub mod elsewhere;
pub mod order;
pub mod phpunit;
pub mod points;
pub mod probe;
pub mod requests;
pub mod story;
mod worker;

pub use asis_tracer::parallel::share;
pub use worker::{Lab, Worker};

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

/// A PHP binary, and the variables under which it loads the extension in some mode.
pub struct Php {
    pub binary: PathBuf,
    pub environment: Vec<(OsString, OsString)>,
}

impl Php {
    /// Other extensions that watch the engine, and the optimiser, would blur what code ran.
    const SETTINGS: [&str; 6] = [
        "opcache.enable_cli=0",
        "pcov.enabled=0",
        "xdebug.mode=off",
        "auto_prepend_file=",
        "display_errors=stderr",
        "memory_limit=1G",
    ];

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.binary);
        command.envs(self.environment.iter().cloned()).env("XDEBUG_MODE", "off");
        command.args(Self::SETTINGS.iter().flat_map(|setting| ["-d", setting]));
        command
    }
}

/// The end of what a program printed.
fn tail(output: &[u8]) -> String {
    String::from_utf8_lossy(&output[output.len().saturating_sub(2000)..]).trim().to_owned()
}
