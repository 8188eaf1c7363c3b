//! Whole requests and runs of scripts, recorded at one path and replayed at another with no server.

use crate::common::{Printed, Project};
use crate::locked::{CODE, Locked, SUITE};
use crate::servers::Web;

const PASSWORD: &str = "correct-horse-7Qx-staple";
const KEY: &str = "signing-key-9Vm-4Tq-8Lz";

const SITE: &str = r#"<?php
    require __DIR__ . '/../config.php';
    $db = new PDO('sqlite:' . __DIR__ . '/../var/site.db', null, DB_PASSWORD);
    $db->exec('CREATE TABLE IF NOT EXISTS visits (who)') !== false or die('no database');
    $catalogue = array_combine(array_map(fn ($n) => "item-$n", range(1, 5000)), range(1, 5000));
    class Footer { public function __destruct() { echo '</main>'; } }
    function price(string $sku): int { global $catalogue; return $catalogue[$sku] * 100; }
    function sign(string $user): string { return hash_hmac('sha256', $user, SIGNING_KEY); }
    function user(): ?string {
        [$user, , $signature] = explode('|', $_COOKIE['auth'] ?? '||');
        return hash_equals(sign($user), $signature) ? $user : null;
    }
    function handle(): void {
        global $db;
        if (isset($_GET['login'])) { setcookie('auth', 'ann|1|' . sign('ann')); header('Location: /'); exit; }
        if (isset($_GET['fail'])) { throw new LogicException('unfinished'); }
        $db->prepare('INSERT INTO visits VALUES (?)')->execute([user() ?? 'guest']);
        register_shutdown_function(fn () => print '<!-- ' . PHP_SAPI . ' -->');
        $GLOBALS['footer'] = new Footer();
        echo '<main>Hello ', user() ?? 'guest', ', ', price($_GET['sku']), ' at ', date('H:i:s');
    }"#;

fn site() -> Locked {
    let config =
        format!("<?php define('DB_PASSWORD', '{PASSWORD}'); define('SIGNING_KEY', '{KEY}');");
    let index = format!("<?php require __DIR__ . '/{CODE}'; handle();");
    let staging = Project::new(&[
        (CODE, SITE),
        ("config.php", &config),
        ("index.php", &index),
        ("var/keep", ""),
    ]);
    let web = Web::recorded(&staging);
    let login = web.get("/?login", "");
    let cookie = login.lines().find_map(|line| line.strip_prefix("Set-Cookie: ")).unwrap();
    assert!(web.get("/?sku=item-7", cookie).contains("Hello ann, 700"));
    assert!(web.get("/?fail", "").contains(" 500 "));
    drop(web);

    let laptop = Project::named("elsewhere", &[]);
    std::fs::remove_dir_all(staging.path("var")).unwrap();
    std::fs::rename(&staging.root, &laptop.root).unwrap();
    Locked::generate(laptop).with_extension()
}

#[test]
fn a_site_is_locked_with_no_database_no_bootstrap_and_no_secret() {
    let locked = site();
    assert_eq!(locked.report["requests"][0]["tests"], 3, "{:#}", locked.report);
    // Its state was too large to copy live.
    assert_eq!(
        locked.fixture("price")[0]["state"]["globals"]["catalogue"],
        serde_json::json!({"item-7": 7})
    );
    let stored = locked
        .project
        .command("grep")
        .args(["-rF", "-e", PASSWORD, "-e", KEY, SUITE])
        .output()
        .unwrap();
    assert_eq!(stored.status.code(), Some(1));
    assert!(!locked.project.path("var").exists());

    locked.project.write(
        "config.php",
        "<?php define('DB_PASSWORD', 'other'); define('SIGNING_KEY', 'local');",
    );
    let requests_only = |locked: &Locked| {
        let (phpunit, configuration) = (crate::common::phpunit(), format!("{SUITE}/phpunit.xml"));
        locked
            .project
            .asis(&["exec", "--", "php", &phpunit, "-c", &configuration, "--filter", "Requests"])
            .assert()
    };
    locked.fenced().success();
    locked.edited("price(", "cents_of(", requests_only).success().prints("OK (3 tests");
    for (find, replace) in [
        ("Location: /", "Location: /x"),
        ("</main>", ""),
        ("<!-- ", ""),
        ("sign($user)", "sign('bob')"),
        ("unfinished", "done"),
    ] {
        locked.edited(find, replace, requests_only).failure();
    }
    locked.edited("$db = new", "exit; $db = new", requests_only).failure();
}

