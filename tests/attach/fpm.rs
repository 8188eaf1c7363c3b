//! `asis attach` on a real FPM, in good times and bad. Every response is checked.

use crate::common::attach::ring_of;
use crate::common::fpm::{Fpm, Options};
use crate::common::{Printed, wait_until};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::fs::File;
use std::os::unix::fs::{FileExt, MetadataExt};

/// Its workers are dumpable, so that a test can see their mappings.
fn fpm() -> Fpm {
    Fpm::start(Options { pool: "process.dumpable=yes", ..Options::default() })
}

#[test]
fn exactly_the_requests_between_attaching_and_leaving_are_recorded() {
    let fpm = fpm();
    let worker = fpm.get(1);
    assert_eq!(ring_of(worker), None);
    for (n, signal) in [(2, Signal::SIGINT), (3, Signal::SIGTERM)] {
        let tracer = fpm.project.attach(fpm.pid(), &[]);
        fpm.get(n);
        tracer.signal(signal);
        let left = tracer.finish();
        assert_eq!((left.code, left.losses()), (Some(0), vec![]));
        assert_eq!(left.summary["requests"], 1);
        assert_eq!((fpm.get(100), ring_of(worker)), (worker, None));
    }
    assert_eq!(fpm.recorded(), [2, 3]);
}

#[test]
fn an_idle_worker_keeps_no_ring_memory_after_the_tracer_has_left() {
    let fpm = fpm();
    let tracer = fpm.project.attach(fpm.pid(), &[]);
    fpm.ask("www", 1, 30);
    let ring = File::open(&tracer.rings()[0]).unwrap();
    let bytes = || ring.metadata().unwrap().blocks() * 512;
    assert!((1 << 20..4 << 20).contains(&bytes()), "a ring takes memory as it fills");
    tracer.stop();
    assert!(bytes() <= 64 << 10);
    fpm.get(2);
}

#[test]
fn the_duration_ends_it_and_an_empty_recording_is_explained() {
    let fpm = fpm();
    let left = fpm.project.attach(fpm.pid(), &["--duration", "50ms"]).finish();
    assert_eq!((left.code, &left.summary["ended_by"]), (Some(0), &"duration".into()));
    assert!(left.said.contains("no request has reached a worker"), "{}", left.said);
    assert!(fpm.project.recordings().is_empty());
}

#[test]
fn a_pool_is_chosen_by_its_name_or_by_one_of_its_workers() {
    let fpm = fpm();
    for (pid, flags, n) in [(fpm.pid(), &["--pool", "other"][..], 10), (fpm.get(0), &[], 20)] {
        let tracer = fpm.project.attach(pid, flags);
        fpm.ask("www", n, 0);
        fpm.ask("other", n + 1, 0);
        tracer.stop();
    }
    assert_eq!(fpm.recorded(), [11, 20]);
    fpm.project.attach(fpm.pid(), &["--pool", "wwww"]).wait_for("with workers: [other, www]");
}

#[test]
fn scripts_outside_the_root_are_pointed_out_early_and_root_mends_it() {
    let (fpm, elsewhere) = (fpm(), crate::common::Project::new(&[("a.php", "")]));
    let mut tracer = elsewhere.attach(fpm.pid(), &[]);
    fpm.get(1);
    tracer.wait_for("index.php, which lies outside");
    tracer.stop();
    std::os::unix::fs::symlink(&fpm.project.root, elsewhere.path("current")).unwrap();
    let tracer = elsewhere.attach(fpm.pid(), &["--root", "current"]);
    fpm.get(2);
    tracer.stop();
    assert_eq!(elsewhere.calls("square")[0].function.file, b"index.php");
}

#[test]
fn recycled_workers_are_followed() {
    let fpm = Fpm::start(Options { pool: "pm.max_requests=2", ..Options::default() });
    let tracer = fpm.project.attach(fpm.pid(), &[]);
    (0..10).for_each(|n| _ = fpm.get(n));
    let left = tracer.stop();
    assert_eq!((&left.summary["processes"], left.losses()), (&5.into(), vec![]));
    assert_eq!(fpm.recorded(), Vec::from_iter(0..10));
}

#[test]
fn no_request_is_missed_across_reloads_of_a_daemon_or_a_foreground_master() {
    for is_daemon in [false, true] {
        let fpm = Fpm::start(Options { is_daemon, ..Options::default() });
        let tracer = fpm.project.attach(fpm.pid(), &[]);
        for n in 0..3 {
            fpm.get(n);
            fpm.reload();
        }
        assert_eq!(tracer.stop().losses(), []);
        fpm.reload();
        let tracer = fpm.project.attach(fpm.pid(), &[]);
        fpm.get(3);
        tracer.stop();
        assert_eq!(fpm.recorded(), [0, 1, 2, 3]);
    }
}

#[test]
fn a_daemon_without_workers_is_found_and_its_end_ends_the_recording() {
    let fpm = Fpm::start(Options { is_daemon: true, pool: "pm=ondemand", ..Options::default() });
    let (tracer, control) = (fpm.project.attach(fpm.pid(), &[]), fpm.control_file());
    fpm.get(7);
    fpm.signal(Signal::SIGQUIT);
    assert_eq!(tracer.finish().summary["ended_by"], "target_ended");
    assert_eq!((fpm.recorded(), control.exists()), (vec![7], false));
}

