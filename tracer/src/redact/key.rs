//! The key from which stand-ins are drawn. Without it, a guess at a secret cannot be checked.

use crate::keys::PrivateKey;

#[derive(Clone)]
pub struct Key {
    /// As it is written in its file or variable, where a traced program may come across it.
    phrase: Vec<u8>,
    bytes: [u8; 32],
}

impl Key {
    /// A shorter phrase could be guessed along with a secret.
    pub const SHORTEST_PHRASE: usize = 16;

    pub fn from_phrase(phrase: &[u8]) -> Option<Self> {
        let phrase = phrase.trim_ascii().to_vec();
        let bytes = blake3::derive_key("asis redaction key 1", &phrase);
        (phrase.len() >= Self::SHORTEST_PHRASE).then_some(Self { phrase, bytes })
    }

    /// One that follows from a private key, and does not give that away.
    pub fn of(private: &PrivateKey) -> Self {
        let phrase = blake3::derive_key("asis stand-ins 1", private.reveal().as_bytes());
        Self::from_phrase(blake3::Hash::from(phrase).to_hex().as_bytes()).expect("it is long")
    }

    /// A name for `digest`, against which nobody without the key can check a guess.
    pub fn name(&self, digest: &str) -> String {
        blake3::keyed_hash(&self.bytes, format!("name {digest}").as_bytes()).to_hex()[..12].into()
    }

    pub fn phrase(&self) -> &[u8] {
        &self.phrase
    }

    /// `count` numbers that depend on the key and on `seed`.
    pub(super) fn draw(&self, seed: &[u8], count: usize) -> Vec<usize> {
        let mut bytes = vec![0; 2 * count];
        blake3::Hasher::new_keyed(&self.bytes).update(seed).finalize_xof().fill(&mut bytes);
        bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair).into()).collect()
    }
}
