//! Decides the form in which an exact observation is stored: as it is, with stand-ins, or sealed.

mod proof;
mod sealer;

use crate::reason::{Reason, Refusal};
use anyhow::Result;
use asis_observation::Observation;
use asis_privacy::substitute::{self, Found};
use asis_privacy::{Detector, Exposure, Part};
use asis_suite::Boot;
use asis_tracer::parallel;
use asis_tracer::redact::{Key, Matcher};
use asis_worker::{Progress, Project};
use proof::{Exact, Prover};
use sealer::Sealer;

/// Where an observation comes from, which says what in it may be private.
#[derive(Clone, Copy)]
pub enum Provenance<'a> {
    /// It was recorded, or a person wrote it. With the digest of its coverage, if that is known.
    Traffic(Option<u64>),
    /// It has today's outcome in the place of this stored observation's, whose id it keeps.
    Revision(&'a Observation),
}

pub struct Protector<'a> {
    detector: &'a Detector<'a>,
    project: &'a Project,
    boot: &'a Boot,
    pub(crate) exposure: Exposure,
    key: Option<Key>,
    sealer: Sealer,
}

struct Task {
    position: usize,
    exact: Observation,
    secrets: Found,
    coverage: Option<u64>,
}

impl<'a> Protector<'a> {
    pub fn new(detector: &'a Detector<'a>, project: &'a Project, boot: &'a Boot) -> Result<Self> {
        let key = detector.privacy.stand_in_key()?;
        let (exposure, sealer) = (Exposure::new(&project.root), Sealer::default());
        Ok(Self { detector, project, boot, exposure, key, sealer })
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
            let (is_closed, coverage) = match source {
                Provenance::Traffic(coverage) => (self.exposure.must_be_sealed(&exact), coverage),
                Provenance::Revision(stored) => {
                    let cleared = substitute::secrets(stored, &matcher);
                    secrets.retain(|it, part| !cleared.contains_key(it) && *part != Part::Given);
                    (stored.is_sealed(), None)
                }
            };
            sources.push(source);
            done.push((!is_closed && secrets.is_empty()).then(|| Ok(exact.clone())));
            if done[position].is_none() {
                if is_closed { &mut closed } else { &mut open }.push(Task {
                    position,
                    exact,
                    secrets,
                    coverage,
                });
            }
        }

        let named = |observation: Observation, position: usize, key: &Option<Key>| match (
            sources[position],
            key,
        ) {
            (Provenance::Traffic(_), Some(key)) => {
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
        // What many need, such as a session's secrets, is found soonest where there are few others.
        closed.sort_by_key(|it| it.secrets.len());
        let (requests, calls): (Vec<_>, Vec<_>) =
            closed.into_iter().partition(|it| it.exact.is_request());
        for (for_requests, tasks) in [(true, requests), (false, calls)] {
            let new_prover = || match for_requests {
                true => Prover::for_sealed_requests(self.project, self.boot),
                false => Prover::new(self.project, self.boot, false),
            };
            let forms = self.sealer.forms(&tasks, &matcher, new_prover, progress)?;
            for (Task { position, exact, .. }, form) in tasks.into_iter().zip(forms) {
                let sealed = form.sealed_under(self.detector.privacy.title(&exact, &matcher));
                done[position] = Some(Ok(named(sealed, position, &self.key)));
            }
        }
        Ok(done.into_iter().map(|it| it.expect("each has had its turn")).collect())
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
            let mut exact = Exact::new(&task.exact, task.coverage);
            let proved = prover.prove(replace(&task.exact), &mut exact, replace)?;
            progress.advance();
            Ok((task, proved))
        };
        let provers = || Ok([false, true].map(|it| Prover::new(self.project, self.boot, it)));
        parallel::share(provers, tasks, prove)
    }
}
