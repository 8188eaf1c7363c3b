//! Decides the form in which an exact observation is stored: as it is, with stand-ins, or sealed.

use super::Detector;
use super::exposure::Exposure;
use super::proof::{Branches, Prover};
use super::substitute::Found;
use super::values::Part;
use crate::Progress;
use crate::fixture::Entry;
use crate::reason::{Reason, Refusal};
use crate::rerun::{Runner, Watch};
use crate::verify::boot::Plan;
use crate::verify::{Lab, share};
use anyhow::Result;
use asis_tracer::redact::{Key, Matcher};
use std::collections::BTreeSet;
use std::sync::Mutex;

/// Sealed entries are searched in waves of this many. Each wave knows what the earlier ones found,
/// and so the result does not depend on the number of cores.
const WAVE: usize = 4;

/// Where an entry comes from, which says what in it may be private.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// It was recorded, or a person wrote it.
    Traffic,
    /// It has today's outcome in the place of this stored entry's, whose id it keeps.
    Revision(&'a Entry),
}

pub struct Gate<'a> {
    detector: &'a Detector<'a>,
    lab: &'a Lab<'a>,
    plan: &'a Plan,
    exposure: Exposure,
    key: Option<Key>,
    /// The secrets that some sealed entry needs as they are. They are in the commit anyway, so no
    /// other entry is searched for a way without them.
    needed: BTreeSet<Vec<u8>>,
    /// What gave those away. Others of their kinds are tried apart.
    doubted: BTreeSet<Vec<u8>>,
}

struct Job {
    position: usize,
    exact: Entry,
    secrets: Found,
}

impl<'a> Gate<'a> {
    pub(crate) fn new(
        detector: &'a Detector<'a>,
        lab: &'a Lab<'a>,
        plan: &'a Plan,
    ) -> Result<Self> {
        let privacy = detector.privacy;
        let key = privacy.choices.policy.as_ref().map(|_| privacy.key()).transpose()?;
        let (exposure, needed, doubted) =
            (Exposure::new(lab.root), BTreeSet::new(), BTreeSet::new());
        Ok(Self { detector, lab, plan, exposure, key, needed, doubted })
    }

    /// Whether `stored` is what has become of the exact entry with this id.
    pub fn is_form_of(&self, stored: &Entry, id: &str) -> bool {
        stored.id() == id || self.key.as_ref().is_some_and(|key| key.name(id) == stored.id())
    }

    /// For entries with made-up input: whether each is free of the secrets that the code has.
    pub fn are_clear(&self, entries: &[&Entry]) -> Result<Vec<bool>> {
        let Some(matcher) = self.matcher(entries.iter().copied())? else {
            return Ok(vec![true; entries.len()]);
        };
        let is_real = |(secret, part): (usize, Part)| {
            let secret = matcher.secret(secret);
            !secret.is_personal && (secret.is_declared || part != Part::Given)
        };
        Ok(entries.iter().map(|it| !it.secrets(&matcher).into_iter().any(is_real)).collect())
    }

