//! Sealed observations: who can read them, and what a missing key or a damaged file does.

use crate::common::{Printed, Project, phpunit};
use crate::locked::{CODE, Locked, SUITE};
use crate::servers::Web;
use crate::suite::{assert_lacks, files, sealed_ids, unsealed};
use asis_tracer::keys::PrivateKey;

const SITE: &str = r#"<?php
    function double(int $n): int { return 2 * $n; }
    $db = new PDO('sqlite:' . __DIR__ . '/../site.db', 'shop', require __DIR__ . '/../config.php');
    echo 'Hello ', $db->query('SELECT name FROM customer')->fetchColumn(), ', you owe ', double(21);"#;

/// A site with one request, whose page holds a name that no rule can find.
pub fn site() -> Locked {
    let project = Project::new(&[
        (CODE, SITE),
        ("config.php", "<?php return 'Db7harbourLamp42';"),
        ("index.php", &format!("<?php require __DIR__ . '/{CODE}';")),
    ]);
    let seed = "(new PDO('sqlite:site.db'))->exec(\"CREATE TABLE customer AS SELECT 'Ottilie Quenneville' name\");";
    assert!(project.command("php").args(["-r", seed]).status().unwrap().success());
    let web = Web::recorded(&project);
    assert!(web.get("/index.php?page=2&who=Quenneville", "").contains("Hello Ottilie"));
    drop(web);
    std::fs::remove_file(project.path("site.db")).unwrap();
    Locked::generate(project).with_extension()
}

#[test]
fn a_request_is_sealed_without_the_password_that_only_passes_through() {
    let locked = site().hides("Ottilie|Quenneville|harbour");
    let stub = &locked.fixture(&asis_suite::fixtures::store::folder("index.php"))[0];
    assert_eq!(stub["sealed"]["call"], "GET /index.php?page=2&***=***********");
    assert_eq!(stub["sealed"]["outcome"], "responds 200");
    locked.project.asis(&["report"]).assert().success().prints("Sealed: 1 test.");
    let whole = unsealed(&locked.project);
    assert!(whole.contains("Hello Ottilie Quenneville"));
    assert_lacks(&whole, "harbour");
    assert!(locked.project.read("asis.toml").contains("age1"));

    let before = files(&locked.project);
    assert_eq!(
        locked.project.asis(&["generate", "--json"]).assert().success().json()["new_tests"],
        0
    );
    assert!(files(&locked.project) == before);
    locked.project.write("config.php", "<?php return 'the one of this machine';");
    locked.keeps("$db", "$connection").breaks("you owe", "you get");
}

#[test]
fn without_its_key_a_sealed_test_is_red_and_can_be_left_out() {
    let project = site().project;
    let configuration = format!("{SUITE}/phpunit.xml");
    let suite = ["exec", "--", "php", &phpunit(), "-c", &configuration];
    let own = project.asis(&["key", "export"]).assert().success().out();
    let project = project.without_key();

    project.asis(&suite).assert().failure().prints("need a key, and there is none here");
    project.asis(&suite).args(["--exclude-group", "needs-asis-key"]).assert().success();
    let said = project.asis(&["check"]).assert().code(1).out();
    assert_eq!(said.matches("need a key").count(), 1, "{said}");
    project.asis(&["check", "--without-sealed"]).assert().success().prints("Replayed 1 of 2");

    let stranger = PrivateKey::generate();
    let advice = format!("asis key add {}", stranger.public());
    project.asis(&suite).env("ASIS_KEY", stranger.reveal()).assert().failure().prints(&advice);
    project.asis(&["mutate"]).env("ASIS_KEY", stranger.reveal()).assert().code(2).says(&advice);
    project.asis(&suite).env("ASIS_KEY", &own).assert().success();
    assert!(!project.key_file().exists());
}

