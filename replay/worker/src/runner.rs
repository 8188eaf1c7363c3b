//! Replays locked observations on today's code, on every core, with what is private concealed.
//!
//! The calls of one function share a fork of a worker that has loaded the project. A whole request
//! has its own, of a worker that has loaded nothing.

use crate::idle::{Hired, Idle};
use crate::jobs::{Pass, Replay};
use crate::{
    Coverage, Failure, FailureKind, LEAST_TO_SHARE, Progress, Project, Setup, Trace, Verdict,
    Watch, Worker,
};
use anyhow::Result;
use asis_observation::{Observation, Packed};
use asis_suite::Boot;
use asis_tracer::parallel;
use std::sync::{Arc, Mutex, MutexGuard};

/// A worker loads or compiles the project, which pays only for so many calls, or requests.
const CALLS_PER_WORKER: usize = 200;
const REQUESTS_PER_WORKER: usize = 16;

/// Observations that run one after another in one fork.
#[derive(Default)]
pub struct Batch {
    pub is_request: bool,
    pub observations: Vec<Packed>,
    /// Why none of them can be replayed. Each then fails with this.
    pub obstacle: Option<Failure>,
}

impl Batch {
    /// One for each request, and one for each run of calls of the same function.
    pub fn all(observations: &[&Observation]) -> Vec<Self> {
        let runs =
            observations.chunk_by(|it, next| !it.is_request() && it.function == next.function);
        let batch = |run: &[&Observation]| Self {
            is_request: run[0].is_request(),
            observations: run.iter().map(|it| it.pack()).collect(),
            obstacle: None,
        };
        runs.map(batch).collect()
    }
}

#[derive(Default)]
pub struct BatchResult {
    /// Fewer than the observations if a timeout cut the batch short, and none if it was not run.
    pub verdicts: Vec<Verdict>,
    /// The files that the batch loaded.
    pub files: Vec<String>,
    /// What its forks really read.
    pub reads: Vec<String>,
    /// A digest of the statics and globals, if it left any changed for later tests to find.
    pub leaves: Option<u32>,
}

impl BatchResult {
    pub fn fails(&self) -> bool {
        !self.verdicts.iter().all(Verdict::holds)
    }
}

pub struct Run {
    pub batches: Vec<BatchResult>,
    /// What ran and was loaded outside the forks, on which every call may depend.
    pub boot: Trace,
}

/// What the threads of a run have in common.
struct Shared<'a> {
    progress: &'a dyn Progress,
    on_failure: &'a OnFailure<'a>,
    sums: Mutex<Sums>,
}

#[derive(Default)]
struct Sums {
    boot: Trace,
    timeouts: usize,
    is_over: bool,
    has_failure: bool,
    /// A request that failed under opcache has failed without it too.
    trusts_opcache: bool,
}

impl Shared<'_> {
    fn sums(&self) -> MutexGuard<'_, Sums> {
        self.sums.lock().expect("no thread panics while it holds the lock")
    }
}

pub struct Runner<'a> {
    pub project: &'a Project,
    pub boot: &'a Boot,
    pub watch: Watch,
    /// Whether a verdict brings today's outcome, where that could take the locked one's place.
    pub adopts: bool,
    /// The properties that classes are known to have gained, of which no fixture can know.
    pub gained: &'a [String],
    /// Leaves the other batches once one has failed.
    pub fails_fast: bool,
    /// Leaves the other batches once so many have timed out.
    pub most_timeouts: usize,
    /// Where the workers that have loaded the project wait for its next run, if no file changes meanwhile.
    pub idle: Option<Arc<Idle<'a>>>,
}

/// Hears at once of the first batch that fails, with its position.
pub type OnFailure<'a> = dyn Fn(usize, &BatchResult) + Sync + 'a;

/// A batch with its position, and the place for its result.
type Task<'t> = ((usize, &'t Batch), &'t mut BatchResult);

impl<'a> Runner<'a> {
    pub fn new(project: &'a Project, boot: &'a Boot) -> Self {
        let (watch, most_timeouts) = (Watch::Nothing, usize::MAX);
        let (adopts, fails_fast) = (false, false);
        Self { project, boot, watch, adopts, gained: &[], fails_fast, most_timeouts, idle: None }
    }

    /// A verdict for each observation. Those of one function should follow one another.
    pub fn judge(&self, all: &[&Observation], progress: &dyn Progress) -> Result<Vec<Verdict>> {
        let batches = Batch::all(all);
        progress.start("Replaying", batches.len());
        let mut verdicts = Vec::new();
        for (batch, mut result) in batches.iter().zip(self.run(&batches, progress)?.batches) {
            result.verdicts.resize_with(batch.observations.len(), || Failure::unrun().into());
            verdicts.append(&mut result.verdicts);
        }
        Ok(verdicts)
    }

    /// Advances `progress` for each batch. Calls go first, as they are quicker and say more.
    pub fn run(&self, batches: &[Batch], progress: &dyn Progress) -> Result<Run> {
        self.run_telling(batches, &|_, _| {}, progress)
    }