#[test]
fn a_run_of_a_traced_script_is_a_test_and_what_two_runs_share_is_stored_once() {
    let script =
        "<?php $rows = file('rows.txt'); touch('lock'); $all = file_get_contents('rows.txt');
        function report(int $count): void { echo $count, ' rows'; }
        if ($argv[1] === 'count') { report(count($rows)); exit(3); } echo strlen($all);";
    let project =
        Project::new(&[("cron.php", script), ("rows.txt", &"a row of data\n".repeat(200))]);
    project.asis(&["record", "--", "php", "cron.php", "count"]).assert().code(3);
    project.asis(&["record", "--", "php", "cron.php", "size"]).assert().success();
    project.write("rows.txt", "other rows\n");
    let locked = Locked::generate(project);
    assert_eq!(locked.report["requests"][0]["tests"], 2, "{:#}", locked.report);
    // The answers of file() and of file_get_contents().
    let shared = locked.project.path(&format!("{SUITE}/observations/@shared"));
    assert_eq!(shared.read_dir().unwrap().count(), 2);
    let again = Locked::generate(locked.project);
    assert_eq!(again.report["files_changed"], 0);
    again.fenced().success();
    again.project.write("cron.php", script.replace("exit(3)", "exit(4)"));
    again.fenced().failure().prints("recorded 3, now 4");
}

#[test]
fn each_distinct_request_to_a_page_gets_a_test_and_a_repeated_one_none() {
    let page = "<?php\nif ($_GET['n'] > 50) {\n    echo 'many';\n} else {\n    echo 'few';\n}";
    let project = Project::new(&[("index.php", page)]);
    let web = Web::recorded(&project);
    [5, 6, 5, 90, 90].iter().for_each(|n| _ = web.get(&format!("/?n={n}"), ""));
    drop(web);
    assert_eq!(Locked::generate(project).report["requests"][0]["tests"], 3);
}

#[test]
fn a_request_that_takes_its_own_way_only_through_a_package_gets_a_test() {
    let page = "<?php\nrequire __DIR__ . '/vendor/form.php';\necho validate(['max' => 10]);";
    let package = "<?php\nfunction validate($rules) {\n    if ($_COOKIE['n'] > $rules['max']) {\n        return 'no';\n    }\n    return 'ok';\n}";
    let project = Project::new(&[("index.php", page), ("vendor/form.php", package)]);
    let web = Web::recorded(&project);
    [1, 2, 99, 3].iter().for_each(|n| _ = web.get("/", &format!("n={n}")));
    drop(web);
    let locked = Locked::generate(project);
    assert_eq!(locked.report["requests"][0]["tests"], 2);
}

#[test]
fn a_login_that_is_checked_by_the_digest_of_a_secret_replays_logged_in() {
    let page = "<?php function is_known(string $secret, string $pass): bool { return sha1($secret) === $pass; }
        [$secret, $digest] = file('login.txt', FILE_IGNORE_NEW_LINES);
        if (is_known($secret, $digest)) { touch('welcome'); }";
    let secret = "Zq7wLk2mXv9rTb4nHy6pJd3sFg8cVe5aUo1iNm0xKw7tBr2h";
    let project = Project::new(&[("page.php", page)]);
    let digest = project.command("php").args(["-r", "echo sha1($argv[1]);", secret]).output();
    let digest = String::from_utf8(digest.unwrap().stdout).unwrap();
    project.write("login.txt", format!("{secret}\n{digest}\n"));
    project.asis(&["record", "--", "php", "page.php"]).assert().success();
    assert!(project.path("welcome").exists());
    let locked = Locked::generate(project);
    assert_eq!(locked.report["requests"][0]["tests"], 1, "{:#}", locked.report);
}

#[test]
fn a_token_that_is_the_hash_of_an_innocent_text_replays_logged_in() {
    let page = "<?php $session = json_decode(file_get_contents('session.json'), true);
        if ($session['token'] === hash('md5', 'a')) { touch('welcome'); }";
    let session = r#"{"token": "0cc175b9c0f1b6a831c399e269772661"}"#;
    let project = Project::new(&[("page.php", page), ("session.json", session)]);
    project.asis(&["record", "--", "php", "page.php"]).assert().success();
    assert!(project.path("welcome").exists());
    let locked = Locked::generate(project);
    assert_eq!(locked.report["requests"][0]["tests"], 1, "{:#}", locked.report);
}

#[test]
fn a_read_that_opcache_could_make_while_compiling_is_on_the_tape() {
    let project = Project::new(&[("page.php", "<?php echo php_sapi_name();")]);
    let opcache = ["-dopcache.enable_cli=1", "-dopcache.file_update_protection=0", "page.php"];
    project.asis(&["record", "--", "php"]).args(opcache).assert().success();
    let locked = Locked::generate(project);
    assert_eq!(locked.report["requests"][0]["tests"], 1, "{:#}", locked.report);
}
