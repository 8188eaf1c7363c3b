//! Records inner calls out of replayed outer observations, so that each is known to lie within one.
//!
//! A small call is copied whole. Replay knows what a large one used, so only that is copied.

mod objects;
mod plan;

use crate::corpus::Corpus;
use crate::probe::{Probed, Prober};
use crate::reason::{Reason, Refusal};
use crate::select::Candidate;
use anyhow::{Context, Result};
use asis_observation::Packed;
use asis_privacy::Detector;
use asis_shim::session::{Limits, Settings};
use asis_suite::Boot;
use asis_tracer::keys::{Keyring, PrivateKey};
use asis_tracer::parallel;
use asis_tracer::recording::Reader;
use asis_tracer::session::Session;
use asis_worker::jobs::{Carve, Plan, Survey};
use asis_worker::{Coverage, Progress, Project, Servers, Setup, Verdict, Worker};
use plan::Surveyed;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// A carved call that is larger makes no useful test.
const LIMITS: Limits = Limits { call_bytes: 1 << 20, depth: 512, ring_bytes: 256 << 20 };
/// The largest that is copied whole.
const WHOLE_BYTES: usize = 24 << 10;
/// How many calls of one function are taken for their variety, out of requests and out of stories.
const MOST_CALLS: (usize, usize) = (2, 12);
/// So many stories share a fork.
const BATCH: usize = 64;

/// How carved calls are recorded.
pub struct Carving {
    pub settings: Settings,
    pub revision: asis_privacy::Revision,
}

/// A request, a story, or a call that a driver made.
pub struct Outer {
    id: String,
    packed: Packed,
    /// Whether it loads the code itself.
    is_request: bool,
    is_story: bool,
    root: Option<String>,
    /// Whether it is also surveyed with empty caches.
    makes_cache: bool,
    shares_code: bool,
    survey: Option<Arc<(String, Coverage)>>,
}

impl Outer {
    pub fn of(candidate: &Candidate, boot: &Boot) -> Self {
        let &Candidate { is_request, is_story, makes_cache, shares_code, .. } = candidate;
        let (id, packed) = (candidate.first_id.clone(), candidate.packed.clone());
        let root = candidate.root.clone().or(boot.root.clone());
        Self {
            id,
            packed,
            is_request,
            is_story,
            root,
            makes_cache,
            shares_code,
            survey: candidate.survey.clone(),
        }
    }
}

pub struct Carver<'a> {
    project: &'a Project,
    carving: &'a Carving,
    outers: &'a [Outer],
    surveys: Vec<Surveyed>,
    /// What they all ran.
    coverage: Coverage,
}

/// Each of those that load the code themselves, and the others in batches.
fn batches<T>(items: impl Iterator<Item = T>, is_alone: impl Fn(&T) -> bool) -> Vec<Vec<T>> {
    let mut all: Vec<Vec<T>> = Vec::new();
    for item in items {
        match all.last_mut() {
            Some(last) if last.len() < BATCH && !is_alone(&last[0]) && !is_alone(&item) => {
                last.push(item)
            }
            _ => all.push(vec![item]),
        }
    }
    all
}

/// Says of a function whether it is wanted, and more of it is `reached` than its `known` calls run.
pub fn lacks<'a>(
    reached: &HashMap<&str, Vec<u64>>,
    known: impl Iterator<Item = &'a Candidate>,
    is_wanted: impl Fn(&str) -> bool,
) -> impl Fn(&str) -> bool {
    let mut own: HashMap<&str, HashSet<u64>> = HashMap::new();
    known.for_each(|it| own.entry(&it.function).or_default().extend(&it.own_points));
    move |function| {
        let is_short = |own: &HashSet<u64>| {
            reached.get(function).into_iter().flatten().any(|it| !own.contains(it))
        };
        is_wanted(function) && own.get(function).is_none_or(is_short)
    }
}

impl<'a> Carver<'a> {
    pub fn new(project: &'a Project, carving: &'a Carving, outers: &'a [Outer]) -> Self {
        Self { project, carving, outers, surveys: Vec::new(), coverage: Coverage::default() }
    }

    /// Learns which calls the outer observations make. A `session` is told of the functions that they run.
    pub fn survey(
        &mut self,
        boot: &Boot,
        session: Option<&Path>,
        progress: &dyn Progress,
    ) -> Result<()> {
        let outers = self.outers;
        let cold = (0..outers.len()).filter(|&it| outers[it].makes_cache).map(|it| (it, true));
        let jobs = (0..outers.len()).map(|it| (it, false)).chain(cold);
        let jobs = batches(jobs, |it| it.1 || outers[it.0].is_request);
        progress.start("Looking into requests and stories", jobs.len());
        let work = |servers: &mut Servers, batch: Vec<(usize, bool)>| {
            let ((first, is_cold), packed) =
                (batch[0], batch.iter().map(|it| &outers[it.0].packed));
            let verdicts = match outers[first].survey.as_deref().filter(|_| !is_cold).cloned() {
                Some((survey, coverage)) => {
                    vec![Verdict { survey, coverage, ..Verdict::default() }]
                }
                None => {
                    let job = Survey { outers: &Vec::from_iter(packed), is_cold, session };
                    servers.get(outers[first].shares_code, true).ask(&job)?
                }
            };
            progress.advance();
            // Points repeat from one to the next.
            let coverage = Coverage::from_iter(verdicts.iter().map(|it| &it.coverage)).distinct();
            let surveys = batch.into_iter().zip(verdicts).map(|((outer, is_cold), verdict)| {
                let is_of_driver = outers[outer].is_story || !outers[outer].is_request;
                let most = if is_of_driver { MOST_CALLS.1 } else { MOST_CALLS.0 };
                Surveyed { outer, calls: verdict.survey, is_cold, most }
            });
            Ok((Vec::from_iter(surveys), coverage))
        };
        let done = parallel::share(|| Ok(Servers::new(self.project, boot)), jobs, work)?;
        self.coverage = done.iter().map(|it| &it.1).collect();
        self.surveys = done.into_iter().flat_map(|it| it.0).collect();
        Ok(())
    }

