//! Which lines the tests run: those that hold, and those that fail.

use super::functions::Covering;
use crate::plan::Evidence;
use asis_source::inventory::Lines;
use asis_worker::{Failure, FailureKind};
use std::path::Path;

pub struct Reach<'a> {
    /// Only this counts as coverage.
    pub passing: &'a Evidence,
    pub failing: Evidence,
    /// What failing tests ran before they were stopped.
    pub stopped: Evidence,
}

/// Whether the call did not get to its end, so that nobody knows what else it would run.
pub fn stops_early(failure: &Failure) -> bool {
    use FailureKind::{Changed, DroppedEffect, NewState};
    ![Changed, DroppedEffect, NewState].contains(&failure.kind)
}

impl<'a> Reach<'a> {
    pub fn new(root: &Path, passing: &'a Evidence, replayed: &[Covering]) -> Self {
        let (mut failing, mut stopped) = (Evidence::default(), Evidence::default());
        for (_, covered) in replayed {
            let Some(failure) = &covered.failure else { continue };
            failing.add_lines(root, &covered.coverage);
            if stops_early(failure) {
                stopped.add_lines(root, &covered.coverage);
            }
        }
        Self { passing, failing, stopped }
    }

    /// Whether any test runs one of these lines.
    pub fn runs(&self, path: &str, lines: &Lines) -> bool {
        self.passing.runs(path, lines) || self.failing.runs(path, lines)
    }
}
