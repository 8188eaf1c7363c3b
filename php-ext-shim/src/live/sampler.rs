//! Which calls of one function are copied.
//!
//! Input must be copied on entry, but what was new about a call is known only on exit. So the
//! first distinct inputs are all copied; after that, a call that ends in a new way starts a hunt
//! for another like it. Every table and every effort here is bounded.

use crate::hash::{WordMap, WordSet, mix};

/// So many distinct inputs are kept whatever comes of them.
const OPENING_INPUTS: usize = 32;
/// Bytes that may go into copies of repeated input before the attempts thin out.
const PATIENCE_BYTES: usize = 128 << 10;
/// Bytes of fruitless copies in one hunt, and in all of a function's hunts.
const HUNT_BYTES: usize = 128 << 10;
const ALL_HUNTS_BYTES: usize = 1 << 20;
/// What an attempt counts as at least, and at most within a hunt.
const ATTEMPT_BYTES: (usize, usize) = (48, HUNT_BYTES / 8);
const SHAPES: usize = 32;
const HUNTS: usize = 4;
/// How often a feature may escape before it stops counting as new.
const ESCAPES: u8 = 8;
/// After so many looks at input that was nothing new, a function may doze.
const STALE_LOOKS: u16 = 1024;
/// A function that dozes has one input looked at in this many. A prime seldom keeps step with a loop.
/// C counts them, as `ASIS_DOZE_CALLS`.
const DOZE_CALLS: u64 = 23;

/// Stands for the shape of a call whose input was not looked at.
pub const ANY_SHAPE: u64 = 0;

/// How much of the input a glance took in.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
#[allow(dead_code, reason = "C makes them")]
pub enum Sight {
    /// The call was given only objects, or one that is too large to take in.
    Objects,
    /// Some argument is a scalar or an array, and any objects are small.
    Values,
    /// All that there is.
    Whole,
}

/// Why a call is being copied.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motive {
    /// It may be among the first distinct inputs. Holds the call's glance.
    Opening(u64),
    NewShape,
    /// One of a series that thins out, for the branches that no feature reveals.
    Spot,
    /// Kept only if it shows something new.
    Hunt,
    /// It showed something new and is copied as it ends.
    Late,
    /// Replay asked for it.
    Carved,
}

pub enum Verdict {
    Pass,
    /// Depends on [`Sampler::on_glance`].
    Glance,
    Copy(Motive),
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
    is_drowsy: bool,
    /// It showed something new while it dozed, and does not doze again.
    is_alert: bool,
    /// Looks since the last new input.
    stale: u16,
    has_all_inputs: bool,
    has_all_glances: bool,
    /// Its first distinct inputs are promised however late they come, if a glance can tell them apart.
    takes_values: bool,
    /// A call has read state or reached outside, so equal arguments no longer mean equal input.
    pub is_worldly: bool,
    calls: u64,
    /// The call at which the next attempt is due.
    due: u64,
    /// Fingerprints of recent shapes that were not new.
    routine_shapes: [u16; 16],
    /// Shapes of input, each with the bytes left to spend on it.
    hunts: Vec<(u64, usize)>,
    inputs: WordSet,
    glances: WordSet,
    shapes: Vec<u64>,
    /// How often each feature escaped; `ESCAPES` once it is settled.
    ways_out: WordMap<u8>,
    callees: WordMap<u8>,
    hunted_bytes: usize,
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
    pub fn falls_asleep(&mut self) -> bool {
        std::mem::take(&mut self.is_drowsy)
    }

    /// After a look: lets the next calls pass, if input has long been all the same.
    pub fn doze(&mut self) {
        let is_owed = self.takes_values && !self.has_all_inputs && !self.has_all_glances;
        if self.stale >= STALE_LOOKS && !self.is_alert && !is_owed && self.hunts.is_empty() {
            self.is_drowsy = true;
            self.calls += DOZE_CALLS - 1;
        }
    }

