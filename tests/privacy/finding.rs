//! The ways in which a secret gives itself away. Each call here holds with stand-ins.

use crate::common::{Printed, Project};
use crate::locked::{Locked, program};
use crate::suite::{assert_lacks, readable};

/// `relay()` returns what it is given, under an innocent name.
const RELAY: &str = "function relay($x) { return $x; }";

/// What `asis show` prints of every recorded call of `relay`.
fn shown(project: &Project) -> String {
    project.asis(&["show", "relay", "--json"]).assert().success().out()
}

fn recorded(code: &str, traffic: &str) -> Project {
    let project = program(&format!("{RELAY}\n{code}"), traffic);
    project.record_sources();
    std::fs::remove_file(project.path("run.php")).unwrap();
    project
}

#[track_caller]
fn locks_readably(code: &str, traffic: &str, secrets: &str) -> Locked {
    let locked = Locked::new(code, traffic).with_extension().locks_all().hides(secrets);
    assert_eq!(locked.report["sealed_tests"], 0, "{:#}", locked.report);
    locked
}

#[test]
fn a_secret_is_found_in_what_came_before_its_name_and_in_other_recordings() {
    let project = recorded("", "relay('before Vq7-orchid-91x');");
    project.write(
        "src/later.php",
        "<?php class A { private static function f($password) {} static function g($x) { self::f($x); } }",
    );
    let later = "require 'src/later.php'; A::g('Vq7-orchid-91x');";
    project.asis(&["record", "--", "php", "-r", later]).assert().success();
    let locked = Locked::generate(project).locks_all().hides("orchid");
    assert!(locked.fixture("relay")[0]["output"].as_str().unwrap().starts_with("before "));
}

#[test]
fn secrets_that_no_sampled_call_names_are_reported_by_the_extension() {
    let project = program(
        &format!("{RELAY} function login($password) {{}}"),
        r#"define('MAIL_PASSWORD', 'constant-Qe77z');
        class Settings { const API_KEY = 'classy-Zk48p'; }
        putenv('DATABASE_URL=mysql://app:dsn%40Wd55x@db/shop');
        $_COOKIE['remember'] = 'c00kie9f8e7d6c'; $_POST['user']['pwd'] = 'posted-Lm2v';
        for ($i = 0; $i < 5000; $i++) login("unsampled-$i-Xy");
        $hidden = function (#[SensitiveParameter] ...$parts) {};
        $hidden('first-Hn3w', ['second-Rb9l'], extra: 738291);
        relay([MAIL_PASSWORD, Settings::API_KEY, getenv('SERVICE_SECRET'), 'dsn@Wd55x', 'c00kie9f8e7d6c',
            'posted-Lm2v', 'unsampled-4321-Xy', 'first-Hn3w', 'second-Rb9l', 'code 738291']);"#,
    );
    let mut record = project.asis(&["record", "--", "php", "run.php"]);
    record.env("SERVICE_SECRET", "environ-J61x").assert().success();
    std::fs::remove_file(project.path("run.php")).unwrap();
    let secrets = "Qe77z|classy|J61x|Wd55x|c00kie|posted|unsampled|first-H|second-R|738291";
    Locked::generate(project).hides(secrets).fixture("relay");
}

#[test]
fn secrets_are_found_by_the_names_beside_them_and_by_shape() {
    let project = recorded(
        "function set($name, $value) {}
        function unlock(int $pin) {}
        class Password { function __construct(public string $value) {} }
        function change(Password $password, &$secret) {}",
        r#"set('smtp_password', 'canary1a'); unlock(48213); relay('PIN 48213');
        $byReference = 'canary2b'; change(new Password('canary3c'), $byReference);
        relay(['canary1a', 'canary2b', 'canary3c']);
        $apiKey = 'canary4d'; relay(function () use ($apiKey) {});
        relay(['headers' => ['Authorization: Bearer canary5e', 'Cookie: a=1; sid=canary6f9x77']]);
        relay('mysql:host=db;password=canary7g;port=1'); relay('https://u:canary8h@example.test/');
        relay('{"client_secret": "canary9i"}'); relay(serialize(['password' => 'canary10j']));
        relay("UPDATE u SET user_pass = 'canary''11k' WHERE id = 1"); relay('<password>canary12l</password>');
        relay(['name' => 'db_password', 'value' => 'canary13m']); relay('/a?user%5Bpassword%5D=canary14n');
        relay('ghp_canary' . str_repeat('Ab1', 10)); relay('eyJhbGciOiJIUzI1NiJ9.eyJcanary123.c2lnbg');
        relay("-----BEGIN PRIVATE KEY-----\nMIIcanaryBADANBgkqhkiG9w0BAQEFAASC\n-----END PRIVATE KEY-----");
        relay('$2y$10$canary' . str_repeat('x', 47)); relay('card 4539 1488 0343 6467');
        relay("mysql -h db -p'canary15o' shop"); relay('backup --db-password canary16p --all');
        relay('sshpass -p canary17q ssh host'); relay('curl --user "bob:canary18r" x');"#,
    );
    let shown = shown(&project);
    assert_lacks(&shown, "canary|48213|0343 6467");
    for kept in
        ["Bearer ", ";port=1", "@example.test/", "' WHERE id = 1", "ghp_", "$2y$10$", " --all"]
    {
        assert!(shown.contains(kept), "{kept}");
    }
}

#[test]
fn each_encoding_of_a_secret_becomes_that_encoding_of_its_stand_in() {
    let locked = locks_readably(
        r#"function forms($s) { return [urlencode($s), rawurlencode("a $s"), json_encode([$s]), json_encode($s, 320),
            htmlspecialchars($s), addslashes($s), str_replace("'", "''", $s), serialize([$s => $s]),
            bin2hex($s), strtoupper($s), strtolower($s), md5($s), hash('sha256', $s),
            base64_encode($s), base64_encode("a$s!"), base64_encode("ab$s!!"), var_export($s, true),
            chunk_split(base64_encode(str_repeat('-', 45) . $s)), base64_encode(json_encode([$s]))]; }
        function fits($password, $forms) { return forms($password) === $forms; }"#,
        r#"$secret = "Zk4 o'Neil/\"é\"&<p0Wd>!"; fits($secret, forms($secret));"#,
        "Neil|p0Wd",
    );
    assert_eq!(locked.fixture("fits")[0]["output"], true);
}

