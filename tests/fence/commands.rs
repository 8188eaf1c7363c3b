//! Whole commands under strace, on a project that destroys what it can.

use crate::common::{Printed, Project, php, phpunit};
use crate::configuration;
use crate::locked::{SUITE, program};
use std::fs;
use std::io::ErrorKind;
use std::net::TcpListener;
use std::path::{Path, PathBuf};

const CODE: &str = r#"
    const VAR_DIR = __DIR__ . '/../var';
    register_shutdown_function(fn () => touch(VAR_DIR . '/at-exit'));
    final class Lock {
        public function __construct(public string $name) { }
        public function size(): int { return strlen($this->name); }
        public function __destruct() { @unlink(VAR_DIR . "/$this->name"); }
    }
    function hold(int $n): int { if ($n > 5) { $GLOBALS['lock'] = new Lock('a'); } return $n; }
    function buffer(int $n): int { if ($n > 5) { ob_start(function ($text) { unlink(VAR_DIR . '/a'); return $text; }); } return $n; }
    function steps(): Generator { try { yield 1; } finally { unlink(VAR_DIR . '/a'); } }
    function begin(int $n): int { if ($n > 5) { $GLOBALS['steps'] = steps(); $GLOBALS['steps']->current(); } return $n; }
    function purge(bool $really): bool { return $really && unlink(VAR_DIR . '/a'); }
    function save(string $text): int { return file_put_contents(VAR_DIR . '/b', $text); }
    function wipe(): bool { return unlink(VAR_DIR . '/c'); }
    function store(int $n): bool { return (new PDO('sqlite:' . VAR_DIR . '/db'))->exec("CREATE TABLE t$n (a)") === 0; }
    function run(int $n): int { shell_exec('touch ' . VAR_DIR . '/ran'); return $n + 1; }
    function warn(int $n): int { ini_set('log_errors', '1'); ini_set('error_log', VAR_DIR . '/log'); return $n > 5 ? $none + 1 : $n; }
    function ping(): bool { return (bool) fsockopen('127.0.0.1:' . file_get_contents(VAR_DIR . '/port')); }"#;

const TRAFFIC: &str = "hold(5); buffer(5); begin(5); purge(false); save('x'); wipe(); store(1); \
    run(1); warn(5); ping(); (new Lock('d'))->size();";

const FILES: [&str; 4] = ["a", "b", "c", "d"];

const CHANGES: &str = "creat unlink unlinkat rename renameat renameat2 mkdir mkdirat rmdir link \
    linkat symlink symlinkat mknod mknodat chmod fchmodat chown lchown fchownat truncate utime \
    utimes utimensat";

/// The paths among a system call's arguments, each joined to the folder before it (`strace -y`).
fn paths(arguments: &str, current: &Path) -> Vec<PathBuf> {
    let pieces = Vec::from_iter(arguments.split('"'));
    let path = |pair: &[&str]| {
        let folder = pair[0].rsplit_once('<').and_then(|it| it.1.split_once('>'));
        folder.map_or(current, |it| Path::new(it.0)).join(pair[1])
    };
    pieces.chunks_exact(2).map(path).collect()
}

/// Runs asis, and gives the system calls that it and its children should not have made.
fn trespasses(project: &Project, arguments: &[&str]) -> Vec<String> {
    let (log, temporary) = (project.beside("strace.log"), project.beside("tmp"));
    fs::create_dir_all(&temporary).unwrap();
    let mut traced = project.command("strace");
    traced.args(["-f", "-qq", "-y", "-s4096", "-e", "trace=%file,socket,connect", "-o"]).arg(&log);
    traced.arg(env!("CARGO_BIN_EXE_asis")).args(arguments).env("TMPDIR", &temporary);
    assert_cmd::Command::from_std(traced).assert().success();
    let own = [project.path(".asis"), project.path("asis.toml"), project.path(SUITE), temporary];
    let is_own = |path: &PathBuf| {
        own.iter().any(|it| path.starts_with(it) || it.starts_with(path))
            || path == Path::new("/dev/null")
            // A draft, which is then renamed.
            || path.strip_prefix(&project.root).is_ok_and(|it| it.to_string_lossy().starts_with(".tmp"))
            // The rings, and their folder by its descriptor.
            || path.starts_with("/proc/self/fd")
            || path.to_string_lossy().starts_with("/dev/shm/asis")
    };
    let real = |path: &str| fs::canonicalize(path).unwrap();
    let programs = [real(env!("CARGO_BIN_EXE_asis")), real(&php())];
    // Looking for a program on PATH fails in most folders.
    let is_foreign = |path: &PathBuf| {
        path.canonicalize().is_ok_and(|it| !programs.contains(&it) && !it.ends_with("git"))
    };
    let is_trespass = |line: &&str| {
        let call = line.split_once(' ').and_then(|it| it.1.trim_start().split_once('('));
        let Some((name, arguments)) = call else { return false };
        let paths = paths(arguments, &project.root);
        let writes = ["O_WRONLY", "O_RDWR", "O_CREAT"].iter().any(|it| arguments.contains(it));
        match name {
            "socket" | "connect" => true,
            // PHPUnit 9 starts its own PHP through a shell.
            "execve" if arguments.contains(&format!("\"-c\", \"'{}'", programs[1].display())) => {
                false
            }
            "execve" => is_foreign(&paths[0]),
            _ if writes || CHANGES.split(' ').any(|it| it == name) => !paths.iter().all(is_own),
            _ => false,
        }
    };
    let log = fs::read_to_string(log).unwrap();
    assert!(log.contains("src/code.php"), "the code was not loaded");
    log.lines().filter(is_trespass).map(str::to_owned).collect()
}

#[test]
fn no_command_connects_starts_a_foreign_program_or_writes_a_file_that_is_not_its_own() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let project = program(CODE, TRAFFIC);
    let fill = || FILES.iter().for_each(|name| project.write(&format!("var/{name}"), "kept"));
    fill();
    project.write("var/port", listener.local_addr().unwrap().port().to_string());
    project
        .asis(&["record", "--include", "src", "--include", "run.php", "--", "php", "run.php"])
        .assert()
        .success();
    listener.accept().unwrap();
    assert!(project.path("var/ran").exists() && !project.path("var/c").exists());
    fs::remove_dir_all(project.path("var")).unwrap();
    fill();

    let (phpunit, configuration) = (phpunit(), configuration());
    for arguments in [
        &["generate"][..],
        &["check"],
        &["mutate", "--min-msi", "0"],
        &["amplify"],
        &["exec", "--", "php", &phpunit, "-c", &configuration],
    ] {
        assert_eq!(trespasses(&project, arguments), [""; 0], "{arguments:?}");
    }
    let tests = ["exec", "--", "php", &phpunit, "-c", &configuration, "--list-tests"];
    let tests = project.asis(&tests).assert().success();
    ["hold", "purge", "wipe", "store", "run", "ping", "run_php"]
        .iter()
        .fold(tests, |it, name| it.prints(&format!("test_{name}_")));
    assert_eq!(project.path("var").read_dir().unwrap().count(), FILES.len());
    FILES.iter().for_each(|name| assert_eq!(project.read(&format!("var/{name}")), "kept"));
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}
