//! Keeps the copy of a generator while it waits between steps.

use super::Recorder;
use crate::abi::Invocation;
use crate::record::capture::Capture;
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

    /// A generator runs again. Gives its capture if it is being copied.
    pub fn resume_generator(&mut self, function: usize, address: u64) -> Option<&mut Capture> {
        let sample = self.unpark(address)?;
        if sample.function != function {
            self.send(sample, None);
            return None;
        }
        let stack = &mut self.stacks.current;
        stack.open(Invocation { address, shape: sample.shape, function }, stack.news.len());
        self.attach(sample);
        self.top_capture()
    }

    /// A generator that is being copied has yielded.
    pub fn park_generator(&mut self, address: u64) {
        let Some(sample) = self.detach() else { return };
        self.close(true);
        if self.parked.len() == PARKED_GENERATORS {
            self.retire_generator(self.parked[0].0);
        }
        self.parked.push_back((address, sample));
    }
}
