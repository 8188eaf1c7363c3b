//! Hashing for tables on the path of every traced call, whose keys are addresses or hashes already.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, DefaultHasher, Hasher};

pub type WordMap<V> = HashMap<u64, V, BuildHasherDefault<WordHasher>>;
pub type WordSet = HashSet<u64, BuildHasherDefault<WordHasher>>;

pub fn mix(first: u64, second: u64) -> u64 {
    let product = u128::from(first.rotate_left(23) ^ second ^ 0x2545_f491) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

pub fn of_bytes(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

/// Quicker than [`of_bytes`] for the short texts that keys and names are.
pub fn of_name(name: &[u8]) -> u64 {
    name.chunks(8).fold(name.len() as u64, |hash, chunk| {
        mix(hash, chunk.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)))
    })
}

#[derive(Default)]
pub struct WordHasher(u64);

impl Hasher for WordHasher {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.write_u64(of_bytes(bytes));
    }

    fn write_u64(&mut self, word: u64) {
        self.0 = mix(self.0, word);
    }
}
