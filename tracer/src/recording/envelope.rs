//! Encrypts the frames of a recording, and ties each to its file and its place there.
//!
//! Anyone who has a public key can encrypt. So each frame carries a stamp inside its encryption,
//! with a random number that only the writer and the readers know.

use super::Error;
use crate::keys::{self, Keyring, PublicKey};
use std::io;

const SECRET_BYTES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub struct Stamp {
    secret: [u8; SECRET_BYTES],
    /// Of the file's head, which is in the clear.
    head: [u8; blake3::OUT_LEN],
    number: u64,
    is_last: bool,
}

impl Stamp {
    fn encode(&self) -> Vec<u8> {
        [&self.secret[..], &self.head, &self.number.to_le_bytes(), &[self.is_last.into()]].concat()
    }

    fn split_off(plaintext: &[u8]) -> Option<(Self, &[u8])> {
        let (&secret, rest) = plaintext.split_first_chunk()?;
        let (&head, rest) = rest.split_first_chunk()?;
        let (&number, rest) = rest.split_first_chunk()?;
        let (&is_last, rest) = rest.split_first()?;
        Some((
            Self { secret, head, number: u64::from_le_bytes(number), is_last: is_last != 0 },
            rest,
        ))
    }
}

/// The payload of a file's first frame: its readers, one to a line.
pub fn head(readers: &[PublicKey]) -> Vec<u8> {
    readers.iter().flat_map(|key| format!("{key}\n").into_bytes()).collect()
}

/// `None` unless `payload` is a head.
pub fn readers_in(payload: &[u8]) -> Option<Vec<PublicKey>> {
    let lines = str::from_utf8(payload).ok().filter(|text| !text.is_empty())?.lines();
    lines.map(|line| line.parse().ok()).collect()
}

pub struct Sealer {
    readers: Vec<PublicKey>,
    next: Stamp,
}

impl Sealer {
    pub fn new(readers: &[PublicKey]) -> io::Result<Self> {
        let mut secret = [0; SECRET_BYTES];
        getrandom::fill(&mut secret)?;
        let head = blake3::hash(&head(readers)).into();
        Ok(Self {
            readers: readers.into(),
            next: Stamp { secret, head, number: 0, is_last: false },
        })
    }

    pub fn seal(&mut self, compressed: &[u8], is_last: bool) -> Vec<u8> {
        let stamp = Stamp { is_last, ..self.next }.encode();
        self.next.number += 1;
        keys::encrypt(&self.readers, &[&stamp, compressed].concat())
    }
}

/// Opens payloads whose checksum is right, in any order and on any thread.
pub struct Opener {
    pub keyring: Keyring,
    /// Whether the head names one of its keys. It names none if it is damaged.
    pub is_named: bool,
}

impl Opener {
    pub fn open(&self, payload: &[u8]) -> Result<(Stamp, Vec<u8>), Error> {
        let plaintext = self.keyring.decrypt(payload).map_err(|error| match error {
            keys::Error::Missing | keys::Error::Wrong if !self.is_named => {
                Error::NoKey { readers: Vec::new() }
            }
            _ => Error::Altered(Alteration::Content),
        })?;
        let split = Stamp::split_off(&plaintext).ok_or(Error::Altered(Alteration::Content))?;
        Ok((split.0, split.1.to_vec()))
    }
}

/// What no accident does to a file, since the checksums are right.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Alteration {
    #[error("a frame has other content")]
    Content,
    #[error("its list of public keys is not the one that its frames were written with")]
    Head,
    #[error("a frame comes from another recording")]
    Foreign,
    #[error("frames are missing, repeated or out of order")]
    Order,
}

/// Checks the stamps of a file's frames, in their order.
pub struct Sequence {
    /// `None` if it is damaged.
    head: Option<blake3::Hash>,
    previous: Option<Stamp>,
    /// Damage since that frame may have taken any number of others.
    pub is_broken: bool,
}

impl Sequence {
    pub fn after(head: Option<&[u8]>) -> Self {
        Self { head: head.map(blake3::hash), previous: None, is_broken: head.is_none() }
    }

    pub fn admit(&mut self, stamp: Stamp) -> Result<(), Alteration> {
        let due = self.previous.map_or(0, |it| it.number.saturating_add(1));
        if self.previous.is_some_and(|it| it.secret != stamp.secret) {
            return Err(Alteration::Foreign);
        }
        if self.head.is_some_and(|head| head != stamp.head) {
            return Err(Alteration::Head);
        }
        if self.is_complete() || stamp.number < due || stamp.number > due && !self.is_broken {
            return Err(Alteration::Order);
        }
        (self.previous, self.is_broken) = (Some(stamp), false);
        Ok(())
    }

    pub fn is_complete(&self) -> bool {
        self.previous.is_some_and(|it| it.is_last)
    }
}
