//! A project, its suite, and the PHP that replays it.

use crate::overlays::Overlays;
use anyhow::{Context, Result};
use asis_privacy::Privacy;
use asis_suite::{Stored, fixtures::store, support};
use include_dir::{Dir, include_dir};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;
use tempfile::TempDir;

static WORKER_PHP: Dir = include_dir!("$CARGO_MANIFEST_DIR/php");

/// Paths are absolute, with links resolved.
pub struct Project {
    pub root: PathBuf,
    /// The suite's folder.
    pub out: PathBuf,
    /// The folder for caches, which is not committed.
    pub state: PathBuf,
    /// With the extension in the mode `probe`.
    pub php: Php,
    /// Tells one build of PHP, with its extensions, from another.
    pub php_identity: String,
    /// For one call.
    pub case_timeout: Duration,
    /// The effects that a suite which is written now does not compare.
    pub ignore_sinks: Vec<String>,
    pub privacy: Privacy,
    pub scratch: Scratch,
    pub overlays: Overlays,
}

/// A temporary folder with the worker's PHP in it, made when it is first needed.
#[derive(Default)]
pub struct Scratch {
    folder: OnceLock<TempDir>,
    making: Mutex<()>,
}

/// A PHP binary, and the variables under which it loads the extension in some mode.
pub struct Php {
    pub binary: PathBuf,
    pub environment: Vec<(OsString, OsString)>,
}

impl Project {
    pub fn suite(&self) -> Result<Stored> {
        Stored::open(&self.out, &self.root, &self.privacy.vault)
    }

    /// A folder that is removed with the project.
    pub fn scratch(&self) -> Result<&Path> {
        let Scratch { folder, making } = &self.scratch;
        let _turn = making.lock().expect("no thread panics while it holds the lock");
        if let Some(made) = folder.get() {
            return Ok(made.path());
        }
        let made = TempDir::with_prefix("asis-generate-")
            .context("cannot make a temporary folder; check TMPDIR")?;
        for (path, text) in Self::php_files() {
            store::write(&made.path().join(path), text, 0o600)?;
        }
        Ok(folder.get_or_init(|| made).path())
    }

    /// One of the scripts in `php/`.
    pub fn script(&self, name: &str) -> Result<PathBuf> {
        Ok(self.scratch()?.join("Worker").join(name))
    }

    /// Each path and text of the PHP that a worker runs.
    pub fn php_files() -> impl Iterator<Item = (PathBuf, &'static str)> {
        let own = support::files_in(&WORKER_PHP).into_iter();
        let own = own.map(|(path, text)| (Path::new("Worker").join(path), text));
        support::files().into_iter().map(|(path, text)| (path.into(), text)).chain(own)
    }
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

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.binary);
        command.envs(self.environment.iter().cloned()).env("XDEBUG_MODE", "off");
        command.args(Self::SETTINGS.iter().flat_map(|setting| ["-d", setting]));
        command
    }
}
