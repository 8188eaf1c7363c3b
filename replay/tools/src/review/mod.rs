//! `asis review`: what can be done about each change that a check finds, and doing what the user chose.

mod proposal;
mod successor;

pub use successor::Successor;

use crate::check::{self, Failed, Finding, Visibility};
use crate::rename;
use anyhow::Result;
use asis_observation::{Observation, ObservationKey, Standing, describe};
use asis_source::BadInput;
use asis_suite::Step;
use asis_suite::fixtures::store;
use asis_worker::{FailureKind, Progress, Project};
use serde::Serialize;
use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::PathBuf;

const REJECTIONS: &str = "rejected.json";

fn key(failed: &Failed) -> ObservationKey {
    (failed.function.clone(), failed.id.clone())
}

/// What can be done about a change, besides undoing the edit.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Remedy {
    /// Today's outcome can take the place of the locked one.
    Accept,
    /// A newer recording of the request has the same response and writes, and can take its place.
    Replace,
    /// The difference is internal, which is for `asis refresh`.
    Refresh,
    /// The observation does not hold what today's code needs.
    RecordAgain,
    /// The code is gone.
    Prune,
    /// The code is there under another name.
    Rename,
    /// It crashes, hangs, or depends on other tests.
    Repair,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decision {
    Accepted,
    /// The fixture stays, and the same change is not offered again.
    Rejected,
    Skipped,
    /// The observation is deleted.
    Dropped,
}

/// A change and what became of it.
#[derive(Serialize)]
pub struct Change<'a> {
    pub cause: &'a str,
    #[serde(flatten)]
    pub failed: &'a Failed,
    pub remedy: Remedy,
    pub decision: Decision,
    /// The outcome in words: the locked one, and today's if it can be accepted.
    pub before: String,
    pub after: Option<String>,
    pub successor: Option<&'a Successor>,
}

pub struct Review {
    pub findings: Vec<Finding>,
    /// Observations that the check left, after too many timeouts.
    pub not_run: usize,
    steps: Vec<Step>,
    locked: HashMap<ObservationKey, Observation>,
    proposals: HashMap<ObservationKey, Result<Observation, Remedy>>,
    successors: HashMap<ObservationKey, Successor>,
    rejections: BTreeSet<u64>,
}

#[derive(Default)]
pub struct Applied {
    pub files_changed: usize,
    /// Generated files that a person has edited, and that were left alone.
    pub edited_files: Vec<PathBuf>,
    /// Functions whose last observation was dropped.
    pub unlocked: Vec<String>,
}

fn digest(failed: &Failed) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&serde_json::to_vec(failed).expect("it is JSON"))
}

/// Its outcome, or that of the `step` at which a story has changed.
fn words(of: &Observation, step: Option<usize>) -> String {
    match step.filter(|_| of.steps.len() > 1).map(|it| describe::step(of, it)) {
        Some(call) => {
            format!("{}, from {}", describe::outcome(&call).join(" and "), describe::call(&call))
        }
        None => describe::outcome(of).join(" and "),
    }
}

impl Review {
    /// `base` is the git reference from which renames are guessed.
    pub fn prepare(
        project: &Project,
        base: Option<String>,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let options = check::Options { only_changed: true, ..Default::default() };
        let mut boot = asis_suite::read_boot(&project.out)?;
        let mut report = check::with_boot(project, &boot, &options, progress)?;
        // Pruning or accepting would lose, or misstate, what a rename can keep.
        let mut renamed: BTreeSet<ObservationKey> = BTreeSet::new();
        let renames = rename::Options { base, given: Vec::new() };
        if report.failed > 0
            && let Ok(renames) = rename::Proposal::find(project, &renames, progress)
        {
            renamed.extend(renames.touched().cloned());
            // Where the diff only deletes files that loaded the code, their fixtures can be pruned.
            let steps = &renames.boot().steps;
            if steps.len() < boot.steps.len() && steps.iter().all(|it| boot.steps.contains(it)) {
                boot.steps = steps.clone();
                report = check::with_boot(project, &boot, &options, progress)?;
            }
        }
        let mut fixtures = match report.failed {
            0 => Default::default(),
            _ => project.suite()?.fixtures,
        };
        let failures: Vec<&Failed> = report.findings.iter().flat_map(|it| &it.failures).collect();
        let keys: BTreeSet<ObservationKey> = failures.iter().map(|failed| key(failed)).collect();
        let mut holding = Vec::new();
        for observations in fixtures.values_mut() {
            let others = observations.extract_if(.., |it| !keys.contains(&it.key()));
            holding.extend(others.filter(|it| it.is_request() && report.not_run == 0));
        }
        let internal = failures.iter().filter(|it| it.visibility == Visibility::Internal);
        let mut proposals = HashMap::from_iter(internal.map(|it| (key(it), Err(Remedy::Refresh))));
        let open = fixtures.values().flatten().filter(|it| !proposals.contains_key(&it.key()));
        let kinds: HashMap<ObservationKey, FailureKind> =
            failures.iter().map(|it| (key(it), it.failure.kind)).collect();
        let changes = Vec::from_iter(open.map(|it| (it, kinds[&it.key()])));
        let made = proposal::make(project, &boot, &changes, progress)?;
        proposals.extend(changes.iter().map(|(it, _)| it.key()).zip(made));

        let is_stale =
            |it: &&Observation| it.is_request() && proposals[&it.key()] == Err(Remedy::RecordAgain);
        let stale = Vec::from_iter(fixtures.values().flatten().filter(is_stale));
        let found = stale.iter().zip(successor::find(project, &boot, &stale, &holding)?);
        let successors: HashMap<_, _> =
            found.filter_map(|(it, new)| Some((it.key(), new?))).collect();
        let same = successors.iter().filter(|(_, it)| it.is_same());
        proposals.extend(same.map(|(key, _)| (key.clone(), Err(Remedy::Replace))));
        // A request loads the code itself, and would end in that same error as if it were meant.
        if kinds.values().any(|kind| *kind == FailureKind::Load) {
            proposals.values_mut().for_each(|it| *it = Err(Remedy::Repair));
        }
        for key in renamed {
            proposals.entry(key).and_modify(|it| *it = Err(Remedy::Rename));
        }
        let rejections = fs::read(project.state.join(REJECTIONS)).unwrap_or_default();
        Ok(Self {
            locked: fixtures.into_values().flatten().map(|it| (it.key(), it)).collect(),
            proposals,
            successors,
            steps: boot.steps,
            rejections: serde_json::from_slice(&rejections).unwrap_or_default(),
            findings: report.findings,
            not_run: report.not_run,
        })
    }

