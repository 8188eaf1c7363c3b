//! The folder in which a tracer and the traced processes meet.
//!
//! The tracer writes [`Settings`] to [`SETTINGS_FILE`] and holds an exclusive `flock` on that
//! file for as long as it records. Each process creates a ring beside it.

use crate::filter::Filter;
use crate::secrecy::Names;
use crate::sys;
use crate::wire::{Cursor, put_number, put_text};
use std::fs::{File, TryLockError};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

pub const SETTINGS_FILE: &str = "settings";

/// A process creates its ring under another name, takes a shared `flock` that lasts as long as
/// its mapping, fills in the header and then gives the file this extension.
pub const RING_EXTENSION: &str = "ring";

/// An empty file with this extension stands for a process that found no room for a ring.
pub const NO_ROOM_EXTENSION: &str = "no-room";

/// Whether a tracer is recording into `folder`.
pub fn has_tracer(folder: &Path) -> bool {
    let mut options = File::options();
    options.read(true).custom_flags(sys::O_NOFOLLOW | sys::O_NONBLOCK);
    let file = options.open(folder.join(SETTINGS_FILE));
    file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// The project's root as PHP sees it: absolute, with links resolved.
    pub root: Vec<u8>,
    pub filter: Filter,
    pub limits: Limits,
    /// Absent when redaction is off.
    pub secret_names: Option<Names>,
    /// What recording may cost, in percent of the program's CPU time.
    pub overhead: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// Bytes of one encoded call.
    pub call_bytes: usize,
    /// Arrays within arrays. Chains of objects do not count.
    pub depth: usize,
    /// Bytes of one process's ring.
    pub ring_bytes: usize,
}

impl Limits {
    /// The greatest values that may be configured.
    pub const MAX: Self = Self { call_bytes: 64 << 20, depth: 2000, ring_bytes: 1 << 30 };
}

impl Default for Limits {
    fn default() -> Self {
        Self { call_bytes: 8 << 20, depth: 512, ring_bytes: 24 << 20 }
    }
}

impl Settings {
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        put_number(&mut out, crate::ring::VERSION.into());
        put_text(&mut out, &self.root);
        let names = self.secret_names.clone().unwrap_or_default();
        for globs in [&self.filter.include, &self.filter.exclude, &names.added, &names.exempt] {
            put_number(&mut out, globs.len() as u64);
            globs.iter().for_each(|glob| put_text(&mut out, glob.as_bytes()));
        }
        put_number(&mut out, self.secret_names.is_some().into());
        for limit in [self.limits.call_bytes, self.limits.depth, self.limits.ring_bytes] {
            put_number(&mut out, limit as u64);
        }
        put_number(&mut out, self.overhead.unwrap_or(0).into());
        out
    }

    /// Gives `None` for the settings of another release, too.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let mut from = Cursor(bytes);
        if from.number()? != u64::from(crate::ring::VERSION) {
            return None;
        }
        let root = from.text()?.to_vec();
        let mut globs = || -> Option<Vec<String>> {
            (0..from.number()?).map(|_| String::from_utf8(from.text()?.to_vec()).ok()).collect()
        };
        let filter = Filter { include: globs()?, exclude: globs()? };
        let names = Names { added: globs()?, exempt: globs()? };
        let secret_names = (from.number()? != 0).then_some(names);
        let mut limit = |most: usize| from.number().map(|limit| most.min(limit as usize));
        let limits = Limits {
            call_bytes: limit(Limits::MAX.call_bytes)?,
            depth: limit(Limits::MAX.depth)?,
            ring_bytes: limit(Limits::MAX.ring_bytes)?,
        };
        let overhead = u32::try_from(from.number()?).ok().filter(|&percent| percent > 0);
        Some(Self { root, filter, limits, secret_names, overhead })
    }
}
