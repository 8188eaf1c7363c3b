//! A request whose queries are really new is recorded again, and `review` pairs it with the old one.

use crate::common::{Printed, Project};
use crate::shop::{CODE, Shop};
use serde_json::Value;

const SLOW: &str = "foreach ($db->query('SELECT id FROM people')->fetchAll() as [$id]) {
    $names[] = $db->query(\"SELECT name FROM people WHERE id = $id\")->fetchColumn(); }";
const FAST: &str = "$names = $db->query('SELECT name FROM people')->fetchAll(PDO::FETCH_COLUMN);";
const PAGE: &str = "<?php require __DIR__ . '/src/code.php'; $db = new PDO('sqlite::memory:');
    $db->exec(\"CREATE TABLE people (id INT, name TEXT); INSERT INTO people VALUES (1, char(81, 117, 105, 110, 110)), (2, 'Bo')\");
    echo names($db);";

/// The old request's change, once the edit has been recorded.
fn recorded_again(edits: &[(&str, &str)]) -> (Shop, Value) {
    let write = "$db->prepare('DELETE FROM people WHERE id = ?')->execute([7]);";
    let code =
        format!("<?php function names(PDO $db) {{ {SLOW} {write} return implode(', ', $names); }}");
    let shop = Shop(Project::new(&[(CODE, &code), ("run.php", PAGE)]));
    shop.record();
    shop.asis(&["generate"]).success();
    edits.iter().for_each(|(find, replace)| shop.edit(CODE, find, replace));
    shop.asis(&["review", "--accept"]).code(1).prints("Record run.php again");
    shop.record();
    shop.asis(&["generate"]).code(1);
    let report = shop.asis(&["review", "--json"]).code(1).json();
    let mut changes = report["changes"].as_array().unwrap().iter();
    let change = changes.find(|it| it["function"] == "run.php").unwrap().clone();
    (shop, change)
}

#[test]
fn a_mended_n_plus_one_with_the_same_response_and_writes_can_be_accepted() {
    let (shop, change) = recorded_again(&[(SLOW, FAST)]);
    assert_eq!(change["remedy"], "replace", "{change:#}");
    let result = shop.asis(&["review", "--accept", "--only", "run.php"]).success();
    result.prints("the response is the same, and the writes are the same");
    let has = |id: &Value| shop.observations().contains_key(id.as_str().unwrap());
    assert!(!has(&change["id"]) && has(&change["successor"]["id"]));
    assert_eq!(shop.check(&["--only", "run.php"])["failed"], 0);
}

#[test]
fn another_response_or_write_is_shown_and_not_accepted() {
    let (shop, change) = recorded_again(&[(SLOW, FAST), ("[7]", "[8]"), ("', '", "'; '")]);
    assert_eq!(change["remedy"], "record-again");
    let result = shop.asis(&["review", "--accept", "--only", "run.php"]).code(1);
    let result =
        result.prints("the response differs, and the writes differ").prints("execute([8])");
    assert!(!result.out().contains("Quinn"), "a sealed request's rows stay private");
}

#[test]
fn an_old_recording_that_took_another_path_replaces_nothing() {
    let page = "<?php require __DIR__ . '/src/code.php'; $db = new PDO('sqlite::memory:');
        getenv('WHO') === 'a' ? one($db) : two($db);";
    let code = "<?php function one($db) { $db->query('SELECT 1'); } function two($db) { $db->query('SELECT 2'); }";
    let shop = Shop(Project::new(&[(CODE, code), ("run.php", page)]));
    for who in ["a", "b"] {
        shop.0.asis(&["record", "--", "php", "run.php"]).env("WHO", who).assert().success();
    }
    shop.asis(&["generate"]).success();
    shop.edit(CODE, "'SELECT 1');", "'SELECT 1'); $db->exec('DROP TABLE people');");
    shop.asis(&["review", "--accept", "--only", "run.php"])
        .code(1)
        .prints("may have gone another way");
}
