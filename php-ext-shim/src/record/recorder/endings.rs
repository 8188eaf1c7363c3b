//! Ends calls: finds what is new in them, and sees that a copy comes to show it.

use super::Recorder;
use crate::abi::{ANY_SHAPE, Exit, Invocation};
use crate::hash::mix;
use crate::record::overhead::Work;
use crate::record::sampler::{Feature, Reason};
use crate::record::stack::Frame;
use crate::wire::Gap;

/// Features that may wait on one stack for a public caller to end.
const WAITING_NEWS: usize = 256;

impl Recorder {
    pub fn leave(&mut self, call: Invocation, way_out: u64, callees: u64) -> Exit {
        let first_news = self.stacks.current.news.len();
        for feature in [Feature::WayOut(way_out), Feature::Callees(callees)] {
            let is_new =
                self.plan.is_none() && self.functions.all[call.function].sampler.is_new(feature);
            if is_new && !self.leave_to_request(call.function, feature) {
                self.stacks.current.news.push((call.function, feature));
            }
        }
        let stack = &mut self.stacks.current;
        if stack.news.len() == first_news && !stack.is_open(&call) {
            return Exit::Routine;
        }
        stack.open(call, first_news);
        let frame = stack.frames.last().expect("it was just opened");
        let (call, news) = (frame.call, &stack.news[frame.first_news..]);
        self.requests.has_news |= !news.is_empty();
        // What is new in private code must set this call apart too, or the tracer would drop it.
        let inner = news.iter().filter(|news| news.0 != call.function);
        let own = mix(mix(call.shape, way_out), callees);
        self.signature = inner.fold(own, |signature, news| mix(signature, news.1.key()));
        let function = &mut self.functions.all[call.function];
        match &frame.sample {
            Some(sample) if news.is_empty() && sample.capture.reason == Reason::Retry => {
                function.sampler.on_miss(call.shape, sample.capture.size());
                self.detach();
            }
            Some(_) => return Exit::CopyOutcome,
            None if news.is_empty() => {}
            None if !function.is_public => return Exit::HandUp,
            None => return self.copy_late(),
        }
        self.stacks.current.frames.pop();
        Exit::Done
    }

    /// For a public call with news and no copy.
    fn copy_late(&mut self) -> Exit {
        let stack = &self.stacks.current;
        let &Frame { call, first_news, is_lost, .. } = stack.frames.last().expect("a call is open");
        let all = &mut self.functions.all;
        let is_first = stack.news[first_news..].iter().any(|it| !all[it.0].sampler.has_met(it.1));
        // State and answers from outside cannot be copied after the fact.
        if is_first && !is_lost && !all[call.function].sampler.is_impure {
            self.start_copy(call, Reason::Late);
            self.top_capture().expect("just started").note_gap(Gap::Late);
            return Exit::CopyLate;
        }
        self.close(false);
        Exit::Escaped
    }

    /// What is new in private code counts as new in its `caller`.
    pub fn hand_up(&mut self, caller: Option<Invocation>) {
        let stack = &mut self.stacks.current;
        match caller.filter(|_| stack.news.len() < WAITING_NEWS) {
            Some(caller) => {
                let ended = stack.frames.pop().expect("a call is open");
                stack.open(caller, ended.first_news);
            }
            None => self.close(false),
        }
    }

    /// Ends the call, and sends its copy if C could complete it.
    pub fn finish(&mut self, is_complete: bool) {
        let Some(sample) = self.detach() else { return self.close(false) };
        self.overhead.charge(Work::Copy { bytes: sample.capture.size() });
        self.size_cap.spend(sample.function, sample.capture.size());
        // A late copy may not hold, so a proper one is still wanted.
        let is_proper = sample.capture.reason != Reason::Late;
        let is_sent = is_complete && self.send(sample, Some(self.signature));
        self.close(is_sent && is_proper);
    }

    /// Takes the innermost call off the stack. News that no copy has shown start retries.
    pub(super) fn close(&mut self, is_shown: bool) {
        let stack = &mut self.stacks.current;
        let Some(Frame { call, first_news, .. }) = stack.frames.pop() else { return };
        let news = &stack.news[first_news..];
        let sampler = &mut self.functions.all[call.function].sampler;
        if news.iter().any(|it| matches!(it.1, Feature::WayOut(_))) {
            sampler.is_waiting = !is_shown && (sampler.is_waiting || call.shape == ANY_SHAPE);
        }
        if !is_shown && !news.is_empty() {
            sampler.start_retries(call.shape);
        }
        for (function, feature) in stack.news.drain(first_news..) {
            let sampler = &mut self.functions.all[function].sampler;
            if is_shown {
                sampler.settle(feature);
            } else {
                sampler.on_escape(feature);
            }
        }
    }
}
