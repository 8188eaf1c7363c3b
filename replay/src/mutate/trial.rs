//! Has PHP try mutants (`php/Probe/Mutants.php`), each in a fork, on the likeliest killers first.

use super::{Key, Study};
use crate::Progress;
use crate::rerun::SHARED_COMPILING;
use crate::verify::{Lab, Worker, share};
use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use std::time::Instant;

/// So many neighbours go to one worker, which learns from each what kills the next.
const NEIGHBOURS: usize = 48;
/// A test of the mutant's own function is taken to be this much likelier to notice it.
const OWN_ODDS: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Uncovered,
    Killed,
    Timeout,
    /// It ends PHP, as by exhausting memory.
    Error,
    Survived,
    /// It does not compile.
    Invalid,
    /// It cannot be judged in a PHP that has loaded the project. No verdict ends as this.
    Unfit,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Verdict {
    pub status: Status,
    /// The case that noticed the mutant. PHP gives its offset, which becomes its position.
    pub case: Option<usize>,
    #[serde(default)]
    pub detail: String,
}

/// A mutant, and the cases to try it on.
type Job = (Key, Vec<usize>);

/// The kinds of worker.
#[derive(Clone, Copy, PartialEq)]
enum Hand {
    /// Has loaded the project, and swaps functions in its forks.
    Loaded,
    /// Has loaded nothing, so that its forks can load the mutated file.
    Blank,
    /// The same for whole requests. Its forks share the compiled code of all other files.
    Serving,
}

/// A worker of each kind, started when it is first needed.
#[derive(Default)]
pub struct Hands([Option<Worker>; 3]);

pub struct Trials<'a> {
    study: &'a Study<'a>,
    lab: Lab<'a>,
    /// Mutants are left untried once it has passed.
    pub deadline: Option<Instant>,
}

/// For JSON, which cannot hold bytes.
fn url_encoded(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for &byte in bytes {
        match byte.is_ascii() && byte != b'%' {
            true => text.push(byte.into()),
            false => text += &format!("%{byte:02X}"),
        }
    }
    text
}

impl<'a> Trials<'a> {
    pub fn new(study: &'a Study<'a>) -> Result<Self> {
        let setting = study.setting;
        let lab = Lab::new(
            &setting.php,
            &setting.root,
            &study.suite.plan.ignore_sinks,
            setting.patience,
        )?;
        Ok(Self { study, lab, deadline: None })
    }

    /// The verdicts of the mutants that have any case to be tried on.
    pub fn run(
        &self,
        keys: Vec<Key>,
        cases: impl Fn(Key) -> Vec<usize> + Sync,
        progress: &dyn Progress,
    ) -> Result<Vec<(Key, Verdict)>> {
        progress.start("Trying mutants", keys.len());
        let groups = keys.chunk_by(|it, next| it.0 == next.0).flat_map(|it| it.chunks(NEIGHBOURS));
        let work = |hands: &mut Hands, group: &[Key]| {
            let is_due = self.deadline.is_none_or(|it| Instant::now() < it);
            let jobs = group.iter().filter(|_| is_due).map(|&key| (key, cases(key)));
            let verdicts = self.judge(hands, jobs.filter(|job| !job.1.is_empty()).collect());
            group.iter().for_each(|_| progress.advance());
            verdicts
        };
        Ok(share(|| Ok(Hands::default()), groups.collect(), work)?.concat())
    }

