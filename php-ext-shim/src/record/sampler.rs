//! Which calls of one function are copied.
//!
//! Input must be copied on entry, but what was new about a call is known only on exit. So the
//! first distinct inputs are all copied; after that, a call that ends in a new way starts retries:
//! later calls like it are copied in case one ends that way too. Every table and effort is bounded.

use crate::abi::{ANY_SHAPE, MOST_SKIPPED};
use crate::hash::{WordMap, WordSet};

/// So many distinct inputs are kept whatever comes of them, and so many shapes and sets of callees.
const FIRST_INPUTS: usize = 32;
/// The same for what is told apart more finely: hashes of input, and ways out.
const FINE_SIGNS: usize = 4 * FIRST_INPUTS;
/// Bytes of fruitless copies: of repeated input before the attempts thin out, and in the retries for one shape.
const WASTE_BYTES: usize = 128 << 10;
/// The same in all of a function's retries.
const ALL_RETRIES_BYTES: usize = 8 * WASTE_BYTES;
/// What an attempt counts as at least.
const ATTEMPT_BYTES: usize = 48;
const RETRIED_SHAPES: usize = 4;
/// How often a feature may escape before it stops counting as new.
const ESCAPES: u8 = 8;
/// After so many inputs in a row that were nothing new, the looks thin out.
const STALE_INPUTS: u32 = 1024;

/// Why a call is being copied.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    /// It may be among the first distinct inputs. Holds the hash of the input.
    FirstInputs(u64),
    NewShape,
    /// One of a series that thins out, for the branches that no feature reveals.
    Periodic,
    /// Kept only if it shows something new.
    Retry,
    /// It showed something new and is copied as it ends.
    Late,
    /// Replay asked for it.
    Carved,
}

pub enum Decision {
    Pass,
    /// Depends on [`Sampler::on_hash`].
    Hash,
    Copy(Reason),
}

/// Something by which calls of a function differ.
#[derive(Clone, Copy)]
pub enum Feature {
    /// The return statement and the kind of result, or the exception's class.
    WayOut(u64),
    Callees(u64),
}

impl Feature {
    pub fn key(self) -> u64 {
        let (Self::WayOut(key) | Self::Callees(key)) = self;
        key
    }
}

#[derive(Default)]
pub struct Sampler {
    /// A call has read state or reached outside, so equal arguments no longer mean equal input.
    pub is_impure: bool,
    /// A call that passed without a look ended in a new way, so none passes until one like it is copied.
    pub is_waiting: bool,
    /// Looks since the last new input.
    stale: u32,
    calls: u64,
    /// The call at which the next attempt is due.
    due: u64,
    /// The distance from one attempt to the next.
    stride: u64,
    /// Shapes of input, each with the bytes left to spend on it.
    retries: Vec<(u64, usize)>,
    inputs: WordSet,
    hashes: WordSet,
    shapes: Vec<u64>,
    /// How often each feature escaped; `ESCAPES` once it is settled.
    ways_out: WordMap<u8>,
    callees: WordMap<u8>,
    retried_bytes: usize,
    wasted_bytes: usize,
}

impl Sampler {
    /// How many of the next calls pass without a look at their input: the more, the longer that has
    /// been all the same. Their endings are still seen.
    pub fn skip(&mut self) -> u8 {
        if self.is_waiting || !self.retries.is_empty() {
            return 0;
        }
        let calls = (self.stale.saturating_sub(STALE_INPUTS) / 16).min(MOST_SKIPPED.into());
        self.calls += u64::from(calls);
        calls as u8
    }

    pub fn has_an_input(&self) -> bool {
        !self.inputs.is_empty()
    }

