//! The channel from the drain to the collector, bounded by bytes rather than by events.

use super::gauges::Gauges;
use crate::recording::{Counts, Loss};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

const CAPACITY_BYTES: usize = 256 << 20;

/// Numbers the rings of a session. A pid would not do: pids recur.
pub type RingId = u64;

pub enum Event {
    Message(RingId, Vec<u8>),
    /// What the counters at these slots have gained.
    Counted(RingId, Vec<(usize, Counts)>),
    /// The last event of a ring.
    Ended(RingId),
    Lost(Loss, u64),
}

impl Event {
    fn losses(&self) -> u64 {
        let of_function = |counts: &Counts| counts.losses().iter().map(|it| it.1).sum::<u64>();
        match self {
            Self::Lost(_, count) => *count,
            Self::Counted(_, gains) => gains.iter().map(|gain| of_function(&gain.1)).sum(),
            Self::Message(..) | Self::Ended(_) => 0,
        }
    }

    fn bytes(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Message(_, bytes) => bytes.len(),
                Self::Counted(_, gains) => size_of_val(gains.as_slice()),
                Self::Ended(_) | Self::Lost(..) => 0,
            }
    }
}

pub fn open(gauges: Arc<Gauges>) -> (Outbox, Inbox) {
    let (sender, receiver) = crossbeam_channel::unbounded();
    let waiting = Arc::new(AtomicUsize::new(0));
    (Outbox { sender, waiting: waiting.clone(), gauges }, Inbox { receiver, waiting })
}

pub struct Outbox {
    sender: Sender<Event>,
    waiting: Arc<AtomicUsize>,
    pub gauges: Arc<Gauges>,
}

impl Outbox {
    /// Waits while the queue is full. The rings then fill up, and count what they turn away.
    /// A tracer that is leaving does not wait: no more than the rings hold is still to come.
    pub fn send(&self, event: Event) {
        self.gauges.losses.add(event.losses());
        while self.waiting.load(Ordering::Relaxed) > CAPACITY_BYTES
            && self.gauges.leaving.get().is_none()
            && !self.is_abandoned()
        {
            std::thread::sleep(super::drain::BUSY_PAUSE);
        }
        self.waiting.fetch_add(event.bytes(), Ordering::Relaxed);
        // The drain learns from `is_abandoned` that nobody listens.
        let _ = self.sender.send(event);
    }

    /// Whether the collector has given up.
    pub fn is_abandoned(&self) -> bool {
        Arc::strong_count(&self.waiting) == 1
    }
}

pub struct Inbox {
    receiver: Receiver<Event>,
    waiting: Arc<AtomicUsize>,
}

impl Inbox {
    pub fn receive(&self, deadline: Instant) -> Result<Event, RecvTimeoutError> {
        let event = self.receiver.recv_deadline(deadline)?;
        self.waiting.fetch_sub(event.bytes(), Ordering::Relaxed);
        Ok(event)
    }
}
