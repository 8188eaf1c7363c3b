//! What PHP says of a replayed observation (`php/Protocol/Verdict.php`).

use crate::Coverage;
use asis_observation::{Amendment, Observation, Replayed, Usage};
use asis_privacy::{Cleared, Privacy};
use serde::{Deserialize, Serialize};

/// Each job says which parts it fills in.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Verdict {
    /// None if the observation holds.
    pub failure: Option<Failure>,
    pub coverage: Coverage,
    /// Today's outcome, where it may take the place of the observation's.
    pub outcome: Option<Replayed>,
    pub usage: Usage,
    /// Of a call: whether it is known to leave every static and global as it was.
    pub is_tidy: bool,
    /// Of an outer observation: a line for each call that could be carved out of it.
    pub survey: String,
    pub amendment: Amendment,
    pub divergence: Divergence,
    /// Of a story: the positions of the steps that differ, or of the one at which it stopped.
    pub failed_steps: Vec<usize>,
}

impl Verdict {
    pub fn holds(&self) -> bool {
        self.failure.is_none()
    }

    pub fn is(&self, kind: FailureKind) -> bool {
        self.failure.as_ref().is_some_and(|failure| failure.kind == kind)
    }
}

impl From<Failure> for Verdict {
    fn from(failure: Failure) -> Self {
        Self { failure: Some(failure), ..Self::default() }
    }
}

/// The suite's `FailureKind.php` has those that PHP gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    /// The call ran to its end, with another outcome.
    Changed,
    /// The same, and it no longer makes some effect that is on the tape.
    DroppedEffect,
    /// It asks the outside something that the tape cannot answer.
    OutsideCall,
    /// A recorded call makes other calls to the outside than its tape has.
    LeftTape,
    /// A built-in ran code of the project's that replay cannot run again.
    CallsBack,
    /// It produces a value whose state cannot be compared.
    OpaqueResult,
    /// It changes a global, a buffer or a handler that the observation knows nothing of.
    NewState,
    /// The function, or something that it is given, is not in the code.
    Missing,
    /// The fixture no longer fits today's class or signature, so today's outcome is an artefact.
    Misfit,
    /// The observation cannot be read or rebuilt.
    Unusable,
    /// It holds alone, but not after other tests.
    Order,
    Crash,
    Timeout,
    /// The project's code cannot be loaded.
    Load,
    /// The observation is sealed, and no key here opens it.
    NoKey,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    pub kind: FailureKind,
    /// Empty where the differences say it all.
    pub message: String,
    pub differences: Vec<Difference>,
    /// Whether loading failed since one of the files that it names is gone.
    #[serde(default, skip_serializing)]
    pub lacks_file: bool,
    /// Whether the engine raises an error or a warning that it did not, as it would for want of state.
    #[serde(default, skip_serializing)]
    pub stumbles: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// Such as `output['total']` or `$this->items`.
    pub path: String,
    pub before: String,
    pub after: String,
    /// The innermost property on the path, by what declares it: `Shop\Cart::$items`.
    #[serde(default, skip_serializing)]
    pub property: Option<String>,
}

impl Failure {
    pub fn new(kind: FailureKind, message: &str) -> Self {
        Self {
            kind,
            message: message.into(),
            differences: Vec::new(),
            lacks_file: false,
            stumbles: false,
        }
    }

    /// `message` is that of the failure that came up among other tests.
    pub fn of_order(message: &str) -> Self {
        let said = "it holds alone, but not after other tests, which leave state behind";
        Self::new(FailureKind::Order, format!("{said}: {message}").trim_end_matches(": "))
    }

    pub fn unrun() -> Self {
        Self::new(FailureKind::Timeout, "an earlier call did not end in time")
    }

    /// The message and each difference, in the words of the tests.
    pub fn lines(&self) -> Vec<String> {
        let line =
            |it: &Difference| format!("{}: recorded {}, now {}", it.path, it.before, it.after);
        let message = Some(self.message.clone()).filter(|it| !it.is_empty());
        message.into_iter().chain(self.differences.iter().map(line)).collect()
    }

    /// Hides what is private in what it says of a stored observation.
    pub(crate) fn conceal(&mut self, stored: &Observation, privacy: &Privacy) {
        let parts = self.differences.iter_mut().flat_map(|it| {
            let path = (stored.is_sealed() || it.path.contains('\'')).then_some(&mut it.path);
            path.into_iter().chain([&mut it.before, &mut it.after])
        });
        privacy.conceal(&Cleared::by(stored), parts.chain([&mut self.message]));
    }
}

/// Where a replay left the recording, and what went wrong before that.
#[derive(Default, Deserialize, Serialize)]
pub struct Divergence {
    /// Of the call that the tape did not hold, or of the output that first differs.
    pub at: Option<Location>,
    /// Of the last call that the tape did hold, if the code then left one out.
    pub after: Option<Location>,
    /// The first three incidents and the last three.
    pub before: Vec<Incident>,
    /// How the recorded PHP differed from this one, beyond what replay can pretend.
    pub php: Vec<String>,
}

#[derive(Deserialize, Serialize)]
pub struct Location {
    /// From the project's root, if it lies within.
    pub file: String,
    pub line: u32,
}

/// An exception or a warning, whether or not the program caught or hid it.
#[derive(Deserialize, Serialize)]
pub struct Incident {
    /// The exception's class, or a level such as `E_WARNING`.
    pub kind: String,
    /// Its message.
    pub detail: String,
    pub at: Option<Location>,
}
