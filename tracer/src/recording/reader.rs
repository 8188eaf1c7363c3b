//! Streams the records of a recording's sound frames.

use super::frame::{HEADER_BYTES, Header, split_record};
use super::{Error, Loss, Losses, MAGIC, Record, VERSION, codec};
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

/// What a reader has had to pass over so far.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Damage {
    /// The file ends within a frame: its writer was killed, or is still at work.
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
    content: Vec<u8>,
    bytes_read: usize,
}

impl Unpacked {
    /// A damaged frame has no records.
    pub fn new((header, payload): (Header, Vec<u8>), damage: &mut Damage) -> Self {
        let content = header.unpack(&payload);
        damage.damaged_frames += u64::from(content.is_none());
        Self { content: content.unwrap_or_default(), bytes_read: 0 }
    }

    pub fn next(&mut self, damage: &mut Damage) -> Option<Record> {
        while let Some((bytes, rest)) = split_record(&self.content[self.bytes_read..]) {
            self.bytes_read = self.content.len() - rest.len();
            match codec::decode(bytes) {
                Ok(record) => return Some(record),
                Err(_) => damage.unknown_records += 1,
            }
        }
        damage.damaged_frames += u64::from(self.bytes_read < self.content.len());
        *self = Self::default();
        None
    }
}

/// Holds one frame in memory at a time. Damage is no error: see [`Reader::damage`].
pub struct Reader<R = BufReader<File>> {
    from: R,
    position: u64,
    frame: Unpacked,
    pub(super) damage: Damage,
    ended: bool,
    /// Calls that the writer had yet to write.
    pub(super) held: u64,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::new(BufReader::new(File::open(path)?))
    }
}

impl<R: Read> Reader<R> {
    pub fn new(from: R) -> Result<Self, Error> {
        let (frame, damage) = Default::default();
        let mut reader = Self { from, position: 0, frame, damage, ended: false, held: 0 };
        if !MAGIC.starts_with(&reader.read_up_to(MAGIC.len())?) {
            return Err(Error::Foreign);
        }
        match reader.read_up_to(size_of::<u32>())?.try_into().map(u32::from_le_bytes) {
            Ok(VERSION) => Ok(reader),
            Ok(found) => Err(Error::Version { found }),
            Err(_) => Err(Error::Empty),
        }
    }

    /// Complete once the iterator has ended.
    pub fn damage(&self) -> Damage {
        self.damage
    }

    pub fn bytes_read(&self) -> u64 {
        self.position
    }

    /// Allocates for the bytes that are there, not for `count`.
    fn read_up_to(&mut self, count: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.position += self.from.by_ref().take(count as u64).read_to_end(&mut bytes)? as u64;
        Ok(bytes)
    }

    /// The next sound header, searched for byte by byte if it is not where it should be.
    fn next_header(&mut self) -> io::Result<Option<Header>> {
        let mut window: [u8; HEADER_BYTES] = match self.read_up_to(HEADER_BYTES)?.try_into() {
            Ok(window) => window,
            Err(rest) => {
                self.damage.torn_tail = !rest.is_empty();
                return Ok(None);
            }
        };
        let mut header = Header::decode(&window);
        self.damage.damaged_frames += u64::from(header.is_none());
        while header.is_none() {
            window.copy_within(1.., 0);
            match self.from.read_exact(&mut window[HEADER_BYTES - 1..]) {
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => break,
                other => other?,
            }
            self.position += 1;
            header = Header::decode(&window);
        }
        Ok(header)
    }

    pub(super) fn next_payload(&mut self) -> io::Result<Option<(Header, Vec<u8>)>> {
        let Some(header) = self.next_header()? else { return Ok(None) };
        let payload = self.read_up_to(header.length as usize)?;
        self.damage.torn_tail = payload.len() < header.length as usize;
        Ok((!self.damage.torn_tail).then_some((header, payload)))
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
        while !self.ended {
            match self.frame.next(&mut self.damage) {
                Some(Record::Held(calls)) => self.held = calls,
                Some(record) => return Some(Ok(record)),
                None => match self.next_payload() {
                    Ok(Some(frame)) => self.frame = Unpacked::new(frame, &mut self.damage),
                    Ok(None) => self.ended = true,
                    Err(error) => {
                        self.ended = true;
                        return Some(Err(error.into()));
                    }
                },
            }
        }
        self.unwritten().map(Ok)
    }
}
