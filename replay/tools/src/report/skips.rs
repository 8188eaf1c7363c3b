//! Why `generate` last gave a function no test, kept in the state folder.

use anyhow::Result;
use asis_lock::corpus::{Corpus, Recorded};
use asis_lock::generate::{self, Skipped};
use asis_lock::reason::Reason;
use asis_observation::Text;
use asis_suite::fixtures::store;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;
use xxhash_rust::xxh3::xxh3_64_with_seed;

const FILE: &str = "skipped.json";

#[derive(Serialize, Deserialize)]
pub(super) struct Note {
    /// See [`premise`].
    premise: u64,
    /// Each with its count and detail, commonest first.
    reasons: Vec<(Reason, u64, String)>,
}

/// A digest of the function's file and of how often it was recorded.
fn premise(root: &Path, recorded: &Recorded) -> u64 {
    let path = root.join(Text::display(&recorded.function.file));
    let source = path.is_file().then(|| std::fs::read(path).ok()).flatten();
    xxh3_64_with_seed(&source.unwrap_or_default(), recorded.counts.calls)
}

impl Note {
    /// None once the function's file or its recordings have changed.
    pub fn reasons(&self, root: &Path, recorded: &Recorded) -> Option<Vec<Skipped>> {
        let reasons = self.reasons.iter();
        let reasons = reasons.map(|(reason, count, detail)| Skipped::new(*reason, *count, detail));
        (self.premise == premise(root, recorded)).then(|| reasons.collect())
    }
}

/// By function. A missing or damaged file holds none, as the next run writes it anew.
pub(super) fn read(state: &Path) -> BTreeMap<String, Note> {
    let bytes = std::fs::read(state.join(FILE)).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

/// Functions that this run did not try keep their notes. It also notes the requests that did not replay.
pub fn update(
    state: &Path,
    root: &Path,
    corpus: &Corpus,
    run: &generate::GenerateReport,
) -> Result<()> {
    super::unheld::update(state, run)?;
    let mut notes = read(state);
    for function in run.functions.iter().chain(&run.requests) {
        notes.remove(&function.name);
        let recorded = corpus.functions.get(&function.name).or(corpus.scripts.get(&function.name));
        if let Some(recorded) = recorded.filter(|_| function.tests == 0) {
            let reasons =
                function.skipped.iter().map(|it| (it.reason, it.count, it.detail.clone()));
            let note = Note { premise: premise(root, recorded), reasons: reasons.collect() };
            notes.insert(function.name.clone(), note);
        }
    }
    store::write(&state.join(FILE), &serde_json::to_string(&notes)?, 0o600)
}
