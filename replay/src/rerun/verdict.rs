//! What PHP says of a replayed observation (`php/Probe/Verdict.php`).

use crate::fixture::Fields;
use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize)]
pub struct Verdict {
    /// None if the observation holds.
    pub failure: Option<Failure>,
    /// See [`super::Watch`] and [`Trace::points`].
    #[serde(default)]
    pub coverage: String,
    /// Today's outcome, flat, if it was asked for.
    pub outcome: Option<Fields>,
}

impl Verdict {
    pub fn is(&self, kind: Kind) -> bool {
        self.failure.as_ref().is_some_and(|failure| failure.kind == kind)
    }
}

impl From<Failure> for Verdict {
    fn from(failure: Failure) -> Self {
        Self { failure: Some(failure), ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// The call ran to its end, with another outcome.
    Changed,
    /// The same, and it no longer makes some effect that is on the tape.
    DroppedEffect,
    /// It asks the outside something that the tape cannot answer.
    OutsideCall,
    /// It changes a global, a buffer or a handler that the observation knows nothing of.
    NewState,
    /// The function, or something that it is given, is not in the code.
    Missing,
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
pub struct Failure {
    pub kind: Kind,
    /// Empty where the differences say it all.
    pub message: String,
    pub differences: Vec<Difference>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// Such as `output['total']` or `$this->items`.
    pub path: String,
    pub before: String,
    pub after: String,
}

impl Failure {
    pub fn new(kind: Kind, message: &str) -> Self {
        Self { kind, message: message.into(), differences: Vec::new() }
    }

    /// `message` is that of the failure that came up among other tests.
    pub fn of_order(message: &str) -> Self {
        let said = "it holds alone, but not after other tests, which leave state behind";
        Self::new(Kind::Order, format!("{said}: {message}").trim_end_matches(": "))
    }

    pub(super) fn unrun() -> Self {
        Self::new(Kind::Timeout, "an earlier call did not end in time")
    }

    /// The message and each difference, in the words of the tests.
    pub fn lines(&self) -> Vec<String> {
        let line =
            |it: &Difference| format!("{}: recorded {}, now {}", it.path, it.before, it.after);
        let message = Some(self.message.clone()).filter(|it| !it.is_empty());
        message.into_iter().chain(self.differences.iter().map(line)).collect()
    }
}

/// Code that ran, and files that were loaded, by absolute path.
#[derive(Default, Deserialize)]
pub struct Trace {
    pub coverage: String,
    pub files: Vec<String>,
    /// What loading really read, as `c/reads.c` spells it.
    pub reads: Vec<String>,
}

impl Trace {
    pub fn absorb(&mut self, other: Self) {
        self.coverage += &other.coverage;
        self.files.extend(other.files);
        self.reads.extend(other.reads);
    }

    /// Each file of a coverage, with its points as `(line, branch)`. The line itself is branch 0.
    pub fn points(
        coverage: &str,
    ) -> impl Iterator<Item = (&str, impl Iterator<Item = (u32, u32)>)> {
        let point = |text: &str| {
            let (line, branch) = text.split_once(':').unwrap_or((text, "0"));
            line.parse().ok().zip(branch.parse().ok())
        };
        let mut parts = coverage.split('\0');
        let files = std::iter::from_fn(move || parts.next().zip(parts.next()));
        files.map(move |(path, points)| (path, points.split_ascii_whitespace().filter_map(point)))
    }
}
