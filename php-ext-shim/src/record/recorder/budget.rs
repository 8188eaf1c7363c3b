//! Passes over whole requests, or stretches of a script, while recording is over its budget.

use super::Recorder;
use crate::abi::{CALLS_PER_CHECK, Stretch};
use crate::record::overhead::Work;
use crate::record::stack::Stacks;
use crate::ring::ProcessCounter;
use std::sync::atomic::Ordering;

impl Recorder {
    pub(super) fn count_calls(&mut self, calls: u32) {
        if std::mem::take(&mut self.is_paused) {
            let passed = self.ring.memory.process_counter(ProcessCounter::PassedCalls);
            passed.fetch_add(calls, Ordering::Relaxed);
        } else {
            self.overhead.charge(Work::Calls(calls));
        }
    }

    /// Whether the request that is starting is to be watched. Either way, it is counted.
    pub fn admits_request(&mut self) -> bool {
        self.files.start_request();
        let is_admitted = !self.overhead.is_over_budget();
        self.count(match is_admitted {
            true => ProcessCounter::Requests,
            false => ProcessCounter::PassedRequests,
        });
        self.ring.memory.set_busy(is_admitted);
        is_admitted
    }

    /// Comes after each [`CALLS_PER_CHECK`] calls.
    pub fn check(&mut self) -> Stretch {
        if !self.tracer_is_there() {
            return Stretch::Stop;
        }
        self.count_calls(CALLS_PER_CHECK);
        self.is_paused = !self.requests.is_web && self.overhead.is_over_budget();
        if !self.is_paused {
            return Stretch::Watch;
        }
        // A copy that missed some of its callees would lack their state.
        self.stacks = Stacks::default();
        self.parked.clear();
        Stretch::Pause
    }
}
