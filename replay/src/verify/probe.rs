//! Runs a function's observations in a fresh fork, to learn which hold and what code they run.

use super::points::{Map, Point};
use super::{Lab, Worker, boot::Plan};
use crate::corpus::Recorded;
use crate::fixture::{Entry, Fields, Usage};
use crate::reason::{Reason, Refusal};
use crate::select::Candidate;
use anyhow::Result;
use asis_tracer::model::{Call, Ending, Gap, Root, Value};
use serde::Deserialize;
use std::collections::HashSet;

/// Calls share a fork, which costs more than most of them, up to this count and size.
const BATCH_CALLS: usize = 48;
const BATCH_BYTES: usize = 120_000;
/// A function is left once calls of this size have run nothing new, whatever their signatures.
const BARREN_BYTES: usize = 1_500_000;
/// Pruning costs a second run, which past this many calls only those that run new code get.
const PLENTY_WITH_STATE: usize = 20;

#[derive(Deserialize)]
#[serde(untagged)]
enum Verdict {
    Refused(Refusal),
    Holds {
        coverage: String,
        outcome: Option<Fields>,
        #[serde(flatten)]
        usage: Usage,
    },
}

impl Verdict {
    fn is(&self, reason: Reason) -> bool {
        matches!(self, Self::Refused(refusal) if refusal.reason == reason)
    }
}

pub struct Prober<'a> {
    pub lab: &'a Lab<'a>,
    pub plan: &'a Plan,
    pub map: &'a Map<'a>,
    /// The `php` state of some request, for the calls that hold only on that PHP.
    pub php: Option<serde_json::Value>,
}

#[derive(Default)]
pub struct Probed {
    pub candidates: Vec<Candidate>,
    pub refusals: Vec<Refusal>,
    /// Whether every recorded call was tried.
    pub is_whole: bool,
    /// The points of the function itself that the candidates reach.
    pub own: HashSet<u64>,
    /// The ids of the recorded calls that were tried and did not hold.
    pub failed: HashSet<u128>,
}

/// What the recording alone shows to be no test.
pub fn evident_reason(call: &Call) -> Option<Reason> {
    let has = |gap| call.outcome.gaps.contains(&gap);
    let is_limit = |message: &[u8]| {
        [&b"Allowed memory size"[..], b"Out of memory", b"Maximum execution time"]
            .iter()
            .any(|start| message.starts_with(start))
    };
    match &call.outcome.ending {
        Ending::Fatal(message) if is_limit(message) => Some(Reason::ResourceLimit),
        _ if has(Gap::Fiber) => Some(Reason::SuspendsFiber),
        _ if has(Gap::OpenBuffer) => Some(Reason::OpenBuffer),
        _ => None,
    }
}

impl<'a> Prober<'a> {
    /// A verdict for each line of JSON. A fork stops at a call that spoils it, and a new one goes on.
    fn ask(&self, worker: &mut Worker, job: &str, lines: &[&str]) -> Result<Vec<Verdict>> {
        let mut verdicts = Vec::new();
        while verdicts.len() < lines.len() {
            let request = format!(
                r#"{{"do": "{job}", "observations": [{}]}}"#,
                lines[verdicts.len()..].join(",")
            );
            match worker.ask::<Vec<Verdict>>(&request) {
                Ok(more) if more.is_empty() => anyhow::bail!("PHP gave no verdict on a call"),
                Ok(more) => verdicts.extend(more),
                Err(failure) => {
                    *worker = self.lab.start(Some(self.plan))?;
                    verdicts.push(Verdict::Refused(Refusal {
                        reason: Reason::Crash,
                        detail: failure.to_string(),
                    }));
                }
            }
            // Waiting out every one of a function's calls would take minutes.
            let is_slow = |verdict: &&Verdict| verdict.is(Reason::Timeout);
            if job == "probe" && verdicts.iter().filter(is_slow).count() > 1 {
                verdicts.resize_with(lines.len(), || Verdict::Refused(Reason::Timeout.into()));
            }
        }
        Ok(verdicts)
    }

