//! Decides the form in which an exact observation is stored: as it is, with stand-ins, or sealed.

mod proof;

use crate::reason::{Reason, Refusal};
use anyhow::Result;
use asis_observation::Observation;
use asis_privacy::substitute::{self, Found};
use asis_privacy::{Detector, Exposure, Part};
use asis_suite::Boot;
use asis_tracer::parallel;
use asis_tracer::redact::{Key, Matcher};
use asis_worker::{Progress, Project};
use proof::{Branches, Prover};
use std::collections::BTreeSet;
use std::sync::Mutex;

/// Sealed observations are searched in waves of this many. Each wave knows what the earlier ones found,
/// and so the result does not depend on the number of cores.
const WAVE: usize = 4;

/// Where an observation comes from, which says what in it may be private.
#[derive(Clone, Copy)]
pub enum Provenance<'a> {
    /// It was recorded, or a person wrote it.
    Traffic,
    /// It has today's outcome in the place of this stored observation's, whose id it keeps.
    Revision(&'a Observation),
}

pub struct Protector<'a> {
    detector: &'a Detector<'a>,
    project: &'a Project,
    boot: &'a Boot,
    pub(crate) exposure: Exposure,
    key: Option<Key>,
    /// The secrets that some sealed observation needs as they are. They are in the commit anyway, so no
    /// other observation is searched for a way without them.
    needed: BTreeSet<Vec<u8>>,
    /// What gave those away. Others of their kinds are tried apart.
    doubted: BTreeSet<Vec<u8>>,
}

struct Task {
    position: usize,
    exact: Observation,
    secrets: Found,
}

impl<'a> Protector<'a> {
    pub fn new(detector: &'a Detector<'a>, project: &'a Project, boot: &'a Boot) -> Result<Self> {
        let key = detector.privacy.stand_in_key()?;
        let (exposure, needed, doubted) =
            (Exposure::new(&project.root), BTreeSet::new(), BTreeSet::new());
        Ok(Self { detector, project, boot, exposure, key, needed, doubted })
    }

    /// Whether `stored` is what has become of the exact observation with this id.
    pub fn is_form_of(&self, stored: &Observation, id: &str) -> bool {
        stored.id == id || self.key.as_ref().is_some_and(|key| key.name(id) == stored.id)
    }

    /// For observations with made-up input: whether each is free of the secrets that the code has.
    pub fn are_clear(&self, observations: &[&Observation]) -> Result<Vec<bool>> {
        let Some(matcher) = self.matcher(observations.iter().copied())? else {
            return Ok(vec![true; observations.len()]);
        };
        let is_real = |(secret, part): (usize, Part)| {
            let secret = matcher.secret(secret);
            !secret.is_personal && (secret.is_declared || part != Part::Given)
        };
        Ok(observations
            .iter()
            .map(|it| !substitute::secrets(it, &matcher).into_iter().any(is_real))
            .collect())
    }

