//! Decides about the calls that C tells of, and sends the copies that are worth keeping.

mod budget;
mod endings;
mod generators;
mod requests;
mod sending;
mod sharing;
mod world;

use super::capture::Capture;
use super::carving::CarvePlan;
use super::contents::Contents;
use super::files::Files;
use super::functions::{Declaration, Functions, bump};
use super::link::{Link, Ring};
use super::overhead::{Overhead, Work};
use super::request::Requests;
use super::sampler::{Decision, Reason};
use super::secrets::Secrets;
use super::shared_set::SharedSet;
use super::size_cap::SizeCap;
use super::stack::{Sample, Stacks};
use crate::abi::{Entry, Invocation, MOST_SKIPPED, Status, Traits};
use crate::ring::ProcessCounter;
use std::collections::VecDeque;

/// Deep recursion would otherwise hold a copy at every level.
const NESTED_RETRIES: usize = 32;
/// A process looks at the input of so many calls before it lets any pass.
const LOOKS_BEFORE_SKIPPING: u64 = 1 << 19;

pub struct Recorder {
    link: Link,
    pub ring: Ring,
    pub secrets: Secrets,
    pub functions: Functions,
    files: Files,
    contents: Contents,
    pub stacks: Stacks,
    size_cap: SizeCap,
    parked: VecDeque<(u64, Box<Sample>)>,
    /// The signature of the call that is ending.
    signature: u64,
    looks: u64,
    /// Whether C must forget which endings are routine, and all else that it remembers.
    pub is_fresh: bool,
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
            looks: 0,
            is_fresh: true,
            files: Files::default(),
            requests: Requests::default(),
            shared_set: None,
            spent_in_requests: 0,
            spare: None,
            plan: None,
        })
    }

    /// The recorder for a forked child. The calls that are open belong to the parent.
    pub fn forked(self) -> Option<Self> {
        let Self { functions, files, secrets, link, .. } = self;
        let mut child = Self { functions, files, secrets, ..Self::new(link)? };
        child.functions.announce_again();
        Some(child)
    }

    pub fn tracer_is_there(&self) -> bool {
        !self.ring.memory.is_closed() && self.link.tracer_is_there()
    }

    pub fn count(&self, counter: ProcessCounter) {
        bump(self.ring.memory.process_counter(counter));
    }

    /// `calls` have come since the last check.
    pub fn end_request(&mut self, calls: u32) {
        self.count_calls(calls);
        while let Some((_, sample)) = self.parked.pop_front() {
            self.send(sample, None);
        }
        self.stacks = Stacks::default();
        self.requests.open = None;
    }

    pub fn is_traced(&mut self, file_key: u64, file: &[u8]) -> bool {
        self.files.is_traced(&self.link.settings, self.shared_set.as_ref(), file_key, file)
    }

    pub fn declare(&mut self, key: u64, declaration: &Declaration) -> Option<usize> {
        let index = self.functions.add(key, declaration, &self.ring)?;
        self.overhead.charge(Work::Function);
        self.functions.all[index].has_secrets = self.secrets.declare(index, declaration);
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

    pub fn status(&self) -> Status {
        let awaited = self.stacks.current.frames.last().map_or(0, |frame| frame.call.address);
        Status { awaited, is_copying: self.stacks.has_whole_capture() }
    }

    /// For a function's first call in a request.
    pub fn meet(&mut self, index: usize) -> Traits {
        let is_passed = self.is_passed(index);
        let function = &mut self.functions.all[index];
        self.requests.on_call(function);
        let is_announced = function.announce(index, &mut self.ring);
        Traits {
            index: index as u16,
            calls_to_skip: if is_announced && is_passed { MOST_SKIPPED } else { 0 },
            bit: (function.key % 64) as u8,
            is_counted: function.has_name,
            has_secrets: function.has_secrets,
        }
    }

    /// Whether none of the function's calls is copied.
    fn is_passed(&self, index: usize) -> bool {
        let function = &self.functions.all[index];
        !function.is_public || (function.looks_left == 0 && self.requests.is_carvable())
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

    fn start_copy(&mut self, call: Invocation, reason: Reason) {
        let Invocation { function, shape, .. } = call;
        let mut limits = self.link.settings.limits;
        let is_first =
            reason == Reason::Carved || !self.functions.all[function].sampler.has_an_input();
        let cap = self.limit_in_request().or(self.size_cap.limit(function, reason, is_first));
        let cap = cap.filter(|&it| it < limits.call_bytes);
        limits.call_bytes = cap.unwrap_or(limits.call_bytes);
        let (capture, is_capped) = (Capture::new(limits, reason), cap.is_some());
        let stack = &mut self.stacks.current;
        stack.open(call, stack.news.len());
        self.attach(Box::new(Sample { capture, function, shape, input: 0, is_capped }));
    }

    pub fn top_capture(&mut self) -> Option<&mut Capture> {
        Some(&mut self.stacks.current.frames.last_mut()?.sample.as_mut()?.capture)
    }

    /// What becomes of the call that is starting, and how many more of the function pass without a look.
    pub fn look(&mut self, call: Invocation) -> (Entry, u8) {
        if self.ring.memory.is_closed() {
            return (Entry::Stop, 0);
        }
        if !self.functions.all[call.function].announce(call.function, &mut self.ring) {
            return (Entry::Pass, 0);
        }
        if self.is_passed(call.function) {
            return (Entry::Pass, MOST_SKIPPED);
        }
        if self.plan.is_some() {
            return (self.carve(call), 0);
        }
        self.looks += 1;
        self.spend_look(call.function);
        let sampler = &mut self.functions.all[call.function].sampler;
        let decision = sampler.on_entry(call.shape);
        let calls_to_skip = if self.looks > LOOKS_BEFORE_SKIPPING { sampler.skip() } else { 0 };
        let entry = match decision {
            Decision::Pass => Entry::Pass,
            Decision::Hash => Entry::Hash,
            Decision::Copy(reason) => self.copy_input(call, reason),
        };
        (entry, calls_to_skip)
    }

    #[cold]
    fn carve(&mut self, call: Invocation) -> Entry {
        let key = self.functions.all[call.function].key;
        let names = self.plan.as_mut().and_then(|plan| plan.next_call(key));
        let Some(names) = names else { return Entry::Pass };
        self.start_copy(call, Reason::Carved);
        if let Some(names) = names {
            self.top_capture().expect("just started").keep_only(names);
        }
        Entry::Copy
    }

    pub fn hashed(&mut self, call: Invocation, hash: u64, is_whole: bool) -> Entry {
        let reason = self.functions.all[call.function].sampler.on_hash(call.shape, hash, is_whole);
        reason.map_or(Entry::Pass, |reason| self.copy_input(call, reason))
    }

    #[cold]
    fn copy_input(&mut self, call: Invocation, reason: Reason) -> Entry {
        let is_too_deep =
            reason == Reason::Retry && self.stacks.current.sampled.len() >= NESTED_RETRIES;
        if is_too_deep || !self.has_turn(call, reason) {
            return Entry::Pass;
        }
        self.start_copy(call, reason);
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
}