    pub fn run_telling(
        &self,
        batches: &[Batch],
        on_failure: &OnFailure,
        progress: &dyn Progress,
    ) -> Result<Run> {
        let mut done: Vec<BatchResult> = batches.iter().map(|_| BatchResult::default()).collect();
        let shared = Shared { progress, on_failure, sums: Mutex::default() };
        let (requests, calls): (Vec<Task>, Vec<Task>) =
            batches.iter().enumerate().zip(&mut done).partition(|((_, batch), _)| batch.is_request);
        let blank = Setup { watch: self.watch.clone(), ..Setup::for_requests(self.boot) };
        let shares_code = requests.len() >= LEAST_TO_SHARE;
        let call_count: usize = calls.iter().map(|((_, batch), _)| batch.observations.len()).sum();
        let lanes = vec![
            (
                Setup { loads_code: true, ..blank.clone() },
                call_count.div_ceil(CALLS_PER_WORKER),
                calls,
            ),
            (
                Setup { shares_code, ..blank },
                requests.len().div_ceil(REQUESTS_PER_WORKER),
                requests,
            ),
        ];
        // A few calls leave the other cores to the requests.
        let at_once =
            if call_count <= CALLS_PER_WORKER && !self.fails_fast { parallel::cores() } else { 1 };
        let run =
            |(): &mut (), (setup, workers, tasks)| self.run_under(&setup, workers, tasks, &shared);
        parallel::share_among(at_once, || Ok(()), lanes, run)?;
        let boot = std::mem::take(&mut shared.sums().boot);
        Ok(Run { batches: done, boot })
    }

    fn run_under(
        &self,
        setup: &Setup<'a>,
        workers: usize,
        tasks: Vec<Task>,
        shared: &Shared,
    ) -> Result<()> {
        let work = |worker: &mut Worker, ((position, batch), result): Task| {
            if !shared.sums().is_over {
                let mut trace = self.batch(worker, batch, result)?;
                // Tests run without opcache, so it must not be what fails a request.
                if setup.shares_code && result.fails() && !shared.sums().trusts_opcache {
                    let mut plain =
                        self.project.worker(Setup { shares_code: false, ..setup.clone() });
                    *result = BatchResult::default();
                    trace.absorb(self.batch(&mut plain, batch, result)?);
                    shared.sums().trusts_opcache |= result.fails();
                }
                let mut sums = shared.sums();
                sums.boot.absorb(trace);
                sums.timeouts += result.verdicts.iter().filter(|it| is_late(it)).count();
                sums.is_over |=
                    (self.fails_fast && result.fails()) || sums.timeouts >= self.most_timeouts;
                if result.fails() && !std::mem::replace(&mut sums.has_failure, true) {
                    (shared.on_failure)(position, result);
                }
            }
            shared.progress.advance();
            Ok(())
        };
        let idle = self.idle.as_ref().filter(|_| setup.loads_code);
        let start = || Ok(Hired::from(idle, || self.project.worker(setup.clone())));
        let work = |hired: &mut Hired<'a>, task| work(hired.worker(), task);
        parallel::share_among(workers.clamp(1, parallel::cores()), start, tasks, work).map(drop)
    }

    /// Returns what ran outside the forks.
    fn batch(&self, worker: &mut Worker, batch: &Batch, result: &mut BatchResult) -> Result<Trace> {
        let mut boot = Trace::default();
        if let Some(obstacle) = &batch.obstacle {
            result.verdicts.resize_with(batch.observations.len(), || obstacle.clone().into());
            return Ok(boot);
        }
        let ask = |worker: &mut Worker, observations: &[Packed]| {
            let answer =
                worker.ask(&Replay { observations, adopts: self.adopts, gained: self.gained })?;
            answer.worker.into_iter().for_each(|trace| boot.absorb(trace));
            // What only ran to make a cache may matter to any batch that uses the cache.
            let judged: Coverage = answer.verdicts.iter().map(|it| &it.coverage).collect();
            for Pass { verdicts, fork } in answer.making {
                let coverage =
                    Coverage::from_iter(verdicts.iter().map(|it| &it.coverage)).without(&judged);
                boot.absorb(Trace { coverage, ..fork.unwrap_or_default() });
            }
            if let Some(fork) = answer.fork {
                result.files.extend(fork.files);
                result.reads.extend(fork.reads.iter().cloned());
                boot.reads.extend(fork.reads);
            }
            result.leaves = answer.leaves.or(result.leaves);
            Ok(answer.verdicts)
        };
        let is_over = |verdicts: &[Verdict]| verdicts.last().is_some_and(is_late);
        result.verdicts = worker.judge(&batch.observations, ask, is_over)?;
        for (verdict, stored) in result.verdicts.iter_mut().zip(&batch.observations) {
            if let Some(failure) = &mut verdict.failure {
                failure.conceal(&stored.unpack(), &self.project.privacy);
            }
        }
        Ok(boot)
    }
}

fn is_late(verdict: &Verdict) -> bool {
    verdict.is(FailureKind::Timeout)
}