    /// For mutants of one file, each with its cases. Requests are the last resort, as they are slow.
    pub fn judge(&self, hands: &mut Hands, jobs: Vec<Job>) -> Result<Vec<(Key, Verdict)>> {
        let (study, all) = (self.study, &self.study.pool.cases);
        let (mut calls, mut requests) = (Vec::new(), Vec::new());
        for (key, mut cases) in jobs {
            let is_own = |case: usize| *all[case].function == *study.mutant(key).function;
            cases.sort_by_cached_key(|&case| {
                all[case].cost() / if is_own(case) { OWN_ODDS } else { 1 }
            });
            requests.push(Vec::from_iter(cases.extract_if(.., |case| all[*case].is_request)));
            calls.push((key, cases));
        }
        let swaps = |job: &&Job| !job.1.is_empty() && study.mutant(job.0).unit.is_some();
        let mut swapped =
            self.ask(hands, Hand::Loaded, &Vec::from_iter(calls.iter().filter(swaps)))?.into_iter();
        let (mut verdicts, mut last_killer) = (Vec::new(), None);
        for (job, mut requests) in calls.iter().zip(requests) {
            let mut verdict = match swaps(&job).then(|| swapped.next()).flatten() {
                Some(verdict) if verdict.status != Status::Unfit => verdict,
                _ if job.1.is_empty() => Verdict { status: Status::Survived, ..Verdict::default() },
                _ => self.ask(hands, Hand::Blank, &[job])?.remove(0),
            };
            requests.sort_by_key(|&request| Some(request) != last_killer);
            for request in requests.into_iter().take(study.options.requests) {
                if verdict.status == Status::Survived {
                    verdict = self.ask(hands, Hand::Serving, &[&(job.0, vec![request])])?.remove(0);
                    last_killer = verdict.case.or(last_killer);
                }
            }
            verdicts.push((job.0, verdict));
        }
        Ok(verdicts)
    }

    fn start(&self, hand: Hand) -> Result<Worker> {
        let settings: &[&str] = if hand == Hand::Serving { &SHARED_COMPILING } else { &[] };
        let (study, mut worker) = (self.study, self.lab.start_under(settings, None)?);
        let loads = hand == Hand::Loaded;
        let (plan, grace) = (&study.suite.plan, study.options.grace.as_millis() as u64);
        let own_plan = Some(plan).filter(|_| !loads);
        let job =
            json!({"do": "mutants", "file": study.pool.path(), "plan": own_plan, "graceMs": grace});
        worker.ask::<IgnoredAny>(&job.to_string())?;
        let job = json!({"do": "load", "plan": plan, "watch": "nothing", "fixtures": ""});
        if loads && let Some(failure) = worker.ask::<Option<Value>>(&job.to_string())? {
            bail!("cannot load the project's code: {}", failure["message"]);
        }
        Ok(worker)
    }

    fn ask(&self, hands: &mut Hands, hand: Hand, jobs: &[&Job]) -> Result<Vec<Verdict>> {
        let Some(((file, _), _)) = jobs.first() else { return Ok(Vec::new()) };
        let worker = match &mut hands.0[hand as usize] {
            Some(worker) => worker,
            none => none.insert(self.start(hand)?),
        };
        let (target, all) = (&self.study.targets[*file], &self.study.pool.cases);
        let describe = |(key, cases): &&Job| {
            let mutant = self.study.mutant(*key);
            let unit = mutant.unit.as_ref().filter(|_| hand == Hand::Loaded);
            json!({
                "cases": Vec::from_iter(cases.iter().map(|&case| all[case].offset)),
                "at": mutant.span.start,
                "length": mutant.span.len(),
                "code": url_encoded(&mutant.padded(&target.source)),
                "function": unit.map(|unit| unit.span.start),
                "unit": unit.map(|unit| url_encoded(&unit.with(&target.source, mutant))),
                "isClosure": unit.map(|unit| unit.is_closure),
            })
        };
        let mutants = Vec::from_iter(jobs.iter().map(describe));
        let job = json!({"do": "mutants", "path": target.path, "mutants": mutants}).to_string();
        let mut verdicts: Vec<Verdict> = worker
            .ask(&job)
            .with_context(|| format!("cannot try the mutants of {}", target.path))?;
        for case in verdicts.iter_mut().flat_map(|verdict| &mut verdict.case) {
            *case = all.partition_point(|it| it.offset < *case as u64);
        }
        Ok(verdicts)
    }
}
