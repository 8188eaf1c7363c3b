//! The entries of a recording. As in [`crate::model`], position is meaning.

use crate::model::{Call, Candidate, Contents, Function, Source, Text};
use bincode::{Decode, Encode};
use std::collections::BTreeMap;
use std::ops::AddAssign;

/// A reader skips, and reports, a variant that was added after its release.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[allow(clippy::large_enum_variant, reason = "records are streamed, and most are calls")]
pub enum Record {
    Header(Header),
    Call(Call),
    /// Every traced function has at least one, before its first call. Its tallies add up.
    Tally {
        function: Function,
        counts: Counts,
    },
    Source(Source),
    /// These add up too.
    Losses(Losses),
    /// Follows each header. A random number that tells this session from all others.
    Origin(u128),
    /// Format 1 only: how many calls waited in memory to be redacted. A [`super::Reader`] yields
    /// none of these: it reports the last as [`Loss::Held`].
    Held(u64),
    /// Format 1 only. It ends a session.
    Redactions(Redactions),
    /// How the session's variety grew with its traffic. Written once, after the last counts.
    Growth(Vec<Milestone>),
    /// The project's root as the recorded PHP saw it, which [`crate::model::ROOT_MARK`] stands for.
    Root(Text),
    Candidate(Candidate),
    Contents(Contents),
}

/// What a session had seen at some moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Encode, Decode)]
pub struct Milestone {
    pub calls: u64,
    /// The distinct signatures of the kept calls, summed over functions.
    pub behaviours: u64,
}

/// What was redacted in a recording of format 1, without the values.
#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub struct Redactions {
    pub was_off: bool,
    /// Those that were changed.
    pub calls: u64,
    /// By what gave a secret away, then by function: the calls in which it was replaced.
    pub secrets: BTreeMap<Text, BTreeMap<Text, u64>>,
}

impl AddAssign<&Self> for Redactions {
    fn add_assign(&mut self, more: &Self) {
        self.was_off = self.was_off || more.was_off;
        self.calls = self.calls.saturating_add(more.calls);
        for (found, functions) in &more.secrets {
            let sums = self.secrets.entry(found.clone()).or_default();
            for (function, &calls) in functions {
                let sum = sums.entry(function.clone()).or_default();
                *sum = sum.saturating_add(calls);
            }
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub struct Header {
    pub asis_version: String,
    /// Seconds since 1970, UTC.
    pub started_at: u64,
}

/// How often a function was called, and how many of its samples were lost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Encode, Decode)]
pub struct Counts {
    pub calls: u64,
    pub too_large: u64,
    pub too_deep: u64,
    pub ring_full: u64,
    pub low_memory: u64,
}

impl Counts {
    /// The lost samples, by kind.
    pub fn losses(&self) -> Losses {
        let mut losses = Losses::default();
        losses.add(Loss::TooLarge, self.too_large);
        losses.add(Loss::TooDeep, self.too_deep);
        losses.add(Loss::RingFull, self.ring_full);
        losses.add(Loss::LowMemory, self.low_memory);
        losses
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, more: Self) {
        self.calls = self.calls.saturating_add(more.calls);
        self.too_large = self.too_large.saturating_add(more.too_large);
        self.too_deep = self.too_deep.saturating_add(more.too_deep);
        self.ring_full = self.ring_full.saturating_add(more.ring_full);
        self.low_memory = self.low_memory.saturating_add(more.low_memory);
    }
}

/// A way in which something that ran went unrecorded. The first four are stored in the
/// [`Counts`] of their function, and never in [`Record::Losses`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode)]
pub enum Loss {
    TooLarge,
    TooDeep,
    RingFull,
    LowMemory,
    /// Calls of a function whose name never arrived.
    UnnamedCall,
    /// Functions that found no slot in their process's ring.
    UntracedFunction,
    /// Notes about loaded files that found the ring full.
    LostSource,
    /// Samples with a new signature, of a function that had reached its cap.
    OverCap,
    /// Processes that stopped recording after a fault in the extension.
    Fault,
    /// Processes that found no room for a ring.
    NoRoom,
    /// Rings that the tracer could not open or map.
    UnreadableRing,
    /// Rings with an impossible header, position or length.
    CorruptRing,
    BadMessage,
    /// Processes that were still running when the recording ended.
    StillRunning,
    /// Samples that came after the recording had reached its size cap.
    OverSize,
    /// Possible secrets that found the ring full.
    LostSecret,
    /// Format 1 only: calls that waited in memory for redaction when the recording broke off.
    Held,
    /// Processes that ended in mid-request, and took their open calls along.
    CutShort,
    /// Web requests that were not watched, to keep within the budget for overhead.
    PassedRequest,
    /// The same for the calls of a script.
    PassedCall,
}

#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub struct Losses(BTreeMap<Loss, u64>);

impl Losses {
    pub fn add(&mut self, loss: Loss, count: u64) {
        if count > 0 {
            let sum = self.0.entry(loss).or_default();
            *sum = sum.saturating_add(count);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Loss, u64)> + '_ {
        self.0.iter().map(|(&loss, &count)| (loss, count))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl AddAssign<&Self> for Losses {
    fn add_assign(&mut self, more: &Self) {
        more.iter().for_each(|(loss, count)| self.add(loss, count));
    }
}
