//! The queue of messages from one PHP process to the tracer, for both of its ends.
//!
//! Each end owns one ever-growing byte position. A message is its length as four bytes and then
//! its bytes, and becomes visible only when whole, so a writer killed in mid-write leaves nothing.

mod mapped;

pub use mapped::{FUNCTION_SLOTS, FunctionCounter, LayoutError, Mapped, ProcessCounter, VERSION};

use std::sync::atomic::Ordering;

const LENGTH_BYTES: usize = 4;

/// In place of a length: the next message is at the start of the memory. A writer that can get
/// no more memory goes round in what it has.
const TURN: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub enum Position {
    Written,
    Read,
}

/// The memory under a ring: a mapped file, or loom's model of one.
pub trait Memory {
    fn capacity(&self) -> usize;
    /// Whether the bytes up to `end`, or all if there are fewer, may be written.
    fn back(&mut self, _end: usize) -> bool {
        true
    }
    fn load(&self, position: Position, order: Ordering) -> u64;
    fn store(&self, position: Position, value: u64, order: Ordering);
    fn copy_in(&self, offset: usize, bytes: &[u8]);
    fn copy_out(&self, offset: usize, bytes: &mut [u8]);
}

/// Where `length` bytes at `position` start, and how many of them fit before the wrap.
fn span(memory: &impl Memory, position: u64, length: usize) -> (usize, usize) {
    let offset = (position % memory.capacity() as u64) as usize;
    (offset, length.min(memory.capacity() - offset))
}

pub struct Writer<M> {
    pub memory: M,
    written: u64,
}

impl<M: Memory> Writer<M> {
    pub fn new(memory: M) -> Self {
        Self { memory, written: 0 }
    }

    /// Appends one message made of `parts`, or returns false at once if it does not fit.
    #[must_use]
    pub fn push(&mut self, parts: &[&[u8]]) -> bool {
        self.push_leaving(0, parts)
    }

    /// As [`Writer::push`], but keeps `spare` bytes free for messages that matter more.
    #[must_use]
    pub fn push_leaving(&mut self, spare: usize, parts: &[&[u8]]) -> bool {
        let length: usize = parts.iter().map(|part| part.len()).sum();
        let used = self.written.wrapping_sub(self.memory.load(Position::Read, Ordering::Acquire));
        let free = (self.memory.capacity() as u64).saturating_sub(used);
        if (LENGTH_BYTES + length + spare) as u64 > free {
            return false;
        }
        let (offset, _) = span(&self.memory, self.written, 0);
        // The second length keeps room for a turn.
        if !self.memory.back(offset + LENGTH_BYTES + length + LENGTH_BYTES) {
            return self.turn(offset, free) && self.push(parts);
        }
        self.append(&(length as u32).to_le_bytes());
        parts.iter().for_each(|part| self.append(part));
        self.memory.store(Position::Written, self.written, Ordering::Release);
        true
    }

    fn turn(&mut self, offset: usize, free: u64) -> bool {
        let rest = self.memory.capacity() - offset;
        if offset == 0 || rest < LENGTH_BYTES || rest as u64 > free {
            return false;
        }
        self.memory.copy_in(offset, &TURN.to_le_bytes());
        self.written += rest as u64;
        self.memory.store(Position::Written, self.written, Ordering::Release);
        true
    }

    fn append(&mut self, bytes: &[u8]) {
        let (offset, before_wrap) = span(&self.memory, self.written, bytes.len());
        self.memory.copy_in(offset, &bytes[..before_wrap]);
        self.memory.copy_in(0, &bytes[before_wrap..]);
        self.written += bytes.len() as u64;
    }
}

/// The writer's position or a length is impossible. Nothing more can be read from the ring.
#[derive(Debug, PartialEq)]
pub struct Corrupt;

/// Trusts nothing in the memory: it keeps its own position and bounds every length.
pub struct Reader<M> {
    pub memory: M,
    read: u64,
}

impl<M: Memory> Reader<M> {
    pub fn new(memory: M) -> Self {
        Self { memory, read: 0 }
    }

    pub fn pop(&mut self) -> Result<Option<Vec<u8>>, Corrupt> {
        let written = self.memory.load(Position::Written, Ordering::Acquire);
        let waiting = written.wrapping_sub(self.read);
        if waiting == 0 {
            return Ok(None);
        }
        if waiting < LENGTH_BYTES as u64 || waiting > self.memory.capacity() as u64 {
            return Err(Corrupt);
        }
        let (offset, _) = span(&self.memory, self.read, 0);
        let mut length = [0; LENGTH_BYTES];
        self.consume(&mut length);
        let length = u32::from_le_bytes(length);
        let rest = (self.memory.capacity() - offset) as u64;
        if length == TURN && offset > 0 && (LENGTH_BYTES as u64..=waiting).contains(&rest) {
            self.read += rest - LENGTH_BYTES as u64;
            self.memory.store(Position::Read, self.read, Ordering::Release);
            return self.pop();
        }
        if u64::from(length) > waiting - LENGTH_BYTES as u64 {
            return Err(Corrupt);
        }
        let mut message = vec![0; length as usize];
        self.consume(&mut message);
        self.memory.store(Position::Read, self.read, Ordering::Release);
        Ok(Some(message))
    }

    fn consume(&mut self, bytes: &mut [u8]) {
        let (offset, before_wrap) = span(&self.memory, self.read, bytes.len());
        self.memory.copy_out(offset, &mut bytes[..before_wrap]);
        self.memory.copy_out(0, &mut bytes[before_wrap..]);
        self.read += bytes.len() as u64;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::{Cell, RefCell};

    /// A ring of 1,000 bytes, of which only as many as `bytes` has can be had.
    struct Scarce {
        bytes: RefCell<Vec<u8>>,
        positions: [Cell<u64>; 2],
    }

    impl Memory for &Scarce {
        fn capacity(&self) -> usize {
            1000
        }
        fn back(&mut self, end: usize) -> bool {
            end <= self.bytes.borrow().len()
        }
        fn load(&self, position: Position, _: Ordering) -> u64 {
            self.positions[position as usize].get()
        }
        fn store(&self, position: Position, value: u64, _: Ordering) {
            self.positions[position as usize].set(value);
        }
        fn copy_in(&self, offset: usize, bytes: &[u8]) {
            self.bytes.borrow_mut()[offset..][..bytes.len()].copy_from_slice(bytes);
        }
        fn copy_out(&self, offset: usize, bytes: &mut [u8]) {
            bytes.copy_from_slice(&self.bytes.borrow()[offset..][..bytes.len()]);
        }
    }

    #[test]
    fn a_ring_that_cannot_grow_goes_round_in_what_it_has() {
        let memory = Scarce { bytes: vec![0; 100].into(), positions: Default::default() };
        let (mut writer, mut reader) = (Writer::new(&memory), Reader::new(&memory));
        for number in 0..200 {
            let message = vec![number; usize::from(number % 40)];
            assert!(writer.push(&[&message]));
            assert_eq!(reader.pop(), Ok(Some(message)));
        }
        assert!(!writer.push(&[&[0; 100]]));
        assert_eq!(reader.pop(), Ok(None));
        let accepted = (0..50).filter(|&number| writer.push(&[&[number; 6]])).count();
        let read = Vec::from_iter(std::iter::from_fn(|| reader.pop().unwrap()).map(|it| it[0]));
        assert_eq!((accepted, read), (9, Vec::from_iter(0..9)));
    }
}
