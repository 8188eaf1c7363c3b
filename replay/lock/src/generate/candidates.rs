//! The observations on trial: those that still may become tests, and why the others may not.

use super::{Changed, FunctionReport, GenerateReport, Options};
use crate::boot::Booted;
use crate::corpus::Corpus;
use crate::files::Files;
use crate::points::PointMap;
use crate::probe::{Probed, Prober};
use crate::protect::{Protector, Provenance};
use crate::reason::{Reason, Refusal};
use crate::select::{self, Budget, Candidate};
use crate::{FailedReplay, carve, elsewhere, order, requests};
use anyhow::Result;
use asis_observation::{Fixtures, Observation, Text};
use asis_suite::Boot;
use asis_tracer::model::LoadCause;
use asis_tracer::parallel;
use asis_worker::{Failure, FailureKind, Progress, Project, Setup, Worker};
use std::collections::{BTreeMap, BTreeSet};

/// After so many of a function's observations fail in a suite, no more of them are tried.
const UNSTABLE_LIMIT: usize = 3;
/// A large suite is run in parts of these sizes, side by side.
const CALLS_PER_RUN: usize = 1000;
const REQUESTS_PER_RUN: usize = 10;

pub struct Candidates<'a> {
    project: &'a Project,
    boot: &'a Boot,
    corpus: &'a Corpus,
    options: &'a Options,
    candidates: Vec<Candidate>,
    refusals: BTreeMap<String, Vec<Refusal>>,
    /// Those among the names above that are entry scripts.
    scripts: BTreeSet<String>,
    changed: Vec<Changed>,
    failed_requests: Vec<FailedReplay>,
    requests_tried: usize,
}

fn change(function: &str, id: &str, refusal: Refusal) -> Changed {
    let difference =
        if refusal.detail.is_empty() { refusal.reason.meaning().into() } else { refusal.detail };
    Changed { function: function.into(), id: id.into(), difference }
}

/// Puts a function's locked observations among its candidates, and returns those that no longer hold.
fn add_locked(
    candidates: &mut Vec<Candidate>,
    observations: &[Observation],
    protector: &Protector,
    check: impl FnOnce(&[&Observation]) -> Result<Vec<Result<Candidate, Failure>>>,
) -> Result<Vec<Changed>> {
    let mut unmatched = Vec::new();
    for observation in observations {
        let packed = observation.pack();
        match candidates.iter_mut().find(|candidate| candidate.packed == packed) {
            Some(twin) => twin.is_locked = true,
            None => unmatched.push(observation),
        }
    }
    // An observation that was accepted or renamed has kept its id, so its twin has another.
    let premises: BTreeSet<u64> =
        unmatched.iter().map(|observation| observation.premise()).collect();
    let is_new = |it: &Candidate| {
        unmatched.iter().all(|observation| !protector.is_form_of(observation, &it.id))
            && (premises.is_empty() || !premises.contains(&it.packed.unpack().premise()))
    };
    let twins = Vec::from_iter(candidates.extract_if(.., |it| !it.is_locked && !is_new(it)));
    let (mut changed, mut may_grow) = (Vec::new(), true);
    for (observation, result) in unmatched.iter().zip(check(&unmatched)?) {
        match result {
            Ok(mut candidate) => {
                candidate.is_locked = true;
                twins
                    .iter()
                    .filter(|it| protector.is_form_of(observation, &it.id))
                    .for_each(|it| candidate.stand_for(it));
                candidates.push(candidate);
            }
            Err(failure) => {
                // New observations of a function that has changed would lock that change unreviewed.
                // Where the tape has no answer, though, a new recording is the only way on.
                may_grow &=
                    matches!(failure.kind, FailureKind::OutsideCall | FailureKind::LeftTape);
                changed.push(change(observation.function(), &observation.id, failure.into()));
            }
        }
    }
    candidates.retain(|candidate| candidate.is_locked || may_grow);
    Ok(changed)
}

