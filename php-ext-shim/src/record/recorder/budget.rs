//! Passes over whole requests, or stretches of a script, while recording is over its budget.

use super::Recorder;
use crate::abi::{CALLS_PER_CHECK, Entry};
use crate::record::overhead::Work;
use crate::record::stack::Stacks;
use crate::ring::ProcessCounter;
use std::sync::atomic::Ordering;

impl Recorder {
    pub(super) fn is_check_due(&self) -> bool {
        self.calls + 1 >= CALLS_PER_CHECK || self.ring.memory.is_closed()
    }

    fn take_calls(&mut self) -> u32 {
        self.earlier_calls += u64::from(self.calls);
        std::mem::take(&mut self.calls)
    }

    /// Whether the request that is starting is to be watched. Either way, it is counted.
    pub fn admits_request(&mut self) -> bool {
        let calls = self.take_calls();
        self.overhead.charge(Work::Calls(calls));
        let is_admitted = !self.overhead.is_over_budget();
        self.count(match is_admitted {
            true => ProcessCounter::Requests,
            false => ProcessCounter::PassedRequests,
        });
        self.ring.memory.set_busy(is_admitted);
        is_admitted
    }

    /// What C must do instead of going on with the call that is starting.
    #[cold]
    pub(super) fn check_budget(&mut self) -> Option<Entry> {
        if !self.tracer_is_there() {
            return Some(Entry::Stop);
        }
        let calls = self.take_calls();
        if self.is_paused {
            let passed = self.ring.memory.process_counter(ProcessCounter::PassedCalls);
            passed.fetch_add(CALLS_PER_CHECK, Ordering::Relaxed);
        } else {
            self.overhead.charge(Work::Calls(calls));
        }
        self.is_paused = !self.requests.is_web && self.overhead.is_over_budget();
        self.is_paused.then(|| {
            // A copy that missed some of its callees would lack their state.
            (self.stacks, self.calls) = (Stacks::default(), CALLS_PER_CHECK);
            self.parked.clear();
            Entry::Pause
        })
    }
}
