//! What is written can be read, today and in later releases.

mod common;

use asis_tracer::keys::Keyring;
use asis_tracer::model::{Ending, Value};
use asis_tracer::recording::{
    Damage, Loss, Losses, Reader, Record, VERSION, decode_call, encode_call,
};
use common::calls::any_call;
use common::records::{
    every_kind, file_of, first_kinds, full_call, keyring, payloads, read, write,
};
use proptest::prelude::*;

/// What comes before the compressed records in a decrypted frame.
const STAMP_BYTES: usize = 57;

fn sample_path(version: u32) -> String {
    format!("{}/tests/samples/version-{version}.asis", env!("CARGO_MANIFEST_DIR"))
}

/// `ASIS_WRITE_SAMPLE=1` writes the sample anew, which is right only for an unreleased version.
#[test]
fn the_sample_of_this_version_is_read_and_written_unchanged() {
    let written = write(&[&every_kind()]);
    if std::env::var_os("ASIS_WRITE_SAMPLE").is_some() {
        std::fs::write(sample_path(VERSION), &written).unwrap();
    }
    let sample = std::fs::read(sample_path(VERSION)).unwrap();
    assert_eq!(read(&sample).unwrap(), (every_kind(), Damage::default()));
    // Encryption is random, and another release of zstd may compress to other bytes.
    let content = |file: &[u8]| {
        let [head, frame] = payloads(file).try_into().unwrap();
        let plaintext = keyring().decrypt(&frame).unwrap();
        (head, zstd::decode_all(&plaintext[STAMP_BYTES..]).unwrap())
    };
    assert_eq!(content(&written), content(&sample));
}

#[test]
fn the_sample_of_version_1_opens_whole_without_a_key() {
    let mut reader = Reader::open(sample_path(1).as_ref(), &Keyring::default()).unwrap();
    assert_eq!(reader.by_ref().collect::<Result<Vec<_>, _>>().unwrap(), first_kinds());
    assert_eq!(reader.damage(), Damage::default());
}

#[test]
fn calls_that_version_1_never_wrote_are_a_loss() {
    let held = zstd::encode_all(&b"\x02\0\0\0\x06\x05"[..], 0).unwrap();
    let mut losses = Losses::default();
    losses.add(Loss::Held, 5);
    assert_eq!(read(&file_of(1, &[held])).unwrap().0, [Record::Losses(losses)]);
}

#[test]
fn a_large_value_that_recurs_is_stored_once_in_each_frame() {
    let noise = (0..1 << 18)
        .flat_map(|at: u32| xxhash_rust::xxh3::xxh3_64(&at.to_le_bytes()).to_le_bytes());
    let mut call = full_call();
    call.outcome.ending = Ending::Return(Value::Text(noise.collect()));
    let records = vec![Record::Call(call); 12];
    let recording = write(&[&records]);
    assert!(recording.len() < 5 << 20, "24 MiB in two frames took {} bytes", recording.len());
    assert!(read(&recording).unwrap() == (records, Damage::default()));
}

/// Nulls take the most memory for their stored size, so they come nearest to the decoder's limits.
#[test]
fn the_densest_values_fit_the_limits_of_the_decoder() {
    for count in [(64 << 10) - 500, (4 << 20) - 500, 5 << 20] {
        let mut call = full_call();
        call.given.sends = vec![Value::Null; count];
        assert!(decode_call(&encode_call(&call)).unwrap() == call);
    }
}

proptest! {
    #![proptest_config(common::seeded(200))]

    #[test]
    fn any_call_survives_a_recording(calls in prop::collection::vec(any_call(), 1..4)) {
        for call in &calls {
            prop_assert_eq!(&decode_call(&encode_call(call)).unwrap(), call);
        }
        let records: Vec<Record> = calls.into_iter().map(Record::Call).collect();
        let (first, rest) = records.split_at(1);
        prop_assert_eq!(read(&write(&[first, rest])).unwrap(), (records, Damage::default()));
    }
}
