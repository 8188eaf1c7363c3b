//! The observations on trial: those that still may become tests, and why the others may not.

use crate::carve::Outer;
use crate::phpunit::LEAST_TO_REVERSE;
use crate::probe::Probed;
use crate::protect::{Protector, Provenance};
use crate::reason::{Reason, Refusal};
use crate::select::{self, Budget, Candidate};
use crate::{TestRunner, elsewhere, order};
use anyhow::Result;
use asis_observation::{Fixtures, Observation, Standing};
use asis_suite::Boot;
use asis_tracer::parallel;
use asis_worker::{Progress, Project};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// After so many of a function's observations fail in a suite, no more of them are tried.
const UNSTABLE_LIMIT: usize = 3;
/// Requests are tested in parts of at least this size, side by side.
const REQUESTS_PER_RUN: usize = 10;

/// A function, an id, and why that observation is no test.
type Failed = (String, String, Refusal);

pub struct Trial<'a> {
    pub project: &'a Project,
    pub boot: &'a Boot,
    pub budget: Budget,
    /// Without it, only asis's own workers replay the tests.
    pub testing: Option<&'a TestRunner>,
    pub candidates: Vec<Candidate>,
    pub refusals: BTreeMap<String, Vec<Refusal>>,
    pub changed: Vec<Changed>,
}

/// A locked observation that no longer holds.
#[derive(Serialize)]
pub struct Changed {
    pub function: String,
    pub id: String,
    pub difference: String,
}

pub fn change(function: &str, id: &str, refusal: Refusal) -> Changed {
    let difference =
        if refusal.detail.is_empty() { refusal.reason.meaning().into() } else { refusal.detail };
    Changed { function: function.into(), id: id.into(), difference }
}

