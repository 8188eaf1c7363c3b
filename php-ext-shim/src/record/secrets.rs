//! Tells the tracer of values that may be secrets, so that it finds them under other names too.

use super::functions::{Declaration, bump};
use super::link::Ring;
use crate::hash::{self, WordMap, WordSet, mix};
use crate::ring::ProcessCounter;
use crate::secrecy::{Names, Secrecy, Topic};
use crate::wire::{self, Holder, Message, parameter_flags};

/// A table that reaches this size starts anew. Telling twice does no harm.
const REMEMBERED: usize = 1 << 15;
/// Longer values are documents, not credentials.
const LONGEST_VALUE: usize = 16 << 10;

/// A function that has parameters for secrets.
struct Watched {
    name: Vec<u8>,
    /// Position, name and whether it is marked `#[SensitiveParameter]`.
    parameters: Vec<(u32, Vec<u8>, bool)>,
}

#[derive(Default)]
pub struct Secrets {
    /// Absent when redaction is off.
    names: Option<Names>,
    watched: WordMap<Watched>,
    /// By the hash of a name.
    decisions: WordMap<bool>,
    told: WordSet,
    /// The functions that are not traced, and whose parameters have been judged.
    untraced: WordSet,
}

impl Secrets {
    pub fn new(names: Option<Names>) -> Self {
        Self { names, ..Self::default() }
    }

    pub fn are_wanted(&self) -> bool {
        self.names.is_some()
    }

    /// Returns whether it has parameters for secrets.
    pub fn declare(&mut self, index: usize, function: &Declaration) -> bool {
        let Some(names) = &self.names else { return false };
        let mut parameters = Vec::new();
        for (position, &(name, flags)) in (0..).zip(&function.parameters) {
            let is_marked = flags & parameter_flags::SENSITIVE != 0;
            let secrecy = names.judge(name).map(|it| Topic::of(function.name).weigh(it));
            if is_marked || secrecy > Some(Secrecy::Vague) {
                parameters.push((position, name.to_vec(), is_marked));
            }
        }
        let has_any = !parameters.is_empty();
        if has_any {
            self.watched.insert(index as u64, Watched { name: function.name.into(), parameters });
        }
        has_any
    }

    pub fn is_untraced_new(&mut self, index: u32) -> bool {
        if self.untraced.len() == REMEMBERED {
            self.untraced.clear();
        }
        self.are_wanted() && self.untraced.insert(index.into())
    }

    /// The position of a function's `nth` parameter for secrets.
    pub fn parameter(&self, function: usize, nth: usize) -> Option<u32> {
        Some(self.watched.get(&(function as u64))?.parameters.get(nth)?.0)
    }

    pub fn is_secret_name(&mut self, name: &[u8]) -> bool {
        let Some(names) = &self.names else { return false };
        if self.decisions.len() == REMEMBERED {
            self.decisions.clear();
        }
        *self.decisions.entry(hash::of_bytes(name)).or_insert_with(|| names.judge(name).is_some())
    }

    pub fn tell_argument(
        &mut self,
        ring: &mut Ring,
        function: usize,
        nth: usize,
        key: &[u8],
        value: &[u8],
    ) {
        let Some(watched) = self.watched.get(&(function as u64)) else { return };
        let (_, name, is_marked) = &watched.parameters[nth];
        let holder = if *is_marked { Holder::SensitiveParameter } else { Holder::Parameter };
        let place = mix(mix(function as u64, nth as u64), hash::of_bytes(key));
        tell(&mut self.told, ring, place, holder, [&watched.name, name, key, value]);
    }

    /// Under an innocent name, a value may still be a DSN, a query string or JSON.
    pub fn tell_entry(&mut self, ring: &mut Ring, holder: Holder, name: &[u8], value: &[u8]) {
        let has_parts = || value.iter().take(LONGEST_VALUE).any(|byte| b"=@{".contains(byte));
        if matches!(holder, Holder::Cookie | Holder::SensitiveParameter)
            || has_parts()
            || self.is_secret_name(name)
        {
            let place = mix(holder as u64, hash::of_bytes(name));
            tell(&mut self.told, ring, place, holder, [b"", name, b"", value]);
        }
    }
}

/// What finds the ring full is counted, and told when it is next seen.
fn tell(told: &mut WordSet, ring: &mut Ring, place: u64, holder: Holder, texts: [&[u8]; 4]) {
    let [.., value] = texts;
    if !(1..=LONGEST_VALUE).contains(&value.len()) {
        return;
    }
    let key = mix(place, hash::of_bytes(value));
    if told.contains(&key) {
        return;
    }
    let mut message = vec![Message::Secret as u8, holder as u8];
    texts.iter().for_each(|text| wire::put_text(&mut message, text));
    if !ring.push(&[&message]) {
        return bump(ring.memory.process_counter(ProcessCounter::LostSecrets));
    }
    if told.len() == REMEMBERED {
        told.clear();
    }
    told.insert(key);
}
