//! A recording opens only with its key, and a change that keeps the checksums right is named.

mod common;

use asis_tracer::keys::{Keyring, PrivateKey, encrypt};
use asis_tracer::recording::{Alteration, Error, Reader, Record, Records};
use common::records::{START_BYTES, file_of, keyring, payloads, read, write};

/// The payloads of a head and three frames.
fn recording() -> Vec<Vec<u8>> {
    payloads(&write(&[&[Record::Origin(1)], &[Record::Origin(2)], &[Record::Origin(3)]]))
}

/// Reading record by record and reading on every core must agree.
#[track_caller]
fn alteration(payloads: &[Vec<u8>]) -> Alteration {
    let file = file_of(2, payloads);
    let reader = Reader::new(&file[..], &keyring()).map_err(anyhow::Error::new);
    let digested = reader.and_then(|reader| reader.digest(|_| Ok(()), |_| Ok(())));
    match (read(&file), digested.unwrap_err().downcast()) {
        (Err(Error::Altered(first)), Ok(Error::Altered(second))) if first == second => first,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_missing_or_wrong_key_is_told_which_keys_would_do() {
    let mut file = file_of(2, &recording());
    let strangers = [Keyring::default(), Keyring(vec![PrivateKey::generate()])];
    for stranger in &strangers {
        let error = Reader::new(&file[..], stranger).err();
        assert!(matches!(error, Some(Error::NoKey { readers }) if readers == keyring().public()));
    }
    file[START_BYTES] ^= 1;
    for stranger in &strangers {
        let first = Reader::new(&file[..], stranger).unwrap().next();
        assert!(matches!(first, Some(Err(Error::NoKey { readers })) if readers.is_empty()));
    }
}

#[test]
fn any_changed_byte_of_a_frame_is_an_alteration() {
    let sound = recording();
    for at in 0..sound[2].len() {
        let mut payloads = sound.clone();
        payloads[2][at] ^= 1;
        assert_eq!(alteration(&payloads), Alteration::Content, "byte {at}");
    }
}

#[test]
fn frames_cannot_be_dropped_repeated_or_reordered() {
    let sound = recording();
    for order in [&[0, 2, 3][..], &[0, 1, 3], &[0, 2, 1, 3], &[0, 1, 1, 2, 3], &[0, 1, 2, 3, 3]] {
        let payloads = Vec::from_iter(order.iter().map(|&at| sound[at].clone()));
        assert_eq!(alteration(&payloads), Alteration::Order, "{order:?}");
    }
    assert_eq!(alteration(&sound[1..]), Alteration::Head);
    assert!(read(&file_of(2, &sound[..3])).unwrap().1.torn_tail);
}

#[test]
fn a_frame_of_another_recording_for_the_same_key_does_not_fit() {
    for at in 1..=3 {
        let mut payloads = recording();
        payloads[at] = recording().remove(at);
        assert_eq!(alteration(&payloads), Alteration::Foreign, "frame {at}");
    }
}

#[test]
fn the_public_key_is_not_enough_to_add_a_frame() {
    let mut payloads = recording();
    payloads[3] = encrypt(&keyring().public(), b"made up");
    assert_eq!(alteration(&payloads), Alteration::Content);
}

#[test]
fn the_list_of_readers_cannot_be_changed() {
    let mut payloads = recording();
    payloads[0].extend(format!("{}\n", PrivateKey::generate().public()).bytes());
    assert_eq!(alteration(&payloads), Alteration::Head);
}

#[test]
fn claiming_the_plain_version_gives_no_record() {
    let (records, damage) = read(&file_of(1, &recording())).unwrap();
    assert_eq!((records, damage.damaged_frames), (vec![], 4));
}
