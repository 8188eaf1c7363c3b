//! Runs the chosen observations one after another in one process, forwards and backwards, so that
//! each runs both before and after every other.

use crate::reason::Refusal;
use anyhow::{Context, Result};
use asis_observation::Packed;
use asis_suite::Boot;
use asis_worker::jobs::Sequence;
use asis_worker::{Project, Setup, Verdict, Worker};
use std::collections::BTreeMap;
use std::fs;

/// The calls that fail in either order, by their positions.
pub fn failures<'a>(
    project: &Project,
    boot: &Boot,
    calls: impl IntoIterator<Item = &'a Packed>,
) -> Result<BTreeMap<usize, Refusal>> {
    let (file, mut lines) = (project.scratch()?.join("sequence.jsonl"), Vec::new());
    let add = |call: &Packed| {
        let offset = lines.len();
        lines.extend(call.bytes().iter().chain(b"\n"));
        offset
    };
    let forwards: Vec<(usize, usize)> = calls.into_iter().map(add).enumerate().collect();
    let backwards = forwards.iter().rev().copied().collect();
    fs::write(&file, lines).context("cannot write a temporary file; check TMPDIR")?;

    let run = |worker: &mut Worker, order: Vec<(usize, usize)>| {
        let (positions, offsets): (Vec<usize>, Vec<usize>) = order.into_iter().unzip();
        let ask = |it: &mut Worker, offsets: &[usize]| it.ask(&Sequence { file: &file, offsets });
        let failure = |(at, verdict): (usize, Verdict)| Some((at, verdict.failure?.into()));
        let verdicts = worker.judge(&offsets, ask, |_| false)?;
        Ok(Vec::from_iter(positions.into_iter().zip(verdicts).filter_map(failure)))
    };
    let failures = project.share(&Setup::for_calls(boot), vec![forwards, backwards], run)?;
    Ok(failures.into_iter().flatten().collect())
}
