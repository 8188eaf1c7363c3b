//! Recordings made against a real MariaDB and a real HTTP server replay after both have stopped.

use crate::common::{Project, Running, wait_until};
use crate::locked::{Locked, program};
use nix::sys::signal::Signal;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::net::UnixStream;
use std::process::Command;

/// A server that is stopped when this is dropped.
struct Server(Option<Running>);

impl Drop for Server {
    fn drop(&mut self) {
        let running = self.0.take().unwrap();
        running.signal(Signal::SIGTERM);
        running.finish();
    }
}

/// PHP's built-in web server, on loopback.
pub struct Web {
    port: u16,
    _server: Server,
}

impl Web {
    fn start(mut php: Command, router: &[&str]) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        php.args(["-d", "display_errors=0", "-q", "-S", &format!("127.0.0.1:{port}")]).args(router);
        let server = Server(Some(Running::start(&mut php)));
        wait_until("the web server", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        Self { port, _server: server }
    }

    pub fn recorded(project: &Project) -> Self {
        Self::recorded_with(project, &[], &[])
    }

    /// With PHP's own `options`, and perhaps a router script.
    pub fn recorded_with(project: &Project, options: &[&str], router: &[&str]) -> Self {
        let mut asis = project.command(env!("CARGO_BIN_EXE_asis"));
        asis.args(["record", "--", "php"]).args(options).env("SHOP_REGION", "north");
        Self::start(asis, router)
    }

    /// The whole response.
    pub fn get(&self, path: &str, cookie: &str) -> String {
        self.get_with(path, &format!("Cookie: {cookie}"))
    }

    pub fn get_with(&self, path: &str, header: &str) -> String {
        let (mut stream, mut response) =
            (TcpStream::connect(("127.0.0.1", self.port)).unwrap(), Vec::new());
        stream.write_all(format!("GET {path} HTTP/1.0\r\n{header}\r\n\r\n").as_bytes()).unwrap();
        stream.read_to_end(&mut response).unwrap();
        String::from_utf8_lossy(&response).into()
    }
}

/// Listens on a socket beside the project alone.
fn mariadb(project: &Project) -> (Server, String) {
    let (data, socket) = (project.beside("data"), project.beside("db.sock"));
    std::fs::create_dir(&data).unwrap();
    let mut command = project.command("/usr/sbin/mariadbd");
    command.args([
        "--no-defaults",
        "--user=root",
        "--skip-networking",
        "--skip-grant-tables",
        "--skip-innodb",
    ]);
    command.args(["--default-storage-engine=MyISAM", "--log-error=error.log"]);
    command.arg("--datadir").arg(data).arg("--socket").arg(&socket);
    let server = Server(Some(Running::start(&mut command)));
    wait_until("MariaDB", || UnixStream::connect(&socket).is_ok());
    (server, socket.display().to_string())
}

fn lock(project: Project) -> Locked {
    std::fs::remove_file(project.path("run.php")).unwrap();
    Locked::generate(project).with_extension().locks_all()
}

#[test]
fn mysqli_and_pdo_replay_after_mariadb_has_stopped() {
    let code = r#"
        function connect(string $socket): mysqli { return new mysqli('localhost', 'root', '', '', 0, $socket); }
        function add(mysqli $db, string $name): array {
            $insert = $db->prepare('INSERT INTO people (name) VALUES (?)');
            $insert->bind_param('s', $bound);
            $bound = ucfirst($name);
            $insert->execute();
            return [$db->insert_id, $insert->affected_rows];
        }
        function names(mysqli $db): array {
            $result = mysqli_query($db, 'SELECT name FROM people ORDER BY id');
            $names = [$result->num_rows];
            foreach ($result as $row) { $names[] = $row['name']; }
            return $names;
        }
        function first(mysqli $db): string {
            $query = $db->prepare('SELECT name FROM people LIMIT 1');
            $query->execute(); $query->bind_result($name); $query->fetch();
            return $name;
        }
        function wrong(mysqli $db): array {
            try { $db->query('SELECT * FROM nobody'); } catch (mysqli_sql_exception $e) { return [$e->getCode(), $e->getSqlState(), $db->errno]; }
        }
        function purge(string $socket): array {
            $pdo = new PDO("mysql:unix_socket=$socket;dbname=shop", 'root');
            $people = $pdo->query('SELECT * FROM people')->fetchAll(PDO::FETCH_OBJ);
            return [$people, $pdo->exec('DELETE FROM people WHERE id > 1')];
        }"#;
    let traffic =
        "$db = connect($argv[1]); $db->query('CREATE DATABASE shop'); $db->select_db('shop');
        $db->query('CREATE TABLE people (id INT PRIMARY KEY AUTO_INCREMENT, name TEXT)');
        add($db, 'ann'); add($db, 'bo'); names($db); first($db); wrong($db); purge($argv[1]);";
    let project = program(code, traffic);
    let (server, socket) = mariadb(&project);
    project.asis(&["record", "--", "php", "run.php", &socket]).assert().success();
    drop(server);
    let locked = lock(project)
        .breaks("ucfirst(", "trim(")
        .breaks("id > 1", "id > 0")
        .breaks("insert_id", "errno");
    assert_eq!(locked.fixture("names")[0]["output"], serde_json::json!([2, "Ann", "Bo"]));
}

#[test]
fn curl_and_http_streams_replay_after_the_server_has_stopped() {
    let code = r#"
        function post(string $url, array $fields): array {
            $curl = curl_init($url);
            curl_setopt_array($curl, [CURLOPT_POSTFIELDS => http_build_query($fields), CURLOPT_RETURNTRANSFER => true, CURLOPT_PROXY => '']);
            return [curl_exec($curl), curl_getinfo($curl, CURLINFO_RESPONSE_CODE), curl_error($curl)];
        }
        function streamed(string $url): string {
            [$curl, $body] = [curl_init($url), ''];
            curl_setopt($curl, CURLOPT_PROXY, '');
            curl_setopt($curl, CURLOPT_WRITEFUNCTION, function ($curl, string $chunk) use (&$body): int { $body .= strrev($chunk); return strlen($chunk); });
            curl_exec($curl);
            return $body;
        }
        function put(string $url): array {
            $context = stream_context_create(['http' => ['method' => 'PUT', 'content' => 'new', 'header' => 'Content-Type: text/plain']]);
            $body = file_get_contents($url, false, $context);
            return [$body, $http_response_header[0]];
        }"#;
    let project = program(code, "post($argv[1], ['a' => 1]); streamed($argv[1]); put($argv[1]);");
    let api = "<?php http_response_code(201); echo $_SERVER['REQUEST_METHOD'], ' ', file_get_contents('php://input');";
    let remote = Project::new(&[("index.php", api)]);
    let web = Web::start(remote.command("php"), &[]);
    project
        .asis(&["record", "--", "php", "run.php", &format!("http://127.0.0.1:{}/", web.port)])
        .assert()
        .success();
    drop(web);
    let locked = lock(project)
        .breaks("http_build_query(", "json_encode(")
        .breaks("strrev(", "trim(")
        .breaks("'new'", "'old'");
    assert_eq!(locked.fixture("post")[0]["output"], serde_json::json!(["POST a=1", 201, ""]));
}
