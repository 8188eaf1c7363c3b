//! Reads just the fixtures that a check needs, as batches.

use super::cache::{Cache, Record};
use super::files;
use anyhow::Result;
use asis_observation::Observation;
use asis_suite::FIXTURES;
use asis_suite::fixtures::sealed::NoKey;
use asis_suite::fixtures::store;
use asis_tracer::parallel;
use asis_worker::{Batch, Failure, FailureKind, Project};

/// A batch, and where the cache keeps its record.
pub struct BatchSource {
    pub file: String,
    index: usize,
    pub ids: Vec<String>,
}

impl BatchSource {
    pub fn place(&self) -> (String, usize) {
        (self.file.clone(), self.index)
    }

    pub fn record<'a>(&self, cache: &'a mut Cache) -> &'a mut Record {
        &mut cache.records.get_mut(&self.file).expect("it was entered when read")[self.index]
    }
}

/// A call that is to end in a fatal error runs in a fork of its own, which reports no coverage.
pub fn is_blind(batch: &Batch) -> bool {
    !batch.is_request && batch.observations.iter().any(|it| it.is_fatal)
}

/// With its sealed observations opened. If no key opens one of them, they all fail.
fn batch(project: &Project, run: &[Observation]) -> Result<Batch> {
    let open = |it: &Observation| Ok(project.privacy.vault.open(it.clone())?.pack());
    let (observations, obstacle) = match run.iter().map(open).collect::<Result<_>>() {
        Ok(whole) => (whole, None),
        Err(error) => {
            let NoKey(why) = error.downcast()?;
            (
                run.iter().map(Observation::pack).collect(),
                Some(Failure::new(FailureKind::NoKey, &why)),
            )
        }
    };
    Ok(Batch { is_request: run[0].is_request(), observations, obstacle })
}

/// The batches that are due. Every one of `files` has its records afterwards.
pub fn read(
    project: &Project,
    cache: &mut Cache,
    files: &[String],
    is_due: impl Fn(&Record) -> bool + Sync,
) -> Result<(Vec<BatchSource>, Vec<Batch>)> {
    let top = project.out.join(FIXTURES);
    let is_needed = |file: &&String| {
        files::is_fixture(project, file)
            && cache.records.get(*file).is_none_or(|records| records.iter().any(&is_due))
    };
    let read = |file: &String| {
        let mut observations = store::read_in_place(&top, &project.root.join(file))?;
        observations.sort_by_key(Observation::is_sealed);
        let known = cache.records.get(file);
        let (mut records, mut due) = (Vec::new(), Vec::new());
        for (index, run) in observations
            .chunk_by(|it, next| !it.is_request() && it.is_sealed() == next.is_sealed())
            .enumerate()
        {
            let record = known.and_then(|it| it.get(index)).cloned().unwrap_or_else(|| Record {
                function: run[0].function().into(),
                request: run[0].is_request().then(|| run[0].id.clone()),
                observations: run.len(),
                is_sealed: run[0].is_sealed(),
                outers: run.iter().filter(|it| it.is_outer()).map(|it| it.id.clone()).collect(),
                ..Record::default()
            });
            if is_due(&record) {
                let ids = run.iter().map(|observation| observation.id.clone()).collect();
                due.push((BatchSource { file: file.clone(), index, ids }, batch(project, run)?));
            }
            records.push(record);
        }
        Ok((file.clone(), records, due))
    };
    let mut all = Vec::new();
    for (file, records, due) in parallel::map(files.iter().filter(is_needed).collect(), read)? {
        cache.records.insert(file, records);
        all.extend(due);
    }
    Ok(all.into_iter().unzip())
}
