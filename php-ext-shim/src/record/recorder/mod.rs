//! Follows traced calls from entry to exit, and sends the copies that are worth keeping.

mod budget;
mod generators;
mod requests;
mod routine;
mod sending;
mod sharing;
mod world;

use super::capture::Capture;
use super::carving::CarvePlan;
use super::contents::Contents;
use super::functions::{Declaration, Functions, bump};
use super::link::{Link, Ring};
use super::overhead::{Overhead, Work};
use super::request::Requests;
use super::sampler::{ANY_SHAPE, Decision, Feature, Reason};
use super::secrets::Secrets;
use super::shared_set::SharedSet;
use super::size_cap::SizeCap;
use super::stack::{Frame, Sample, Stacks};
use crate::abi::{Entry, Exit, HashExtent};
use crate::hash::mix;
use crate::ring::ProcessCounter;
use crate::wire::Gap;
use std::collections::VecDeque;

/// Deep recursion would otherwise hold a copy at every level.
const NESTED_RETRIES: usize = 32;
/// Features that may wait on one stack for a public caller to end.
const WAITING_NEWS: usize = 256;
/// No function is throttled until its process has made so many calls.
const CALLS_BEFORE_THROTTLING: u64 = 1 << 19;

pub struct Recorder {
    link: Link,
    pub ring: Ring,
    pub secrets: Secrets,
    pub functions: Functions,
    contents: Contents,
    pub stacks: Stacks,
    size_cap: SizeCap,
    parked: VecDeque<(u64, Box<Sample>)>,
    /// The signature of the call that is ending.
    signature: u64,
    /// Since the last check.
    calls: u32,
    earlier_calls: u64,
    is_paused: bool,
    overhead: Overhead,
    pub requests: Requests,
    shared_set: Option<SharedSet>,
    spent_in_requests: usize,
    /// The capture of an exchange that has ended, for its buffers.
    spare: Option<Box<Capture>>,
    /// In a replayed request: the only calls to copy.
    pub plan: Option<CarvePlan>,
}

impl Recorder {
    pub fn new(link: Link) -> Option<Self> {
        let ring = link.create_ring()?;
        let (functions, stacks, size_cap, parked) = Default::default();
        let secrets = Secrets::new(link.settings.secret_names.clone());
        Some(Self {
            overhead: Overhead::new(link.settings.overhead),
            is_paused: false,
            link,
            ring,
            secrets,
            functions,
            contents: Contents::default(),
            stacks,
            size_cap,
            parked,
            signature: 0,
            calls: 0,
            earlier_calls: 0,
            requests: Requests::default(),
            shared_set: None,
            spent_in_requests: 0,
            spare: None,
            plan: None,
        })
    }

    /// The recorder for a forked child. The calls that are open belong to the parent.
    pub fn forked(self) -> Option<Self> {
        let mut child =
            Self { functions: self.functions, secrets: self.secrets, ..Self::new(self.link)? };
        child.functions.announce_again();
        Some(child)
    }

    pub fn tracer_is_there(&self) -> bool {
        !self.ring.memory.is_closed() && self.link.tracer_is_there()
    }

    pub fn count(&self, counter: ProcessCounter) {
        bump(self.ring.memory.process_counter(counter));
    }

    pub fn end_request(&mut self) {
        while let Some((_, sample)) = self.parked.pop_front() {
            self.send(sample, None);
        }
        self.stacks = Stacks::default();
        self.requests.open = None;
    }

    pub fn is_traced(&mut self, file_key: u64, file: &[u8]) -> bool {
        self.functions.is_traced(&self.link.settings, file_key, file)
    }

    pub fn declare(&mut self, key: u64, declaration: &Declaration) -> Option<usize> {
        let index = self.functions.add(key, declaration, &self.ring)?;
        self.overhead.charge(Work::Function);
        self.secrets.declare(index, declaration);
        Some(index)
    }

    pub fn report_source(&mut self, cause: u8, file: &[u8], class: &[u8]) {
        self.functions.report_source(&mut self.ring, cause, file, class);
    }

    pub fn report_contents(&mut self, file: &[u8]) {
        // A replayed request has its files from the recording already.
        if self.plan.is_none() {
            self.contents.report_file(&mut self.ring, &self.link.settings.root, file);
        }
    }

    pub fn report_evaluated(&mut self, class: &[u8], code: &[u8]) {
        self.contents.report_evaluated(&mut self.ring, class, code);
    }

