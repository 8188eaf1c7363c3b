//! Runs derived inputs on the original code, which gives their expected outcomes.

use crate::mutate::Mutation;
use anyhow::Result;
use asis_observation::{Observation, Packed};
use asis_worker::jobs::{Derive, ExpectMutants, Probe};
use asis_worker::{Coverage, Setup, Verdict, Worker};
use std::path::Path;
use std::time::Instant;

/// So many inputs share a fork.
const BATCH: usize = 40;
/// An outcome may be this much larger than eight times its input.
const OUTCOME_BYTES: usize = 20_000;

/// For each input, a flat observation and its coverage if the code takes it well before the deadline.
pub fn outcomes(
    mutation: &Mutation,
    inputs: &[Packed],
    deadline: Instant,
) -> Result<Vec<Option<(Observation, Coverage)>>> {
    // Watching every opcode is slow.
    let limit_ms = 4 * mutation.options.grace.as_millis() as u64;
    let work = |worker: &mut Worker, batch: &[Packed]| {
        let ask = |worker: &mut Worker, inputs: &[Packed]| worker.ask(&Derive { inputs, limit_ms });
        let mut verdicts = worker.judge(batch, ask, |_| Instant::now() >= deadline)?;
        verdicts.resize_with(batch.len(), Verdict::default);
        let complete = |(input, verdict): (&Packed, Verdict)| {
            let derived = input.unpack().completed(verdict.outcome?);
            let is_modest = derived.to_json().len() < 8 * input.bytes().len() + OUTCOME_BYTES;
            (is_modest && !derived.only_relays()).then_some((derived, verdict.coverage))
        };
        Ok(Vec::from_iter(batch.iter().zip(verdicts).map(complete)))
    };
    // Only a worker that expects mutants can limit a call's CPU time.
    let mutants = Some(ExpectMutants { file: Path::new(""), boot: None, grace_ms: 0 });
    let setup = Setup { mutants, ..Setup::for_calls(&mutation.suite.boot) };
    let done = mutation.project.share(&setup, inputs.chunks(BATCH).collect(), work)?;
    Ok(done.into_iter().flatten().collect())
}

/// Whether each observation passes, alone, the probe that recorded calls must pass.
pub fn hold(mutation: &Mutation, derived: Vec<Observation>) -> Result<Vec<bool>> {
    mutation.project.share(&Setup::for_calls(&mutation.suite.boot), derived, |worker, it| {
        let verdicts = worker.ask(&Probe { observations: &[it.pack()] })?;
        Ok(verdicts.iter().all(|verdict| verdict.holds() && verdict.outcome.is_none()))
    })
}
