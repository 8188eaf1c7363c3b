//! A recording that is cut or damaged gives its sound frames or a clear error, in little memory.

mod common;

use asis_tracer::recording::{Damage, Error, Record, decode_call, encode_call};
use common::records::{every_kind, full_call, read, write};

const MAGIC_BYTES: usize = 8;
const FILE_HEADER_BYTES: usize = 12;

#[allow(unsafe_code)]
mod allocator {
    use std::alloc::{GlobalAlloc, Layout, System};
    use std::cell::Cell;

    thread_local!(static ALLOCATED: Cell<usize> = const { Cell::new(0) });

    struct Counting;

    #[global_allocator]
    static COUNTING: Counting = Counting;

    // SAFETY: every request goes unchanged to the system's allocator.
    unsafe impl GlobalAlloc for Counting {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            ALLOCATED.set(ALLOCATED.get() + layout.size());
            // SAFETY: the caller's promises are those that `System` asks for.
            unsafe { System.alloc(layout) }
        }

        unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
            // SAFETY: `block` came from `System`, with this layout.
            unsafe { System.dealloc(block, layout) }
        }
    }

    /// Fails if `work` allocates more than a few megabytes in all.
    pub fn frugally<T>(work: impl FnOnce() -> T) -> T {
        ALLOCATED.set(0);
        let result = work();
        assert!(ALLOCATED.get() < 4 << 20, "allocated {} bytes", ALLOCATED.get());
        result
    }
}

use allocator::frugally;

/// A recording of three frames, with the records and the end of each.
fn three_frames() -> (Vec<u8>, Vec<Vec<Record>>, Vec<usize>) {
    let records = every_kind();
    let frames: Vec<&[Record]> = records.chunks(records.len().div_ceil(3)).collect();
    let ends = (1..=3).map(|count| write(&frames[..count]).len()).collect();
    (write(&frames), frames.iter().map(|frame| frame.to_vec()).collect(), ends)
}

/// A frame with sound checksums around any content.
fn frame_of(content: &[u8]) -> Vec<u8> {
    let payload = zstd::encode_all(content, 0).unwrap();
    let (length, checksum) = (payload.len() as u32, crc32fast::hash(&payload));
    let head = [*b"\xf5frm", length.to_le_bytes(), checksum.to_le_bytes()].concat();
    [&head[..], &crc32fast::hash(&head).to_le_bytes(), &payload].concat()
}

#[test]
fn a_cut_at_any_byte_loses_only_the_last_frame() {
    let (bytes, frames, ends) = three_frames();
    for cut in 0..=bytes.len() {
        let result = frugally(|| read(&bytes[..cut]));
        if cut < FILE_HEADER_BYTES {
            assert!(matches!(result, Err(Error::Empty)), "cut at {cut}");
            continue;
        }
        let whole = ends.iter().filter(|&&end| end <= cut).count();
        let torn_tail = cut != FILE_HEADER_BYTES && !ends.contains(&cut);
        let expected = (frames[..whole].concat(), Damage { torn_tail, ..Damage::default() });
        assert_eq!(result.unwrap(), expected, "cut at {cut}");
    }
}

#[test]
fn damage_to_any_byte_loses_only_its_frame() {
    let (sound, frames, ends) = three_frames();
    for (at, flip) in (0..sound.len()).flat_map(|at| [0x01, 0x80, 0xff].map(|flip| (at, flip))) {
        let mut bytes = sound.clone();
        bytes[at] ^= flip;
        let result = frugally(|| read(&bytes));
        match at {
            ..MAGIC_BYTES => assert!(matches!(result, Err(Error::Foreign))),
            MAGIC_BYTES..FILE_HEADER_BYTES => assert!(matches!(result, Err(Error::Version { .. }))),
            _ => {
                let mut frames = frames.clone();
                frames.remove(ends.iter().position(|&end| at < end).unwrap());
                let damage = Damage { damaged_frames: 1, ..Damage::default() };
                assert_eq!(result.unwrap(), (frames.concat(), damage), "byte {at}");
            }
        }
    }
}

#[test]
fn a_claimed_length_in_a_call_allocates_little() {
    let sound = encode_call(&full_call());
    for at in 0..sound.len() {
        // bincode's marks for a length of four and of eight bytes.
        for claim in [&b"\xfc\0\0\0\x08"[..], b"\xfd\0\0\0\0\0\0\0\x40"] {
            let bytes = [&sound[..at], claim, &sound[at + 1..]].concat();
            let decoded = frugally(|| decode_call(&bytes));
            assert!(!decoded.is_ok_and(|call| call == full_call()), "byte {at}");
        }
    }
}

#[test]
fn records_of_a_later_release_are_skipped_and_reported() {
    let (mut bytes, frames, _) = three_frames();
    bytes.splice(FILE_HEADER_BYTES..FILE_HEADER_BYTES, frame_of(b"\x02\0\0\0\x63\x01"));
    let damage = Damage { unknown_records: 1, ..Damage::default() };
    assert_eq!(read(&bytes).unwrap(), (frames.concat(), damage));
}

#[test]
fn a_record_longer_than_its_frame_is_damage() {
    let bytes = [write(&[]), frame_of(b"\xff\xff\xff\xff\0")].concat();
    let damage = Damage { damaged_frames: 1, ..Damage::default() };
    assert_eq!(frugally(|| read(&bytes)).unwrap(), (vec![], damage));
}

#[test]
fn another_version_is_refused_with_both_numbers() {
    let mut bytes = write(&[]);
    bytes[MAGIC_BYTES] = 7;
    let message = read(&bytes).unwrap_err().to_string();
    assert!(
        message.contains("format version 7") && message.contains("reads version 1"),
        "{message}"
    );
}
