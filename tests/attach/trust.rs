//! `asis attach` across users, capabilities, namespaces and full file systems. These need root.

use crate::common::attach::{ASIS, Tracer, ring_of};
use crate::common::fpm::{Fpm, Options, is_root};
use crate::common::{Printed, wait_until};
use asis_shim::attach::{Invitation, Word};
use std::fs::{self, File};
use std::os::unix::fs::{FileExt, chown};

/// As Docker's root. The other two would let it read a process's mappings.
const NO_PTRACE: &[&str] = &["setpriv", "--bounding-set=-sys_ptrace,-sys_admin,-perfmon"];
const NOBODY: &[&str] = &["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"];
const STRANGER: &[&str] = &["setpriv", "--reuid=54321", "--regid=54321", "--clear-groups"];

fn start(options: Options) -> Fpm {
    assert!(is_root(), "these tests change users and mount file systems: run them as root");
    Fpm::start(options)
}

/// With pids and a `/dev/shm` of its own, as in a container.
fn contained(size: &str, workers: usize) -> Fpm {
    let script = format!("mount -t tmpfs -o size={size} shm /dev/shm && exec \"$@\"");
    let wrapper = ["unshare", "--pid", "--fork", "--mount-proc", "sh", "-c", &script, "-"];
    start(Options { wrapper: &wrapper, workers, ..Options::default() })
}

/// asis behind `wrapper`, copied to where any user can run it.
fn asis_as(fpm: &Fpm, wrapper: &[&str]) -> std::process::Command {
    let copy = fpm.project.beside("asis").display().to_string();
    assert!(fpm.project.command("cp").args([ASIS, &copy]).status().unwrap().success());
    fpm.project.wrapped(wrapper, &copy)
}

fn refusal(fpm: &Fpm, wrapper: &[&str], pid: u32) -> assert_cmd::assert::Assert {
    let mut asis = assert_cmd::Command::from_std(asis_as(fpm, wrapper));
    asis.args(["attach", "--duration", "1ms", "--pid", &pid.to_string()]).assert().code(3)
}

#[test]
fn fpm_is_recorded_with_ptrace_denied() {
    let fpm = start(Options { is_daemon: true, ..Options::default() });
    for (pid, n) in [(fpm.pid(), 1), (fpm.get(0), 2)] {
        let mut peek = fpm.project.wrapped(NO_PTRACE, "cat");
        assert!(!peek.arg(format!("/proc/{pid}/maps")).output().unwrap().status.success());
        let tracer = Tracer::start(fpm.project.wrapped(NO_PTRACE, ASIS), pid, &[]);
        fpm.get(n);
        tracer.stop();
    }
    assert_eq!(fpm.recorded(), [1, 2]);
}

#[test]
fn a_script_with_ptrace_denied_is_refused_with_the_fix() {
    let fpm = start(Options::default());
    let mut script = crate::common::Running::start(
        fpm.project.command("php").args(["-r", "echo 'ready', PHP_EOL; fgets(STDIN);"]),
    );
    script.wait_for("ready");
    let pid = script.pid.as_raw().cast_unsigned();
    refusal(&fpm, NO_PTRACE, pid).says("lacks CAP_SYS_PTRACE");
    refusal(&fpm, STRANGER, pid).says("another user (uid 0)");
}

#[test]
fn a_server_that_is_not_root_is_recorded_by_root_and_by_its_own_user_only() {
    let fpm = start(Options { wrapper: NOBODY, ..Options::default() });
    chown(&fpm.project.root, Some(65534), None).unwrap();
    for (wrapper, n) in [(NOBODY, 1), (NO_PTRACE, 2)] {
        let tracer = Tracer::start(asis_as(&fpm, wrapper), fpm.pid(), &[]);
        fpm.get(n);
        tracer.stop();
    }
    assert_eq!(fpm.recorded(), [1, 2]);
    refusal(&fpm, STRANGER, fpm.pid()).says("another user (uid 65534)");
}

#[test]
fn another_user_can_reach_neither_the_control_file_nor_a_ring() {
    let fpm = start(Options::default());
    let tracer = fpm.project.attach(fpm.pid(), &[]);
    // Stopped, so that the ring keeps its name.
    tracer.signal(nix::sys::signal::Signal::SIGSTOP);
    let ring = ring_of(fpm.get(1)).unwrap();
    let [inner, outer] = [1, 2].map(|up| ring.ancestors().nth(up).unwrap());
    for path in [&fpm.control_file(), &ring, inner, outer] {
        let may_read = fpm.project.wrapped(STRANGER, "test").arg("-r").arg(path).status().unwrap();
        assert!(path.exists() && !may_read.success(), "{}", path.display());
    }
    tracer.signal(nix::sys::signal::Signal::SIGCONT);
    tracer.stop();
}

