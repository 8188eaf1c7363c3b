//! What goes into a call to the outside besides its arguments is compared too.

use crate::common::Printed;
use crate::locked::{Locked, SUITE, fit_schema, program};

#[test]
fn what_a_memory_stream_holds_is_compared_and_what_is_put_into_it_comes_back() {
    let code = "function buffer(string $text) { $it = fopen('php://temp/maxmemory:64', 'w+'); fwrite($it, $text); rewind($it); return $it; }
        function save(string $path): int { $it = buffer('head,tail'); fread($it, 5); file_put_contents($path, $it); return ftell($it); }
        function spill(string $path): void { stream_copy_to_stream(buffer(str_repeat('spilt', 40)), fopen($path, 'w')); }
        function gather(string $path): string {
            $all = fopen('php://memory', 'w+');
            fwrite($all, 'from: ');
            stream_copy_to_stream(fopen($path, 'r'), $all);
            return strtoupper(stream_get_contents($all, offset: 0));
        }
        function store(PDO $db): void {
            $insert = $db->prepare('INSERT INTO files VALUES (?)');
            $insert->bindValue(1, $blob = fopen('php://memory', 'w+'), PDO::PARAM_LOB);
            fwrite($blob, 'bound first'); rewind($blob);
            $insert->execute();
        }
        function send(string $path): bool {
            $curl = curl_init(\"file://$path\");
            curl_setopt_array($curl, [CURLOPT_UPLOAD => true, CURLOPT_INFILE => $body = buffer('parcel')]);
            return curl_exec($curl);
        }";
    let traffic = "save('a'); spill('b'); gather('a'); send(__DIR__ . '/c');
        $db = new PDO('sqlite::memory:'); $db->exec('CREATE TABLE files (blob)'); store($db);";
    let locked = Locked::new(code, traffic).with_extension();
    for function in ["save", "spill", "gather", "store", "send"] {
        assert_eq!(locked.tests(function), 1, "{:#}", locked.report);
    }
    let files = ["gather", "save"].map(|it| format!("{SUITE}/observations/{it}/observations.json"));
    assert!(fit_schema(&locked.project, &format!("{SUITE}/observations.schema.json"), &files));
    locked.edited("tail", "toil", Locked::fenced).failure().prints(r#"with stream 1 "head,toil""#);
    locked
        .keeps("fwrite($all, 'from: ');", "fwrite($all, 'from'); fwrite($all, ': ');")
        .breaks("$it, 5", "$it, 4")
        .breaks("spilt", "split")
        .breaks("from: ", "form: ")
        .breaks("bound first", "bound later")
        .breaks("parcel", "packet");
}

#[test]
fn a_variable_that_is_bound_counts_when_the_statement_runs() {
    let code = "function double(SQLite3 $db, int $number): int {
            $query = $db->prepare('SELECT 2 * ?');
            $query->bindParam(1, $bound);
            $bound = $number;
            return $query->execute()->fetchArray()[0];
        }";
    Locked::new(code, "double(new SQLite3(':memory:'), 4);")
        .with_extension()
        .locks_all()
        .breaks("$bound = $number", "$bound = -$number");
}

#[test]
fn a_write_needs_the_seeks_and_settings_before_it_and_a_caller_those_on_its_stream() {
    let code = "function stamp(string $path): void { $it = fopen($path, 'r+'); fseek($it, 2); fwrite($it, '!'); rewind($it); }
        function second(string $path): void { $it = fopen($path, 'r+'); fgets($it); fwrite($it, '?'); }
        function row(string $path): void { $it = new SplFileObject($path, 'w'); $it->setCsvControl('|', '\"', ''); $it->fputcsv([1, 2]); }
        function restart($stream): void { fseek($stream, 0); }
        function top(string $path): string { $it = fopen($path, 'r'); $top = fgets($it); fgetc($it); return $top; }";
    let traffic = "file_put_contents('a', \"one\\ntwo\\n\"); stamp('a'); second('a'); top('a'); restart(fopen('a', 'r')); row('b');";
    let locked = Locked::new(code, traffic).with_extension().locks_all();
    locked.edited("fseek($it, 2);", "", Locked::fenced).failure().prints("recorded: fseek(#1, 2)");
    locked
        .breaks("fwrite($it, '!'); rewind($it);", "rewind($it); fwrite($it, '!');")
        .breaks("fgets($it); fwrite", "fwrite")
        .breaks("$it->setCsvControl('|', '\"', '');", "")
        .breaks("fseek($stream, 0);", "")
        .keeps("fgetc($it);", "");
}

#[test]
fn the_flags_seed_and_properties_of_a_built_in_object_count() {
    let code = "function kind(string $path): string { return finfo_file(finfo_open(FILEINFO_MIME_TYPE), $path); }
        function charset(string $path): string { $it = new finfo(); $it->set_flags(FILEINFO_MIME_ENCODING); return $it->file($path); }
        function deal(int $seed): array {
            $engine = new Random\\Engine\\Xoshiro256StarStar($seed);
            $engine->jump();
            return (new Random\\Randomizer($engine))->shuffleArray(range(1, 9));
        }
        function is_empty(string $path): bool { $zip = new ZipArchive(); $zip->open($path); return $zip->numFiles < 1; }
        function pack_both(): void {
            [$first, $second] = [new ZipArchive(), new ZipArchive()];
            $first->open('1.zip', ZipArchive::CREATE); $second->open('2.zip', ZipArchive::CREATE);
            $first->addFromString('a', 'text'); $second->close(); $first->close();
        }";
    let traffic = "file_put_contents('a', 'words'); kind('a'); charset('a'); deal(7); pack_both(); is_empty('1.zip');";
    Locked::new(code, traffic)
        .with_extension()
        .locks_all()
        .breaks("MIME_TYPE", "EXTENSION")
        .breaks("MIME_ENCODING", "MIME")
        .breaks("$it->set_flags(FILEINFO_MIME_ENCODING);", "")
        .breaks("StarStar($seed)", "StarStar($seed + 1)")
        .breaks("$engine->jump();", "")
        .breaks("< 1", "< 2")
        .breaks("numFiles < 1", "numFiles < 1 || $zip->comment")
        .breaks("$first->addFromString", "$second->addFromString");
}

#[test]
fn a_reading_of_the_clock_counts_with_its_zone() {
    let code = "function there(): string {
            $here = date_default_timezone_get();
            date_default_timezone_set('Pacific/Auckland');
            try { return date('H T'); } finally { date_default_timezone_set($here); }
        }";
    let locked = Locked::new(code, "there();").with_extension().locks_all();
    let edited = locked.edited("Pacific/Auckland", "Europe/Lisbon", Locked::fenced);
    edited.failure().prints("output: recorded").prints(" WE");
}

#[test]
fn a_session_is_compared_as_it_is_saved() {
    let code = "function mark(): void { session_start(); $_SESSION['seen'] = true; session_write_close(); }";
    Locked::of_run(program(code, "session_save_path('.'); mark();")).holds_requests(1).breaks(
        "$_SESSION['seen'] = true; session_write_close();",
        "session_write_close(); $_SESSION['seen'] = true;",
    );
}

#[test]
fn a_password_of_the_codes_own_may_be_another_but_not_two_others() {
    let code = "function fits(): bool { return password_verify('open sesame', password_hash('open sesame', PASSWORD_BCRYPT, ['cost' => 4])); }";
    let locked = Locked::new(code, "fits();").with_extension().locks_all();
    locked.breaks("verify('open sesame'", "verify('open barley'");
}

#[test]
fn closing_the_input_of_a_process_is_an_effect() {
    let code = "function shout(): string {
            $process = proc_open('tr a-z A-Z', [['pipe', 'r'], ['pipe', 'w']], $pipes);
            fwrite($pipes[0], 'tea'); fclose($pipes[0]);
            return stream_get_contents($pipes[1]); }";
    Locked::new(code, "shout();").with_extension().locks_all().breaks("fclose($pipes[0]);", "");
}
