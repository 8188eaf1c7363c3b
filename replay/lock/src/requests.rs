//! Replays whole requests, to learn which hold and what code they run.

use crate::corpus::{Corpus, Recorded};
use crate::files::Files;
use crate::points::PointMap;
use crate::probe::{Probed, evident_reason};
use crate::reason::{Reason, Refusal};
use crate::select::Candidate;
use crate::{FailedReplay, elsewhere};
use anyhow::Result;
use asis_observation::{Group, Map, Observation};
use asis_suite::Boot;
use asis_tracer::parallel;
use asis_worker::jobs::{ProbeRequest, Sight};
use asis_worker::{Coverage, Divergence, Failure, Progress, Project, Verdict, Worker};
use asis_worker::{LEAST_TO_SHARE, Servers};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Of the requests with one signature, so many are tried until one holds.
const ATTEMPTS: usize = 2;
/// A script with fewer signatures has so many of its runs replayed, for the branches of its own code.
const RUNS: usize = 32;
/// Of so few requests, most will be chosen. So each is surveyed as it is tried, which spares it a replay.
const MOST_SURVEYED: usize = 128;

#[derive(Default)]
pub struct Served {
    /// By script.
    pub probed: BTreeMap<String, Probed>,
    pub failed_requests: Vec<FailedReplay>,
    /// How many requests were replayed, whether or not they held.
    pub tried: usize,
}

/// What the calls of a corpus may need to know of the PHP that ran its requests.
pub fn php_of(corpus: &Corpus) -> Option<Map> {
    let requests = corpus.scripts.values().filter_map(|script| script.calls().next());
    requests
        .map(|call| Observation::flat(&call))
        .find_map(|it| it.given.state.map(Group::Php).cloned())
}

/// A request as it is to be stored.
struct Held {
    request: Observation,
    coverage: Coverage,
    survey: String,
    shares_code: bool,
}

fn candidate_of(request: &Observation, map: &PointMap, coverage: &Coverage) -> Candidate {
    Candidate::new(request, &map.of_request(coverage).0).also_showing(map.installed(coverage))
}

fn holds(worker: &mut Worker, observation: &Observation) -> Result<bool> {
    Ok(worker.ask(&ProbeRequest { observation, sees: Sight::Outcome, amends: false })?.holds())
}

fn examine(
    servers: &mut Servers,
    recorded: Observation,
    (shares_code, sees): (bool, Sight),
) -> Result<Result<Held, (Refusal, Divergence)>> {
    let job = ProbeRequest { observation: &recorded, sees, amends: true };
    let verdict = servers.get(shares_code, true).ask(&job)?;
    // Tests run without opcache, so it must not be what fails a request.
    if shares_code && !verdict.holds() {
        return examine(servers, recorded, (false, sees));
    }
    let Verdict { failure, coverage, survey, usage, amendment, divergence, .. } = verdict;
    if let Some(failure) = failure {
        return Ok(Err((failure.into(), divergence)));
    }
    let (mut request, worker) = (recorded.amended(amendment), servers.get(shares_code, false));
    Files::prune(&mut request, &usage.files);
    if let Some(slim) = request.slimmer_request(&usage.names.unwrap_or_default())
        && holds(worker, &slim)?
    {
        request = slim;
    }
    // A web request is sealed anyway, and a later edit may come to depend on its root.
    if let Some(root) = request.root.as_ref().filter(|_| !request.is_web_request())
        && holds(worker, &request.rooted_at(Some(&elsewhere::root_unlike(root))))?
    {
        request.root = None;
    }
    Ok(Ok(Held { request: request.arranged(), coverage, survey, shares_code }))
}

/// The first form that holds, or why the last does not.
fn examine_forms(
    servers: &mut Servers,
    mut forms: Vec<Observation>,
    manner: (bool, Sight),
) -> Result<Result<Held, (Refusal, Divergence)>> {
    let last = forms.pop().expect("a request has a form");
    for form in forms {
        if let Ok(held) = examine(servers, form, manner)? {
            return Ok(Ok(held));
        }
    }
    examine(servers, last, manner)
}

