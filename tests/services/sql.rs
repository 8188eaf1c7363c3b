//! What may change about queries, and what may not, for each driver.

use crate::locked::program;
use crate::postgres::postgres;
use crate::server::Server;
use crate::trial::Trial;
use std::process::Command;

const SCHEMA: &str = r#"['CREATE TABLE people (id INT, name TEXT)', "INSERT INTO people VALUES (1, 'Ann'), (2, 'Bo'), (3, 'Cy')"]"#;

#[test]
fn pdo_and_sqlite3() {
    let code = r#"
        function spelt(PDO $db): array {
            $db->exec("UPDATE people SET name='Ann' WHERE id=1");
            $query = $db->prepare('SELECT name FROM people WHERE id>?');
            $query->execute([1]);
            return [$query->fetchAll(), $db->query('SELECT COUNT(*) FROM people')->fetchColumn()];
        }
        function named(PDO $db): array { return $db->query('SELECT COUNT(*) FROM people')->fetch(PDO::FETCH_ASSOC); }
        function person(PDO $db, int $id): array {
            $query = $db->prepare('SELECT name FROM people WHERE id = :id');
            $query->bindValue('id', $id); $query->execute();
            return $query->fetch(PDO::FETCH_ASSOC);
        }
        function swapped(PDO $db): array {
            $a = person($db, 1); $b = person($db, 2); $c = $db->query('SELECT id FROM people WHERE name <> ' . $db->quote('Bo'))->fetchAll();
            $db->exec('DELETE FROM people WHERE id = 9');
            return [$a, $b, $c];
        }
        function hoisted(PDO $db): array {
            foreach ($db->query('SELECT id FROM people') as [$id]) {
                $query = $db->prepare('SELECT name FROM people WHERE id = ?');
                $query->execute([min($id, 2)]); $names[] = $query->fetchColumn(); $query->closeCursor();
            }
            return $names;
        }
        function across(PDO $db): array { $a = person($db, 3); $db->exec("UPDATE people SET name = 'Di' WHERE id = 3"); return $a; }
        function once(PDO $db): array { return person($db, 1); }
        function drawn(PDO $db): int { $db->query('SELECT random()'); return 1; }
        function mode(PDO $db): array {
            $query = $db->query('SELECT id FROM people WHERE id = 1'); $query->setFetchMode(PDO::FETCH_NUM);
            return $query->fetch();
        }
        function again(PDO $db): array {
            $query = $db->prepare('SELECT name FROM people WHERE id >= ?'); $query->execute([1]); $first = $query->fetchColumn();
            $query->execute([3]);
            return [$first, $query->fetchColumn()];
        }
        function lite(SQLite3 $db): array {
            $query = $db->prepare('SELECT name FROM people WHERE id = ?');
            foreach ([1, 2] as $id) { $query->bindValue(1, $id); $names[$id] = $query->execute()->fetchArray(); $query->reset(); }
            ksort($names);
            return [$names, $db->querySingle('SELECT max(id) FROM people')];
        }"#;
    let traffic = format!(
        "[$db, $lite] = [new PDO('sqlite::memory:'), new SQLite3(':memory:')];
        foreach ({SCHEMA} as $sql) {{ $db->exec($sql); $lite->exec($sql); }}
        echo json_encode([spelt($db), named($db), swapped($db), hoisted($db), across($db), once($db), drawn($db), mode($db), again($db), lite($lite)]);"
    );
    Trial::of(program(code, &traffic), None)
        .keeps(&[
            ("spelt", "UPDATE people SET name='Ann'", "update people /* one */ set name = 'Ann'"),
            ("spelt", "SELECT name FROM people WHERE", "select name -- all\n from people where"),
            ("spelt", "SELECT COUNT(*)", "select count( * )"),
            ("swapped", "$a = person($db, 1); $b = person($db, 2);", ""),
            ("swapped", "$db->exec(", "$b = person($db, 2); $a = person($db, 1); $db->exec("),
            (
                "hoisted",
                "$query = $db",
                "if ($id > 2) { $names[] = $names[1]; continue; } $query ??= $db",
            ),
            ("lite", "[1, 2]", "[2, 1]"),
            (
                "lite",
                "$query = $db",
                "$most = $db->querySingle('select MAX(id) from people'); $query = $db",
            ),
            ("lite", "$names, $db->querySingle('SELECT max(id) FROM people')", "$names, $most"),
        ])
        .breaks(&[
            ("spelt", "'Ann'", "'Ann '"),
            ("named", "COUNT", "count"),
            (
                "swapped",
                "$a = person($db, 1); $b = person($db, 2);",
                "$a = person($db, 2); $b = person($db, 1);",
            ),
            ("hoisted", "min($id, 2)", "$id"),
            ("across", "$a = person($db, 3);", ""),
            ("across", "return $a;", "return person($db, 3);"),
            ("once", "return", "person($db, 1); return"),
            ("drawn", "$db->query('SELECT random()');", ""),
            ("again", "$query->execute([3]);", ""),
            ("mode", "$query->setFetchMode(PDO::FETCH_NUM);", ""),
            ("lite", "$query->bindValue(1, $id);", "$query->bindValue(1, 1);"),
        ]);
}

