//! Reaches a server's workers through its control file, without ptrace.

use super::Refusal;
use super::process::Process;
use asis_shim::attach::Word;
use asis_shim::attach::control::ControlFile;
use asis_shim::ring::VERSION;
use std::fs::TryLockError;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::{Duration, Instant};

/// Nobody holds the control file between a reloading master's exec and its loading the extension.
const RELOAD_TIME: Duration = Duration::from_secs(5);

/// Keeps other tracers away, and withdraws the invitation on drop.
pub struct Server {
    control: ControlFile,
    last_seen: Instant,
}

impl Server {
    /// Only a file of the master's own user counts: anyone could write one that names it.
    pub fn claim(storage: &Path, master: &Process) -> Result<Option<Self>, Refusal> {
        let all = ControlFile::all(storage, master.user).inspect(ControlFile::remove_if_unused);
        let Some(control) =
            all.filter(|it| it.block.names(master.identity)).find(|it| it.has_server())
        else {
            return Ok(None);
        };
        let version = control.block.word(Word::Version);
        if version != u64::from(VERSION) {
            return Err(Refusal::Version(version));
        }
        match control.file.try_lock() {
            Ok(()) => Ok(Some(Self { control, last_seen: Instant::now() })),
            Err(TryLockError::WouldBlock) => Err(Refusal::Taken),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    pub fn invite(&self, invitation: &[u8], ticket: u64) -> io::Result<()> {
        self.control.file.write_all_at(invitation, Word::Invitation.offset())?;
        self.post(ticket)
    }

    fn post(&self, ticket: u64) -> io::Result<()> {
        self.control.file.write_all_at(&ticket.to_le_bytes(), Word::Ticket.offset())
    }

    pub fn is_gone(&mut self) -> bool {
        if self.control.has_server() {
            self.last_seen = Instant::now();
        }
        self.last_seen.elapsed() > RELOAD_TIME
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // A ticket that stays leads to a session without a tracer, which workers decline.
        let _ = self.post(0);
        self.control.remove_if_unused();
    }
}