impl<'a> Candidates<'a> {
    /// Runs every locked observation, and enough of the recorded ones, each on its own.
    pub fn probe(
        project: &'a Project,
        booted: &'a Booted,
        files: &'a Files<'a>,
        locked: &Fixtures,
        protector: &Protector,
        options: &'a Options,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let corpus = files.corpus;
        let map = PointMap::new(&project.root, corpus);
        let (for_calls, for_requests) =
            (Setup::for_calls(&booted.boot), Setup::for_requests(&booted.boot));
        let prober =
            Prober { project, boot: &booted.boot, map: &map, files, php: requests::php_of(corpus) };
        let (scripts, functions): (Vec<_>, Vec<_>) =
            locked.keys().partition(|name| locked[*name][0].is_request());
        let wanted = corpus.functions.iter().filter(|(name, it)| {
            options.wants(name) && !files.is_replaced(&Text::display(&it.function.file))
        });
        let wanted = wanted.map(|(name, _)| name);
        let names: Vec<&String> =
            wanted.chain(functions).collect::<BTreeSet<_>>().into_iter().collect();
        progress.start("Replaying", names.len());
        let examine = |worker: &mut Worker, name: &String| {
            let recorded = corpus.functions.get(name).filter(|it| it.is_public());
            let mut probed = match (recorded, booted.undefined.get(name)) {
                (Some(_), Some(refusal)) => {
                    Probed { refusals: vec![refusal.clone()], ..Probed::default() }
                }
                (Some(recorded), None) => prober.recorded(worker, recorded)?,
                (None, _) => Probed::default(),
            };
            let is_rare = probed.is_whole && probed.candidates.len() <= options.tests_per_function;
            probed.candidates.iter_mut().for_each(|candidate| candidate.is_rare = is_rare);
            progress.advance();
            Ok((name.clone(), probed))
        };
        let results = project.share(&for_calls, names, examine)?;
        let mut probed: BTreeMap<String, Probed> = results.into_iter().collect();

        let wanted = corpus.scripts.iter().filter(|(name, _)| options.wants(name));
        let mut served =
            requests::probe(project, &booted.boot, &map, files, wanted.collect(), progress)?;
        let is_wanted = |name: &str| options.wants(name) && !booted.undefined.contains_key(name);
        carve::add(&prober, &served, &mut probed, is_wanted, &options.carving, progress)?;
        scripts.into_iter().for_each(|name| _ = served.probed.entry(name.clone()).or_default());

        let hold = |worker: &mut Worker, (name, probed): (&String, &mut Probed)| {
            add_locked(&mut probed.candidates, &locked[name], protector, |observations| {
                match observations.first() {
                    Some(first) if first.is_request() => {
                        requests::locked(worker, &map, observations)
                    }
                    _ => prober.locked(worker, observations),
                }
            })
        };
        let mut changed = Vec::new();
        for (setup, probed) in [(&for_calls, &mut probed), (&for_requests, &mut served.probed)] {
            let jobs = probed.iter_mut().filter(|(name, _)| locked.contains_key(*name)).collect();
            changed.extend(project.share(setup, jobs, hold)?.into_iter().flatten());
        }

        let (candidates, refusals, scripts) =
            (Vec::new(), BTreeMap::new(), served.probed.keys().cloned().collect());
        let mut all = Self {
            project,
            boot: &booted.boot,
            corpus,
            options,
            candidates,
            refusals,
            scripts,
            changed,
            failed_requests: served.failed_requests,
            requests_tried: served.tried,
        };
        for (name, probed) in probed.into_iter().chain(served.probed) {
            all.candidates.extend(probed.candidates);
            all.refusals.insert(name, probed.refusals);
        }
        Ok(all)
    }

    /// Chooses, and chooses again without those that fail as part of a suite. Returns the new observations.
    pub fn choose(
        &mut self,
        protector: &mut Protector,
        progress: &dyn Progress,
    ) -> Result<Fixtures> {
        let budget = Budget {
            tests_per_function: self.options.tests_per_function,
            bytes: self.options.max_fixture_bytes,
        };
        // What tests do to each other shows in the other orders, so each is run as a test only once.
        let mut tested = BTreeSet::new();
        loop {
            let chosen = select::choose(&self.candidates, budget);
            let due = self.candidates.iter_mut().enumerate().filter(|(index, it)| {
                let is_new_call = !it.is_locked && !it.is_request && !it.is_protected;
                is_new_call && chosen.contains(index)
            });
            elsewhere::anchor(self.project, self.boot, due.map(|it| it.1).collect(), progress)?;
            if self.protect(&chosen, protector, progress)? {
                continue;
            }
            let chosen: Vec<&Candidate> =
                chosen.into_iter().map(|index| &self.candidates[index]).collect();
            if chosen.iter().all(|candidate| candidate.is_locked) {
                return Ok(Fixtures::new());
            }
            progress.start("Replaying in other orders", 0);
            let calls: Vec<&Candidate> =
                chosen.iter().copied().filter(|it| !it.is_request).collect();
            let packed = calls.iter().map(|candidate| &candidate.packed);
            let failures = order::failures(self.project, self.boot, packed)?.into_iter();
            let mut failures: Vec<_> = failures
                .map(|(index, why)| (calls[index].function.clone(), calls[index].id.clone(), why))
                .collect();
            if failures.is_empty() {
                let due = chosen.iter().copied().filter(|it| tested.insert(it.id.clone()));
                failures = self.run_tests(due, progress)?;
            }
            if failures.is_empty() {
                return Ok(fixtures_of(
                    chosen.into_iter().filter(|candidate| !candidate.is_locked),
                ));
            }
            failures.into_iter().for_each(|(function, id, why)| self.dismiss(&function, &id, why));
        }
    }