impl Trial<'_> {
    /// The outer observations that will be chosen unless they fail, and the calls that need no other to vouch for them.
    pub fn outers(&self) -> (Vec<Outer>, Vec<&Candidate>) {
        let chosen = select::choose(&self.candidates, self.budget);
        let chosen = || chosen.iter().map(|&it| &self.candidates[it]);
        let outers = chosen().filter(|it| it.is_outer()).map(|it| Outer::of(it, self.boot));
        let ids = BTreeSet::from_iter(chosen().filter(|it| it.is_outer()).map(|it| &it.first_id));
        let is_vouched = |it: &&Candidate| match &it.standing {
            _ if it.is_story => false,
            Standing::Within(id) => it.is_locked || ids.contains(id),
            Standing::Outer => true,
            Standing::Alone => it.is_locked,
        };
        let vouched = self.candidates.iter().filter(is_vouched);
        (outers.collect(), vouched.collect())
    }

    /// Takes in carved calls, but for those that are `locked` in some form.
    pub fn add(
        &mut self,
        mut carved: BTreeMap<String, Probed>,
        locked: &Fixtures,
        protector: &Protector,
    ) {
        for (name, probed) in &mut carved {
            let locked = locked.get(name).into_iter().flatten();
            let premises = BTreeSet::from_iter(locked.clone().map(Observation::premise));
            probed.candidates.retain(|it| {
                locked.clone().all(|stored| !protector.is_form_of(stored, &it.id))
                    && (premises.is_empty() || !premises.contains(&it.packed.unpack().premise()))
            });
        }
        // A twin that a driver called itself needs no other to vouch for it.
        self.candidates.retain(|old| {
            let Some(probed) = carved.get_mut(&old.function) else { return true };
            probed.candidates.retain(|new| new.id != old.id || !old.is_outer());
            old.is_locked || probed.candidates.iter().all(|new| new.id != old.id)
        });
        let held = BTreeSet::from_iter(
            self.candidates.iter().filter(|it| !it.is_story).map(|it| it.function.clone()),
        );
        for (name, probed) in carved {
            // Which calls are carved is asis's own choice, so their failures matter only where nothing holds.
            let has_none = probed.candidates.is_empty() && !held.contains(&name);
            self.candidates.extend(probed.candidates);
            self.refusals
                .entry(name)
                .or_default()
                .splice(0..0, probed.refusals.into_iter().filter(|_| has_none));
        }
    }

    /// Chooses, and chooses again without those that fail as part of a suite. Returns the new observations.
    pub fn choose(
        &mut self,
        protector: &mut Protector,
        progress: &dyn Progress,
    ) -> Result<Fixtures> {
        let (mut anchored, mut tested) = (BTreeSet::new(), BTreeSet::new());
        loop {
            let chosen = select::choose(&self.candidates, self.budget);
            if self.protect(&chosen, protector, progress)? {
                continue;
            }
            let due = self.candidates.iter_mut().enumerate().filter(|(index, it)| {
                let is_new_call = !it.is_locked && !it.is_request && !it.is_sealed;
                is_new_call && chosen.binary_search(index).is_ok() && anchored.insert(it.id.clone())
            });
            elsewhere::anchor(self.project, self.boot, due.map(|it| it.1).collect(), progress)?;
            let chosen: Vec<&Candidate> =
                chosen.into_iter().map(|index| &self.candidates[index]).collect();
            if chosen.iter().all(|candidate| candidate.is_locked) {
                return Ok(Fixtures::new());
            }
            let failures = self.failures_in_suite(&chosen, &mut tested, progress)?;
            if failures.is_empty() {
                return Ok(fixtures_of(chosen.iter().copied().filter(|it| !it.is_locked), &chosen));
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
        let observations = due.iter().map(|&it| &self.candidates[it]);
        let observations =
            observations.map(|it| (it.packed.unpack(), Provenance::Traffic(it.coverage)));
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

    /// Runs those of the `chosen` that are not `tested` yet, with all calls that could mislead them or be misled.
    fn failures_in_suite(
        &self,
        chosen: &[&Candidate],
        tested: &mut BTreeSet<String>,
        progress: &dyn Progress,
    ) -> Result<Vec<Failed>> {
        let is_new = |it: &&Candidate| !tested.contains(&it.id);
        let (requests, calls): (Vec<_>, Vec<_>) = chosen.iter().partition(|it| it.is_request);
        let requests = Vec::from_iter(requests.into_iter().filter(is_new));
        let new = Vec::from_iter(calls.iter().copied().filter(is_new));
        let calls = match new.iter().all(|it| it.is_tidy) {
            _ if new.is_empty() => new,
            true => calls.into_iter().filter(|it| is_new(it) || !it.is_tidy).collect(),
            false => calls,
        };
        // The test runner tries both orders of a large suite, but cannot name a call that ends its process.
        let is_reversed = self.testing.is_some() && calls.len() >= LEAST_TO_REVERSE;
        let early = if is_reversed { Vec::new() } else { self.disorder(&calls, progress)? };
        if !early.is_empty() {
            return Ok(early);
        }
        match self.run_tests(&calls, &requests, progress) {
            Err(error) if is_reversed => {
                Some(self.disorder(&calls, progress)?).filter(|it| !it.is_empty()).ok_or(error)
            }
            failures => {
                tested.extend(calls.iter().chain(&requests).map(|it| it.id.clone()));
                failures
            }
        }
    }

    fn disorder(&self, calls: &[&Candidate], progress: &dyn Progress) -> Result<Vec<Failed>> {
        progress.start("Replaying in other orders", 0);
        let failures = order::failures(self.project, self.boot, calls.iter().map(|it| &it.packed))?;
        let name = |(at, why): (usize, _)| (calls[at].function.clone(), calls[at].id.clone(), why);
        Ok(failures.into_iter().map(name).collect())
    }

    fn run_tests(
        &self,
        calls: &[&Candidate],
        requests: &[&Candidate],
        progress: &dyn Progress,
    ) -> Result<Vec<Failed>> {
        let Some(runner) = self.testing else { return Ok(Vec::new()) };
        let share = requests.len().div_ceil(parallel::cores()).max(REQUESTS_PER_RUN);
        let parts = Vec::from_iter(requests.chunks(share));
        progress.start("Running the tests", 1 + parts.len());
        let (project, boot) = (self.project, self.boot);
        let run = |part: &[&Candidate]| {
            let failures = runner.failures(project, boot, &fixtures_of(part.iter().copied(), &[]));
            progress.advance();
            failures
        };
        let of_calls = if calls.is_empty() { Vec::new() } else { run(calls)? };
        Ok(of_calls.into_iter().chain(parallel::map(parts, run)?.into_iter().flatten()).collect())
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
            // A driver's calls compare no private state, and nothing else would show what they do.
            let is_of_driver = |it: &Candidate| it.is_outer() && (it.is_story || !it.is_request);
            self.candidates
                .retain(|it| it.function != function || it.is_locked || is_of_driver(it));
        }
    }
}

/// Each inner call names its outer observation as that is stored, if it is among `all`.
fn fixtures_of<'a>(
    candidates: impl Iterator<Item = &'a Candidate>,
    all: &[&Candidate],
) -> Fixtures {
    let outers = all.iter().filter(|it| it.is_outer());
    let ids = HashMap::<_, _>::from_iter(outers.map(|it| (&it.first_id, &it.id)));
    let mut fixtures = Fixtures::new();
    for candidate in candidates {
        let standing = match &candidate.standing {
            Standing::Within(id) => {
                ids.get(id).map(|it| Standing::Within((*it).clone())).unwrap_or_default()
            }
            other => other.clone(),
        };
        let observation = Observation { standing, ..candidate.packed.unpack() };
        fixtures.entry(candidate.function.clone()).or_default().push(observation);
    }
    fixtures
}
