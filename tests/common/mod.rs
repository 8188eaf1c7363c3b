//! What the integration tests share: a small PHP project, and the real binary to run in it.
//!
//! `ASIS_TEST_PHP` and `ASIS_TEST_PHPUNIT` choose the programs under test.
#![allow(dead_code, reason = "each test file uses a part")]

pub mod attach;
pub mod fpm;

use asis_tracer::keys::{Keyring, PrivateKey};
use asis_tracer::model::Call;
use asis_tracer::recording::{Reader, Record};
use assert_cmd::assert::Assert;
use serde_json::Value;
use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Output, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// Only so that a hang becomes a failure.
const TIMEOUT: Duration = Duration::from_secs(300);

/// Every project starts with this key, as if all were one user's. So a moved or copied one works.
pub static KEY: LazyLock<PrivateKey> = LazyLock::new(PrivateKey::generate);

fn program(variable: &str, default: &str) -> String {
    let name = std::env::var(variable).unwrap_or_else(|_| default.into());
    let path =
        if name.contains('/') { fs::canonicalize(&name).ok() } else { which::which(&name).ok() };
    let path =
        path.unwrap_or_else(|| panic!("these tests need {name}: install it or set {variable}"));
    path.into_os_string().into_string().unwrap()
}

/// The absolute path of the PHP under test.
pub fn php() -> String {
    program("ASIS_TEST_PHP", "php")
}

/// The absolute path of the PHPUnit under test.
pub fn phpunit() -> String {
    program("ASIS_TEST_PHPUNIT", "phpunit")
}

/// A temporary folder. Commands that run in it find the programs under test as `php` and `phpunit`.
pub struct Project {
    /// With links resolved.
    pub root: PathBuf,
    outer: TempDir,
}

impl Project {
    /// With these `(path, text)` files.
    pub fn new(files: &[(&str, &str)]) -> Self {
        Self::named("project", files)
    }

    pub fn named(name: &str, files: &[(&str, &str)]) -> Self {
        let outer = tempfile::tempdir().unwrap();
        let root = outer.path().canonicalize().unwrap().join(name);
        fs::create_dir(&root).unwrap();
        let project = Self { root, outer };
        fs::create_dir(project.beside("bin")).unwrap();
        std::os::unix::fs::symlink(php(), project.beside("bin/php")).unwrap();
        std::os::unix::fs::symlink(phpunit(), project.beside("bin/phpunit")).unwrap();
        fs::create_dir_all(project.key_file().with_file_name("")).unwrap();
        fs::write(project.key_file(), KEY.reveal() + "\n").unwrap();
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    /// The same project, for a user who has no key yet.
    pub fn without_key(self) -> Self {
        fs::remove_dir_all(self.beside("config")).unwrap();
        self
    }

    /// Where commands that run in the project keep their private keys.
    pub fn key_file(&self) -> PathBuf {
        self.beside("config/asis/keys.txt")
    }

    pub fn keyring(&self) -> Keyring {
        let text = fs::read_to_string(self.key_file()).unwrap_or_default();
        Keyring(text.lines().filter_map(|line| line.parse().ok()).collect())
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    /// A path outside the project that is removed with it.
    pub fn beside(&self, path: &str) -> PathBuf {
        self.outer.path().join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), contents).unwrap();
    }

    /// Writes an executable shell script.
    pub fn script(&self, path: &str, body: &str) {
        // Through a child: were the file open here while another test forks, it could not be run.
        let draft = format!("{path}.draft");
        self.write(&draft, format!("#!/bin/sh\n{body}\n"));
        assert!(self.command("cp").args([&draft, path]).status().unwrap().success());
        fs::remove_file(self.path(&draft)).unwrap();
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Writes a script that describes itself as this version of PHP.
    pub fn fake_php(&self, path: &str, version: &str, thread_safety: &str) {
        let info = format!("PHP Version => {version}\nThread Safety => {thread_safety}");
        self.script(path, &format!("echo '{info}'"));
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// Any program, to be run in the root.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let path = format!("{}:{}", self.beside("bin").display(), std::env::var("PATH").unwrap());
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("extensions");
        let mut command = Command::new(program);
        // A script's copy holds its environment, in which this machine may have secrets.
        let inherited = ["HOME", "CC", "TMPDIR", "LD_LIBRARY_PATH", "PHP_INI_SCAN_DIR"];
        command.env_clear().envs(inherited.iter().flat_map(|it| Some((it, std::env::var_os(it)?))));
        command.current_dir(&self.root).env("PATH", path).env("ASIS_CACHE_DIR", cache);
        command.env("XDG_CONFIG_HOME", self.beside("config"));
        command
    }

    pub fn asis(&self, arguments: &[&str]) -> assert_cmd::Command {
        let mut command = assert_cmd::Command::from_std(self.command(env!("CARGO_BIN_EXE_asis")));
        command.args(arguments).timeout(TIMEOUT);
        command
    }

    /// Records `php run.php`, which must succeed.
    pub fn record(&self) -> Assert {
        self.asis(&["record", "--", "php", "run.php"]).assert().success()
    }

    /// The same for the code in `src` alone, so that the run of the script is no observation.
    pub fn record_sources(&self) -> Assert {
        self.asis(&["record", "--include", "src", "--", "php", "run.php"]).assert().success()
    }

    /// Starts asis, for a test that talks to it while it runs.
    pub fn start(&self, arguments: &[&str]) -> Running {
        Running::start(self.command(env!("CARGO_BIN_EXE_asis")).args(arguments))
    }

    /// Oldest first.
    pub fn recordings(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.path(".asis/recordings")).into_iter().flatten();
        let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths
    }

