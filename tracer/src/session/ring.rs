//! The tracer's end of one process's ring.

use super::queue::{Event, Outbox, RingId};
use super::sigbus;
use crate::recording::{Counts, Loss};
use asis_shim::ring::{FUNCTION_SLOTS, FunctionCounter, Mapped, Memory, ProcessCounter, Reader};
use asis_shim::session::Limits;
use memmap2::{MmapOptions, MmapRaw};
use nix::fcntl::{FallocateFlags, OFlag, fallocate};
use std::fs::File;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};

const MAX_FILE_BYTES: usize = Mapped::<MmapRaw>::HEADER_BYTES + Limits::MAX.ring_bytes;

/// The first page, whatever the size of pages. An idle writer still reads its flags there.
const FLAG_BYTES: i64 = 64 << 10;

const FUNCTION_COUNTERS: [FunctionCounter; 5] = [
    FunctionCounter::Calls,
    FunctionCounter::TooLarge,
    FunctionCounter::TooDeep,
    FunctionCounter::RingFull,
    FunctionCounter::LowMemory,
];

const PROCESS_LOSSES: [(ProcessCounter, Loss); 6] = [
    (ProcessCounter::UntracedFunctions, Loss::UntracedFunction),
    (ProcessCounter::LostSources, Loss::LostSource),
    (ProcessCounter::Faults, Loss::Fault),
    (ProcessCounter::LostSecrets, Loss::LostSecret),
    (ProcessCounter::PassedRequests, Loss::PassedRequest),
    (ProcessCounter::PassedCalls, Loss::PassedCall),
];

/// Tells its writer to stop on drop.
pub struct Ring {
    id: RingId,
    file: File,
    reader: Reader<Mapped<MmapRaw>>,
    is_corrupt: bool,
    /// The counters as they were last read.
    function_counters: Vec<[u32; FUNCTION_COUNTERS.len()]>,
    process_counters: [u32; PROCESS_LOSSES.len()],
    requests: u32,
}

impl Ring {
    /// Whoever made the file may be hostile, so it must be a plain file with no other name.
    pub fn open(path: &Path, id: RingId) -> Result<Self, Loss> {
        let flags = OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK;
        let file = File::options().read(true).write(true).custom_flags(flags.bits()).open(path);
        let file = file.map_err(|_| Loss::UnreadableRing)?;
        let about = file.metadata().map_err(|_| Loss::UnreadableRing)?;
        if !about.is_file() || about.nlink() > 1 || about.len() > MAX_FILE_BYTES as u64 {
            return Err(Loss::CorruptRing);
        }
        Ok(Self {
            id,
            reader: Reader::new(map(&file, about.len() as usize)?),
            file,
            is_corrupt: false,
            function_counters: Vec::new(),
            process_counters: Default::default(),
            requests: 0,
        })
    }

    /// Whether nothing more can come. Ask before the last [`Ring::send_messages`].
    pub fn is_over(&self) -> bool {
        self.is_corrupt || self.file.try_lock().is_ok()
    }

    /// Passes on at most a ringful, so that a fast writer cannot starve the others. Returns
    /// whether the ring was filling fast enough to need another look soon.
    pub fn send_messages(&mut self, events: &Outbox) -> bool {
        let mut taken = 0;
        while !self.is_corrupt && taken < self.reader.memory.capacity() {
            let popped = self.reader.pop();
            match popped {
                _ if sigbus::take_fault() => self.is_corrupt = true,
                Ok(Some(message)) => {
                    taken += size_of::<u32>() + message.len();
                    events.send(Event::Message(self.id, message));
                }
                Ok(None) => break,
                Err(_) => self.is_corrupt = true,
            }
        }
        taken > self.reader.memory.capacity() / 128
    }

    /// Passes on what the counters have gained. Read often, they may wrap without harm.
    pub fn send_counts(&mut self, events: &Outbox) {
        if self.is_corrupt {
            return;
        }
        let memory = &self.reader.memory;
        let slots = memory.process_counter(ProcessCounter::Functions).load(Ordering::Relaxed);
        let slots = (slots as usize).clamp(self.function_counters.len(), FUNCTION_SLOTS);
        self.function_counters.resize(slots, Default::default());
        let gains = self.function_counters.iter_mut().enumerate().filter_map(|(slot, last)| {
            let [calls, too_large, too_deep, ring_full, low_memory] = std::array::from_fn(|at| {
                gain(memory.function_counter(slot, FUNCTION_COUNTERS[at]), &mut last[at])
            });
            let counts = Counts { calls, too_large, too_deep, ring_full, low_memory };
            (counts != Counts::default()).then_some((slot, counts))
        });
        let gains = gains.collect();
        let requests = gain(memory.process_counter(ProcessCounter::Requests), &mut self.requests);
        let losses = PROCESS_LOSSES.into_iter().zip(&mut self.process_counters);
        let losses = Vec::from_iter(losses.map(|((counter, loss), last)| {
            Event::Lost(loss, gain(memory.process_counter(counter), last))
        }));
        self.is_corrupt = sigbus::take_fault();
        if !self.is_corrupt {
            events.gauges.requests.add(requests);
            events.send(Event::Counted(self.id, gains));
            losses.into_iter().for_each(|loss| events.send(loss));
        }
    }

    /// Stops the writer, if there still is one, and passes on all that is left.
    pub fn finish(mut self, events: &Outbox) {
        self.reader.memory.close();
        // In this order: a writer that is over can no longer clear the flag.
        let (is_over, is_busy) = (self.is_over(), self.reader.memory.is_busy());
        self.is_corrupt |= sigbus::take_fault();
        self.send_messages(events);
        self.send_counts(events);
        events.send(Event::Lost(Loss::CutShort, (is_over && is_busy && !self.is_corrupt).into()));
        if !is_busy && !self.is_corrupt {
            // An idle worker would hold the memory until its next request, as it does if this fails.
            let punch = FallocateFlags::FALLOC_FL_PUNCH_HOLE | FallocateFlags::FALLOC_FL_KEEP_SIZE;
            let _ = fallocate(&self.file, punch, FLAG_BYTES, MAX_FILE_BYTES as i64);
        }
        events.send(Event::Lost(Loss::CorruptRing, self.is_corrupt.into()));
        events.send(Event::Ended(self.id));
    }
}

impl Drop for Ring {
    fn drop(&mut self) {
        self.reader.memory.close();
        // The next ring must not be blamed.
        sigbus::take_fault();
    }
}

fn gain(counter: &AtomicU32, last: &mut u32) -> u64 {
    let now = counter.load(Ordering::Relaxed);
    now.wrapping_sub(std::mem::replace(last, now)).into()
}

#[allow(unsafe_code)]
fn map(file: &File, length: usize) -> Result<Mapped<MmapRaw>, Loss> {
    let mapping = MmapOptions::new().len(length).map_raw(file).map_err(|_| Loss::UnreadableRing)?;
    let base = mapping.as_mut_ptr();
    // SAFETY: a mapping starts at a page, and this one is shared, writable and `length` bytes
    // long until `mapping` is dropped.
    let memory = unsafe { Mapped::new(mapping, base, length) };
    let memory = memory.and_then(|memory| memory.validate().map(|()| memory)).ok();
    let has_faulted = sigbus::take_fault();
    memory.filter(|_| !has_faulted).ok_or(Loss::CorruptRing)
}
