//! The open calls that are being copied or hold news, with a stack for each fiber. Most calls are on none.

use super::capture::Capture;
use super::sampler::Feature;
use crate::abi::Invocation;
use crate::hash::WordMap;
use crate::wire::Gap;

/// A capture at a fixed address, which C may hold while its call is open.
pub struct Sample {
    pub capture: Capture,
    pub function: usize,
    pub shape: u64,
    /// The digest of the input.
    pub input: u64,
    /// Its size limit is lower than the configured one, so passing that is no loss.
    pub is_capped: bool,
}

pub struct Frame {
    pub call: Invocation,
    /// Where this call's share of [`Stack::news`] starts.
    pub first_news: usize,
    pub sample: Option<Box<Sample>>,
    /// Its input passed a limit.
    pub is_lost: bool,
}

#[derive(Default)]
pub struct Stack {
    pub frames: Vec<Frame>,
    /// Features of private code and closures that no copied call has shown, with their
    /// function. They wait here for the public caller to end.
    pub news: Vec<(usize, Feature)>,
    /// The frames that have a sample, outermost first.
    pub sampled: Vec<usize>,
}

impl Stack {
    /// Gives the innermost call a frame, unless it has one. The news from `first_news` on are its.
    pub fn open(&mut self, call: Invocation, first_news: usize) {
        if !self.is_open(&call) {
            self.frames.push(Frame { call, first_news, sample: None, is_lost: false });
        }
    }

    pub fn is_open(&self, call: &Invocation) -> bool {
        self.frames.last().is_some_and(|frame| frame.call.address == call.address)
    }

    fn captures(&mut self) -> impl Iterator<Item = &mut Capture> {
        let frames = self.frames.iter_mut();
        frames.filter_map(|frame| frame.sample.as_mut().map(|sample| &mut sample.capture))
    }
}

#[derive(Default)]
pub struct Stacks {
    pub current: Stack,
    /// The stacks of the code that resumed the current fiber, outermost first.
    waiting: Vec<Stack>,
    suspended: WordMap<Stack>,
}

impl Stacks {
    pub fn resume_fiber(&mut self, fiber: u64) {
        let resumed = self.suspended.remove(&fiber).unwrap_or_default();
        self.waiting.push(std::mem::replace(&mut self.current, resumed));
    }

    /// The fiber suspended or ended.
    pub fn leave_fiber(&mut self, fiber: u64) {
        let resumer = self.waiting.pop().unwrap_or_default();
        let mut left = std::mem::replace(&mut self.current, resumer);
        if !left.frames.is_empty() {
            left.captures().for_each(|capture| capture.note_gap(Gap::Fiber));
            self.suspended.insert(fiber, left);
        }
    }

    /// Whether the running code is part of a copy that has not been given up.
    pub fn has_whole_capture(&self) -> bool {
        let is_whole = |it: &Frame| it.sample.as_ref().is_some_and(|it| it.capture.loss.is_none());
        let mut stacks = [&self.current].into_iter().chain(&self.waiting);
        stacks.any(|stack| stack.sampled.iter().any(|&frame| is_whole(&stack.frames[frame])))
    }

    /// How many captures the running code is part of.
    pub fn open_captures(&self) -> usize {
        self.current.sampled.len() + self.waiting.iter().map(|it| it.sampled.len()).sum::<usize>()
    }

    /// One of the captures that the running code is part of, counted from the innermost.
    pub fn open_capture(&mut self, mut index: usize) -> Option<&mut Capture> {
        for stack in [&mut self.current].into_iter().chain(self.waiting.iter_mut().rev()) {
            match stack.sampled.iter().rev().nth(index) {
                Some(&frame) => {
                    return stack.frames[frame].sample.as_mut().map(|it| &mut it.capture);
                }
                None => index -= stack.sampled.len(),
            }
        }
        None
    }
}
