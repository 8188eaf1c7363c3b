//! One frame: a checksummed header, then records compressed as a whole.

use super::Error;
use super::codec::MAX_RECORD_BYTES;
use std::io::{self, Read};
use zstd::zstd_safe::CParameter;

pub const HEADER_BYTES: usize = 16;

/// Lets a reader find the next frame after damage.
const MARK: [u8; 4] = *b"\xf5frm";

/// Calls repeat large graphs of objects, which compress only if zstd can look that far back.
const WINDOW_LOG: u32 = 24;

/// A frame is written once its records pass this size.
const FULL_BYTES: usize = 1 << WINDOW_LOG;

const MAX_CONTENT_BYTES: usize = FULL_BYTES + size_of::<u32>() + MAX_RECORD_BYTES;

pub struct Header {
    /// Of the compressed payload.
    pub length: u32,
    checksum: u32,
}

impl Header {
    /// Gives `None` unless these bytes are a sound header.
    pub fn decode(bytes: &[u8; HEADER_BYTES]) -> Option<Self> {
        let &[mark, length, checksum, own_checksum] = bytes.as_chunks().0 else { return None };
        (mark == MARK && own_checksum == crc32fast::hash(&bytes[..12]).to_le_bytes()).then(|| {
            Self { length: u32::from_le_bytes(length), checksum: u32::from_le_bytes(checksum) }
        })
    }

    /// Decompresses `payload` into memory that grows only as data comes. Gives `None` if the
    /// payload is damaged.
    pub fn unpack(&self, payload: &[u8]) -> Option<Vec<u8>> {
        if crc32fast::hash(payload) != self.checksum {
            return None;
        }
        let mut decoder = zstd::Decoder::with_buffer(payload).ok()?;
        decoder.window_log_max(WINDOW_LOG).ok()?;
        let mut content = Vec::new();
        decoder.take(MAX_CONTENT_BYTES as u64 + 1).read_to_end(&mut content).ok()?;
        (content.len() <= MAX_CONTENT_BYTES).then_some(content)
    }
}

/// A whole frame, header and all, that this process packed.
pub struct Frame(Vec<u8>);

impl Frame {
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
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
    pub fn pack(&mut self) -> io::Result<Frame> {
        let payload = self.compressor.compress(&self.content)?;
        self.content.clear();
        let (length, checksum) = (payload.len() as u32, crc32fast::hash(&payload));
        let mut frame = [MARK, length.to_le_bytes(), checksum.to_le_bytes()].concat();
        frame.extend(crc32fast::hash(&frame).to_le_bytes());
        frame.extend(payload);
        Ok(Frame(frame))
    }
}