    /// `shape` stands for the types, signs and emptiness of the input.
    pub fn on_entry(&mut self, shape: u64) -> Verdict {
        self.calls += 1;
        self.stale = self.stale.saturating_add(1);
        let (slot, print) = fingerprint(mix(shape, 0));
        let new_shape = self.routine_shapes[slot] != print && self.is_new_shape(shape);
        if !self.has_all_inputs && (!self.has_all_glances || self.calls >= self.due) {
            Verdict::Glance
        } else if new_shape {
            Verdict::Copy(Motive::NewShape)
        } else if self.calls >= self.due {
            self.due = self.calls + self.calls / 2;
            Verdict::Copy(Motive::Spot)
        } else if self.is_hunting(shape) {
            Verdict::Copy(Motive::Hunt)
        } else {
            Verdict::Pass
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

    /// `glance` is a hash of the input's surface.
    pub fn on_glance(&mut self, shape: u64, glance: u64, sight: Sight) -> Option<Motive> {
        self.takes_values |= sight != Sight::Objects;
        let has_room = !self.has_all_glances;
        let is_new = !self.glances.contains(&glance);
        let is_whole = sight == Sight::Whole && !self.is_worldly;
        if (is_new && has_room) || ((is_new || !is_whole) && self.calls >= self.due) {
            if has_room {
                self.stale = if self.glances.insert(glance) { 0 } else { self.stale };
                self.has_all_glances = self.glances.len() >= 4 * OPENING_INPUTS;
            }
            return Some(Motive::Opening(glance));
        }
        self.is_hunting(shape).then_some(Motive::Hunt)
    }

    fn is_hunting(&self, shape: u64) -> bool {
        self.hunts.iter().any(|hunt| [shape, ANY_SHAPE].contains(&hunt.0))
    }

    /// Whether the input that was just copied is worth following to the end of the call.
    pub fn on_copied(&mut self, motive: Motive, digest: u64, bytes: usize) -> bool {
        !matches!(motive, Motive::Opening(_)) || self.is_worldly || self.is_distinct(digest, bytes)
    }

    /// Counts one of the first inputs, unless it is a repeat.
    pub fn is_distinct(&mut self, digest: u64, bytes: usize) -> bool {
        let is_new = self.inputs.insert(digest);
        self.has_all_inputs = self.inputs.len() >= OPENING_INPUTS;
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
        if self.wasted_bytes > PATIENCE_BYTES {
            self.stride += self.stride / 2 + 1;
            self.due = self.due.max(self.calls + self.stride);
        }
    }

    /// Another process has copied an input with this glance.
    pub fn on_taken_elsewhere(&mut self, glance: u64) {
        self.is_distinct(glance, PATIENCE_BYTES / 8);
    }

    /// The ring had no room for an opening input, so it may be tried again.
    pub fn on_dropped(&mut self, glance: u64, digest: u64, bytes: usize) {
        self.on_wasted(bytes);
        if self.wasted_bytes <= ALL_HUNTS_BYTES {
            self.glances.remove(&glance);
            self.inputs.remove(&digest);
            self.has_all_inputs = self.inputs.len() >= OPENING_INPUTS;
            self.has_all_glances = self.glances.len() >= 4 * OPENING_INPUTS;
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

    pub fn start_hunt(&mut self, shape: u64) {
        self.is_alert |= shape == ANY_SHAPE && self.stale >= STALE_LOOKS;
        self.is_drowsy = false;
        self.hunts.retain(|hunt| hunt.0 != shape);
        if self.hunted_bytes < ALL_HUNTS_BYTES {
            self.hunts.truncate(HUNTS - 1);
            self.hunts.insert(0, (shape, HUNT_BYTES));
        }
    }

    /// A copy made on a hunt showed nothing new.
    pub fn on_miss(&mut self, shape: u64, bytes: usize) {
        self.hunted_bytes += bytes.max(ATTEMPT_BYTES.0);
        let exhausted = self.hunted_bytes >= ALL_HUNTS_BYTES;
        for hunt in self.hunts.iter_mut().filter(|hunt| [shape, ANY_SHAPE].contains(&hunt.0)) {
            hunt.1 = hunt.1.saturating_sub(bytes.clamp(ATTEMPT_BYTES.0, ATTEMPT_BYTES.1));
        }
        self.hunts.retain(|hunt| hunt.1 > 0 && !exhausted);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Offers one call with a scalar input, and returns why it was kept.
    fn offer(sampler: &mut Sampler, shape: u64, input: u64) -> Option<Motive> {
        let motive = match sampler.on_entry(shape) {
            Verdict::Pass => None,
            Verdict::Glance => sampler.on_glance(shape, input, Sight::Whole),
            Verdict::Copy(motive) => Some(motive),
        }?;
        sampler.on_copied(motive, input, 10).then_some(motive)
    }

    #[test]
    fn a_distinct_input_is_kept_after_any_number_of_repeats() {
        let mut sampler = Sampler::default();
        assert_eq!((0..100_000).filter_map(|_| offer(&mut sampler, 1, 7)).count(), 1);
        assert_eq!(offer(&mut sampler, 1, 8), Some(Motive::Opening(8)));
    }

    #[test]
    fn copies_grow_with_the_logarithm_of_the_traffic() {
        let mut sampler = Sampler::default();
        let kept = (0..1_000_000).filter_map(|input| offer(&mut sampler, 1, input)).count();
        assert!((OPENING_INPUTS..2 * OPENING_INPUTS).contains(&kept), "{kept}");
        assert_eq!(offer(&mut sampler, 2, 0), Some(Motive::NewShape));
    }

    /// Offers calls as the recorder does, and returns how many of them were looked at.
    fn looks(sampler: &mut Sampler, mut inputs: impl Iterator<Item = u64>) -> usize {
        let mut looks = 0;
        while let Some(input) = inputs.next() {
            if sampler.falls_asleep() {
                inputs.nth(DOZE_CALLS as usize - 3);
            } else {
                offer(sampler, 1, input);
                sampler.doze();
                looks += 1;
            }
        }
        looks
    }

    #[test]
    fn a_function_dozes_once_it_has_its_inputs_and_until_it_shows_something_new() {
        let mut sampler = Sampler::default();
        assert_eq!(looks(&mut sampler, std::iter::repeat_n(7, 10_000)), 10_000);
        assert!(looks(&mut sampler, 0..100_000) < 6_000);
        sampler.start_hunt(ANY_SHAPE);
        assert_eq!(offer(&mut sampler, 1, 0), Some(Motive::Hunt));
        (0..10_000).for_each(|_| sampler.on_miss(1, 10));
        assert_eq!(looks(&mut sampler, 0..10_000), 10_000);
    }

    #[test]
    fn a_fruitless_hunt_ends() {
        let mut sampler = Sampler::default();
        sampler.start_hunt(1);
        let mut attempts = 0;
        for input in 0..100_000 {
            if offer(&mut sampler, 1, input) == Some(Motive::Hunt) {
                sampler.on_miss(1, 10);
                attempts += 1;
            }
        }
        assert_eq!(attempts, HUNT_BYTES.div_ceil(ATTEMPT_BYTES.0));
    }
}
