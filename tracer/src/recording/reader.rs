//! Streams the records of a recording's sound frames.

use super::frame::{HEADER_BYTES, Header, split_record};
use super::{Error, Loss, Losses, MAGIC, Record, VERSION, codec};
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::ops::Range;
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

/// Holds one frame in memory at a time. Damage is no error: see [`Reader::damage`].
pub struct Reader<R = BufReader<File>> {
    from: R,
    position: u64,
    content: Vec<u8>,
    unread: Range<usize>,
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
        let damage = Damage::default();
        let mut reader = Self {
            from,
            position: 0,
            content: Vec::new(),
            unread: 0..0,
            damage,
            ended: false,
            held: 0,
        };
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

    /// Loads the next sound frame, or returns false at the end of the file.
    fn next_frame(&mut self) -> io::Result<bool> {
        while let Some((header, payload)) = self.next_payload()? {
            self.content.clear();
            if header.unpack(&payload, &mut self.content).is_some() {
                self.unread = 0..self.content.len();
                return Ok(true);
            }
            self.damage.damaged_frames += 1;
        }
        Ok(false)
    }

    /// Consumes one record of the current frame.
    fn next_in_frame(&mut self) -> Option<Record> {
        let Some((bytes, rest)) = split_record(&self.content[self.unread.clone()]) else {
            self.damage.damaged_frames += 1;
            self.unread = 0..0;
            return None;
        };
        self.unread.start = self.unread.end - rest.len();
        codec::decode(bytes).inspect_err(|_| self.damage.unknown_records += 1).ok()
    }
}

impl<R: Read> Iterator for Reader<R> {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.ended {
            if self.unread.is_empty() {
                let loaded = self.next_frame();
                self.ended = !matches!(loaded, Ok(true));
                if let Err(error) = loaded {
                    return Some(Err(error.into()));
                }
            } else if let Some(record) = self.next_in_frame() {
                match record {
                    Record::Held(calls) => self.held = calls,
                    record => return Some(Ok(record)),
                }
            }
        }
        self.unwritten().map(Ok)
    }
}
