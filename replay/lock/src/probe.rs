//! Runs a function's observations in a fresh fork, to learn which hold and what code they run.

use crate::corpus::Recorded;
use crate::files::Files;
use crate::points::{PlacedPoint, PointMap};
use crate::reason::{Reason, Refusal};
use crate::select::Candidate;
use anyhow::Result;
use asis_observation::{Doubling, Group, Lineages, Map, Observation, Packed, Standing, Usage};
use asis_suite::Boot;
use asis_tracer::model::{Call, Ending, Gap, Root, Value};
use asis_worker::jobs::{self, Confirm, Probe};
use asis_worker::{Failure, FailureKind, Project, Verdict, Worker};
use std::collections::{BTreeSet, HashSet};

/// Calls share a fork, which costs more than most of them, up to this count and size.
const BATCH_CALLS: usize = 48;
const BATCH_BYTES: usize = 120_000;
/// A function is left once calls of this size have run nothing new, whatever their signatures.
const BARREN_BYTES: usize = 1_500_000;
/// Pruning costs a second run, which past this many calls only those that run new code get.
const PLENTY_WITH_STATE: usize = 20;

/// Whether the call ran otherwise than it was recorded, as opposed to not at all.
fn departs(verdict: &Verdict) -> bool {
    [FailureKind::Changed, FailureKind::LeftTape, FailureKind::OutsideCall]
        .into_iter()
        .any(|it| verdict.is(it))
}

pub fn probe(worker: &mut Worker, calls: &[Packed]) -> Result<Vec<Verdict>> {
    let ask = |worker: &mut Worker, observations: &[Packed]| worker.ask(&Probe { observations });
    // Waiting out every one of a function's calls would take minutes.
    let is_over = |all: &[Verdict]| all.iter().filter(|it| it.is(FailureKind::Timeout)).count() > 1;
    let mut verdicts = worker.judge(calls, ask, is_over)?;
    verdicts.resize_with(calls.len(), || Failure::unrun().into());
    Ok(verdicts)
}

/// Whether each call holds as it stands.
pub fn confirm(worker: &mut Worker, calls: &[&Packed]) -> Result<Vec<Verdict>> {
    worker.judge(calls, |worker, observations| worker.ask(&Confirm { observations }), |_| false)
}

/// Those of the classes that replay cannot load.
fn undefined(worker: &mut Worker, classes: &BTreeSet<String>) -> Result<HashSet<String>> {
    let names = Vec::from_iter(classes.iter().cloned());
    if names.is_empty() {
        return Ok(HashSet::new());
    }
    let found = worker.ask(&jobs::Lineages { names: &names })?;
    Ok(names.into_iter().zip(found).filter(|(_, it)| it.is_none()).map(|(name, _)| name).collect())
}

#[derive(Clone)]
pub struct Prober<'a> {
    pub project: &'a Project,
    pub boot: &'a Boot,
    pub map: &'a PointMap<'a>,
    pub files: &'a Files<'a>,
    /// The `php` state of some request, for the calls that hold only on that PHP.
    pub php: Option<Map>,
    /// Where calls have been carved: the ids of the outer observations, by the upper half of a call's signature.
    pub outers: &'a [String],
}

#[derive(Default)]
pub struct Probed {
    pub candidates: Vec<Candidate>,
    pub refusals: Vec<Refusal>,
    /// The ids of the recorded calls that were tried and did not hold.
    pub failed: HashSet<u128>,
    /// The same for those that did.
    pub held: HashSet<u128>,
    /// The classes that may be generated, of the objects in the calls that did not.
    pub classes: BTreeSet<String>,
    /// Whether a carved call was passed over, since it makes a cache.
    pub makes_cache: bool,
}

impl Probed {
    /// The other's candidates take the places of their twins, and its refusals come first.
    pub fn absorb(&mut self, other: Self) {
        self.candidates
            .retain(|old| old.is_locked || other.candidates.iter().all(|new| new.id != old.id));
        let is_new = |new: &Candidate| self.candidates.iter().all(|old| old.id != new.id);
        let new = Vec::from_iter(other.candidates.into_iter().filter(is_new));
        self.candidates.extend(new);
        self.refusals.splice(0..0, other.refusals);
        self.makes_cache |= other.makes_cache;
    }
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
    /// Observations of the fixtures, which must hold as they stand.
    pub fn locked(
        &self,
        worker: &mut Worker,
        observations: &[&Observation],
    ) -> Result<Vec<Result<Candidate, Failure>>> {
        let packed = Vec::from_iter(observations.iter().map(|it| it.pack()));
        let verdicts = confirm(worker, &Vec::from_iter(&packed))?;
        let judged = observations.iter().zip(verdicts).map(|(it, verdict)| match verdict.failure {
            Some(failure) => Err(failure),
            None => Ok(Candidate::new(it, &self.map.points(&verdict.coverage, it.function()))),
        });
        Ok(judged.collect())
    }

