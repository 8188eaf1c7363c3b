//! A command under `record` or `exec` meets the world as it would on its own.

use crate::common::{Printed, Project, Running};
use nix::sys::signal::{SIGHUP, SIGINT, SIGKILL, SIGTERM};
use std::os::unix::process::ExitStatusExt;

const ASIS: &str = env!("CARGO_BIN_EXE_asis");

fn running(code: &str) -> Project {
    Project::new(&[("run.php", &format!("<?php function traced() {{}} traced(); {code}"))])
}

#[test]
fn streams_arguments_and_status_pass_through() {
    let project = running("echo fgets(STDIN), $argv[1]; fwrite(STDERR, 'aside'); exit(42);");
    for command in ["record", "exec"] {
        let mut asis = project.asis(&[command, "--", "php", "run.php", "--php"]);
        asis.write_stdin("typed").assert().code(42).stdout("typed--php").says("aside");
    }
}

#[test]
fn a_signal_reaches_the_command_and_its_death_is_passed_on() {
    for signal in [SIGTERM, SIGINT] {
        let project = running(r#"echo "ready\n"; fgets(STDIN);"#);
        let mut command = project.command("env");
        // Whatever started the tests may be ignoring SIGINT.
        command.args(["--default-signal", ASIS, "record", "--", "php", "run.php"]);
        let mut asis = Running::start(&mut command);
        asis.wait_for("ready");
        asis.signal(signal);
        let done = asis.finish().says("1 call seen, 1 kept");
        assert_eq!(done.get_output().status.signal(), Some(signal as i32));
    }
}

#[test]
fn a_killed_command_leaves_what_it_had_sent() {
    let project = running("posix_kill(getmypid(), SIGKILL);");
    let done = project.asis(&["record", "--", "php", "run.php"]).assert();
    assert_eq!(done.get_output().status.signal(), Some(SIGKILL as i32));
    assert_eq!(project.calls("traced").len(), 1);
}

#[test]
fn ctrl_c_on_a_terminal_arrives_once() {
    // asis handles signals in order, so a second SIGINT would come before the SIGTERM.
    let project = running(
        r#"pcntl_sigprocmask(SIG_BLOCK, [SIGINT, SIGTERM]);
        $asis = posix_getppid();
        posix_kill($asis, SIGSTOP);
        while (!str_contains(file_get_contents("/proc/$asis/status"), 'stopped')) usleep(1000);
        echo "ready\n";
        pcntl_sigwaitinfo([SIGINT]);
        posix_kill($asis, SIGCONT);
        exec("kill -TERM $asis");
        echo 'then signal ', pcntl_sigwaitinfo([SIGINT, SIGTERM]);"#,
    );
    // The shell stays in between, since `script` would stop along with a child of its own.
    let line = format!("trap : INT; '{ASIS}' record -- php run.php; exit $?");
    let mut command = project.command("env");
    command.args(["--default-signal", "SHELL=/bin/sh", "script", "-qec", &line, "/dev/null"]);
    let mut terminal = Running::start(&mut command);
    terminal.wait_for("ready");
    terminal.send("\x03");
    terminal.finish().success().prints("then signal 15").prints("1 kept");
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let project = running("");
    let mut command = project.command("nohup");
    command.args([ASIS, "exec", "--", "grep", "SigIgn", "/proc/self/status"]);
    let line = Running::start(&mut command).finish().success().out();
    let ignored = u64::from_str_radix(line.split_whitespace().last().unwrap(), 16).unwrap();
    assert_eq!(ignored >> (SIGHUP as i32 - 1) & 1, 1);
}

#[test]
fn exec_loads_the_extension_for_replay_beside_the_usual_ones() {
    let project = running("echo ini_get('asis.mode'), count(get_loaded_extensions());");
    let usual = project.command("php").arg("run.php").output().unwrap().stdout;
    let usual: usize = String::from_utf8(usual).unwrap().parse().unwrap();
    let done = project.asis(&["exec", "--", "php", "run.php"]).assert();
    done.success().stdout(format!("replay{}", usual + 1)).stderr("");
}

#[test]
fn the_users_ini_folder_is_kept_and_an_installed_extension_is_not_loaded_twice() {
    let project = running("echo ini_get('precision');");
    let extension = project.asis(&["ext", "path"]).assert().success().out();
    project.write("ini/own.ini", format!("precision=5\nextension={extension}"));
    let mut asis = project.asis(&["record", "--", "php", "run.php"]);
    let done = asis.env("PHP_INI_SCAN_DIR", project.path("ini")).assert().success().stdout("5");
    assert!(done.err().starts_with("asis recorded 1 function"), "{}", done.err());
}

#[test]
fn nothing_is_left_in_the_temporary_folders() {
    let project =
        running("echo dirname(ini_get('asis.session')), PHP_EOL, getenv('PHP_INI_SCAN_DIR');");
    let printed = project.record().out();
    let (rings, ini) = (printed.lines().next().unwrap(), printed.rsplit(':').next().unwrap());
    for folder in [rings, ini] {
        assert!(folder.contains("/asis-") && !std::path::Path::new(folder).exists(), "{folder}");
    }
}
