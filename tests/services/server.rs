//! A real server on loopback, which is stopped when it is dropped.

use crate::common::{Project, Running, wait_until};
use nix::sys::signal::Signal;
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;

pub struct Server {
    pub port: u16,
    running: Option<Running>,
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// A program that may lie outside a user's `PATH`.
pub fn installed(program: &str) -> Command {
    let path = format!("{}:/usr/sbin", std::env::var("PATH").unwrap());
    let found = which::which_in(program, Some(path), Path::new("/"));
    Command::new(found.unwrap_or_else(|_| panic!("no {program}: run `scripts/setup test`")))
}

impl Server {
    /// `{port}` in the words stands for its port.
    pub fn start(command: &mut Command, words: &[&str]) -> Self {
        let port = free_port();
        command.args(words.iter().map(|it| it.replace("{port}", &port.to_string())));
        let server = Self { port, running: Some(Running::start(command)) };
        wait_until(&format!("{command:?} listens"), || {
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        server
    }

    /// PHP's own, with a folder beside the project that holds this `index.php`.
    pub fn web(project: &Project, script: &str) -> Self {
        let folder = project.beside("remote");
        std::fs::create_dir(&folder).unwrap();
        std::fs::write(folder.join("index.php"), script).unwrap();
        Self::start(project.command("php").current_dir(folder), &["-q", "-S", "127.0.0.1:{port}"])
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let running = self.running.take().unwrap();
        // PostgreSQL waits for its clients on SIGTERM, and a shell's background job inherits SIGINT as ignored.
        running.signal(Signal::SIGINT);
        running.signal(Signal::SIGTERM);
        running.finish();
    }
}
