//! Finds the observations that may become tests: the locked ones, and those of the recordings that hold.

use super::{FunctionReport, GenerateReport, Options};
use crate::boot::Booted;
use crate::carve::{self, Carver};
use crate::corpus::Corpus;
use crate::files::Files;
use crate::points::PointMap;
use crate::probe::{Probed, Prober};
use crate::protect::Protector;
use crate::reason::{Reason, Refusal};
use crate::select::{Budget, Candidate};
use crate::stories::vouching;
use crate::trial::{Changed, Trial, change};
use crate::{FailedReplay, requests, stories};
use anyhow::Result;
use asis_observation::{Fixtures, Observation, Standing, Text};
use asis_tracer::model::LoadCause;
use asis_worker::{Failure, FailureKind, Progress, Project, Setup, Worker};
use std::collections::{BTreeMap, BTreeSet};

pub struct Candidates<'a> {
    pub trial: Trial<'a>,
    corpus: &'a Corpus,
    /// Those among the names of the refusals that are entry scripts.
    scripts: BTreeSet<String>,
    failed_requests: Vec<FailedReplay>,
    requests_tried: usize,
    /// The drivers whose calls are among the candidates.
    pub drivers: BTreeSet<String>,
    failed_drivers: BTreeMap<String, Refusal>,
}

/// Adds the stories of the drivers' runs to the candidates of their functions and scripts.
fn add_stories(
    prober: &Prober,
    runs: &[stories::Run],
    [functions, scripts]: [&mut BTreeMap<String, Probed>; 2],
    (locked, protector): (&Fixtures, &Protector),
    options: &Options,
    progress: &dyn Progress,
) -> Result<()> {
    let recorded = &prober.files.corpus.functions;
    let differs = |it: &Probed| it.refusals.iter().any(|it| it.reason == Reason::Differs);
    let is_stale = |name: &&String| stories::contradicts(runs, name, &recorded[*name]);
    let suspects =
        functions.iter().filter(|(name, it)| differs(it) && recorded.contains_key(*name));
    let stale = BTreeSet::from_iter(suspects.map(|it| it.0).filter(is_stale).cloned());
    let mut parts = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        let is_sound = |part: &stories::Part| {
            part.iter().all(|&it| !stale.contains(run.step(it).callee.as_str()))
        };
        parts.extend(run.components().into_iter().filter(is_sound).map(|part| (index, part)));
    }
    let mut others = functions.values().chain(scripts.values()).flat_map(|it| &it.candidates);
    let options = stories::Options {
        bytes: options.max_fixture_bytes / stories::SHARE,
        tests_per_function: options.tests_per_function,
        is_wanted: &|name| options.wants(name),
        is_plain: others.all(|it| !it.needs_extension),
        locked: locked.values().flatten().filter(|it| it.is_outer()).collect(),
        is_form_of: &|stored, id| protector.is_form_of(stored, id),
    };
    let stories::Stories { mut candidates, lost, unkept } =
        stories::candidates(prober, runs, parts, &options, progress)?;
    for told in candidates.iter_mut().filter(|it| it.standing == Standing::Outer) {
        let Some(probed) = functions.get_mut(&told.function) else { continue };
        let twin = probed.candidates.iter().position(|it| it.id == told.id);
        let twin =
            twin.or_else(|| probed.candidates.iter().position(|it| vouching::is_twin(it, told)));
        if let Some(twin) = twin {
            *told = probed.candidates.remove(twin);
            told.standing = Standing::Outer;
        }
    }
    let [lost, unkept] = [lost, unkept].map(|it| prober.map.of_request(&it).1);
    let are_all = stale.is_empty() && vouching::are_all(runs, prober.files.corpus);
    let told = Vec::from_iter(
        candidates
            .iter()
            .filter(|_| are_all)
            .map(|it| (it, it.packed.unpack().step_prints().into_iter().collect())),
    );
    for (name, probed) in functions.iter_mut() {
        let name = prober.map.first_name(name);
        match (lost.contains_key(name), unkept.contains_key(name)) {
            (true, _) => probed.candidates.iter_mut().for_each(|it| it.may_be_sole = true),
            (false, false) if are_all => {
                probed.candidates.iter_mut().for_each(|it| vouching::link(it, &told))
            }
            _ => {}
        }
    }
    for candidate in candidates {
        let all = if candidate.is_request { &mut *scripts } else { &mut *functions };
        let probed = all.entry(candidate.function.clone()).or_default();
        probed.absorb(Probed { candidates: vec![candidate], ..Probed::default() });
    }
    Ok(())
}