    /// Tries each call's forms in turn, for as long as `is_final` is not true of the verdict.
    fn first_of(
        &self,
        worker: &mut Worker,
        calls: Vec<Vec<Observation>>,
        is_final: impl Fn(usize, &Verdict) -> bool,
    ) -> Result<Vec<Option<(Observation, Verdict)>>> {
        let mut judged = Vec::from_iter(calls.iter().map(|_| None));
        let mut waiting: Vec<_> = calls.into_iter().map(Vec::into_iter).enumerate().collect();
        loop {
            let next =
                waiting.iter_mut().filter_map(|(index, forms)| Some((*index, forms.next()?)));
            let round: Vec<(usize, Observation)> = next.collect();
            if round.is_empty() {
                return Ok(judged);
            }
            let verdicts = probe(worker, &Vec::from_iter(round.iter().map(|it| it.1.pack())))?;
            for ((index, observation), verdict) in round.into_iter().zip(verdicts) {
                if is_final(index, &verdict) {
                    waiting.retain(|(other, _)| *other != index);
                }
                judged[index] = Some((observation, verdict));
            }
        }
    }

    fn conclude(&self, observation: Observation, verdict: Verdict) -> Result<Holding, Refusal> {
        let Verdict { failure, coverage, outcome, usage, is_tidy, .. } = verdict;
        failure.map_or(Ok(()), Err)?;
        let observation = match outcome {
            Some(_) if observation.shows_own_secret() => {
                let detail = "its outcome holds a secret from the code".into();
                return Err(Refusal { reason: Reason::Differs, detail });
            }
            Some(outcome) => observation.completed(outcome),
            None => observation,
        };
        let points = self.map.points(&coverage, observation.function());
        (!observation.only_relays())
            .then(|| Holding { observation, points, usage, coverage: coverage.digest(), is_tidy })
            .ok_or(Reason::OnlyADouble.into())
    }

    /// Prunes each call's state to what it used, if it then still does the same.
    fn slim(&self, worker: &mut Worker, calls: Vec<Holding>) -> Result<Vec<Holding>> {
        let forms = calls.iter().map(|it| it.observation.slimmer(&it.usage)).collect();
        // A call that now fills a cache runs more code than it did.
        let is_alike = |index: usize, verdict: &Verdict| {
            let Holding { observation: whole, points, .. } = &calls[index];
            let now = self.map.points(&verdict.coverage, whole.function());
            let keys: HashSet<u64> = now.iter().map(|it| it.key).collect();
            let fills = whole.given.state.has(Group::StaticVariables);
            verdict.holds()
                && verdict.outcome.as_ref().is_none_or(|it| whole.has_changes_of(&it.outcome))
                && (fills || points.iter().all(|it| keys.contains(&it.key)))
        };
        let judged = self.first_of(worker, forms, is_alike)?;
        let judged = judged.into_iter().enumerate().map(|(index, judged)| {
            let (observation, verdict) = judged.filter(|(_, verdict)| is_alike(index, verdict))?;
            self.conclude(observation, verdict).ok()
        });
        let slimmed: Vec<Option<Holding>> = judged.collect();
        Ok(slimmed.into_iter().zip(calls).map(|(slim, whole)| slim.unwrap_or(whole)).collect())
    }

    /// Real objects are tried first. The calls that do not hold so get stand-ins for objects of
    /// generated classes, and then more and more doubles.
    pub fn recorded(&self, worker: &mut Worker, recorded: &Recorded) -> Result<Probed> {
        let real = |call: &Call| self.files.forms(call, |it| Some(Observation::flat(it)));
        let mut best = self.calls(worker, recorded, real)?;
        let mut failed = std::mem::take(&mut best.failed);
        if failed.is_empty() {
            return Ok(best);
        }
        let gone = undefined(worker, &best.classes)?;
        for doubling in [None, Some(Doubling::Own), Some(Doubling::Inherited)] {
            let forms = |call: &Call| {
                if !failed.contains(&call.id()) {
                    return Vec::new();
                }
                let mut lineages = Lineages::of(call);
                lineages.retain(|class| gone.contains(class));
                let plain = match doubling {
                    Some(doubling) => {
                        self.files.forms(call, |it| Observation::doubled(it, doubling))
                    }
                    None if lineages.classes().is_empty() => Vec::new(),
                    None => real(call),
                };
                let mut forms =
                    Vec::from_iter(plain.iter().filter_map(|it| it.standing_in(&lineages)));
                // A double of a class that is gone has its name, which a declaration may ask for.
                forms.extend(plain.into_iter().filter(|_| doubling.is_some()));
                forms
            };
            let next = self.calls(worker, recorded, forms)?;
            failed.retain(|id| !next.held.contains(id));
            let only_relays = next.refusals.iter().any(|it| it.reason == Reason::OnlyADouble);
            if best.candidates.is_empty() && (only_relays || !next.candidates.is_empty()) {
                best = next;
            } else {
                best.candidates.extend(next.candidates);
            }
            if failed.is_empty() {
                break;
            }
        }
        Ok(best)
    }

