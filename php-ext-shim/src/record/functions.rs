//! The functions and sources that this process has met, and what the tracer has been told of them.

use super::link::Ring;
use super::sampler::Sampler;
use crate::hash::{self, WordMap, WordSet, mix};
use crate::ring::{FUNCTION_SLOTS, ProcessCounter};
use crate::wire::{self, Message, function_flags};
use std::sync::atomic::{AtomicU32, Ordering};

/// What [`Function::looks_left`] starts at.
const LOOKS: u8 = 32;

/// Adds one to a counter that only this process writes.
pub fn bump(counter: &AtomicU32) {
    counter.store(counter.load(Ordering::Relaxed).wrapping_add(1), Ordering::Relaxed);
}

pub struct Declaration<'a> {
    pub name: &'a [u8],
    pub file: &'a [u8],
    pub first_line: u32,
    pub last_line: u32,
    pub flags: u32,
    /// Names and `parameter_flags`.
    pub parameters: Vec<(&'a [u8], u32)>,
}

/// It is small, since each request meets it anew.
pub struct Function {
    /// The same in every process.
    pub key: u64,
    /// The number of the last request that called it.
    pub last_request: u32,
    /// Whether its calls can be copied. Other code is reached through its callers.
    pub is_public: bool,
    /// How many more of its calls are looked at in the taped requests of a large application.
    pub looks_left: u8,
    is_announced: bool,
    /// Only then are its calls counted.
    pub has_name: bool,
    pub has_secrets: bool,
    pub sampler: Box<Sampler>,
    /// The message that announces it; empty for a closure.
    announcement: Box<[u8]>,
}

impl Function {
    /// Returns whether the tracer knows of the function.
    pub fn announce(&mut self, index: usize, ring: &mut Ring) -> bool {
        if !self.is_announced {
            self.is_announced = !self.has_name || ring.push(&[&self.announcement]);
            let used = ring.memory.process_counter(ProcessCounter::Functions);
            used.fetch_max(index as u32 + 1, Ordering::Relaxed);
        }
        self.is_announced
    }
}

#[derive(Default)]
pub struct Functions {
    pub all: Vec<Function>,
    indexes: WordMap<usize>,
    reported_sources: WordSet,
}

impl Functions {
    pub fn find(&self, key: u64) -> Option<usize> {
        self.indexes.get(&key).copied()
    }

    pub fn add(&mut self, key: u64, declaration: &Declaration, ring: &Ring) -> Option<usize> {
        let index = self.all.len();
        if index == FUNCTION_SLOTS {
            bump(ring.memory.process_counter(ProcessCounter::UntracedFunctions));
            return None;
        }
        let hidden = function_flags::PROTECTED | function_flags::PRIVATE | function_flags::UNNAMED;
        self.all.push(Function {
            sampler: Box::default(),
            key: hash::of_bytes(declaration.name),
            is_public: declaration.flags & hidden == 0,
            looks_left: LOOKS,
            has_secrets: false,
            last_request: 0,
            announcement: announcement(index, declaration).into(),
            is_announced: false,
            has_name: declaration.flags & function_flags::UNNAMED == 0,
        });
        self.indexes.insert(key, index);
        Some(index)
    }

    pub fn report_source(&mut self, ring: &mut Ring, cause: u8, file: &[u8], class: &[u8]) {
        let key = mix(mix(hash::of_bytes(file), hash::of_bytes(class)), cause.into());
        if self.reported_sources.len() == FUNCTION_SLOTS || !self.reported_sources.insert(key) {
            return;
        }
        let mut message = vec![Message::Source as u8, cause];
        wire::put_text(&mut message, file);
        wire::put_text(&mut message, class);
        if !ring.push(&[&message]) {
            bump(ring.memory.process_counter(ProcessCounter::LostSources));
        }
    }

    /// A forked child has a ring of its own, which has heard of nothing.
    pub fn announce_again(&mut self) {
        self.all.iter_mut().for_each(|function| function.is_announced = false);
    }
}

fn announcement(index: usize, function: &Declaration) -> Vec<u8> {
    if function.flags & function_flags::UNNAMED != 0 {
        return Vec::new();
    }
    let mut out = vec![Message::Function as u8];
    wire::put_number(&mut out, index as u64);
    wire::put_text(&mut out, function.name);
    wire::put_text(&mut out, function.file);
    let parameters = function.parameters.len() as u32;
    for number in [function.first_line, function.last_line, function.flags, parameters] {
        wire::put_number(&mut out, number.into());
    }
    for (name, flags) in &function.parameters {
        wire::put_text(&mut out, name);
        wire::put_number(&mut out, (*flags).into());
    }
    out
}
