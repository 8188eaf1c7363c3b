//! Records calls out of replayed requests, for the functions whose state was too large to copy
//! live. Replay knows what each call used, so only that is copied.

use super::probe::{Probed, Prober};
use super::requests::{Served, Surveyed};
use crate::corpus::Corpus;
use crate::reason::{Reason, Refusal};
use anyhow::{Context, Result};
use asis_shim::session::{Limits, Settings};
use asis_tracer::keys::{Keyring, PrivateKey};
use asis_tracer::recording::Reader;
use asis_tracer::session::Session;
use asis_worker::jobs::Carve;
use asis_worker::{Progress, Setup, Worker};
use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::time::Duration;

const CALLS_PER_FUNCTION: usize = 3;
/// What it costs to replay one more request, in the opcodes by which calls are weighed.
const NEW_REQUEST_COST: u64 = 2_000;
/// A carved call that is larger makes no useful test.
const LIMITS: Limits = Limits { call_bytes: 1 << 20, depth: 512, ring_bytes: 256 << 20 };

/// How carved calls are recorded.
pub struct Carving {
    pub settings: Settings,
    pub revision: asis_privacy::Revision,
}

/// One call in the survey of a request.
struct Sighting {
    request: usize,
    nth: u64,
    branches: u64,
    cost: u64,
}

fn sighting(request: usize, line: &str) -> Option<(&str, Sighting)> {
    let mut words = line.splitn(4, ' ');
    let mut number = || words.next()?.parse().ok();
    let sighting = Sighting { request, nth: number()?, branches: number()?, cost: number()? };
    Some((words.next()?, sighting))
}

/// For each request, the lines `NTH FUNCTION` of the calls to carve: for each function, the few
/// that take most of its branches, and of those the cheapest.
fn wanted(served: &Served, is_needed: impl Fn(&str) -> bool) -> BTreeMap<usize, String> {
    let mut by_function: HashMap<&str, Vec<Sighting>> = HashMap::new();
    for (request, Surveyed { calls, .. }) in served.surveys.iter().enumerate() {
        for (function, sighting) in calls.lines().filter_map(|line| sighting(request, line)) {
            by_function.entry(function).or_default().push(sighting);
        }
    }
    // A pass that makes caches is slow, and serves only the functions that no other one calls.
    let is_warm = |it: &Sighting| !served.surveys[it.request].is_cold;
    for sightings in by_function.values_mut().filter(|it| it.iter().any(is_warm)) {
        sightings.retain(is_warm);
    }
    let mut needed: Vec<_> = by_function.into_iter().filter(|(it, _)| is_needed(it)).collect();
    // Rare functions decide which requests must be replayed anyway.
    needed.sort_by_key(|(function, sightings)| (sightings.len(), *function));
    let mut wanted: BTreeMap<usize, String> = BTreeMap::new();
    for (function, mut sightings) in needed {
        let mut taken = 0;
        for round in 0..CALLS_PER_FUNCTION {
            let rank = |it: &Sighting| {
                let replaying = if wanted.contains_key(&it.request) { 0 } else { NEW_REQUEST_COST };
                // The first is the likeliest to hold, and the others add what they can.
                let gain = if round == 0 { 0 } else { (it.branches & !taken).count_ones() };
                (std::cmp::Reverse(gain), it.cost + replaying)
            };
            let Some(best) = sightings.iter().min_by_key(|it| rank(it)) else { break };
            taken |= best.branches;
            *wanted.entry(best.request).or_default() += &format!("{} {function}\n", best.nth);
            sightings.retain(|it| it.branches & !taken != 0);
        }
    }
    wanted
}

fn record(
    prober: &Prober,
    served: &Served,
    wanted: BTreeMap<usize, String>,
    carving: &Carving,
    progress: &dyn Progress,
) -> Result<Corpus> {
    let path = prober.project.scratch()?.join("carved.asis");
    let file = File::create(&path).context("cannot write a temporary file; check TMPDIR")?;
    let settings = Settings { limits: LIMITS, ..carving.settings.clone() };
    // It lives in memory alone, so a file that is left behind cannot be read.
    let key = PrivateKey::generate();
    let roots = served.roots.iter().map(|root| root.clone().into_bytes());
    let session =
        Session::start_relocated(&settings, &Vec::from_iter(roots), &[key.public()], file)?;
    progress.start("Carving calls out of requests", wanted.len());
    let folder = session.folder();
    let carve = |worker: &mut Worker, (request, wanted): (usize, String)| {
        let Surveyed { script, place, is_cold, .. } = &served.surveys[request];
        let observation = &served.probed[script].candidates[*place].packed;
        worker.ask(&Carve { observation, calls: &wanted, session: folder, is_cold: *is_cold })?;
        progress.advance();
        Ok(())
    };
    prober.project.share(&Setup::for_requests(prober.boot), wanted.into_iter().collect(), carve)?;
    session.finish(Duration::from_secs(1))?;
    Corpus::gather(Reader::open(&path, &Keyring(vec![key]))?, |_| true)
}

/// Adds candidates for each function in which requests reach more than its own candidates do.
pub fn add(
    prober: &Prober,
    served: &Served,
    probed: &mut BTreeMap<String, Probed>,
    is_wanted: impl Fn(&str) -> bool,
    carving: &Carving,
    progress: &dyn Progress,
) -> Result<()> {
    let is_needed = |function: &str| {
        let reached = served.reached.get(function);
        let lacks = |it: &Probed| {
            it.candidates.is_empty() || reached.is_some_and(|all| !all.is_subset(&it.own))
        };
        is_wanted(function) && probed.get(function).is_some_and(lacks)
    };
    let wanted = wanted(served, is_needed);
    if wanted.is_empty() {
        return Ok(());
    }
    let mut carved = record(prober, served, wanted, carving, progress)?;
    carved.revise(&carving.revision);
    let jobs: Vec<_> = carved.functions.iter().filter(|(_, it)| !it.kinds().is_empty()).collect();
    progress.start("Replaying carved calls", jobs.len());
    let examine = |worker: &mut Worker, (name, recorded)| {
        progress.advance();
        Ok((name, prober.recorded(worker, recorded)?))
    };
    for (name, mut more) in prober.project.share(&Setup::for_calls(prober.boot), jobs, examine)? {
        let Some(known) = probed.get_mut::<String>(name) else { continue };
        more.candidates.retain(|new| known.candidates.iter().all(|old| old.id != new.id));
        known.candidates.extend(more.candidates);
        if more.makes_cache && known.candidates.is_empty() {
            let detail = "it makes a cache, and was carved without all that this takes".into();
            more.refusals.push(Refusal { reason: Reason::NotRebuildable, detail });
        }
        known.refusals.splice(0..0, more.refusals);
    }
    Ok(())
}
