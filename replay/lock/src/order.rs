//! Runs calls one after another in one process, as a suite does, for what they do to each other.

use crate::reason::Refusal;
use anyhow::{Context, Result};
use asis_observation::Packed;
use asis_suite::Boot;
use asis_worker::jobs::Sequence;
use asis_worker::{Project, Setup, Verdict, Worker};
use std::collections::BTreeMap;
use std::fs;

/// By position, the calls that fail when all run forwards, or backwards.
pub fn failures<'a>(
    project: &Project,
    boot: &Boot,
    calls: impl IntoIterator<Item = &'a Packed>,
) -> Result<BTreeMap<usize, Refusal>> {
    let calls = Vec::from_iter(calls);
    let positions = 0..calls.len();
    failures_in(project, boot, &calls, vec![positions.clone().collect(), positions.rev().collect()])
}

/// The same in these orders, each of which has a process of its own.
pub(crate) fn failures_in(
    project: &Project,
    boot: &Boot,
    calls: &[&Packed],
    orders: Vec<Vec<usize>>,
) -> Result<BTreeMap<usize, Refusal>> {
    let (file, mut lines) = (project.scratch()?.join("sequence.jsonl"), Vec::new());
    let add = |call: &&Packed| {
        let offset = lines.len();
        lines.extend_from_slice(call.bytes());
        lines.push(b'\n');
        offset
    };
    let offsets = Vec::from_iter(calls.iter().map(add));
    fs::write(&file, lines).context("cannot write a temporary file; check TMPDIR")?;

    let run = |worker: &mut Worker, order: Vec<usize>| {
        let offsets = Vec::from_iter(order.iter().map(|&it| offsets[it]));
        let ask = |it: &mut Worker, offsets: &[usize]| it.ask(&Sequence { file: &file, offsets });
        let failure = |(at, verdict): (usize, Verdict)| Some((at, verdict.failure?.into()));
        let verdicts = worker.judge(&offsets, ask, |_| false)?;
        Ok(Vec::from_iter(order.into_iter().zip(verdicts).filter_map(failure)))
    };
    let setup = Setup::for_unwatched_calls(boot);
    Ok(project.share(&setup, orders, run)?.into_iter().flatten().collect())
}
