//! What the workers of one server have seen, so that none copies what another has sent.
//!
//! It is a set of fingerprints in a file of the session's folder, which each worker maps. Nothing
//! is ever removed, so it needs no lock.
#![allow(unsafe_code)]

use crate::sys::{self, Mapping};
use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const SLOTS: usize = 1 << 18;
const BYTES: usize = SLOTS * size_of::<AtomicU32>();
/// A key that finds no room within so many slots stays new to every worker.
const PROBES: usize = 16;

pub struct SharedSet(Mapping);

impl SharedSet {
    /// Unless it `may_create` one, gives `None` until another worker has.
    pub fn open(folder: &Path, may_create: bool) -> Option<Self> {
        let mut options = File::options();
        options.read(true).write(true).create(may_create).mode(0o600).custom_flags(sys::O_NOFOLLOW);
        let file = options.open(folder.join(format!("seen-{}", sys::geteuid()))).ok()?;
        (sys::largest_file() >= BYTES).then(|| sys::allocate(&file, BYTES))?.ok()?;
        Mapping::new(&file, BYTES, true).ok().map(Self)
    }

    fn slots(&self, key: u64) -> impl Iterator<Item = &AtomicU32> {
        // SAFETY: the mapping has `BYTES` page-aligned bytes with memory behind them, and every
        // process reaches them through atomics.
        let all = unsafe { std::slice::from_raw_parts(self.0.base().cast::<AtomicU32>(), SLOTS) };
        (0..PROBES).map(move |step| &all[(key as usize).wrapping_add(step) % SLOTS])
    }

    pub fn has(&self, key: u64) -> bool {
        let held = self.slots(key).map(|slot| slot.load(Relaxed));
        held.take_while(|&it| it != 0).any(|it| it == fingerprint(key))
    }

    /// Adds the key, and returns whether this process is the first to.
    pub fn claim(&self, key: u64) -> bool {
        let outcome = self.slots(key).find_map(|slot| {
            match slot.compare_exchange(0, fingerprint(key), Relaxed, Relaxed) {
                Ok(_) => Some(true),
                Err(held) => (held == fingerprint(key)).then_some(false),
            }
        });
        outcome.unwrap_or(true)
    }
}

fn fingerprint(key: u64) -> u32 {
    (key >> 32) as u32 | 1
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hash::mix;

    #[test]
    fn a_key_is_claimed_once_among_all_who_map_the_set() {
        let folder = tempfile::tempdir().unwrap();
        assert!(SharedSet::open(folder.path(), false).is_none());
        let [first, second] = [true, false].map(|it| SharedSet::open(folder.path(), it).unwrap());
        for key in (0..50_000).map(|it| mix(it, 1)) {
            assert!(!second.has(key) && first.claim(key));
            assert!(second.has(key) && !second.claim(key));
        }
    }
}
