//! The project's files are code, its caches are made again, and the world's files come from the recording.

use crate::common::{Printed, Project};
use crate::locked::{Locked, SUITE, program};
use assert_cmd::assert::Assert;
use serde_json::{Value, json};

/// It compiles as the usual engines do: under a random name first, and only if the copy is missing.
const ENGINE: &str = r"
    function render(string $view, array $data): string {
        $compiled = dirname(__DIR__) . '/var/views/' . substr(md5($view), 0, 2) . '/' . md5(__DIR__ . $view) . '.php';
        if (!is_file($compiled)) {
            $mask = umask(0);
            is_dir(dirname($compiled)) || mkdir(dirname($compiled), 0777, true);
            $source = file_get_contents(dirname(__DIR__) . '/views/' . $view);
            file_put_contents($draft = $compiled . bin2hex(random_bytes(4)), strtr($source, ['{{' => '<?=', '}}' => '?>']));
            rename($draft, $compiled);
            umask($mask);
        }
        extract($data); ob_start(); require $compiled; /* rendered */
        return ob_get_clean();
    }";

fn git(project: &Project, arguments: &[&str]) {
    let mut command = project.command("git");
    command.args(["-c", "user.name=dev", "-c", "user.email=dev@example.test"]).args(arguments);
    Assert::new(command.output().unwrap()).success();
}

/// Locks the project under git, and then removes all that git ignores.
fn lock_and_clean(project: Project, ignored: &str) -> Locked {
    project.write(".gitignore", ignored);
    git(&project, &["init", "--quiet"]);
    let locked = Locked::of_run(project);
    git(&locked.project, &["add", "--all"]);
    git(&locked.project, &["commit", "--quiet", "--message", "Lock"]);
    git(&locked.project, &["clean", "--quiet", "-xdf"]);
    locked.moved("clone")
}

fn check(locked: &Locked) -> Assert {
    locked.project.asis(&["check", "--changed"]).assert()
}

fn layout(locked: &Locked) -> Value {
    let boot = locked.project.read(&format!("{SUITE}/asis/boot.json"));
    serde_json::from_str::<Value>(&boot).unwrap()["files"].take()
}

#[test]
fn a_template_is_judged_by_what_it_does_whether_its_cache_was_cold_or_warm() {
    for is_warm in [false, true] {
        let project = program(ENGINE, "echo render('total.tpl', ['total' => 12, 'net' => 10]);");
        project
            .write("views/total.tpl", "Total {{ $total }} in {{ basename(dirname(__DIR__, 2)) }}");
        if is_warm {
            Assert::new(project.command("php").arg("run.php").output().unwrap()).success();
        }
        let locked = lock_and_clean(project, "/var\n").holds_requests(1).locks_all();
        assert_eq!(layout(&locked), json!({"caches": ["var/views"]}));
        check(&locked).success();

        locked.project.write("views/total.tpl", "Total {{ 0 + $total }} in var");
        check(&locked).success();
        locked.project.write("views/total.tpl", "Total {{ $net }} in var");
        check(&locked).code(1).prints("views/total.tpl was edited: 2 observations changed");
        locked.fenced().failure().prints("Total 10");
        assert!(!locked.project.path("var").exists());
    }
}

#[test]
fn a_write_into_a_cache_that_comes_with_every_call_is_behaviour() {
    let code = format!(
        "{ENGINE} function count_view() {{ file_put_contents(dirname(__DIR__) . '/var/views/count', '1'); }}"
    );
    let project = program(&code, "echo render('a.tpl', []); count_view();");
    project.write("views/a.tpl", "Tea");
    let locked = lock_and_clean(project, "/var\n").locks_all().breaks("'1'", "'2'");
    let write = "file_put_contents(dirname(__DIR__) . '/var/views/log', 'x');";
    locked.edited("/* rendered */", write, check).code(1).prints("file_put_contents");
}

#[test]
fn a_new_read_of_the_worlds_files_is_red_whatever_the_checkout_has_there() {
    let code = "function note(): int {
        is_file('uploads/a'); /* more */
        file_put_contents('note.txt', 'tea'); $size = filesize('note.txt'); return $size;
    }";
    let locked = lock_and_clean(program(code, "note();"), "/uploads\n").locks_all();
    let [write, read] = ["file_put_contents('note.txt', 'tea');", "$size = filesize('note.txt');"];
    locked
        .breaks(&format!("{write} {read}"), &format!("{read} {write}"))
        .breaks("/* more */", "is_file('uploads/b');");
}

#[test]
fn code_that_is_cached_from_a_database_is_the_worlds() {
    let code = "function rate(): int {
        $cache = dirname(__DIR__) . '/cache/rate.php';
        if (!is_file($cache)) {
            $rate = (new SQLite3(':memory:'))->querySingle('SELECT 19');
            mkdir(dirname($cache));
            file_put_contents($cache, \"<?php return $rate;\");
        }
        return 100 + require $cache;
    }";
    let project = program(code, "echo rate();");
    Assert::new(project.command("php").arg("run.php").output().unwrap()).success();
    let locked = lock_and_clean(project, "/cache\n").holds_requests(1).locks_all();
    assert_eq!(layout(&locked), json!({"world": ["cache/rate.php"]}));
    locked.breaks("100 +", "101 +");
}

