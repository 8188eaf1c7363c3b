//! The last scores and survivors of each file, kept in the state folder.

use super::{Mutation, MutationReport};
use anyhow::Result;
use asis_observation::Fixtures;
use asis_observation::Observation;
use asis_suite::fixtures::store;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use xxhash_rust::xxh3::xxh3_64;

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
    /// A digest of the file as it was mutated.
    #[serde(default)]
    pub source: u64,
    /// The [`tests_digest`] of that time.
    #[serde(default)]
    pub tests: u64,
    #[serde(default)]
    pub survivors: Vec<Survivor>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Survivor {
    pub id: String,
    pub line: u32,
    pub operator: String,
    pub diff: String,
}

#[derive(Serialize, Deserialize)]
struct Scores {
    format: u32,
    files: BTreeMap<String, Score>,
}

/// Changes with any observation, and with the mutants that are marked as equivalent.
pub(crate) fn tests_digest(fixtures: &Fixtures, equivalent: &BTreeMap<String, String>) -> u64 {
    let texts =
        fixtures.values().flatten().map(Observation::to_json).chain(equivalent.keys().cloned());
    texts.map(|text| xxh3_64(text.as_bytes())).fold(0, u64::wrapping_add)
}

/// By path from the root. A missing or damaged file holds none, as the next run writes it anew.
pub fn read(state: &Path) -> BTreeMap<String, Score> {
    let bytes = std::fs::read(state.join(FILE)).unwrap_or_default();
    let scores = serde_json::from_slice::<Scores>(&bytes).ok().filter(|it| it.format == FORMAT);
    scores.map(|it| it.files).unwrap_or_default()
}

/// For a report on whole files. Other files keep their scores for as long as they exist.
pub fn update(mutation: &Mutation, report: &MutationReport) -> Result<()> {
    let (state, root) = (&mutation.project.state, &mutation.project.root);
    let tests = tests_digest(&mutation.suite.fixtures, &mutation.options.equivalent);
    let sources: HashMap<&String, u64> =
        mutation.targets.iter().map(|it| (&it.path, xxh3_64(&it.source.bytes))).collect();
    let mut files = read(state);
    files.retain(|path, _| root.join(path).exists() && !sources.contains_key(path));
    files.extend(report.files.iter().map(|it| {
        let super::Tally { mutants, survived, uncovered, msi, covered_msi, .. } = it.tally;
        let survivors = report.survivors.iter().filter(|mutant| mutant.file == it.file);
        let survivors = survivors.map(|mutant| Survivor {
            id: mutant.id.clone(),
            line: mutant.line,
            operator: mutant.operator.into(),
            diff: mutant.diff.clone(),
        });
        let score = Score {
            mutants,
            detected: it.tally.detected(),
            survived,
            uncovered,
            msi,
            covered_msi: (it.tally.covered() > 0).then_some(covered_msi),
            source: sources[&it.file],
            tests,
            survivors: survivors.collect(),
        };
        (it.file.clone(), score)
    }));
    store::write(
        &state.join(FILE),
        &serde_json::to_string_pretty(&Scores { format: FORMAT, files })?,
        0o600,
    )
}