    /// Puts the chosen candidates that are still exact in the form in which they may be stored.
    /// Returns whether there were any, since the choice may then be another.
    fn protect(
        &mut self,
        chosen: &[usize],
        protector: &mut Protector,
        progress: &dyn Progress,
    ) -> Result<bool> {
        let is_due =
            |it: &usize| !self.candidates[*it].is_locked && !self.candidates[*it].is_protected;
        let due = Vec::from_iter(chosen.iter().copied().filter(is_due));
        if due.is_empty() {
            return Ok(false);
        }
        let observations =
            due.iter().map(|it| (self.candidates[*it].packed.unpack(), Provenance::Traffic));
        let protected = protector.protect(observations.collect(), progress)?;
        for (index, protected) in due.into_iter().zip(protected).rev() {
            match protected {
                Ok(observation) => self.candidates[index].protect(&observation),
                Err(why) => self
                    .refusals
                    .entry(self.candidates.remove(index).function)
                    .or_default()
                    .push(why),
            }
        }
        Ok(true)
    }

    fn run_tests<'c>(
        &self,
        chosen: impl Iterator<Item = &'c Candidate>,
        progress: &dyn Progress,
    ) -> Result<Vec<(String, String, Refusal)>> {
        let (requests, calls): (Vec<_>, Vec<_>) = chosen.partition(|it| it.is_request);
        let parts =
            Vec::from_iter(calls.chunks(CALLS_PER_RUN).chain(requests.chunks(REQUESTS_PER_RUN)));
        progress.start("Running the tests", parts.len());
        let (runner, project, boot) = (&self.options.testing, self.project, self.boot);
        let run = |part: &[&Candidate]| {
            let failures = runner.failures(project, boot, &fixtures_of(part.iter().copied()));
            progress.advance();
            failures
        };
        Ok(parallel::map(parts, run)?.into_iter().flatten().collect())
    }

    fn dismiss(&mut self, function: &str, id: &str, why: Refusal) {
        let Some(index) =
            self.candidates.iter().position(|it| it.function == function && it.id == id)
        else {
            return;
        };
        if self.candidates.remove(index).is_locked {
            return self.changed.push(change(function, id, why));
        }
        let refusals = self.refusals.entry(function.into()).or_default();
        refusals.push(why);
        if refusals.iter().filter(|refusal| refusal.reason == Reason::Unstable).count()
            >= UNSTABLE_LIMIT
        {
            self.candidates.retain(|it| it.function != function || it.is_locked);
        }
    }

    pub fn report(self, fixtures: &Fixtures, report: &mut GenerateReport) {
        let held: BTreeSet<&str> =
            self.candidates.iter().map(|candidate| candidate.function.as_str()).collect();
        let describe = |(name, refusals): (&String, &Vec<Refusal>)| {
            let tests = fixtures.get(name).map_or(0, Vec::len);
            FunctionReport::new(
                name,
                tests,
                self.corpus.functions.get(name).or(self.corpus.scripts.get(name)),
                refusals,
                held.contains(name.as_str()),
                self.corpus.sources.iter().any(|it| it.cause == LoadCause::WebEntry),
            )
        };
        (report.requests, report.functions) =
            self.refusals.iter().map(describe).partition(|it| self.scripts.contains(&it.name));
        report.changed = self.changed;
        (report.failed_requests, report.requests_tried) =
            (self.failed_requests, self.requests_tried);
    }
}

fn fixtures_of<'a>(candidates: impl Iterator<Item = &'a Candidate>) -> Fixtures {
    let mut fixtures = Fixtures::new();
    for candidate in candidates {
        fixtures.entry(candidate.function.clone()).or_default().push(candidate.packed.unpack());
    }
    fixtures
}
