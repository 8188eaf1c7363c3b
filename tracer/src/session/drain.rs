//! The thread that finds rings and empties them. It decodes nothing, so that it keeps up.

use super::folder::Folder;
use super::queue::{Event, Outbox, RingId};
use super::ring::Ring;
use super::sigbus;
use crate::recording::Loss;
use anyhow::{Context, Result};
use asis_shim::session::{NO_ROOM_EXTENSION, RING_EXTENSION};
use crossbeam_channel::{Receiver, TryRecvError};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

pub const BUSY_PAUSE: Duration = Duration::from_millis(2);
/// A wake-up costs more than reading a few messages does.
const IDLE_PAUSE: Duration = Duration::from_millis(32);
/// Once the first inputs are in, little more comes at a time.
const SETTLED_PAUSE: Duration = Duration::from_millis(96);
const SETTLING_TIME: Duration = Duration::from_secs(2);
const COUNT_INTERVAL: Duration = Duration::from_secs(1);
/// While samples come in, counts are read after this share of the session's age too, so that the
/// growth of a short session has a shape.
const EARLY_COUNT_SHARE: u32 = 24;

#[derive(Clone, Copy)]
pub enum Ending {
    /// When the last writer has ended, but no later than this. Those that remain are a loss.
    AfterWriters(Instant),
    Now,
}

pub struct Drain {
    folder: Folder,
    events: Outbox,
    rings: Vec<Ring>,
    next_id: RingId,
}

impl Drain {
    pub fn new(folder: Folder, events: Outbox) -> Self {
        Self { folder, events, rings: Vec::new(), next_id: 0 }
    }

    /// Runs until an ending has been received and has come.
    pub fn run(mut self, endings: &Receiver<Ending>) -> Result<()> {
        sigbus::install().context("cannot handle SIGBUS")?;
        let mut ending = None;
        let started = Instant::now();
        let (mut pause, mut counted, mut last_busy) = (BUSY_PAUSE, started, started);
        while !self.events.is_abandoned() {
            // Ended rings go first: a child that made its ring before its parent ended is then
            // found before the session can seem to be over.
            self.rings.extract_if(.., |ring| ring.is_over()).for_each(|r| r.finish(&self.events));
            self.adopt_new_rings()
                .with_context(|| format!("cannot read {}", self.folder.for_php.display()))?;
            self.events.gauges.workers.set(self.rings.len() as u64);
            match ending {
                Some(Ending::AfterWriters(at)) if self.rings.is_empty() || at <= Instant::now() => {
                    let running = self.rings.iter().filter(|ring| !ring.is_over()).count();
                    self.events.send(Event::Lost(Loss::StillRunning, running as u64));
                    break;
                }
                Some(Ending::Now) => break,
                _ => {}
            }
            let is_settled = ending.is_none() && last_busy.elapsed() > SETTLING_TIME;
            pause = (pause * 2).min(if is_settled { SETTLED_PAUSE } else { IDLE_PAUSE });
            for ring in &mut self.rings {
                if ring.send_messages(&self.events) {
                    (pause, last_busy) = (BUSY_PAUSE, Instant::now());
                }
            }
            let is_early =
                pause == BUSY_PAUSE && counted.elapsed() >= started.elapsed() / EARLY_COUNT_SHARE;
            if is_early || counted.elapsed() >= COUNT_INTERVAL {
                self.rings.iter_mut().for_each(|ring| ring.send_counts(&self.events));
                counted = Instant::now();
            }
            // A channel would spin before it waits. Whoever sends an ending wakes this thread.
            thread::park_timeout(pause);
            ending = ending.or_else(|| match endings.try_recv() {
                Err(TryRecvError::Disconnected) => Some(Ending::Now),
                received => received.ok(),
            });
        }
        self.rings.into_iter().for_each(|ring| ring.finish(&self.events));
        Ok(())
    }

    /// A ring's name is removed as soon as it is mapped. Its memory then goes back to the system
    /// with its last user, even if the tracer is killed.
    fn adopt_new_rings(&mut self) -> io::Result<()> {
        for entry in self.folder.entries()? {
            let entry = entry?;
            let path = entry.path();
            let found = match path.extension().and_then(|extension| extension.to_str()) {
                Some(RING_EXTENSION) => Ring::open(&path, self.next_id),
                Some(NO_ROOM_EXTENSION) => Err(Loss::NoRoom),
                _ => continue,
            };
            // What cannot be removed, such as a folder, would be counted on every pass.
            if fs::remove_file(&path).is_err() {
                continue;
            }
            match found {
                Ok(ring) => self.rings.push(ring),
                Err(loss) => {
                    self.events.gauges.without_room.add((loss == Loss::NoRoom).into());
                    self.events.send(Event::Lost(loss, 1));
                }
            }
            self.next_id += 1;
        }
        Ok(())
    }
}