#[test]
fn a_column_names_what_is_inserted_bound_or_fetched() {
    locks_readably(
        r#"function add($db, $a, $b) { $db->exec("INSERT INTO u (name, `api_key`) VALUES ('x', '$a'), ('y', '$b')"); }
        function bind($db, $a, $b) {
            $update = $db->prepare('UPDATE u SET name = :n, api_key = :k');
            $update->bindValue(':n', 'kept'); $update->bindParam(':k', $a); $update->execute();
            $db->prepare('INSERT INTO u (name, api_key) VALUES (?, ?)')->execute(['z', $b]);
        }
        function second($db) { return $db->query('SELECT name, lower(api_key) FROM v')->fetchColumn(1); }
        function all($db) { return $db->query('SELECT * FROM w')->fetchAll(PDO::FETCH_NUM); }"#,
        r#"$db = new PDO('sqlite::memory:');
        $db->exec("CREATE TABLE u (name, api_key); CREATE TABLE v AS SELECT 'n' name, 'plainwalrus' api_key;
            CREATE TABLE w AS SELECT 'n' name, 'Row5Heron82k' hidden");
        add($db, 'firstotter', 'secondotter'); bind($db, 'thirdotter', 'fourthotter'); second($db); all($db);"#,
        "otter|walrus|Heron",
    );
}

#[test]
fn an_option_of_curl_names_a_secret() {
    locks_readably(
        "function client($user, $a, $b) {
            $curl = curl_init();
            curl_setopt($curl, CURLOPT_USERPWD, \"$user:$a\");
            return curl_setopt_array($curl, [CURLOPT_XOAUTH2_BEARER => $b]);
        }",
        "client('shop', 'quincejelly', 'damsonjelly');",
        "jelly",
    );
}

#[test]
fn what_a_secret_decodes_to_or_is_hashed_into_is_a_secret_in_other_calls() {
    let project = recorded(
        "function load($appKey) { return base64_decode(substr($appKey, 7)); }
        function sign($data, $secret) { return hash_hmac('md5', $data, $secret); }",
        "relay(load('base64:' . base64_encode('plain-marmalade-jar-0123456789ab')));
        relay(sign('order', 'Zk48-marble-p0Wd')); relay('48-marble-p');",
    );
    let locked = Locked::generate(project).locks_all();
    let signature = locked
        .project
        .command("php")
        .args(["-r", "echo hash_hmac('md5', 'order', 'Zk48-marble-p0Wd');"])
        .output();
    let signature = String::from_utf8(signature.unwrap().stdout).unwrap();
    let locked = locked.hides(&format!("marmalade|bWFybWFsYWRl|marble|{signature}"));
    assert!(locked.fixture("load")[0]["input"]["appKey"].as_str().unwrap().starts_with("base64:"));
}

#[test]
fn personal_data_is_replaced_by_default_but_an_address_in_the_code_stays() {
    let locked = locks_readably(
        &format!("{RELAY} function sender() {{ return 'no-reply@shop.example'; }}"),
        "relay('ann.lee@shop.example from 203.0.113.77, +49 30 1234567, DE89 3704 0044 0532 0130 00'); sender();",
        "ann.lee|113.77|30 1234567|0532 0130",
    );
    assert_eq!(locked.fixture("sender")[0]["output"], "no-reply@shop.example");
    locked.plain().success();
}

#[test]
fn weak_secrets_and_innocent_tokens_wreck_nothing() {
    let kept = [
        "a banana",
        "root",
        "/root/true",
        "T_STRING",
        "base64_encode",
        "Wrong password: try again",
    ];
    let locked = locks_readably(
        "function login($password) { return $password; } function consume($token, $key) { return $token; }",
        &format!("login('root'); foreach ({kept:?} as $text) consume($text, md5($text));"),
        "nothing-in-particular",
    );
    assert_ne!(locked.fixture("login")[0]["output"], "root");
    let consumed = locked.fixture("consume");
    assert!(
        kept.iter().all(|it| consumed
            .as_array()
            .unwrap()
            .iter()
            .any(|entry| entry["output"] == *it))
    );
}

#[test]
fn the_settings_add_exempt_and_switch_off() {
    let project = recorded(
        "",
        "relay(['tax_number' => 'DE-added', 'boardingPass' => 'LH-exempt', 'ACME-12345678', 'password' => 'demo-only',
            'ann.lee@shop.example.com from 203.0.113.77', 'secret' => 'Hn3-walnut']);",
    );
    project.write(
        "asis.toml",
        r#"[redact]
        names = ["tax_number"]
        exempt_names = ["boarding_pass"]
        patterns = ['ACME-(\d+)']
        exempt_patterns = ['^demo-']
        personal = ["email"]"#,
    );
    let project = Locked::generate(project).hides("DE-added|12345678|ann.lee|walnut").project;
    let stored = readable(&project);
    assert!(
        ["LH-exempt", "ACME-", "demo-only", "203.0.113.77"].iter().all(|it| stored.contains(it))
    );

    project.write("asis.toml", "redact.enabled = false");
    assert!(shown(&project).contains("walnut"));
    project.write("asis.toml", "redact.patterns = ['(']");
    project.asis(&["list"]).assert().code(2).says("is no regular expression (unclosed group)");
}

#[test]
fn stand_ins_follow_the_key() {
    let project = recorded("", "relay(['password' => 'Hn3-walnut-Qe77z']);");
    let with = |key: &str| project.asis(&["show", "relay"]).env("ASIS_REDACTION_KEY", key).assert();
    assert_eq!(shown(&project), shown(&project));
    assert_eq!(
        with("one key for all the hosts").success().out(),
        with("one key for all the hosts").out()
    );
    assert_ne!(with("one key for all the hosts").out(), with("another key for the others").out());
    with("short").code(2).says("could be guessed");
}
