//! Has PHP try mutants, each in a fork, on the likeliest killers first.

use super::{MutantKey, Mutation};
use anyhow::{Context, Result};
use asis_worker::jobs::{ExpectMutants, MutantEdit, MutantResult, MutantStatus, TryMutants};
use asis_worker::{Progress, Setup, Worker};
use std::time::Instant;

/// So many neighbours go to one worker, which learns from each what kills the next.
const NEIGHBOURS: usize = 48;
/// A test of the mutant's own function is taken to be this much likelier to notice it.
const OWN_ODDS: usize = 4;

/// A mutant, and the cases to try it on.
type Task = (MutantKey, Vec<usize>);

/// The kinds of worker.
#[derive(Clone, Copy, PartialEq)]
enum WorkerKind {
    /// Has loaded the project, and swaps functions in its forks.
    Loaded,
    /// Has loaded nothing, so that its forks can load the mutated file.
    Blank,
    /// The same for whole requests. Its forks share the compiled code of all other files.
    Serving,
}

/// A worker of each kind.
pub struct Workers<'a>([Worker<'a>; 3]);

pub struct MutantRunner<'a> {
    mutation: &'a Mutation<'a>,
    /// Mutants are left untried once it has passed.
    pub deadline: Option<Instant>,
}

impl<'a> MutantRunner<'a> {
    pub fn new(mutation: &'a Mutation<'a>) -> Self {
        Self { mutation, deadline: None }
    }

    pub fn workers(&self) -> Workers<'a> {
        let (mutation, boot) = (self.mutation, &self.mutation.suite.boot);
        let (file, grace_ms) =
            (mutation.case_file.path(), mutation.options.grace.as_millis() as u64);
        Workers([WorkerKind::Loaded, WorkerKind::Blank, WorkerKind::Serving].map(|kind| {
            let loads_code = kind == WorkerKind::Loaded;
            mutation.project.worker(Setup {
                loads_code,
                shares_code: kind == WorkerKind::Serving,
                mutants: Some(ExpectMutants {
                    file,
                    boot: (!loads_code).then_some(boot),
                    grace_ms,
                }),
                ..Setup::for_requests(boot)
            })
        }))
    }

    /// The results of the mutants that have any case to be tried on.
    pub fn run(
        &self,
        keys: Vec<MutantKey>,
        cases: impl Fn(MutantKey) -> Vec<usize> + Sync,
        progress: &dyn Progress,
    ) -> Result<Vec<(MutantKey, MutantResult)>> {
        progress.start("Trying mutants", keys.len());
        let groups = keys.chunk_by(|it, next| it.0 == next.0).flat_map(|it| it.chunks(NEIGHBOURS));
        let work = |workers: &mut Workers, group: &[MutantKey]| {
            let is_due = self.deadline.is_none_or(|it| Instant::now() < it);
            let tasks = group.iter().filter(|_| is_due).map(|&key| (key, cases(key)));
            let results = self.judge(workers, tasks.filter(|task| !task.1.is_empty()).collect());
            group.iter().for_each(|_| progress.advance());
            results
        };
        Ok(asis_tracer::parallel::share(|| Ok(self.workers()), groups.collect(), work)?.concat())
    }

    /// For mutants of one file, each with its cases. Requests are the last resort, as they are slow.
    pub fn judge(
        &self,
        workers: &mut Workers,
        tasks: Vec<Task>,
    ) -> Result<Vec<(MutantKey, MutantResult)>> {
        let (mutation, all) = (self.mutation, &self.mutation.case_file.cases);
        let (mut calls, mut requests) = (Vec::new(), Vec::new());
        for (key, mut cases) in tasks {
            let is_own = |case: usize| *all[case].function == *mutation.mutant(key).function;
            cases.sort_by_cached_key(|&case| {
                all[case].cost() / if is_own(case) { OWN_ODDS } else { 1 }
            });
            requests.push(Vec::from_iter(cases.extract_if(.., |case| all[*case].is_request)));
            calls.push((key, cases));
        }
        let swaps = |task: &&Task| !task.1.is_empty() && mutation.mutant(task.0).unit.is_some();
        let mut swapped = self
            .ask(workers, WorkerKind::Loaded, &Vec::from_iter(calls.iter().filter(swaps)))?
            .into_iter();
        let (mut results, mut last_killer) = (Vec::new(), None);
        for (task, mut requests) in calls.iter().zip(requests) {
            let mut result = match swaps(&task).then(|| swapped.next()).flatten() {
                Some(result) if result.status != MutantStatus::Unfit => result,
                _ if task.1.is_empty() => {
                    MutantResult { status: MutantStatus::Survived, ..MutantResult::default() }
                }
                _ => self.ask(workers, WorkerKind::Blank, &[task])?.remove(0),
            };
            requests.sort_by_key(|&request| Some(request) != last_killer);
            for request in requests.into_iter().take(mutation.options.requests) {
                if result.status == MutantStatus::Survived {
                    result = self
                        .ask(workers, WorkerKind::Serving, &[&(task.0, vec![request])])?
                        .remove(0);
                    last_killer = result.case.or(last_killer);
                }
            }
            results.push((task.0, result));
        }
        Ok(results)
    }

    fn ask(
        &self,
        workers: &mut Workers,
        kind: WorkerKind,
        tasks: &[&Task],
    ) -> Result<Vec<MutantResult>> {
        let Some(((file, _), _)) = tasks.first() else { return Ok(Vec::new()) };
        let worker = &mut workers.0[kind as usize];
        let (target, all) = (&self.mutation.targets[*file], &self.mutation.case_file.cases);
        let describe = |(key, cases): &&Task| {
            let mutant = self.mutation.mutant(*key);
            let unit = mutant.unit.as_ref().filter(|_| kind == WorkerKind::Loaded);
            MutantEdit {
                cases: cases.iter().map(|&case| all[case].offset).collect(),
                at: mutant.span.start,
                length: mutant.span.len(),
                code: mutant.padded(&target.source),
                function: unit.map(|unit| unit.span.start),
                unit: unit.map(|unit| unit.with(&target.source, mutant)).unwrap_or_default(),
                is_closure: unit.is_some_and(|unit| unit.is_closure),
            }
        };
        let request =
            TryMutants { path: &target.path, mutants: tasks.iter().map(describe).collect() };
        let mut results: Vec<MutantResult> = worker
            .ask(&request)
            .with_context(|| format!("cannot try the mutants of {}", target.path))?;
        for case in results.iter_mut().flat_map(|result| &mut result.case) {
            *case = all.partition_point(|it| it.offset < *case as u64);
        }
        Ok(results)
    }
}
