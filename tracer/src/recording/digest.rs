//! Reads recordings on every core. Each call is boiled down where it is decoded, so memory holds
//! a few frames and what the caller keeps.

use super::reader::Unpacked;
use super::{Error, Reader, Record};
use crate::model::Call;
use crate::parallel;
use anyhow::Result;
use std::io::Read;

/// A frame may take 32 MiB while it is decoded.
const MOST_FRAMES_AT_ONCE: usize = 8;

pub enum Digested<T> {
    Call(T),
    Other(Box<Record>),
}

pub trait Records {
    /// `visit` gets the records in order.
    fn digest<T: Send>(
        self,
        digest: impl Fn(Call) -> Result<T> + Sync,
        visit: impl FnMut(Digested<T>) -> Result<()>,
    ) -> Result<()>;
}

fn digest_frame<T>(
    mut frame: Unpacked,
    digest: impl Fn(Call) -> Result<T>,
) -> Result<(Vec<Digested<T>>, Unpacked)> {
    let mut records = Vec::new();
    while let Some(record) = frame.next() {
        records.push(match record {
            Record::Call(call) => Digested::Call(digest(call)?),
            other => Digested::Other(other.into()),
        });
    }
    Ok((records, frame))
}

impl<R: Read> Reader<R> {
    /// Digests the next few frames, and returns whether there may be more. A failure to read is
    /// an [`Error`], and any other comes from `digest` or `visit`.
    pub fn digest_some<T: Send>(
        &mut self,
        digest: impl Fn(Call) -> Result<T> + Sync,
        mut visit: impl FnMut(Digested<T>) -> Result<()>,
    ) -> Result<bool> {
        let wanted = parallel::cores().min(MOST_FRAMES_AT_ONCE);
        let frames = std::iter::from_fn(|| self.next_found().transpose()).take(wanted);
        let frames = frames.collect::<Result<Vec<_>, _>>().map_err(Error::Io)?;
        let has_more = frames.len() == wanted;
        let opener = self.opener.as_ref();
        let work = |found| digest_frame(Unpacked::new(found, opener)?, &digest);
        for (records, frame) in parallel::map(frames, work)? {
            self.admit(&frame)?;
            self.note(frame.damage);
            for record in records {
                if let Digested::Other(other) = &record
                    && let Record::Held(calls) = **other
                {
                    self.held = calls;
                } else {
                    visit(record)?;
                }
            }
        }
        if let Some(lost) = (!has_more).then(|| self.unwritten()).flatten() {
            visit(Digested::Other(lost.into()))?;
        }
        Ok(has_more)
    }
}

impl<R: Read> Records for Reader<R> {
    fn digest<T: Send>(
        mut self,
        digest: impl Fn(Call) -> Result<T> + Sync,
        mut visit: impl FnMut(Digested<T>) -> Result<()>,
    ) -> Result<()> {
        while self.digest_some(&digest, &mut visit)? {}
        Ok(())
    }
}