#[test]
fn workers_free_their_rings_when_the_tracer_is_killed_and_the_next_one_clears_up() {
    let fpm = fpm();
    let tracer = fpm.project.attach(fpm.pid(), &[]);
    let worker = fpm.get(1);
    let ring = ring_of(worker).unwrap();
    drop(tracer);
    assert_eq!((fpm.get(2), ring_of(worker)), (worker, None));
    let tracer = fpm.project.attach(fpm.pid(), &[]);
    wait_until("the stale folder is gone", || !ring.ancestors().nth(2).unwrap().exists());
    fpm.get(3);
    tracer.stop();
    assert_eq!(fpm.recorded().last(), Some(&3));
}

#[test]
fn a_stopped_tracer_holds_up_no_request_and_the_full_ring_is_counted() {
    let fpm = fpm();
    fpm.project.write("asis.toml", "record.ring_size = '64kB'");
    let tracer = fpm.project.attach(fpm.pid(), &[]);
    tracer.signal(Signal::SIGSTOP);
    (0..20).for_each(|n| _ = fpm.ask("www", n, 5));
    tracer.signal(Signal::SIGCONT);
    let left = tracer.stop();
    assert!(matches!(left.losses()[..], [("ring_full", 20..)]), "{:?}", left.losses());
    assert_eq!(left.summary["calls"], 20 * 6);
}

#[test]
fn a_worker_killed_while_it_writes_is_counted_and_garbles_nothing() {
    let fpm = fpm();
    let worker = fpm.get(1);
    let tracer = fpm.project.attach(fpm.pid(), &[]);
    let _endless = fpm.send("www", "n=2&loads=1000000000");
    let ring = File::open(&tracer.rings()[0]).unwrap();
    wait_until("it has written calls", || ring.metadata().unwrap().blocks() * 512 > 3 << 19);
    kill(Pid::from_raw(worker.cast_signed()), Signal::SIGKILL).unwrap();
    assert_ne!(fpm.get(3), worker);
    assert_eq!(tracer.stop().losses(), [("cut_short", 1)]);
    assert_eq!(fpm.recorded(), [3]);
    assert!(!fpm.project.calls("weigh").is_empty());
}

#[test]
fn a_second_tracer_is_refused_and_the_first_goes_on() {
    let fpm = fpm();
    let tracer = fpm.project.attach(fpm.pid(), &[]);
    let second = ["attach", "--pid", &fpm.get(1).to_string()];
    fpm.project.asis(&second).assert().code(3).says("another asis is recording it");
    fpm.get(2);
    tracer.stop();
    assert_eq!(fpm.recorded(), [1, 2]);
}

#[test]
fn garbage_in_a_ring_costs_that_ring_alone() {
    let fpm = fpm();
    let tracer = fpm.project.attach(fpm.pid(), &[]);
    let worker = fpm.get(1);
    let ring = File::options().write(true).open(&tracer.rings()[0]).unwrap();
    ring.write_all_at(&vec![0xab; 3 << 19], 64).unwrap();
    wait_until("the worker lets go", || fpm.get(1) == worker && ring_of(worker).is_none());
    fpm.ask("other", 2, 0);
    assert!(tracer.stop().losses().contains(&("corrupt_ring", 1)));
    assert!(fpm.recorded().contains(&2));
}

#[test]
fn the_size_cap_ends_the_recording() {
    let fpm = fpm();
    let tracer = fpm.project.attach(fpm.pid(), &["--max-size", "100kB"]);
    fpm.ask("www", 1, 30);
    let left = tracer.finish();
    assert_eq!((left.code, &left.summary["ended_by"]), (Some(0), &"max_size".into()));
    fpm.get(2);
}

#[test]
fn a_limit_on_file_size_ends_the_recording_and_kills_no_worker() {
    let fpm = Fpm::start(Options { wrapper: &["prlimit", "--fsize=500000"], ..Options::default() });
    let (worker, tracer) = (fpm.get(1), fpm.project.attach(fpm.pid(), &[]));
    assert_eq!(fpm.get(2), worker);
    assert_eq!(tracer.finish().losses(), [("no_room", 1)]);
}

#[test]
fn a_missing_extension_and_another_version_are_diagnosed() {
    let refusal =
        |fpm: &Fpm| fpm.project.asis(&["attach", "--pid", &fpm.pid().to_string()]).assert().code(3);
    let bare = Fpm::start(Options { has_extension: false, ..Options::default() });
    refusal(&bare).says("has not loaded the asis extension").says("asis ext install");
    let fpm = fpm();
    let control = File::options().write(true).open(fpm.control_file()).unwrap();
    control.write_all_at(&[99], asis_shim::attach::Word::Version.offset()).unwrap();
    refusal(&fpm).says("speaks version 99");
}

#[test]
fn a_control_file_goes_with_its_server_or_else_with_the_next_one() {
    for signal in [Signal::SIGTERM, Signal::SIGKILL] {
        let ended = Fpm::start(Options { pool: "pm=ondemand", ..Options::default() });
        let control = ended.control_file();
        ended.signal(signal);
        drop(ended);
        let _next = (signal == Signal::SIGKILL).then(fpm);
        wait_until("the control file is gone", || !control.exists());
    }
}
