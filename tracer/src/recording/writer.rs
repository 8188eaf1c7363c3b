//! Appends records to a recording.

use super::envelope::{self, Sealer};
use super::frame::{self, Draft};
use super::{Error, MAGIC, Record, VERSION, codec};
use crate::keys::PublicKey;
use std::io::Write;

/// Records reach `out` when a frame is full, on [`Writer::flush`] and on [`Writer::finish`], not
/// on drop.
pub struct Writer<W> {
    out: W,
    draft: Draft,
    sealer: Sealer,
}

impl<W: Write> Writer<W> {
    /// There must be at least one reader.
    pub fn new(mut out: W, readers: &[PublicKey]) -> Result<Self, Error> {
        let head = frame::around(&envelope::head(readers));
        out.write_all(&[&MAGIC[..], &VERSION.to_le_bytes(), &head].concat())?;
        Ok(Self { out, draft: Draft::new()?, sealer: Sealer::new(readers)? })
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
        if self.draft.is_empty() { Ok(()) } else { self.write_frame(false) }
    }

    /// Writes the last frame, without which a reader takes the recording for cut short.
    pub fn finish(mut self) -> Result<(), Error> {
        self.write_frame(true)
    }

    fn write_frame(&mut self, is_last: bool) -> Result<(), Error> {
        let payload = self.sealer.seal(&self.draft.compress()?, is_last);
        self.out.write_all(&frame::around(&payload))?;
        Ok(self.out.flush()?)
    }
}