#[test]
fn data_files_and_listings_are_todays_however_they_are_read() {
    let code = "function label(): string { return parse_ini_file(__DIR__ . '/../lang/de.ini')['tea']; }
        function rates(): array { $file = fopen('lang/rates.csv', 'r'); return [fgetcsv($file, null, ',', '\"', ''), fclose($file)]; }
        function title(): string { return (string) simplexml_load_file(__DIR__ . '/../lang/shop.xml')->title; }
        function version(): int { return filemtime(__DIR__ . '/../lang/de.ini'); }
        function settings(): array {
            $all = [];
            foreach (new RecursiveIteratorIterator(new RecursiveDirectoryIterator(__DIR__ . '/../config', 4096)) as $path => $file) {
                $all += $file->isFile() && str_starts_with($path, __DIR__) ? json_decode(file_get_contents($path), true) : [];
            }
            ksort($all);
            return $all;
        }";
    let project =
        program(code, "echo json_encode([label(), rates(), title(), version(), settings()]);");
    let files = [
        ("lang/de.ini", "tea = Tee", "; Drinks\ntea = \"Tee\"", "tea = Tea"),
        ("lang/rates.csv", "DE,19", "\"DE\",19", "DE,16"),
        ("lang/shop.xml", "<a><title>T</title></a>", "<b><title>T</title></b>", "<a><title/></a>"),
        ("config/deep/a.json", r#"{"days": 14, "vat": 19}"#, r#"{"vat": 19}"#, r#"{"vat": 7}"#),
    ];
    files.iter().for_each(|(path, text, ..)| project.write(path, text));
    let locked = lock_and_clean(project, "").holds_requests(1).locks_all();
    locked.project.write("config/b.json", r#"{"days": 14}"#);
    files.iter().for_each(|(path, _, same, _)| locked.project.write(path, same));
    locked.fenced().success();
    check(&locked).success();
    files.iter().for_each(|(path, .., other)| locked.project.write(path, other));
    let failed = locked.fenced().failure();
    for function in ["label", "rates", "title", "settings"] {
        assert!(failed.out().contains(&format!("test_{function}_")), "{}", failed.out());
    }
    locked.simple().failure().prints("test_label_");
}

#[test]
fn local_settings_come_from_the_recording_and_their_password_is_in_no_commit() {
    let password = "vK93mQx71LpZr5TwEb42";
    let code = "function greeting(): string { return 'Hello, ' . (require __DIR__ . '/../local.php')['site']; }
        function connect(string $password): bool { return (bool) new PDO('sqlite::memory:', 'shop', $password); }";
    let project = program(code, "connect((require 'local.php')['db_password']); echo greeting();");
    let settings =
        |site| format!("<?php return ['site' => '{site}', 'db_password' => '{password}'];");
    project.write("local.php", settings("staging"));
    let locked = lock_and_clean(project, "local.php\n").holds_requests(1).locks_all();
    locked.project.write("local.php", settings("laptop"));
    locked.fenced().success();
    let id = locked.fixture_of_script("run.php")[0]["id"].take();
    let opened = locked.project.asis(&["unseal", id.as_str().unwrap()]).assert().success().out();
    assert!(opened.contains("'staging'") && !opened.contains(password), "{opened}");
    locked.breaks("Hello", "Bye");
}

#[test]
fn a_file_that_a_command_makes_is_made_from_todays_settings_and_the_recorded_env() {
    let project = program("", "echo implode(' ', require __DIR__ . '/var/config.php');");
    project.write("asis.toml", "[files]\ncommands = ['var/config.php: build --quiet']");
    project.write("config.php", "<?php return [parse_ini_file(__DIR__ . '/.env')['SITE'], 19];");
    let build = "<?php @mkdir('var'); fwrite(STDOUT, $argv[1]);
        file_put_contents('var/config.php', '<?php return ' . var_export(require 'config.php', true) . ';');";
    project.write("build", build);
    project.write(".env", "SITE=staging");
    Assert::new(project.command("php").args(["build", "x"]).output().unwrap()).success();
    let locked = lock_and_clean(project, "/var\n.env\n").holds_requests(1);
    check(&locked).success();
    locked.project.write("config.php", locked.project.read("config.php").replace("19", "16"));
    check(&locked).code(1).prints("config.php was edited");
    locked.project.write("build", "<?php unlink('run.php');");
    check(&locked).code(1).prints("`build --quiet` does not make var/config.php").prints("unlink");
    assert!(locked.project.path("run.php").exists());
}

#[test]
fn generated_classes_are_not_counted_but_their_objects_get_tests() {
    let code = "class Author { function name(): string { return 'Le Guin'; } }
        function byline(Author $author): string { return 'by ' . $author->name(); }";
    let traffic = "require 'var/Proxy.php';
        eval('class Ghost extends Author { function name(): string { return strtoupper(parent::name()); } }');
        echo byline(new Proxy()), byline(new Ghost());";
    let project = program(code, traffic);
    project.write("asis.toml", "[files]\nworld = ['var']");
    project.write("var/Proxy.php", "<?php class Proxy extends Author { function name(): string { return parent::name() . '!'; } }");
    let locked = lock_and_clean(project, "/var\n").holds_requests(1).locks_all();
    let names = locked.report["functions"].as_array().unwrap().iter().map(|it| &it["name"]);
    assert_eq!(Vec::from_iter(names), ["Author::name", "byline"]);
    assert_eq!(locked.tests("byline"), 2);
    locked.breaks("Le Guin", "Butler");
}

#[test]
fn a_script_that_writes_to_its_standard_output_holds_under_phpunit() {
    let locked = Locked::of_run(program(
        "function dear(): string { return 'Dear Ann'; }",
        "fwrite(STDOUT, dear());",
    ));
    let locked = locked.holds_requests(1);
    assert!(!locked.fenced().success().out().contains("Dear Ann"));
    locked.edited("Ann", "Bob", Locked::fenced).failure().prints("test_run_php");
}