    fn matcher<'e>(
        &self,
        observations: impl Iterator<Item = &'e Observation>,
    ) -> Result<Option<Matcher>> {
        observations.for_each(|it| self.detector.learn(it));
        self.detector.matcher()
    }

    /// Each observation as it may be stored. All must hold as they are.
    pub fn protect(
        &mut self,
        observations: Vec<(Observation, Provenance)>,
        progress: &dyn Progress,
    ) -> Result<Vec<Result<Observation, Refusal>>> {
        let Some(matcher) = self.matcher(observations.iter().map(|it| &it.0))? else {
            return Ok(observations.into_iter().map(|it| Ok(it.0)).collect());
        };
        let (mut done, mut open, mut closed, mut sources) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (position, (exact, source)) in observations.into_iter().enumerate() {
            let mut secrets = substitute::secrets(&exact, &matcher);
            // An address that the code spells out is as public as the code.
            secrets.retain(|it, part| {
                let secret = matcher.secret(*it);
                !(secret.is_personal
                    && secret.is_declared
                    && *part != Part::Given
                    && !exact.is_request())
            });
            let is_closed = match source {
                Provenance::Traffic => self.exposure.must_be_sealed(&exact),
                Provenance::Revision(stored) => {
                    let cleared = substitute::secrets(stored, &matcher);
                    secrets.retain(|it, part| !cleared.contains_key(it) && *part != Part::Given);
                    stored.is_sealed()
                }
            };
            sources.push(source);
            done.push((!is_closed && secrets.is_empty()).then(|| Ok(exact.clone())));
            if done[position].is_none() {
                if is_closed { &mut closed } else { &mut open }.push(Task {
                    position,
                    exact,
                    secrets,
                });
            }
        }

        let named = |observation: Observation, position: usize, key: &Option<Key>| match (
            sources[position],
            key,
        ) {
            (Provenance::Traffic, Some(key)) => {
                Observation { id: key.name(&observation.id), ..observation }
            }
            _ => observation,
        };
        progress.start("Proving stand-ins", open.len());
        for (task, readable) in self.readable(&matcher, open, progress)? {
            match readable {
                Some(observation) => {
                    done[task.position] = Some(Ok(named(observation, task.position, &self.key)))
                }
                None => closed.push(task),
            }
        }

        if !self.detector.privacy.seals() {
            closed
                .drain(..)
                .for_each(|task| done[task.position] = Some(Err(Reason::Private.into())));
        }
        progress.start("Sealing", closed.len());
        let (requests, calls): (Vec<_>, Vec<_>) =
            closed.into_iter().partition(|it| it.exact.is_request());
        for (for_requests, tasks) in [(true, requests), (false, calls)] {
            for (position, observation) in self.seal(for_requests, &matcher, tasks, progress)? {
                done[position] = Some(Ok(named(observation, position, &self.key)));
            }
        }
        Ok(done.into_iter().map(|it| it.expect("each has had its turn")).collect())
    }

    fn seal(
        &mut self,
        for_requests: bool,
        matcher: &Matcher,
        tasks: Vec<Task>,
        progress: &dyn Progress,
    ) -> Result<Vec<(usize, Observation)>> {
        let (idle, mut sealed) = (Mutex::new(Vec::new()), Vec::new());
        let idle = || idle.lock().expect("no thread panics while it holds the lock");
        // A request's tape and body leave no room for another way, and watching it is slow.
        let (project, boot) = (self.project, self.boot);
        let new_prover = || Prover::new(project, boot, for_requests, !for_requests);
        for wave in tasks.chunks(WAVE) {
            let search = |task: &Task| {
                let mut prover = idle().pop().unwrap_or_else(new_prover);
                let found = self.search(&mut prover, matcher, task);
                idle().push(prover);
                progress.advance();
                found
            };
            for (task, (observation, needed)) in
                wave.iter().zip(parallel::map(wave.iter().collect(), search)?)
            {
                for secret in needed.into_iter().map(|it| matcher.secret(it)) {
                    self.needed.insert(secret.value.clone());
                    self.doubted.insert(secret.about.clone());
                }
                sealed.push((
                    task.position,
                    observation.sealed_under(self.detector.privacy.title(&task.exact, matcher)),
                ));
            }
        }
        Ok(sealed)
    }

    /// The observation with as many stand-ins as hold together, and the secrets that must stay.
    fn search(
        &self,
        prover: &mut Prover,
        matcher: &Matcher,
        task: &Task,
    ) -> Result<(Observation, Vec<usize>)> {
        let is_wanted = |it: &usize| {
            let secret = matcher.secret(*it);
            !secret.is_personal && !secret.is_computed && !self.needed.contains(&secret.value)
        };
        let wanted = task.secrets.keys().copied().filter(is_wanted);
        let (doubted, trusted): (Vec<_>, Vec<_>) =
            wanted.partition(|it| self.doubted.contains(&matcher.secret(*it).about));
        let mut groups = vec![doubted, trusted];
        groups.retain(|it| !it.is_empty());
        let branches =
            if groups.is_empty() { Branches::new() } else { prover.branches(&task.exact)? };

        let (mut best, mut replaced, mut needed) = (task.exact.clone(), Vec::new(), Vec::new());
        while let Some(mut group) = groups.pop() {
            let all = BTreeSet::from_iter(replaced.iter().chain(&group).copied());
            let replace = |observation: &Observation| {
                substitute::apply(observation, matcher, &|it| all.contains(&it)).0
            };
            let own = all.iter().copied().filter(|it| task.secrets[it] != Part::Given);
            let mut pinned = replace(&task.exact);
            substitute::pin(&mut pinned, matcher, own);
            match prover.prove(pinned, &branches, replace)? {
                Some(observation) => (best, _) = (observation, replaced.append(&mut group)),
                None if group.len() == 1 => needed.append(&mut group),
                None => groups.extend([group.split_off(group.len() / 2), group]),
            }
        }
        Ok((best, needed))
    }

    /// For each task, its observation with stand-ins for all its secrets, if that holds.
    fn readable(
        &self,
        matcher: &Matcher,
        tasks: Vec<Task>,
        progress: &dyn Progress,
    ) -> Result<Vec<(Task, Option<Observation>)>> {
        let prove = |provers: &mut [Prover; 2], task: Task| {
            let prover = &mut provers[usize::from(task.exact.is_request())];
            let is_own = |it| task.secrets.contains_key(&it);
            let replace =
                |observation: &Observation| substitute::apply(observation, matcher, &is_own).0;
            let branches = prover.branches(&task.exact)?;
            let proved = prover.prove(replace(&task.exact), &branches, replace)?;
            progress.advance();
            Ok((task, proved))
        };
        let provers = || Ok([false, true].map(|it| Prover::new(self.project, self.boot, it, true)));
        parallel::share(provers, tasks, prove)
    }
}
