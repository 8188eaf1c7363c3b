//! Replays whole requests, to learn which hold, what code they run and what calls they make.

use super::points::Map;
use super::probe::{Probed, evident_reason};
use super::story::{Refused, Unheld};
use super::{Lab, Worker, elsewhere};
use crate::Progress;
use crate::corpus::{Corpus, Recorded};
use crate::fixture::{Entry, Fields};
use crate::reason::{Reason, Refusal};
use crate::select::Candidate;
use anyhow::Result;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Mutex;

/// Of the requests with one signature, so many are tried until one holds.
const ATTEMPTS: usize = 2;
/// A script with fewer signatures has so many of its runs replayed, for the branches of its own code.
const RUNS: usize = 32;

#[derive(Deserialize)]
#[serde(untagged)]
enum Verdict {
    Refused(Refused),
    Holds { coverage: String, names: String, calls: String, amend: Fields },
}

#[derive(Default)]
pub struct Served<'a> {
    /// By script.
    pub probed: BTreeMap<String, Probed>,
    /// For each request that held: its script, its place among the candidates, and its survey.
    pub surveys: Vec<(String, usize, String)>,
    /// Where the code of the requests believes that the project lies.
    pub roots: BTreeSet<String>,
    pub unheld: Vec<Unheld>,
    /// How many requests were replayed, whether or not they held.
    pub tried: usize,
    /// The points of each public function that some request reached.
    pub reached: HashMap<&'a str, HashSet<u64>>,
}

/// What the calls of a corpus may need to know of the PHP that ran its requests.
pub fn php_of(corpus: &Corpus) -> Option<serde_json::Value> {
    let requests = corpus.scripts.values().filter_map(|script| script.calls().next());
    requests.map(|call| Entry::flat(&call)).find_map(|it| it.roots("state", "php").cloned())
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// Replay adds what the recording could not see.
    Recorded,
    Reworked,
    Locked,
}

fn ask(worker: &mut Worker, entry: &Entry, stage: Stage) -> Result<Verdict> {
    let (watches, amends) = (stage != Stage::Reworked, stage == Stage::Recorded);
    let job = format!(r#""do": "request", "watches": {watches}, "amends": {amends}"#);
    worker.ask(&format!(r#"{{{job}, "observation": {}}}"#, entry.to_json()))
}

/// Gives the request as it is to be stored, its coverage and its survey.
fn examine(worker: &mut Worker, entry: Entry) -> Result<Result<(Entry, String, String), Refused>> {
    Ok(match ask(worker, &entry, Stage::Recorded)? {
        Verdict::Refused(refusal) => Err(refusal),
        Verdict::Holds { coverage, names, calls, amend } => {
            let mut entry = entry.amended(amend);
            if let Some(slim) = entry.slimmer_request(&names)
                && matches!(ask(worker, &slim, Stage::Reworked)?, Verdict::Holds { .. })
            {
                entry = slim;
            }
            // A web request is sealed anyway, and a later edit may come to depend on its root.
            if let Some(root) = entry.root().filter(|_| entry.get("sapi") == Some(&"cli".into())) {
                let moved = entry.rooted_at(Some(&elsewhere::root_unlike(root)));
                if matches!(ask(worker, &moved, Stage::Reworked)?, Verdict::Holds { .. }) {
                    entry = entry.rooted_at(None);
                }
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
        for position in kind.into_iter().take(ATTEMPTS) {
            let call = recorded.call(position);
            let entry = Entry::flat(&call);
            let unheld = Unheld::naming(recorded.id(position), &entry);
            let examined = match evident_reason(&call) {
                Some(reason) => Err(reason.into()),
                None => examine(worker, entry)?,
            };
            match examined {
                Err(refused) => refusals.push(unheld(refused)),
                Ok((entry, coverage, calls)) => {
                    let (points, by_function) = map.of_request(&coverage);
                    let mut reached =
                        reached.lock().expect("no thread panics while it holds the lock");
                    by_function
                        .into_iter()
                        .for_each(|(it, keys)| reached.entry(it).or_default().extend(keys));
                    held = Some((
                        Candidate::new(&entry, &points),
                        calls,
                        entry.root().map(String::from),
                    ));
                    break;
                }
            }
        }
        progress.advance();
        Ok((name.clone(), refusals, held))
    };
    for (name, refusals, held) in lab.share(None, jobs, work)? {
        let probed = served.probed.get_mut(&name).expect("it was entered above");
        probed.refusals.extend(refusals.iter().map(Unheld::refusal));
        served.unheld.extend(refusals);
        served.tried += usize::from(held.is_some());
        if let Some((candidate, calls, root)) =
            held.filter(|it| probed.candidates.iter().all(|known| known.id != it.0.id))
        {
            served.roots.extend(root);
            served.surveys.push((name, probed.candidates.len(), calls));
            probed.candidates.push(candidate);
        }
    }
    served.tried += served.unheld.len();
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
        Ok(match ask(worker, entry, Stage::Locked)? {
            Verdict::Refused(refused) => Err(refused.refusal),
            Verdict::Holds { coverage, .. } => {
                Ok(Candidate::new(entry, &map.of_request(&coverage).0))
            }
        })
    };
    entries.iter().map(check).collect()
}