#[test]
fn mysqli() {
    let code = r#"
        function rows(mysqli $db, string $sql): array {
            $result = mysqli_query($db, $sql);
            for ($rows = [$db->errno, $db->affected_rows, $result->num_rows]; $row = $result->fetch_assoc();) { $rows[] = $row; }
            $result->free();
            return $rows;
        }
        function swapped(mysqli $db): array {
            $a = rows($db, 'SELECT id FROM people');
            $b = rows($db, "SELECT id FROM people WHERE name = '" . $db->real_escape_string('Bo') . "'");
            return [$a, $b];
        }
        function bound(mysqli $db): array {
            $query = $db->prepare('SELECT name FROM people WHERE id = ?');
            $query->bind_param('i', $id); $query->bind_result($name);
            foreach ([1, 1, 2] as $id) { $query->execute(); $query->store_result(); $query->fetch(); $names[$id] = $name; }
            ksort($names);
            return $names;
        }
        function locked(mysqli $db): int { $db->query('SELECT id FROM people FOR UPDATE'); return 1; }
        function found(mysqli $db): array {
            $db->query('SELECT 1'); $db->query('SELECT name FROM people');
            return $db->query('SELECT FOUND_ROWS()')->fetch_row();
        }
        function inserted(mysqli $db): int {
            $db->query('INSERT INTO orders VALUES ()'); $id = $db->insert_id; $db->query('SELECT 2');
            return $id;
        }
        function busy(mysqli $db): array {
            $query = $db->prepare('SELECT id FROM people'); $query->execute(); $rows = $query->get_result(); $db->query('SELECT 3');
            return $rows->fetch_all();
        }"#;
    let traffic = format!(
        "$db = new mysqli('127.0.0.1', 'root', '', '', (int) $argv[1]); $db->query('CREATE DATABASE shop'); $db->select_db('shop');
        foreach ([...{SCHEMA}, 'CREATE TABLE orders (id INT PRIMARY KEY AUTO_INCREMENT)'] as $sql) {{ $db->query($sql); }}
        echo json_encode([swapped($db), bound($db), locked($db), found($db), inserted($db), busy($db)]);"
    );
    let data = tempfile::tempdir().unwrap();
    let mut command = Command::new("/usr/sbin/mariadbd");
    command.args(["--no-defaults", "--user=root", "--skip-grant-tables", "--skip-innodb"]);
    command.args(["--default-storage-engine=MyISAM", "--log-error=error.log", "--socket=db.sock"]);
    // Without this, it ignores the signal that ends a server here.
    command.arg("--gdb");
    command.arg("--datadir").arg(data.path());
    let server = Server::start(&mut command, &["--bind-address=127.0.0.1", "--port={port}"]);
    Trial::of(program(code, &traffic), Some(server))
        .keeps(&[
            ("swapped", "$a = rows($db, 'SELECT id FROM people');", ""),
            ("swapped", "[$a,", "[rows($db, 'select id from people # all'),"),
            ("bound", "[1, 1, 2]", "[2, 1]"),
            ("locked", "FOR UPDATE", "for  update"),
            ("busy", "$db->query('SELECT 3');", ""),
        ])
        .breaks(&[
            ("bound", "[1, 1, 2]", "[1, 3]"),
            ("locked", "$db->query('SELECT id FROM people FOR UPDATE');", ""),
            ("found", "$db->query('SELECT 1');", ""),
            ("found", "return", "$db->query('SELECT 1'); return"),
            (
                "inserted",
                "$id = $db->insert_id; $db->query('SELECT 2');",
                "$db->query('SELECT 2'); $id = $db->insert_id;",
            ),
            (
                "busy",
                "$rows = $query->get_result(); $db->query('SELECT 3');",
                "$db->query('SELECT 3'); $rows = $query->get_result();",
            ),
        ]);
}

#[test]
fn pgsql() {
    let code = r#"
        function swapped(PgSql\Connection $db): array {
            $a = pg_fetch_all(pg_query_params($db, 'SELECT name FROM people WHERE id = $1', [1]));
            pg_prepare($db, 'one', 'SELECT id FROM people WHERE name = $1');
            return [pg_fetch_assoc(pg_execute($db, 'one', ['Bo'])), $a];
        }
        function unprepared(PgSql\Connection $db): array {
            pg_prepare($db, 'two', 'SELECT 2');
            return pg_fetch_row(pg_execute($db, 'two', []));
        }
        function numbered(PgSql\Connection $db): int { pg_query($db, "SELECT nextval('numbers')"); return 1; }"#;
    let traffic = format!(
        "$db = pg_connect(\"host=127.0.0.1 port=$argv[1] user=shop dbname=postgres\");
        foreach ([...{SCHEMA}, 'CREATE SEQUENCE numbers'] as $sql) {{ pg_query($db, $sql); }}
        echo json_encode([swapped($db), unprepared($db), numbered($db)]);"
    );
    let data = tempfile::tempdir().unwrap();
    Trial::of(program(code, &traffic), Some(postgres(data.path())))
        .keeps(&[
            ("swapped", "$a = pg_fetch_all", "$a = fn () => pg_fetch_all"),
            ("swapped", "$a]", "$a()]"),
            (
                "swapped",
                "SELECT id FROM people WHERE name = $1",
                "select id from people where name=$1 --one",
            ),
        ])
        .breaks(&[
            ("swapped", "[1]", "[2]"),
            ("unprepared", "pg_prepare($db, 'two', 'SELECT 2');", ""),
            ("numbered", "pg_query($db, \"SELECT nextval('numbers')\");", ""),
        ]);
}
