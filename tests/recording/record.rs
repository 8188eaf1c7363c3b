//! `asis record`: what is traced, and what is stored.

use crate::common::{Printed, Project, wait_until};
use asis_tracer::model::{Ending, LoadCause, ROOT_MARK, Source, Value};
use asis_tracer::recording::Record;
use nix::sys::signal::{SIGCONT, SIGSTOP};
use std::os::unix::fs::PermissionsExt;

const TWICE: (&str, &str) = ("src/twice.php", "<?php function twice($n) { return $n * 2; }");

fn running(code: &str) -> Project {
    Project::new(&[TWICE, ("run.php", &format!("<?php require 'src/twice.php'; {code}"))])
}

/// The arguments with which `twice` was recorded.
fn doubled(project: &Project) -> Vec<i64> {
    let calls = project.calls("twice").into_iter();
    let mut arguments = Vec::from_iter(calls.map(|call| match call.given.arguments[0].value {
        Value::Int(argument) => argument,
        ref other => panic!("recorded {other:?}"),
    }));
    arguments.sort();
    arguments
}

#[test]
fn calls_are_stored_in_a_private_ignored_file_and_summed_up() {
    let project = running("echo twice(21); twice(21); twice(1);");
    let done = project.record().stdout("42");
    let [recording] = &project.recordings()[..] else { panic!("one recording") };
    done.says("recorded 1 function in 1 process: 3 calls seen, 2 kept")
        .says(recording.strip_prefix(&project.root).unwrap().to_str().unwrap())
        .says("Next: asis generate");
    assert_eq!(recording.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(project.read(".asis/.gitignore"), "*\n");
    let call = &project.calls("twice")[0];
    assert_eq!(call.given.arguments[0].name, b"n");
    assert_eq!(call.outcome.ending, Ending::Return(Value::Int(42)));
}

#[test]
fn the_location_of_the_project_is_stored_once() {
    let code = "<?php function here() { return __FILE__; } here();";
    let project = Project::named("an \"odd\" $name", &[("run.php", code)]);
    project.record();
    let call = &project.calls("here")[0];
    assert_eq!(call.function.file, b"run.php");
    assert_eq!(call.outcome.ending, Ending::Return(Value::Text([ROOT_MARK, b"/run.php"].concat())));
    let entry = Source { file: b"run.php".into(), cause: LoadCause::CliEntry };
    assert!(project.records().contains(&Record::Source(entry)));
    assert!(project.records().contains(&Record::Root(project.root.to_str().unwrap().into())));
}

#[test]
fn forked_and_spawned_children_are_recorded() {
    let project = running(
        "if ($argc > 1) { twice(3); exit; }
        twice(1);
        if (pcntl_fork() === 0) { twice(2); exit; }
        pcntl_wait($status);
        passthru(PHP_BINARY . ' run.php spawned');
        twice(4);",
    );
    project.record().says("in 3 processes: 4 calls seen, 4 kept");
    assert_eq!(doubled(&project), [1, 2, 3, 4]);
}

#[test]
fn calls_that_pass_without_a_look_are_counted_in_a_forked_child() {
    let project = running(
        "class Till {
            public static function ring($n) { return self::add($n); }
            private static function add($n) { return $n + 1; }
        }
        for ($i = 0; $i < 3; $i++) Till::ring($i);
        if (pcntl_fork() === 0) { for ($i = 0; $i < 5; $i++) Till::ring($i); exit; }
        pcntl_wait($status);",
    );
    project.record().says("in 2 processes: 16 calls seen");
}

#[test]
fn a_child_that_outlives_the_command_is_waited_for() {
    let project = running(
        "$parent = getmypid();
        if (pcntl_fork() === 0) {
            while (posix_kill($parent, 0)) usleep(1000);
            twice(7);
        }",
    );
    project.record();
    assert_eq!(doubled(&project), [7]);
}

#[test]
fn a_child_that_stays_is_left_running_and_counted() {
    let project = running("twice(1); if (pcntl_fork() === 0) { fgets(STDIN); echo twice(4); }");
    let done = project.start(&["record", "--", "php", "run.php"]).finish();
    done.success().stdout("8").says("1 process outlived the recording");
    assert_eq!(doubled(&project), [1]);
}

