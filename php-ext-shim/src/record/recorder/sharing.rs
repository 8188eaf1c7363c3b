//! Sampling in a large application, where copying calls in every worker would cost many times
//! what the requests do.
//!
//! Once a worker has spent its allowance, all of them use one [`SharedSet`]. Each then looks at
//! only the first calls of a function, and copies those that are small and that no other has. Anything
//! that is new makes its request worth keeping, and replay carves the call out of that.

use super::Recorder;
use crate::abi::Invocation;
use crate::hash::mix;
use crate::record::capture::Capture;
use crate::record::sampler::{Feature, Reason};
use crate::record::shared_set::SharedSet;

/// Bytes that a worker copies of the calls in web requests before it turns to the shared set.
const ALLOWANCE_BYTES: usize = 1 << 20;
/// The largest copy in a web request, before the shared set and with it.
const LARGEST_BYTES: (usize, usize) = (128 << 10, 4 << 10);
/// A function is costly once a copy of it is larger than this, or holds state or a tape.
const CHEAP_BYTES: usize = 1 << 10;

/// These set apart what the shared set knows of one function.
const IS_COSTLY: u64 = 1;
const HAD_LAST_TURN: u64 = 2;

impl Recorder {
    fn shared_set(&self) -> Option<&SharedSet> {
        self.shared_set.as_ref().filter(|_| self.requests.is_carvable())
    }

    pub(super) fn join_shared_set(&mut self) {
        if self.shared_set.is_none() {
            self.shared_set = self.link.shared_set(self.spent_in_requests > ALLOWANCE_BYTES);
        }
    }

    pub(super) fn limit_in_request(&self) -> Option<usize> {
        let bytes = if self.shared_set.is_some() { LARGEST_BYTES.1 } else { LARGEST_BYTES.0 };
        self.requests.is_carvable().then_some(bytes)
    }

    /// For a copy that has ended or been given up.
    pub(super) fn charge(&mut self, function: usize, capture: &Capture) {
        if let Some(shared_set) = self.shared_set() {
            if capture.loss.is_some() || capture.world.is_touched() || capture.size() > CHEAP_BYTES
            {
                shared_set.claim(mix(self.functions.all[function].key, IS_COSTLY));
            }
        } else if self.requests.is_carvable() && self.spent_in_requests <= ALLOWANCE_BYTES {
            self.spent_in_requests += capture.size();
            if self.spent_in_requests > ALLOWANCE_BYTES {
                self.join_shared_set();
            }
        }
    }

    pub(super) fn spend_look(&mut self, index: usize) {
        if self.shared_set().is_some() {
            self.functions.all[index].looks_left -= 1;
        }
    }

    /// Whether it falls to this worker to copy the call that is starting.
    pub(super) fn has_turn(&mut self, call: Invocation, reason: Reason) -> bool {
        let Some(shared_set) = self.shared_set.as_ref().filter(|_| self.requests.is_carvable())
        else {
            return true;
        };
        let function = &mut self.functions.all[call.function];
        // A costly function gets one more copy, in case its requests cannot be replayed.
        if shared_set.has(mix(function.key, IS_COSTLY)) {
            function.looks_left = 0;
            return shared_set.claim(mix(function.key, HAD_LAST_TURN));
        }
        matches!(reason, Reason::FirstInputs(hash) if shared_set.claim(mix(function.key, hash)))
    }

    /// Puts a feature that is new to this worker down to the request, if there is a shared set.
    pub(super) fn leave_to_request(&mut self, index: usize, feature: Feature) -> bool {
        let key = mix(!self.functions.all[index].key, feature.key());
        let Some(is_known) = self.shared_set().map(|shared_set| shared_set.has(key)) else {
            return false;
        };
        self.functions.all[index].sampler.settle(feature);
        if !is_known {
            self.requests.news.push((index, feature, key));
        }
        true
    }
}
