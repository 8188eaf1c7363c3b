//! Replays whole requests, to learn which hold, what code they run and what calls they make.

use super::points::Map;
use super::probe::{Probed, evident_reason};
use super::{Lab, Worker};
use crate::Progress;
use crate::corpus::Recorded;
use crate::fixture::{Entry, Fields};
use crate::reason::{Reason, Refusal};
use crate::select::Candidate;
use anyhow::Result;
use serde::Deserialize;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Mutex;

/// Of the requests with one signature, so many are tried until one holds.
const ATTEMPTS: usize = 2;
/// A script with fewer signatures has so many of its runs replayed, for the branches of its own code.
const RUNS: usize = 32;

#[derive(Deserialize)]
#[serde(untagged)]
enum Verdict {
    Refused(Refusal),
    Holds { coverage: String, names: String, calls: String, amend: Fields },
}

#[derive(Default)]
pub struct Served<'a> {
    /// By script.
    pub probed: BTreeMap<String, Probed>,
    /// For each request that held: its script, its place among the candidates, and its survey.
    pub surveys: Vec<(String, usize, String)>,
    /// The points of each public function that some request reached.
    pub reached: HashMap<&'a str, HashSet<u64>>,
}

fn ask(worker: &mut Worker, entry: &Entry, watches: bool) -> Result<Verdict> {
    let json = entry.to_json();
    worker.ask(&format!(r#"{{"do": "request", "watches": {watches}, "observation": {json}}}"#))
}

/// Gives the request as it is to be stored, its coverage and its survey.
fn examine(worker: &mut Worker, entry: Entry) -> Result<Result<(Entry, String, String), Refusal>> {
    Ok(match ask(worker, &entry, true)? {
        Verdict::Refused(refusal) => Err(refusal),
        Verdict::Holds { coverage, names, calls, amend } => {
            let mut entry = entry.amended(amend);
            if let Some(slim) = entry.slimmer_request(&names)
                && matches!(ask(worker, &slim, false)?, Verdict::Holds { .. })
            {
                entry = slim;
            }
            Ok((entry.arranged(), coverage, calls))
        }
    })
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
    lab: &Lab,
    map: &Map<'a>,
    scripts: Vec<(&String, &Recorded)>,
    progress: &dyn Progress,
) -> Result<Served<'a>> {
    let (mut served, mut jobs) = (Served::default(), Vec::new());
    for (name, recorded) in scripts {
        let probed = served.probed.entry(name.clone()).or_default();
        match lab.root.join(name).is_file() {
            true => jobs.extend(runs(recorded).into_iter().map(|kind| (name, recorded, kind))),
            false => probed.refusals.push(Reason::ScriptGone.into()),
        }
    }
    progress.start("Replaying whole requests", jobs.len());
    let reached = Mutex::new(HashMap::<_, HashSet<u64>>::new());
    let work = |worker: &mut Worker, (name, recorded, kind): (&String, &Recorded, Vec<usize>)| {
        let (mut refusals, mut held) = (Vec::new(), None);
        for call in kind.into_iter().take(ATTEMPTS).map(|position| recorded.call(position)) {
            let examined = match evident_reason(&call) {
                Some(reason) => Err(reason.into()),
                None => examine(worker, Entry::flat(&call))?,
            };
            match examined {
                Err(refusal) => refusals.push(refusal),
                Ok((entry, coverage, calls)) => {
                    let (points, by_function) = map.of_request(&coverage);
                    let mut reached =
                        reached.lock().expect("no thread panics while it holds the lock");
                    by_function
                        .into_iter()
                        .for_each(|(it, keys)| reached.entry(it).or_default().extend(keys));
                    held = Some((Candidate::new(&entry, &points), calls));
                    break;
                }
            }
        }
        progress.advance();
        Ok((name.clone(), refusals, held))
    };
    for (name, refusals, held) in lab.share(None, jobs, work)? {
        let probed = served.probed.get_mut(&name).expect("it was entered above");
        probed.refusals.extend(refusals);
        if let Some((candidate, calls)) =
            held.filter(|it| probed.candidates.iter().all(|known| known.id != it.0.id))
        {
            served.surveys.push((name, probed.candidates.len(), calls));
            probed.candidates.push(candidate);
        }
    }
    served.reached = reached.into_inner().expect("no thread has panicked");
    Ok(served)
}

/// Requests of the fixtures, which must hold as they stand.
pub fn locked(
    worker: &mut Worker,
    map: &Map,
    entries: &[&Entry],
) -> Result<Vec<Result<Candidate, Refusal>>> {
    let check = |entry: &&Entry| {
        Ok(match ask(worker, entry, true)? {
            Verdict::Refused(refusal) => Err(refusal),
            Verdict::Holds { coverage, .. } => {
                Ok(Candidate::new(entry, &map.of_request(&coverage).0))
            }
        })
    };
    entries.iter().map(check).collect()
}
