//! What a session has seen so far, for any thread to read while it runs.

use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

#[derive(Debug, Default)]
pub struct Gauge(AtomicU64);

impl Gauge {
    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    pub fn set(&self, value: u64) {
        self.0.store(value, Ordering::Relaxed);
    }

    pub fn add(&self, more: u64) {
        self.0.fetch_add(more, Ordering::Relaxed);
    }
}

#[derive(Debug, Default)]
pub struct Gauges {
    /// Processes that hold a ring now.
    pub workers: Gauge,
    pub requests: Gauge,
    pub functions: Gauge,
    /// Calls that were new, and so kept.
    pub kept: Gauge,
    pub losses: Gauge,
    /// Processes that found no room for a ring.
    pub without_room: Gauge,
    /// Bytes in the recording's file.
    pub written_bytes: Gauge,
    /// The most bytes that one frame has taken there.
    pub largest_frame: Gauge,
    /// The first script that PHP was seen to run, relative to the root if it lies within.
    pub first_script: OnceLock<Vec<u8>>,
    /// Set once the tracer is letting go of the processes.
    pub leaving: OnceLock<()>,
    /// The size at which the recording takes no more calls.
    pub max_bytes: OnceLock<u64>,
}

impl Gauges {
    pub fn is_full(&self) -> bool {
        self.max_bytes.get().is_some_and(|&most| self.written_bytes.get() >= most)
    }
}

/// Counts the frames that pass, each in one write, in [`Gauges::written_bytes`].
pub struct Metered<W>(pub W, pub Arc<Gauges>);

impl<W: Write> Write for Metered<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1.largest_frame.set(self.1.largest_frame.get().max(bytes.len() as u64));
        self.0.write(bytes).inspect(|&written| self.1.written_bytes.add(written as u64))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
