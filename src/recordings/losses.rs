//! What each kind of loss means to the user, and what to do about it.

use crate::terminal;
use asis_tracer::recording::{Loss, Losses};
use serde::Serialize;

#[derive(Serialize)]
pub struct Explained {
    pub kind: &'static str,
    pub count: u64,
    pub cause: String,
    pub remedy: &'static str,
}

pub fn explain(losses: &Losses) -> Vec<Explained> {
    let explained = losses.iter().map(|(loss, count)| {
        let (kind, noun, fate, remedy) = wording(loss);
        Explained { kind, count, cause: format!("{} {fate}", terminal::count(count, noun)), remedy }
    });
    explained.collect()
}

impl std::fmt::Display for Explained {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "Lost: {}. {}.", self.cause, self.remedy)
    }
}

/// A stable name, what is counted, what became of it, and the remedy.
fn wording(loss: Loss) -> (&'static str, &'static str, &'static str, &'static str) {
    const RING: &str = "Raise ring_size under [record] in asis.toml";
    const NARROW: &str = "Trace less at a time with --include";
    const BUDGET: &str = "Raise --overhead, or record for longer";
    const BUG: &str = "This is a bug in asis: please report it, with the output of `asis doctor`";
    match loss {
        Loss::TooLarge => (
            "too_large",
            "sample",
            "passed the size limit",
            "Raise max_call_size under [record] in asis.toml",
        ),
        Loss::TooDeep => (
            "too_deep",
            "sample",
            "passed the depth limit",
            "Raise max_depth under [record] in asis.toml",
        ),
        Loss::RingFull => ("ring_full", "sample", "found the ring full", RING),
        Loss::LowMemory => (
            "low_memory",
            "sample",
            "fell due near PHP's memory limit",
            "Raise memory_limit while recording",
        ),
        Loss::UnnamedCall => {
            ("unnamed_call", "call", "went to functions whose names found the ring full", RING)
        }
        Loss::UntracedFunction => {
            ("untraced_function", "function", "went over the number that a process traces", NARROW)
        }
        Loss::LostSource => ("lost_source", "note", "of a loaded file found no room", RING),
        Loss::OverCap => (
            "over_cap",
            "sample",
            "went over the number kept for one function",
            "To keep more, split the traffic over several recordings",
        ),
        Loss::LostSecret => (
            "lost_secret",
            "note",
            "of a possible secret found no room, so that secret may be stored under another name",
            "Raise ring_size under [record] in asis.toml, and record again",
        ),
        Loss::Held => (
            "held",
            "call",
            "waited in memory for redaction when the recording broke off",
            "Record again: this release writes each call as it comes",
        ),
        Loss::OverSize => (
            "over_size",
            "sample",
            "came after the recording had reached its size cap",
            "Raise --max-size, or max_size under [record] in asis.toml",
        ),
        Loss::CutShort => (
            "cut_short",
            "process",
            "ended in mid-request, with any calls that were open",
            "If nothing killed or replaced it, look for a crash in PHP's log",
        ),
        Loss::PassedRequest => ("passed_request", "request", "went unwatched to save CPU", BUDGET),
        Loss::PassedCall => ("passed_call", "call", "went unwatched to save CPU", BUDGET),
        Loss::Fault => ("fault", "process", "stopped recording after a fault", BUG),
        Loss::NoRoom => (
            "no_room",
            "process",
            "found no room for a ring",
            "Enlarge /dev/shm (Docker: --shm-size), or lower ring_size under [record] in asis.toml",
        ),
        Loss::UnreadableRing => (
            "unreadable_ring",
            "ring",
            "could not be opened",
            "Run asis as root or as PHP's user, with more open files (ulimit -n) than PHP processes",
        ),
        Loss::CorruptRing => ("corrupt_ring", "ring", "held garbage", BUG),
        Loss::BadMessage => ("bad_message", "message", "could not be decoded", BUG),
        Loss::StillRunning => (
            "still_running",
            "process",
            "outlived the recording",
            "Have the command wait for its children, and keep servers in the foreground",
        ),
    }
}
