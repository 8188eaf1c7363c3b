//! Passes a finished copy to the ring, or accounts for its loss.

use super::Recorder;
use crate::record::capture::Capture;
use crate::record::functions::bump;
use crate::record::overhead::Work;
use crate::record::sampler::Reason;
use crate::record::stack::Sample;
use crate::ring::{FunctionCounter, Memory};
use crate::wire::{self, Message};

impl Recorder {
    pub(super) fn discard(&mut self, sample: &Sample) {
        let Sample { capture, function, .. } = sample;
        let loss = capture.loss.expect("only a lost capture is discarded");
        self.charge(*function, capture);
        let sampler = &mut self.functions.all[*function].sampler;
        sampler.on_miss(sample.shape, capture.size());
        // A string past the limit is refused unread, but an array is walked up to it.
        sampler.on_wasted(capture.size());
        if !(sample.is_capped && matches!(loss, FunctionCounter::TooLarge)) {
            bump(self.ring.memory.function_counter(*function, loss));
        }
    }

    /// Returns whether the tracer has a call like it. One that has not ended has no `signature`.
    pub(super) fn send(&mut self, mut sample: Box<Sample>, signature: Option<u64>) -> bool {
        if sample.capture.loss.is_some() {
            self.discard(&sample);
            return false;
        }
        let Sample { capture, function, shape, input, .. } = &mut *sample;
        self.charge(*function, capture);
        let sampler = &mut self.functions.all[*function].sampler;
        sampler.is_impure |= capture.world.is_touched();
        if sampler.is_impure && matches!(capture.reason, Reason::FirstInputs(_)) {
            *input = capture.digest();
            if !sampler.is_distinct(*input, capture.size()) {
                return true;
            }
        }
        let is_sent = self.push(*function, signature.unwrap_or(*shape), capture);
        if let (false, Reason::FirstInputs(hash)) = (is_sent, capture.reason) {
            self.functions.all[*function].sampler.on_dropped(hash, *input, capture.size());
        }
        is_sent
    }

    pub(super) fn push(&mut self, function: usize, signature: u64, capture: &mut Capture) -> bool {
        self.overhead.charge(Work::Sent { bytes: capture.size() });
        capture.note_handles(false);
        let mut head = vec![Message::Call as u8];
        wire::put_number(&mut head, function as u64);
        let signature = self.plan.as_ref().map_or(signature, |plan| plan.signature(signature));
        wire::put_number(&mut head, signature);
        let [items, divider, notes] = capture.parts();
        // A lost sample costs a test, but a lost note of a secret may let that secret through.
        let spare = self.ring.memory.capacity() / 32;
        let is_sent = capture.loss.is_none()
            && self.ring.push_leaving(spare, &[&head, items, divider, notes]);
        if !is_sent {
            let loss = capture.loss.unwrap_or(FunctionCounter::RingFull);
            bump(self.ring.memory.function_counter(function, loss));
        }
        is_sent
    }
}
