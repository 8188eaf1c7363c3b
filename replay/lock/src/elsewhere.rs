//! Finds the calls that hold only at their recorded root, by trying them at a made-up one.

use crate::select::Candidate;
use crate::{order, probe};
use anyhow::Result;
use asis_suite::Boot;
use asis_worker::{Progress, Project, Setup, Worker};

const CALLS_PER_PROCESS: usize = 500;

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
    progress.start("Replaying at another path", 0);
    let packed = Vec::from_iter(calls.iter().map(|it| &it.packed));
    let orders = Vec::from_iter(0..calls.len()).chunks(CALLS_PER_PROCESS).map(Vec::from).collect();
    let suspects = order::failures_in(project, &moved, &packed, orders)?.into_keys().collect();
    // Another call may have been the cause. Code that cannot even be loaded elsewhere needs its root too.
    let fails = |worker: &mut Worker, at: usize| {
        Ok((!probe::confirm(worker, &[packed[at]])?[0].holds()).then_some(at))
    };
    let setup = Setup::for_unwatched_calls(&moved);
    for at in project.share(&setup, suspects, fails)?.into_iter().flatten() {
        calls[at].packed = calls[at].packed.unpack().rooted_at(Some(root)).pack();
    }
    Ok(())
}
