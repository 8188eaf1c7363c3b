//! Frames: a checksummed header and a payload, in which records are compressed as a whole.

use super::Error;
use super::codec::MAX_RECORD_BYTES;
use std::io::{self, Read};
use zstd::zstd_safe::CParameter;

const HEADER_BYTES: usize = 16;

/// Lets a reader find the next frame after damage.
const MARK: [u8; 4] = *b"\xf5frm";

/// Calls repeat large graphs of objects, which compress only if zstd can look that far back.
const WINDOW_LOG: u32 = 24;

/// A frame is written once its records pass this size.
const FULL_BYTES: usize = 1 << WINDOW_LOG;

const MAX_CONTENT_BYTES: usize = FULL_BYTES + size_of::<u32>() + MAX_RECORD_BYTES;

struct Header {
    length: u32,
    checksum: u32,
}

impl Header {
    /// Gives `None` unless these bytes are a sound header.
    fn decode(bytes: &[u8; HEADER_BYTES]) -> Option<Self> {
        let &[mark, length, checksum, own_checksum] = bytes.as_chunks().0 else { return None };
        (mark == MARK && own_checksum == crc32fast::hash(&bytes[..12]).to_le_bytes()).then(|| {
            Self { length: u32::from_le_bytes(length), checksum: u32::from_le_bytes(checksum) }
        })
    }
}

/// A whole frame.
pub fn around(payload: &[u8]) -> Vec<u8> {
    let (length, checksum) = (payload.len() as u32, crc32fast::hash(payload));
    let mut frame = [MARK, length.to_le_bytes(), checksum.to_le_bytes()].concat();
    frame.extend(crc32fast::hash(&frame).to_le_bytes());
    frame.extend(payload);
    frame
}

/// What comes next in a file.
pub enum Found {
    /// Its checksum is right.
    Payload(Vec<u8>),
    /// One frame, or a stretch in which none could be found.
    Damage,
    /// The file ends within a frame.
    TornTail,
}

/// Finds the frames of a file.
pub struct Frames<R> {
    from: R,
    pub position: u64,
    /// It was found after damage, which is reported first.
    header: Option<Header>,
}

impl<R: Read> Frames<R> {
    pub fn new(from: R) -> Self {
        Self { from, position: 0, header: None }
    }

    /// Allocates for the bytes that are there, not for `count`.
    pub fn read_up_to(&mut self, count: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.position += self.from.by_ref().take(count as u64).read_to_end(&mut bytes)? as u64;
        Ok(bytes)
    }

    /// `None` at the end of the file.
    pub fn find(&mut self) -> io::Result<Option<Found>> {
        if let Some(header) = self.header.take() {
            return self.payload(&header).map(Some);
        }
        let window: [u8; HEADER_BYTES] = match self.read_up_to(HEADER_BYTES)?.try_into() {
            Ok(window) => window,
            Err(rest) => return Ok((!rest.is_empty()).then_some(Found::TornTail)),
        };
        if let Some(header) = Header::decode(&window) {
            return self.payload(&header).map(Some);
        }
        self.header = self.search(window)?;
        Ok(Some(Found::Damage))
    }

    fn payload(&mut self, header: &Header) -> io::Result<Found> {
        let payload = self.read_up_to(header.length as usize)?;
        Ok(match payload.len() == header.length as usize {
            false => Found::TornTail,
            true if crc32fast::hash(&payload) == header.checksum => Found::Payload(payload),
            true => Found::Damage,
        })
    }

    /// Goes on byte by byte to the next sound header.
    fn search(&mut self, mut window: [u8; HEADER_BYTES]) -> io::Result<Option<Header>> {
        loop {
            window.copy_within(1.., 0);
            match self.from.read_exact(&mut window[HEADER_BYTES - 1..]) {
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(None),
                other => other?,
            }
            self.position += 1;
            if let Some(header) = Header::decode(&window) {
                return Ok(Some(header));
            }
        }
    }
}

/// Into memory that grows only as data comes. Gives `None` if it is malformed.
pub fn decompress(compressed: &[u8]) -> Option<Vec<u8>> {
    let mut decoder = zstd::Decoder::with_buffer(compressed).ok()?;
    decoder.window_log_max(WINDOW_LOG).ok()?;
    let mut content = Vec::new();
    decoder.take(MAX_CONTENT_BYTES as u64 + 1).read_to_end(&mut content).ok()?;
    (content.len() <= MAX_CONTENT_BYTES).then_some(content)
}

/// Splits the first record off a frame's content.
pub fn split_record(content: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = content.split_first_chunk()?;
    rest.split_at_checked(u32::from_le_bytes(*length) as usize)
}

/// The records of a frame to come.
pub struct Draft {
    content: Vec<u8>,
    compressor: zstd::bulk::Compressor<'static>,
}

impl Draft {
    pub fn new() -> io::Result<Self> {
        let mut compressor = zstd::bulk::Compressor::new(1)?;
        compressor.set_parameter(CParameter::WindowLog(WINDOW_LOG))?;
        compressor.set_parameter(CParameter::EnableLongDistanceMatching(true))?;
        Ok(Self { content: Vec::new(), compressor })
    }

    pub fn push_encoded(&mut self, record: &[u8]) -> Result<(), Error> {
        if record.len() > MAX_RECORD_BYTES {
            return Err(Error::TooLarge { bytes: record.len() });
        }
        self.content.extend((record.len() as u32).to_le_bytes());
        self.content.extend_from_slice(record);
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.content.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.content.len() >= FULL_BYTES
    }

    /// Leaves the draft empty.
    pub fn compress(&mut self) -> io::Result<Vec<u8>> {
        let compressed = self.compressor.compress(&self.content)?;
        self.content.clear();
        Ok(compressed)
    }
}
