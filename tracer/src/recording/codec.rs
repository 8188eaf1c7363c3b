//! bincode, with what decoding may allocate tied to the size of its input.

use super::Error;
use crate::model::{Call, Candidate};
use bincode::config::standard;
use bincode::error::DecodeError;
use bincode::{Decode, Encode};

pub const MAX_RECORD_BYTES: usize = 256 << 20;

/// No type of the model takes more bytes of memory than this for one stored byte.
const EXPANSION: usize = 32;

/// A call as plain bincode, outside any frame.
pub fn encode_call(call: &Call) -> Vec<u8> {
    to_vec(call)
}

/// The inverse of [`encode_call`].
pub fn decode_call(bytes: &[u8]) -> Result<Call, Error> {
    Ok(decode(bytes)?)
}

/// Tells candidates apart without keeping them.
pub fn digest_candidate(candidate: &Candidate) -> u128 {
    xxhash_rust::xxh3::xxh3_128(&to_vec(candidate))
}

pub fn to_vec(value: &impl Encode) -> Vec<u8> {
    let mut bytes = Vec::new();
    bincode::encode_into_std_write(value, &mut bytes, standard())
        .expect("encoding into memory cannot fail");
    bytes
}

/// bincode reserves room for as many elements as a length claims, up to its limit. That limit is
/// a constant, so there is one for each class of size.
pub fn decode<T: Decode<()>>(bytes: &[u8]) -> Result<T, DecodeError> {
    const SMALL: usize = 64 << 10;
    const MEDIUM: usize = 4 << 20;
    match bytes.len() {
        ..SMALL => decode_within::<T, { SMALL * EXPANSION }>(bytes),
        SMALL..MEDIUM => decode_within::<T, { MEDIUM * EXPANSION }>(bytes),
        MEDIUM.. => decode_within::<T, { MAX_RECORD_BYTES * EXPANSION }>(bytes),
    }
}

fn decode_within<T: Decode<()>, const LIMIT: usize>(bytes: &[u8]) -> Result<T, DecodeError> {
    match bincode::decode_from_slice(bytes, standard().with_limit::<LIMIT>())? {
        (value, used) if used == bytes.len() => Ok(value),
        _ => Err(DecodeError::Other("bytes are left over")),
    }
}