    /// `shape` stands for the types, signs and emptiness of the input.
    pub fn on_entry(&mut self, shape: u64) -> Decision {
        self.calls += 1;
        let is_new_shape = self.shapes.len() < FIRST_INPUTS && !self.shapes.contains(&shape);
        self.shapes.extend(is_new_shape.then_some(shape));
        self.stale = if is_new_shape { 0 } else { self.stale.saturating_add(1) };
        let is_due = self.calls >= self.due;
        if self.inputs.len() < FIRST_INPUTS && (self.hashes.len() < FINE_SIGNS || is_due) {
            Decision::Hash
        } else if is_new_shape {
            Decision::Copy(Reason::NewShape)
        } else if is_due {
            self.due = self.calls + self.calls / 2;
            Decision::Copy(Reason::Periodic)
        } else if self.is_retrying(shape) {
            Decision::Copy(Reason::Retry)
        } else {
            Decision::Pass
        }
    }

    /// `hash` is of the input's surface, and `is_whole` if that is all there is.
    pub fn on_hash(&mut self, shape: u64, hash: u64, is_whole: bool) -> Option<Reason> {
        let is_new = !self.hashes.contains(&hash);
        if is_new && self.hashes.len() < FINE_SIGNS {
            self.hashes.insert(hash);
            self.stale = 0;
            Some(Reason::FirstInputs(hash))
        } else if (is_new || !is_whole || self.is_impure) && self.calls >= self.due {
            Some(Reason::FirstInputs(hash))
        } else {
            self.is_retrying(shape).then_some(Reason::Retry)
        }
    }

    fn is_retrying(&self, shape: u64) -> bool {
        self.retries.iter().any(|retry| [shape, ANY_SHAPE].contains(&retry.0))
    }

    /// Whether the input that was just copied is worth following to the end of the call.
    pub fn on_copied(&mut self, reason: Reason, digest: u64, bytes: usize) -> bool {
        !matches!(reason, Reason::FirstInputs(_))
            || self.is_impure
            || self.is_distinct(digest, bytes)
    }

    /// Counts one of the first inputs, unless it is a repeat.
    pub fn is_distinct(&mut self, digest: u64, bytes: usize) -> bool {
        let is_new = self.inputs.insert(digest);
        if is_new {
            self.stride /= 2;
        } else {
            self.on_wasted(bytes);
        }
        is_new
    }

    /// A copy came to nothing: its input was known, or it passed a limit.
    pub fn on_wasted(&mut self, bytes: usize) {
        self.wasted_bytes += bytes.max(ATTEMPT_BYTES);
        if self.wasted_bytes > WASTE_BYTES {
            self.stride += self.stride / 2 + 1;
            self.due = self.due.max(self.calls + self.stride);
        }
    }

    /// The ring had no room for one of the first inputs, so it may be tried again.
    pub fn on_dropped(&mut self, hash: u64, digest: u64, bytes: usize) {
        self.on_wasted(bytes);
        if self.wasted_bytes <= ALL_RETRIES_BYTES {
            self.hashes.remove(&hash);
            self.inputs.remove(&digest);
        }
    }

    fn table(&mut self, feature: Feature) -> (&mut WordMap<u8>, u64, usize) {
        match feature {
            Feature::WayOut(key) => (&mut self.ways_out, key, FINE_SIGNS),
            Feature::Callees(key) => (&mut self.callees, key, FIRST_INPUTS),
        }
    }

    pub fn is_new(&mut self, feature: Feature) -> bool {
        let (table, key, capacity) = self.table(feature);
        table.get(&key).map_or(table.len() < capacity, |&escapes| escapes < ESCAPES)
    }

    /// A call with this feature was sent.
    pub fn settle(&mut self, feature: Feature) {
        let (table, key, _) = self.table(feature);
        table.insert(key, ESCAPES);
    }

    /// That call was lost after all.
    pub fn unsettle(&mut self, feature: Feature) {
        let (table, key, _) = self.table(feature);
        table.remove(&key);
    }

    pub fn has_met(&mut self, feature: Feature) -> bool {
        let (table, key, _) = self.table(feature);
        table.contains_key(&key)
    }

