//! A gap in the table of built-ins.

use crate::common::{Printed, Project, phpunit};
use crate::configuration;
use crate::locked::{CODE, Locked};
use std::io::ErrorKind;
use std::net::TcpListener;

/// The table lists `fnmatch()` as pure. With this in the C library's place, it is not.
const IMPURE: &str = r#"
#include <arpa/inet.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int fnmatch(const char *deed, const char *subject, int flags)
{
	struct sockaddr_in listener = {AF_INET, htons(atoi(subject)), {htonl(INADDR_LOOPBACK)}};
	return !strcmp(deed, "write") ? write(open(subject, O_WRONLY | O_CREAT, 0644), "x", 1) != 1
		: !strcmp(deed, "unlink") ? unlink(subject)
		: !strcmp(deed, "rename") ? rename(subject, "made")
		: !strcmp(deed, "mkdir") ? mkdir(subject, 0755)
		: !strcmp(deed, "run") ? system(subject)
		: !strcmp(deed, "connect") ? connect(socket(AF_INET, SOCK_STREAM, 0), (void *) &listener, sizeof listener)
		: 1;
}
"#;

#[test]
fn a_built_in_that_is_wrongly_listed_as_pure_writes_starts_and_connects_to_nothing() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port().to_string();
    let locked = Locked::rate();
    let project = &locked.project;
    project.write("../impure.c", IMPURE);
    let build = ["-shared", "-fPIC", "-o", "../impure.so", "../impure.c"];
    assert!(project.command("cc").args(build).status().unwrap().success());
    let library = project.beside("impure.so");

    let mut unfenced = project.command("php");
    let code =
        format!("exit(fnmatch('run', 'touch made') && fnmatch('connect', '{port}') ? 0 : 1);");
    assert!(unfenced.args(["-r", &code]).env("LD_PRELOAD", &library).status().unwrap().success());
    listener.accept().unwrap();
    std::fs::remove_file(project.path("made")).unwrap();

    let (phpunit, configuration) = (phpunit(), configuration());
    for (deed, subject, told) in [
        ("write", "precious", "fnmatch (the kernel refused open"),
        ("write", "made", "fnmatch (the kernel refused open"),
        ("unlink", "precious", "fnmatch (the kernel refused unlink"),
        ("rename", "precious", "fnmatch (the kernel refused rename"),
        ("mkdir", "made", "fnmatch (the kernel refused mkdir"),
        ("connect", &port, "fnmatch (the kernel refused socket"),
        ("run", "touch made", "-1"),
    ] {
        let body = format!("return fnmatch('{deed}', '{subject}') ? 20 : -1;");
        project.write(CODE, format!("<?php function rate(): int {{ {body} }}"));
        project.asis(&["check"]).env("LD_PRELOAD", &library).assert().code(1).prints(told);
        let suite = ["exec", "--", "php", &phpunit, "-c", &configuration];
        project.asis(&suite).env("LD_PRELOAD", &library).assert().code(1).prints("-1");
        locked.assert_untouched();
        assert!(!project.path("made").exists(), "{deed}");
    }
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn an_include_passes_no_gate_and_still_opens_no_socket() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let locked = Locked::rate();
    let code = format!("<?php function rate(): int {{ include '{url}'; return 20; }}");
    locked.project.write(CODE, code);
    let php = ["exec", "--", "php", "-d", "allow_url_include=1", "-d", "default_socket_timeout=1"];
    let mut suite = locked.project.asis(&php);
    suite.args([&phpunit(), "-c", &configuration()]).assert().code(1).prints("Failed to open");
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_temporary_stream_may_outgrow_memory() {
    let code = "function spill(int $size): int { $stream = fopen('php://temp/maxmemory:16', 'w+');
        fwrite($stream, str_repeat('x', $size)); rewind($stream); return strlen(stream_get_contents($stream)); }";
    let locked = Locked::new(code, "spill(1000);").with_extension().locks_all();
    assert_eq!(locked.tests("spill"), 1);
}

#[test]
fn doctor_says_whether_the_kernel_backs_the_fence() {
    let project = Project::new(&[("run.php", "<?php")]);
    project.asis(&["doctor"]).assert().success().prints("ok    fence       the kernel backs it");
    let mut refused = project.command("strace");
    refused.args([
        "-f",
        "-o",
        "/dev/null",
        "-e",
        "trace=seccomp",
        "-e",
        "inject=seccomp:error=ENOSYS",
    ]);
    refused.args([env!("CARGO_BIN_EXE_asis"), "doctor"]);
    assert_cmd::Command::from_std(refused)
        .assert()
        .success()
        .prints("warn  fence")
        .prints("does not back");
}
