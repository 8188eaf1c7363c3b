//! FTP, sockets, name look-ups, mail and System V's shared memory.

use crate::locked::program;
use crate::server::Server;
use crate::trial::Trial;
use std::process::Command;

#[test]
fn ftp_sockets_mail_and_shared_memory() {
    let code = r#"
        function deliver(int $port): array {
            $ftp = ftp_connect('127.0.0.1', $port);
            ftp_login($ftp, 'anonymous', ''); ftp_pasv($ftp, true);
            ftp_put($ftp, 'list.csv', 'var/list');
            ftp_fget($ftp, $copy = fopen('php://memory', 'w+'), 'list.csv');
            return [ftp_size($ftp, 'list.csv'), stream_get_contents($copy, null, 0), ftp_close($ftp)];
        }
        function greet(int $port): string {
            $socket = socket_create(AF_INET, SOCK_STREAM, SOL_TCP);
            socket_connect($socket, '127.0.0.1', $port);
            socket_read($socket, 99);
            socket_write($socket, "NOOP\r\n");
            return socket_read($socket, 3);
        }
        function chat(int $port): string { $socket = fsockopen('127.0.0.1', $port); fgets($socket); fwrite($socket, "SYST\r\n"); return fgets($socket); }
        // The resolver refuses so long a label by itself, and asks no server.
        function look_up(): array { return [gethostbyname('127.0.0.1'), checkdnsrr(str_repeat('a', 70), 'MX')]; }
        function notify(): bool { return mail('stock@example.org', 'Low stock', 'Three boxes are left.') && mb_send_mail('owner@example.org', 'Total', '750'); }
        function share(): array {
            [$memory, $block, $queue, $lock] = [shm_attach(0), shmop_open(0, 'c', 0600, 8), msg_get_queue(0), sem_get(0)];
            sem_acquire($lock); shm_put_var($memory, 1, 'tea'); shmop_write($block, 'oil', 0); msg_send($queue, 1, 'rice');
            msg_receive($queue, 1, $type, 99, $message);
            $found = [shm_get_var($memory, 1), shmop_read($block, 0, 3), $message];
            shm_remove($memory); shmop_delete($block); msg_remove_queue($queue); sem_remove($lock);
            return $found;
        }"#;
    let traffic = "mkdir('var'); file_put_contents('var/list', 'tea,2'); $port = (int) $argv[1];
        echo json_encode([deliver($port), greet($port), chat($port), look_up(), notify(), share()]);";
    let project = program(code, traffic);
    // Debian's own Python has the module.
    let mut python = Command::new("/usr/bin/python3");
    std::fs::create_dir(project.beside("remote")).unwrap();
    python.current_dir(project.beside("remote"));
    let server =
        Server::start(&mut python, &["-m", "pyftpdlib", "-w", "-i", "127.0.0.1", "-p", "{port}"]);
    Trial::of(project, Some(server)).breaks(&[
        ("deliver", "put($ftp, 'list.csv'", "put($ftp, 'other.csv'"),
        ("greet", "NOOP", "HELP"),
        ("chat", "SYST", "FEAT"),
        ("look_up", "MX", "A"),
        ("notify", "Three", "Two"),
        ("share", "rice", "salt"),
    ]);
}
