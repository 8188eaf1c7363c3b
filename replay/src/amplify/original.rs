//! Runs derived inputs on the original code, which gives their expected outcomes (`php/Probe/Derived.php`).

use crate::fixture::{Entry, Fields};
use crate::mutate::Study;
use crate::verify::{Lab, Worker, share};
use anyhow::Result;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use std::time::Instant;

/// So many inputs share a fork.
const BATCH: usize = 40;
/// An outcome may be this much larger than eight times its input.
const OUTCOME_BYTES: usize = 20_000;

#[derive(Deserialize)]
struct Answer {
    outcome: Fields,
    coverage: String,
}

fn start(lab: &Lab, study: &Study) -> Result<Worker> {
    let mut worker = lab.start(None)?;
    let limits = json!({"do": "mutants", "file": "", "plan": null, "graceMs": 0});
    worker.ask::<IgnoredAny>(&limits.to_string())?;
    let load = json!({"do": "load", "plan": study.suite.plan, "watch": "points", "fixtures": ""});
    worker.ask::<IgnoredAny>(&load.to_string())?;
    Ok(worker)
}

/// For each input, a flat observation and its coverage if the code takes it well before the deadline.
pub fn outcomes(
    lab: &Lab,
    study: &Study,
    inputs: &[String],
    deadline: Instant,
) -> Result<Vec<Option<(Entry, String)>>> {
    // Watching every opcode is slow.
    let limit = 4 * study.options.grace.as_millis();
    let work = |worker: &mut Worker, batch: &[String]| {
        let mut answers: Vec<Option<Answer>> = Vec::new();
        while answers.len() < batch.len() && Instant::now() < deadline {
            let rest = batch[answers.len()..].join(",");
            answers.extend(worker.ask::<Vec<_>>(&format!(
                r#"{{"do": "derive", "limitMs": {limit}, "inputs": [{rest}]}}"#
            ))?);
        }
        let complete = |(input, answer): (&String, Option<Answer>)| {
            let Answer { outcome, coverage } = answer?;
            let entry = Entry::from_json(input).completed(outcome);
            let is_modest = entry.to_json().len() < 8 * input.len() + OUTCOME_BYTES;
            (is_modest && !entry.only_relays()).then_some((entry, coverage))
        };
        answers.resize_with(batch.len(), || None);
        Ok(Vec::from_iter(batch.iter().zip(answers).map(complete)))
    };
    Ok(share(|| start(lab, study), inputs.chunks(BATCH).collect(), work)?
        .into_iter()
        .flatten()
        .collect())
}

/// Whether each observation passes, alone, the probe that recorded calls must pass.
pub fn hold(lab: &Lab, study: &Study, entries: Vec<Entry>) -> Result<Vec<bool>> {
    lab.share(Some(&study.suite.plan), entries, |worker, entry| {
        let job = format!(r#"{{"do": "probe", "observations": [{}]}}"#, entry.to_json());
        let [verdict] = worker.ask::<[Value; 1]>(&job)?;
        Ok(verdict.get("reason").is_none() && verdict.get("outcome").is_none())
    })
}
