//! The copy of one call in the making: its bytes, its identity table and its limits.
//!
//! C walks the values and calls the `put_*` methods. Objects and references are written as ids
//! and queued, so chains and cycles need no recursion.

mod world;

use super::sampler::Reason;
use crate::abi::{Identity, SCRATCH_BYTES};
use crate::hash::{self, WordMap};
use crate::ring::FunctionCounter;
use crate::session::Limits;
use crate::wire::{self, Gap, Item, Tag};
use std::ops::Range;
use world::World;

impl Identity {
    /// An address may be reused for another kind of thing during the call.
    fn key(&self) -> u64 {
        self.address << 4 | u64::from(self.kind)
    }
}

struct Node {
    identity: Identity,
    /// Where it was written as given.
    given: Range<usize>,
    queued: bool,
}

pub struct Capture {
    /// What C notes on entry, to compare on exit.
    pub scratch: [u64; SCRATCH_BYTES / 8],
    pub reason: Reason,
    /// Set once a limit is passed. Nothing is written afterwards, and nothing is sent.
    pub loss: Option<FunctionCounter>,
    /// What reached the SAPI during the call.
    printed: Vec<u8>,
    has_outcome: bool,
    limits: Limits,
    bytes: Vec<u8>,
    /// Warnings, yields and gaps, which come up before the outcome starts.
    notes: Vec<u8>,
    /// Where the note in the making starts, and whether it mentioned a node.
    note: Option<(usize, bool)>,
    depth: usize,
    ids: WordMap<u32>,
    nodes: Vec<Node>,
    queue: Vec<u32>,
    visited: usize,
    /// The index of the node being written, and where it starts.
    writing: Option<(usize, usize)>,
    pub world: World,
}

impl Capture {
    pub fn new(limits: Limits, reason: Reason) -> Self {
        Self {
            scratch: [0; _],
            reason,
            loss: None,
            printed: Vec::new(),
            has_outcome: false,
            limits,
            bytes: Vec::new(),
            notes: Vec::new(),
            note: None,
            depth: 0,
            ids: WordMap::default(),
            nodes: Vec::new(),
            queue: Vec::new(),
            visited: 0,
            writing: None,
            world: World::default(),
        }
    }

    /// Starts anew, and keeps the memory.
    pub fn renew(&mut self, limits: Limits) {
        let old = std::mem::replace(self, Self::new(limits, self.reason));
        (self.bytes, self.notes, self.ids) = (old.bytes, old.notes, old.ids);
        (self.nodes, self.queue) = (old.nodes, old.queue);
        self.bytes.clear();
        self.notes.clear();
        self.ids.clear();
        self.nodes.clear();
        self.queue.clear();
    }

    pub fn size(&self) -> usize {
        self.bytes.len() + self.notes.len()
    }

    pub fn digest(&self) -> u64 {
        hash::mix(hash::of_bytes(&self.bytes), hash::of_bytes(&self.notes))
    }

    pub fn parts(&self) -> [&[u8]; 3] {
        // A generator that was left at a yield has not started its outcome.
        let divider: &[u8] = if self.has_outcome { &[] } else { &[Item::Outcome as u8] };
        [&self.bytes, divider, &self.notes]
    }

    /// The buffer to write to, if `payload` bytes and their framing fit.
    #[inline(always)]
    fn room(&mut self, payload: usize) -> Option<&mut Vec<u8>> {
        const FRAMING: usize = 32;
        if self.size() + payload > self.limits.call_bytes {
            self.loss.get_or_insert(FunctionCounter::TooLarge);
        }
        let out = if self.note.is_some() { &mut self.notes } else { &mut self.bytes };
        if self.loss.is_none() && out.try_reserve(payload + FRAMING).is_err() {
            self.loss = Some(FunctionCounter::LowMemory);
        }
        self.loss.is_none().then_some(out)
    }

    /// An [`Item`], or a [`Tag`] that stands alone.
    pub fn put_code(&mut self, code: u8) {
        if let Some(out) = self.room(1) {
            out.push(code);
        }
    }

    pub fn put_int(&mut self, int: i64) {
        if let Some(out) = self.room(1) {
            wire::put_int(out, int);
        }
    }

    pub fn put_number(&mut self, number: u64) {
        if let Some(out) = self.room(1) {
            wire::put_number(out, number);
        }
    }

    pub fn put_float(&mut self, float: f64) {
        if let Some(out) = self.room(8) {
            out.push(Tag::Float as u8);
            out.extend(if float.is_nan() { f64::NAN } else { float }.to_le_bytes());
        }
    }

    /// A length and bytes, without a tag.
    pub fn put_bytes(&mut self, bytes: &[u8]) {
        if let Some(out) = self.room(bytes.len()) {
            wire::put_text(out, bytes);
        }
    }