#[test]
fn php_without_ini_files_and_php_behind_a_shell_are_recorded() {
    let project = running("twice((int) $argv[1]);");
    project.asis(&["record", "--", "php", "-n", "run.php", "1"]).assert().success().stdout("");
    project.asis(&["record", "--", "php", "run.php", "2", "-n"]).assert().success().stdout("");
    project.asis(&["record", "--", "sh", "-c", "php run.php 3"]).assert().success().stdout("");
    assert_eq!(doubled(&project), [1, 2, 3]);
}

#[test]
fn a_full_ring_costs_counted_samples_and_never_holds_php_up() {
    let project = Project::new(&[
        ("asis.toml", "[record]\nring_size = '64kB'"),
        (
            "run.php",
            r#"<?php function size($text) { return strlen($text); }
            echo "ready\n"; fgets(STDIN);
            for ($i = 0; $i < 20; $i++) size(str_repeat('x', 20000 + $i));
            echo "done\n";"#,
        ),
    ]);
    let mut tracer = project.start(&["record", "--", "php", "run.php"]);
    tracer.wait_for("ready");
    tracer.signal(SIGSTOP);
    wait_until("every thread of the tracer has stopped", || {
        let mut threads = std::fs::read_dir(format!("/proc/{}/task", tracer.pid)).unwrap();
        let state =
            |path: std::path::PathBuf| std::fs::read_to_string(path.join("status")).unwrap();
        threads.all(|thread| state(thread.unwrap().path()).contains("T (stopped)"))
    });
    tracer.send("\n");
    tracer.wait_for("done");
    tracer.signal(SIGCONT);
    tracer.finish().success().says("samples found the ring full. Raise ring_size");
    let size = &project.list()["functions"][0];
    assert_eq!([&size["calls"], &size["observations"], &size["losses"]["ring_full"]], [20, 3, 17]);
}

#[test]
fn calls_past_the_limits_are_counted_and_not_stored() {
    let project = Project::new(&[
        ("asis.toml", "[record]\nmax_call_size = '1kB'\nmax_depth = 2"),
        (
            "run.php",
            "<?php function f($x) {} f([[1]]); f([[[1]]]); f(str_repeat('x', 2000)); echo str_repeat('x', 2000);",
        ),
    ]);
    // The script's own copy is the second.
    project
        .record()
        .says("2 samples passed the size limit")
        .says("1 sample passed the depth limit");
    assert_eq!(project.calls("f").len(), 1);
}

#[test]
fn the_deepest_value_allowed_is_recorded_and_read() {
    let project = Project::new(&[
        ("asis.toml", "[record]\nmax_depth = 2000"),
        (
            "run.php",
            "<?php function f($x) {} for ($a = 1, $i = 0; $i < 2000; $i++) $a = [$a]; f($a);",
        ),
    ]);
    project.record();
    assert_eq!(project.list()["functions"][0]["observations"], 1);
}

#[test]
fn a_run_that_traces_nothing_says_why_and_leaves_no_recording() {
    let project = running("exit(5);");
    let unloaded = project.asis(&["record", "--", "sh", "-c", "exit 4"]).assert();
    unloaded.code(4).says("no process ran PHP code with the extension").says("--php");
    let idle = project.asis(&["record", "--exclude", "run.php", "--", "php", "run.php"]).assert();
    idle.code(5).says("PHP called no function");
    project.asis(&["record", "--", "./missing"]).assert().code(2).says("cannot run `./missing`");
    assert_eq!(project.recordings().len(), 0);
}

#[test]
fn past_the_size_cap_calls_are_counted_but_not_kept() {
    let script = "<?php function early($load) {} function late() {}
        for ($i = 0; $i < 30; $i++) { early(random_bytes(20000)); }
        sleep(2);
        late();";
    let project = Project::new(&[("run.php", script), ("asis.toml", "record.max_size = '100kB'")]);
    project.record().says("had reached its size cap");
    assert_eq!(project.functions(), ["early", "late"]);
    assert!(project.calls("late").is_empty());
}
