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
