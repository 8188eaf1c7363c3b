//! The folder in which the tracer and the traced processes meet.
//!
//! PHP may run as another user, so anyone may create files in it. What keeps strangers out is its
//! random name, within a folder that they cannot list.

use anyhow::{Context, Result};
use asis_shim::session::{SETTINGS_FILE, Settings};
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use tempfile::{Builder, TempDir};

/// Where rings are kept: in memory if the system offers that.
pub fn ring_storage() -> PathBuf {
    let memory = Path::new("/dev/shm");
    if memory.is_dir() { memory.to_owned() } else { std::env::temp_dir() }
}

/// Removed on drop.
pub struct Folder {
    // Dropped first: its lock tells processes that a tracer is listening.
    _settings: File,
    inner: PathBuf,
    _outer: TempDir,
}

impl Folder {
    pub fn create(settings: &Settings) -> Result<Self> {
        let storage = ring_storage();
        Self::create_in(&storage, settings).with_context(|| {
            format!(
                "cannot make a folder for rings in {}, which must be writable",
                storage.display()
            )
        })
    }

    fn create_in(storage: &Path, settings: &Settings) -> io::Result<Self> {
        let mode = Permissions::from_mode;
        let outer = Builder::new().prefix("asis-").permissions(mode(0o700)).tempdir_in(storage)?;
        let inner = outer.path().join(unguessable_name()?);
        fs::create_dir(&inner)?;
        let mut file = File::create_new(inner.join(SETTINGS_FILE))?;
        file.lock()?;
        file.write_all(&settings.encode())?;
        // Set afterwards, since the umask applies on creation.
        file.set_permissions(mode(0o644))?;
        fs::set_permissions(&inner, mode(0o1733))?;
        fs::set_permissions(&outer, mode(0o711))?;
        Ok(Self { _settings: file, inner, _outer: outer })
    }

    pub fn path(&self) -> &Path {
        &self.inner
    }
}

/// The names that tempfile makes come from a generator whose state its other names give away.
fn unguessable_name() -> io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(io::Error::other)?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}
