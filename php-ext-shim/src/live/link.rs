//! This process's tie to a tracer: the session's folder, and the ring that it creates there.
#![allow(unsafe_code)]

use crate::ring::{Mapped, Writer};
use crate::session::{NO_ROOM_EXTENSION, RING_EXTENSION, SETTINGS_FILE, Settings};
use std::ffi::{c_int, c_void};
use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

/// A ring is halved until it fits its file system, but not below this.
const SMALLEST_RING_BYTES: usize = 256 << 10;
const PROT_READ_WRITE: c_int = 3;
const MAP_SHARED: c_int = 1;

unsafe extern "C" {
    fn mmap(
        at: *mut c_void,
        length: usize,
        protection: c_int,
        flags: c_int,
        fd: c_int,
        offset: i64,
    ) -> *mut c_void;
    fn munmap(at: *mut c_void, length: usize) -> c_int;
    fn posix_fallocate(fd: c_int, offset: i64, length: i64) -> c_int;
}

pub struct Mapping {
    base: *mut c_void,
    length: usize,
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range came from `mmap`, and the view that used it is being dropped.
        unsafe { munmap(self.base, self.length) };
    }
}

pub type Ring = Writer<Mapped<Mapping>>;

pub struct Link {
    folder: PathBuf,
    pub settings: Settings,
}

impl Link {
    /// Gives `None` unless a tracer of this release is recording into `folder`.
    pub fn open(folder: &Path) -> Option<Self> {
        let settings = Settings::decode(&fs::read(folder.join(SETTINGS_FILE)).ok()?)?;
        Some(Self { folder: folder.to_owned(), settings }).filter(Self::tracer_is_there)
    }

    pub fn tracer_is_there(&self) -> bool {
        File::open(self.folder.join(SETTINGS_FILE))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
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

    fn map(&self, file: &File) -> io::Result<Mapped<Mapping>> {
        file.try_lock_shared()?;
        let mut capacity = self.settings.limits.ring_bytes;
        // Reserving every page now means that a full file system cannot raise SIGBUS later.
        let length = loop {
            let length = Mapped::<Mapping>::HEADER_BYTES + capacity;
            // SAFETY: the descriptor is open, and the call touches no memory of ours.
            match unsafe { posix_fallocate(file.as_raw_fd(), 0, length as i64) } {
                0 => break length,
                _ if capacity / 2 >= SMALLEST_RING_BYTES => capacity /= 2,
                error => return Err(io::Error::from_raw_os_error(error)),
            }
        };
        // SAFETY: a new mapping at an address of the kernel's choice overlaps nothing.
        let base = unsafe {
            mmap(std::ptr::null_mut(), length, PROT_READ_WRITE, MAP_SHARED, file.as_raw_fd(), 0)
        };
        if base as isize == -1 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: `mmap` returned `length` page-aligned bytes, which stay until `Mapping` drops.
        unsafe { Mapped::new(Mapping { base, length }, base.cast(), length) }
            .map_err(|_| io::ErrorKind::InvalidInput.into())
    }
}
