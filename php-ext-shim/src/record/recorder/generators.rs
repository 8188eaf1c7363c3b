//! Keeps the copy of a generator while it waits between steps.

use super::Recorder;
use crate::record::stack::Sample;

/// Nothing tells of a generator that is abandoned, so the oldest is sent to make room.
const PARKED_GENERATORS: usize = 64;

impl Recorder {
    /// A generator starts at `address`, so one that waited there is gone.
    pub fn retire_generator(&mut self, address: u64) {
        if let Some(sample) = self.unpark(address) {
            self.send(sample, None);
        }
    }

    fn unpark(&mut self, address: u64) -> Option<Box<Sample>> {
        let position = self.parked.iter().position(|parked| parked.0 == address)?;
        self.parked.remove(position).map(|parked| parked.1)
    }

    /// A generator runs again. If it is being copied, its capture is the top one afterwards.
    pub fn resume_generator(&mut self, function: usize, address: u64) {
        self.push_frame(function, address);
        match self.unpark(address) {
            Some(sample) if sample.function == function => self.attach(sample),
            Some(stale) => drop(self.send(stale, None)),
            None => {}
        }
    }

    /// A generator that is being copied has yielded.
    pub fn park_generator(&mut self, address: u64) {
        let Some(sample) = self.detach() else { return };
        let stack = &mut self.stacks.current;
        stack.tell_caller(self.functions.all[sample.function].key);
        if let Some(frame) = stack.frames.pop() {
            for (function, feature) in stack.news.drain(frame.first_news..) {
                self.functions.all[function].sampler.settle(feature);
            }
        }
        if self.parked.len() == PARKED_GENERATORS {
            self.retire_generator(self.parked[0].0);
        }
        self.parked.push_back((address, sample));
    }
}