    /// A call with this feature was not sent.
    pub fn on_escape(&mut self, feature: Feature) {
        let (table, key, _) = self.table(feature);
        let escapes = table.entry(key).or_default();
        *escapes = escapes.saturating_add(1);
    }

    pub fn start_retries(&mut self, shape: u64) {
        self.retries.retain(|retry| retry.0 != shape);
        if self.retried_bytes < ALL_RETRIES_BYTES {
            self.retries.truncate(RETRIED_SHAPES - 1);
            self.retries.insert(0, (shape, WASTE_BYTES));
        }
    }

    /// A retry showed nothing new.
    pub fn on_miss(&mut self, shape: u64, bytes: usize) {
        self.retried_bytes += bytes.max(ATTEMPT_BYTES);
        let exhausted = self.retried_bytes >= ALL_RETRIES_BYTES;
        for retry in self.retries.iter_mut().filter(|retry| [shape, ANY_SHAPE].contains(&retry.0)) {
            retry.1 = retry.1.saturating_sub(bytes.clamp(ATTEMPT_BYTES, WASTE_BYTES / 8));
        }
        self.retries.retain(|retry| retry.1 > 0 && !exhausted);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Offers one call with a scalar input, and returns why it was kept.
    fn offer(sampler: &mut Sampler, shape: u64, input: u64) -> Option<Reason> {
        let reason = match sampler.on_entry(shape) {
            Decision::Pass => None,
            Decision::Hash => sampler.on_hash(shape, input, true),
            Decision::Copy(reason) => Some(reason),
        }?;
        sampler.on_copied(reason, input, 10).then_some(reason)
    }

    #[test]
    fn a_distinct_input_is_kept_after_any_number_of_repeats() {
        let mut sampler = Sampler::default();
        assert_eq!((0..100_000).filter_map(|_| offer(&mut sampler, 1, 7)).count(), 1);
        assert_eq!(offer(&mut sampler, 1, 8), Some(Reason::FirstInputs(8)));
    }

    #[test]
    fn copies_grow_with_the_logarithm_of_the_traffic() {
        let mut sampler = Sampler::default();
        let kept = (0..1_000_000).filter_map(|input| offer(&mut sampler, 1, input)).count();
        assert!((FIRST_INPUTS..2 * FIRST_INPUTS).contains(&kept), "{kept}");
        assert_eq!(offer(&mut sampler, 2, 0), Some(Reason::NewShape));
    }

    /// Offers calls as the recorder does, and returns how many of them were looked at.
    fn looks(sampler: &mut Sampler, mut inputs: impl Iterator<Item = u64>) -> usize {
        let mut looks = 0;
        while let Some(input) = inputs.next() {
            offer(sampler, 1, input);
            inputs.by_ref().take(sampler.skip().into()).for_each(drop);
            looks += 1;
        }
        looks
    }

    #[test]
    fn looks_thin_out_while_input_is_stale_unless_a_new_ending_is_awaited() {
        let mut sampler = Sampler::default();
        assert_eq!(looks(&mut sampler, std::iter::repeat_n(7, 1_000)), 1_000);
        assert!(looks(&mut sampler, 0..1_000_000) < 10_000);
        sampler.start_retries(ANY_SHAPE);
        assert_eq!(sampler.skip(), 0);
        (0..10_000).for_each(|_| sampler.on_miss(1, 10));
        assert_eq!(sampler.skip(), MOST_SKIPPED);
        sampler.is_waiting = true;
        assert_eq!(looks(&mut sampler, 0..10_000), 10_000);
    }

    #[test]
    fn fruitless_retries_end() {
        let mut sampler = Sampler::default();
        sampler.start_retries(1);
        let mut attempts = 0;
        for input in 0..100_000 {
            if offer(&mut sampler, 1, input) == Some(Reason::Retry) {
                sampler.on_miss(1, 10);
                attempts += 1;
            }
        }
        assert_eq!(attempts, WASTE_BYTES.div_ceil(ATTEMPT_BYTES));
    }
}
