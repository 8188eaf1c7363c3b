//! Why a recorded call or function has no test, and what the user can do about it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    OutsideCall,
    Differs,
    ChangesState,
    NotRebuildable,
    OpaqueResult,
    Unstable,
    Timeout,
    Crash,
    ResourceLimit,
    SuspendsFiber,
    OpenBuffer,
    NotPublic,
    NotLoaded,
    EntryScript,
    TooLarge,
    Lost,
    NeverEnded,
    OverBudget,
}

impl Reason {
    /// What it means, as said of the function.
    pub fn meaning(self) -> &'static str {
        self.wording().0
    }

    pub fn remedy(self) -> &'static str {
        self.wording().1
    }

    fn wording(self) -> (&'static str, &'static str) {
        match self {
            Self::OutsideCall => (
                "reaches outside the process, which the fence stops",
                "Move the logic into a function that takes the outside's answer as an argument, and record again",
            ),
            Self::Differs => (
                "gives another outcome than was recorded",
                "If the code has changed, record again. Otherwise it reads globals, statics or constants: set them in the bootstrap, or pass them as arguments",
            ),
            Self::ChangesState => (
                "changes state outside its arguments, which a test would not check",
                "Return the new value, or keep it in an object that the function is given",
            ),
            Self::NotRebuildable => (
                "was given something that cannot be rebuilt",
                "Load the missing class or closure from the bootstrap, or pass plain data in its place",
            ),
            Self::OpaqueResult => (
                "produces a value whose state cannot be compared",
                "Record a caller that uses the value and returns plain data",
            ),
            Self::Unstable => (
                "depends on the order of tests or on object ids",
                "Find the static, global or spl_object_id() that carries over between calls, and pass it in",
            ),
            Self::Timeout => (
                "did not end in time when replayed",
                "Raise case_timeout under [generate] in asis.toml, or record a smaller input",
            ),
            Self::Crash => (
                "ended PHP when replayed",
                "Check that the bootstrap loads what the function needs, and nothing that it loads itself",
            ),
            Self::ResourceLimit => (
                "ran out of time or memory while recorded, which depends on the machine",
                "Record a run in which it completes",
            ),
            Self::SuspendsFiber => (
                "suspends a fiber that its caller started",
                "Record the function that runs the fiber, whose test covers this one",
            ),
            Self::OpenBuffer => (
                "opens an output buffer that another function closes, or the reverse",
                "Record a caller that does both, whose test covers this one",
            ),
            Self::NotPublic => (
                "is private or protected",
                "It is tested through its public callers; record those that reach it",
            ),
            Self::NotLoaded => (
                "is not defined once the code is loaded",
                "Give --bootstrap a file that loads it, or generate from the code that was recorded",
            ),
            Self::EntryScript => (
                "is declared in the script that drove the recording",
                "Move it to a file of its own, or name it with --only",
            ),
            Self::TooLarge => (
                "has values past the size or depth limit",
                "Raise max_call_size or max_depth under [record] in asis.toml, and record again",
            ),
            Self::Lost => (
                "lost its samples while recording",
                "See `asis list` for the kind of loss, and record again",
            ),
            Self::NeverEnded => (
                "had no call that ended in the process that began it",
                "Record a run in which it returns",
            ),
            Self::OverBudget => (
                "has only observations that do not fit the fixtures' size limit",
                "Raise max_fixture_size under [generate] in asis.toml",
            ),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Refusal {
    pub reason: Reason,
    /// Such as the built-in that was stopped. May be empty.
    pub detail: String,
}

impl From<Reason> for Refusal {
    fn from(reason: Reason) -> Self {
        Self { reason, detail: String::new() }
    }
}
