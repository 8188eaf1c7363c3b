//! Holds one rule against the observations, its own examples, and calls at its boundaries.

use super::rules::{Conflict, Origin, Rule, RuleReport, Unchecked};
use super::{Answer, Made, ask, given};
use crate::fixture::{Entry, Fields, describe};
use crate::privacy::Privacy;
use crate::reason::{Reason, Refusal};
use crate::suite::KnownBug;
use crate::verify::Worker;
use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashSet};

/// Each boundary is tried in at most this many calls that differ otherwise.
const CALLS_PER_BOUNDARY: usize = 12;
/// A rule is left after so many calls that hang.
const MOST_TIMEOUTS: usize = 2;

#[derive(Deserialize)]
pub struct Outline {
    /// As fixtures spell it.
    function: String,
    boundaries: Vec<(String, f64)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    /// The rule says nothing of the call.
    Apart,
    Holds,
    Breaks(String),
    Unknown(String),
}

#[derive(Deserialize)]
struct Tried {
    verdict: Verdict,
    given: Option<Fields>,
    outcome: Option<Fields>,
}

pub fn words(why: Refusal) -> String {
    format!("it {} {}", why.reason.meaning(), why.detail).trim_end().into()
}

struct Trial<'a> {
    worker: &'a mut Worker,
    rule: &'a Rule,
    privacy: &'a Privacy,
    report: RuleReport,
    /// What each call so far was given, and whether it is among the conflicts.
    seen: BTreeMap<String, bool>,
    timeouts: usize,
}

/// Also returns a mark for each observation that breaks the rule.
pub fn run(
    worker: &mut Worker,
    rule: &Rule,
    outline: &Outline,
    fixtures: &BTreeMap<String, Vec<Entry>>,
    privacy: &Privacy,
) -> Result<(RuleReport, Vec<KnownBug>)> {
    let report = RuleReport {
        name: rule.name.clone(),
        source: rule.source.clone(),
        function: outline.function.clone(),
        file: rule.file.clone(),
        line: rule.line,
        calls: 0,
        conflicts: Vec::new(),
        unchecked: Vec::new(),
    };
    let mut trial = Trial { worker, rule, privacy, report, seen: BTreeMap::new(), timeouts: 0 };
    let own = fixtures.iter().filter(|(name, _)| name.eq_ignore_ascii_case(&outline.function));
    let (mut known, mut bugs) = (Vec::new(), Vec::new());
    for entry in own.flat_map(|(_, entries)| entries) {
        if trial.observation(entry)? {
            bugs.push(KnownBug::new(entry, &rule.name, &rule.source));
        }
        known.push(entry.clone());
    }
    for (index, (line, _)) in rule.examples.iter().enumerate() {
        known.extend(trial.example(index, *line)?);
    }
    let mut boundaries = HashSet::new();
    for (parameter, number) in &outline.boundaries {
        if boundaries.insert((parameter, number.to_bits())) {
            [0, -1, 1]
                .iter()
                .try_for_each(|step| trial.boundary(&known, parameter, *number, *step))?;
        }
    }
    Ok((trial.report, bugs))
}

/// The entry with an outcome that PHP gave, fit only to be described.
fn with_outcome(entry: &Entry, outcome: Option<Fields>) -> Entry {
    let mut outcome = outcome.unwrap_or_default();
    outcome.swap_remove("changes");
    entry.clone().completed(outcome)
}

/// Such an entry lacks whatever another branch would read.
fn has_pruned_state(entry: &Entry) -> bool {
    ["globals", "statics", "variables"].iter().any(|group| entry.roots("state", group).is_some())
}

/// The number, or its neighbour in the type that the argument has: floats are taken for money.
fn near(number: f64, step: i64, argument: &Value) -> Option<Value> {
    match argument {
        _ if argument.is_i64() => Some((number as i64).checked_add(step)?.into()),
        _ if argument.is_f64() && step == 0 => Some(number.into()),
        _ => argument.is_f64().then(|| ((number * 100.0 + step as f64) / 100.0).into()),
    }
}

