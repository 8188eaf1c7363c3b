//! Finds the calls that hold only at their recorded root, by trying them at a made-up one.

use crate::probe;
use crate::select::Candidate;
use anyhow::Result;
use asis_suite::Boot;
use asis_worker::{Progress, Project, Setup, Worker};

/// A root of another name, depth and length, which sorts on the other side of most names.
pub fn root_unlike(root: &str) -> String {
    let folders = "/elsewhere".repeat(root.matches('/').count());
    let name = if root.ends_with('q') { "copy-7" } else { "copy-q" };
    let made_up = format!("/0-asis{folders}/{name}");
    if made_up.len() == root.len() { format!("/0{}", &made_up[1..]) } else { made_up }
}

/// Gives each of the `calls` the recorded root, if it does not hold without.
pub fn anchor(
    project: &Project,
    boot: &Boot,
    mut calls: Vec<&mut Candidate>,
    progress: &dyn Progress,
) -> Result<()> {
    let Some(root) = boot.root.as_deref().filter(|_| !calls.is_empty()) else { return Ok(()) };
    let moved = Boot { root: Some(root_unlike(root)), ..boot.clone() };
    calls.sort_by(|first, second| first.function.cmp(&second.function));
    let jobs = Vec::from_iter(calls.chunk_by_mut(|first, next| first.function == next.function));
    progress.start("Replaying at another path", jobs.len());
    let work = |worker: &mut Worker, calls: &mut [&mut Candidate]| {
        // Code that cannot even be loaded elsewhere needs its root too.
        let verdicts = probe::confirm(worker, &Vec::from_iter(calls.iter().map(|it| &it.packed)))?;
        for (call, _) in calls.iter_mut().zip(verdicts).filter(|(_, verdict)| !verdict.holds()) {
            call.packed = call.packed.unpack().rooted_at(Some(root)).pack();
        }
        progress.advance();
        Ok(())
    };
    project.share(&Setup::for_calls(&moved), jobs, work).map(drop)
}
