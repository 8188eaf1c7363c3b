//! Runs a function's observations in a fresh fork, to learn which hold and what code they run.

use super::{Lab, Worker, boot::Plan};
use crate::corpus::{Corpus, Recorded};
use crate::fixture::{Entry, Fields, text};
use crate::reason::{Reason, Refusal};
use crate::select::Candidate;
use anyhow::Result;
use asis_tracer::model::{Call, Ending, Gap};
use serde::Deserialize;
use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Calls share a fork, which costs more than most of them, up to this count and size.
const BATCH_CALLS: usize = 48;
const BATCH_BYTES: usize = 120_000;

#[derive(Deserialize)]
#[serde(untagged)]
enum Verdict {
    Refused(Refusal),
    Holds { coverage: String, outcome: Option<Fields> },
}

impl Verdict {
    fn is(&self, reason: Reason) -> bool {
        matches!(self, Self::Refused(refusal) if refusal.reason == reason)
    }
}

/// A line, or a branch taken on it.
pub struct Point {
    pub key: u64,
    /// Whether it lies in the function that was called.
    pub is_own: bool,
    /// Whether it lies in no public function, so that only a caller's test can reach it.
    is_hidden: bool,
}

pub struct Prober<'a> {
    lab: &'a Lab<'a>,
    plan: &'a Plan,
    /// The lines of the public functions in each traced file, by absolute path.
    files: HashMap<String, Vec<(RangeInclusive<u32>, &'a str)>>,
}

#[derive(Default)]
pub struct Probed {
    pub candidates: Vec<Candidate>,
    pub refusals: Vec<Refusal>,
    /// Whether every recorded call was tried.
    pub is_whole: bool,
}

/// What the recording alone shows to be no test.
fn evident_reason(call: &Call) -> Option<Reason> {
    let has = |gap| call.outcome.gaps.contains(&gap);
    let is_limit = |message: &[u8]| {
        [&b"Allowed memory size"[..], b"Out of memory", b"Maximum execution time"]
            .iter()
            .any(|start| message.starts_with(start))
    };
    match &call.outcome.ending {
        Ending::Fatal(message) if is_limit(message) => Some(Reason::ResourceLimit),
        _ if has(Gap::Fiber) => Some(Reason::SuspendsFiber),
        _ if has(Gap::OpenBuffer) => Some(Reason::OpenBuffer),
        _ => None,
    }
}

impl<'a> Prober<'a> {
    pub fn new(lab: &'a Lab, plan: &'a Plan, corpus: &'a Corpus) -> Self {
        let mut files: HashMap<String, Vec<_>> = HashMap::new();
        for (name, recorded) in &corpus.functions {
            let function = &recorded.function;
            let path = lab.root.join(text::display(&function.file)).to_string_lossy().into_owned();
            let lines = (function.first_line..=function.last_line, name.as_str());
            files.entry(path).or_default().extend(recorded.is_public().then_some(lines));
        }
        Self { lab, plan, files }
    }

    /// A verdict for each line of JSON. A fork stops at a call that spoils it, and a new one goes on.
    fn ask(&self, worker: &mut Worker, job: &str, lines: &[&str]) -> Result<Vec<Verdict>> {
        let mut verdicts = Vec::new();
        while verdicts.len() < lines.len() {
            let request = format!(
                r#"{{"do": "{job}", "observations": [{}]}}"#,
                lines[verdicts.len()..].join(",")
            );
            match worker.ask::<Vec<Verdict>>(&request) {
                Ok(more) if more.is_empty() => anyhow::bail!("PHP gave no verdict on a call"),
                Ok(more) => verdicts.extend(more),
                Err(failure) => {
                    *worker = self.lab.start(self.plan)?;
                    verdicts.push(Verdict::Refused(Refusal {
                        reason: Reason::Crash,
                        detail: failure.to_string(),
                    }));
                }
            }
            // Waiting out every one of a function's calls would take minutes.
            let is_slow = |verdict: &&Verdict| verdict.is(Reason::Timeout);
            if job == "probe" && verdicts.iter().filter(is_slow).count() > 1 {
                verdicts.resize_with(lines.len(), || Verdict::Refused(Reason::Timeout.into()));
            }
        }
        Ok(verdicts)
    }

