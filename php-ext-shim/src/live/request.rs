//! The request that is being taped, and which requests are worth keeping.

use super::capture::Capture;
use super::functions::Function;
use crate::hash::{WordMap, mix};

/// Of requests that call the same functions and end alike, a process sends the first, and up to
/// so many if they show something new in some function.
const SENT_OF_A_KIND: u8 = 3;
const MOST_KINDS: usize = 4096;

#[derive(Default)]
pub struct Requests {
    /// The entry script's index, and the copy.
    pub open: Option<(usize, Box<Capture>)>,
    pub has_news: bool,
    is_web: bool,
    number: u32,
    /// Stands for the set of functions that this request has called.
    functions: u64,
    sent: WordMap<u8>,
}

impl Requests {
    pub fn start(&mut self, script: usize, capture: Box<Capture>, is_web: bool) {
        (self.open, self.is_web) = (Some((script, capture)), is_web);
        (self.has_news, self.functions) = (false, 0);
        self.number = self.number.wrapping_add(1);
    }

    /// A command-line script may be gone by the time that tests are made.
    pub fn is_carvable(&self) -> bool {
        self.is_web && self.open.is_some()
    }

    pub fn capture(&mut self) -> Option<&mut Capture> {
        self.open.as_mut().map(|open| &mut *open.1)
    }

    pub fn on_call(&mut self, function: &mut Function) {
        if function.last_request != self.number {
            function.last_request = self.number;
            self.functions = self.functions.wrapping_add(function.key);
        }
    }

    /// The script, signature and copy of a request that is worth sending.
    pub fn finish(&mut self, ending: u64) -> Option<(usize, u64, Box<Capture>)> {
        let (script, capture) = self.open.take()?;
        let signature = mix(self.functions, ending);
        let is_wanted = match self.sent.get(&signature) {
            None => self.sent.len() < MOST_KINDS,
            Some(&sent) => self.has_news && sent < SENT_OF_A_KIND,
        };
        is_wanted.then_some((script, signature, capture))
    }

    pub fn remember(&mut self, signature: u64) {
        *self.sent.entry(signature).or_default() += 1;
    }
}
