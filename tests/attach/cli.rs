//! `asis attach` on scripts in mid-run.

use crate::common::attach::{ASIS, numbers, ring_of};
use crate::common::{Printed, Project, Running, wait_until};
use asis_tracer::model::LoadCause;
use asis_tracer::recording::Record;
use nix::sys::signal::Signal;

const JOB: &str = r#"<?php
class Job {
    public function run(int $n, Closure $step): int { return $step($n); }
}"#;

const LIBRARY: &str = r#"<?php
function double(int $n): int { return 2 * $n; }
function third(int $n): int { return intdiv($n, 3); }
function ticks(): Generator { for ($i = 0; ; $i++) { yield $i; } }
function serve(): void {
    [$job, $ticks, $third] = [new Job(), ticks(), third(...)];
    $step = fn (int $n) => double($n);
    for ($i = 0; $i < 5000; $i++) { $job->run($third(3), $step); }
    echo "ready\n";
    while (($n = (int) fgets(STDIN)) > 0) {
        $ticks->next();
        echo $job->run($n, $step), ' ', $third($n), ' ', $ticks->current(), ".\n";
    }
}"#;

const WORKER: &str = "<?php require 'Job.php'; require 'lib/library.php'; serve(); echo 'end';";

const JIT: &[&str] = &[
    "-dopcache.enable_cli=1",
    "-dopcache.jit_buffer_size=16M",
    "-dopcache.file_update_protection=0",
    "-dpcov.enabled=0",
];

fn project(worker: &str) -> Project {
    Project::new(&[("worker.php", worker), ("Job.php", JOB), ("lib/library.php", LIBRARY)])
}

fn start(project: &Project, flags: &[&str]) -> (Running, u32) {
    let extension = project.asis(&["ext", "path"]).assert().success().out();
    let mut php = project.command("php");
    php.arg(format!("-dextension={}", extension.trim())).args(flags).arg("worker.php");
    let mut script = Running::start(&mut php);
    script.wait_for("ready");
    let pid = script.pid.as_raw().cast_unsigned();
    (script, pid)
}

/// Has the worker do its `tick`th job, and checks the answer.
fn work(script: &mut Running, n: i64, tick: usize) {
    script.send(&format!("{n}\n"));
    script.wait_for(&format!("{} {} {tick}.", 2 * n, n / 3));
}

fn status(pid: u32) -> String {
    std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap()
}

#[test]
fn a_loop_is_woken_recorded_and_left_running_twice_with_and_without_jit() {
    let jit = |mode| [JIT, &[mode]].concat();
    for flags in [vec![], jit("-dopcache.jit=tracing"), jit("-dopcache.jit=function")] {
        let project = project(WORKER);
        let (mut script, pid) = start(&project, &flags);
        work(&mut script, 10, 1);
        let tracer = project.attach(pid, &[]);
        work(&mut script, 20, 2);
        assert_eq!(tracer.stop().losses(), []);
        work(&mut script, 30, 3);
        assert_eq!(ring_of(pid), None);
        // With fewer functions, the earlier indexes would name the wrong ones.
        let tracer = project.attach(pid, &["--include", "lib"]);
        work(&mut script, 40, 4);
        assert_eq!(tracer.stop().losses(), []);
        assert!(status(pid).contains("TracerPid:\t0"));
        script.send("0\n");
        script.finish().success().stdout("end").stderr("");
        assert_eq!(numbers(&project, "Job::run"), [20], "{flags:?}");
        assert_eq!(numbers(&project, "double"), [20, 40]);
        assert_eq!(numbers(&project, "third"), [20, 40]);
    }
}

#[test]
fn a_busy_loop_under_jit_is_woken() {
    let project = project(
        "<?php require 'lib/library.php';
        for ($i = 0; ; $i++) {
            if (double($i % 5) !== $i % 5 * 2) exit(1);
            if ($i === 100000) echo opcache_get_status()['jit']['on'] ? 'ready' : exit(2), PHP_EOL;
        }",
    );
    let (_script, pid) = start(&project, &[JIT, &["-dopcache.jit=tracing"]].concat());
    let tracer = project.attach(pid, &["--duration", "1s"]);
    tracer.rings();
    assert_eq!(tracer.finish().losses(), []);
    assert_eq!(numbers(&project, "double"), [0, 1, 2, 3, 4]);
    assert!(status(pid).contains("State:\tR"));
}

#[test]
fn the_files_and_closures_from_before_are_named() {
    let project = project(WORKER);
    let (mut script, pid) = start(&project, &[]);
    let tracer = project.attach(pid, &[]);
    work(&mut script, 1, 1);
    script.send("0\n");
    assert_eq!(tracer.finish().summary["ended_by"], "target_ended");
    let sources = Vec::from_iter(project.records().into_iter().filter_map(|record| match record {
        Record::Source(source) => Some((String::from_utf8(source.file).unwrap(), source.cause)),
        _ => None,
    }));
    let expected = [
        ("worker.php".to_owned(), LoadCause::CliEntry),
        ("Job.php".to_owned(), LoadCause::Autoloaded(b"Job".into())),
        ("lib/library.php".to_owned(), LoadCause::Included),
    ];
    assert_eq!(sources, expected);
    let call = asis_tracer::recording::encode_call(&project.calls("Job::run")[0]);
    assert!(String::from_utf8_lossy(&call).contains("serve#1"));
}

