//! Which calls of one function are copied.
//!
//! Input must be copied on entry, but what was new about a call is known only on exit. So the
//! first distinct inputs are all copied; after that, a call that ends in a new way starts retries:
//! later calls like it are copied in case one ends that way too. Every table and effort is bounded.

use crate::abi::{HashExtent, THROTTLE_CALLS};
use crate::hash::{WordMap, WordSet, mix};

/// So many distinct inputs are kept whatever comes of them.
const FIRST_INPUTS: usize = 32;
/// Bytes that may go into copies of repeated input before the attempts thin out.
const WASTE_BYTES: usize = 128 << 10;
/// Bytes of fruitless copies in the retries for one shape, and in all of a function's.
const RETRY_BYTES: usize = 128 << 10;
const ALL_RETRIES_BYTES: usize = 1 << 20;
/// What an attempt counts as at least, and at most as a retry.
const ATTEMPT_BYTES: (usize, usize) = (48, RETRY_BYTES / 8);
const SHAPES: usize = 32;
const RETRIED_SHAPES: usize = 4;
/// How often a feature may escape before it stops counting as new.
const ESCAPES: u8 = 8;
/// After so many inputs in a row that were nothing new, a function may be throttled.
const STALE_INPUTS: u16 = 1024;

/// Stands for the shape of a call whose input was not looked at.
pub const ANY_SHAPE: u64 = 0;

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

/// What every call looks at comes first, so as to lie together in memory.
#[derive(Default)]
#[repr(C)]
pub struct Sampler {
    /// Fingerprints of recent pairs of features that were not new. They spare most calls the tables.
    routine: [u16; 16],
    /// The next call starts a run of calls that pass without a look at their input.
    is_throttle_due: bool,
    /// It showed something new while it was throttled, and is not throttled again.
    is_never_throttled: bool,
    /// Looks since the last new input.
    stale: u16,
    has_all_inputs: bool,
    has_all_hashes: bool,
    /// Its first distinct inputs are promised however late they come, if a hash can tell them apart.
    takes_values: bool,
    /// A call has read state or reached outside, so equal arguments no longer mean equal input.
    pub is_impure: bool,
    calls: u64,
    /// The call at which the next attempt is due.
    due: u64,
    /// Fingerprints of recent shapes that were not new.
    routine_shapes: [u16; 16],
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
    /// The distance from one attempt to the next.
    stride: u64,
}

fn fingerprint(hash: u64) -> (usize, u16) {
    (hash as usize % 16, ((hash >> 48) as u16).max(1))
}

impl Sampler {
    /// Whether this call and the next ones pass without a look at their input. Such a call is over
    /// for the sampler unless it ends in a new way.
    pub fn takes_throttle(&mut self) -> bool {
        std::mem::take(&mut self.is_throttle_due)
    }

    /// After a look: lets the next calls pass, if input has long been all the same.
    pub fn throttle(&mut self) {
        let is_owed = self.takes_values && !self.has_all_inputs && !self.has_all_hashes;
        if self.stale >= STALE_INPUTS
            && !self.is_never_throttled
            && !is_owed
            && self.retries.is_empty()
        {
            self.is_throttle_due = true;
            self.calls += THROTTLE_CALLS - 1;
        }
    }

    /// `shape` stands for the types, signs and emptiness of the input.
    pub fn on_entry(&mut self, shape: u64) -> Decision {
        self.calls += 1;
        self.stale = self.stale.saturating_add(1);
        let (slot, print) = fingerprint(mix(shape, 0));
        let new_shape = self.routine_shapes[slot] != print && self.is_new_shape(shape);
        if !self.has_all_inputs && (!self.has_all_hashes || self.calls >= self.due) {
            Decision::Hash
        } else if new_shape {
            Decision::Copy(Reason::NewShape)
        } else if self.calls >= self.due {
            self.due = self.calls + self.calls / 2;
            Decision::Copy(Reason::Periodic)
        } else if self.is_retrying(shape) {
            Decision::Copy(Reason::Retry)
        } else {
            Decision::Pass
        }
    }

    #[cold]
    fn is_new_shape(&mut self, shape: u64) -> bool {
        let (slot, print) = fingerprint(mix(shape, 0));
        self.routine_shapes[slot] = print;
        let is_new = self.shapes.len() < SHAPES && !self.shapes.contains(&shape);
        if is_new {
            self.shapes.push(shape);
            self.stale = 0;
        }
        is_new
    }

