//! Reads recordings on every core. Each call is boiled down where it is decoded, so memory holds
//! a few frames and what the caller keeps.

use super::frame::{Header, split_record};
use super::{Damage, Reader, Record, codec};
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
    (header, payload): (Header, Vec<u8>),
    digest: impl Fn(Call) -> Result<T>,
) -> Result<(Vec<Digested<T>>, Damage)> {
    let (mut records, mut damage, mut content) = (Vec::new(), Damage::default(), Vec::new());
    let is_sound = header.unpack(&payload, &mut content).is_some();
    let mut rest = if is_sound { content.as_slice() } else { &[] };
    while let Some((bytes, later)) = split_record(rest) {
        match codec::decode(bytes) {
            Ok(Record::Call(call)) => records.push(Digested::Call(digest(call)?)),
            Ok(other) => records.push(Digested::Other(other.into())),
            Err(_) => damage.unknown_records += 1,
        }
        rest = later;
    }
    damage.damaged_frames = (!is_sound || !rest.is_empty()).into();
    Ok((records, damage))
}

impl<R: Read> Reader<R> {
    /// Digests the next few frames, and returns whether there may be more.
    pub fn digest_some<T: Send>(
        &mut self,
        digest: impl Fn(Call) -> Result<T> + Sync,
        mut visit: impl FnMut(Digested<T>) -> Result<()>,
    ) -> Result<bool> {
        let wanted = parallel::cores().min(MOST_FRAMES_AT_ONCE);
        let frames = std::iter::from_fn(|| self.next_payload().transpose()).take(wanted);
        let frames = frames.collect::<Result<Vec<_>, _>>()?;
        let has_more = frames.len() == wanted;
        for (records, damage) in parallel::map(frames, |frame| digest_frame(frame, &digest))? {
            self.damage.damaged_frames += damage.damaged_frames;
            self.damage.unknown_records += damage.unknown_records;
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
