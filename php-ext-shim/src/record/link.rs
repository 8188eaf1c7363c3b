//! This process's tie to a tracer: the session's folder, and the ring that it creates there.
#![allow(unsafe_code)]

use super::shared_set::SharedSet;
use crate::attach::Invitation;
use crate::ring::{Mapped, Writer};
use crate::session::{self, NO_ROOM_EXTENSION, RING_EXTENSION, SETTINGS_FILE, Settings};
use crate::sys::{self, Mapping};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

/// A ring that must be reserved whole is halved until it fits, but not below this.
const SMALLEST_RING_BYTES: usize = 256 << 10;
const HEADER_BYTES: usize = Mapped::<Mapping>::HEADER_BYTES;

pub type Ring = Writer<Mapped<Mapping>>;

pub struct Link {
    folder: PathBuf,
    pub settings: Settings,
}

impl Link {
    /// Gives `None` unless a tracer of this release is recording into `folder`.
    pub fn open(folder: &[u8]) -> Option<Self> {
        let folder = Path::new(OsStr::from_bytes(folder));
        let settings = Settings::decode(&fs::read(folder.join(SETTINGS_FILE)).ok()?)?;
        Some(Self { folder: folder.to_owned(), settings }).filter(Self::tracer_is_there)
    }

    /// As [`Link::open`], for a session that PHP's own settings do not name: it must be root's
    /// or this user's. Once a tracer has left, anyone can make a folder of that name.
    pub fn accept(invitation: &Invitation) -> Option<Self> {
        let settings = Path::new(OsStr::from_bytes(&invitation.folder)).join(SETTINGS_FILE);
        let is_trusted = |path: &Path| {
            let about = path.symlink_metadata();
            about.is_ok_and(|it| !it.is_symlink() && [0, sys::geteuid()].contains(&it.uid()))
        };
        // The file, the session's folder and the one that hides it.
        settings.ancestors().take(3).all(is_trusted).then(|| Self::open(&invitation.folder))?
    }

    pub fn tracer_is_there(&self) -> bool {
        session::has_tracer(&self.folder)
    }

    pub(super) fn shared_set(&self, may_create: bool) -> Option<SharedSet> {
        SharedSet::open(&self.folder, may_create)
    }

    /// Keeps no descriptor open: a program may close, count or pass on its descriptors.
    pub fn create_ring(&self) -> Option<Ring> {
        let pid = std::process::id();
        let draft = self.folder.join(format!("{pid}-{:016x}", RandomState::new().hash_one(pid)));
        let mut options = File::options();
        let file = options.read(true).write(true).create_new(true).mode(0o600).open(&draft).ok()?;
        match self.map(&file) {
            Ok(ring) => {
                ring.initialise(pid);
                ring.set_busy(true);
                fs::rename(&draft, draft.with_extension(RING_EXTENSION)).ok()?;
                Some(Writer::new(ring))
            }
            Err(_) => {
                file.set_len(0).ok()?;
                fs::rename(&draft, draft.with_extension(NO_ROOM_EXTENSION)).ok()?;
                None
            }
        }
    }

    /// No page is touched before it has memory, so a full file system cannot raise SIGBUS.
    fn map(&self, file: &File) -> io::Result<Mapped<Mapping>> {
        file.try_lock_shared()?;
        let allowed = sys::largest_file().checked_sub(HEADER_BYTES);
        let allowed = allowed.ok_or(io::ErrorKind::FileTooLarge)?;
        let mut capacity = self.settings.limits.ring_bytes.min(allowed);
        let mut ring = map_with(file, capacity)?;
        match ring.grow_on_demand() {
            // Before Linux 5.14, pages can be reserved only through the descriptor.
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => {}
            grown => return grown.map(|()| ring),
        }
        loop {
            match sys::allocate(file, HEADER_BYTES + capacity) {
                Ok(()) => return map_with(file, capacity),
                Err(_) if capacity / 2 >= SMALLEST_RING_BYTES => capacity /= 2,
                Err(error) => return Err(error),
            }
        }
    }
}

fn map_with(file: &File, capacity: usize) -> io::Result<Mapped<Mapping>> {
    let length = HEADER_BYTES + capacity;
    file.set_len(length as u64)?;
    let mapping = Mapping::new(file, length, true)?;
    let base = mapping.base();
    // SAFETY: the mapping has `length` page-aligned bytes, which stay until it is dropped.
    unsafe { Mapped::new(mapping, base, length) }.map_err(|_| io::ErrorKind::FileTooLarge.into())
}
