//! Streams the records of a recording's sound frames.

use super::envelope::{self, Alteration, Opener, Sequence, Stamp};
use super::frame::{self, Found, Frames, split_record};
use super::{Error, Loss, Losses, MAGIC, PLAIN_VERSION, Record, VERSION, codec};
use crate::keys::Keyring;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

/// What a reader has had to pass over so far.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Damage {
    /// The file ends early: its writer was killed or is still at work, or a copy was cut short.
    pub torn_tail: bool,
    /// A stretch in which no frame could be found counts as one.
    pub damaged_frames: u64,
    /// Records in sound frames that this release cannot decode.
    pub unknown_records: u64,
}

impl Damage {
    pub fn is_none(&self) -> bool {
        *self == Self::default()
    }
}

/// The records of one frame, decoded one at a time.
#[derive(Default)]
pub(super) struct Unpacked {
    /// A damaged frame has none, and neither has one of the plain version.
    pub stamp: Option<Stamp>,
    /// What was passed over in this frame.
    pub damage: Damage,
    content: Vec<u8>,
    bytes_read: usize,
}

impl Unpacked {
    /// A damaged frame has no records.
    pub fn new(found: Found, opener: Option<&Opener>) -> Result<Self, Error> {
        let mut frame = Self::default();
        let compressed = match (found, opener) {
            (Found::TornTail, _) => {
                frame.damage.torn_tail = true;
                return Ok(frame);
            }
            (Found::Damage, _) => None,
            (Found::Payload(payload), None) => Some(payload),
            (Found::Payload(payload), Some(opener)) => {
                let (stamp, compressed) = opener.open(&payload)?;
                frame.stamp = Some(stamp);
                Some(compressed)
            }
        };
        match compressed.and_then(|it| frame::decompress(&it)) {
            Some(content) => frame.content = content,
            None => frame.damage.damaged_frames = 1,
        }
        Ok(frame)
    }

    pub fn next(&mut self) -> Option<Record> {
        while let Some((bytes, rest)) = split_record(&self.content[self.bytes_read..]) {
            self.bytes_read = self.content.len() - rest.len();
            match codec::decode(bytes) {
                Ok(record) => return Some(record),
                Err(_) => self.damage.unknown_records += 1,
            }
        }
        self.damage.damaged_frames += u64::from(self.bytes_read < self.content.len());
        (self.content, self.bytes_read) = Default::default();
        None
    }
}

/// Holds one frame in memory at a time. Damage is no error: see [`Reader::damage`].
pub struct Reader<R = BufReader<File>> {
    frames: Frames<R>,
    /// Neither is there for the plain version.
    pub(super) opener: Option<Opener>,
    sequence: Option<Sequence>,
    frame: Unpacked,
    damage: Damage,
    ended: bool,
    /// Calls that a writer of the plain version had yet to write.
    pub(super) held: u64,
}

impl Reader {
    pub fn open(path: &Path, keyring: &Keyring) -> Result<Self, Error> {
        Self::new(BufReader::new(File::open(path)?), keyring)
    }
}

impl<R: Read> Reader<R> {
    pub fn new(from: R, keyring: &Keyring) -> Result<Self, Error> {
        let (frames, (frame, damage, opener, sequence)) = (Frames::new(from), Default::default());
        let mut reader = Self { frames, opener, sequence, frame, damage, ended: false, held: 0 };
        if !MAGIC.starts_with(&reader.frames.read_up_to(MAGIC.len())?) {
            return Err(Error::Foreign);
        }
        match reader.frames.read_up_to(size_of::<u32>())?.try_into().map(u32::from_le_bytes) {
            Ok(PLAIN_VERSION) => {}
            Ok(VERSION) => reader.read_head(keyring)?,
            Ok(found) => return Err(Error::Version { found }),
            Err(_) => return Err(Error::Empty),
        }
        Ok(reader)
    }

    /// The frames open without the head, so damage to it loses no record.
    fn read_head(&mut self, keyring: &Keyring) -> Result<(), Error> {
        let head = match self.frames.find()? {
            None | Some(Found::TornTail) => return Err(Error::Empty),
            Some(Found::Damage) => None,
            Some(Found::Payload(head)) => Some(head),
        };
        if let Some(head) = &head {
            let readers = envelope::readers_in(head).ok_or(Error::Altered(Alteration::Head))?;
            if !keyring.opens(&readers) {
                return Err(Error::NoKey { readers });
            }
        }
        self.damage.damaged_frames += u64::from(head.is_none());
        self.opener = Some(Opener { keyring: keyring.clone(), is_named: head.is_some() });
        self.sequence = Some(Sequence::after(head.as_deref()));
        Ok(())
    }

    /// Complete once the iterator has ended.
    pub fn damage(&self) -> Damage {
        // A damaged last frame is reported as that alone.
        let ends_early =
            self.sequence.as_ref().is_some_and(|it| !it.is_complete() && !it.is_broken);
        Damage { torn_tail: self.damage.torn_tail || ends_early, ..self.damage }
    }

    pub fn bytes_read(&self) -> u64 {
        self.frames.position
    }

    /// Each frame must pass here, in the file's order, before its records are used.
    pub(super) fn admit(&mut self, frame: &Unpacked) -> Result<(), Error> {
        match (&mut self.sequence, frame.stamp) {
            (Some(sequence), Some(stamp)) => sequence.admit(stamp).map_err(Error::Altered)?,
            (Some(sequence), None) => sequence.is_broken = true,
            (None, _) => {}
        }
        Ok(())
    }

    pub(super) fn note(&mut self, more: Damage) {
        self.damage.torn_tail |= more.torn_tail;
        self.damage.damaged_frames += more.damaged_frames;
        self.damage.unknown_records += more.unknown_records;
    }

    pub(super) fn next_found(&mut self) -> io::Result<Option<Found>> {
        let found = if self.ended { None } else { self.frames.find()? };
        // A file that is still growing would go on in mid-frame.
        self.ended = matches!(found, None | Some(Found::TornTail));
        Ok(found)
    }

    fn next_record(&mut self) -> Result<Option<Record>, Error> {
        loop {
            match self.frame.next() {
                Some(Record::Held(calls)) => self.held = calls,
                Some(record) => return Ok(Some(record)),
                None => {
                    let done = std::mem::take(&mut self.frame);
                    self.note(done.damage);
                    let Some(found) = self.next_found()? else { return Ok(self.unwritten()) };
                    let frame = Unpacked::new(found, self.opener.as_ref())?;
                    self.admit(&frame)?;
                    self.frame = frame;
                }
            }
        }
    }

    /// At the end of the file: the loss of the calls that were still held, once.
    pub(super) fn unwritten(&mut self) -> Option<Record> {
        let mut losses = Losses::default();
        losses.add(Loss::Held, std::mem::take(&mut self.held));
        (!losses.is_empty()).then_some(Record::Losses(losses))
    }
}

impl<R: Read> Iterator for Reader<R> {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_record().inspect_err(|_| self.ended = true).transpose()
    }
}