    /// The changes of one finding, each skipped unless it was rejected before.
    pub fn changes<'a>(&'a self, finding: &'a Finding) -> Vec<Change<'a>> {
        let change = |failed: &'a Failed| {
            let proposal = self.proposals.get(&key(failed))?;
            let is_rejected = self.rejections.contains(&digest(failed));
            let (locked, today) = (&self.locked[&key(failed)], proposal.as_ref().ok());
            let mut steps = locked.steps.iter().zip(today.iter().flat_map(|it| &it.steps));
            let step = steps.position(|(old, new)| old.prints() != new.prints());
            Some(Change {
                cause: &finding.cause,
                failed,
                remedy: proposal.as_ref().err().copied().unwrap_or(Remedy::Accept),
                decision: if is_rejected { Decision::Rejected } else { Decision::Skipped },
                before: words(locked, step),
                after: today.map(|it| words(it, step)),
                successor: self.successors.get(&key(failed)),
            })
        };
        finding.failures.iter().filter_map(change).collect()
    }

    /// Rewrites the fixtures and their tests, all files or none. `unwanted` has the ids of
    /// observations that hold, and are to be dropped all the same.
    pub fn apply(
        &self,
        project: &Project,
        changes: &[Change],
        unwanted: &[&String],
    ) -> Result<Applied> {
        let mut applied = Applied::default();
        let is_edit = |it: &&Change| matches!(it.decision, Decision::Accepted | Decision::Dropped);
        if changes.iter().any(|it| is_edit(&it)) || !unwanted.is_empty() {
            // Read again, since the user may have taken long.
            let mut stored = project.suite()?;
            stored.boot.steps = self.steps.clone();
            let mut heirs = HashMap::new();
            for Change { failed, decision, successor, .. } in changes.iter().filter(is_edit) {
                let observations = stored.fixtures.entry(failed.function.clone()).or_default();
                let index = observations.iter().position(|it| *it == self.locked[&key(failed)]);
                let index = index.ok_or_else(|| {
                    let advice = "Nothing was written. Run `asis review` again";
                    BadInput(format!("{} has changed during the review. {advice}", failed.fixture))
                })?;
                match (decision, &self.proposals[&key(failed)]) {
                    (Decision::Dropped, _) => _ = observations.remove(index),
                    (_, Err(Remedy::Replace)) => {
                        heirs.extend(successor.map(|it| (failed.id.as_str(), &it.id)));
                        observations.remove(index);
                    }
                    (_, Ok(today)) => observations[index] = today.clone(),
                    (_, Err(_)) => anyhow::bail!("{} cannot be accepted", failed.id),
                }
                applied.unlocked.extend(observations.is_empty().then(|| failed.function.clone()));
            }
            for id in unwanted {
                let mut all = stored.fixtures.iter_mut();
                let (function, observations) =
                    all.find(|(_, all)| all.iter().any(|it| it.id == **id)).ok_or_else(|| {
                        BadInput(format!("no observation has the id {id}. Nothing was written"))
                    })?;
                observations.retain(|it| it.id != **id);
                applied.unlocked.extend(observations.is_empty().then(|| function.clone()));
            }
            // What was carved from the old request can be carved anew from its successor.
            for observation in stored.fixtures.values_mut().flatten() {
                if let Some(heir) = observation.within().and_then(|id| heirs.get(id)) {
                    observation.standing = Standing::Within(heir.to_string());
                }
            }
            let written = stored.save()?;
            (applied.files_changed, applied.edited_files) = (written.changed, written.spared);
        }
        let mut rejections = self.rejections.clone();
        for change in changes {
            match change.decision {
                Decision::Rejected => rejections.insert(digest(change.failed)),
                _ => rejections.remove(&digest(change.failed)),
            };
        }
        if rejections != self.rejections {
            let json = serde_json::to_string(&rejections)?;
            store::write(&project.state.join(REJECTIONS), &json, 0o600)?;
        }
        Ok(applied)
    }
}