/// Puts a function's locked observations among its candidates, and returns those that no longer hold, and
/// whether it may get new ones.
fn add_locked(
    candidates: &mut Vec<Candidate>,
    observations: &[Observation],
    protector: &Protector,
    check: impl FnOnce(&[&Observation]) -> Result<Vec<Result<Candidate, Failure>>>,
) -> Result<(Vec<Changed>, bool)> {
    let mut unmatched = Vec::new();
    for observation in observations {
        let packed = Observation { standing: Standing::Alone, ..observation.clone() }.pack();
        match candidates.iter_mut().find(|candidate| candidate.packed == packed) {
            Some(twin) => (twin.is_locked, twin.standing) = (true, observation.standing.clone()),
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
    Ok((changed, may_grow))
}

impl<'a> Candidates<'a> {
    /// Runs every locked observation, and enough of the recorded ones, each on its own.
    pub fn probe(
        project: &'a Project,
        booted: &'a Booted,
        files: &'a Files<'a>,
        locked: &Fixtures,
        protector: &mut Protector,
        options: &'a Options,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let corpus = files.corpus;
        let map = PointMap::new(&project.root, corpus);
        let (for_calls, for_requests) =
            (Setup::for_calls(&booted.boot), Setup::for_requests(&booted.boot));
        let (boot, php) = (&booted.boot, requests::php_of(corpus));
        let prober = Prober { project, boot, map: &map, files, php, outers: &[] };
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
            let probed = match (recorded, booted.undefined.get(name)) {
                (Some(_), Some(refusal)) => {
                    Probed { refusals: vec![refusal.clone()], ..Probed::default() }
                }
                (Some(recorded), None) => prober.recorded(worker, recorded)?,
                (None, _) => Probed::default(),
            };
            progress.advance();
            Ok((name.clone(), probed))
        };
        let results = project.share(&for_calls, names, examine)?;
        let mut probed: BTreeMap<String, Probed> = results.into_iter().collect();

        let wanted = corpus.scripts.iter().filter(|(name, _)| options.wants(name));
        let mut served =
            requests::probe(project, &booted.boot, &map, files, wanted.collect(), progress)?;
        let runs = stories::replay(&prober, progress)?;
        runs.held.iter().for_each(|it| protector.exposure.learn_driver(&it.recorded));
        let (all, protector) = ([&mut probed, &mut served.probed], &*protector);
        add_stories(&prober, &runs.held, all, (locked, protector), options, progress)?;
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
        let (mut changed, mut stuck) = (Vec::new(), BTreeSet::new());
        for (setup, probed) in [(&for_calls, &mut probed), (&for_requests, &mut served.probed)] {
            let jobs = probed.iter_mut().filter(|(name, _)| locked.contains_key(*name)).collect();
            for (more, may_grow) in project.share(setup, jobs, hold)? {
                stuck.extend(more.first().filter(|_| !may_grow).map(|it| it.function.clone()));
                changed.extend(more);
            }
        }

        let budget = Budget {
            tests_per_function: options.tests_per_function,
            bytes: options.max_fixture_bytes,
        };
        let (scripts, testing) = (served.probed.keys().cloned().collect(), Some(&options.testing));
        let (candidates, refusals) = Default::default();
        let mut trial = Trial { project, boot, budget, testing, candidates, refusals, changed };
        for (name, probed) in probed.into_iter().chain(served.probed) {
            trial.candidates.extend(probed.candidates);
            trial.refusals.insert(name, probed.refusals);
        }
        let is_wanted = |name: &str| {
            trial.refusals.contains_key(name)
                && options.wants(name)
                && !booted.undefined.contains_key(name)
                && !stuck.contains(name)
        };
        let (outers, vouched) = trial.outers();
        let mut carver = Carver::new(project, &options.carving, &outers);
        // What was recorded of a small program mostly leaves nothing to carve.
        let told = Vec::from_iter(
            runs.held.iter().map(|it| it.coverage(&Vec::from_iter(0..it.steps.len()))),
        );
        let reached = map.of_request(&told.iter().collect()).1;
        let has_requests = trial.candidates.iter().any(|it| it.is_request && !it.is_story);
        let has_locked =
            locked.values().flatten().any(Observation::is_outer) && !corpus.functions.is_empty();
        if has_requests
            || has_locked
            || reached.keys().copied().any(carve::lacks(
                &reached,
                vouched.iter().copied(),
                is_wanted,
            ))
        {
            carver.survey(boot, None, progress)?;
        }
        let carved = carver.candidates(&prober, &vouched, is_wanted, progress)?;
        trial.add(carved, locked, protector);
        Ok(Self {
            trial,
            corpus,
            scripts,
            failed_requests: served.failed_requests,
            requests_tried: served.tried,
            drivers: runs.held.into_iter().map(|it| it.script).collect(),
            failed_drivers: runs.refusals,
        })
    }

    pub fn report(self, fixtures: &Fixtures, report: &mut GenerateReport) {
        let held: BTreeSet<&str> =
            self.trial.candidates.iter().map(|candidate| candidate.function.as_str()).collect();
        let describe = |(name, refusals): (&String, &Vec<Refusal>)| {
            let tests = fixtures.get(name).map_or(&[][..], Vec::as_slice);
            FunctionReport::new(
                name,
                tests,
                self.corpus.functions.get(name).or(self.corpus.scripts.get(name)),
                refusals,
                held.contains(name.as_str()),
                self.corpus.sources.iter().any(|it| it.cause == LoadCause::WebEntry),
            )
        };
        (report.requests, report.functions) = self
            .trial
            .refusals
            .iter()
            .map(describe)
            .partition(|it| self.scripts.contains(&it.name));
        report.changed = self.trial.changed;
        report.failed_drivers = self
            .failed_drivers
            .into_iter()
            .map(|(name, why)| FunctionReport::new(&name, &[], None, &[why], false, false))
            .collect();
        (report.failed_requests, report.requests_tried) =
            (self.failed_requests, self.requests_tried);
    }
}
