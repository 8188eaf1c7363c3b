//! The request that is being taped, and which requests are worth keeping.

use super::capture::Capture;
use super::functions::Function;
use super::sampler::Feature;
use super::shared_set::SharedSet;
use crate::hash::{WordMap, WordSet, mix};

/// Of requests that call the same functions and end alike, a process sends the first, and up to
/// so many if they show something new in some function. In a large application, one that shows
/// nothing new is sent when its kind has come so often.
const SENT_OF_A_KIND: u8 = 3;
/// The branches of a script's own code show in no function, so this many of its runs are sent anyway.
const FIRST_RUNS: u8 = 32;
const MOST_KINDS: usize = 4096;
/// In a large application, so many requests are sent at once for a new set of files, such as a page in another language.
const FILE_SETS: u64 = 128;

#[derive(Default)]
pub struct Requests {
    /// The entry script's index, and the copy.
    pub open: Option<(usize, Box<Capture>)>,
    pub has_news: bool,
    /// Features that no request in the shared set has shown, with their functions and keys.
    pub news: Vec<(usize, Feature, u64)>,
    pub is_web: bool,
    number: u32,
    /// Stands for the set of functions that this request has called.
    functions: u64,
    /// The files that it has loaded, and what stands for that set.
    files: (WordSet, u64),
    sent: WordMap<u8>,
}

impl Requests {
    pub fn start(&mut self, script: usize, capture: Box<Capture>, is_web: bool) {
        (self.open, self.is_web) = (Some((script, capture)), is_web);
        (self.has_news, self.functions, self.files.1) = (false, 0, 0);
        self.news.clear();
        self.files.0.clear();
        self.number = self.number.wrapping_add(1);
    }

    /// A command-line script may be gone by the time that tests are made.
    pub fn is_carvable(&self) -> bool {
        self.is_web && self.open.as_ref().is_some_and(|open| open.1.loss.is_none())
    }

    pub fn capture(&mut self) -> Option<&mut Capture> {
        self.open.as_mut().map(|open| &mut *open.1)
    }

    /// A template has no functions, so the files that a request loads count too.
    pub fn on_file(&mut self, key: u64) {
        if self.files.0.insert(key) {
            self.files.1 = self.files.1.wrapping_add(mix(key, 0));
        }
    }

    fn kind(&self, ending: u64) -> u64 {
        mix(self.functions.wrapping_add(self.files.1), ending)
    }

    fn file_set(&self, ending: u64) -> u64 {
        mix(!self.files.1, ending)
    }

    pub fn on_call(&mut self, function: &mut Function) {
        if function.last_request != self.number {
            function.last_request = self.number;
            self.functions = self.functions.wrapping_add(function.key);
        }
    }

    /// The signature of the request that has ended, if it is worth sending.
    pub fn judge(&self, ending: u64, shared_set: Option<&SharedSet>) -> Option<u64> {
        let signature = self.kind(ending);
        let sent = self.sent.get(&signature).copied();
        let is_new_kind = sent.is_none() && self.sent.len() < MOST_KINDS;
        let has_news = self.has_news && sent.is_some_and(|sent| sent < SENT_OF_A_KIND);
        let Some(shared_set) = shared_set else {
            let is_among_first = self.sent.get(&ending).is_none_or(|&sent| sent < FIRST_RUNS);
            return (is_new_kind || has_news || is_among_first).then_some(signature);
        };
        // The tracer keeps only a few requests of one signature.
        if let Some(news) = self.news.iter().find(|news| !shared_set.has(news.2)) {
            return Some(mix(signature, news.2));
        }
        // Each time that a kind comes, it claims one more key.
        let has_come_often =
            || !(1..SENT_OF_A_KIND).any(|nth| shared_set.claim(mix(signature, nth.into())));
        let has_new_files = || {
            !shared_set.has(self.file_set(ending))
                && (0..FILE_SETS).any(|nth| shared_set.claim(mix(FILE_SETS, nth)))
        };
        let is_notable = self.has_news || !shared_set.has(ending) || has_new_files();
        (is_notable || (is_new_kind && !shared_set.has(signature) && has_come_often()))
            .then_some(signature)
    }

    pub fn remember(&mut self, signature: u64, ending: u64, shared_set: Option<&SharedSet>) {
        for key in [signature, ending] {
            let sent = self.sent.entry(key).or_default();
            *sent = sent.saturating_add(1);
        }
        if let Some(shared_set) = shared_set {
            let keys = self.news.iter().map(|news| news.2);
            keys.chain([self.kind(ending), self.file_set(ending), ending])
                .for_each(|key| _ = shared_set.claim(key));
        }
    }
}
