//! Invites a PHP that is running already into a session. [`asis_shim::attach`] has the protocol.

mod process;
mod refusal;
mod script;
mod server;

pub use refusal::Refusal;

use crate::scratch::Pinned;
use crate::session::Storage;
use asis_shim::attach::Invitation;
use asis_shim::attach::control::STORAGE;
use process::Process;
use script::Script;
use server::Server;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

enum Way {
    Server(Box<Server>),
    Script(Script),
}

/// A server or a script with an idle extension. Dropping it withdraws the invitation.
pub struct Target {
    way: Way,
    me: Process,
    /// The script, or the server's master.
    process: Process,
    /// The one pool to record.
    pub pool: Option<Vec<u8>>,
    /// Its `/dev/shm`.
    storage: Pinned,
}

impl Target {
    /// A worker of FPM stands for its pool, unless `pool` names another.
    pub fn find(pid: u32, pool: Option<&str>) -> Result<Self, Refusal> {
        let (me, named) = (Process::find(std::process::id())?, Process::find(pid)?);
        if !named.shares_users_with(&me) {
            return Err(Refusal::OtherUsers);
        }
        let pool = pool.map(|name| name.as_bytes().to_vec()).or(named.pool.clone());
        // A script's parent of the same name is another script, which is not meant.
        let master = named.master().filter(|_| named.is_server()).unwrap_or(named);
        if pool.is_some() && !master.name.starts_with("php-fpm") {
            return Err(Refusal::NoPools);
        }
        let storage = storage_of(&me, &master)?;
        let way = match Server::claim(&storage.path(), &master)? {
            Some(server) => Way::Server(Box::new(server)),
            None if master.is_server() => return Err(why_no_control_file(&me, &master)),
            None => Way::Script(Script::open(&me, &master)?),
        };
        Ok(Self { way, me, process: master, pool, storage })
    }

    /// Of the script, or of the server's master.
    pub fn pid(&self) -> u32 {
        self.process.pid
    }

    pub fn is_server(&self) -> bool {
        matches!(self.way, Way::Server(_))
    }

    /// The pool of each worker that the server has now. It is empty for another server than FPM.
    pub fn workers(&self) -> Vec<Vec<u8>> {
        self.process.children().into_iter().map(|child| child.pool.unwrap_or_default()).collect()
    }

    /// Valid until `self` is dropped.
    pub fn storage(&self) -> Storage {
        Storage { for_tracer: self.storage.path(), for_php: STORAGE.into() }
    }

    /// `folder` with its links resolved, unless only the tracer has such a folder.
    pub fn resolve(&self, folder: &Path) -> io::Result<PathBuf> {
        let is_seen = |real: &PathBuf| {
            let inside = self.process.entry("root").join(real.strip_prefix("/").unwrap_or(real));
            inside.try_exists().unwrap_or(true)
        };
        folder.canonicalize().ok().filter(is_seen).map_or_else(|| std::path::absolute(folder), Ok)
    }

    /// Once this returns, a server records every request that starts, and a script every call.
    pub fn invite(&mut self, folder: &Path) -> Result<(), Refusal> {
        let folder = folder.as_os_str().as_bytes().to_vec();
        let invitation = Invitation { folder, pool: self.pool.clone().unwrap_or_default() };
        let invitation = invitation.encode().ok_or(Refusal::LongName)?;
        let ticket = getrandom::u64().map_err(io::Error::other)? | 1;
        match &mut self.way {
            Way::Server(server) => Ok(server.invite(&invitation, ticket)?),
            Way::Script(script) => {
                script.invite((&self.me, &self.process), &self.storage.path(), &invitation, ticket)
            }
        }
    }

    /// Whether it is a script that has run no PHP code since the invitation.
    pub fn is_blocked(&self) -> bool {
        matches!(&self.way, Way::Script(script) if !script.has_answered())
    }

    /// To be asked regularly.
    pub fn is_gone(&mut self) -> bool {
        match &mut self.way {
            Way::Server(server) => server.is_gone(),
            Way::Script(script) => script.is_gone(),
        }
    }
}

/// Looking through `/proc/PID/root` takes the right to trace, so it is done only for a process
/// with another `/dev/shm`. A link there would lead out of its root, and is refused.
fn storage_of(me: &Process, process: &Process) -> Result<Pinned, Refusal> {
    if process.device_at(STORAGE) == me.device_at(STORAGE) {
        return Ok(Pinned::open(&Path::new(STORAGE).canonicalize()?)?);
    }
    let devices = Pinned::open(&process.entry("root/dev"));
    devices
        .and_then(|devices| Pinned::open(&devices.path().join("shm")))
        .map_err(|_| if process.is_alive() { Refusal::OtherMounts } else { Refusal::NoSuchProcess })
}

fn why_no_control_file(me: &Process, master: &Process) -> Refusal {
    match master.mapped_files() {
        _ if me.user != 0 && me.user != master.user => Refusal::OtherUser(master.user),
        Some(files) => Refusal::of_unloaded(master, &files),
        None => Refusal::ProbablyNotLoaded,
    }
}