#[test]
fn a_sleep_is_not_cut_short_and_a_queued_signal_waits_for_its_dispatch() {
    let project = project(
        "<?php require 'lib/library.php';
        pcntl_signal(SIGUSR1, function () { echo ' handled'; });
        posix_kill(getmypid(), SIGUSR1);
        echo 'ready', PHP_EOL;
        fgets(STDIN);
        $start = hrtime(true);
        echo 'asleep', PHP_EOL;
        $whole = time_nanosleep(1, 0) === true && hrtime(true) - $start >= 1e9;
        fgets(STDIN);
        echo $whole ? 'whole ' : 'cut ', double(4);
        pcntl_signal_dispatch();",
    );
    let (mut script, pid) = start(&project, &[]);
    script.send("\n");
    script.wait_for("asleep");
    let tracer = project.attach(pid, &[]);
    script.send("\n");
    script.finish().success().stdout("whole 8 handled");
    tracer.finish();
    assert_eq!(numbers(&project, "double"), [4]);
}

#[test]
fn a_tracer_killed_at_any_write_leaves_the_script_running() {
    let project = project(WORKER);
    let (mut script, pid) = start(&project, &[]);
    // strace kills asis as it seizes the script, and before each write to its memory.
    let steps = [("ptrace", 1), ("pwrite64", 1), ("pwrite64", 2), ("pwrite64", 3)];
    for (tick, (call, nth)) in (1..).zip(steps) {
        let kill = format!("inject={call}:signal=KILL:when={nth}");
        let mut asis = project.wrapped(&["strace", "-fo", "/dev/null", "-e", &kill], ASIS);
        let output =
            asis.args(["attach", "--duration=1s", "--pid", &pid.to_string()]).output().unwrap();
        assert!(!output.status.success() && output.stderr.is_empty(), "{output:?}");
        assert!(status(pid).contains("TracerPid:\t0"));
        work(&mut script, 5, tick);
    }
    let tracer = project.attach(pid, &[]);
    work(&mut script, 6, 5);
    tracer.signal(Signal::SIGKILL);
    tracer.finish();
    work(&mut script, 7, 6);
    let tracer = project.attach(pid, &[]);
    work(&mut script, 8, 7);
    tracer.stop();
    assert_eq!(numbers(&project, "double").last(), Some(&8));
}

#[test]
fn a_second_tracer_is_refused() {
    let project = project(WORKER);
    let (mut script, pid) = start(&project, &[]);
    let tracer = project.attach(pid, &[]);
    project.asis(&["attach", "--pid", &pid.to_string()]).assert().code(3).says("another asis");
    work(&mut script, 9, 1);
    tracer.stop();
    assert_eq!(numbers(&project, "double"), [9]);
}

#[test]
fn what_cannot_be_attached_to_is_diagnosed() {
    let project = project(WORKER);
    let refusal = |pid: String| project.asis(&["attach", "--pid", &pid]).assert();
    refusal(u32::MAX.to_string()).code(2).says("no such process");
    let cat = Running::start(&mut project.command("cat"));
    refusal(cat.pid.to_string()).code(2).says("`cat`, not PHP");
    let mut bare = Running::start(project.command("php").arg("worker.php"));
    bare.wait_for("ready");
    refusal(bare.pid.to_string()).code(3).says("has not loaded the asis extension");
    let idle = Project::new(&[("worker.php", "<?php echo \"ready\\n\"; fgets(STDIN);")]);
    let (_replaying, pid) = start(&idle, &["-dasis.mode=replay"]);
    refusal(pid.to_string()).code(3).says("takes no tracer");
    let (_debugged, pid) = start(&project, &[]);
    let strace = Running::start(project.command("strace").args(["-p", &pid.to_string()]));
    wait_until("strace has attached", || !status(pid).contains("TracerPid:\t0"));
    refusal(pid.to_string()).code(3).says(&format!("process {} is tracing it", strace.pid));
}

#[test]
fn asleep_it_makes_no_file_and_shows_no_function() {
    let project = project("<?php var_export(get_extension_funcs('asis'));");
    let extension = project.asis(&["ext", "path"]).assert().success().out();
    let mut php = project.wrapped(&["strace", "-o", "calls", "-e", "trace=%file"], "php");
    let output =
        php.args(["-n", "-d", &format!("extension={}", extension.trim()), "worker.php"]).output();
    assert_eq!(output.unwrap().stdout, b"false");
    let calls = project.read("calls");
    assert!(calls.contains("asis.so") && !calls.contains("O_CREAT") && !calls.contains("/dev/shm"));
}
