//! Reads just the fixtures that a check needs, as batches.

use super::cache::{Cache, Record};
use super::files;
use crate::fixture::sealed::NoKey;
use crate::fixture::{Entry, store};
use crate::rerun::{Batch, Setting};
use crate::suite::FIXTURES;
use anyhow::Result;
use asis_tracer::parallel;

/// A batch, and where the cache keeps its record.
pub struct Case {
    pub file: String,
    index: usize,
    pub ids: Vec<String>,
}

impl Case {
    pub fn place(&self) -> (String, usize) {
        (self.file.clone(), self.index)
    }

    pub fn record<'a>(&self, cache: &'a mut Cache) -> &'a mut Record {
        &mut cache.records.get_mut(&self.file).expect("it was entered when read")[self.index]
    }
}

/// A call that is to end in a fatal error runs in a fork of its own, which reports no coverage.
pub fn is_blind(batch: &Batch) -> bool {
    !batch.is_request && batch.entries.iter().any(|json| json.contains(r#""fatal":"#))
}

/// As JSON. A stub that no key opens tells replay so, and fails there.
fn opened(setting: &Setting, entry: &Entry) -> Result<String> {
    match setting.privacy.vault.open(entry.clone()).map_err(anyhow::Error::downcast) {
        Ok(whole) => Ok(whole.to_json()),
        Err(Ok(NoKey(why))) => {
            Ok(entry.clone().with_fields(|it| _ = it.insert("noKey".into(), why.into())).to_json())
        }
        Err(Err(error)) => Err(error),
    }
}

/// The batches that are due. Every one of `files` has its records afterwards.
pub fn read(
    setting: &Setting,
    cache: &mut Cache,
    files: &[String],
    is_due: impl Fn(&Record) -> bool + Sync,
) -> Result<(Vec<Case>, Vec<Batch>)> {
    let top = setting.out.join(FIXTURES);
    let is_needed = |file: &&String| {
        files::is_fixture(setting, file)
            && cache.records.get(*file).is_none_or(|records| records.iter().any(&is_due))
    };
    let read = |file: &String| {
        let mut entries = store::read_in_place(&top, &setting.root.join(file))?;
        entries.sort_by_key(Entry::is_sealed);
        let known = cache.records.get(file);
        let (mut records, mut due) = (Vec::new(), Vec::new());
        for (index, run) in entries
            .chunk_by(|it, next| !it.is_request() && it.is_sealed() == next.is_sealed())
            .enumerate()
        {
            let record = known.and_then(|it| it.get(index)).cloned().unwrap_or_else(|| Record {
                function: run[0].function().into(),
                request: run[0].is_request().then(|| run[0].id().into()),
                observations: run.len(),
                is_sealed: run[0].is_sealed(),
                ..Record::default()
            });
            if is_due(&record) {
                let ids = run.iter().map(|entry| entry.id().to_owned()).collect();
                let entries = run.iter().map(|it| opened(setting, it)).collect::<Result<_>>()?;
                let batch = Batch { is_request: run[0].is_request(), entries };
                due.push((Case { file: file.clone(), index, ids }, batch));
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
