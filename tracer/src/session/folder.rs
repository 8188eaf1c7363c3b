//! The folder in which the tracer and the traced processes meet.
//!
//! PHP may run as another user, so anyone may create files in it. What keeps strangers out is its
//! random name, within a folder that they cannot list.

use crate::scratch::{Pinned, Scratch};
use anyhow::{Context, Result};
use asis_shim::attach::control::STORAGE;
use asis_shim::session::{SETTINGS_FILE, Settings};
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// Where rings are kept: in memory if the system offers that.
pub fn ring_storage() -> PathBuf {
    let memory = Path::new(STORAGE);
    if memory.is_dir() { memory.to_owned() } else { std::env::temp_dir() }
}

/// The place for a session's folder, which PHP may see in a mount namespace of its own.
pub struct Storage {
    pub for_tracer: PathBuf,
    pub for_php: PathBuf,
}

impl Default for Storage {
    fn default() -> Self {
        Self { for_tracer: ring_storage(), for_php: ring_storage() }
    }
}

/// Of the file system that holds `path`, or `None` if that has no limit.
pub fn free_bytes(path: &Path) -> Option<u64> {
    let space = nix::sys::statvfs::statvfs(path).ok()?;
    (space.blocks() > 0).then(|| space.blocks_available() * space.fragment_size())
}

/// Removed on drop.
pub struct Folder {
    // Dropped first: its lock tells processes that a tracer is listening.
    _settings: File,
    inner: Pinned,
    pub for_php: PathBuf,
    _outer: Scratch,
}

impl Folder {
    pub fn create(storage: &Storage, settings: &Settings) -> Result<Self> {
        Self::create_in(storage, settings).with_context(|| {
            format!(
                "cannot make a folder for rings in {}, which must be writable and have room",
                storage.for_php.display()
            )
        })
    }

    fn create_in(storage: &Storage, settings: &Settings) -> io::Result<Self> {
        let mode = Permissions::from_mode;
        let (outer, name) = (Scratch::create(&storage.for_tracer, "asis-rings-")?, random_name()?);
        fs::create_dir(outer.pinned.path().join(&name))?;
        let inner = Pinned::open(&outer.pinned.path().join(&name))?;
        let mut file = File::create_new(inner.path().join(SETTINGS_FILE))?;
        file.lock()?;
        file.write_all(&settings.encode())?;
        // Set afterwards, since the umask applies on creation.
        file.set_permissions(mode(0o644))?;
        inner.0.set_permissions(mode(0o1733))?;
        outer.pinned.0.set_permissions(mode(0o711))?;
        let outer_name = outer.path().file_name().expect("it was made with a name");
        let for_php = storage.for_php.join(outer_name).join(name);
        Ok(Self { _settings: file, inner, for_php, _outer: outer })
    }

    pub fn entries(&self) -> io::Result<fs::ReadDir> {
        fs::read_dir(self.inner.path())
    }
}

/// The names that tempfile makes come from a generator whose state its other names give away.
fn random_name() -> io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(io::Error::other)?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}
