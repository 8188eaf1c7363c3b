//! What `generate` did for each function.

use crate::FailedReplay;
use crate::corpus::Recorded;
use crate::reason::{Reason, Refusal};
use crate::trial::Changed;
use asis_observation::Observation;
use asis_suite::Framework;
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(Default, Serialize)]
pub struct GenerateReport {
    pub functions: Vec<FunctionReport>,
    /// Observation scripts, whose tests are whole requests.
    pub requests: Vec<FunctionReport>,
    /// The recorded requests that were replayed, and those of them that did not hold.
    pub requests_tried: usize,
    #[serde(rename = "unheld")]
    pub failed_requests: Vec<FailedReplay>,
    /// Drivers with a run that did not replay, and so gave no story.
    pub failed_drivers: Vec<FunctionReport>,
    pub tests: usize,
    /// Those of them that judge what a request or a caller sees.
    pub outer_tests: usize,
    pub new_tests: usize,
    /// By `--minimize`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dropped_tests: Option<usize>,
    /// Tests that run only through `asis exec`.
    pub tests_needing_extension: usize,
    /// Those of them that need a key too.
    pub sealed_tests: usize,
    pub fixture_bytes: u64,
    /// Observations in the fixtures that today's code no longer gives. They are kept.
    pub changed: Vec<Changed>,
    pub files_changed: usize,
    /// Generated files that a person has edited, and that were left alone.
    pub edited_files: Vec<PathBuf>,
    pub configuration: PathBuf,
    pub framework: Framework,
}

#[derive(Serialize)]
pub struct FunctionReport {
    pub name: String,
    pub tests: usize,
    /// Those of them that tell of several calls, or of objects from outside.
    pub stories: usize,
    /// Commonest first. Never empty for a function without tests.
    pub skipped: Vec<Skipped>,
}

#[derive(Serialize)]
pub struct Skipped {
    pub reason: Reason,
    /// Observations, or calls where none was taken.
    pub count: u64,
    pub meaning: &'static str,
    /// Of the first one.
    pub detail: String,
    pub remedy: &'static str,
}

impl Skipped {
    pub fn new(reason: Reason, count: u64, detail: &str) -> Self {
        Self {
            reason,
            count,
            meaning: reason.meaning(),
            detail: detail.into(),
            remedy: reason.remedy(),
        }
    }
}

impl FunctionReport {
    /// `had_candidates` says whether some observation held, chosen or not.
    pub fn new(
        name: &str,
        locked: &[Observation],
        recorded: Option<&Recorded>,
        refusals: &[Refusal],
        had_candidates: bool,
        is_of_server: bool,
    ) -> Self {
        let tests = locked.len();
        let mut by_reason: BTreeMap<Reason, Skipped> = BTreeMap::new();
        for Refusal { reason, detail } in refusals {
            by_reason.entry(*reason).or_insert_with(|| Skipped::new(*reason, 0, detail)).count += 1;
        }
        let mut skipped: Vec<Skipped> = by_reason.into_values().collect();
        let counts = recorded.map(|recorded| recorded.counts).unwrap_or_default();
        let unseen = [
            (Reason::TooLarge, counts.too_large + counts.too_deep),
            (Reason::Lost, counts.ring_full + counts.low_memory),
        ];
        skipped.extend(
            unseen
                .into_iter()
                .filter(|(_, count)| *count > 0)
                .map(|(reason, count)| Skipped::new(reason, count, "")),
        );
        skipped.sort_by_key(|skipped| std::cmp::Reverse(skipped.count));
        if tests == 0 && (had_candidates || skipped.is_empty()) {
            let reason = match recorded {
                _ if had_candidates => Reason::OverBudget,
                Some(recorded) if !recorded.is_public() => Reason::NotPublic,
                _ if is_of_server => Reason::LargeState,
                _ => Reason::NeverEnded,
            };
            skipped.insert(0, Skipped::new(reason, counts.calls.max(1), ""));
        }
        let stories = locked.iter().filter(|it| it.is_story()).count();
        Self { name: name.into(), tests, stories, skipped }
    }
}
