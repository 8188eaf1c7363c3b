//! One stretch of recording: a drain thread empties the rings, so that PHP never waits, and a
//! collector thread decides what to keep and writes it.

mod collector;
mod drain;
mod folder;
mod gauges;
mod growth;
mod queue;
mod quota;
mod ring;
mod sigbus;

pub use collector::Summary;
pub use folder::{Storage, free_bytes, ring_storage};
pub use gauges::Gauges;

use crate::keys::PublicKey;
use crate::recording::Writer;
use crate::{ProjectRoot, STACK_BYTES};
use anyhow::{Context, Result};
use asis_shim::session::Settings;
use collector::Collector;
use crossbeam_channel::Sender;
use drain::{Drain, Ending};
use folder::Folder;
use gauges::Metered;
use std::io::Write;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// Dropping it ends the recording at once.
pub struct Session {
    folder: PathBuf,
    gauges: Arc<Gauges>,
    ending: Sender<Ending>,
    drain: JoinHandle<Result<()>>,
    collector: JoinHandle<Result<Summary>>,
}

impl Session {
    /// Starts to write a recording to `out`, which only the `readers` can open.
    pub fn start(
        settings: &Settings,
        readers: &[PublicKey],
        out: impl Write + Send + 'static,
    ) -> Result<Self> {
        Self::start_in(&Storage::default(), settings, readers, out)
    }

    /// As [`Session::start`], for replayed code that believes that it lies at one of `roots`.
    pub fn start_relocated(
        settings: &Settings,
        roots: &[Vec<u8>],
        readers: &[PublicKey],
        out: impl Write + Send + 'static,
    ) -> Result<Self> {
        let root = ProjectRoot::with_aliases(&settings.root, roots);
        Self::start_at(&Storage::default(), settings, root, readers, out)
    }

    /// As [`Session::start`], with the rings in `storage`.
    pub fn start_in(
        storage: &Storage,
        settings: &Settings,
        readers: &[PublicKey],
        out: impl Write + Send + 'static,
    ) -> Result<Self> {
        Self::start_at(storage, settings, ProjectRoot::new(&settings.root), readers, out)
    }

    fn start_at(
        storage: &Storage,
        settings: &Settings,
        root: ProjectRoot,
        readers: &[PublicKey],
        out: impl Write + Send + 'static,
    ) -> Result<Self> {
        let gauges = Arc::new(Gauges::default());
        let out = Metered(out, gauges.clone());
        let writer = Writer::new(out, readers).context("cannot write the recording")?;
        let collector = Collector::new(writer, root, gauges.clone());
        let folder = Folder::create(storage, settings)?;
        let path = folder.for_php.clone();
        let (events, inbox) = queue::open(gauges.clone());
        let (ending, endings) = crossbeam_channel::bounded(1);
        let collector = thread::Builder::new()
            .name("collector".into())
            .stack_size(STACK_BYTES)
            .spawn(move || collector.run(&inbox).context("cannot write the recording"))?;
        let drain = thread::Builder::new()
            .name("drain".into())
            .spawn(move || Drain::new(folder, events).run(&endings))?;
        Ok(Self { folder: path, gauges, ending, drain, collector })
    }

    /// The value for the extension's `asis.session` setting.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn gauges(&self) -> &Arc<Gauges> {
        &self.gauges
    }

    /// Whether recording has stopped by itself. Ending the session gives the cause.
    pub fn has_failed(&self) -> bool {
        self.drain.is_finished()
    }

    /// Waits up to `timeout` for the processes that still hold rings, completes the recording
    /// and removes the folder.
    pub fn finish(self, timeout: Duration) -> Result<Summary> {
        self.end(Ending::AfterWriters(Instant::now() + timeout))
    }

    /// As [`Session::finish`], for processes that are meant to go on.
    pub fn leave(self) -> Result<Summary> {
        self.end(Ending::Now)
    }

    /// Lets go of the processes and removes the folder. [`Session::leave`] then writes what they
    /// had sent.
    pub fn release(&self) {
        let _ = self.ending.try_send(Ending::Now);
        self.drain.thread().unpark();
        self.gauges.leaving.get_or_init(|| ());
        while !self.drain.is_finished() {
            thread::sleep(drain::BUSY_PAUSE);
        }
    }

    fn end(self, ending: Ending) -> Result<Summary> {
        // A drain that is gone already has its reason in one of the results below.
        let _ = self.ending.send(ending);
        self.drain.thread().unpark();
        let drained = self.drain.join().unwrap_or_else(|panic| resume_unwind(panic));
        let summary = self.collector.join().unwrap_or_else(|panic| resume_unwind(panic))?;
        drained.map(|()| summary)
    }
}