impl Trial<'_> {
    fn ask(&mut self, mut job: Value) -> Result<Tried> {
        job["rule"] = json!(self.rule);
        let cause = match self.timeouts < MOST_TIMEOUTS {
            false => "it was not tried, since others did not end in time".into(),
            true => match ask(self.worker, job)? {
                Answer::Done(tried) => return Ok(tried),
                Answer::Mistake(_, cause) => cause,
                Answer::Mishap(why) => {
                    self.timeouts += usize::from(why.reason == Reason::Timeout);
                    words(why)
                }
            },
        };
        Ok(Tried { verdict: Verdict::Unknown(cause), given: None, outcome: None })
    }

    /// Today's outcome may hold a secret of the code's, and a sealed entry anything.
    fn concealed(&self, entry: &Entry, mut said: String) -> String {
        let cleared = if entry.is_sealed() { entry.stub().to_json() } else { given(entry) };
        self.privacy.conceal(&cleared, [&mut said]);
        said
    }

    fn conflict(&mut self, entry: &Entry, intended: String, found_in: Origin) -> &mut Conflict {
        self.seen.insert(given(entry), true);
        self.report.conflicts.push(Conflict {
            call: describe::call(entry),
            this: describe::receiver(entry),
            currently: self.concealed(entry, describe::outcome(entry).swap_remove(0)),
            intended: self.concealed(entry, intended),
            found_in,
            locked_by: None,
            today: Some(true),
        });
        self.report.conflicts.last_mut().expect("it was just added")
    }

    fn unchecked(&mut self, call: String, cause: String) {
        self.report.unchecked.push(Unchecked { call, cause });
    }

    /// Returns whether the locked outcome breaks the rule.
    fn observation(&mut self, entry: &Entry) -> Result<bool> {
        let locked = self.ask(json!({"job": "locked", "observation": entry}))?.verdict;
        let today = self.ask(json!({"job": "today", "observation": entry}))?;
        let is_apart = matches!((&locked, &today.verdict), (Verdict::Apart, Verdict::Apart));
        self.report.calls += usize::from(!is_apart);
        self.seen.entry(given(entry)).or_default();
        match (locked, today.verdict) {
            (Verdict::Breaks(intended), today) => {
                let conflict = self.conflict(entry, intended, Origin::Observation);
                conflict.locked_by = Some(entry.id().into());
                conflict.today = match today {
                    Verdict::Unknown(_) => None,
                    verdict => Some(matches!(verdict, Verdict::Breaks(_))),
                };
                return Ok(true);
            }
            (_, Verdict::Breaks(intended)) => {
                self.conflict(&with_outcome(entry, today.outcome), intended, Origin::Observation);
            }
            (Verdict::Unknown(cause), _) | (_, Verdict::Unknown(cause)) => {
                self.unchecked(describe::call(entry), self.concealed(entry, cause));
            }
            _ => {}
        }
        Ok(false)
    }

    fn example(&mut self, index: usize, line: usize) -> Result<Option<Entry>> {
        let Tried { verdict, given: fields, outcome } =
            self.ask(json!({"job": "example", "index": index}))?;
        let entry = fields.map(|given| Made { given, outcome }.entry());
        let earlier = entry.as_ref().and_then(|entry| self.seen.get(&given(entry)).copied());
        self.report.calls += usize::from(earlier.is_none() && !matches!(verdict, Verdict::Apart));
        self.seen.extend(entry.as_ref().map(|it| (given(it), earlier.unwrap_or_default())));
        match (verdict, &entry) {
            (Verdict::Breaks(intended), Some(entry)) if earlier != Some(true) => {
                self.conflict(entry, intended, Origin::Example);
            }
            (Verdict::Unknown(cause), _) => {
                self.unchecked(format!("the example on line {line}"), cause);
            }
            _ => {}
        }
        Ok(entry)
    }

    /// Stops at the first conflict. A call that its tape no longer fits is passed over.
    fn boundary(&mut self, known: &[Entry], parameter: &str, number: f64, step: i64) -> Result<()> {
        let mut tries = 0;
        for entry in known.iter().filter(|entry| !has_pruned_state(entry)) {
            let argument = entry.get("input").and_then(|input| input.get(parameter));
            let Some(value) = argument.and_then(|it| near(number, step, it)) else { continue };
            let mut moved = json!(entry);
            moved["input"][parameter] = value;
            let moved = Entry::from_json(&moved.to_string());
            match self.seen.get(&given(&moved)) {
                Some(true) => break,
                Some(false) => continue,
                None if tries == CALLS_PER_BOUNDARY => break,
                None => tries += 1,
            }
            self.seen.insert(given(&moved), false);
            let today = self.ask(json!({"job": "today", "observation": moved}))?;
            self.report.calls += usize::from(matches!(today.verdict, Verdict::Holds));
            if let Verdict::Breaks(intended) = today.verdict {
                self.report.calls += 1;
                self.conflict(&with_outcome(&moved, today.outcome), intended, Origin::Boundary);
                break;
            }
        }
        Ok(())
    }
}