    pub fn put_text(&mut self, text: &[u8]) {
        if let Some(out) = self.room(1 + text.len()) {
            out.push(Tag::Text as u8);
            wire::put_text(out, text);
        }
    }

    /// Whether the entries should follow. If so, [`Self::close_array`] comes after them.
    pub fn open_array(&mut self, tag: u8, count: usize) -> bool {
        if self.depth >= self.limits.depth {
            self.loss.get_or_insert(FunctionCounter::TooDeep);
        }
        let Some(out) = self.room(count) else { return false };
        out.push(tag);
        wire::put_number(out, count as u64);
        self.depth += 1;
        true
    }

    pub fn close_array(&mut self) {
        self.depth -= 1;
    }

    pub fn knows(&self, identity: &Identity) -> bool {
        self.ids.contains_key(&identity.key())
    }

    pub fn put_node(&mut self, identity: &Identity) {
        if let Some((_, mentions_node)) = &mut self.note {
            *mentions_node = true;
            return;
        }
        if self.ids.try_reserve(1).is_err() || self.nodes.try_reserve(1).is_err() {
            self.loss.get_or_insert(FunctionCounter::LowMemory);
        }
        if self.loss.is_some() {
            return;
        }
        let index = *self.ids.entry(identity.key()).or_insert_with(|| {
            self.nodes.push(Node { identity: *identity, given: 0..0, queued: false });
            self.nodes.len() as u32 - 1
        });
        self.enqueue(index as usize);
        self.put_code(Tag::Node as u8);
        self.put_number(u64::from(index) + 1);
    }

    pub fn enqueue(&mut self, index: usize) {
        if !std::mem::replace(&mut self.nodes[index].queued, true) {
            self.queue.push(index as u32);
        }
    }

    /// Ends the node being written and starts the next, whose kind, label and contents C writes.
    pub fn next_node(&mut self) -> Option<Identity> {
        if let Some((index, start)) = self.writing.take() {
            let given = self.nodes[index].given.clone();
            if given.is_empty() {
                self.nodes[index].given = start..self.bytes.len();
            } else if self.bytes[given] == self.bytes[start..] {
                self.bytes.truncate(start);
            }
        }
        let index = *self.queue.get(self.visited).filter(|_| self.loss.is_none())? as usize;
        self.visited += 1;
        self.writing = Some((index, self.bytes.len()));
        self.put_code(Item::Node as u8);
        self.put_int(index as i64 + 1);
        Some(self.nodes[index].identity)
    }

    /// From here on a given node is written again only if it is mentioned or enqueued.
    pub fn start_outcome(&mut self) {
        self.put_code(Item::Outcome as u8);
        self.has_outcome = true;
        // Replay works out what a carved call changes.
        if self.world.names.is_none() {
            self.nodes.iter_mut().for_each(|node| node.queued = false);
        }
    }

    pub fn node(&self, index: usize) -> Option<Identity> {
        self.nodes.get(index).map(|node| node.identity)
    }

    /// The node is gone, so its address may now be another's.
    pub fn forget(&mut self, index: usize) {
        self.ids.remove(&self.nodes[index].identity.key());
    }

    pub fn open_note(&mut self) {
        self.note = Some((self.notes.len(), false));
    }

    /// Whether the note was kept. One that mentions a node is not: the node may not last.
    pub fn close_note(&mut self) -> bool {
        match self.note.take() {
            Some((start, true)) => {
                self.notes.truncate(start);
                false
            }
            _ => true,
        }
    }

    pub fn note_gap(&mut self, gap: Gap) {
        self.open_note();
        self.put_code(Item::Gap as u8);
        self.put_int(gap as i64);
        self.close_note();
    }

    pub fn note_printed(&mut self, bytes: &[u8]) {
        if self.printed.len() + bytes.len() > self.limits.call_bytes {
            self.loss.get_or_insert(FunctionCounter::TooLarge);
        } else if self.printed.try_reserve(bytes.len()).is_err() {
            self.loss.get_or_insert(FunctionCounter::LowMemory);
        } else if self.loss.is_none() {
            self.printed.extend_from_slice(bytes);
        }
    }

    /// Writes the call's output: what reached the SAPI and then what is still `buffered`, less
    /// the `earlier` bytes that were in the buffer on entry. Returns whether there was any.
    pub fn put_printed(&mut self, buffered: &[u8], earlier: usize) -> bool {
        self.note_printed(buffered);
        let printed = std::mem::take(&mut self.printed);
        let own = printed.get(earlier..).unwrap_or_default();
        if !own.is_empty() {
            self.put_code(Item::Printed as u8);
            self.put_text(own);
        }
        !own.is_empty()
    }
}
