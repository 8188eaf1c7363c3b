//! The recorded requests that did not replay when `generate` last tried them, kept in the state folder.

use anyhow::Result;
use asis_lock::FailedReplay;
use asis_lock::generate::GenerateReport;
use asis_privacy::Viewer;
use asis_suite::fixtures::store;
use asis_worker::Divergence;
use serde::{Deserialize, Serialize};
use std::path::Path;

const FILE: &str = "unheld.json";

/// A [`FailedReplay`] as it is read back.
#[derive(Serialize, Deserialize)]
pub struct Unheld {
    pub id: String,
    /// The entry script.
    pub function: String,
    pub subject: String,
    pub meaning: String,
    detail: String,
    #[serde(flatten)]
    divergence: Divergence,
    remedy: String,
}

/// A missing or damaged file holds none, as the next run writes it anew.
fn stored(state: &Path) -> Vec<Unheld> {
    let bytes = std::fs::read(state.join(FILE)).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

/// They are concealed again, since `generate` may have run with `--reveal`.
pub(super) fn read(state: &Path, viewer: &Viewer) -> Vec<Unheld> {
    let mut all = stored(state);
    for Unheld { subject, detail, divergence, .. } in &mut all {
        let incidents = divergence.before.iter_mut().map(|it| &mut it.detail);
        [subject, detail].into_iter().chain(incidents).for_each(|it| viewer.conceal(it, true));
    }
    all
}

/// Entry scripts that this run did not try keep theirs.
pub(super) fn update(state: &Path, run: &GenerateReport) -> Result<()> {
    let mut all = stored(state);
    all.retain(|it| run.requests.iter().all(|script| script.name != it.function));
    let failed: &[FailedReplay] = &run.failed_requests;
    all.extend(Vec::<Unheld>::deserialize(serde_json::to_value(failed)?)?);
    store::write(&state.join(FILE), &serde_json::to_string(&all)?, 0o600)
}
