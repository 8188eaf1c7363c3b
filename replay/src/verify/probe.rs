//! Runs each observation alone, in a fresh fork, to learn whether it holds and what code it runs.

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

/// Probing a function ends after so many calls, or so many bytes of them, in a row showed no
/// code that its earlier calls did not.
const FRUITLESS_CALLS: usize = 48;
const FRUITLESS_BYTES: usize = 150_000;
/// Or after so many calls took too long.
const TIMEOUTS: usize = 2;

#[derive(Deserialize)]
#[serde(untagged)]
enum Verdict {
    Refused(Refusal),
    Holds { coverage: String, outcome: Option<Fields> },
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

    fn ask(&self, worker: &mut Worker, json: &str) -> Result<Verdict> {
        worker.ask(&format!(r#"{{"do": "probe", "observation": {json}}}"#)).or_else(|failure| {
            *worker = self.lab.start(self.plan)?;
            Ok(Verdict::Refused(Refusal { reason: Reason::Crash, detail: failure.to_string() }))
        })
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

    /// An entry of the fixtures, which must hold as it stands.
    pub fn locked(&self, worker: &mut Worker, entry: &Entry) -> Result<Result<Candidate, Refusal>> {
        let json = entry.to_json();
        Ok(match worker.ask(&format!(r#"{{"do": "check", "observation": {json}}}"#))? {
            Verdict::Refused(refusal) => Err(refusal),
            Verdict::Holds { coverage, .. } => {
                Ok(Candidate::new(entry, json, &self.points(&coverage, entry.function())))
            }
        })
    }

    /// Tries the usual settings first, since most calls do not depend on the recorded ones.
    fn fresh(
        &self,
        worker: &mut Worker,
        entry: Entry,
    ) -> Result<(usize, Result<(Entry, String), Refusal>)> {
        let mut forms = entry.without_state().into_iter().chain([entry]).peekable();
        loop {
            let entry = forms.next().expect("the last form returns");
            let json = entry.to_json();
            let result = match self.ask(worker, &json)? {
                Verdict::Refused(refusal)
                    if refusal.reason == Reason::Differs && forms.peek().is_some() =>
                {
                    continue;
                }
                Verdict::Refused(refusal) => Err(refusal),
                Verdict::Holds { coverage, outcome: None } => Ok((entry, coverage)),
                Verdict::Holds { coverage, outcome: Some(outcome) } => {
                    Ok((entry.completed(outcome), coverage))
                }
            };
            return Ok((json.len(), result));
        }
    }

    pub fn recorded(&self, worker: &mut Worker, recorded: &Recorded) -> Result<Probed> {
        let mut probed = Probed::default();
        let (mut seen, mut ids, mut signatures) = (HashSet::new(), HashSet::new(), HashSet::new());
        let (mut fruitless_calls, mut fruitless_bytes) = (0, 0);
        for call in recorded.calls() {
            let timeouts = probed.refusals.iter().filter(|it| it.reason == Reason::Timeout).count();
            let is_spent = fruitless_calls >= FRUITLESS_CALLS
                || (fruitless_calls > 1 && fruitless_bytes > FRUITLESS_BYTES);
            if timeouts >= TIMEOUTS || (!signatures.insert(call.signature) && is_spent) {
                break;
            }
            if let Some(reason) = evident_reason(&call) {
                probed.refusals.push(reason.into());
                continue;
            }
            let (bytes, result) = self.fresh(worker, Entry::flat(&call))?;
            (fruitless_calls, fruitless_bytes) = (fruitless_calls + 1, fruitless_bytes + bytes);
            match result {
                Err(refusal) => probed.refusals.push(refusal),
                Ok((entry, coverage)) if ids.insert(entry.id().to_owned()) => {
                    let points = self.points(&coverage, entry.function());
                    let known = seen.len();
                    seen.extend(
                        points.iter().filter(|it| it.is_own || it.is_hidden).map(|it| it.key),
                    );
                    if seen.len() > known {
                        (fruitless_calls, fruitless_bytes) = (0, 0);
                    }
                    let entry = entry.arranged();
                    probed.candidates.push(Candidate::new(&entry, entry.to_json(), &points));
                }
                Ok(_) => {}
            }
        }
        Ok(probed)
    }
}
