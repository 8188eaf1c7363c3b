//! What the outside answered is replayed, and what was done to it is compared.

use crate::common::{Printed, Project};
use crate::locked::{Locked, SUITE, fit_schema, program};

const STOCK: &str = r#"
    class Store extends PDO { public int $queries = 0; }
    function restock(Store $db, array $skus): int {
        $update = $db->prepare('UPDATE stock SET units = units + 1 WHERE sku = :sku');
        $update->bindParam(':sku', $sku);
        foreach ($skus as $sku) { $update->execute(); $db->queries++; }
        return $update->rowCount();
    }
    function units(Store $db): array {
        $query = $db->query('SELECT units FROM stock');
        $query->bindColumn(1, $units);
        for ($all = []; $query->fetch(PDO::FETCH_BOUND); $all[] = $units);
        return [$query->queryString, $all];
    }
    function broken(Store $db): void { $db->exec('NONSENSE'); }
    function statement(Store $db): PDOStatement { return $db->query('SELECT 1'); }"#;
const STOCK_TRAFFIC: &str = r#"
    $db = new Store('sqlite::memory:');
    $db->exec("CREATE TABLE stock (sku, units); INSERT INTO stock VALUES ('a', 1), ('b', 5)");
    restock($db, ['a', 'b']); units($db); statement($db);
    try { broken($db); } catch (PDOException) {}"#;

#[test]
fn bound_variables_errors_and_metadata_are_on_the_tape() {
    let locked = Locked::new(STOCK, STOCK_TRAFFIC)
        .with_extension()
        .locks_all()
        .breaks("{ $update->execute();", "{ $sku = 'c'; $update->execute();")
        .breaks("$db->queries++;", "")
        .keeps("return $update->rowCount();", "$update->rowCount(); return $update->rowCount();");
    let files = ["restock", "units", "broken"]
        .map(|it| format!("{SUITE}/observations/{it}/observations.json"));
    assert!(fit_schema(&locked.project, &format!("{SUITE}/observations.schema.json"), &files));
}

#[test]
fn a_changed_or_missing_effect_is_shown_beside_the_recorded_one() {
    let locked = Locked::new(STOCK, STOCK_TRAFFIC);
    locked
        .edited("units + 1", "units + 2", Locked::fenced)
        .failure()
        .prints(r#"recorded: #1 PDO::prepare("UPDATE stock SET units = units + 1"#)
        .prints(r#"now:      #1 PDO::prepare("UPDATE stock SET units = units + 2"#);
    let missing = locked.edited("$db->exec('NONSENSE');", "", Locked::fenced);
    missing.failure().prints("now:      no such call");
}

#[test]
fn warnings_output_and_results_by_reference_come_back() {
    let code = r#"
        function load(string $path): string|false { return file_get_contents($path); }
        function quiet(string $path): string|false { return @file_get_contents($path); }
        function show(string $path): void { readfile($path); }
        function run(): array { exec('echo a; echo b; exit 3', $lines, $status); return [$lines, $status]; }
        function piped(): string {
            $process = proc_open(['cat'], [['pipe', 'r'], ['pipe', 'w']], $pipes);
            fwrite($pipes[0], 'ping'); fclose($pipes[0]);
            return stream_get_contents($pipes[1]) . proc_close($process);
        }
        function names(string $folder): array {
            $names = [];
            foreach (new FilesystemIterator($folder) as $file) { $names[] = $file->getFilename(); }
            return $names;
        }
        function nap(): void { usleep(1000); }
        function visit(): int { session_start(); return ++$_SESSION['visits']; }"#;
    let traffic = "mkdir('d'); file_put_contents('d/a', 'text'); file_put_contents('sess_x', 'visits|i:4;');
        session_save_path('.'); session_id('x'); visit(); session_write_close();
        load('none'); quiet('none'); show('d/a'); run(); piped(); names('d'); nap(); unlink('d/a'); rmdir('d');";
    Locked::new(code, traffic)
        .with_extension()
        .locks_all()
        .breaks("@file", "file")
        .breaks("'ping'", "'pong'")
        .breaks("1000", "2000")
        .breaks("++$_SESSION['visits']", "$_SESSION['visits'] + 1");
}

#[test]
fn the_clock_may_be_read_in_another_way() {
    Locked::new("function stamp(): string { return date('Y-m-d H:i:s', time()); }", "stamp();")
        .with_extension()
        .locks_all()
        .keeps(", time()", "")
        .keeps("date('Y-m-d H:i:s', time())", "(new DateTime())->format('Y-m-d H:i:s')")
        .breaks("time()", "time() + 1");
}

#[test]
fn an_ignored_sink_is_neither_compared_nor_written() {
    let code = "function total(): int { error_log('adding'); $log = fopen('app.log', 'a'); fwrite($log, 'one'); return 5; }
        function rate(): int { return 20; }";
    let project = program(code, "total(); rate();");
    project.write(
        "asis.toml",
        "include = ['src']\n[generate]\nignore_sinks = ['error_log', '*.log']\n",
    );
    project.record();
    let locked = Locked::generate(project)
        .with_extension()
        .keeps("error_log('adding');", "")
        .keeps("'one'", "'two'")
        .keeps("return 20", "file_put_contents('app.log', 'more'); return 20")
        .breaks("'app.log'", "'app.txt'");
    assert_eq!(locked.project.read("app.log"), "one");
}

#[test]
fn what_the_table_cannot_tape_is_stopped_and_named() {
    Locked::new("function keep(string $path): bool { return (new DOMDocument())->save($path) > 0; } function other(): int { return 1; }", "keep('a.xml'); other();")
        .skips("keep", "outside-call", "DOMDocument::save");
}

#[test]
fn the_fixtures_of_format_2_still_open_and_fit_their_schema() {
    let sample = |path: &str| {
        std::fs::read_to_string(format!(
            "{}/tests/samples/format-2/{path}",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap()
    };
    let fixture = format!("{SUITE}/observations/book/observations.json");
    let project = Project::new(&[
        ("code.php", &sample("code.php")),
        (&fixture, &sample("observations.json")),
    ]);
    project.asis(&["generate", "--bootstrap", "code.php"]).assert().success();
    assert!(fit_schema(&project, &format!("{SUITE}/observations.schema.json"), &[fixture]));
    Locked::generate(project).fenced().success().prints("OK (1 test");
}
