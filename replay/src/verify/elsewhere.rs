//! Finds the calls that hold only at their recorded root, by trying them at a made-up one.

use super::{Lab, Worker, boot::Plan};
use crate::Progress;
use crate::fixture::Entry;
use crate::select::Candidate;
use anyhow::Result;
use serde_json::Value;

/// A root of another name, depth and length, which sorts on the other side of most names.
pub fn root_unlike(root: &str) -> String {
    let folders = "/elsewhere".repeat(root.matches('/').count());
    let name = if root.ends_with('q') { "copy-7" } else { "copy-q" };
    let made_up = format!("/0-asis{folders}/{name}");
    if made_up.len() == root.len() { format!("/0{}", &made_up[1..]) } else { made_up }
}

/// Gives each of the `calls` the root of the plan, if it does not hold without.
pub fn anchor(
    lab: &Lab,
    plan: &Plan,
    mut calls: Vec<&mut Candidate>,
    progress: &dyn Progress,
) -> Result<()> {
    let Some(root) = plan.root.as_deref().filter(|_| !calls.is_empty()) else { return Ok(()) };
    let moved = Plan { root: Some(root_unlike(root)), ..plan.clone() };
    calls.sort_by(|first, second| first.function.cmp(&second.function));
    let jobs = Vec::from_iter(calls.chunk_by_mut(|first, next| first.function == next.function));
    progress.start("Replaying at another path", jobs.len());
    let work = |worker: &mut Option<Worker>, mut calls: &mut [&mut Candidate]| {
        // A fork stops at a call that spoils it, and a new one goes on.
        while !calls.is_empty() {
            let lines = Vec::from_iter(calls.iter().map(|it| it.json.as_str())).join(",");
            let job = format!(r#"{{"do": "check", "observations": [{lines}]}}"#);
            // Code that cannot even be loaded elsewhere needs its root.
            let verdicts: Vec<Value> =
                worker.as_mut().and_then(|it| it.ask(&job).ok()).unwrap_or_default();
            let judged = calls.split_off_mut(..verdicts.len().clamp(1, calls.len()));
            for (at, call) in judged.expect("it is in range").iter_mut().enumerate() {
                if verdicts.get(at).is_none_or(|verdict| verdict.get("reason").is_some()) {
                    call.json = Entry::from_json(&call.json).rooted_at(Some(root)).to_json();
                }
            }
        }
        progress.advance();
        Ok(())
    };
    super::share(|| Ok(lab.start(Some(&moved)).ok()), jobs, work).map(drop)
}