    /// Entries of the fixtures, which must hold as they stand.
    pub fn locked(
        &self,
        worker: &mut Worker,
        entries: &[&Entry],
    ) -> Result<Vec<Result<Candidate, Refusal>>> {
        let lines: Vec<String> = entries.iter().map(|entry| entry.to_json()).collect();
        let verdicts =
            self.ask(worker, "check", &Vec::from_iter(lines.iter().map(String::as_str)))?;
        let judged = entries.iter().zip(verdicts).map(|(entry, verdict)| match verdict {
            Verdict::Refused(refusal) => Err(refusal),
            Verdict::Holds { coverage, .. } => {
                Ok(Candidate::new(entry, &self.map.points(&coverage, entry.function())))
            }
        });
        Ok(judged.collect())
    }

    /// Tries each call's forms in turn, for as long as `is_final` is not true of the verdict.
    fn first_of(
        &self,
        worker: &mut Worker,
        calls: Vec<Vec<Entry>>,
        is_final: impl Fn(usize, &Verdict) -> bool,
    ) -> Result<Vec<Option<(Entry, Verdict)>>> {
        let mut judged = Vec::from_iter(calls.iter().map(|_| None));
        let mut waiting: Vec<_> = calls.into_iter().map(Vec::into_iter).enumerate().collect();
        loop {
            let next =
                waiting.iter_mut().filter_map(|(index, forms)| Some((*index, forms.next()?)));
            let round: Vec<(usize, Entry)> = next.collect();
            if round.is_empty() {
                return Ok(judged);
            }
            let lines: Vec<String> = round.iter().map(|(_, entry)| entry.to_json()).collect();
            let lines = Vec::from_iter(lines.iter().map(String::as_str));
            for ((index, entry), verdict) in
                round.into_iter().zip(self.ask(worker, "probe", &lines)?)
            {
                if is_final(index, &verdict) {
                    waiting.retain(|(other, _)| *other != index);
                }
                judged[index] = Some((entry, verdict));
            }
        }
    }

    fn conclude(&self, entry: Entry, verdict: Verdict) -> Result<Holding, Refusal> {
        let (coverage, outcome, usage) = match verdict {
            Verdict::Refused(refusal) => return Err(refusal),
            Verdict::Holds { coverage, outcome, usage } => (coverage, outcome, usage),
        };
        let entry = match outcome {
            Some(_) if entry.shows_own_secret() => {
                let detail = "its outcome holds a secret from the code".into();
                return Err(Refusal { reason: Reason::Differs, detail });
            }
            Some(outcome) => entry.completed(outcome),
            None => entry,
        };
        let points = self.map.points(&coverage, entry.function());
        (!entry.only_relays())
            .then_some(Holding { entry, points, usage })
            .ok_or(Reason::OnlyADouble.into())
    }

    /// Prunes each call's state to what it used, if it then still does the same.
    fn slim(&self, worker: &mut Worker, calls: Vec<Holding>) -> Result<Vec<Holding>> {
        let forms = calls.iter().map(|it| it.entry.slimmer(&it.usage)).collect();
        // A call that now fills a cache runs more code than it did.
        let is_alike = |index: usize, verdict: &Verdict| match verdict {
            Verdict::Holds { coverage, outcome, .. } => {
                let points = self.map.points(coverage, calls[index].entry.function());
                let keys: HashSet<u64> = points.iter().map(|it| it.key).collect();
                let fills = calls[index].entry.roots("state", "variables").is_some();
                outcome.as_ref().is_none_or(|it| calls[index].entry.has_changes_of(it))
                    && (fills || calls[index].points.iter().all(|it| keys.contains(&it.key)))
            }
            Verdict::Refused(_) => false,
        };
        let judged = self.first_of(worker, forms, is_alike)?;
        let judged = judged.into_iter().enumerate().map(|(index, judged)| {
            let (entry, verdict) = judged.filter(|(_, verdict)| is_alike(index, verdict))?;
            self.conclude(entry, verdict).ok()
        });
        let slimmed: Vec<Option<Holding>> = judged.collect();
        Ok(slimmed.into_iter().zip(calls).map(|(slim, whole)| slim.unwrap_or(whole)).collect())
    }

