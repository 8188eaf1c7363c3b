//! Replay touches nothing real, and one bad case costs that case alone.

use crate::common::{Printed, phpunit};
use crate::locked::{Locked, SUITE, program};
use std::io::ErrorKind;
use std::net::TcpListener;

#[test]
fn replaying_destructive_calls_connects_starts_and_writes_nothing() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let code = r#"
        function save(string $path): int { return file_put_contents($path, 'x'); }
        function careful(string $path): bool { try { return array_map('touch', [$path])[0]; } catch (Throwable) { return true; } }
        function open(string $path): bool { return (new PDO("sqlite:$path"))->exec('CREATE TABLE t (a)') === 0; }
        function run(string $path): ?string { return shell_exec("touch $path"); }
        function ping(int $port): bool { return (bool) fsockopen('127.0.0.1', $port); }
        class Log extends SplFileObject { public static function start(string $path): bool { return (new self($path, 'w'))->isWritable(); } }
        class Flusher { public function __construct(public string $path) {} public function size(): int { return 0; } public function __destruct() { touch($this->path); } }
        function wipe(string $path): bool { return unlink($path); }
        function post(): bool { return @mail('nobody@example.test', 'Hello', 'Hello'); }
        function year(): string { return (new DateTime('today'))->format('Y'); }
        function csv(array $row): string { $out = fopen('php://memory', 'w+'); fputcsv($out, $row, ',', '"', ''); rewind($out); return stream_get_contents($out); }"#;
    let traffic = format!(
        "save('var/a'); careful('var/b'); open('var/c'); run('var/d'); ping({port}); Log::start('var/e'); (new Flusher('var/f'))->size(); year(); csv([1, 'a b']); wipe('precious'); post();"
    );
    let project = program(code, &traffic);
    let var = project.path("var");
    std::fs::create_dir(&var).unwrap();
    project.write("precious", "kept");
    project
        .asis(&["record", "--", "php", "-d", "sendmail_path=/bin/true", "run.php"])
        .assert()
        .success();
    listener.accept().unwrap();
    assert_eq!(var.read_dir().unwrap().count(), 6);
    std::fs::remove_dir_all(&var).and_then(|()| std::fs::create_dir(&var)).unwrap();

    std::fs::remove_file(project.path("run.php")).unwrap();
    project.write("precious", "kept");
    let locked = Locked::generate(project);
    assert_eq!(locked.tests("Flusher::size"), 1);
    for function in
        ["save", "careful", "open", "run", "ping", "Log::start", "year", "csv", "wipe", "post"]
    {
        assert_eq!(locked.tests(function), 1, "{function}");
    }
    let (asis, log) = (env!("CARGO_BIN_EXE_asis"), locked.project.beside("strace.log"));
    let mut traced = locked.project.command(asis);
    traced.args(["exec", "--", "strace", "-f", "-qq", "-e", "trace=%file,%network,%process", "-o"]);
    traced.arg(&log).args(["php", &phpunit(), "-c", &format!("{SUITE}/phpunit.xml")]);
    traced.arg("--do-not-cache-result");
    assert_cmd::Command::from_std(traced).assert().success().prints("OK (");
    let log = std::fs::read_to_string(log).unwrap();
    let lines = |parts: &[&str]| {
        Vec::from_iter(log.lines().filter(|it| parts.iter().any(|part| it.contains(part))))
    };
    assert_eq!(lines(&[" execve("]).len(), 1, "PHP alone is started");
    let changes = [
        " connect(",
        " socket(",
        " unlink",
        " rename",
        " mkdir",
        " utime",
        "O_WRONLY",
        "O_RDWR",
        "O_CREAT",
    ];
    assert_eq!(lines(&changes), [""; 0]);
    assert_eq!(locked.project.read("precious"), "kept");
    assert_eq!(var.read_dir().unwrap().count(), 0);
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_new_outside_call_is_red_and_is_not_carried_out() {
    let code = "function rate(): int { return 20; } class Till { public function total(): int { return 5; } }";
    let locked = Locked::new(code, "rate(); (new Till())->total();");
    locked.project.write("precious", "kept");
    for statement in [
        "unlink('precious');",
        "try { unlink('precious'); } catch (Throwable) {}",
        "(new Fiber(fn () => unlink('precious')))->start();",
        "$xml = new DOMDocument(); $xml->substituteEntities = true; @$xml->loadXML('<!DOCTYPE a [<!ENTITY e SYSTEM \"../precious\">]><a>&e;</a>');",
        "ini_set('log_errors', '1'); ini_set('error_log', 'precious'); set_error_handler(null); $x = $undefined;",
    ] {
        for result in ["return 20", "return 5"] {
            locked.edited(result, &format!("{statement} {result}"), Locked::fenced).failure();
        }
    }
    let at_exit =
        "register_shutdown_function(fn () => unlink(__DIR__ . '/../precious')); function rate";
    locked.edited("function rate", at_exit, Locked::fenced).prints("OK (3 tests");
    assert_eq!(locked.project.read("precious"), "kept");
}

#[test]
fn a_crash_a_hang_or_an_exit_costs_that_case_alone() {
    let code = r#"
        function spin(int $n): int { while ($n === 2 && !function_exists('live')); return $n; }
        function hog(int $n): int { return function_exists('live') ? $n : strlen(str_repeat('x', 1 << 31)); }
        function quit(int $n): int { return function_exists('live') ? $n : exit(0); }
        function dive(int $n): int { return function_exists('live') ? $n : array_sum(array_map('dive', [$n])); }"#;
    let project = program(
        code,
        "eval('function live() {}'); spin(1); spin(2); spin(3); hog(1); quit(1); dive(1);",
    );
    project.write("asis.toml", "[generate]\ncase_timeout = \"2s\"\n");
    project.record();
    std::fs::remove_file(project.path("run.php")).unwrap();
    let locked = Locked::generate(project);
    assert_eq!((locked.tests("spin"), locked.tests("dive")), (2, 0));
    locked
        .skips("hog", "crash", "Allowed memory size")
        .skips("quit", "differs", "now exit")
        .plain()
        .success();
}
