//! The layout of a ring file: a header, a row of counters for each function, then the messages.
//!
//! Counters live here rather than in messages, so they are exact when the ring is full and when
//! the process is killed.
#![allow(unsafe_code)]

use super::{Memory, Position};
use crate::abi::FUNCTION_COUNTERS;
use crate::sys;
use std::io;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

const MAGIC: u64 = u64::from_le_bytes(*b"asisring");

/// Covers this layout, the messages and the session's settings.
pub const VERSION: u32 = 3;

/// How many functions one process can trace.
pub const FUNCTION_SLOTS: usize = 1 << 16;

/// A ring takes memory in steps of this size, a multiple of every page size.
const GROWTH_BYTES: usize = 256 << 10;

#[derive(Clone, Copy)]
pub enum FunctionCounter {
    Calls,
    /// Sampled calls past the size limit.
    TooLarge,
    /// Sampled calls past the depth limit.
    TooDeep,
    /// Sampled calls that found the ring full.
    RingFull,
    /// Calls that were due to be sampled near `memory_limit`.
    LowMemory,
}

#[derive(Clone, Copy)]
pub enum ProcessCounter {
    Requests,
    /// Function slots in use.
    Functions,
    /// Functions that found no slot.
    UntracedFunctions,
    /// Notes about loaded files that found the ring full.
    LostSources,
    /// Faults in the core, after each of which the process stopped recording.
    Faults,
    /// Notes about possible secrets that found the ring full.
    LostSecrets,
    /// Web requests that were not watched, to keep within the budget.
    PassedRequests,
    /// The same for the calls of a script.
    PassedCalls,
}

#[repr(C, align(64))]
struct CacheLine(AtomicU64);

#[repr(C)]
struct Layout {
    magic: AtomicU64,
    version: AtomicU32,
    pid: AtomicU32,
    /// Set by the tracer when it leaves.
    closed: AtomicU32,
    /// Set by the writer during a request.
    busy: AtomicU32,
    process: [AtomicU32; 8],
    positions: [CacheLine; 2],
    functions: [[AtomicU32; FUNCTION_COUNTERS]; FUNCTION_SLOTS],
}

#[derive(Debug, PartialEq)]
pub enum LayoutError {
    NotARing,
    Version(u32),
}

/// A view of a mapped ring file, which keeps the mapping's `Owner` alive.
pub struct Mapped<Owner> {
    base: NonNull<u8>,
    capacity: usize,
    /// How much of the file, from its start, is known to have memory behind it.
    backed: usize,
    _owner: Owner,
}

// SAFETY: the memory is shared between processes already; it is reached only through atomics and
// raw copies, from whichever thread holds the view.
unsafe impl<Owner: Send> Send for Mapped<Owner> {}

impl<Owner> Mapped<Owner> {
    /// The bytes before the messages.
    pub const HEADER_BYTES: usize = size_of::<Layout>();

    /// # Safety
    /// `base` must be page-aligned, and readable and writable for `length` bytes while `owner` lives.
    pub unsafe fn new(owner: Owner, base: *mut u8, length: usize) -> Result<Self, LayoutError> {
        match (NonNull::new(base), length.checked_sub(Self::HEADER_BYTES)) {
            (Some(base), Some(capacity @ 1..)) => {
                Ok(Self { base, capacity, backed: length, _owner: owner })
            }
            _ => Err(LayoutError::NotARing),
        }
    }

    fn layout(&self) -> &Layout {
        // SAFETY: `new` checked the length and was promised the alignment; any bytes are valid atomics.
        unsafe { self.base.cast().as_ref() }
    }

    fn messages(&self, offset: usize, length: usize) -> *mut u8 {
        assert!(offset + length <= self.capacity);
        self.base.as_ptr().wrapping_add(Self::HEADER_BYTES + offset)
    }

    /// For a sparse file: gives the header its memory now, and the messages theirs as they come.
    pub fn grow_on_demand(&mut self) -> io::Result<()> {
        self.backed = 0;
        self.grow(1)
    }

    fn grow(&mut self, end: usize) -> io::Result<()> {
        let wanted = (Self::HEADER_BYTES + end).next_multiple_of(GROWTH_BYTES);
        let wanted = wanted.min(Self::HEADER_BYTES + self.capacity);
        if wanted > self.backed {
            sys::populate(self.base.as_ptr().wrapping_add(self.backed), wanted - self.backed)?;
            self.backed = wanted;
        }
        Ok(())
    }

    /// Marks a zeroed file as a ring.
    pub fn initialise(&self, pid: u32) {
        self.layout().version.store(VERSION, Ordering::Relaxed);
        self.layout().pid.store(pid, Ordering::Relaxed);
        self.layout().magic.store(MAGIC, Ordering::Release);
    }

    pub fn validate(&self) -> Result<(), LayoutError> {
        let layout = self.layout();
        match (layout.magic.load(Ordering::Acquire), layout.version.load(Ordering::Relaxed)) {
            (MAGIC, VERSION) => Ok(()),
            (MAGIC, other) => Err(LayoutError::Version(other)),
            _ => Err(LayoutError::NotARing),
        }
    }

    pub fn pid(&self) -> u32 {
        self.layout().pid.load(Ordering::Relaxed)
    }

    /// Tells the writer to stop recording.
    pub fn close(&self) {
        self.layout().closed.store(1, Ordering::SeqCst);
    }

    pub fn is_closed(&self) -> bool {
        self.layout().closed.load(Ordering::SeqCst) != 0
    }

    /// The writer asks [`Mapped::is_closed`] after each change, and the tracer asks
    /// [`Mapped::is_busy`] after closing. A writer found idle then touches only the first page.
    pub fn set_busy(&self, is_busy: bool) {
        self.layout().busy.store(is_busy.into(), Ordering::SeqCst);
    }

    pub fn is_busy(&self) -> bool {
        self.layout().busy.load(Ordering::SeqCst) != 0
    }

    pub fn process_counter(&self, counter: ProcessCounter) -> &AtomicU32 {
        &self.layout().process[counter as usize]
    }

    /// `function` must be below [`FUNCTION_SLOTS`].
    pub fn function_counter(&self, function: usize, counter: FunctionCounter) -> &AtomicU32 {
        &self.layout().functions[function][counter as usize]
    }

    /// All the rows of counters, for as long as this view lasts.
    pub fn function_counters(&self) -> *mut u32 {
        self.layout().functions.as_ptr().cast_mut().cast()
    }
}

impl<Owner> Memory for Mapped<Owner> {
    fn capacity(&self) -> usize {
        self.capacity
    }

    fn back(&mut self, end: usize) -> bool {
        self.grow(end).is_ok()
    }

    fn load(&self, position: Position, order: Ordering) -> u64 {
        self.layout().positions[position as usize].0.load(order)
    }

    fn store(&self, position: Position, value: u64, order: Ordering) {
        self.layout().positions[position as usize].0.store(value, order);
    }

    fn copy_in(&self, offset: usize, bytes: &[u8]) {
        // SAFETY: `messages` checked the bounds, and no Rust reference points into that part.
        unsafe { self.messages(offset, bytes.len()).copy_from(bytes.as_ptr(), bytes.len()) }
    }

    fn copy_out(&self, offset: usize, bytes: &mut [u8]) {
        // SAFETY: `messages` checked the bounds. A writer that breaks the protocol can only
        // garble the copy, which is decoded as untrusted.
        unsafe { self.messages(offset, bytes.len()).copy_to(bytes.as_mut_ptr(), bytes.len()) }
    }
}
