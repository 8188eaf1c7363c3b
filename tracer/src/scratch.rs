//! Temporary folders that do not pile up when their maker is killed, and paths that a link
//! cannot redirect.

use nix::fcntl::OFlag;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;
use tempfile::{Builder, TempDir};

/// An open folder. Its [`Pinned::path`] keeps leading there, whatever becomes of its name.
pub struct Pinned(pub File);

impl Pinned {
    /// Refuses a link.
    pub fn open(path: &Path) -> io::Result<Self> {
        let flags = OFlag::O_DIRECTORY | OFlag::O_NOFOLLOW;
        File::options().read(true).custom_flags(flags.bits()).open(path).map(Self)
    }

    /// Valid in this process alone, until `self` is dropped.
    pub fn path(&self) -> PathBuf {
        format!("/proc/self/fd/{}/", self.0.as_raw_fd()).into()
    }
}

/// A private folder that is locked while it is in use, and removed on drop.
pub struct Scratch {
    folder: TempDir,
    pub pinned: Pinned,
}

impl Scratch {
    /// Also removes the folders with this prefix that this user's killed processes left.
    pub fn create(parent: &Path, prefix: &str) -> io::Result<Self> {
        for entry in fs::read_dir(parent)?.flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()) {
                // Another process may be removing it too.
                let _ = remove_if_stale(&entry.path());
            }
        }
        let private = Permissions::from_mode(0o700);
        let folder = Builder::new().prefix(prefix).permissions(private).tempdir_in(parent)?;
        let pinned = Pinned::open(folder.path())?;
        pinned.0.lock()?;
        Ok(Self { folder, pinned })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

fn remove_if_stale(path: &Path) -> io::Result<()> {
    let folder = Pinned::open(path)?;
    let about = folder.0.metadata()?;
    // A folder is empty between its creation and its lock.
    let is_young = about.modified()?.elapsed().unwrap_or_default() < Duration::from_secs(60);
    let may_be_new = is_young && fs::read_dir(folder.path())?.next().is_none();
    if about.uid() == nix::unistd::geteuid().as_raw() && !may_be_new {
        folder.0.try_lock()?;
        fs::remove_dir_all(path)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_abandoned_folders_are_removed() {
        let parent = tempfile::tempdir().unwrap();
        let at = |name| parent.path().join(name);
        for folder in ["x-abandoned/inner", "x-new", "other/inner"] {
            fs::create_dir_all(at(folder)).unwrap();
        }
        std::os::unix::fs::symlink(at("other"), at("x-link")).unwrap();
        let used = Scratch::create(parent.path(), "x-").unwrap();
        fs::write(used.path().join("file"), "").unwrap();
        Scratch::create(parent.path(), "x-").unwrap();
        assert!(!at("x-abandoned").exists());
        assert!(at("x-new").exists() && at("x-link/inner").exists() && used.path().exists());
    }
}
