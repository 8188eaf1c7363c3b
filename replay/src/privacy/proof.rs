//! Proves that an entry with stand-ins takes the branches of the exact one, to an outcome that
//! corresponds to the recorded one.

use crate::fixture::{Entry, text};
use crate::rerun::{Failure, Runner, SHARED_COMPILING, Trace, Verdict};
use crate::verify::Worker;
use anyhow::Result;
use serde_json::Value;
use std::collections::BTreeSet;

/// A word of fewer bytes that differs may be a verdict, such as `0` for `1`.
const SHORTEST_COMPUTED: usize = 4;

/// The lines and branches that a replay ran, by file.
pub type Branches = BTreeSet<(String, u32, u32)>;

/// One worker. Each replay has a fork of its own, so none finds a cache that another has filled.
pub struct Prover<'a> {
    runner: &'a Runner<'a>,
    worker: Option<Result<Worker, Failure>>,
}

impl<'a> Prover<'a> {
    pub fn new(runner: &'a Runner<'a>) -> Self {
        Self { runner, worker: None }
    }

    fn replay(&mut self, entry: &Entry) -> Result<(Verdict, Branches)> {
        let is_shared = entry.is_request() && !self.runner.watches_points();
        let settings: &[&str] = if is_shared { &SHARED_COMPILING } else { &[] };
        let verdict = self.runner.one(settings, &mut self.worker, entry)?;
        let files = Trace::points(&verdict.coverage);
        let points =
            files.flat_map(|(file, points)| points.map(move |it| (file.into(), it.0, it.1)));
        let points = points.collect();
        Ok((verdict, points))
    }

    /// Those of the exact entry. They are none if the runner does not watch.
    pub fn branches(&mut self, exact: &Entry) -> Result<Branches> {
        Ok(if self.runner.watches_points() { self.replay(exact)?.1 } else { Branches::new() })
    }

    /// The entry that holds, if one does: `substituted` itself, or the same with what the code
    /// computes from the stand-ins. That outcome goes through `substitute` too, so a real secret in
    /// it fails the proof.
    pub fn prove(
        &mut self,
        substituted: Entry,
        exact: &Branches,
        substitute: impl Fn(&Entry) -> Entry,
    ) -> Result<Option<Entry>> {
        let flat = substituted.flattened();
        let (verdict, branches) = self.replay(&flat)?;
        let outcome = match verdict {
            _ if branches != *exact => return Ok(None),
            Verdict { failure: None, .. } => return Ok(Some(substituted)),
            // Without a view of the branches, only the recorded outcome itself is proof.
            Verdict { outcome: Some(outcome), .. } if self.runner.watches_points() => outcome,
            _ => return Ok(None),
        };
        let computed = substitute(&flat.accepted(outcome));
        let holds = computed.outcome_corresponds_to(&substituted)
            && self.replay(&computed)?.0.failure.is_none();
        Ok(holds.then_some(computed))
    }
}

impl Entry {
    /// Whether the outcomes differ only in words, digests and the like of the same length.
    pub(crate) fn outcome_corresponds_to(&self, other: &Self) -> bool {
        crate::fixture::OUTCOME.iter().filter(|it| **it != "incomplete").all(|field| {
            let [own, others] = [self, other].map(|it| it.get(field).unwrap_or(&Value::Null));
            corresponds(own, others)
        })
    }
}

fn texts_correspond(first: &[u8], second: &[u8]) -> bool {
    let is_in_word = |it: &u8| it.is_ascii_alphanumeric() || !it.is_ascii() || b"+/-_".contains(it);
    let is_binary = [first, second]
        .iter()
        .any(|it| it.iter().any(|byte| *byte < b'\t') || str::from_utf8(it).is_err());
    let pairs = Vec::from_iter(first.iter().zip(second));
    let is_inside = |it: &(&u8, &u8)| is_binary || (is_in_word(it.0) && is_in_word(it.1));
    let fits =
        |word: &[(&u8, &u8)]| word.len() >= SHORTEST_COMPUTED || word.iter().all(|it| it.0 == it.1);
    first.len() == second.len() && pairs.chunk_by(|a, b| is_inside(a) && is_inside(b)).all(fits)
}

fn corresponds(first: &Value, second: &Value) -> bool {
    if let Some((first, second)) = text::bytes(first).zip(text::bytes(second)) {
        return texts_correspond(&first, &second);
    }
    match (first, second) {
        (Value::Array(first), Value::Array(second)) => {
            first.len() == second.len() && first.iter().zip(second).all(|(a, b)| corresponds(a, b))
        }
        (Value::Object(first), Value::Object(second)) => {
            // Each replay numbers its objects anew.
            let fits = |(key, it): (&String, _)| match key.as_str() {
                "@id" | "@see" => second.contains_key(key),
                _ if key.starts_with('@') && text::of(it).is_some() && key != "@reference" => {
                    second.get(key) == Some(it)
                }
                _ => second.get(key).is_some_and(|other| corresponds(it, other)),
            };
            first.len() == second.len() && first.iter().all(fits)
        }
        _ => first == second,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn only_what_is_computed_from_a_stand_in_may_differ() {
        assert!(corresponds(
            &json!({"a": ["**** 6467", "v1=9f3ac2"]}),
            &json!({"a": ["**** 0218", "v1=07be51"]})
        ));
        for (first, second) in [
            (json!(true), json!(false)),
            (json!(4711), json!(4712)),
            (json!("ok=1"), json!("ok=0")),
            (json!("granted"), json!("denied")),
            (json!({"@enum": "Door::Open"}), json!({"@enum": "Door::Shut"})),
            (json!({"abcd": 1}), json!({"efgh": 1})),
        ] {
            assert!(!corresponds(&first, &second), "{first}");
        }
    }
}
