//! The short path, for a call that needs no look at its input and ends as many did before it.

use super::Recorder;
use crate::record::functions::bump;
use crate::ring::FunctionCounter;
use crate::sys;

impl Recorder {
    /// Opens a call whose input is not to be looked at, unless there is more to do than that.
    #[inline(always)]
    pub fn pass(&mut self, index: usize, address: u64) -> bool {
        let frames = &self.stacks.current.frames;
        if self.is_check_due() || frames.len() == frames.capacity() {
            return false;
        }
        self.push_frame(index, address);
        self.calls += 1;
        // In a large application it has left the cache since the last call, and `leave` reads it.
        sys::prefetch(self.functions.all.as_ptr().wrapping_add(index));
        bump(self.ring.memory.function_counter(index, FunctionCounter::Calls));
        true
    }

    /// Closes a call that was like many before it. Returns false if [`Self::leave`] has work to do.
    #[inline(always)]
    pub fn leave_routinely(&mut self, address: u64, way_out: u64) -> bool {
        let stack = &mut self.stacks.current;
        let Some(frame) = stack.frames.last().filter(|it| it.address == address) else {
            return true;
        };
        let Some(function) = self.functions.all.get(frame.function) else { return false };
        let is_routine = frame.sample.is_none()
            && frame.first_news == stack.news.len()
            && function.sampler.is_routine(way_out, frame.callees);
        if is_routine {
            stack.tell_caller(function.key);
            stack.frames.pop();
        }
        is_routine
    }
}
