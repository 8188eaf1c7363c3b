//! Secrets stay out of recordings, and ordinary values stay in.

use crate::common::{Printed, Project, wait_until};
use asis_tracer::model::{Ending, Gap, Value};
use asis_tracer::recording::{Loss, Record, encode_call};
use nix::sys::signal::Signal;
use std::os::unix::fs::PermissionsExt;

/// `relay()` returns what it is given, under an innocent name.
fn project(code: &str) -> Project {
    Project::new(&[("run.php", &format!("<?php function relay($x) {{ return $x; }}\n{code}"))])
}

fn recorded(code: &str) -> Project {
    let project = project(code);
    project.record();
    project
}

/// Every record, in lower case.
fn stored(project: &Project) -> String {
    let bytes = project.records().into_iter().flat_map(|record| match record {
        Record::Call(call) => encode_call(&call),
        Record::Redactions(it) => it.secrets.into_keys().flatten().collect(),
        _ => Vec::new(),
    });
    String::from_utf8_lossy(&bytes.collect::<Vec<u8>>()).to_lowercase()
}

#[track_caller]
fn assert_absent<'a>(project: &Project, secrets: impl IntoIterator<Item = &'a str>) {
    let stored = stored(project);
    let leaks: Vec<_> =
        secrets.into_iter().filter(|it| stored.contains(&it.to_lowercase())).collect();
    assert!(leaks.is_empty() && !stored.is_empty(), "stored: {leaks:?}");
}

fn results(project: &Project, function: &str) -> Vec<String> {
    let calls = project.calls(function).into_iter().map(|call| match call.outcome.ending {
        Ending::Return(Value::Text(text)) => String::from_utf8(text).unwrap(),
        other => format!("{other:?}"),
    });
    calls.collect()
}

#[test]
fn a_secret_is_found_in_what_came_before_its_name_and_in_other_processes() {
    let project = project("relay('before Vq7-orchid-91x'); usleep(1_200_000);");
    project.write(
        "later.php",
        "<?php class A { private static function f($password) {} static function g() { self::f('Vq7-orchid-91x'); } } A::g();",
    );
    project
        .asis(&["record", "--", "sh", "-c", "php run.php && php later.php"])
        .assert()
        .success()
        .says("Redacted 1 call:\n  parameter password: 1 call of relay");
    assert_absent(&project, ["orchid"]);
    assert_eq!(project.calls("relay")[0].outcome.gaps, [Gap::Redacted]);
    assert!(results(&project, "relay")[0].starts_with("before "));
    let secrets = &project.list()["redactions"]["secrets"];
    assert_eq!(secrets[0]["found"], "parameter password");
    assert_eq!(secrets[0]["functions"]["relay"], 1);
}

