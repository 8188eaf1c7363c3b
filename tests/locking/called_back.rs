//! The project's code that a built-in runs is run again, or its caller gets no test.

use crate::common::Printed;
use crate::locked::{CODE, Locked, program};

const ROWS: &str = "$db = new PDO('sqlite::memory:');
    $db->exec(\"CREATE TABLE teas (name); INSERT INTO teas VALUES ('assam'), ('sencha')\");";

#[test]
fn what_a_fetch_runs_on_each_row_is_replayed() {
    let code = "class Tea { public $name; public $cups = 1; private function __construct(string $mark) { $this->name .= $mark . '.'; } }
        class Plain { public $name; public $stock = 5; }
        function teas(PDO $db): array { return $db->query('SELECT * FROM teas')->fetchAll(PDO::FETCH_CLASS, Tea::class, ['!']); }
        function plain(PDO $db): int { return $db->query('SELECT * FROM teas')->fetchObject(Plain::class)->stock; }
        function shout(PDO $db, int &$seen): array {
            return $db->query('SELECT * FROM teas')->fetchAll(PDO::FETCH_FUNC, function ($name) use (&$seen) {
                echo ++$seen; error_log('row'); return strtoupper($name);
            });
        }
        class Leaf { public $name; public function __construct() { $this->name = ucfirst($this->name); } }
        function leaves(PDO $db): string {
            $names = '';
            foreach ($db->query('SELECT * FROM teas', PDO::FETCH_CLASS, Leaf::class) as $leaf) { $names .= $leaf->name; }
            return $names;
        }";
    let traffic =
        format!("{ROWS} teas($db); plain($db); $seen = 0; shout($db, $seen); leaves($db);");
    let locked = Locked::new(code, &traffic).with_extension();
    for function in ["teas", "plain", "shout", "leaves"] {
        assert_eq!(locked.tests(function), 1, "{:#}", locked.report);
    }
    locked.edited("strtoupper", "strrev", Locked::fenced).failure().prints(r#"return("massa")"#);
    locked.edited("ucfirst", "trim", Locked::fenced).failure().prints("test_leaves");
    locked
        .keeps("$mark . '.'", "\"$mark.\"")
        .breaks("$mark . '.'", "$mark")
        .breaks("$cups = 1", "$cups = 2")
        .breaks("$stock = 5", "$stock = 6")
        .breaks("$stock = 5;", "$stock = 5; function __construct() { $this->stock--; }")
        .breaks("'row'", "'line'");
}

#[test]
fn an_upload_a_text_and_a_stream_wrapper_are_replayed() {
    let code = "class Letter { public function __toString(): string { return 'Dear reader'; } }
        function post(string $path): void { file_put_contents($path, new Letter()); }
        class Feed {
            private array $parts = ['one', 'two'];
            private function next(): string { return array_shift($this->parts) ?? ''; }
            public function send(string $path): bool {
                $curl = curl_init(\"file://$path\");
                curl_setopt($curl, CURLOPT_UPLOAD, true);
                curl_setopt($curl, CURLOPT_READFUNCTION, $this->next(...));
                return curl_exec($curl);
            }
        }
        class Echoing {
            public $context; private string $left = '';
            public function stream_open(string $path, string $mode, int $options, ?string &$opened): bool { $this->left = substr($path, 7); return true; }
            public function stream_read(int $count): string { [$read, $this->left] = [strrev($this->left), '']; return $read; }
            public function stream_eof(): bool { return $this->left === ''; }
            public function stream_stat(): array { return []; }
        }
        function echoed(): string { return file_get_contents('echo://hello'); }";
    let traffic = "post('a'); (new Feed())->send(__DIR__ . '/b'); stream_wrapper_register('echo', 'Echoing'); echoed();";
    let locked = Locked::new(code, traffic).with_extension().locks_all();
    locked.edited("reader", "sir", Locked::fenced).failure().prints("test_post");
    locked.edited("strrev", "trim", Locked::fenced).failure().prints("test_echoed");
    locked.breaks("array_shift($this->parts)", "array_pop($this->parts)");
}

#[test]
fn a_transport_and_a_generator_of_the_cache_are_replayed_in_a_whole_run_too() {
    let code = "class Signed extends SoapClient {
            public function __doRequest($request, $location, $action, $version, $oneWay = false, $parser = null): ?string {
                if (str_contains($request, 'broken')) { throw new SoapFault('Client', 'refused'); }
                return '<e:Envelope xmlns:e=\"http://schemas.xmlsoap.org/soap/envelope/\"><e:Body><r><v>fine</v></r></e:Body></e:Envelope>';
            }
        }
        function ask(string $word): string {
            try { return (new Signed(null, ['location' => 'unused', 'uri' => 'urn:a']))->ask($word); }
            catch (SoapFault $fault) { return $fault->getMessage(); }
        }
        function cached(): int { return apcu_entry('answer', fn (string $key) => strlen($key) * 7); }";
    let project = program(code, "echo ask('whole'), cached();");
    let record = ["record", "--", "php", "-d", "apc.enable_cli=1", "run.php"];
    project.asis(&record).assert().success();
    let locked = Locked::generate(project).with_extension().holds_requests(1);
    assert_eq!((locked.tests("ask"), locked.tests("cached")), (1, 1), "{:#}", locked.report);
    locked.edited(">fine<", ">good<", Locked::fenced).failure().prints("test_ask");
    locked.breaks("* 7", "* 8").breaks("'broken'", "'whole'");
}

#[test]
fn a_session_handler_is_replayed_where_the_call_hands_it_over() {
    let code = "class Store implements SessionHandlerInterface {
            public int $reads = 0;
            public function open($path, $name): bool { return true; }
            public function close(): bool { return true; }
            public function read($id): string { $this->reads++; return 'visits|i:' . (2 + 2) . ';'; }
            public function write($id, $data): bool { return (bool) file_put_contents('kept', $data); }
            public function destroy($id): bool { return true; }
            public function gc($age): int { return 0; }
        }
        function visit(): int {
            session_set_save_handler($store = new Store(), false); session_id('a'); session_start(['gc_probability' => 0]);
            $_SESSION['visits']++; session_write_close();
            return $store->reads;
        }";
    let locked = Locked::new(code, "visit();").with_extension().locks_all();
    locked.edited("2 + 2", "2 + 3", Locked::fenced).failure().prints("test_visit");
    locked.edited("'kept'", "'lost'", Locked::fenced).failure().prints("test_visit");

    // Here PHP itself closes the session, as the run ends.
    let run = "session_set_save_handler(new Store()); session_id('a'); session_start(['gc_probability' => 0]);";
    let locked = Locked::of_run(program(code, run)).holds_requests(1);
    locked.edited("'kept'", "'lost'", Locked::fenced).failure().prints("test_run_php");
}

#[test]
fn a_callback_that_cannot_be_run_again_is_named() {
    let code = "require __DIR__ . '/../vendor/relay.php';
        function grade(string $name): int { return strlen($name); }
        function grades(SQLite3 $db): int { $db->createFunction('grade', 'relay'); return $db->querySingle('SELECT grade(10)'); }
        function teach(SQLite3 $db): void { $db->createFunction('twice', fn (int $it) => $db ? 2 * $it : 0); }
        function twice(SQLite3 $db): int { return $db->querySingle('SELECT twice(4)'); }
        function both(SQLite3 $db): int { teach($db); return twice($db); }";
    let project = program(code, "grades($db = new SQLite3(':memory:')); both($db);");
    project.write("vendor/relay.php", "<?php function relay($name) { return grade($name); }");
    project.asis(&["record", "--include", "src", "--", "php", "run.php"]).assert().success();
    Locked::generate(project)
        .with_extension()
        .skips("grades", "calls-back", "SQLite3::querySingle calls grade through relay")
        .skips("twice", "calls-back", "SQLite3::querySingle calls teach#1")
        .breaks("2 * $it", "3 * $it");
}

#[test]
fn a_method_that_a_built_in_would_now_call_makes_the_test_red() {
    let code = "class Basket { public $teas = 2; /* basket */ }
        #[AllowDynamicProperties] class Row { /* row */ }
        class Client extends SoapClient { /* client */ }
        class Note { public $context; /* note */
            function stream_open(): bool { return true; }
            function stream_write(string $text): int { return strlen($text); } }
        function keep(): bool { return apcu_store('basket', new Basket()); }
        function load(): int { return apcu_fetch('basket')->teas; }
        function row(PDO $db): string { return $db->query('SELECT * FROM teas')->fetchObject('Row')->name; }
        function note(): int { return file_put_contents('note://a', 'text'); }
        function ask(): string {
            try { return (new Client(null, ['location' => 'none', 'uri' => 'urn:a']))->ask(); }
            catch (SoapFault $fault) { return $fault->getMessage(); }
        }";
    let traffic =
        "stream_wrapper_register('note', 'Note'); keep(); load(); row($db); note(); ask();";
    let project = program(code, &format!("{ROWS} {traffic}"));
    let record = ["record", "--include", "src", "--", "php", "-d", "apc.enable_cli=1", "run.php"];
    project.asis(&record).assert().success();
    let locked = Locked::generate(project).with_extension().locks_all();
    let added = [
        ("/* basket */", "function __wakeup() {} function __sleep() { return []; }"),
        ("/* row */", "function __set($name, $value) {}"),
        ("/* note */", "function stream_flush() { return false; }"),
        (
            "/* client */",
            "function __doRequest($a, $b, $c, $d, $e = false, $f = null): ?string { return ''; }",
        ),
    ];
    let unrelated = locked.project.read(CODE).replace("/*", "function __isset($name) {} /*");
    locked.project.write(CODE, &unrelated);
    locked.fenced().success();
    locked.project.write(CODE, added.iter().fold(unrelated, |code, it| code.replace(it.0, it.1)));
    locked
        .fenced()
        .failure()
        .prints("apcu_store may call Basket::__sleep")
        .prints("apcu_fetch may call Basket::__wakeup")
        .prints("PDOStatement::fetchObject may call Row::__set")
        .prints("file_put_contents may call Note::stream_flush")
        .prints("SoapClient::__call may call Client::__doRequest");
}

#[test]
fn a_session_that_php_saves_after_all_else_is_part_of_the_run() {
    let code = "class Visitor { /* visitor */ }
        function yes(): bool { return true; }
        function start(): void {
            $write = fn (string $id, string $data): bool => (bool) file_put_contents('kept', $data);
            @session_set_save_handler('yes', 'yes', fn () => '', $write, 'yes', fn () => 0);
            session_id('a'); session_start(['gc_probability' => 0]);
            $_SESSION['visitor'] = new Visitor();
        }";
    let locked = Locked::of_run(program(code, "start(); echo 'done';")).holds_requests(1);
    locked.edited("'kept'", "'lost'", Locked::fenced).failure().prints("test_run_php");
    let sleeps = "function __sleep() { return []; }";
    locked.edited("/* visitor */", sleeps, Locked::fenced).failure().prints("Visitor::__sleep");
}
