//! Replays whole requests, to learn which hold, what code they run and what calls they make.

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
use asis_worker::jobs::{ProbeRequest, SurveyCold};
use asis_worker::{Coverage, Divergence, Failure, Progress, Project, Setup, Verdict, Worker};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Mutex;

/// Of the requests with one signature, so many are tried until one holds.
const ATTEMPTS: usize = 2;
/// A script with fewer signatures has so many of its runs replayed, for the branches of its own code.
const RUNS: usize = 32;

#[derive(Default)]
pub struct Served<'a> {
    /// By script.
    pub probed: BTreeMap<String, Probed>,
    /// One for each request that held, and another if it made a cache when it was recorded.
    pub surveys: Vec<Surveyed>,
    /// Where the code of the requests believes that the project lies.
    pub roots: BTreeSet<String>,
    pub failed_requests: Vec<FailedReplay>,
    /// How many requests were replayed, whether or not they held.
    pub tried: usize,
    /// The points of each public function that some request reached.
    pub reached: HashMap<&'a str, HashSet<u64>>,
}

/// The calls that a request makes.
pub struct Surveyed {
    pub script: String,
    /// Among the script's candidates.
    pub place: usize,
    pub calls: String,
    /// Whether they are those that it makes when the caches are empty.
    pub is_cold: bool,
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
}

fn holds(worker: &mut Worker, observation: &Observation) -> Result<bool> {
    Ok(worker.ask(&ProbeRequest { observation, watches: false, amends: false })?.holds())
}

fn examine(
    worker: &mut Worker,
    recorded: Observation,
) -> Result<Result<Held, (Refusal, Divergence)>> {
    let verdict =
        worker.ask(&ProbeRequest { observation: &recorded, watches: true, amends: true })?;
    let Verdict { failure, coverage, usage, survey, amendment, divergence, .. } = verdict;
    if let Some(failure) = failure {
        return Ok(Err((failure.into(), divergence)));
    }
    let mut request = recorded.amended(amendment);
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
    Ok(Ok(Held { request: request.arranged(), coverage, survey }))
}

/// The first form that holds, or why the last does not.
fn examine_forms(
    worker: &mut Worker,
    mut forms: Vec<Observation>,
) -> Result<Result<Held, (Refusal, Divergence)>> {
    let last = forms.pop().expect("a request has a form");
    for form in forms {
        if let Ok(held) = examine(worker, form)? {
            return Ok(Ok(held));
        }
    }
    examine(worker, last)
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

pub fn probe<'a>(
    project: &Project,
    boot: &Boot,
    map: &PointMap<'a>,
    files: &Files,
    scripts: Vec<(&String, &Recorded)>,
    progress: &dyn Progress,
) -> Result<Served<'a>> {
    let (mut served, mut jobs) = (Served::default(), Vec::new());
    for (name, recorded) in scripts {
        let probed = served.probed.entry(name.clone()).or_default();
        match project.root.join(name).is_file() {
            true => jobs.extend(runs(recorded).into_iter().map(|kind| (name, recorded, kind))),
            false => probed.refusals.push(Reason::ScriptGone.into()),
        }
    }
    progress.start("Replaying whole requests", jobs.len());
    let reached = Mutex::new(HashMap::<_, HashSet<u64>>::new());
    let work = |worker: &mut Worker, (name, recorded, kind): (&String, &Recorded, Vec<usize>)| {
        let (mut refusals, mut held) = (Vec::new(), None);
        for position in kind.into_iter().take(ATTEMPTS) {
            let call = recorded.call(position);
            let forms = files.forms(&call, |it| Some(Observation::flat(it)));
            let reject = FailedReplay::naming(recorded.id(position), &forms[0]);
            let examined = match evident_reason(&call) {
                Some(reason) => Err((reason.into(), Divergence::default())),
                None => examine_forms(worker, forms)?,
            };
            match examined {
                Err((refusal, divergence)) => refusals.push(reject(refusal, divergence)),
                Ok(Held { request, coverage, survey }) => {
                    let (points, by_function) = map.of_request(&coverage);
                    let mut reached =
                        reached.lock().expect("no thread panics while it holds the lock");
                    by_function
                        .into_iter()
                        .for_each(|(it, keys)| reached.entry(it).or_default().extend(keys));
                    let cold = files
                        .makes_cache(&call)
                        .then(|| worker.ask(&SurveyCold { observation: &request }));
                    let surveys = [Some(survey), cold.transpose()?];
                    held = Some((Candidate::new(&request, &points), surveys, request.root));
                    break;
                }
            }
        }
        progress.advance();
        Ok((name.clone(), refusals, held))
    };
    for (name, refusals, held) in project.share(&Setup::for_requests(boot), jobs, work)? {
        let probed = served.probed.get_mut(&name).expect("it was entered above");
        probed.refusals.extend(refusals.iter().map(FailedReplay::refusal));
        served.failed_requests.extend(refusals);
        served.tried += usize::from(held.is_some());
        if let Some((candidate, surveys, root)) =
            held.filter(|it| probed.candidates.iter().all(|known| known.id != it.0.id))
        {
            served.roots.extend(root);
            for (calls, is_cold) in surveys.into_iter().flatten().zip([false, true]) {
                let (script, place) = (name.clone(), probed.candidates.len());
                served.surveys.push(Surveyed { script, place, calls, is_cold });
            }
            probed.candidates.push(candidate);
        }
    }
    served.tried += served.failed_requests.len();
    served.reached = reached.into_inner().expect("no thread has panicked");
    Ok(served)
}

/// Requests of the fixtures, which must hold as they stand.
pub fn locked(
    worker: &mut Worker,
    map: &PointMap,
    observations: &[&Observation],
) -> Result<Vec<Result<Candidate, Failure>>> {
    let check = |observation: &&Observation| {
        let verdict = worker.ask(&ProbeRequest { observation, watches: true, amends: false })?;
        let points = map.of_request(&verdict.coverage).0;
        Ok(verdict.failure.map_or_else(|| Ok(Candidate::new(observation, &points)), Err))
    };
    observations.iter().map(check).collect()
}