    /// Real collaborators are tried first, and doubles only for the calls that do not hold so.
    pub fn recorded(&self, worker: &mut Worker, recorded: &Recorded) -> Result<Probed> {
        let mut real = self.calls(worker, recorded, |call| Some(Entry::flat(call)))?;
        if real.failed.is_empty() {
            return Ok(real);
        }
        let form = |call: &Call| real.failed.contains(&call.id()).then(|| Entry::doubled(call))?;
        let doubled = self.calls(worker, recorded, form)?;
        let only_relays = doubled.refusals.iter().any(|it| it.reason == Reason::OnlyADouble);
        if real.candidates.is_empty() && (only_relays || !doubled.candidates.is_empty()) {
            return Ok(doubled);
        }
        real.candidates.extend(doubled.candidates);
        real.own.extend(doubled.own);
        Ok(real)
    }

    /// Goes on while the last batch ran code that none before it did, or a new signature is next.
    fn calls(
        &self,
        worker: &mut Worker,
        recorded: &Recorded,
        form: impl Fn(&Call) -> Option<Entry>,
    ) -> Result<Probed> {
        let mut probed = Probed::default();
        let (mut seen, mut ids, mut signatures) = (HashSet::new(), HashSet::new(), HashSet::new());
        let mut calls = recorded.calls().peekable();
        let (mut was_fruitful, mut barren_bytes) = (true, 0);
        while calls.peek().is_some_and(|call| {
            was_fruitful || (!signatures.contains(&call.signature) && barren_bytes < BARREN_BYTES)
        }) {
            let (mut batch, mut tried, mut bytes) = (Vec::new(), Vec::new(), 0);
            while let Some(mut call) = calls
                .next_if(|_| batch.len() < 2 || (batch.len() < BATCH_CALLS && bytes < BATCH_BYTES))
            {
                signatures.insert(call.signature);
                // It is replayed at the plan's root, and gets one of its own only if it needs it.
                call.given
                    .state
                    .extend(self.plan.root.as_ref().map(|_| (Root::Project, Value::Null)));
                if let Some(reason) = evident_reason(&call) {
                    probed.refusals.push(reason.into());
                } else if let Some(entry) = form(&call) {
                    bytes += entry.to_json().len();
                    tried.push(call.id());
                    let as_recorded = self.php.as_ref().map(|php| entry.on_php(php));
                    batch.push([entry].into_iter().chain(as_recorded).collect());
                }
            }
            let (known, mut holding) = (seen.len(), Vec::new());
            was_fruitful = false;
            let is_final = |_, verdict: &Verdict| {
                !verdict.is(Reason::Differs) && !verdict.is(Reason::OutsideCall)
            };
            let judged = self.first_of(worker, batch, is_final)?.into_iter().flatten();
            for ((entry, verdict), id) in judged.zip(tried) {
                // A call that was copied as it ended is only a guess at its input.
                let is_guess = entry.gaps().contains(&"late")
                    && [Reason::Differs, Reason::OutsideCall].into_iter().any(|it| verdict.is(it));
                match self.conclude(entry, verdict) {
                    Err(_) if is_guess => {}
                    Err(refusal) => {
                        probed.refusals.push(refusal);
                        probed.failed.insert(id);
                    }
                    Ok(call) => {
                        let earlier = seen.len();
                        seen.extend(
                            call.points.iter().filter(|it| it.is_telling()).map(|it| it.key),
                        );
                        was_fruitful |= seen.len() > earlier && earlier > 0;
                        let is_plenty =
                            probed.candidates.len() + holding.len() >= PLENTY_WITH_STATE;
                        if seen.len() > earlier || !is_plenty || call.usage.names.is_none() {
                            holding.push(call);
                        }
                    }
                }
            }
            barren_bytes = if seen.len() > known { 0 } else { barren_bytes + bytes };
            for Holding { entry, points, usage } in self.slim(worker, holding)? {
                let entry = entry.without_defaults(&usage).with_destructors(&usage);
                if ids.insert(entry.id().to_owned()) {
                    probed.own.extend(points.iter().filter(|it| it.is_own).map(|it| it.key));
                    probed.candidates.push(Candidate::new(&entry.arranged(), &points));
                }
            }
        }
        probed.is_whole = calls.peek().is_none();
        Ok(probed)
    }
}

/// A flat entry that held, with what it ran and used.
struct Holding {
    entry: Entry,
    points: Vec<Point>,
    usage: Usage,
}
