//! A server's control file, which holds its control block.
//!
//! It has a random name and mode 0600, so that no other user can take its place, post to it or
//! learn a session's folder from it. The server's processes share a record lock on it for as long
//! as any of them lives. An attached tracer holds its `flock`.

use super::{BYTES, ControlBlock, MAGIC, Word};
use crate::sys;
use std::fs::{self, File, Metadata};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

/// The folder of control files. systemd's `PrivateTmp` and `PrivateDevices` leave it shared.
pub const STORAGE: &str = "/dev/shm";

pub(super) const PREFIX: &str = "asis-control-";

pub struct ControlFile {
    pub path: PathBuf,
    pub file: File,
    /// As it was when the file was opened.
    pub block: ControlBlock,
}

impl ControlFile {
    /// Those in `storage` that belong to the user `owner` alone.
    pub fn all(storage: &Path, owner: u32) -> impl Iterator<Item = Self> {
        let entries = fs::read_dir(storage).into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()))
            .filter(move |entry| entry.metadata().is_ok_and(|about| is_private(&about, owner)))
            .filter_map(move |entry| Self::open(entry.path(), owner))
    }

    pub(super) fn open(path: PathBuf, owner: u32) -> Option<Self> {
        let mut options = File::options();
        options.read(true).write(true).custom_flags(sys::O_NOFOLLOW | sys::O_NONBLOCK);
        let file = options.open(&path).ok()?;
        let mut block = ControlBlock([0; BYTES]);
        is_private(&file.metadata().ok()?, owner).then_some(())?;
        // Another release's control block may be shorter.
        file.read_at(&mut block.0, 0).ok()?;
        (block.word(Word::Magic) == MAGIC).then_some(Self { path, file, block })
    }

    pub fn has_server(&self) -> bool {
        sys::is_held(&self.file)
    }

    /// Removes the file unless a server or a tracer uses it. A tracer thus keeps its invitation
    /// in place while the server reloads.
    pub fn remove_if_unused(&self) {
        if !self.has_server() && self.file.try_lock().is_ok() {
            // Whoever comes next tries again.
            let _ = fs::remove_file(&self.path);
        }
    }
}

fn is_private(about: &Metadata, owner: u32) -> bool {
    about.is_file() && about.uid() == owner && about.mode() & 0o077 == 0 && about.nlink() == 1
}