#[test]
fn a_control_file_of_another_user_is_not_believed() {
    let fpm = start(Options::default());
    chown(fpm.control_file(), Some(54321), None).unwrap();
    refusal(&fpm, &[], fpm.pid()).says("has no control file");
    fs::remove_file(fpm.control_file()).unwrap();
}

#[test]
fn a_worker_declines_the_session_of_another_user() {
    let (fpm, host) = (start(Options::default()), start(Options::default()));
    let tracer = host.project.attach(host.pid(), &[]);
    let folder = ring_of(host.get(1)).unwrap().parent().unwrap().to_owned();
    let invitation = Invitation { folder: folder.display().to_string().into(), pool: Vec::new() };
    let control = File::options().write(true).open(fpm.control_file()).unwrap();
    control.write_all_at(&invitation.encode().unwrap(), Word::Invitation.offset()).unwrap();
    for (ticket, owner, is_accepted) in [(1, 54321, false), (2, 0, true)] {
        chown(&folder, Some(owner), None).unwrap();
        control.write_all_at(&[ticket], Word::Ticket.offset()).unwrap();
        assert_eq!(ring_of(fpm.get(2)).is_some(), is_accepted);
    }
    tracer.stop();
}

#[test]
fn a_container_with_64_mb_of_shared_memory_serves_many_workers() {
    let fpm = contained("64m", 12);
    refusal(&fpm, NO_PTRACE, fpm.pid()).says("another mount namespace").says("docker exec");
    let tracer = fpm.project.attach(fpm.pid(), &[]);
    let mut workers = std::collections::HashSet::new();
    wait_until("every worker has served", || {
        workers.insert(fpm.ask("www", 1, 3));
        workers.len() == 12
    });
    let left = tracer.stop();
    assert_eq!((&left.summary["processes"], left.losses()), (&12.into(), vec![]));
}

#[test]
fn full_shared_memory_ends_the_recording_and_no_request() {
    let fpm = contained("8m", 1);
    let tracer = fpm.project.attach(fpm.pid(), &[]);
    let worker = fpm.get(1);
    tracer.rings();
    tracer.signal(nix::sys::signal::Signal::SIGSTOP);
    fs::write(format!("/proc/{}/root/dev/shm/filler", fpm.pid()), vec![0; 8 << 20]).unwrap_err();
    assert_eq!(fpm.ask("www", 2, 30), worker);
    fpm.ask("other", 3, 0);
    tracer.signal(nix::sys::signal::Signal::SIGCONT);
    let left = tracer.finish();
    assert!(left.code == Some(3) && left.said.contains("/dev/shm is full"), "{}", left.said);
    assert!(matches!(left.losses()[..], [("ring_full", _), ("no_room", 1)]), "{}", left.said);
    assert!(fpm.recorded().contains(&1));
    assert_eq!(fpm.get(4), worker);
}

/// A tracer whose recordings go to a disk of 4 MB.
fn on_small_disk(fpm: &Fpm) -> Tracer {
    let script = "mkdir .asis && mount -t tmpfs -o size=4m disk .asis && exec \"$@\"";
    let asis = fpm.project.wrapped(&["unshare", "--mount", "sh", "-c", script, "-"], ASIS);
    Tracer::start(asis, fpm.pid(), &[])
}

#[test]
fn a_full_disk_ends_the_recording_and_no_request() {
    let fpm = start(Options::default());
    let tracer = on_small_disk(&fpm);
    tracer.signal(nix::sys::signal::Signal::SIGSTOP);
    let filler = format!("/proc/{}/cwd/.asis/filler", tracer.pid());
    fs::write(filler, vec![0; 4 << 20]).unwrap_err();
    let worker = fpm.ask("www", 1, 30);
    tracer.signal(nix::sys::signal::Signal::SIGCONT);
    let left = tracer.finish();
    assert!(left.code == Some(3) && left.said.contains("No space left"), "{}", left.said);
    assert_eq!((fpm.get(2), ring_of(worker)), (worker, None));
}

#[test]
fn the_recording_ends_while_its_last_frames_still_fit_the_disk() {
    let fpm = start(Options::default());
    let tracer = on_small_disk(&fpm);
    let filler = format!("/proc/{}/cwd/.asis/filler", tracer.pid());
    fs::write(filler, vec![0; 3 << 20]).unwrap();
    fpm.ask("www", 1, 30);
    let left = tracer.finish();
    assert_eq!((left.code, &left.summary["ended_by"]), (Some(3), &"disk_full".into()));
    assert_eq!((&left.summary["kept"], left.losses()), (&31.into(), vec![]));
}
