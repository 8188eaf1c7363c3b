//! Spreads jobs over the cores, on threads with the stack that recorded values need.

use crate::STACK_BYTES;
use anyhow::Result;
use std::panic::resume_unwind;
use std::sync::Mutex;
use std::{io, thread};

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// Does `work` for each job, each thread with a worker of its own from `start`. Results come in the
/// order of the jobs.
pub fn share<Worker, Job: Send, Done: Send>(
    start: impl Fn() -> Result<Worker> + Sync,
    jobs: Vec<Job>,
    work: impl Fn(&mut Worker, Job) -> Result<Done> + Sync,
) -> Result<Vec<Done>> {
    share_among(cores(), start, jobs, work)
}

/// The same on no more than `threads`, with errors of any type.
pub fn share_among<Worker, Job: Send, Done: Send, Error: From<io::Error> + Send>(
    threads: usize,
    start: impl Fn() -> Result<Worker, Error> + Sync,
    jobs: Vec<Job>,
    work: impl Fn(&mut Worker, Job) -> Result<Done, Error> + Sync,
) -> Result<Vec<Done>, Error> {
    let threads = threads.min(jobs.len());
    let jobs = Mutex::new(jobs.into_iter().enumerate());
    let serve = || -> Result<Vec<(usize, Done)>, Error> {
        let mut worker = start()?;
        let next = || jobs.lock().expect("no thread panics while it holds the lock").next();
        std::iter::from_fn(next).map(|(index, job)| Ok((index, work(&mut worker, job)?))).collect()
    };
    let mut done = thread::scope(|scope| -> Result<Vec<(usize, Done)>, Error> {
        let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, serve);
        let mut done = Vec::new();
        for thread in (0..threads).map(spawn).collect::<Result<Vec<_>, _>>()? {
            done.extend(thread.join().unwrap_or_else(|panic| resume_unwind(panic))?);
        }
        Ok(done)
    })?;
    done.sort_by_key(|(index, _)| *index);
    Ok(done.into_iter().map(|(_, result)| result).collect())
}

/// As [`share`], for work that needs no worker.
pub fn map<Job: Send, Done: Send>(
    jobs: Vec<Job>,
    work: impl Fn(Job) -> Result<Done> + Sync,
) -> Result<Vec<Done>> {
    share(|| Ok(()), jobs, |(), job| work(job))
}