    pub fn records(&self) -> Vec<Record> {
        self.recordings().iter().flat_map(|path| self.records_in(path)).collect()
    }

    pub fn records_in(&self, recording: &Path) -> Vec<Record> {
        Reader::open(recording, &self.keyring()).unwrap().map(Result::unwrap).collect()
    }

    /// The recorded calls of one function.
    pub fn calls(&self, name: &str) -> Vec<Call> {
        let calls = self.records().into_iter().filter_map(|record| match record {
            Record::Call(call) if call.function.name == name.as_bytes() => Some(call),
            _ => None,
        });
        calls.collect()
    }

    /// What `asis list --json` prints.
    pub fn list(&self) -> Value {
        self.asis(&["list", "--json"]).assert().success().json()
    }

    /// The names of the recorded functions, sorted.
    pub fn functions(&self) -> Vec<String> {
        let name = |function: &Value| function["name"].as_str().unwrap().to_owned();
        self.list()["functions"].as_array().unwrap().iter().map(name).collect()
    }
}

/// Readers of what a command printed.
pub trait Printed: Sized {
    fn out(&self) -> String;
    fn err(&self) -> String;

    fn json(&self) -> Value {
        serde_json::from_str(&self.out()).unwrap_or_else(|error| panic!("{error}: {}", self.out()))
    }

    /// Asserts that stdout contains `part`.
    #[track_caller]
    fn prints(self, part: &str) -> Self {
        assert!(self.out().contains(part), "no {part:?} in stdout:\n{}{}", self.out(), self.err());
        self
    }

    /// Asserts that stderr contains `part`.
    #[track_caller]
    fn says(self, part: &str) -> Self {
        assert!(self.err().contains(part), "no {part:?} in stderr:\n{}", self.err());
        self
    }
}

impl Printed for Assert {
    fn out(&self) -> String {
        String::from_utf8_lossy(&self.get_output().stdout).into_owned()
    }

    fn err(&self) -> String {
        String::from_utf8_lossy(&self.get_output().stderr).into_owned()
    }
}

/// A command with pipes and a process group of its own, which is killed if the test fails.
pub struct Running {
    child: Option<Child>,
    stdout: BufReader<ChildStdout>,
    pub pid: nix::unistd::Pid,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.process_group(0).spawn().unwrap();
        let pid = nix::unistd::Pid::from_raw(child.id().cast_signed());
        Self { stdout: BufReader::new(child.stdout.take().unwrap()), child: Some(child), pid }
    }

    /// Reads stdout up to a line that contains `part`.
    pub fn wait_for(&mut self, part: &str) {
        let mut lines = (&mut self.stdout).lines();
        assert!(
            lines.any(|line| line.unwrap().contains(part)),
            "it ended before printing {part:?}"
        );
    }

    pub fn send(&mut self, input: &str) {
        let stdin = self.child.as_mut().and_then(|child| child.stdin.as_mut());
        stdin.unwrap().write_all(input.as_bytes()).unwrap();
    }

    pub fn signal(&self, signal: nix::sys::signal::Signal) {
        nix::sys::signal::kill(self.pid, signal).unwrap();
    }

    /// Waits for the end with stdin still open. Its stdout is what has not been read.
    pub fn finish(mut self) -> Assert {
        let child = self.child.as_mut().unwrap();
        wait_until("the command ends", || child.try_wait().unwrap().is_some());
        let output = self.child.take().unwrap().wait_with_output().unwrap();
        let stdout = std::io::read_to_string(&mut self.stdout).unwrap().into_bytes();
        Assert::new(Output { stdout, ..output })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take() {
            let _ = nix::sys::signal::killpg(self.pid, nix::sys::signal::SIGKILL);
            let _ = child.wait();
        }
    }
}

pub fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    let deadline = Instant::now() + TIMEOUT;
    while !is_done() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