    /// `hash` is of the input's surface.
    pub fn on_hash(&mut self, shape: u64, hash: u64, extent: HashExtent) -> Option<Reason> {
        self.takes_values |= extent != HashExtent::Objects;
        let has_room = !self.has_all_hashes;
        let is_new = !self.hashes.contains(&hash);
        let is_whole = extent == HashExtent::Whole && !self.is_impure;
        if (is_new && has_room) || ((is_new || !is_whole) && self.calls >= self.due) {
            if has_room {
                self.stale = if self.hashes.insert(hash) { 0 } else { self.stale };
                self.has_all_hashes = self.hashes.len() >= 4 * FIRST_INPUTS;
            }
            return Some(Reason::FirstInputs(hash));
        }
        self.is_retrying(shape).then_some(Reason::Retry)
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
        self.has_all_inputs = self.inputs.len() >= FIRST_INPUTS;
        if is_new {
            self.stride /= 2;
        } else {
            self.on_wasted(bytes);
        }
        is_new
    }

    /// A copy came to nothing: its input was known, or it passed a limit.
    pub fn on_wasted(&mut self, bytes: usize) {
        self.wasted_bytes += bytes.max(ATTEMPT_BYTES.0);
        if self.wasted_bytes > WASTE_BYTES {
            self.stride += self.stride / 2 + 1;
            self.due = self.due.max(self.calls + self.stride);
        }
    }

    /// Another process has copied an input with this hash.
    pub fn on_taken_elsewhere(&mut self, hash: u64) {
        self.is_distinct(hash, WASTE_BYTES / 8);
    }

    /// The ring had no room for one of the first inputs, so it may be tried again.
    pub fn on_dropped(&mut self, hash: u64, digest: u64, bytes: usize) {
        self.on_wasted(bytes);
        if self.wasted_bytes <= ALL_RETRIES_BYTES {
            self.hashes.remove(&hash);
            self.inputs.remove(&digest);
            self.has_all_inputs = self.inputs.len() >= FIRST_INPUTS;
            self.has_all_hashes = self.hashes.len() >= 4 * FIRST_INPUTS;
        }
    }

    fn table(&mut self, feature: Feature) -> (&mut WordMap<u8>, u64, usize) {
        match feature {
            Feature::WayOut(key) => (&mut self.ways_out, key, 128),
            Feature::Callees(key) => (&mut self.callees, key, 32),
        }
    }

    pub fn is_routine(&self, way_out: u64, callees: u64) -> bool {
        let (slot, print) = fingerprint(mix(way_out, callees));
        self.routine[slot] == print
    }

    pub fn note_routine(&mut self, way_out: u64, callees: u64) {
        let (slot, print) = fingerprint(mix(way_out, callees));
        self.routine[slot] = print;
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
        self.routine.fill(0);
    }

    /// A call with this feature was not copied. Returns whether it was the first.
    pub fn on_escape(&mut self, feature: Feature) -> bool {
        let (table, key, _) = self.table(feature);
        let escapes = table.entry(key).or_default();
        *escapes = escapes.saturating_add(1);
        *escapes == 1
    }

    pub fn start_retries(&mut self, shape: u64) {
        self.is_never_throttled |= shape == ANY_SHAPE && self.stale >= STALE_INPUTS;
        self.is_throttle_due = false;
        self.retries.retain(|retry| retry.0 != shape);
        if self.retried_bytes < ALL_RETRIES_BYTES {
            self.retries.truncate(RETRIED_SHAPES - 1);
            self.retries.insert(0, (shape, RETRY_BYTES));
        }
    }

    /// A retry showed nothing new.
    pub fn on_miss(&mut self, shape: u64, bytes: usize) {
        self.retried_bytes += bytes.max(ATTEMPT_BYTES.0);
        let exhausted = self.retried_bytes >= ALL_RETRIES_BYTES;
        for retry in self.retries.iter_mut().filter(|retry| [shape, ANY_SHAPE].contains(&retry.0)) {
            retry.1 = retry.1.saturating_sub(bytes.clamp(ATTEMPT_BYTES.0, ATTEMPT_BYTES.1));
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
            Decision::Hash => sampler.on_hash(shape, input, HashExtent::Whole),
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
            if sampler.takes_throttle() {
                inputs.nth(THROTTLE_CALLS as usize - 3);
            } else {
                offer(sampler, 1, input);
                sampler.throttle();
                looks += 1;
            }
        }
        looks
    }

    #[test]
    fn a_function_is_throttled_once_it_has_its_inputs_and_until_it_shows_something_new() {
        let mut sampler = Sampler::default();
        assert_eq!(looks(&mut sampler, std::iter::repeat_n(7, 10_000)), 10_000);
        assert!(looks(&mut sampler, 0..100_000) < 6_000);
        sampler.start_retries(ANY_SHAPE);
        assert_eq!(offer(&mut sampler, 1, 0), Some(Reason::Retry));
        (0..10_000).for_each(|_| sampler.on_miss(1, 10));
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
        assert_eq!(attempts, RETRY_BYTES.div_ceil(ATTEMPT_BYTES.0));
    }
}
