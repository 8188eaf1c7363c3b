//! Appends records to a recording.

use super::codec::{self, MAX_RECORD_BYTES};
use super::frame::{FULL_BYTES, Packer};
use super::{Error, MAGIC, Record, VERSION};
use std::io::Write;

/// Records reach `out` when a frame is full and on [`Writer::flush`], not on drop.
pub struct Writer<W> {
    out: W,
    packer: Packer,
    content: Vec<u8>,
}

impl<W: Write> Writer<W> {
    pub fn new(mut out: W) -> Result<Self, Error> {
        out.write_all(&[&MAGIC[..], &VERSION.to_le_bytes()].concat())?;
        Ok(Self { out, packer: Packer::new()?, content: Vec::new() })
    }

    /// After [`Error::TooLarge`] the writer is still usable.
    pub fn write(&mut self, record: &Record) -> Result<(), Error> {
        let start = self.content.len();
        self.content.extend([0; size_of::<u32>()]);
        let body = self.content.len();
        codec::encode(record, &mut self.content);
        let bytes = self.content.len() - body;
        if bytes > MAX_RECORD_BYTES {
            self.content.truncate(start);
            return Err(Error::TooLarge { bytes });
        }
        self.content[start..body].copy_from_slice(&(bytes as u32).to_le_bytes());
        if self.content.len() >= FULL_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    /// Ends the current frame, if it holds anything.
    pub fn flush(&mut self) -> Result<(), Error> {
        if !self.content.is_empty() {
            self.out.write_all(&self.packer.pack(&self.content)?)?;
            self.content.clear();
        }
        Ok(self.out.flush()?)
    }
}
