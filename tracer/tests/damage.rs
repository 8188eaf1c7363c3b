//! A recording that is cut or damaged gives its sound frames or a clear error, in little memory.

mod common;

use asis_tracer::recording::{Damage, Error, Record, decode_call, encode_call};
use common::records::{FRAME_HEADER_BYTES, START_BYTES};
use common::records::{every_kind, file_of, full_call, payloads, read, write};

const MAGIC_BYTES: usize = 8;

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

/// A recording of a head and three frames, with the records and the end of each of the four.
fn three_frames() -> (Vec<u8>, Vec<Vec<Record>>, Vec<usize>) {
    let records = every_kind();
    let frames: Vec<&[Record]> = records.chunks(records.len().div_ceil(3)).collect();
    let (bytes, mut end) = (write(&frames), START_BYTES);
    let ends = payloads(&bytes).into_iter().map(|payload| {
        end += FRAME_HEADER_BYTES + payload.len();
        end
    });
    let ends = ends.collect();
    (bytes, [&[][..]].iter().chain(&frames).map(|frame| frame.to_vec()).collect(), ends)
}

/// Both versions hold the same content, which is easier to make up without encryption.
fn plain(content: &[u8]) -> Vec<u8> {
    file_of(1, &[zstd::encode_all(content, 0).unwrap()])
}

#[test]
fn a_cut_at_any_byte_loses_only_the_last_frame_and_is_noticed() {
    let (bytes, frames, ends) = three_frames();
    for cut in 0..=bytes.len() {
        let result = frugally(|| read(&bytes[..cut]));
        if cut < ends[0] {
            assert!(matches!(result, Err(Error::Empty)), "cut at {cut}");
            continue;
        }
        let whole = ends.iter().filter(|&&end| end <= cut).count();
        let damage = Damage { torn_tail: cut < bytes.len(), ..Damage::default() };
        assert_eq!(result.unwrap(), (frames[..whole].concat(), damage), "cut at {cut}");
    }
}

#[test]
fn damage_to_any_byte_loses_only_its_frame() {
    let (sound, frames, ends) = three_frames();
    for (at, flip) in (0..sound.len()).zip([0x01, 0x80, 0xff].into_iter().cycle()) {
        let mut bytes = sound.clone();
        bytes[at] ^= flip;
        let result = frugally(|| read(&bytes));
        match at {
            ..MAGIC_BYTES => assert!(matches!(result, Err(Error::Foreign))),
            MAGIC_BYTES..START_BYTES => assert!(matches!(result, Err(Error::Version { .. }))),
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
    let bytes = plain(b"\x02\0\0\0\x63\x01\x02\0\0\0\x05\x07");
    let damage = Damage { unknown_records: 1, ..Damage::default() };
    assert_eq!(read(&bytes).unwrap(), (vec![Record::Origin(7)], damage));
}

#[test]
fn a_record_longer_than_its_frame_is_damage() {
    let bytes = plain(b"\xff\xff\xff\xff\0");
    let damage = Damage { damaged_frames: 1, ..Damage::default() };
    assert_eq!(frugally(|| read(&bytes)).unwrap(), (vec![], damage));
}

#[test]
fn another_version_is_refused_with_both_numbers() {
    let mut bytes = write(&[]);
    bytes[MAGIC_BYTES] = 7;
    let message = read(&bytes).unwrap_err().to_string();
    assert!(
        message.contains("format version 7") && message.contains("reads versions 1 to 2"),
        "{message}"
    );
}