    fn matcher<'e>(&self, entries: impl Iterator<Item = &'e Entry>) -> Result<Option<Matcher>> {
        if let Some(mut secrets) = self.detector.secrets() {
            entries.for_each(|it| secrets.learn_value(it.function().as_bytes(), &it.data()));
        }
        self.detector.matcher()
    }

    /// Each entry as it may be stored. All must hold as they are.
    pub fn protect(
        &mut self,
        entries: Vec<(Entry, Source)>,
        progress: &dyn Progress,
    ) -> Result<Vec<Result<Entry, Refusal>>> {
        let Some(matcher) = self.matcher(entries.iter().map(|it| &it.0))? else {
            return Ok(entries.into_iter().map(|it| Ok(it.0)).collect());
        };
        let (mut done, mut open, mut closed, mut sources) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (position, (exact, source)) in entries.into_iter().enumerate() {
            let mut secrets = exact.secrets(&matcher);
            // An address that the code spells out is as public as the code.
            secrets.retain(|it, part| {
                let secret = matcher.secret(*it);
                !(secret.is_personal
                    && secret.is_declared
                    && *part != Part::Given
                    && !exact.is_request())
            });
            let is_closed = match source {
                Source::Traffic => self.exposure.must_be_sealed(&exact),
                Source::Revision(stored) => {
                    let cleared = stored.secrets(&matcher);
                    secrets.retain(|it, part| !cleared.contains_key(it) && *part != Part::Given);
                    stored.is_sealed()
                }
            };
            sources.push(source);
            done.push((!is_closed && secrets.is_empty()).then(|| Ok(exact.clone())));
            if done[position].is_none() {
                if is_closed { &mut closed } else { &mut open }.push(Job {
                    position,
                    exact,
                    secrets,
                });
            }
        }

        let named =
            |entry: Entry, position: usize, key: &Option<Key>| match (sources[position], key) {
                (Source::Traffic, Some(key)) => {
                    let id = key.name(entry.id());
                    entry.with_fields(|fields| fields["id"] = id.into())
                }
                _ => entry,
            };
        let watching = Runner::proving(self.lab.twin()?, self.plan, Watch::Points);
        progress.start("Proving stand-ins", open.len());
        for (job, readable) in readable(&watching, &matcher, open, progress)? {
            match readable {
                Some(entry) => done[job.position] = Some(Ok(named(entry, job.position, &self.key))),
                None => closed.push(job),
            }
        }

        if !self.detector.privacy.choices.seals {
            closed.drain(..).for_each(|job| done[job.position] = Some(Err(Reason::Private.into())));
        }
        progress.start("Sealing", closed.len());
        // A request's tape and body leave no room for another way, and watching it is slow.
        let quick = Runner::proving(self.lab.twin()?, self.plan, Watch::Nothing);
        let (requests, calls): (Vec<_>, Vec<_>) =
            closed.into_iter().partition(|it| it.exact.is_request());
        for (runner, jobs) in [(&quick, requests), (&watching, calls)] {
            for (position, entry) in self.seal(runner, &matcher, jobs, progress)? {
                done[position] = Some(Ok(named(entry, position, &self.key)));
            }
        }
        Ok(done.into_iter().map(|it| it.expect("each has had its turn")).collect())
    }

    fn seal(
        &mut self,
        runner: &Runner,
        matcher: &Matcher,
        jobs: Vec<Job>,
        progress: &dyn Progress,
    ) -> Result<Vec<(usize, Entry)>> {
        let (idle, mut sealed) = (Mutex::new(Vec::new()), Vec::new());
        let idle = || idle.lock().expect("no thread panics while it holds the lock");
        for wave in jobs.chunks(WAVE) {
            let search = |job: &Job| {
                let mut prover = idle().pop().unwrap_or_else(|| Prover::new(runner));
                let found = self.search(&mut prover, matcher, job);
                idle().push(prover);
                progress.advance();
                found
            };
            for (job, (entry, needed)) in
                wave.iter().zip(asis_tracer::parallel::map(wave.iter().collect(), search)?)
            {
                for secret in needed.into_iter().map(|it| matcher.secret(it)) {
                    self.needed.insert(secret.value.clone());
                    self.doubted.insert(secret.about.clone());
                }
                sealed.push((
                    job.position,
                    entry.sealed_under(self.detector.privacy.title(&job.exact, matcher)),
                ));
            }
        }
        Ok(sealed)
    }

    /// The entry with as many stand-ins as hold together, and the secrets that must stay.
    fn search(
        &self,
        prover: &mut Prover,
        matcher: &Matcher,
        job: &Job,
    ) -> Result<(Entry, Vec<usize>)> {
        let is_wanted = |it: &usize| {
            let secret = matcher.secret(*it);
            !secret.is_personal && !secret.is_computed && !self.needed.contains(&secret.value)
        };
        let wanted = job.secrets.keys().copied().filter(is_wanted);
        let (doubted, trusted): (Vec<_>, Vec<_>) =
            wanted.partition(|it| self.doubted.contains(&matcher.secret(*it).about));
        let mut groups = vec![doubted, trusted];
        groups.retain(|it| !it.is_empty());
        let branches =
            if groups.is_empty() { Branches::new() } else { prover.branches(&job.exact)? };

        let (mut best, mut replaced, mut needed) = (job.exact.clone(), Vec::new(), Vec::new());
        while let Some(mut group) = groups.pop() {
            let all = BTreeSet::from_iter(replaced.iter().chain(&group).copied());
            let substitute = |entry: &Entry| entry.substituted(matcher, &|it| all.contains(&it)).0;
            let own = all.iter().copied().filter(|it| job.secrets[it] != Part::Given);
            match prover.prove(
                substitute(&job.exact).pinning(matcher, own),
                &branches,
                substitute,
            )? {
                Some(entry) => (best, _) = (entry, replaced.append(&mut group)),
                None if group.len() == 1 => needed.append(&mut group),
                None => groups.extend([group.split_off(group.len() / 2), group]),
            }
        }
        Ok((best, needed))
    }
}

/// For each job, its entry with stand-ins for all its secrets, if that holds.
fn readable(
    runner: &Runner,
    matcher: &Matcher,
    jobs: Vec<Job>,
    progress: &dyn Progress,
) -> Result<Vec<(Job, Option<Entry>)>> {
    let prove = |provers: &mut [Prover; 2], job: Job| {
        let prover = &mut provers[usize::from(job.exact.is_request())];
        let substitute =
            |entry: &Entry| entry.substituted(matcher, &|it| job.secrets.contains_key(&it)).0;
        let branches = prover.branches(&job.exact)?;
        let proved = prover.prove(substitute(&job.exact), &branches, substitute)?;
        progress.advance();
        Ok((job, proved))
    };
    share(|| Ok([Prover::new(runner), Prover::new(runner)]), jobs, prove)
}
