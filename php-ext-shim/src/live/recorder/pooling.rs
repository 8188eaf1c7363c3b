//! Sampling in a large application, where copying calls in every worker would cost many times
//! what the requests do.
//!
//! Once a worker has spent its allowance, all of them share a [`Pool`]. Small calls that depend on
//! their arguments alone are still copied, by whichever worker meets them first. Anything else that
//! is new makes its request worth keeping, and replay carves the call out of that.

use super::Recorder;
use crate::hash::mix;
use crate::live::capture::Capture;
use crate::live::pool::Pool;
use crate::live::sampler::{Feature, Motive};

/// Bytes that a worker copies of the calls in web requests before it turns to the pool.
const ALLOWANCE_BYTES: usize = 1 << 20;
/// The largest copy in a web request, before the pool and with it.
const LARGEST_BYTES: (usize, usize) = (128 << 10, 4 << 10);
/// A function is costly once a copy of it is larger than this, or holds state or a tape.
const CHEAP_BYTES: usize = 1 << 10;

/// These set apart what the pool knows of one function.
const IS_COSTLY: u64 = 1;
const HAD_LAST_TURN: u64 = 2;

impl Recorder {
    fn pool(&self) -> Option<&Pool> {
        self.pool.as_ref().filter(|_| self.requests.is_carvable())
    }

    pub(super) fn join_pool(&mut self) {
        if self.pool.is_none() {
            self.pool = self.link.pool(self.spent_in_requests > ALLOWANCE_BYTES);
        }
    }

    pub(super) fn limit_in_request(&self) -> Option<usize> {
        let bytes = if self.pool.is_some() { LARGEST_BYTES.1 } else { LARGEST_BYTES.0 };
        self.requests.is_carvable().then_some(bytes)
    }

    /// For a copy that has ended or been given up.
    pub(super) fn charge(&mut self, function: usize, capture: &Capture) {
        if let Some(pool) = self.pool() {
            if capture.loss.is_some() || capture.world.is_touched() || capture.size() > CHEAP_BYTES
            {
                pool.claim(mix(self.functions.all[function].key, IS_COSTLY));
            }
        } else if self.requests.is_carvable() && self.spent_in_requests <= ALLOWANCE_BYTES {
            self.spent_in_requests += capture.size();
            if self.spent_in_requests > ALLOWANCE_BYTES {
                self.join_pool();
            }
        }
    }

    /// Whether it falls to this worker to copy the call that is starting.
    pub(super) fn has_turn(&mut self, index: usize, shape: u64, motive: Motive) -> bool {
        let Some(pool) = self.pool.as_ref().filter(|_| self.requests.is_carvable()) else {
            return true;
        };
        let function = &mut self.functions.all[index];
        // A costly function gets one more copy, in case its requests cannot be replayed.
        if pool.has(mix(function.key, IS_COSTLY)) {
            function.is_left_to_carving = true;
            return pool.claim(mix(function.key, HAD_LAST_TURN));
        }
        match motive {
            Motive::Opening(glance) => {
                let is_first = pool.claim(mix(function.key, glance));
                if !is_first {
                    function.sampler.on_taken_elsewhere(glance);
                }
                is_first
            }
            Motive::NewShape => pool.claim(mix(function.key, shape)),
            _ => false,
        }
    }

    /// Puts a feature that is new to this worker down to the request, if there is a pool.
    pub(super) fn leave_to_request(&mut self, index: usize, feature: Feature) -> bool {
        let key = mix(!self.functions.all[index].key, feature.key());
        let Some(is_known) = self.pool().map(|pool| pool.has(key)) else { return false };
        self.functions.all[index].sampler.settle(feature);
        if !is_known {
            self.requests.news.push((index, feature, key));
        }
        true
    }
}