    #[inline(always)]
    fn push_frame(&mut self, function: usize, address: u64) {
        let stack = &mut self.stacks.current;
        let first_news = stack.news.len();
        stack.frames.push(Frame {
            address,
            function,
            shape: ANY_SHAPE,
            callees: 0,
            first_news,
            sample: None,
            is_lost: false,
        });
    }

    fn attach(&mut self, sample: Box<Sample>) {
        let stack = &mut self.stacks.current;
        stack.sampled.push(stack.frames.len() - 1);
        stack.frames.last_mut().expect("a call is open").sample = Some(sample);
    }

    fn detach(&mut self) -> Option<Box<Sample>> {
        let stack = &mut self.stacks.current;
        let sample = stack.frames.last_mut()?.sample.take()?;
        stack.sampled.pop();
        Some(sample)
    }

    fn start_copy(&mut self, reason: Reason) {
        let &Frame { function, shape, .. } =
            self.stacks.current.frames.last().expect("a call is open");
        let mut limits = self.link.settings.limits;
        let cap = self.limit_in_request().or(self.size_cap.limit(function, reason));
        let cap = cap.filter(|&it| it < limits.call_bytes);
        limits.call_bytes = cap.unwrap_or(limits.call_bytes);
        let (capture, is_capped) = (Capture::new(limits, reason), cap.is_some());
        self.attach(Box::new(Sample { capture, function, shape, input: 0, is_capped }));
    }

    pub fn top_capture(&mut self) -> Option<&mut Capture> {
        Some(&mut self.stacks.current.frames.last_mut()?.sample.as_mut()?.capture)
    }

    pub fn enter(&mut self, index: usize, address: u64) -> Entry {
        let is_check_due = self.is_check_due();
        self.calls += 1;
        if is_check_due && let Some(order) = self.check_budget() {
            return order;
        }
        self.push_frame(index, address);
        let function = &mut self.functions.all[index];
        self.requests.on_call(function);
        if !function.count_call(index, &mut self.ring) || !function.has_name {
            Entry::Pass
        } else if !function.is_public
            || (function.is_left_to_carving && self.requests.is_carvable())
        {
            Entry::ThrottleLonger
        } else if function.sampler.takes_throttle() {
            Entry::Throttle
        } else {
            Entry::Shape
        }
    }

    /// `shape` stands for the types, signs and emptiness of the input of the call that is starting.
    pub fn shaped(&mut self, shape: u64) -> Entry {
        let Some(frame) = self.stacks.current.frames.last_mut() else { return Entry::Pass };
        frame.shape = shape;
        let index = frame.function;
        if self.plan.is_some() {
            return self.carve(index);
        }
        let sampler = &mut self.functions.all[index].sampler;
        let decision = sampler.on_entry(shape);
        if self.earlier_calls >= CALLS_BEFORE_THROTTLING {
            sampler.throttle();
        }
        match decision {
            Decision::Pass => Entry::Pass,
            Decision::Hash => Entry::Hash,
            Decision::Copy(reason) => self.copy_input(reason),
        }
    }

    #[cold]
    fn carve(&mut self, index: usize) -> Entry {
        let key = self.functions.all[index].key;
        let names = self.plan.as_mut().and_then(|plan| plan.next_call(key));
        let Some(names) = names else { return Entry::Pass };
        self.start_copy(Reason::Carved);
        self.top_capture().expect("just started").keep_only(names);
        Entry::Copy
    }

    pub fn hashed(&mut self, hash: u64, extent: HashExtent) -> Entry {
        let Some(frame) = self.stacks.current.frames.last() else { return Entry::Pass };
        let sampler = &mut self.functions.all[frame.function].sampler;
        let reason = sampler.on_hash(frame.shape, hash, extent);
        reason.map_or(Entry::Pass, |reason| self.copy_input(reason))
    }

    #[cold]
    fn copy_input(&mut self, reason: Reason) -> Entry {
        let stack = &self.stacks.current;
        let &Frame { function, shape, .. } = stack.frames.last().expect("a call is open");
        let is_too_deep = reason == Reason::Retry && stack.sampled.len() >= NESTED_RETRIES;
        if is_too_deep || !self.has_turn(function, shape, reason) {
            return Entry::Pass;
        }
        self.start_copy(reason);
        Entry::Copy
    }

