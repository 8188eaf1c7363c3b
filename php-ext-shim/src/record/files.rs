//! Which files are traced: those that the filter admits, but for what the program has just generated.
//!
//! A template engine or a proxy factory may write classes without end. No checkout has them, so none
//! gets a test, and they count as the code of a library does.

use super::shared_set::SharedSet;
use crate::hash::{WordMap, mix};
use crate::session::Settings;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

/// A generator loads what it has written at once. A file that a deployment changed is seldom so fresh.
const FRESH: Duration = Duration::from_secs(1);
/// Sets the keys of generated files apart in the shared set.
const IS_GENERATED: u64 = 3;

#[derive(Default)]
pub struct Files {
    traced: WordMap<bool>,
    /// When the running request or script began to be recorded.
    started: Option<SystemTime>,
}

impl Files {
    pub fn start_request(&mut self) {
        self.started = Some(SystemTime::now());
    }

    /// Through `shared_set`, one worker's generated file is that for the others too.
    pub fn is_traced(
        &mut self,
        settings: &Settings,
        shared_set: Option<&SharedSet>,
        key: u64,
        file: &[u8],
    ) -> bool {
        let is_generated = || {
            let key = mix(key, IS_GENERATED);
            let is_own = self.started.is_some_and(|started| was_just_written(file, started));
            if let Some(shared_set) = shared_set.filter(|_| is_own) {
                shared_set.claim(key);
            }
            is_own || shared_set.is_some_and(|it| it.has(key))
        };
        let admits = || settings.filter.admits(&settings.root, file) && !is_generated();
        *self.traced.entry(key).or_insert_with(admits)
    }
}

/// By the time of its last change of status, since generators set the other times back for opcache.
fn was_just_written(file: &[u8], started: SystemTime) -> bool {
    let now = SystemTime::now();
    std::fs::metadata(OsStr::from_bytes(file)).is_ok_and(|about| {
        let changed = Duration::new(about.ctime().max(0) as u64, about.ctime_nsec() as u32);
        (started.max(now - FRESH)..=now).contains(&(SystemTime::UNIX_EPOCH + changed))
    })
}