/// Groups of positions, of each of which one request is wanted.
fn runs(recorded: &Recorded) -> Vec<Vec<usize>> {
    let mut groups = recorded.kinds();
    while groups.len() < RUNS
        && let Some(largest) = groups.iter_mut().filter(|it| it.len() > 1).max_by_key(|it| it.len())
    {
        let half = largest.split_off(largest.len() / 2);
        groups.push(half);
    }
    groups
}

pub fn probe(
    project: &Project,
    boot: &Boot,
    map: &PointMap,
    files: &Files,
    scripts: Vec<(&String, &Recorded)>,
    progress: &dyn Progress,
) -> Result<Served> {
    let (mut served, mut jobs) = (Served::default(), Vec::new());
    for (name, recorded) in scripts {
        let probed = served.probed.entry(name.clone()).or_default();
        match project.root.join(name).is_file() {
            true => jobs.extend(runs(recorded).into_iter().map(|kind| (name, recorded, kind))),
            false => probed.refusals.push(Reason::ScriptGone.into()),
        }
    }
    progress.start("Replaying whole requests", jobs.len());
    // Which calls a request makes depends on the caches, and those are still being made.
    let sees = if jobs.len() <= MOST_SURVEYED && !boot.has_caches() {
        Sight::Calls
    } else {
        Sight::Points
    };
    let manner = (jobs.len() >= LEAST_TO_SHARE, sees);
    let work = |servers: &mut Servers, (name, recorded, kind): (&String, &Recorded, Vec<usize>)| {
        let (mut refusals, mut held) = (Vec::new(), None);
        for position in kind.into_iter().take(ATTEMPTS) {
            let call = recorded.call(position);
            let forms = files.forms(&call, |it| Some(Observation::flat(it)));
            let reject = FailedReplay::naming(recorded.id(position), &forms[0]);
            let examined = match evident_reason(&call) {
                Some(reason) => Err((reason.into(), Divergence::default())),
                None => examine_forms(servers, forms, manner)?,
            };
            match examined {
                Err((refusal, divergence)) => refusals.push(reject(refusal, divergence)),
                Ok(Held { request, coverage, survey, shares_code }) => {
                    let mut candidate = candidate_of(&request, map, &coverage);
                    candidate.makes_cache = files.makes_cache(&call);
                    (candidate.shares_code, candidate.coverage) =
                        (shares_code, Some(coverage.digest()));
                    candidate.survey =
                        matches!(sees, Sight::Calls).then(|| Arc::new((survey, coverage)));
                    held = Some(candidate);
                    break;
                }
            }
        }
        progress.advance();
        Ok((name.clone(), refusals, held))
    };
    for (name, refusals, held) in parallel::share(|| Ok(Servers::new(project, boot)), jobs, work)? {
        let probed = served.probed.get_mut(&name).expect("it was entered above");
        probed.refusals.extend(refusals.iter().map(FailedReplay::refusal));
        served.failed_requests.extend(refusals);
        served.tried += usize::from(held.is_some());
        let is_new = |it: &Candidate| probed.candidates.iter().all(|known| known.id != it.id);
        probed.candidates.extend(held.filter(is_new));
    }
    served.tried += served.failed_requests.len();
    Ok(served)
}

/// Requests of the fixtures, which must hold as they stand.
pub fn locked(
    worker: &mut Worker,
    map: &PointMap,
    observations: &[&Observation],
) -> Result<Vec<Result<Candidate, Failure>>> {
    let check = |observation: &&Observation| {
        let verdict =
            worker.ask(&ProbeRequest { observation, sees: Sight::Points, amends: false })?;
        let Verdict { failure, coverage, .. } = verdict;
        Ok(failure.map_or_else(|| Ok(candidate_of(observation, map, &coverage)), Err))
    };
    observations.iter().map(check).collect()
}
