//! A real FPM with a small site. `ASIS_TEST_FPM` chooses the binary.

use super::{Printed, Project, program, wait_until};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Stdio};

const INDEX: &str = r#"<?php
function square(int $n): int { return $n * $n; }
function weigh(string $load): int { return strlen($load); }
parse_str($_SERVER['QUERY_STRING'], $query);
for ($i = 0; $i < ($query['loads'] ?? 0); $i++) {
    weigh(random_bytes(20000));
}
echo square((int) $query['n']), ' ', getmypid();
"#;

pub fn is_root() -> bool {
    fs::metadata("/proc/self").unwrap().uid() == 0
}

fn binary() -> String {
    let debians = ["8.5", "8.4", "8.3", "8.2"].map(|version| format!("/usr/sbin/php-fpm{version}"));
    let found = debians.iter().find(|path| fs::exists(path).unwrap());
    program("ASIS_TEST_FPM", found.map_or("php-fpm", |path| path))
}

pub struct Options<'a> {
    pub workers: usize,
    /// More lines for each of the pools `www` and `other`.
    pub pool: &'a str,
    pub is_daemon: bool,
    pub has_extension: bool,
    /// A command that goes before FPM's, and ends by executing it.
    pub wrapper: &'a [&'a str],
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self { workers: 1, pool: "", is_daemon: false, has_extension: true, wrapper: &[] }
    }
}

/// Under root its workers run as `nobody`, and so are not dumpable. Stopped on drop.
pub struct Fpm {
    pub project: Project,
    child: Child,
}

impl Fpm {
    pub fn start(options: Options) -> Self {
        let Options { workers, pool, is_daemon, has_extension, wrapper } = options;
        let project = Project::new(&[("index.php", INDEX)]);
        let run = project.beside("run");
        fs::create_dir(&run).unwrap();
        fs::set_permissions(&run, std::os::unix::fs::PermissionsExt::from_mode(0o777)).unwrap();
        let run = run.display();
        let mut conf = format!(
            "[global]\npid={run}/pid\nerror_log={run}/log\nprocess_control_timeout=60\n\
             daemonize={is_daemon}\n"
        );
        for (name, workers) in [("www", workers), ("other", 1)] {
            conf += &format!(
                "[{name}]\nlisten={run}/{name}\nuser=nobody\npm=static\npm.max_children={workers}\n\
                 {pool}\n"
            );
        }
        let mut ini = "zend_extension=opcache\nopcache.file_update_protection=0\n".to_owned();
        if has_extension {
            let built = project.asis(&["ext", "path", "--php", &binary()]).assert().success().out();
            // Another user may not be able to enter the cache.
            fs::copy(built.trim(), project.beside("asis.so")).unwrap();
            ini += &format!("extension={}\n", project.beside("asis.so").display());
        }
        fs::write(project.beside("fpm.conf"), conf).unwrap();
        fs::write(project.beside("php.ini"), ini).unwrap();
        let mut command = project.wrapped(wrapper, &binary());
        command.args(["-n", "-c"]).arg(project.beside("php.ini"));
        command.arg("-y").arg(project.beside("fpm.conf")).stdout(Stdio::null());
        let mut fpm = Self { child: command.stderr(Stdio::null()).spawn().unwrap(), project };
        wait_until("FPM is ready", || {
            let has_failed = fpm.child.try_wait().unwrap().is_some_and(|it| !it.success());
            assert!(!has_failed, "FPM did not start: {}", fpm.log());
            fpm.starts() == 1
        });
        fpm
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.project.beside("run/log")).unwrap_or_default()
    }

    fn starts(&self) -> usize {
        self.log().matches("ready to handle connections").count()
    }

    /// The master's, as this process sees it.
    pub fn pid(&self) -> u32 {
        let written = fs::read_to_string(self.project.beside("run/pid")).unwrap_or_default();
        match written.trim().parse() {
            Ok(1) => {
                let children = format!("/proc/{0}/task/{0}/children", self.child.id());
                fs::read_to_string(children).unwrap().trim().parse().unwrap()
            }
            other => other.unwrap_or(self.child.id()),
        }
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.pid().cast_signed()), signal).unwrap();
    }

    pub fn reload(&self) {
        let earlier = self.starts();
        self.signal(Signal::SIGUSR2);
        wait_until("FPM has reloaded", || self.starts() > earlier);
    }

    pub fn control_file(&self) -> PathBuf {
        let maps = fs::read_to_string(format!("/proc/{}/maps", self.pid())).unwrap();
        maps.split_whitespace().find(|word| word.contains("/asis-control-")).unwrap().into()
    }

    /// Sends one FastCGI request, whose response is still to be read.
    pub fn send(&self, pool: &str, query: &str) -> UnixStream {
        const BEGIN: u8 = 1;
        const PARAMETERS: u8 = 4;
        const STDIN: u8 = 5;
        let script = self.project.path("index.php").display().to_string();
        let pairs =
            [("SCRIPT_FILENAME", &*script), ("REQUEST_METHOD", "GET"), ("QUERY_STRING", query)];
        let pairs = pairs.map(|(name, value)| {
            [&[name.len() as u8, value.len() as u8], name.as_bytes(), value.as_bytes()].concat()
        });
        let records: [(u8, &[u8]); 4] = [
            (BEGIN, &[0, 1, 0, 0, 0, 0, 0, 0]),
            (PARAMETERS, &pairs.concat()),
            (PARAMETERS, &[]),
            (STDIN, &[]),
        ];
        let bytes = records
            .map(|(kind, body)| [&[1, kind, 0, 1, 0, body.len() as u8, 0, 0], body].concat());
        let mut socket = UnixStream::connect(self.project.beside("run").join(pool)).unwrap();
        socket.write_all(&bytes.concat()).unwrap();
        socket
    }

    /// Asks for the square of `n`, asserts the whole body and returns the worker's pid.
    pub fn ask(&self, pool: &str, n: u64, loads: usize) -> u32 {
        let mut response = Vec::new();
        self.send(pool, &format!("n={n}&loads={loads}")).read_to_end(&mut response).unwrap();
        let length = usize::from(u16::from_be_bytes([response[4], response[5]]));
        let page = String::from_utf8_lossy(&response[8..][..length]);
        let body = page.split_once("\r\n\r\n").map(|parts| parts.1);
        let pid = body.and_then(|body| body.strip_prefix(&format!("{} ", n * n))?.parse().ok());
        pid.unwrap_or_else(|| panic!("a wrong response: {page}\n{}", self.log()))
    }

    pub fn get(&self, n: u64) -> u32 {
        self.ask("www", n, 0)
    }

    /// The arguments of the recorded calls of `square`, sorted.
    pub fn recorded(&self) -> Vec<i64> {
        super::attach::numbers(&self.project, "square")
    }
}

impl Drop for Fpm {
    fn drop(&mut self) {
        // A daemon that has ended has removed its pid file.
        if self.project.beside("run/pid").exists() || matches!(self.child.try_wait(), Ok(None)) {
            let _ = kill(Pid::from_raw(self.pid().cast_signed()), Signal::SIGTERM);
        }
        let _ = self.child.wait();
    }
}