#[test]
fn a_new_reader_changes_no_fixture_and_a_removed_one_reads_none() {
    let (project, teammate) = (site().project, PrivateKey::generate());
    let check = || project.asis(&["check"]).env("ASIS_KEY", teammate.reveal()).assert();
    let before = files(&project);
    project.asis(&["key", "add", &teammate.public().to_string()]).assert().success();
    check().success();
    project
        .asis(&["generate"])
        .env("ASIS_KEY", format!("{}\n{}", teammate.reveal(), project.keyring().0[0].reveal()))
        .assert()
        .success();
    let after = files(&project);
    let changed =
        Vec::from_iter(after.iter().filter(|it| before.get(it.0) != Some(it.1)).map(|it| it.0));
    assert!(
        matches!(&changed[..], [key] if key.parent().unwrap().ends_with("keys")),
        "{changed:?}"
    );

    project.asis(&["key", "remove", &teammate.public().to_string()]).assert().success();
    check().code(1);
    project.asis(&["key", "rotate"]).assert().success();
    project.asis(&["check"]).env("ASIS_KEY", project.keyring().0[0].reveal()).assert().success();
}

#[test]
fn a_torn_altered_or_missing_file_is_named() {
    let locked = site();
    let (project, id) = (&locked.project, sealed_ids(&locked.project).remove(0));
    let path = format!("{SUITE}/observations/@sealed/{id}.age");
    let sound = std::fs::read(project.path(&path)).unwrap();
    let mut altered = sound.clone();
    altered[sound.len() - 40] ^= 1;
    for damaged in [&sound[..sound.len() - 9], &altered, &[]] {
        project.write(&path, damaged);
        project
            .asis(&["check"])
            .assert()
            .code(2)
            .says(&format!("{id}.age: it was cut short or altered"));
        locked.fenced().failure().prints("cut short or altered");
    }
    std::fs::remove_file(project.path(&path)).unwrap();
    project.asis(&["check"]).assert().code(2).says("Restore it from version control");
    locked.fenced().failure().prints("is missing");
}

#[test]
fn a_run_is_sealed_only_if_it_read_what_is_not_in_the_repository() {
    let project = Project::new(&[
        ("open.php", "<?php echo file_get_contents('prices.txt');"),
        ("closed.php", "<?php echo file_get_contents('export.txt');"),
        ("prices.txt", "tea 3"),
        ("export.txt", "Ottilie Quenneville"),
        (".gitignore", "export.txt"),
    ]);
    assert!(project.command("git").args(["init", "-q"]).status().unwrap().success());
    project
        .asis(&["record", "--", "sh", "-c", "php open.php && php closed.php"])
        .assert()
        .success();
    let locked = Locked::generate(project).hides("Ottilie");
    let is_sealed = |script| locked.is_sealed(&asis_suite::fixtures::store::folder(script));
    assert!(is_sealed("closed.php") && !is_sealed("open.php"));
    locked.fenced().success();
}

#[test]
fn without_git_a_run_that_read_a_hidden_file_is_sealed_and_still_judges_it() {
    let project = Project::new(&[
        ("names.php", "<?php echo implode(file(__DIR__ . '/.customers'));"),
        (".customers", "Ottilie Quenneville"),
    ]);
    project.asis(&["record", "--", "php", "names.php"]).assert().success();
    let locked = Locked::generate(project).hides("Ottilie");
    locked.fenced().success();
    locked.project.write(".customers", "Ottilie");
    locked.fenced().failure();
}

#[test]
fn a_page_that_shows_parts_of_digests_gets_stand_ins_for_those() {
    let page = "<?php foreach (['edit', 'trash'] as $action) {
        $nonce = hash_hmac('md5', $action, $_COOKIE['session']);
        echo '<a href=\"?nonce=', substr($nonce, -12, 10), '\">';
    }";
    let project = Project::new(&[("index.php", page)]);
    let web = Web::recorded(&project);
    let shown = web.get("/index.php", "session=Zk48marblep0Wd77x");
    drop(web);
    let nonce = &shown.split_once("nonce=").unwrap().1[..10];
    let locked = Locked::generate(project).with_extension();
    assert_lacks(&unsealed(&locked.project), &format!("{nonce}|marble"));
    locked.fenced().success();
    locked.project.write("index.php", page.replace("-12", "-11"));
    locked.fenced().failure();
}