    /// Goes on while the last batch ran code that none before it did, or a new signature is next.
    fn calls(
        &self,
        worker: &mut Worker,
        recorded: &Recorded,
        forms: impl Fn(&Call) -> Vec<Observation>,
    ) -> Result<Probed> {
        let mut probed = Probed::default();
        let (mut seen, mut ids, mut signatures) = (HashSet::new(), HashSet::new(), HashSet::new());
        let mut calls = recorded.calls().peekable();
        let (mut was_fruitful, mut barren_bytes, mut are_tidy) = (true, 0, true);
        while calls.peek().is_some_and(|call| {
            was_fruitful || (!signatures.contains(&call.signature) && barren_bytes < BARREN_BYTES)
        }) {
            let (mut batch, mut tried, mut bytes) = (Vec::new(), Vec::new(), 0);
            while let Some(mut call) = calls
                .next_if(|_| batch.len() < 2 || (batch.len() < BATCH_CALLS && bytes < BATCH_BYTES))
            {
                signatures.insert(call.signature);
                // It is replayed at the boot's root, and gets one of its own only if it needs it.
                call.given
                    .state
                    .extend(self.boot.root.as_ref().map(|_| (Root::Project, Value::Null)));
                if let Some(reason) = evident_reason(&call) {
                    probed.refusals.push(reason.into());
                } else if let mut forms = forms(&call)
                    && let Some(last) = forms.last()
                {
                    bytes += forms[0].to_json().len();
                    tried.push((call.id(), Lineages::of(&call).classes()));
                    forms.extend(self.php.as_ref().map(|php| last.on_php(php)));
                    if let Some(outer) = self.outers.get((call.signature >> 32) as usize) {
                        forms
                            .iter_mut()
                            .for_each(|it| it.standing = Standing::Within(outer.clone()));
                    }
                    batch.push(forms);
                }
            }
            let (known, mut holding) = (seen.len(), Vec::new());
            was_fruitful = false;
            // A file that is missing may well end in a fatal error.
            let has_files = self.files.texts().next().is_some();
            let is_final =
                |_, it: &Verdict| !(departs(it) || (has_files && it.is(FailureKind::Crash)));
            let judged = self.first_of(worker, batch, is_final)?.into_iter().flatten();
            for ((observation, verdict), (id, classes)) in judged.zip(tried) {
                // A call that was copied as it ended is only a guess at its input.
                let is_guess = observation.outcome.gaps.contains(&Gap::Late) && departs(&verdict);
                // A carved call lacks the keys that only making a cache uses, and no check sees that.
                if observation.outcome.gaps.contains(&Gap::Pruned) && verdict.usage.makes_cache {
                    probed.makes_cache = true;
                    probed.failed.insert(id);
                    probed.classes.extend(classes);
                    continue;
                }
                match self.conclude(observation, verdict) {
                    Err(_) if is_guess => {}
                    Err(refusal) => {
                        probed.refusals.push(refusal);
                        probed.failed.insert(id);
                        probed.classes.extend(classes);
                    }
                    Ok(call) => {
                        probed.held.insert(id);
                        are_tidy &= call.is_tidy;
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
            for held in self.slim(worker, holding)? {
                let Holding { observation, points, usage, coverage, is_tidy } = held;
                let observation = observation.without_defaults(&usage).with_destructors(&usage);
                are_tidy &= is_tidy;
                if ids.insert(observation.id.clone()) {
                    let mut candidate = Candidate::new(&observation.arranged(), &points);
                    candidate.coverage = Some(coverage);
                    probed.candidates.push(candidate);
                }
            }
        }
        // They share forks, so one may have found what it would have left.
        probed.candidates.iter_mut().for_each(|it| it.is_tidy = are_tidy);
        Ok(probed)
    }
}

/// A flat observation that held, with what it ran and used.
struct Holding {
    observation: Observation,
    points: Vec<PlacedPoint>,
    usage: Usage,
    coverage: u64,
    is_tidy: bool,
}
