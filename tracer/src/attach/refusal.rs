//! Why a process cannot be attached to, and what to do about it.

use super::process::Process;
use asis_shim::attach::control::STORAGE;
use asis_shim::ring::VERSION;
use std::{fs, io};

const INSTALL: &str = "Run `asis ext install` with that PHP, then reload FPM or restart the script";
const INSIDE: &str = "Run asis inside its container (docker exec -u root)";

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(
        "there is no such process. Find FPM's master with `pgrep -o php-fpm`; \
         a container's processes have other pids outside it"
    )]
    NoSuchProcess,
    #[error("it is `{0}`, not PHP. Name an FPM master or worker, or a running `php` script")]
    NotPhp(String),
    #[error("its PHP has not loaded the asis extension. {INSTALL}")]
    NotLoaded,
    #[error(
        "it has no control file in {STORAGE}, so most likely its PHP has not loaded the asis \
         extension. {INSTALL}"
    )]
    ProbablyNotLoaded,
    #[error(
        "it has loaded the extension but has no control file in {STORAGE}. That folder must be \
         writable and have room when the server starts, and asis.mode and asis.session must be \
         unset. See to that, then reload the server"
    )]
    NoControlFile,
    #[error(
        "its extension takes no tracer, because `asis record` or `asis exec` started it or it is \
         not PHP's CLI. Start it without asis, and leave asis.mode and asis.session unset"
    )]
    NotIdle,
    #[error("its extension speaks version {0}, and this asis speaks version {VERSION}. {INSTALL}")]
    Version(u64),
    #[error("another asis is recording it. Wait for that one, or end it with Ctrl-C or SIGTERM")]
    Taken,
    #[error("it belongs to another user (uid {0}). Run asis as root or as that user")]
    OtherUser(u32),
    #[error(
        "it is in another mount namespace, which asis may not enter. {INSIDE}, or as root with \
         CAP_SYS_PTRACE"
    )]
    OtherMounts,
    #[error("it is in another user namespace, where it would not trust this user. {INSIDE}")]
    OtherUsers,
    #[error(
        "waking a script takes ptrace, which Yama forbids (kernel.yama.ptrace_scope is {0}). {fix}",
        fix = match .0 {
            3 => "That level lasts until a reboot; start the script under `asis record` instead",
            _ => "Run asis as root with CAP_SYS_PTRACE, or set that sysctl to 0",
        }
    )]
    Yama(u8),
    #[error(
        "waking this script takes ptrace, and asis lacks CAP_SYS_PTRACE. Grant it (Docker: \
         `docker exec --privileged`, or --cap-add SYS_PTRACE), or start the script under \
         `asis record`"
    )]
    NoCapability,
    #[error("process {0} is tracing it. End that debugger or strace, then try again")]
    Debugged(u32),
    #[error(
        "ptrace was denied ({0}), probably by seccomp, AppArmor or SELinux. Allow it in that \
         profile, or start the script under `asis record`"
    )]
    Denied(io::Error),
    #[error("it is no FPM server, so it has no pools. Leave --pool out")]
    NoPools,
    #[error("the pool's name is too long. Give it as it stands in FPM's configuration")]
    LongName,
    #[error("{0}. Check that it is still running, and try again")]
    Io(#[from] io::Error),
}

impl Refusal {
    /// For a process whose mappings can be read, but show no control block.
    pub(super) fn of_unloaded(process: &Process, files: &[String]) -> Self {
        let maps = |name: &str| files.iter().any(|file| file.starts_with(name));
        match (maps("asis.so"), maps("php") || maps("libphp")) {
            (true, _) if process.is_server() => Self::NoControlFile,
            (true, _) => Self::NotIdle,
            (false, true) => Self::NotLoaded,
            (false, false) => Self::NotPhp(process.name.escape_debug().to_string()),
        }
    }

    /// The cause of `error`, which ptrace or a file that needs the same right gave.
    pub(super) fn of_denial(me: &Process, target: &Process, error: io::Error) -> Self {
        let yama = fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
        match Process::find(target.pid) {
            Ok(target) => denial(me, &target, yama.trim().parse().unwrap_or(0), error),
            Err(gone) => gone,
        }
    }
}

fn denial(me: &Process, target: &Process, yama: u8, error: io::Error) -> Refusal {
    const CAP_SYS_PTRACE: u64 = 1 << 19;
    let is_capable = me.capabilities & CAP_SYS_PTRACE != 0;
    let is_peer = me.user == target.user && target.capabilities & !me.capabilities == 0;
    match yama {
        _ if target.debugger != 0 => Refusal::Debugged(target.debugger),
        3 => Refusal::Yama(yama),
        _ if is_capable => Refusal::Denied(error),
        _ if me.user != 0 && me.user != target.user => Refusal::OtherUser(target.user),
        _ if !is_peer => Refusal::NoCapability,
        1.. => Refusal::Yama(yama),
        0 => Refusal::Denied(error),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_denial_is_put_down_to_its_cause() {
        let own = Process::find(std::process::id()).unwrap();
        let process =
            |(user, capabilities)| Process { user, capabilities, debugger: 0, ..own.clone() };
        let (root, contained_root, www) = ((0, u64::MAX), (0, 0xff), (33, 0));
        for (me, target, yama, expected) in [
            (www, www, 1, "ptrace_scope is 1). Run asis as root"),
            (root, www, 3, "until a reboot"),
            (root, www, 1, "seccomp"),
            (contained_root, www, 0, "lacks CAP_SYS_PTRACE"),
            (contained_root, root, 0, "lacks CAP_SYS_PTRACE"),
            (www, root, 1, "another user (uid 0)"),
        ] {
            let error = io::ErrorKind::PermissionDenied.into();
            let said = denial(&process(me), &process(target), yama, error).to_string();
            assert!(said.contains(expected), "{said}");
        }
    }
}
