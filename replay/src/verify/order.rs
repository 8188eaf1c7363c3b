//! Runs the chosen observations one after another in one process, forwards and backwards, so that
//! each runs both before and after every other.

use super::{Lab, Worker, boot::Plan};
use crate::reason::Refusal;
use anyhow::{Context, Result};
use serde_json::json;
use std::collections::BTreeMap;
use std::fs;

/// The entries that fail in either order, by their position among `entries`, which are JSON.
pub fn failures(lab: &Lab, plan: &Plan, entries: &[&str]) -> Result<BTreeMap<usize, Refusal>> {
    let file = lab.scratch("sequence.jsonl");
    fs::write(&file, entries.join("\n")).context("cannot write a temporary file; check TMPDIR")?;
    let mut offset = 0;
    let start = |entry: &&str| {
        offset += entry.len() + 1;
        offset - entry.len() - 1
    };
    let forwards: Vec<(usize, usize)> = entries.iter().map(start).enumerate().collect();
    let backwards = forwards.iter().rev().copied().collect();

    let run = |worker: &mut Worker, order: Vec<(usize, usize)>| {
        let (mut failures, mut rest) = (Vec::new(), &order[..]);
        // A case that ends its fork is the last to be reported, and the others go on in a new one.
        while !rest.is_empty() {
            let offsets: Vec<usize> = rest.iter().map(|(_, offset)| *offset).collect();
            let request = json!({"do": "sequence", "file": file, "offsets": offsets});
            let verdicts: Vec<Option<Refusal>> = worker.ask(&request.to_string())?;
            let reported =
                rest.split_off(..verdicts.len().clamp(1, rest.len())).expect("it is in range");
            failures.extend(
                reported
                    .iter()
                    .zip(verdicts)
                    .filter_map(|((index, _), verdict)| Some((*index, verdict?))),
            );
        }
        Ok(failures)
    };
    Ok(lab.share(Some(plan), vec![forwards, backwards], run)?.into_iter().flatten().collect())
}
