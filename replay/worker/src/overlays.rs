//! The private folders in which replay makes caches. Each serves one process at a time, and is
//! handed on, so that a cache is made once for each core.

use anyhow::{Context, Result};
use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, MutexGuard};
use tempfile::TempDir;
use walkdir::WalkDir;

/// `suite/php/Runtime/Overlay.php` reads it.
const VARIABLE: &str = "ASIS_OVERLAY";

/// Where it keeps the caches, each at its own absolute path.
const MADE: &str = "0/made";
const PREFIX: &str = "asis-overlay-";

#[derive(Default)]
pub struct Overlays(Mutex<Vec<TempDir>>);

/// It goes back to the others when it is dropped.
pub struct Overlay<'a> {
    folder: Option<TempDir>,
    others: &'a Overlays,
}

impl Overlays {
    fn idle(&self) -> MutexGuard<'_, Vec<TempDir>> {
        self.0.lock().expect("no thread panics while it holds the lock")
    }

    /// Gives the command one for itself.
    pub fn lend(&self, to: &mut Command) -> Result<Overlay<'_>> {
        let new = || tempfile::Builder::new().prefix(PREFIX).permissions(private()).tempdir();
        let folder = self.idle().pop().map_or_else(new, Ok);
        let folder = folder.context("cannot make a temporary folder; check TMPDIR")?;
        to.env(VARIABLE, folder.path().canonicalize()?);
        Ok(Overlay { folder: Some(folder), others: self })
    }

    /// For a file of some cache: the path that the program knows it by, which is the same in each overlay.
    pub fn original_of(path: &str) -> Option<&str> {
        let (_, inside) = path.split_once(PREFIX)?.1.split_once('/')?;
        inside.strip_prefix(MADE)
    }

    /// For any file of an overlay: the rest of its path, past the folders that differ from one replay to the next.
    pub(crate) fn within(path: &str) -> Option<&str> {
        path.split_once(PREFIX)?.1.splitn(4, '/').nth(3)
    }

    /// Has caches made anew, as they must be once a file may have changed.
    pub fn clear(&self) {
        self.idle().clear();
    }

    /// Whether a cache has a file.
    pub fn has_made_any(&self) -> bool {
        let has_file = |top: &Path| {
            WalkDir::new(top.join(MADE)).into_iter().flatten().any(|it| it.file_type().is_file())
        };
        self.idle().iter().any(|it| has_file(it.path()))
    }
}

/// The world's files hold secrets.
fn private() -> std::fs::Permissions {
    std::os::unix::fs::PermissionsExt::from_mode(0o700)
}

impl Drop for Overlay<'_> {
    fn drop(&mut self) {
        self.others.idle().extend(self.folder.take());
    }
}
