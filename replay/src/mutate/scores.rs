//! The last scores of each file, kept in the state folder.

use super::Report;
use crate::fixture::store;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

const FILE: &str = "scores.json";
const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Score {
    pub mutants: usize,
    pub detected: usize,
    pub survived: usize,
    pub uncovered: usize,
    pub msi: f64,
    /// None if no test reaches a mutant.
    pub covered_msi: Option<f64>,
}

#[derive(Serialize, Deserialize)]
struct Scores {
    format: u32,
    files: BTreeMap<String, Score>,
}

/// By path from the root. A missing or damaged file holds none, as the next run writes it anew.
pub fn read(state: &Path) -> BTreeMap<String, Score> {
    let bytes = std::fs::read(state.join(FILE)).unwrap_or_default();
    let scores = serde_json::from_slice::<Scores>(&bytes).ok().filter(|it| it.format == FORMAT);
    scores.map(|it| it.files).unwrap_or_default()
}

/// For a report on whole files. Other files keep their scores for as long as they exist.
pub fn update(state: &Path, root: &Path, report: &Report) -> Result<()> {
    let mut files = read(state);
    files.retain(|path, _| root.join(path).exists());
    files.extend(report.files.iter().map(|it| {
        let super::Tally { mutants, survived, uncovered, msi, covered_msi, .. } = it.tally;
        let covered_msi = (it.tally.covered() > 0).then_some(covered_msi);
        (
            it.file.clone(),
            Score { mutants, detected: it.tally.detected(), survived, uncovered, msi, covered_msi },
        )
    }));
    store::write(
        &state.join(FILE),
        &serde_json::to_string_pretty(&Scores { format: FORMAT, files })?,
        0o600,
    )
}
