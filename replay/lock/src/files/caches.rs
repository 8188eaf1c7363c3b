//! Finds the folders of compiled code that nobody has named. One is a cache if requests hold when
//! it starts out empty, and fill it.

use super::Files;
use crate::touches::access::{Access, directory_of, lies_in, normalized, parent};
use anyhow::Result;
use asis_observation::Observation;
use asis_suite::Boot;
use asis_tracer::model::Call;
use asis_worker::jobs::{ProbeRequest, Sight};
use asis_worker::{Project, Setup};
use std::cmp::Reverse;
use std::collections::BTreeMap;

const MOST_FOLDERS: usize = 8;
const REQUESTS_PER_FOLDER: usize = 4;

/// Compilers spread their files over subfolders such as `3f`.
fn top(file: &str) -> &str {
    let mut folder = parent(file);
    while folder.rsplit_once('/').is_some_and(|(above, name)| name.len() <= 2 && !above.is_empty())
    {
        folder = parent(folder);
    }
    folder
}

/// Each with whether the recorded program wrote code there. Those come first, and then the outer ones.
fn candidates(files: &Files) -> Vec<(String, bool)> {
    let mut folders = BTreeMap::<_, bool>::new();
    for file in files.owners.maybe_made() {
        *folders.entry(top(file).to_owned()).or_default() |= files.owners.is_written(file);
    }
    let mut folders = Vec::from_iter(folders);
    folders.sort_by_key(|(folder, is_written)| (Reverse(*is_written), folder.matches('/').count()));
    folders.truncate(MOST_FOLDERS);
    folders
}

/// Requests of unlike kinds, by preference those that look into the folder.
fn witnesses(files: &Files, folder: &str) -> Vec<Call> {
    let all = || {
        let scripts = files.corpus.scripts.values();
        scripts.flat_map(|it| it.kinds().into_iter().map(|kind| it.call(kind[0])))
    };
    let looks = |call: &Call| {
        let directory = directory_of(call);
        let mut paths = call.outcome.tape().flat_map(|it| Access::of(it).paths());
        paths.any(|(_, path)| {
            normalized(path, directory.as_deref()).is_some_and(|it| lies_in(&it, folder))
        })
    };
    let found = Vec::from_iter(all().filter(looks).take(REQUESTS_PER_FOLDER));
    if found.is_empty() { all().take(1).collect() } else { found }
}

/// Whether each holds, starting from an empty overlay.
fn hold(project: &Project, files: &Files, requests: &[&Call]) -> Result<Vec<bool>> {
    let boot = Boot {
        files: files.layout(),
        ignore_sinks: project.ignore_sinks.clone(),
        ..Boot::default()
    };
    project.overlays.clear();
    let mut worker = project.worker(Setup::for_requests(&boot));
    let holds = |call: &&Call| {
        for observation in &files.forms(call, |it| Some(Observation::flat(it))) {
            if worker
                .ask(&ProbeRequest { observation, sees: Sight::Outcome, amends: true })?
                .holds()
            {
                return Ok(true);
            }
        }
        Ok(false)
    };
    requests.iter().map(holds).collect()
}

pub fn discover(project: &Project, files: &mut Files) -> Result<()> {
    for (folder, is_written) in candidates(files) {
        // Code may be compiled straight into the temporary folder, where a project may lie too.
        let holds_more =
            [&project.root, project.scratch()?].iter().any(|it| it.starts_with(&folder));
        if holds_more || files.owners.caches.iter().any(|it| lies_in(&folder, it)) {
            continue;
        }
        let mut trial = files.clone();
        trial.owners.add_caches([folder.clone()]);
        let requests = witnesses(files, &folder);
        let held = hold(project, &trial, &Vec::from_iter(&requests))?;
        let is_filled = project.overlays.has_made_any() && held.contains(&true);
        let failed = Vec::from_iter(requests.iter().zip(&held).filter(|it| !it.1).map(|it| it.0));
        // What is made from a database, say, cannot be made again.
        if (is_filled || is_written) && !hold(project, files, &failed)?.contains(&true) {
            *files = trial;
        }
    }
    project.overlays.clear();
    Ok(())
}