#[test]
fn secrets_that_no_sampled_call_names_are_reported_by_the_extension() {
    let project = project(
        r#"define('MAIL_PASSWORD', 'constant-Qe77z');
        class Settings { const API_KEY = 'classy-Zk48p'; }
        putenv('DATABASE_URL=mysql://app:dsn%40Wd55x@db/shop');
        $_COOKIE['remember'] = 'c00kie9f8e7d6c'; $_POST['user']['pwd'] = 'posted-Lm2v';
        function login($password) {}
        for ($i = 0; $i < 5000; $i++) login("unsampled-$i-Xy");
        $hidden = function (#[SensitiveParameter] ...$parts) {};
        $hidden('first-Hn3w', ['second-Rb9l'], extra: 738291);
        relay([MAIL_PASSWORD, Settings::API_KEY, getenv('SERVICE_SECRET'), 'dsn@Wd55x', 'c00kie9f8e7d6c',
            'posted-Lm2v', 'unsampled-4321-Xy', 'first-Hn3w', 'second-Rb9l', 'code 738291']);"#,
    );
    let mut record = project.asis(&["record", "--", "php", "run.php"]);
    record.env("SERVICE_SECRET", "environ-J61x").assert().success();
    let secrets =
        "constant-Qe77z classy environ-J61x Wd55x c00kie posted unsampled first-H second-R 738291";
    assert_absent(&project, secrets.split(' '));
}

#[test]
fn secrets_are_found_by_the_names_beside_them_and_by_shape() {
    let project = recorded(
        r#"function set($name, $value) {}
        function unlock(int $pin) {}
        class Password { function __construct(public string $value) {} }
        function change(Password $password, &$secret) {}
        set('smtp_password', 'canary1a'); unlock(48213); relay('PIN 48213');
        $byReference = 'canary2b'; change(new Password('canary3c'), $byReference);
        $apiKey = 'canary4d'; relay(function () use ($apiKey) {});
        relay(['headers' => ['Authorization: Bearer canary5e', 'Cookie: a=1; sid=canary6f9x77']]);
        relay('mysql:host=db;password=canary7g;port=1'); relay('https://u:canary8h@example.test/');
        relay('{"client_secret": "canary9i"}'); relay(serialize(['password' => 'canary10j']));
        relay("UPDATE u SET user_pass = 'canary''11k' WHERE id = 1"); relay('<password>canary12l</password>');
        relay(['name' => 'db_password', 'value' => 'canary13m']); relay('/a?user%5Bpassword%5D=canary14n');
        relay('ghp_canary' . str_repeat('Ab1', 10)); relay('eyJhbGciOiJIUzI1NiJ9.eyJcanary123.c2lnbg');
        relay("-----BEGIN PRIVATE KEY-----\nMIIcanaryBADANBgkqhkiG9w0BAQEFAASC\n-----END PRIVATE KEY-----");
        relay('$2y$10$canary' . str_repeat('x', 47)); relay('card 4539 1488 0343 6467');"#,
    );
    assert_absent(&project, ["canary", "48213", "0343 6467"]);
    let stored = stored(&project);
    for kept in
        ["bearer ", ";port=1", "@example.test/", "' where id = 1", "ghp_", "$2y$10$", "\n-----end"]
    {
        assert!(stored.contains(kept), "{kept}");
    }
}

#[test]
fn each_encoding_of_a_secret_becomes_that_encoding_of_its_stand_in() {
    let forms = r#"<?php
        return fn ($s) => [urlencode($s), rawurlencode("a $s"), json_encode([$s]), json_encode($s, 320),
            htmlspecialchars($s), addslashes($s), str_replace("'", "''", $s), serialize([$s => $s]),
            bin2hex($s), strtoupper($s), strtolower($s), md5($s), hash('sha256', $s),
            base64_encode($s), base64_encode("a$s!"), base64_encode("ab$s!!"), var_export($s, true),
            chunk_split(base64_encode(str_repeat('-', 45) . $s)), base64_encode(json_encode([$s]))];"#;
    let project = project(
        r#"function login($password) { return $password; }
        $forms = require 'forms.php';
        array_map('relay', $forms(login("Zk4 o'Neil/\"é\"&<p0Wd>!")));"#,
    );
    project.write("forms.php", forms);
    project.record();
    let stand_in = results(&project, "login").remove(0);
    assert!(!stand_in.contains("Neil"));
    let mut php = project.command("php");
    php.args(["-r", "echo json_encode((require 'forms.php')($argv[1]));", "--", &stand_in]);
    let expected: Vec<String> = serde_json::from_slice(&php.output().unwrap().stdout).unwrap();
    assert_eq!(results(&project, "relay"), expected);
}

#[test]
fn what_is_computed_from_a_secret_goes_and_ordinary_outcomes_stay() {
    let project = recorded(
        r#"function sign($data, $secret) { return 'v1=' . hash_hmac('sha256', $data, $secret); }
        function hint($secret) { return [substr($secret, 0, 5) . '***', strrev(substr($secret, 4)), str_split($secret)]; }
        function check($secret) { return 'the marble is fine'; }
        $secret = 'Zk48-marble-p0Wd';
        echo $signature = sign('order', $secret); relay(sign('again', $signature)); relay($signature);
        hint($secret); check($secret);"#,
    );
    let output = project.command("php").arg("run.php").output().unwrap().stdout;
    assert_absent(
        &project,
        [&String::from_utf8(output).unwrap()[3..], "Zk48", "elbram", "m\u{4}\u{1}a\u{4}\u{1}r"],
    );
    assert_eq!(results(&project, "check"), ["the marble is fine"]);
    assert!(results(&project, "relay").iter().all(|it| results(&project, "sign").contains(it)));
}

#[test]
fn weak_secrets_and_innocent_tokens_wreck_nothing() {
    let kept = [
        "a",
        "a banana",
        "root",
        "/root/true",
        "T_STRING",
        "base64_encode",
        "Wrong password: try again",
    ];
    let project = recorded(&format!(
        "function login($password) {{ return $password; }}
        function consume($token, $key) {{ return $token; }}
        array_map('login', ['a', 'root', 'true']);
        foreach ({kept:?} as $text) consume($text, md5($text));"
    ));
    assert!(results(&project, "login").iter().all(|it| !["a", "root", "true"].contains(&&**it)));
    assert_eq!(results(&project, "consume"), kept);
    assert_eq!(project.list()["redactions"]["calls"], 3);
}

#[test]
fn stand_ins_follow_a_key_that_no_recording_holds() {
    let code = "function login($password) { return $password; } login('Hn3-walnut-Qe77z');
        relay(@file_get_contents('.asis/redaction.key'));";
    let (first, second) = (recorded(code), recorded(code));
    first.record();
    let stand_ins = results(&first, "login");
    assert_eq!(stand_ins[0], stand_ins[1]);
    assert_ne!(stand_ins[0], results(&second, "login")[0]);
    assert_absent(&first, [first.read(".asis/redaction.key").trim()]);
    assert_eq!(
        first.path(".asis/redaction.key").metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );

    let record = |project: &Project, key| {
        project.asis(&["record", "--", "php", "run.php"]).env("ASIS_REDACTION_KEY", key).assert()
    };
    record(&first, "one key for all the hosts").success();
    record(&second, "one key for all the hosts").success();
    assert_eq!(results(&first, "login").last(), results(&second, "login").last());
    record(&first, "short").code(2).says("could be guessed");
}

#[test]
fn the_settings_add_exempt_and_switch_off() {
    let code = "relay(['iban' => 'DE-added', 'boardingPass' => 'LH-exempt', 'ACME-12345678', 'password' => 'demo-only',
        'mail ann.lee@shop.example.com from 203.0.113.77, +49 30 1234567', 'secret' => 'Hn3-walnut']);";
    let project = project(code);
    project.write(
        "asis.toml",
        r#"[redact]
        names = ["iban"]
        exempt_names = ["boarding_pass"]
        patterns = ['ACME-(\d+)']
        exempt_patterns = ['^demo-']
        personal = ["email", "ip", "phone"]"#,
    );
    project.record();
    assert_absent(&project, ["DE-added", "12345678", "ann.lee", "113.77", "30 1234567", "walnut"]);
    assert!(["lh-exempt", "acme-", "demo-only"].iter().all(|it| stored(&project).contains(it)));

    project.write("asis.toml", "redact.enabled = false");
    project.record().says("Redaction was off");
    assert!(stored(&project).contains("walnut"));
    project.write("asis.toml", "redact.patterns = ['(']");
    project.asis(&["list"]).assert().code(2).says("is no regular expression (unclosed group)");
}

