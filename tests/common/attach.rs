//! A running `asis attach`.

use super::{Project, wait_until};
use asis_tracer::model::Call;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use std::io::{BufRead, BufReader, read_to_string};
use std::path::PathBuf;
use std::process::{Child, ChildStderr, Command, Stdio};

pub const ASIS: &str = env!("CARGO_BIN_EXE_asis");

/// Killed on drop.
pub struct Tracer {
    child: Child,
    stderr: BufReader<ChildStderr>,
    pub first_line: String,
}

/// How a tracer ended.
pub struct Left {
    pub code: Option<i32>,
    pub said: String,
    pub summary: Value,
}

impl Left {
    /// The kinds of loss with their counts.
    pub fn losses(&self) -> Vec<(&str, u64)> {
        let losses = self.summary["losses"].as_array().expect(&self.said).iter();
        losses.map(|it| (it["kind"].as_str().unwrap(), it["count"].as_u64().unwrap())).collect()
    }
}

impl Project {
    /// `program` behind `wrapper`, which is a command such as `setpriv …` or is empty.
    pub fn wrapped(&self, wrapper: &[&str], program: &str) -> Command {
        let line = [wrapper, &[program]].concat();
        let mut command = self.command(line[0]);
        command.args(&line[1..]);
        command
    }

    /// Returns once asis says that it is recording.
    pub fn attach(&self, pid: u32, flags: &[&str]) -> Tracer {
        Tracer::start(self.command(ASIS), pid, flags)
    }
}

impl Tracer {
    pub fn start(mut asis: Command, pid: u32, flags: &[&str]) -> Self {
        asis.args(["attach", "--json", "--pid", &pid.to_string()]).args(flags);
        let mut child = asis.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let stderr = BufReader::new(child.stderr.take().unwrap());
        let mut tracer = Self { child, stderr, first_line: String::new() };
        tracer.stderr.read_line(&mut tracer.first_line).unwrap();
        assert!(tracer.first_line.starts_with("Recording "), "{}", tracer.first_line);
        tracer
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.id().cast_signed()), signal).unwrap();
    }

    /// Reads stderr up to a line that contains `part`.
    pub fn wait_for(&mut self, part: &str) {
        let mut lines = (&mut self.stderr).lines().take(10);
        assert!(lines.any(|line| line.unwrap().contains(part)), "asis did not say {part:?}");
    }

    /// Paths that lead to the rings, once it has at least one open.
    pub fn rings(&self) -> Vec<PathBuf> {
        let mut rings = Vec::new();
        wait_until("the tracer has a ring", || {
            let open = std::fs::read_dir(format!("/proc/{}/fd", self.child.id())).unwrap();
            rings = open.flatten().map(|entry| entry.path()).collect();
            rings
                .retain(|it| it.read_link().is_ok_and(|to| to.to_string_lossy().contains(".ring")));
            !rings.is_empty()
        });
        rings
    }

    /// Sends SIGTERM, after which it must end well.
    pub fn stop(self) -> Left {
        self.signal(Signal::SIGTERM);
        let left = self.finish();
        assert_eq!(left.code, Some(0), "{}", left.said);
        left
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub fn finish(mut self) -> Left {
        wait_until("the tracer ends", || self.has_ended());
        let printed = read_to_string(self.child.stdout.take().unwrap()).unwrap();
        Left {
            code: self.child.wait().unwrap().code(),
            said: read_to_string(&mut self.stderr).unwrap(),
            summary: serde_json::from_str(&printed).unwrap_or_default(),
        }
    }
}

impl Drop for Tracer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The path of the ring that a process has mapped, if any.
pub fn ring_of(pid: u32) -> Option<PathBuf> {
    let maps = std::fs::read_to_string(format!("/proc/{pid}/maps")).unwrap();
    maps.split_whitespace().find(|word| word.contains("/asis-rings-")).map(PathBuf::from)
}

/// The first arguments of a function's recorded calls, sorted. They must be integers.
pub fn numbers(project: &Project, function: &str) -> Vec<i64> {
    let first = |call: &Call| match call.given.arguments[0].value {
        asis_tracer::model::Value::Int(number) => number,
        ref other => panic!("{other:?} is no integer"),
    };
    let mut numbers = Vec::from_iter(project.calls(function).iter().map(first));
    numbers.sort();
    numbers
}