    /// The input is copied. The capture stays only if the input is new and whole.
    pub fn copied(&mut self) {
        let Some(mut sample) = self.detach() else { return };
        self.overhead.charge(Work::Copy { bytes: sample.capture.size() });
        self.size_cap.spend(sample.function, sample.capture.size());
        if sample.capture.loss.is_some() {
            self.stacks.current.frames.last_mut().expect("a call is open").is_lost = true;
            return self.discard(&sample);
        }
        let (reason, size) = (sample.capture.reason, sample.capture.size());
        if let Reason::FirstInputs(_) = reason {
            sample.input = sample.capture.digest();
        }
        if self.functions.all[sample.function].sampler.on_copied(reason, sample.input, size) {
            self.attach(sample);
        }
    }

    pub fn leave(&mut self, address: u64, way_out: u64) -> Exit {
        // A frame that was open before recording began has no entry.
        let last = self.stacks.current.frames.last().filter(|frame| frame.address == address);
        let Some(&Frame { function, callees, .. }) = last else { return Exit::Done };
        self.stacks.current.tell_caller(self.functions.all[function].key);
        if !self.functions.all[function].sampler.is_routine(way_out, callees) {
            self.note_features(function, way_out, callees);
        }
        let stack = &mut self.stacks.current;
        let frame = stack.frames.last().expect("it was just seen");
        let has_news = stack.news.len() > frame.first_news;
        self.requests.has_news |= has_news;
        if !has_news && frame.sample.is_none() {
            stack.frames.pop();
            return Exit::Done;
        }
        // What is new in private code must set this call apart too, or the tracer would drop it.
        let inner = stack.news[frame.first_news..].iter().filter(|news| news.0 != frame.function);
        let own = mix(mix(frame.shape, way_out), frame.callees);
        self.signature = inner.fold(own, |signature, news| mix(signature, news.1.key()));
        self.leave_notable(has_news)
    }

    #[cold]
    fn note_features(&mut self, function: usize, way_out: u64, callees: u64) {
        let mut is_routine = true;
        for feature in [Feature::WayOut(way_out), Feature::Callees(callees)] {
            let is_new = self.functions.all[function].sampler.is_new(feature);
            if is_new && self.plan.is_none() && !self.leave_to_request(function, feature) {
                self.stacks.current.news.push((function, feature));
                is_routine = false;
            }
        }
        if is_routine {
            self.functions.all[function].sampler.note_routine(way_out, callees);
        }
    }

    #[cold]
    fn leave_notable(&mut self, has_news: bool) -> Exit {
        let stack = &mut self.stacks.current;
        let frame = stack.frames.last().expect("a call is open");
        let &Frame { function: index, shape, first_news, is_lost, .. } = frame;
        if let Some(sample) = &frame.sample {
            if has_news || sample.capture.reason != Reason::Retry {
                return Exit::CopyOutcome;
            }
            self.functions.all[index].sampler.on_miss(shape, sample.capture.size());
            self.detach();
            self.stacks.current.frames.pop();
            return Exit::Done;
        }
        let is_public = self.functions.all[index].is_public;
        let has_room = stack.news.len() < WAITING_NEWS;
        if !is_public && stack.frames.len() > 1 && has_room {
            stack.frames.pop();
            return Exit::Done;
        }
        let mut is_first = false;
        for (function, feature) in stack.news.drain(first_news..) {
            is_first |= self.functions.all[function].sampler.on_escape(feature);
        }
        self.functions.all[index].sampler.start_retries(shape);
        // State and answers from outside cannot be copied after the fact.
        if is_public && is_first && !is_lost && !self.functions.all[index].sampler.is_impure {
            self.start_copy(Reason::Late);
            self.top_capture().expect("just started").note_gap(Gap::Late);
            return Exit::CopyLate;
        }
        self.stacks.current.frames.pop();
        Exit::Unthrottle
    }

    /// Ends the call, and sends its copy if C could complete it.
    pub fn finish(&mut self, is_complete: bool) {
        let sample = self.detach();
        let Some(frame) = self.stacks.current.frames.pop() else { return };
        let bytes = sample.as_ref().map_or(0, |it| it.capture.size());
        self.overhead.charge(Work::Copy { bytes });
        self.size_cap.spend(frame.function, bytes);
        let is_sent = sample.is_some_and(|it| is_complete && self.send(it, Some(self.signature)));
        for (function, feature) in self.stacks.current.news.drain(frame.first_news..) {
            let sampler = &mut self.functions.all[function].sampler;
            if is_sent {
                sampler.settle(feature);
            } else {
                sampler.on_escape(feature);
            }
        }
    }
}