    fn points(&self, coverage: &str, function: &str) -> Vec<Point> {
        let mut points = Vec::new();
        let mut parts = coverage.split('\0');
        while let Some((path, list)) = parts.next().zip(parts.next()) {
            let Some(public) = self.files.get(path) else { continue };
            let seed = xxh3_64_with_seed(path.as_bytes(), 0);
            for point in list.split_whitespace() {
                let line = point.split(':').next().and_then(|line| line.parse().ok()).unwrap_or(0);
                let mut holders =
                    public.iter().filter(|(lines, _)| lines.contains(&line)).peekable();
                points.push(Point {
                    key: xxh3_64_with_seed(point.as_bytes(), seed),
                    is_hidden: holders.peek().is_none(),
                    is_own: holders.any(|(_, name)| *name == function),
                });
            }
        }
        points
    }

    /// Entries of the fixtures, which must hold as they stand.
    pub fn locked(
        &self,
        worker: &mut Worker,
        entries: &[&Entry],
    ) -> Result<Vec<Result<Candidate, Refusal>>> {
        let lines: Vec<String> = entries.iter().map(|entry| entry.to_json()).collect();
        let verdicts =
            self.ask(worker, "check", &Vec::from_iter(lines.iter().map(String::as_str)))?;
        let judged = entries.iter().zip(verdicts).map(|(entry, verdict)| match verdict {
            Verdict::Refused(refusal) => Err(refusal),
            Verdict::Holds { coverage, .. } => {
                Ok(Candidate::new(entry, &self.points(&coverage, entry.function())))
            }
        });
        Ok(judged.collect())
    }

    /// Tries the usual settings first, since most calls do not depend on the recorded ones.
    fn judge(&self, worker: &mut Worker, batch: Vec<Pending>) -> Result<Vec<(Entry, Verdict)>> {
        let verdicts =
            self.ask(worker, "probe", &Vec::from_iter(batch.iter().map(|it| it.json.as_str())))?;
        let (mut judged, mut retries) = (Vec::new(), Vec::new());
        for (pending, verdict) in batch.into_iter().zip(verdicts) {
            match pending.as_recorded {
                Some(entry) if verdict.is(Reason::Differs) => retries.push(Pending::exactly(entry)),
                _ => judged.push((pending.entry, verdict)),
            }
        }
        if !retries.is_empty() {
            judged.extend(self.judge(worker, retries)?);
        }
        Ok(judged)
    }

    /// Goes on while the last batch ran code that none before it did, or a new signature is next.
    pub fn recorded(&self, worker: &mut Worker, recorded: &Recorded) -> Result<Probed> {
        let mut probed = Probed::default();
        let (mut seen, mut ids, mut signatures) = (HashSet::new(), HashSet::new(), HashSet::new());
        let mut calls = recorded.calls().peekable();
        let mut was_fruitful = true;
        while calls.peek().is_some_and(|call| was_fruitful || !signatures.contains(&call.signature))
        {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            while let Some(call) = calls
                .next_if(|_| batch.len() < 2 || (batch.len() < BATCH_CALLS && bytes < BATCH_BYTES))
            {
                signatures.insert(call.signature);
                match evident_reason(&call) {
                    Some(reason) => probed.refusals.push(reason.into()),
                    None => batch.push(Pending::of(&call)),
                }
                bytes += batch.last().map_or(0, |pending| pending.json.len());
            }
            was_fruitful = false;
            for (entry, verdict) in self.judge(worker, batch)? {
                let (entry, coverage) = match verdict {
                    // A call that was copied as it ended is only a guess at its input.
                    _ if verdict.is(Reason::Differs) && entry.gaps().contains(&"late") => continue,
                    Verdict::Refused(refusal) => {
                        probed.refusals.push(refusal);
                        continue;
                    }
                    Verdict::Holds { coverage, outcome: None } => (entry, coverage),
                    Verdict::Holds { coverage, outcome: Some(outcome) } => {
                        (entry.completed(outcome), coverage)
                    }
                };
                let points = self.points(&coverage, entry.function());
                let known = seen.len();
                seen.extend(points.iter().filter(|it| it.is_own || it.is_hidden).map(|it| it.key));
                was_fruitful |= seen.len() > known && known > 0;
                if ids.insert(entry.id().to_owned()) {
                    probed.candidates.push(Candidate::new(&entry.arranged(), &points));
                }
            }
        }
        probed.is_whole = calls.peek().is_none();
        Ok(probed)
    }
}

/// A flat entry on its way to a worker.
struct Pending {
    entry: Entry,
    json: String,
    /// With the settings that `entry` leaves out.
    as_recorded: Option<Entry>,
}

impl Pending {
    fn exactly(entry: Entry) -> Self {
        Self { json: entry.to_json(), entry, as_recorded: None }
    }

    fn of(call: &Call) -> Self {
        let entry = Entry::flat(call);
        match entry.without_state() {
            Some(plain) => Self { as_recorded: Some(entry), ..Self::exactly(plain) },
            None => Self::exactly(entry),
        }
    }
}
