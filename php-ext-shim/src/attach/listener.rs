//! PHP's side of attaching: it publishes a control block and takes invitations from it.
#![allow(unsafe_code)]

use super::control::{ControlFile, PREFIX, STORAGE};
use super::{BYTES, ControlBlock, Invitation, MAGIC, ProcessId, WORDS, Word, pool_of};
use crate::ring::VERSION;
use crate::sys::{self, Mapping};
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering, fence};

type Words = [AtomicU64; WORDS];

/// The tracer finds it by its magic, among the extension's initialised data.
static MAILBOX: Words = {
    let mut words = [const { AtomicU64::new(0) }; WORDS];
    words[Word::Magic as usize] = AtomicU64::new(MAGIC);
    words[Word::Version as usize] = AtomicU64::new(VERSION as u64);
    words
};

enum Place {
    Mailbox,
    Control { path: PathBuf, mapping: Mapping, is_starter: bool },
}

pub struct Listener {
    place: Place,
    /// Each ticket is tried once, so that one left by a killed tracer costs nothing further.
    tried: u64,
}

impl Listener {
    pub fn of_cli(interrupt_address: u64) -> Self {
        MAILBOX[Word::Interrupt as usize].store(interrupt_address, Ordering::Release);
        // The address escapes, so the compiler cannot conclude that nobody writes a ticket.
        std::hint::black_box(&MAILBOX);
        Self { place: Place::Mailbox, tried: 0 }
    }

    /// Takes over the control file that this process had before a reload, or else makes one.
    pub fn of_server() -> Option<Self> {
        let me = ProcessId::own().filter(|_| sys::largest_file() >= BYTES)?;
        let mut inherited = None;
        for control in ControlFile::all(Path::new(STORAGE), sys::geteuid()) {
            control.remove_if_unused();
            let is_current = control.block.word(Word::Version) == u64::from(VERSION);
            if is_current && control.block.names(me) && control.path.exists() {
                inherited = Some((control.path, control.file));
            }
        }
        let (path, file) = inherited.or_else(create)?;
        let Some(mapping) = publish(&path, &file, me) else {
            fs::remove_file(path).ok()?;
            return None;
        };
        Some(Self { place: Place::Control { path, mapping, is_starter: true }, tried: 0 })
    }

    /// Called in a new child process.
    pub fn forked(&mut self) {
        let Place::Control { path, is_starter, .. } = &mut self.place else { return };
        self.tried = 0;
        if std::mem::take(is_starter)
            && let Some(me) = ProcessId::own()
            && let Some(control) = ControlFile::open(path.clone(), sys::geteuid())
        {
            // If this fails, a tracer says that it finds no control file.
            let _ = control.file.write_all_at(&me.encode(), Word::LatestChild.offset());
        }
    }

    /// The last of a server's processes to leave removes the control file.
    pub fn close(self) {
        if let Place::Control { path, mapping, .. } = self.place {
            drop(mapping);
            ControlFile::open(path, sys::geteuid()).inspect(ControlFile::remove_if_unused);
        }
    }

    fn words(&self) -> &Words {
        match &self.place {
            Place::Mailbox => &MAILBOX,
            // SAFETY: the mapping starts at a page and covers a block. It is read-only, which
            // relaxed loads allow, and only a mailbox is stored to.
            Place::Control { mapping, .. } => unsafe { &*mapping.base().cast() },
        }
    }

    fn new_ticket(&self) -> Option<u64> {
        let ticket = self.words()[Word::Ticket as usize].load(Ordering::Relaxed);
        (ticket != 0 && ticket != self.tried).then_some(ticket)
    }

    pub fn has_invitation(&self) -> bool {
        self.new_ticket().is_some()
    }

    /// A new invitation, if it is meant for this process.
    pub fn take_invitation(&mut self) -> Option<Invitation> {
        self.tried = self.new_ticket()?;
        fence(Ordering::Acquire);
        let mut block = ControlBlock([0; BYTES]);
        for (bytes, word) in block.0.as_chunks_mut().0.iter_mut().zip(self.words()) {
            *bytes = word.load(Ordering::Relaxed).to_le_bytes();
        }
        if let Place::Mailbox = self.place {
            MAILBOX[Word::Answer as usize].store(self.tried, Ordering::Release);
        }
        let is_in =
            |pool| fs::read("/proc/self/cmdline").is_ok_and(|it| pool_of(&it) == Some(pool));
        let invitation = block.invitation()?;
        (invitation.pool.is_empty() || is_in(&invitation.pool[..])).then_some(invitation)
    }
}

fn create() -> Option<(PathBuf, File)> {
    let path = Path::new(STORAGE).join(format!("{PREFIX}{:016x}", RandomState::new().hash_one(0)));
    let file = File::options().write(true).create_new(true).mode(0o600).open(&path).ok()?;
    Some((path, file))
}

/// The mapping comes from a read-only descriptor, so that no worker can make it writable and
/// invite the workers of another user.
fn publish(path: &Path, file: &File, starter: ProcessId) -> Option<Mapping> {
    let readable = File::open(path).ok()?;
    // Before the magic is written, or the file could be taken for a stale one.
    sys::hold(&readable)?;
    sys::allocate(file, BYTES).ok()?;
    let head = [[MAGIC, VERSION.into()].map(u64::to_le_bytes).concat(), starter.encode()];
    file.write_all_at(&head.concat(), 0).ok()?;
    Mapping::new(&readable, BYTES, false).ok()
}
