//! A stand-in is kept only where replay shows that it changes nothing.

use crate::common::Printed;
use crate::locked::{Locked, program};
use crate::suite::{assert_lacks, unsealed};

const LOGIN: &str = "
    function login($password, $stored) { return md5(\"salt$password\") === $stored; }
    function tier($password) { if (str_starts_with($password, 'Zk')) { $known = true; } return 1; }
    function hint($password) { return substr($password, 0, 6) . '*** ' . sha1(\"x$password\"); }";

const TRAFFIC: &str =
    "$it = 'Zk48-marble-p0Wd'; login($it, md5(\"salt$it\")); tier($it); hint($it);";

#[test]
fn a_call_is_sealed_if_a_stand_in_changes_its_outcome_or_its_branches() {
    let locked = Locked::new(LOGIN, TRAFFIC).with_extension().locks_all().hides("marble|Zk48");
    assert!(locked.is_sealed("login") && locked.is_sealed("tier") && !locked.is_sealed("hint"));
    assert_eq!(locked.fixture("login")[0]["sealed"]["outcome"], "returns true");
    assert_eq!(locked.fixture("hint")[0]["origin"], "derived");
    locked.breaks("=== $stored", "!== $stored").breaks("0, 6", "0, 5").keeps("$known", "$seen");
}

#[test]
fn a_team_may_allow_no_real_value_in_its_suite() {
    let project = program(LOGIN, TRAFFIC);
    project.write("asis.toml", "generate.sealed = false");
    project.record_sources();
    let locked = Locked::generate(project).skips("login", "private", "");
    assert_eq!((locked.tests("hint"), &locked.report["sealed_tests"]), (1, &0.into()));
    locked.plain().success();
}

#[test]
fn draws_that_spell_a_token_are_sealed_though_nothing_names_it() {
    let code = "function code() { for ($s = ''; strlen($s) < 20;) $s .= chr(random_int(97, 122)); return $s; }
        function die_roll() { return random_int(1, 6); }";
    let locked = Locked::new(code, "code(); die_roll();").with_extension().locks_all();
    assert!(locked.is_sealed("code") && !locked.is_sealed("die_roll"));
}

#[test]
fn a_secret_of_the_code_that_reaches_an_outcome_is_in_no_fixture_and_still_compared() {
    let code = "class Mailer { public $apiKey = 'Live9Key4Tq8Lz'; function __construct() {} }
        function auth_header() { return 'Key ' . (new Mailer())->apiKey; }";
    let locked = Locked::new(code, "auth_header();").with_extension().locks_all().hides("Tq8Lz");
    assert_lacks(&unsealed(&locked.project), "Tq8Lz");
    locked
        .breaks("->apiKey;", "->apiKey . '!';")
        .breaks("(new Mailer())->apiKey", "'Live0Key0Aa0Aa'");
}

#[test]
fn a_value_that_was_drawn_for_the_outside_is_no_credential_of_the_code() {
    let code = "function issue($db) {
        $token = bin2hex(random_bytes(16));
        $db->prepare('INSERT INTO t (token) VALUES (?)')->execute([$token]);
    }";
    let traffic =
        "$db = new PDO('sqlite::memory:'); $db->exec('CREATE TABLE t (token)'); issue($db);";
    Locked::new(code, traffic).with_extension().locks_all().breaks("[$token]", "[strrev($token)]");
}

#[test]
fn review_amplify_and_import_write_no_secret() {
    let code = "function api() { return require __DIR__ . '/../config.php'; }
        function link_to($path) { return strlen($path) > 40 ? $path . api()['api_key'] : $path; }
        function greet($password) { return \"with $password\"; }";
    let project = program(code, "link_to('/v1'); greet('First7Otter21');");
    project.write("config.php", "<?php return ['api_key' => 'Live9Key4Tq8Lz'];");
    project.record_sources();
    let locked = Locked::generate(project).with_extension();
    let project = &locked.project;
    project.asis(&["amplify", "--attempts", "300"]).assert().success();

    project.write(
        "by-hand.json",
        r#"[{"input": {"password": "Hand4Badger62k"}, "output": "with Hand4Badger62k"}]"#,
    );
    for adopted in [1, 0] {
        let import = ["import", "by-hand.json", "--function", "greet", "--json"];
        assert_eq!(project.asis(&import).assert().success().json()["adopted"], adopted);
    }

    project.write("src/code.php", project.read("src/code.php").replace("> 40", "> 0"));
    let said = project.asis(&["check"]).assert().code(1).prints("now \"/v1**************\"").out();
    let said = said + &project.asis(&["review", "--accept"]).assert().success().out();
    assert_lacks(&said, "Tq8Lz");
    locked.fenced().success();
    assert_lacks(&unsealed(project), "Tq8Lz");
    locked.hides("Tq8Lz|Badger|Otter");
}