const WAITING: &str = "function login($password) {} relay(7); relay('Hn3-walnut-Qe77z');
    login('Hn3-walnut-Qe77z'); echo \"ready\\n\"; fgets(STDIN);";

#[test]
fn held_calls_are_written_on_sigterm() {
    let project = project(WAITING);
    let mut running = project.start(&["record", "--", "php", "run.php"]);
    running.wait_for("ready");
    running.signal(Signal::SIGTERM);
    running.finish().says("Redacted 2 calls");
    assert_absent(&project, ["walnut"]);
    assert_eq!(project.calls("relay").len(), 2);
    assert!(project.list()["losses"].as_array().unwrap().iter().all(|it| it["kind"] != "held"));
}

#[test]
fn a_killed_tracer_leaves_no_secret_and_counts_what_it_held() {
    let project = project(WAITING);
    let mut running = project.start(&["record", "--", "php", "run.php"]);
    running.wait_for("ready");
    let holds_both =
        |it: &Record| matches!(it, Record::Losses(it) if it.iter().eq([(Loss::Held, 2)]));
    wait_until("the held calls are counted", || project.records().iter().any(holds_both));
    running.signal(Signal::SIGKILL);
    running.send("\n");
    drop(running.finish());
    assert_absent(&project, ["walnut"]);
    assert_eq!(project.calls("relay").len(), 1);
    project.asis(&["list"]).assert().success().prints("Lost: 2 calls waited in memory");
}
