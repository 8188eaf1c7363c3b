//! Idioms that lean on what PHP keeps between calls: the last error, the clock, PDO's modes and what is registered.

use crate::locked::{Locked, program};

#[test]
fn the_last_error_is_an_input_until_the_call_raises_its_own() {
    let code = "function reason(): string { return 'because ' . error_get_last()['message']; }
        function afresh(): ?array { error_clear_last(); return error_get_last(); }
        function why(string $path): string { return @fopen($path, 'r') ? 'fine' : error_get_last()['message']; }
        function loudly(): string { hex2bin('abc'); return error_get_last()['message']; }
        function late(): bool { return @session_start(); }
        function overflows(string $day): bool { DateTime::createFromFormat('Y-m-d', $day); return DateTime::getLastErrors() !== false; }";
    let traffic = "@unlink('none'); reason(); afresh(); why('none'); loudly(); echo 'sent'; late(); overflows('2024-02-31');";
    Locked::new(code, traffic).with_extension().locks_all().each_breaks(&[
        ("reason", "return 'because", "@hex2bin('x'); return 'because"),
        ("afresh", "error_clear_last();", ""),
        ("why", ": error_get_last()['message']", ": error_get_last()['type']"),
        ("loudly", "'abc'); return", "'abc'); error_clear_last(); return"),
        ("overflows", "!== false", "=== false"),
    ]);
}

#[test]
fn a_date_may_be_worked_out_from_now_in_any_way_that_gives_the_same_instant() {
    let code = "function next_week(): int { return strtotime('+1 week'); }
        function cutoff(): DateTime { return new DateTime('-5 days', new DateTimeZone('+02:00')); }
        function today(): string { return date('Y-m-d'); }
        function midnight(): int { return mktime(0, 0, 0); }
        function may_day(): int { return strtotime('May 1'); }";
    let traffic = "time_nanosleep(0, (int) (1e9 * (1 - fmod(microtime(true), 1))) % 1000000000);
        next_week(); cutoff(); today(); midnight(); may_day();";
    let locked = Locked::new(code, traffic).with_extension().locks_all();
    let rewritten = code
        .replace("strtotime('+1 week')", "date_create_immutable('+7 days')->getTimestamp()")
        .replace("new DateTime('-5 days', ", "(new DateTime('now', ")
        .replace("'+02:00'))", "'+02:00')))->modify('-120 hours')")
        .replace("date('Y-m-d')", "(new DateTimeImmutable())->format('Y-m-d')")
        .replace("mktime(0, 0, 0)", "strtotime('today')")
        .replace("strtotime('May 1')", "(new DateTime('1 May'))->getTimestamp()");
    locked.keeps(code, &rewritten).each_breaks(&[
        ("next_week", "+1 week", "+6 days"),
        ("cutoff", "-5 days", "-5 days -1 second"),
        ("today", "'Y-m-d'", "'y-m-d'"),
        ("midnight", "0, 0, 0", "0, 0, 1"),
        ("may_day", "May 1", "May 2"),
    ]);
}

#[test]
fn pdo_fills_a_given_object_and_sqlite_calls_the_codes_functions() {
    let code = "function names(PDO $db): string {
            $row = (object) ['mark' => '!']; $names = '';
            $query = $db->query('SELECT name FROM teas', PDO::FETCH_INTO, $row);
            while ($same = $query->fetch()) { $names .= $row->name . $row->mark . ($same === $row); $row->mark = '?'; }
            return $names;
        }
        class Tea { public $name = 'assam';
            public function load(PDO $db): void { $query = $db->prepare('SELECT name FROM teas'); $query->setFetchMode(PDO::FETCH_INTO, $this); $query->execute(); $query->fetch(); } }
        function shout(PDO $db): string {
            array_map([$db, 'sqliteCreateFunction'], ['shout'], [fn ($text) => strtoupper($text)]);
            return $db->query('SELECT shout(name) FROM teas')->fetchColumn();
        }
        function teach(PDO $db, int $times): void { $db->sqliteCreateFunction('brew', function ($text) use ($times) { return str_repeat($text, $times); }); }
        class Shelf {
            public function __construct(private PDO $db, private string $mark) {
                $db->sqliteCreateFunction('label', [$this, 'label']);
                $db->sqliteCreateFunction('tag', fn ($text) => \"$this->mark:$text\");
            }
            public function label(string $text): string { return $text . $this->mark; }
            public function labelled(): string { return $this->db->query('SELECT label(1)')->fetchColumn(); }
            public function tagged(): string { return $this->db->query('SELECT tag(1)')->fetchColumn(); }
        }
        function brewed(PDO $db): string { return $db->query('SELECT brew(name) FROM teas')->fetchColumn(); }";
    let traffic = "$db = new PDO('sqlite::memory:'); $db->exec(\"CREATE TABLE teas (name); INSERT INTO teas VALUES ('assam'), ('sencha')\");
        names($db); $tea = new Tea(); $tea->name = 'none'; $tea->load($db); shout($db); teach($db, 2); brewed($db);
        $shelf = new Shelf($db, '*'); $shelf->labelled(); $shelf->tagged();";
    Locked::new(code, traffic).with_extension().locks_all().each_breaks(&[
        ("names", "'?'", "'.'"),
        ("load", "$query->fetch(); } }", "} }"),
        ("shout", "strtoupper", "strrev"),
        ("teach", "'brew', f", "'steep', f"),
        ("labelled", "$text . $this->mark", "$this->mark . $text"),
        ("tagged", "mark:", "mark;"),
        ("brewed", "$text, $times", "$text, 1 + $times"),
    ]);
}

#[test]
fn what_is_registered_on_first_use_is_an_effect_of_a_call_and_runs_in_a_request() {
    let code = "class Box { public static array $files = []; public $context; private string $path;
            function stream_open(string $path): bool { $this->path = $path; return true; }
            function stream_write(string $bytes): int { self::$files[$this->path] = $bytes; return strlen($bytes); } }
        function keep(string $name): int {
            in_array('box', stream_get_wrappers()) || stream_wrapper_register('box', Box::class);
            return file_put_contents(\"box://$name\", \"[$name]\");
        }
        function gross(int $net): int {
            static $isSetUp = false;
            $isSetUp || register_shutdown_function(static function (string $word): void { echo \"$word!\"; }, 'bye');
            $isSetUp = true;
            return intdiv($net * 119, 100);
        }";
    let run = "echo keep('a'), keep('b'), gross(100), gross(200);";
    let locked = Locked::of_run(program(code, run)).holds_requests(1);
    assert_eq!((locked.tests("keep"), locked.tests("gross")), (2, 2), "{:#}", locked.report);
    locked
        .each_breaks(&[("keep", "[$name]", "($name)"), ("gross", "'bye'", "'ciao'")])
        .each_breaks(&[("run_php", "$word!", "$word?")]);
}
