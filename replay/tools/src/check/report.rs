//! What `check` found.

use super::Visibility;
use asis_worker::Failure;
use serde::Serialize;

#[derive(Default, Serialize)]
pub struct CheckReport {
    /// The failures by their [`Visibility`]. Together they are `failed`.
    pub visible: usize,
    pub internal: usize,
    pub unknown: usize,
    /// How many of the visible ones are outer observations themselves.
    #[serde(skip)]
    pub outer: usize,
    /// Whether no part of the suite was left out on purpose.
    #[serde(skip)]
    pub is_whole: bool,
    /// In the whole suite.
    pub observations: usize,
    pub replayed: usize,
    pub failed: usize,
    /// Those that were due, but left after a failure or after timeouts.
    pub not_run: usize,
    /// Why `--changed` replayed everything.
    pub doubt: Option<String>,
    pub findings: Vec<Finding>,
    /// Null unless the whole of a git diff was looked at.
    pub uncovered: Option<Vec<Uncovered>>,
    /// The function and id of each observation that held.
    #[serde(skip)]
    pub held: Vec<(String, String)>,
}

impl CheckReport {
    pub(super) fn count(&mut self, failed: &Failed) {
        self.failed += 1;
        self.outer += usize::from(failed.outer && failed.visibility == Visibility::Visible);
        *match failed.visibility {
            Visibility::Visible => &mut self.visible,
            Visibility::Internal => &mut self.internal,
            Visibility::Unknown => &mut self.unknown,
        } += 1;
    }
}

/// The failures that have one cause.
#[derive(Serialize)]
pub struct Finding {
    /// A function, a file, or what is missing.
    pub cause: String,
    pub basis: Basis,
    /// The gravest among its failures.
    pub visibility: Visibility,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// Those of the function itself come first, and internal ones last.
    pub failures: Vec<Failed>,
}

/// Why the cause is taken for that.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    /// The project cannot be loaded.
    Load,
    /// The observations are sealed, and no key here opens them.
    NoKey,
    /// The function was edited, and the failing calls enter it.
    Edited,
    /// The file was edited outside the bodies of its functions.
    Declarations,
    /// The file was edited, and the code reads it or makes a cache from it.
    Read,
    Missing,
    /// No edit is known. This is the innermost function whose own observations fail.
    Innermost,
}

#[derive(Clone, Serialize)]
pub struct Failed {
    pub function: String,
    pub id: String,
    /// The call with its input, in a line.
    pub call: String,
    pub fixture: String,
    pub visibility: Visibility,
    pub outer: bool,
    /// The id of the outer observation that it was carved from.
    pub within: Option<String>,
    #[serde(flatten)]
    pub failure: Failure,
}

/// Changed lines that no observation runs.
#[derive(Serialize)]
pub struct Uncovered {
    pub file: String,
    pub line: u32,
    pub last_line: u32,
    pub function: Option<String>,
    /// The line runs, but a branch on it is never taken.
    pub partly: bool,
    /// The first line.
    pub code: String,
}
