//! Keeps workers from one run to the next, so that the project is loaded only once.

use crate::Worker;
use std::sync::{Arc, Mutex, MutexGuard};

/// All have the same setup.
#[derive(Default)]
pub struct Idle<'a>(Mutex<Vec<Worker<'a>>>);

impl<'a> Idle<'a> {
    fn workers(&self) -> MutexGuard<'_, Vec<Worker<'a>>> {
        self.0.lock().expect("no thread panics while it holds the lock")
    }
}

/// A worker that joins the idle ones when it is dropped, if they are kept.
pub struct Hired<'a> {
    worker: Option<Worker<'a>>,
    idle: Option<Arc<Idle<'a>>>,
}

impl<'a> Hired<'a> {
    pub fn from(idle: Option<&Arc<Idle<'a>>>, new: impl FnOnce() -> Worker<'a>) -> Self {
        let worker = idle.and_then(|it| it.workers().pop()).unwrap_or_else(new);
        Self { worker: Some(worker), idle: idle.cloned() }
    }

    pub fn worker(&mut self) -> &mut Worker<'a> {
        self.worker.as_mut().expect("it is taken only when this is dropped")
    }
}

impl Drop for Hired<'_> {
    fn drop(&mut self) {
        self.idle.iter().for_each(|it| it.workers().extend(self.worker.take()));
    }
}
