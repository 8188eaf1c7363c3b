//! Sends the text of loaded code that a checkout may lack. PHP's own process reads it, so the
//! tracer never opens a path that the traced program has named.

use super::functions::bump;
use super::link::Ring;
use crate::hash::{self, WordSet};
use crate::ring::ProcessCounter;
use crate::wire::{self, Message};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

const LARGEST: usize = 256 << 10;
/// What one process sends in all.
const BUDGET: usize = 4 << 20;

/// A command that caches the configuration reads this, though no request then does.
const DOTENV: &[u8] = b"/.env";

#[derive(Default)]
pub struct Contents {
    /// Digests of the names that have had their turn.
    met: WordSet,
    sent_bytes: usize,
}

impl Contents {
    pub fn report_file(&mut self, ring: &mut Ring, root: &[u8], file: &[u8]) {
        if self.met.is_empty() {
            self.read(ring, &[root, DOTENV].concat());
        }
        if !file.windows(8).any(|it| it == b"/vendor/") {
            self.read(ring, file);
        }
    }

    /// The code goes by the name of the class that it declares.
    pub fn report_evaluated(&mut self, ring: &mut Ring, class: &[u8], code: &[u8]) {
        if self.has_room(code.len()) && self.met.insert(hash::of_bytes(class)) {
            self.send(ring, true, class, code);
        }
    }

    fn has_room(&self, bytes: usize) -> bool {
        bytes <= LARGEST && self.sent_bytes + bytes <= BUDGET
    }

    fn read(&mut self, ring: &mut Ring, file: &[u8]) {
        let path = OsStr::from_bytes(file);
        if self.met.insert(hash::of_bytes(file))
            && std::fs::metadata(path)
                .is_ok_and(|it| it.is_file() && self.has_room(it.len() as usize))
            && let Ok(text) = std::fs::read(path)
        {
            self.send(ring, false, file, &text);
        }
    }

    fn send(&mut self, ring: &mut Ring, is_evaluated: bool, name: &[u8], text: &[u8]) {
        let mut message = vec![Message::Contents as u8, is_evaluated.into()];
        wire::put_text(&mut message, name);
        wire::put_text(&mut message, text);
        self.sent_bytes += text.len();
        if !ring.push(&[&message]) {
            bump(ring.memory.process_counter(ProcessCounter::LostSources));
        }
    }
}
