//! Spreads jobs over the cores, on threads with the stack that recorded values need.

use crate::STACK_BYTES;
use anyhow::Result;
use std::panic::resume_unwind;
use std::sync::Mutex;
use std::{io, thread};

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// Does `work` for each job, each thread with a hand of its own from `hire`. Results come in the
/// order of the jobs.
pub fn share<Hand, Job: Send, Done: Send>(
    hire: impl Fn() -> Result<Hand> + Sync,
    jobs: Vec<Job>,
    work: impl Fn(&mut Hand, Job) -> Result<Done> + Sync,
) -> Result<Vec<Done>> {
    share_among(cores(), hire, jobs, work)
}

/// The same on no more than `threads`, with errors of any type.
pub fn share_among<Hand, Job: Send, Done: Send, Error: From<io::Error> + Send>(
    threads: usize,
    hire: impl Fn() -> Result<Hand, Error> + Sync,
    jobs: Vec<Job>,
    work: impl Fn(&mut Hand, Job) -> Result<Done, Error> + Sync,
) -> Result<Vec<Done>, Error> {
    let threads = threads.min(jobs.len());
    let jobs = Mutex::new(jobs.into_iter().enumerate());
    let serve = || -> Result<Vec<(usize, Done)>, Error> {
        let mut hand = hire()?;
        let next = || jobs.lock().expect("no thread panics while it holds the lock").next();
        std::iter::from_fn(next).map(|(index, job)| Ok((index, work(&mut hand, job)?))).collect()
    };
    let mut done = thread::scope(|scope| -> Result<Vec<(usize, Done)>, Error> {
        let start = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, serve);
        let mut done = Vec::new();
        for thread in (0..threads).map(start).collect::<Result<Vec<_>, _>>()? {
            done.extend(thread.join().unwrap_or_else(|panic| resume_unwind(panic))?);
        }
        Ok(done)
    })?;
    done.sort_by_key(|(index, _)| *index);
    Ok(done.into_iter().map(|(_, result)| result).collect())
}

/// As [`share`], for work that needs no hand.
pub fn map<Job: Send, Done: Send>(
    jobs: Vec<Job>,
    work: impl Fn(Job) -> Result<Done> + Sync,
) -> Result<Vec<Done>> {
    share(|| Ok(()), jobs, |(), job| work(job))
}
