//! Why a recorded call or function has no test, and what the user can do about it.

use asis_worker::{Failure, FailureKind};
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
    OnlyADouble,
    LargeState,
    ScriptGone,
    Private,
    CallsBack,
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
                "makes an outside call that the tape does not hold",
                "If the code has changed, generate from the code that was recorded. If the built-in cannot be taped, call it from a class that is not traced, which then gets a double",
            ),
            Self::Differs => (
                "gives another outcome than was recorded",
                "Generate from the code, and with the PHP version and extensions, that were recorded. If those are the same, it depends on something that asis does not capture, which the difference shows",
            ),
            Self::ChangesState => (
                "leaves a handler, a buffer or other state behind that a test cannot check",
                "Record a caller that undoes it, or the whole request, whose test covers this one",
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
                "Find the static, global or spl_object_id() that it depends on, and pass it in",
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
                "`asis list` gives the kind of loss, and the setting that prevents it",
            ),
            Self::NeverEnded => (
                "had no call that ended in the process that began it",
                "Record a run in which it returns",
            ),
            Self::OnlyADouble => (
                "only passes on what a collaborator returns, so its test would check its own double",
                "Make the collaborator loadable, or record a caller that uses the result",
            ),
            Self::LargeState => (
                "reads more state than is copied in a request, and no request that calls it could be replayed",
                "Mend what stops the requests, which `generate` lists first",
            ),
            Self::ScriptGone => (
                "is no longer there",
                "If it only drove the traffic, nothing is lost. Otherwise restore it",
            ),
            Self::Private => (
                "holds only with real values, which this project keeps out of its fixtures",
                "Remove `sealed = false` under [generate] in asis.toml, or exempt the value under [redact]",
            ),
            Self::CallsBack => (
                "has a built-in run code of the project's that replay cannot run again",
                "Record a caller that also hands the callback over. If the built-in reaches it through code that is not traced, trace that too",
            ),
            Self::OverBudget => (
                "has only observations that do not fit the fixtures' size limit",
                "Raise max_fixture_size under [generate] in asis.toml",
            ),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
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

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        let reason = match failure.kind {
            FailureKind::Changed | FailureKind::DroppedEffect | FailureKind::LeftTape => {
                Reason::Differs
            }
            FailureKind::OutsideCall => Reason::OutsideCall,
            FailureKind::CallsBack => Reason::CallsBack,
            FailureKind::OpaqueResult => Reason::OpaqueResult,
            FailureKind::NewState => Reason::ChangesState,
            FailureKind::Missing | FailureKind::Misfit | FailureKind::Unusable => {
                Reason::NotRebuildable
            }
            FailureKind::Order => Reason::Unstable,
            FailureKind::Crash => Reason::Crash,
            FailureKind::Timeout => return Reason::Timeout.into(),
            FailureKind::Load => Reason::NotLoaded,
            FailureKind::NoKey => Reason::Private,
        };
        Self { reason, detail: failure.message }
    }
}
