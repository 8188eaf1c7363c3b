//! The flags by which a command finds a locked suite, and the PHP that replays it.

pub mod skipped;
pub mod workbench;

use crate::config::{Config, Reveal, STATE_FOLDER};
use crate::exit::{unreadable, usage};
use crate::php::{Launcher, Mode};
use crate::{recordings, terminal};
use anyhow::{Context, Result};
use asis_suite as suite;
use asis_worker::{Project, Scratch};
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct SuiteArgs {
    /// The PHP binary that replays the observations [default: php]
    #[arg(long, value_name = "BIN")]
    php: Option<PathBuf>,
    /// The suite's folder [default: tests/current-behaviour]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    reveal: Reveal,
}

impl SuiteArgs {
    fn out<'a>(&'a self, config: &'a Config) -> &'a Path {
        self.out.as_ref().unwrap_or(&config.out)
    }

    fn launcher(&self, config: &Config) -> Result<Launcher> {
        Ok(Launcher::new(config.php(self.php.as_deref()))?.of_project(&config.root))
    }

    /// Whether a suite was named, or lies in the usual place.
    pub fn is_expected(&self, config: &Config) -> bool {
        self.out.is_some() || suite::has_fixtures(&config.out)
    }

    /// As [`Self::open`], where there may be no suite yet.
    pub fn open_if_any(&self, config: &Config) -> Result<(Project, Launcher)> {
        let launcher = self.launcher(config)?;
        Ok((project(config, self.out(config), &launcher, self.reveal)?, launcher))
    }

    /// The project is good for as long as the launcher is kept.
    pub fn open(&self, config: &Config) -> Result<(Project, Launcher)> {
        let out = self.out(config);
        let has = |part| out.join(part).try_exists().map_err(|error| unreadable(out, error));
        if !has(suite::FIXTURES)? {
            return Err(usage(format!(
                "there are no fixtures in {}. Run `asis generate`, or name the suite with --out",
                terminal::path(out)
            )));
        }
        // Without it no code is loaded, and every function would seem to have been deleted.
        if !has(suite::BOOT)? {
            return Err(usage(format!(
                "{} is missing, which says how the code is loaded. Restore it from version \
                 control, or run `asis generate`",
                terminal::path(&out.join(suite::BOOT))
            )));
        }
        let launcher = self.launcher(config)?;
        Ok((project(config, out, &launcher, self.reveal)?, launcher))
    }
}

pub fn project(
    config: &Config,
    out: &Path,
    launcher: &Launcher,
    reveal: Reveal,
) -> Result<Project> {
    // Only caches go there, so a project that cannot be written to can still be checked.
    let _ = recordings::prepare(config);
    Ok(Project {
        root: config.root.clone(),
        out: workbench::resolved(out)?,
        state: config.root.join(STATE_FOLDER),
        php: workbench::php(launcher, Mode::Probe)?,
        php_identity: launcher.identity.clone(),
        case_timeout: config.generate.case_timeout,
        ignore_sinks: config.generate.ignore_sinks.clone(),
        scratch: Scratch::default(),
        overlays: Default::default(),
        privacy: config.privacy(&workbench::resolved(out)?, reveal)?,
    })
}

/// From here on Ctrl-C and the like have no effect, so that a suite is never half written.
pub fn finish_despite_signals() -> Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Default::default())?;
    }
    Ok(())
}

/// Waits until no other command may write a suite of this project, and keeps it so until the result
/// is dropped. The lock is on the project's folder, so it leaves no file and needs no right to write.
pub fn take_turn() -> Result<File> {
    let root = Config::root()?;
    let folder = File::open(&root).map_err(|error| unreadable(&root, error))?;
    if let Err(TryLockError::WouldBlock) = folder.try_lock() {
        terminal::note("Waiting for another asis command, which may write this project's suite.");
    }
    folder.lock().with_context(|| format!("cannot lock {}", terminal::path(&root)))?;
    Ok(folder)
}
