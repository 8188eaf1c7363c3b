//! Code that PHP runs by itself: routers, and handlers of output, headers and errors.

use crate::common::Project;
use crate::locked::{CODE, Locked, program};
use crate::servers::Web;

#[test]
fn handlers_of_output_and_headers_run_as_they_did_behind_a_router() {
    let code = "<?php function page(): void {
            set_error_handler(fn ($level, $message) => error_log($message));
            header_register_callback(fn () => header('X-Sent: late'));
            ob_start('ob_gzhandler');
            ob_start(fn ($text) => strtoupper($text) . strlen(date('Y')));
            echo 'hello';
        }";
    let router = format!("<?php require '{CODE}'; page(); count($_SERVER);");
    let project = Project::new(&[(CODE, code), ("web/router.php", &router)]);
    let web = Web::recorded_with(&project, &[], &["web/router.php"]);
    let plain = web.get("/tea", "");
    assert!(plain.contains("X-Sent: late") && plain.ends_with("HELLO4"), "{plain}");
    assert!(web.get_with("/tea", "Accept-Encoding: gzip").contains("Content-Encoding: gzip"));
    drop(web);
    let locked = Locked::generate(project).with_extension().holds_requests(2);
    locked.breaks("'hello'", "'hullo'").breaks("late'", "soon'").breaks("strtoupper", "trim");
}

#[test]
fn what_an_error_handler_does_within_a_built_in_is_replayed_after_it() {
    let code = "function watch(): void {
            set_error_handler(fn ($level, $message, $file) => (bool) file_put_contents(realpath(__DIR__) . '/log', 'failed'));
        }
        function tidy(): bool { return unlink(__DIR__ . '/missing'); }
        function tidy_quietly(): bool {
            set_error_handler(fn () => touch(__DIR__ . '/failed'));
            try { return rmdir(__DIR__ . '/missing'); } finally { restore_error_handler(); }
        }";
    let project = program(code, "watch(); var_dump(tidy(), tidy_quietly());");
    let locked = Locked::of_run(project).holds_requests(1);
    assert_eq!((locked.tests("tidy"), locked.tests("tidy_quietly")), (1, 1), "{:#}", locked.report);
    locked.breaks("'failed'", "'fine'").breaks("'/failed'", "'/fine'");
}

#[test]
fn a_secret_that_only_untraced_code_names_is_found() {
    let code = "require __DIR__ . '/../vendor/mail.php';
        function greet(string $first, string $second): bool { return sign_in($first, $second); }";
    let project = program(code, "greet(strrev('rettoWonslip'), strrev('noreHdnasgub'));");
    let vendor = "<?php function sign_in($password, #[SensitiveParameter] $other) { return true; }";
    project.write("vendor/mail.php", vendor);
    project.asis(&["record", "--include", "src", "--", "php", "run.php"]).assert().success();
    let fixture = Locked::generate(project).locks_all().fixture("greet").to_string();
    for secret in ["pilsnoWotter", "bugsandHeron"] {
        assert!(!fixture.contains(secret), "{fixture}");
    }
}

#[test]
fn a_call_is_locked_without_the_handler_that_it_found_in_place() {
    let code = "class Log {
            public static int $count = 0;
            public static function add(int $level, string $message): bool {
                return (bool) file_put_contents(__DIR__ . '/log', ++self::$count . $message);
            }
        }
        function price(array $row): int { return $row['net'] + $row['tax'] + (int) is_file('/rates'); }";
    let project = program(code, "set_error_handler('Log::add'); echo price(['net' => 5]);");
    let locked = Locked::of_run(project).holds_requests(1);
    assert_eq!(locked.tests("price"), 1, "{:#}", locked.report);
    locked.breaks("$row['tax']", "($row['tax'] ?? 0)").breaks("++self", "--self");
}

#[test]
fn a_request_hears_only_the_compilers_warnings_that_opcache_let_it_hear() {
    let code =
        r#"<?php class Greeter { function greet(string $name): string { return "Hi ${name}"; } }"#;
    let index = format!(
        "<?php set_error_handler(fn ($level, $message) => !file_put_contents('log', $message) || !print 'heard ');
        spl_autoload_register(fn () => require __DIR__ . '/{CODE}');
        echo (new Greeter())->greet($_GET['name']), ' ', count(error_get_last() ?? []);"
    );
    let project = Project::new(&[(CODE, code), ("index.php", &index)]);
    let options = ["-d", "opcache.enable=1", "-d", "opcache.file_update_protection=0"];
    let web = Web::recorded_with(&project, &options, &[]);
    let first = web.get("/?name=Ann", "");
    assert!(first.ends_with("Hi Ann 4"), "{first}");
    assert!(web.get("/?name=Bob&again", "").ends_with("\nHi Bob 0"));
    drop(web);
    Locked::generate(project).with_extension().holds_requests(2).breaks("Hi ", "Ho ");

    let project = Project::new(&[(CODE, code), ("index.php", &index)]);
    let web = Web::recorded_with(&project, &["-d", "opcache.enable=0"], &[]);
    assert!(web.get("/?name=Ann", "").contains("heard "));
    drop(web);
    Locked::generate(project).with_extension().holds_requests(1).breaks("${name}", "{$name}");
}
