//! The set union of recordings. Its records depend on neither the order nor the repeats of its parts.

use super::{Digested, Error, Record, Records, Sessions, Writer, codec};
use crate::keys::PublicKey;
use crate::model::{Call, Text};
use crate::spool::{Place, Spool};
use std::collections::BTreeMap;
use std::io::Write;

struct Slot {
    place: Place,
    /// Decides between calls of one id, which may differ in signature and line numbers.
    rank: u128,
}

/// Only an index of the calls stays in memory.
pub struct Union {
    pub sessions: Sessions,
    spool: Spool,
    /// By function and id, so that like calls are neighbours and compress well.
    calls: BTreeMap<(Text, u128), Slot>,
}

impl Union {
    /// The calls wait in `spool`.
    pub fn new(spool: Spool) -> Self {
        Self { sessions: Sessions::default(), spool, calls: BTreeMap::new() }
    }

    /// Takes in one recording.
    pub fn add(&mut self, records: impl Records) -> anyhow::Result<()> {
        let digest = |call: Call| {
            let key = (call.function.name.clone(), call.id());
            let rank =
                xxhash_rust::xxh3::xxh3_128(&codec::to_vec(&(&call.function, call.signature)));
            Ok((key, Slot { place: self.spool.put(&codec::to_vec(&Record::Call(call)))?, rank }))
        };
        records.digest(digest, |record| {
            match record {
                Digested::Other(record) => _ = self.sessions.add(*record),
                Digested::Call((key, slot)) => {
                    if self.calls.get(&key).is_none_or(|known| slot.rank < known.rank) {
                        self.calls.insert(key, slot);
                    }
                }
            }
            Ok(())
        })?;
        self.sessions.close();
        Ok(())
    }

    /// Whether all the sessions and calls of a recording are here.
    pub fn covers(&self, records: impl Iterator<Item = Record>) -> bool {
        let mut other = Sessions::default();
        let mut calls = records.filter_map(|record| other.add(record));
        let has_calls =
            calls.all(|it| self.calls.contains_key(&(it.function.name.clone(), it.id())));
        other.close();
        has_calls && self.sessions.covers(&other)
    }

    pub fn calls(&self) -> u64 {
        self.calls.len() as u64
    }

    pub fn write(&mut self, out: impl Write, readers: &[PublicKey]) -> Result<(), Error> {
        self.sessions.close();
        let mut writer = Writer::new(out, readers)?;
        for session in self.sessions.all() {
            session.records().iter().try_for_each(|record| writer.write(record))?;
        }
        writer.flush()?;
        for slot in self.calls.values() {
            writer.write_encoded(&self.spool.get(slot.place)?)?;
        }
        writer.finish()
    }
}
