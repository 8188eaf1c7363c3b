//! Hashing for tables on the path of every traced call, whose keys are addresses or hashes already.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hasher};

pub type WordMap<V> = HashMap<u64, V, BuildHasherDefault<WordHasher>>;
pub type WordSet = HashSet<u64, BuildHasherDefault<WordHasher>>;

pub fn mix(first: u64, second: u64) -> u64 {
    let product = u128::from(first.rotate_left(23) ^ second ^ 0x2545_f491) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

pub fn of_bytes(bytes: &[u8]) -> u64 {
    let (words, rest) = bytes.as_chunks();
    let last = rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
    let words = words.iter().map(|word| u64::from_le_bytes(*word));
    words.chain([last]).fold(mix(0, bytes.len() as u64), mix)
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
