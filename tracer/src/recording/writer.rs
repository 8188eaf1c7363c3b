//! Appends records to a recording.

use super::frame::Draft;
use super::{Error, MAGIC, Record, VERSION, codec};
use std::io::Write;

/// Records reach `out` when a frame is full and on [`Writer::flush`], not on drop.
pub struct Writer<W> {
    out: W,
    draft: Draft,
}

impl<W: Write> Writer<W> {
    pub fn new(mut out: W) -> Result<Self, Error> {
        out.write_all(&[&MAGIC[..], &VERSION.to_le_bytes()].concat())?;
        Ok(Self { out, draft: Draft::new()? })
    }

    /// After [`Error::TooLarge`] the writer is still usable.
    pub fn write(&mut self, record: &Record) -> Result<(), Error> {
        self.write_encoded(&codec::to_vec(record))
    }

    pub(super) fn write_encoded(&mut self, record: &[u8]) -> Result<(), Error> {
        self.draft.push_encoded(record)?;
        if self.draft.is_full() {
            self.flush()?;
        }
        Ok(())
    }

    /// Ends the current frame, if it holds anything.
    pub fn flush(&mut self) -> Result<(), Error> {
        if !self.draft.is_empty() {
            self.out.write_all(self.draft.pack()?.bytes())?;
        }
        Ok(self.out.flush()?)
    }
}
