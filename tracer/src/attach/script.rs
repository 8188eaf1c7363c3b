//! Interrupts a running CLI script through ptrace.
//!
//! The script is seized but never stopped, since a stop makes calls such as `epoll_wait` fail with
//! EINTR. No register and no code changes. The tracer writes the extension's mailbox and then the
//! engine's interrupt flag, and after each of those writes it may die without harm: the script
//! declines a session that has no tracer.

use super::Refusal;
use super::process::Process;
use asis_shim::attach::control::STORAGE;
use asis_shim::attach::{BYTES, ControlBlock, MAGIC, Word};
use asis_shim::ring::VERSION;
use asis_shim::session::has_tracer;
use nix::sys::ptrace;
use nix::unistd::Pid;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::{io, thread};

/// More initialised data than the extension has.
const MOST_DATA_BYTES: u64 = 1 << 20;

/// An address in the script's memory.
#[derive(Clone, Copy)]
struct Remote(u64);

impl Remote {
    fn of(self, word: Word) -> Self {
        Self(self.0 + word.offset())
    }
}

/// Tied to the program that ran when it was opened: after an exec or an exit, nothing is written.
struct Memory(File);

impl Memory {
    fn read(&self, from: Remote, bytes: &mut [u8]) -> io::Result<()> {
        self.0.read_exact_at(bytes, from.0)
    }

    fn write(&self, to: Remote, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all_at(bytes, to.0)
    }

    /// Searches the extension's data, since the file on disk may be a newer one by now.
    fn find_mailbox(&self, maps: &str) -> Option<Remote> {
        let is_extension = |line: &&str| line.contains(" rw-p ") && line.contains("/asis");
        maps.lines().filter(is_extension).find_map(|line| {
            let (start, end) = line.split(' ').next()?.split_once('-')?;
            let [start, end] = [start, end].map(|address| u64::from_str_radix(address, 16).ok());
            let mut data = vec![0; MOST_DATA_BYTES.min(end?.checked_sub(start?)?) as usize];
            self.read(Remote(start?), &mut data).ok()?;
            let index = data.as_chunks().0.iter().position(|word| *word == MAGIC.to_le_bytes())?;
            Some(Remote(start? + (index * size_of::<u64>()) as u64))
        })
    }
}

/// Withdraws the invitation on drop.
pub struct Script {
    memory: Memory,
    mailbox: Remote,
    ticket: Option<u64>,
}

impl Script {
    pub fn open(me: &Process, process: &Process) -> Result<Self, Refusal> {
        let files = process.mapped_files();
        let file = File::options().read(true).write(true).open(process.entry("mem"));
        let memory = Memory(file.map_err(|error| match &files {
            Some(files) if !files.iter().any(|file| file.starts_with("asis")) => {
                Refusal::of_unloaded(process, files)
            }
            None if !process.name.contains("php") => Refusal::of_unloaded(process, &[]),
            _ => Refusal::of_denial(me, process, error),
        })?);
        let maps = fs::read(process.entry("maps"))?;
        let mailbox = memory.find_mailbox(&String::from_utf8_lossy(&maps));
        let mailbox =
            mailbox.ok_or_else(|| Refusal::of_unloaded(process, &files.unwrap_or_default()))?;
        let script = Self { memory, mailbox, ticket: None };
        let block = script.block()?;
        match (block.word(Word::Version), block.word(Word::Interrupt)) {
            (version, _) if version != u64::from(VERSION) => Err(Refusal::Version(version)),
            (_, 0) => Err(Refusal::NotIdle),
            _ => Ok(script),
        }
    }

    fn block(&self) -> io::Result<ControlBlock> {
        let mut block = ControlBlock([0; BYTES]);
        self.memory.read(self.mailbox, &mut block.0).map(|()| block)
    }

    pub fn invite(
        &mut self,
        (me, process): (&Process, &Process),
        storage: &Path,
        invitation: &[u8],
        ticket: u64,
    ) -> Result<(), Refusal> {
        self.ticket = Some(ticket);
        let posted = while_seized(process, || {
            let block = self.block()?;
            if is_taken(&block, storage) {
                return Err(Refusal::Taken);
            }
            self.memory.write(self.mailbox.of(Word::Invitation), invitation)?;
            self.memory.write(self.mailbox.of(Word::Ticket), &ticket.to_le_bytes())?;
            Ok(self.memory.write(Remote(block.word(Word::Interrupt)), &[1])?)
        });
        posted.map_err(|errno| Refusal::of_denial(me, process, errno.into()))?
    }

    /// Whether the script has run PHP code since it was invited.
    pub fn has_answered(&self) -> bool {
        self.block().is_ok_and(|block| Some(block.word(Word::Answer)) == self.ticket)
    }

    pub fn is_gone(&self) -> bool {
        self.block().is_err()
    }
}

impl Drop for Script {
    /// A ticket that is unanswered stays, for it tells the script whose the pending interrupt is.
    fn drop(&mut self) {
        let is_ours = |block: ControlBlock| Some(block.word(Word::Ticket)) == self.ticket;
        if self.has_answered() && self.block().is_ok_and(is_ours) {
            // This fails only if the script has ended.
            let _ = self.memory.write(self.mailbox.of(Word::Ticket), &0_u64.to_le_bytes());
        }
    }
}

fn is_taken(block: &ControlBlock, storage: &Path) -> bool {
    block.invitation().is_some_and(|earlier| {
        let folder = Path::new(OsStr::from_bytes(&earlier.folder)).strip_prefix(STORAGE);
        folder.is_ok_and(|folder| has_tracer(&storage.join(folder)))
    })
}

/// Runs `work` as the process's only tracer. `PTRACE_DETACH` would need a stop, so the guard is a
/// thread: when that ends in any way, the kernel detaches and delivers any signal it held back.
fn while_seized<T: Send>(process: &Process, work: impl FnOnce() -> T + Send) -> nix::Result<T> {
    let pid = Pid::from_raw(process.pid.cast_signed());
    let seized = || ptrace::seize(pid, ptrace::Options::empty()).map(|()| work());
    thread::scope(|scope| scope.spawn(seized).join())
        .unwrap_or_else(|it| std::panic::resume_unwind(it))
}
