//! The set union of recordings. Its bytes depend on neither the order nor the repeats of its parts.

use super::{Error, Ledger, Record, Writer, codec};
use crate::model::Text;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;

/// Where a call lies in the scratch file.
struct Slot {
    offset: u64,
    length: usize,
    /// Decides between calls of one id, which may differ in signature and line numbers.
    rank: u128,
}

/// Only an index of the calls stays in memory.
pub struct Union {
    pub ledger: Ledger,
    scratch: File,
    used: u64,
    /// By function and id, so that like calls are neighbours and compress well.
    calls: BTreeMap<(Text, u128), Slot>,
}

impl Union {
    /// `scratch` is an empty file for the calls to wait in.
    pub fn new(scratch: File) -> Self {
        Self { ledger: Ledger::default(), scratch, used: 0, calls: BTreeMap::new() }
    }

    pub fn add(&mut self, record: Record) -> Result<(), Error> {
        let Some(call) = self.ledger.enter(record) else { return Ok(()) };
        let key = (call.function.name.clone(), call.id());
        let rank = xxhash_rust::xxh3::xxh3_128(&codec::to_vec(&(&call.function, call.signature)));
        if self.calls.get(&key).is_none_or(|known| rank < known.rank) {
            let packed = zstd::bulk::compress(&codec::to_vec(&Record::Call(call)), 1)?;
            self.scratch.write_all_at(&packed, self.used)?;
            self.calls.insert(key, Slot { offset: self.used, length: packed.len(), rank });
            self.used += packed.len() as u64;
        }
        Ok(())
    }

    /// Whether all the sessions and calls of a recording are here.
    pub fn covers(&self, records: impl Iterator<Item = Record>) -> bool {
        let mut other = Ledger::default();
        let mut calls = records.filter_map(|record| other.enter(record));
        let has_calls =
            calls.all(|it| self.calls.contains_key(&(it.function.name.clone(), it.id())));
        other.close();
        has_calls && self.ledger.covers(&other)
    }

    pub fn calls(&self) -> u64 {
        self.calls.len() as u64
    }

    pub fn write(&mut self, out: impl Write) -> Result<(), Error> {
        self.ledger.close();
        let mut writer = Writer::new(out)?;
        for account in self.ledger.accounts() {
            account.records().iter().try_for_each(|record| writer.write(record))?;
        }
        writer.flush()?;
        for slot in self.calls.values() {
            let mut packed = vec![0; slot.length];
            self.scratch.read_exact_at(&mut packed, slot.offset)?;
            writer.write_encoded(&zstd::decode_all(&packed[..])?)?;
        }
        writer.flush()
    }
}
