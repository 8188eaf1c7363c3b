//! How a tracer reaches a PHP that is running already.
//!
//! The idle extension keeps a [`ControlBlock`], on which a tracer posts an [`Invitation`] to its
//! session. A server's block is a [`control`] file that its workers have mapped; a CLI's is a
//! mailbox in its own memory. The tracer writes the invitation and then a ticket, so a process
//! that looks for news reads one word.

pub mod control;
pub(crate) mod listener;

use crate::wire::{Cursor, put_text};

pub const MAGIC: u64 = u64::from_le_bytes(*b"asisdoor");
pub const WORDS: usize = 80;
pub const BYTES: usize = WORDS * size_of::<u64>();

/// Where each part of a block starts. Those before `Ticket` keep their place in every release.
#[derive(Clone, Copy)]
pub enum Word {
    Magic = 0,
    Version = 1,
    /// The [`ProcessId`] of the process that loaded the extension.
    Starter = 2,
    /// That of its latest child, which is the master if the server became a daemon.
    LatestChild = 4,
    /// Zero while nobody invites, and otherwise different for each invitation.
    Ticket = 6,
    /// In a mailbox: the last ticket that the process has acted on.
    Answer = 7,
    /// In a mailbox: the address of the byte that makes the engine look at it.
    Interrupt = 8,
    Invitation = 9,
}

impl Word {
    pub const fn offset(self) -> u64 {
        self as u64 * size_of::<u64>() as u64
    }
}

/// A copy of a control block.
pub struct ControlBlock(pub [u8; BYTES]);

impl ControlBlock {
    pub fn word(&self, word: Word) -> u64 {
        self.word_at(word as usize)
    }

    fn word_at(&self, index: usize) -> u64 {
        u64::from_le_bytes(self.0.as_chunks().0[index])
    }

    /// Whether `process` started this server or is its master.
    pub fn names(&self, process: ProcessId) -> bool {
        let at = |index| ProcessId { pid: self.word_at(index), started: self.word_at(index + 1) };
        [at(Word::Starter as usize), at(Word::LatestChild as usize)].contains(&process)
    }

    pub fn invitation(&self) -> Option<Invitation> {
        let mut from = Cursor(&self.0[Word::Invitation.offset() as usize..]);
        let (folder, pool) = (from.text()?.to_vec(), from.text()?.to_vec());
        (self.word(Word::Ticket) != 0).then_some(Invitation { folder, pool })
    }
}

#[derive(Debug, PartialEq)]
pub struct Invitation {
    /// The session's folder, as PHP sees it.
    pub folder: Vec<u8>,
    /// The one FPM pool that is invited, or empty for all.
    pub pool: Vec<u8>,
}

impl Invitation {
    /// Gives `None` if it does not fit a control block.
    pub fn encode(&self) -> Option<Vec<u8>> {
        let mut out = Vec::new();
        put_text(&mut out, &self.folder);
        put_text(&mut out, &self.pool);
        (Word::Invitation.offset() as usize + out.len() <= BYTES).then_some(out)
    }
}

/// A process. A pid alone would not do: pids recur, and containers may share `/dev/shm`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ProcessId {
    /// In the process's own namespace.
    pub pid: u64,
    /// Clock ticks after boot.
    pub started: u64,
}

impl ProcessId {
    /// `stat` is the text of `/proc/PID/stat`.
    pub fn new(pid: u32, stat: &[u8]) -> Option<Self> {
        const START_TIME_AFTER_NAME: usize = 19;
        let fields = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
        let started = fields.split_whitespace().nth(START_TIME_AFTER_NAME)?.parse().ok()?;
        Some(Self { pid: pid.into(), started })
    }

    fn own() -> Option<Self> {
        Self::new(std::process::id(), &std::fs::read("/proc/self/stat").ok()?)
    }

    fn encode(self) -> Vec<u8> {
        [self.pid, self.started].map(u64::to_le_bytes).concat()
    }
}

/// The pool that an FPM worker names in its `/proc/PID/cmdline`. FPM exports it in no other way.
pub fn pool_of(command_line: &[u8]) -> Option<&[u8]> {
    let title = command_line.split(|&byte| byte == 0).next()?;
    title.strip_prefix(b"php-fpm: pool ").map(<[u8]>::trim_ascii_end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_start_time_is_found_whatever_the_process_is_called() {
        let stat = b"7 (a) \xff b) S 1 7 7 0 -1 4 5 0 0 0 1 2 0 0 20 0 1 0 4242 9 9";
        assert_eq!(ProcessId::new(7, stat), Some(ProcessId { pid: 7, started: 4242 }));
    }

    #[test]
    fn only_a_worker_has_a_pool() {
        assert_eq!(pool_of(b"php-fpm: pool my shop  \0\0"), Some(&b"my shop"[..]));
        assert_eq!(pool_of(b"php-fpm: master process (/etc/fpm.conf)"), None);
    }
}
