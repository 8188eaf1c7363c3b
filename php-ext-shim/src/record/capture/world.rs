//! The part of a copy that lies outside the call: the state that it reads, and its tape.
//!
//! A state variable is copied when a function that mentions it starts. Only such a function can
//! change it, or one that holds an object or a reference that has been copied already. So the copy
//! is of the variable as it was on entry.

use super::Capture;
use crate::abi::Mention;
use crate::hash::{self, WordMap, WordSet, mix};
use crate::ring::FunctionCounter;
use crate::wire::{self, ExchangeKind, Gap, Item, Tag};
use std::ops::Range;

struct Variable {
    kind: u8,
    name: Vec<u8>,
    /// Where it was written as given; empty if its class was not loaded yet.
    given: Range<usize>,
}

#[derive(Default)]
pub struct World {
    /// The code names globals at run time, so any may be read and any may be added.
    pub has_all_globals: bool,
    /// Hashes of the only keys and names to copy.
    pub names: Option<WordSet>,
    variables: Vec<Variable>,
    indexes: WordMap<usize>,
    /// The state variable being written, and where it starts.
    writing: Option<(usize, usize)>,
    has_tape: bool,
    identified: WordSet,
}

impl World {
    fn key(kind: u8, name: &[u8]) -> u64 {
        mix(kind.into(), hash::of_bytes(name))
    }

    pub fn keeps(&self, name: &[u8]) -> bool {
        self.names.as_ref().is_none_or(|names| names.contains(&hash::of_bytes(name)))
    }

    pub fn variable(&self, index: usize) -> Option<(u8, &[u8])> {
        self.variables.get(index).map(|variable| (variable.kind, variable.name.as_slice()))
    }

    /// Whether the call depends on more than its arguments.
    pub fn is_touched(&self) -> bool {
        self.has_tape || !self.variables.is_empty()
    }
}

impl Capture {
    pub fn keep_only(&mut self, names: WordSet) {
        self.world.names = Some(names);
        self.note_gap(Gap::Pruned);
    }

    /// `has_value` is false for the property of a class that is not loaded yet.
    pub fn open_variable(&mut self, kind: u8, name: &[u8], has_value: bool) -> Mention {
        let key = World::key(kind, name);
        if self.loss.is_some() || self.has_outcome || !self.world.keeps(last_word(name)) {
            return Mention::Skip;
        }
        if self.world.indexes.contains_key(&key) {
            return if self.world.names.is_none() { Mention::Known } else { Mention::Skip };
        }
        self.start_variable(kind, name);
        if !has_value {
            self.world.writing = None;
            return Mention::Skip;
        }
        self.put_variable(kind, name);
        Mention::Copy
    }

    fn start_variable(&mut self, kind: u8, name: &[u8]) {
        let World { variables, indexes, writing, .. } = &mut self.world;
        let index = *indexes.entry(World::key(kind, name)).or_insert_with(|| {
            variables.push(Variable { kind, name: name.into(), given: 0..0 });
            variables.len() - 1
        });
        *writing = Some((index, self.bytes.len()));
    }

    fn put_variable(&mut self, kind: u8, name: &[u8]) {
        self.put_code(Item::Variable as u8);
        self.put_int(kind.into());
        self.put_text(name);
    }

    pub fn close_variable(&mut self) {
        if let Some((index, start)) = self.world.writing.take().filter(|_| self.loss.is_none()) {
            self.world.variables[index].given = start..self.bytes.len();
        }
    }

    /// Whether the state variable's value should follow, and then [`Self::close_change`].
    pub fn open_change(&mut self, kind: u8, name: &[u8]) -> bool {
        let is_kept = self.world.keeps(last_word(name));
        if is_kept {
            // The name may lie in the table of state variables.
            let name = name.to_vec();
            self.start_variable(kind, &name);
            self.put_variable(kind, &name);
        }
        is_kept
    }

    pub fn close_change(&mut self) {
        if let Some((index, start)) = self.world.writing.take() {
            // A value has one encoding, and the nodes of the given one come after it.
            let given = &self.bytes[self.world.variables[index].given.clone()];
            if given.starts_with(&self.bytes[start..]) {
                self.bytes.truncate(start);
            }
        }
    }

    pub fn note_identified(&mut self, handle: u32) {
        if self.world.identified.insert(handle.into()) {
            self.open_note();
            self.put_code(Item::Identified as u8);
            self.put_int(handle.into());
            self.close_note();
        }
    }

    pub fn note_enter(&mut self) {
        self.open_note();
        self.put_code(Item::Enter as u8);
        self.close_note();
    }

    /// `items` is absent if the call could not be copied. Only a double can do without it.
    pub fn note_exchange(&mut self, kind: ExchangeKind, name: &[u8], items: Option<[&[u8]; 3]>) {
        if items.is_none() && kind != ExchangeKind::Collaborator {
            self.loss.get_or_insert(FunctionCounter::TooLarge);
        }
        self.world.has_tape |= !matches!(kind, ExchangeKind::Hash | ExchangeKind::Collaborator);
        self.world.identified.insert(u64::MAX);
        self.open_note();
        self.put_code(Item::Exchange as u8);
        self.put_int(kind as i64);
        self.put_text(name);
        let items = items.unwrap_or_default();
        let length = items.iter().map(|part| part.len()).sum();
        if let Some(out) = self.room(length) {
            out.push(Tag::Text as u8);
            wire::put_number(out, length as u64);
            items.iter().for_each(|part| out.extend_from_slice(part));
        }
        self.close_note();
    }

    /// Ties the nodes to what the tape says of them, if it may say anything.
    pub fn note_handles(&mut self, always: bool) {
        if always || !self.world.identified.is_empty() {
            self.open_note();
            self.put_code(Item::Handles as u8);
            self.put_code(Tag::List as u8);
            self.put_number(self.nodes.len() as u64);
            for index in 0..self.nodes.len() {
                self.put_int((self.nodes[index].identity.handle as i32).into());
            }
            self.close_note();
        }
    }
}

/// A state variable's own name, without its class, function or namespace.
fn last_word(name: &[u8]) -> &[u8] {
    name.rsplit(|byte| b"$\\".contains(byte)).next().unwrap_or(name)
}
