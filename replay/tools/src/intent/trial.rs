//! Holds one rule against the observations, its own examples, and calls at its boundaries.

use super::rules::{Conflict, FoundIn, Rule, RuleReport, Unchecked};
use anyhow::Result;
use asis_lock::reason::Refusal;
use asis_observation::Fixtures;
use asis_observation::{Group, Observation, Replayed, Value, describe};
use asis_privacy::{Cleared, Privacy};
use asis_suite::KnownBug;
use asis_worker::jobs::{
    Breach, Job, LastStep, MadeCall, Reply, RuleOutline, RuleResult, TriedCall, TryExample,
    TryObservation,
};
use asis_worker::{Failure, FailureKind, Worker};
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};

/// Each boundary is tried in at most this many calls that differ otherwise.
const CALLS_PER_BOUNDARY: usize = 12;
/// Each step of a story takes a replay of those before it.
const MOST_STEPS: usize = 200;
/// A rule is left after so many calls that hang.
const MOST_TIMEOUTS: usize = 2;

pub fn words(failure: Failure) -> String {
    let why = Refusal::from(failure);
    format!("it {} {}", why.reason.meaning(), why.detail).trim_end().into()
}

struct Trial<'a, 'w> {
    worker: &'a mut Worker<'w>,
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
    outline: &RuleOutline,
    fixtures: &Fixtures,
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
    let is_own = |it: &Observation| it.function().eq_ignore_ascii_case(&outline.function);
    let all = || fixtures.values().flatten();
    let (mut known, mut bugs, mut breaks) = (Vec::new(), Vec::new(), HashMap::new());
    for observation in all().filter(|it| is_own(it) && !it.is_story()) {
        let is_bug = trial.observation(observation)?;
        bugs.extend(is_bug.then(|| KnownBug::new(observation, &rule.name, &rule.source)));
        breaks.insert(call_and_outcome(observation), is_bug);
        known.push(observation.clone());
    }
    for story in all().filter(|it| !it.is_request()) {
        let mut is_bug = false;
        for (position, step) in story.steps.iter().enumerate().take(MOST_STEPS) {
            let is_its = step.callee.as_str().eq_ignore_ascii_case(&outline.function);
            let call = if is_its { trial.step(story, position)? } else { None };
            let Some(call) = call else { continue };
            is_bug |= match breaks.entry(call_and_outcome(&call)) {
                Entry::Occupied(tried) => *tried.get(),
                Entry::Vacant(new) => *new.insert(trial.observation(&call)?),
            };
            known.push(call);
        }
        bugs.extend(is_bug.then(|| KnownBug::new(story, &rule.name, &rule.source)));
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

fn call_and_outcome(of: &Observation) -> (String, String) {
    (of.call_as_text(), describe::outcome(of).swap_remove(0))
}

/// The observation with an outcome that PHP gave, fit only to be described.
fn with_outcome(observation: &Observation, outcome: Option<Replayed>) -> Observation {
    let mut replayed = outcome.unwrap_or_default();
    replayed.outcome.changes.clear();
    observation.clone().completed(replayed)
}

/// Such an observation lacks whatever another branch would read.
fn has_pruned_state(observation: &Observation) -> bool {
    let groups = [Group::Globals, Group::StaticProperties, Group::StaticVariables];
    groups.into_iter().any(|group| observation.given.state.has(group))
}

/// The number, or its neighbour in the type that the argument has: floats are taken for money.
fn near(number: f64, step: i64, argument: &Value) -> Option<Value> {
    match argument {
        Value::Int(_) => Some((number as i64).checked_add(step)?.into()),
        Value::Float(_) if step == 0 => Some(number.into()),
        Value::Float(_) => Some(((number * 100.0 + step as f64) / 100.0).into()),
        _ => None,
    }
}

impl Trial<'_, '_> {
    fn hold_against(&mut self, observation: &Observation, is_today: bool) -> Result<TriedCall> {
        self.ask(&TryObservation { rule: self.rule, observation, is_today })
    }

    fn ask(&mut self, job: &impl Job<Answer = Reply<TriedCall>>) -> Result<TriedCall> {
        let cause = match self.timeouts < MOST_TIMEOUTS {
            false => "it was not tried, since others did not end in time".into(),
            true => match self.worker.ask(job)? {
                Reply::Done(tried) => return Ok(tried),
                Reply::Mistake(_, cause) => cause,
                Reply::Failed(why) => {
                    self.timeouts += usize::from(why.kind == FailureKind::Timeout);
                    words(why)
                }
            },
        };
        Ok(TriedCall { result: RuleResult::Unknown(cause), call: MadeCall::default() })
    }

    /// Today's outcome may hold a secret of the code's, and a sealed observation anything.
    fn concealed(&self, observation: &Observation, mut said: String) -> String {
        self.privacy.conceal(&Cleared::by_input_of(observation), [&mut said]);
        said
    }

    fn conflict(
        &mut self,
        observation: &Observation,
        breach: Breach,
        found_in: FoundIn,
    ) -> &mut Conflict {
        self.seen.insert(observation.call_as_text(), true);
        self.report.conflicts.push(Conflict {
            call: describe::call(observation),
            this: describe::receiver(observation),
            currently: self.concealed(observation, describe::outcome(observation).swap_remove(0)),
            intended: self.concealed(observation, breach.intended),
            intended_value: breach.value.map(|it| self.concealed(observation, it)),
            found_in,
            locked_by: None,
            today: Some(true),
        });
        self.report.conflicts.last_mut().expect("it was just added")
    }

    fn unchecked(&mut self, call: String, cause: String) {
        self.report.unchecked.push(Unchecked { call, cause });
    }

    /// A step as a call of its own, under the story's id. None if it does not run without the story's tape.
    fn step(&mut self, story: &Observation, position: usize) -> Result<Option<Observation>> {
        let (step, mut until) = (&story.steps[position], story.clone());
        until.steps.truncate(position + 1);
        let Reply::Done(mut call) = self.worker.ask(&LastStep { story: &until })? else {
            return Ok(None);
        };
        let Some(today) = &mut call.outcome else { return Ok(None) };
        // The ids of a story's objects mean nothing here, so such a result is today's.
        let mut has_object = step.outcome.thrown().is_some();
        step.outcome
            .output()
            .walk(&mut |it| has_object |= it.target().is_some() || it.as_node().is_some());
        if !has_object && !step.is_discarded {
            today.outcome.ending = step.outcome.ending.clone();
        }
        let (id, seal) = (story.id.clone(), story.seal.clone());
        Ok(call.observation().map(|call| Observation { id, seal, ..call }))
    }

    /// Returns whether the locked outcome breaks the rule.
    fn observation(&mut self, observation: &Observation) -> Result<bool> {
        let locked = self.hold_against(observation, false)?.result;
        let today = self.hold_against(observation, true)?;
        let is_apart = matches!((&locked, &today.result), (RuleResult::Apart, RuleResult::Apart));
        self.report.calls += usize::from(!is_apart);
        self.seen.entry(observation.call_as_text()).or_default();
        match (locked, today.result) {
            (RuleResult::Breaks(breach), today) => {
                let conflict = self.conflict(observation, breach, FoundIn::Observation);
                conflict.locked_by = Some(observation.id.clone());
                conflict.today = match today {
                    RuleResult::Unknown(_) => None,
                    result => Some(matches!(result, RuleResult::Breaks(_))),
                };
                return Ok(true);
            }
            (_, RuleResult::Breaks(breach)) => {
                self.conflict(
                    &with_outcome(observation, today.call.outcome),
                    breach,
                    FoundIn::Observation,
                );
            }
            (RuleResult::Unknown(cause), _) | (_, RuleResult::Unknown(cause)) => {
                self.unchecked(describe::call(observation), self.concealed(observation, cause));
            }
            _ => {}
        }
        Ok(false)
    }

    fn example(&mut self, index: usize, line: usize) -> Result<Option<Observation>> {
        let TriedCall { result, call } = self.ask(&TryExample { rule: self.rule, index })?;
        let observation = call.observation();
        let earlier = observation
            .as_ref()
            .and_then(|observation| self.seen.get(&observation.call_as_text()).copied());
        self.report.calls += usize::from(earlier.is_none() && !matches!(result, RuleResult::Apart));
        self.seen.extend(
            observation.as_ref().map(|it| (it.call_as_text(), earlier.unwrap_or_default())),
        );
        match (result, &observation) {
            (RuleResult::Breaks(breach), Some(observation)) if earlier != Some(true) => {
                self.conflict(observation, breach, FoundIn::Example);
            }
            (RuleResult::Unknown(cause), _) => {
                self.unchecked(format!("the example on line {line}"), cause);
            }
            _ => {}
        }
        Ok(observation)
    }

    /// Stops at the first conflict. A call that its tape no longer fits is passed over.
    fn boundary(
        &mut self,
        known: &[Observation],
        parameter: &str,
        number: f64,
        step: i64,
    ) -> Result<()> {
        let mut tries = 0;
        for observation in known.iter().filter(|observation| !has_pruned_state(observation)) {
            let argument = observation.given.arguments.get(parameter);
            let Some(value) = argument.and_then(|it| near(number, step, it)) else { continue };
            let mut moved = observation.clone();
            moved.given.arguments[parameter] = value;
            match self.seen.get(&moved.call_as_text()) {
                Some(true) => break,
                Some(false) => continue,
                None if tries == CALLS_PER_BOUNDARY => break,
                None => tries += 1,
            }
            self.seen.insert(moved.call_as_text(), false);
            let today = self.hold_against(&moved, true)?;
            self.report.calls += usize::from(matches!(today.result, RuleResult::Holds));
            if let RuleResult::Breaks(breach) = today.result {
                self.report.calls += 1;
                self.conflict(&with_outcome(&moved, today.call.outcome), breach, FoundIn::Boundary);
                break;
            }
        }
        Ok(())
    }
}
