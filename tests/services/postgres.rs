//! PostgreSQL, by `pg_*` and by PDO.

use crate::common::wait_until;
use crate::locked::program;
use crate::server::Server;
use crate::trial::Trial;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

const NOBODY: u32 = 65534;

/// PostgreSQL refuses to run as root.
fn tool(name: &str, data: &Path) -> Command {
    let versions = std::fs::read_dir("/usr/lib/postgresql").expect("run `scripts/setup test`");
    let found = versions.map(|it| it.unwrap().path().join("bin").join(name));
    let mut command = Command::new(found.filter(|it| it.exists()).max().expect(name));
    if nix::unistd::geteuid().is_root() {
        std::os::unix::fs::chown(data, Some(NOBODY), Some(NOBODY)).unwrap();
        command.uid(NOBODY).gid(NOBODY);
    }
    command.current_dir(data).env_clear().env("PGDATA", data);
    command
}

pub fn postgres(data: &Path) -> Server {
    let made =
        tool("initdb", data).args(["--no-sync", "-A", "trust", "-U", "shop"]).output().unwrap();
    assert!(made.status.success(), "{made:?}");
    let words = ["-h", "127.0.0.1", "-p", "{port}", "-k", "", "-F"];
    let server = Server::start(&mut tool("postgres", data), &words);
    let mut ask = tool("pg_isready", data);
    ask.args(["-q", "-h", "127.0.0.1", "-U", "shop", "-p", &server.port.to_string()]);
    wait_until("PostgreSQL is ready", || ask.status().unwrap().success());
    server
}

#[test]
fn postgresql() {
    let code = r#"
        class Person { public $name; }
        class Shop {
            public function __construct(private PgSql\Connection $db, private PDO $pdo) {}
            public function gross(int $net): int { return $net * 2; }
        }
        function connect(int $port): PgSql\Connection { return pg_connect("host=127.0.0.1 port=$port user=shop dbname=postgres"); }
        function add(PgSql\Connection $db, string $name): int {
            return (int) pg_fetch_result(pg_query_params($db, 'INSERT INTO people (name) VALUES ($1) RETURNING id', [ucfirst($name)]), 0, 'id');
        }
        function names(PgSql\Connection $db): array {
            pg_prepare($db, 'names', 'SELECT name FROM people WHERE id > $1 ORDER BY id');
            $result = pg_execute($db, 'names', [0]);
            for ($names = [pg_num_rows($result), pg_field_name($result, 0)]; $row = pg_fetch_assoc($result);) { $names[] = $row['name']; }
            pg_result_seek($result, 1);
            $names[] = pg_fetch_object($result, null, Person::class);
            pg_free_result($result);
            return $names;
        }
        function wrong(PgSql\Connection $db): array { return [@pg_query($db, 'SELECT * FROM nobody'), pg_last_error($db)]; }
        function import(PgSql\Connection $db): array {
            pg_copy_from($db, 'people', ["7\tCy\t\\N\n"]);
            return pg_fetch_all(pg_query($db, 'SELECT id FROM people WHERE name = ' . pg_escape_literal($db, 'Cy')));
        }
        function attach(PgSql\Connection $db): string {
            pg_query($db, 'BEGIN');
            $file = pg_lo_open($db, pg_lo_create($db), 'w+');
            pg_lo_write($file, 'scan'); pg_lo_seek($file, 0, PGSQL_SEEK_SET);
            return pg_lo_read($file) . pg_result_status(pg_query($db, 'COMMIT'), PGSQL_STATUS_STRING);
        }
        function open(int $port): PDO { return new PDO("pgsql:host=127.0.0.1;port=$port;dbname=postgres", 'shop'); }
        function enrol(PDO $pdo, string $name): string {
            $pdo->beginTransaction();
            $insert = $pdo->prepare('INSERT INTO people (name, photo) VALUES (:name, :photo)');
            $insert->bindValue('name', trim($name)); $insert->bindValue('photo', "\x89PNG", PDO::PARAM_LOB);
            $insert->execute();
            $pdo->commit();
            return $pdo->lastInsertId('people_id_seq');
        }
        function people(PDO $pdo): array { return $pdo->query('SELECT name FROM people ORDER BY id')->fetchAll(PDO::FETCH_CLASS, Person::class); }
        function photo(PDO $pdo): string { return bin2hex(stream_get_contents($pdo->query('SELECT photo FROM people WHERE photo IS NOT NULL')->fetchColumn())); }
        function bulk(PDO $pdo): array { $pdo->pgsqlCopyFromArray('people', ["9\tEd\t\\N\n"]); return $pdo->pgsqlCopyToArray('people'); }
        function twice(PDO $pdo): string { try { $pdo->exec('INSERT INTO people (id) VALUES (1)'); } catch (PDOException $e) { return $e->getCode(); } }"#;
    let traffic = "[$db, $pdo] = [connect((int) $argv[1]), open((int) $argv[1])];
        pg_query($db, 'CREATE TABLE people (id SERIAL PRIMARY KEY, name TEXT, photo BYTEA)');
        echo json_encode([(new Shop($db, $pdo))->gross(4), add($db, 'ann'), add($db, 'bo'), names($db), wrong($db), import($db),
            attach($db), enrol($pdo, ' Di'), people($pdo), photo($pdo), bulk($pdo), twice($pdo)]);";
    let data = tempfile::tempdir().unwrap();
    Trial::of(program(code, traffic), Some(postgres(data.path())))
        .keeps(&[("names", "pg_free_result($result);", "")])
        .breaks(&[
            ("gross", "2", "3"),
            ("add", "ucfirst", "trim"),
            ("names", "$result, 1", "$result, 0"),
            ("wrong", "nobody", "people"),
            ("import", "7", "8"),
            ("attach", "scan", "scam"),
            ("enrol", "PNG", "GIF"),
            ("people", "BY id", "BY name"),
            ("photo", "bin2hex", "base64_encode"),
            ("bulk", "Ed", "Al"),
            ("twice", "(1)", "(2)"),
        ]);
}
