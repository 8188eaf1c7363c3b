//! The key from which stand-ins are drawn. Without it, a guess at a secret cannot be checked.

use std::io::{self, Write};
use std::path::Path;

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

    /// Reads the file, after making it with a random key and mode 0600 if there is none.
    pub fn from_file(path: &Path) -> io::Result<Self> {
        if !path.exists() {
            let mut random = [0; 32];
            getrandom::fill(&mut random)?;
            let mut draft = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
            writeln!(draft, "{}", blake3::Hash::from(random).to_hex())?;
            match draft.persist_noclobber(path).map_err(|failure| failure.error) {
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
                _ => {}
            }
        }
        Self::from_phrase(&std::fs::read(path)?).ok_or_else(|| io::Error::other("it is too short"))
    }

    pub(super) fn phrase(&self) -> &[u8] {
        &self.phrase
    }

    /// `count` numbers that depend on the key and on `seed`.
    pub(super) fn draw(&self, seed: &[u8], count: usize) -> Vec<usize> {
        let mut bytes = vec![0; 2 * count];
        blake3::Hasher::new_keyed(&self.bytes).update(seed).finalize_xof().fill(&mut bytes);
        bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair).into()).collect()
    }
}
