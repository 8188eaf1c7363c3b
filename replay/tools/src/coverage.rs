//! The lines and branches that each locked observation runs, cached until a file that was loaded changes.

use anyhow::Result;
use asis_observation::Observation;
use asis_suite::Boot;
use asis_suite::fixtures::store;
use asis_worker::{Batch, Coverage, Failure, Progress, Project, Runner, Watch};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

const FILE: &str = "cache/coverage.json";

#[derive(Clone, Serialize, Deserialize)]
pub struct Covered {
    /// None if the observation holds.
    pub failure: Option<Failure>,
    pub coverage: Coverage,
}

#[derive(Default, Serialize, Deserialize)]
struct Cache {
    key: u64,
    /// A digest of each file that was loaded, by absolute path.
    files: BTreeMap<String, u64>,
    /// The coverage of the batches that held, by their digest.
    batches: BTreeMap<u64, Vec<Coverage>>,
}

fn digest(path: &str) -> u64 {
    fs::read(path).map_or(0, |bytes| xxh3_64(&bytes))
}

/// A digest of what every replay depends on, besides its observation and the project's files.
pub(crate) fn key(project: &Project, boot: &Boot) -> u64 {
    let Project { root, out, php_identity, .. } = project;
    let php = Vec::from_iter(Project::php_files());
    xxh3_64(format!("{root:?} {out:?} {php_identity} {boot:?} {php:?}").as_bytes())
}

/// One for each observation. Those of one function should follow one another.
pub fn of(
    project: &Project,
    boot: &Boot,
    observations: &[&Observation],
    progress: &dyn Progress,
) -> Result<Vec<Covered>> {
    let (path, key) = (project.state.join(FILE), key(project, boot));
    let is_current = |cache: &Cache| {
        cache.key == key && cache.files.iter().all(|(path, known)| digest(path) == *known)
    };
    let read = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let mut cache = read.filter(is_current).unwrap_or(Cache { key, ..Cache::default() });

    let name = |batch: &Batch| {
        batch.observations.iter().fold(0, |seed, it| xxh3_64_with_seed(it.bytes(), seed))
    };
    let mut due = Batch::all(observations);
    let names: Vec<u64> = due.iter().map(name).collect();
    due.retain(|batch| !cache.batches.contains_key(&name(batch)));
    let mut failed = BTreeMap::new();
    if !due.is_empty() {
        let runner = Runner { watch: Watch::Points, ..Runner::new(project, boot) };
        progress.start("Measuring coverage", due.len());
        let run = runner.run(&due, progress)?;
        let mut files = BTreeSet::from_iter(run.boot.files);
        for (batch, mut ran) in due.iter().zip(run.batches) {
            files.extend(std::mem::take(&mut ran.files));
            if ran.fails() {
                ran.verdicts.resize_with(batch.observations.len(), || Failure::unrun().into());
                let verdicts = ran.verdicts.into_iter();
                let each =
                    verdicts.map(|it| Covered { failure: it.failure, coverage: it.coverage });
                failed.insert(name(batch), each.collect::<Vec<_>>());
            } else {
                let each = ran.verdicts.into_iter().map(|it| it.coverage);
                cache.batches.insert(name(batch), each.collect());
            }
        }
        cache.files.extend(files.into_iter().map(|path| (path.clone(), digest(&path))));
        // A cache that cannot be written is only rebuilt the next time.
        let _ = store::write(&path, &serde_json::to_string(&cache)?, 0o600);
    }
    let holds = |coverage: &Coverage| Covered { failure: None, coverage: coverage.clone() };
    let of_batch = |name| match cache.batches.get(name) {
        Some(each) => each.iter().map(holds).collect(),
        None => failed[name].clone(),
    };
    Ok(names.iter().flat_map(of_batch).collect())
}