    /// Gathers what `work` has PHP record into the session's folder.
    pub fn recording(
        &mut self,
        call_bytes: usize,
        detector: Option<&Detector>,
        work: impl FnOnce(&mut Self, &Path) -> Result<()>,
    ) -> Result<Corpus> {
        let path = self.project.scratch()?.join("carved.asis");
        let file = File::create(&path).context("cannot write a temporary file; check TMPDIR")?;
        let limits = Limits { call_bytes, ..LIMITS };
        let settings = Settings { limits, ..self.carving.settings.clone() };
        // It lives in memory alone, so a file that is left behind cannot be read.
        let key = PrivateKey::generate();
        let roots = BTreeSet::from_iter(self.outers.iter().filter_map(|it| it.root.as_ref()));
        let roots = Vec::from_iter(roots.into_iter().map(|root| root.as_bytes().to_vec()));
        let session = Session::start_relocated(&settings, &roots, &[key.public()], file)?;
        work(self, session.folder())?;
        session.finish(Duration::from_secs(1))?;
        let reader = Reader::open(&path, &Keyring(vec![key]))?;
        let mut corpus = match detector {
            Some(detector) => Corpus::gather(detector.reading(reader), |_| true)?,
            None => Corpus::gather(reader, |_| true)?,
        };
        corpus.revise(&self.carving.revision);
        Ok(corpus)
    }

    fn carve(
        &mut self,
        boot: &Boot,
        wanted: BTreeMap<usize, String>,
        is_whole: bool,
        progress: &dyn Progress,
    ) -> Result<Corpus> {
        let record = |carver: &mut Self, session: &Path| {
            let (surveys, outers) = (&carver.surveys, carver.outers);
            let jobs = wanted.iter().map(|(survey, calls)| (&surveys[*survey], calls.as_str()));
            let jobs = batches(jobs, |(it, _)| it.is_cold || outers[it.outer].is_request);
            progress.start("Carving calls out of requests and stories", jobs.len());
            let work = |servers: &mut Servers, batch: Vec<(&Surveyed, &str)>| {
                let (shares_code, is_cold) =
                    (outers[batch[0].0.outer].shares_code, batch[0].0.is_cold);
                let outers = &Vec::from_iter(batch.iter().map(|it| &outers[it.0.outer].packed));
                let (mut calls, plans) =
                    (Vec::from_iter(batch.iter().map(|it| it.1)), &mut Vec::new());
                if !is_whole {
                    *plans = servers.get(shares_code, true).ask(&Plan {
                        outers,
                        calls: &calls,
                        is_cold,
                    })?;
                    calls = plans.iter().map(String::as_str).collect();
                }
                let calls = &Vec::from_iter(batch.iter().map(|it| it.0.outer).zip(calls));
                let outers = &outers[..calls.len()];
                if !outers.is_empty() {
                    servers.get(shares_code, false).ask(&Carve {
                        outers,
                        calls,
                        session,
                        is_whole,
                        is_cold,
                    })?;
                }
                progress.advance();
                Ok(())
            };
            parallel::share(|| Ok(Servers::new(carver.project, boot)), jobs, work).map(drop)
        };
        self.recording(if is_whole { WHOLE_BYTES } else { LIMITS.call_bytes }, None, record)
    }

    /// Candidates for each wanted function of which the outer observations reach more than those `vouched` do.
    pub fn candidates(
        &mut self,
        prober: &Prober,
        vouched: &[&Candidate],
        is_wanted: impl Fn(&str) -> bool,
        progress: &dyn Progress,
    ) -> Result<BTreeMap<String, Probed>> {
        let reached = prober.map.of_request(&self.coverage).1;
        let ids = Vec::from_iter(self.outers.iter().map(|it| it.id.clone()));
        let prober = Prober { outers: &ids, ..prober.clone() };
        let mut found: BTreeMap<String, Probed> = BTreeMap::new();
        for is_whole in [true, false] {
            let known = vouched.iter().copied().chain(found.values().flat_map(|it| &it.candidates));
            let is_needed = lacks(&reached, known, &is_wanted);
            let wanted = plan::wanted(&self.surveys, is_needed, is_whole);
            if wanted.is_empty() {
                break;
            }
            let carved = self.carve(prober.boot, wanted, is_whole, progress)?;
            let jobs =
                Vec::from_iter(carved.functions.iter().filter(|(_, it)| !it.kinds().is_empty()));
            progress.start("Replaying carved calls", jobs.len());
            let examine = |worker: &mut Worker, (name, recorded)| {
                progress.advance();
                Ok((name, prober.recorded(worker, recorded)?))
            };
            for (name, more) in self.project.share(&Setup::for_calls(prober.boot), jobs, examine)? {
                found.entry(String::clone(name)).or_default().absorb(more);
            }
        }
        for story in objects::stories(&prober, self.outers, &is_wanted)? {
            found.entry(story.function.clone()).or_default().candidates.push(story);
        }
        for probed in found.values_mut().filter(|it| it.makes_cache && it.candidates.is_empty()) {
            let detail = "it makes a cache, and was carved without all that this takes".into();
            probed.refusals.push(Refusal { reason: Reason::NotRebuildable, detail });
        }
        Ok(found)
    }
}
