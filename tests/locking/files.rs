//! What `generate` writes, and what it leaves alone.

use crate::common::{Printed, Project};
use crate::locked::{CODE, Locked, SUITE, fit_schema, program};
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

const SHOP: &str = "
    function fee(int $total): int { return $total < 500 ? 49 : 0; }
    function home(string $name): string { return __DIR__ . '/' . $name; }
    class Cart { private array $items = []; public function add(string $sku): void { $this->items[] = $sku; } }";
const TRAFFIC: &str =
    "fee(1); fee(900); home('a'); $cart = new Cart(); $cart->add('tea'); $cart->add('jam');";
const TEST: &str = "tests/current-behaviour/CurrentBehaviour/CartCurrentBehaviourTest.php";
const FIXTURE: &str = "tests/current-behaviour/observations/fee/observations.json";

fn suite_files(project: &Project) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = walkdir::WalkDir::new(project.path("tests")).into_iter().flatten();
    files.filter_map(|file| Some((file.path().to_owned(), fs::read(file.path()).ok()?))).collect()
}

#[test]
fn a_second_run_changes_no_byte_with_or_without_the_recording() {
    let project = Locked::new(SHOP, TRAFFIC).project;
    let first = suite_files(&project);
    project.asis(&["generate"]).assert().success().says("Wrote 0 files");
    fs::remove_dir_all(project.path(".asis")).unwrap();
    fs::remove_dir_all(project.path(&format!("{SUITE}/CurrentBehaviour"))).unwrap();
    project.asis(&["generate"]).assert().success().prints("Locked 3 of 3");
    assert!(first == suite_files(&project));
}

#[test]
fn the_suite_holds_no_path_and_passes_at_another() {
    let mut locked = Locked::new(SHOP, TRAFFIC);
    let root = locked.project.root.to_str().unwrap().to_owned();
    assert!(
        suite_files(&locked.project)
            .values()
            .all(|bytes| !String::from_utf8_lossy(bytes).contains(&root))
    );
    locked.project.root = locked.project.beside("a longer name");
    fs::rename(root, &locked.project.root).unwrap();
    locked.plain().success().prints("OK (6 tests");
}

#[test]
fn a_persons_file_is_never_overwritten() {
    let project = program(SHOP, TRAFFIC);
    project.record();
    for path in [&format!("{SUITE}/phpunit.xml"), TEST, FIXTURE] {
        project.write(path, "[{\"input\": {}, \"output\": 1, \"exception\": null}]");
        let before = suite_files(&project);
        project.asis(&["generate"]).assert().code(2).says("asis did not write it");
        assert!(before == suite_files(&project));
        fs::remove_file(project.path(path)).unwrap();
    }
    project.asis(&["generate"]).assert().success();
    let edited = project.read(TEST) + "// Mine now.\n";
    project.write(TEST, &edited);
    project.asis(&["generate"]).assert().success().says("has been edited");
    assert_eq!(project.read(TEST), edited);
}

#[test]
fn files_as_windows_saves_them_still_work() {
    let locked = Locked::new(SHOP, TRAFFIC);
    for (path, bytes) in suite_files(&locked.project) {
        let mark = if path.ends_with("observations.json") { "\u{feff}" } else { "" };
        fs::write(
            path,
            format!("{mark}{}", String::from_utf8(bytes).unwrap().replace('\n', "\r\n")),
        )
        .unwrap();
    }
    locked.plain().success();
    let said = locked.project.asis(&["generate"]).assert().success().says("Wrote 0 files").err();
    assert!(!said.contains("edited"), "{said}");
}

#[test]
fn a_new_recording_adds_to_the_fixtures_and_replaces_nothing() {
    let project = Locked::new(SHOP, "fee(1);").project;
    project.write("run.php", format!("<?php require '{CODE}'; fee(900);"));
    project.record_sources();
    project.asis(&["generate"]).assert().success().prints("2 tests (1 new");
    let locked = project.read(FIXTURE);

    project.write(CODE, project.read(CODE).replace("? 49 : 0", "? 49 : 5"));
    project.record_sources();
    project.asis(&["generate"]).assert().code(1).prints("output: recorded 0, now 5");
    assert_eq!(project.read(FIXTURE), locked);
}

#[test]
fn a_damaged_or_newer_fixture_is_refused_with_its_place() {
    let locked = Locked::new(SHOP, TRAFFIC);
    let text = locked.project.read(FIXTURE);
    locked.project.write(FIXTURE, text.replacen("  {", "<<<<<<< HEAD\n  {", 1));
    locked
        .project
        .asis(&["generate"])
        .assert()
        .code(2)
        .says("fee/observations.json")
        .says("line 2");
    locked.project.write(FIXTURE, text.replace("\"format\": 1", "\"format\": 9"));
    locked
        .project
        .asis(&["generate"])
        .assert()
        .code(2)
        .says("has format 9, and this asis reads up to 3");
}

#[test]
fn only_narrows_the_work_and_must_match_something() {
    let project = program(SHOP, TRAFFIC);
    project.record();
    project
        .asis(&["generate", "--only", "nothing"])
        .assert()
        .code(2)
        .says("no recorded function matches");
    project.asis(&["generate", "--only", "cart"]).assert().success().prints("Locked 1 of 1");
}

#[test]
fn locking_nothing_is_a_finding_and_an_empty_suite_is_red() {
    let project =
        program("function save(): void { (new DOMDocument())->save('a.xml'); }", "save();");
    project.asis(&["generate"]).assert().code(2).says("asis record");
    project.record_sources();
    project
        .asis(&["generate"])
        .assert()
        .code(1)
        .prints("save: DOMDocument::save")
        .prints("Remedy:");
    assert!(!project.path("tests").exists());

    let locked = Locked::new(SHOP, "(new Cart())->add('tea');");
    fs::remove_file(locked.project.path(TEST)).unwrap();
    locked.plain().failure();
}

#[test]
fn the_fixtures_of_format_1_still_open_and_fit_their_schema() {
    let sample = |path: &str| {
        fs::read_to_string(format!("{}/tests/samples/format-1/{path}", env!("CARGO_MANIFEST_DIR")))
            .unwrap()
    };
    let fixture = sample("observations.json");
    let project = Project::new(&[
        ("code.php", &sample("code.php")),
        (&format!("{SUITE}/observations/Ledger.post/observations.json"), &fixture),
    ]);
    project.asis(&["generate", "--bootstrap", "code.php"]).assert().success().prints("(0 new");
    project.write("sound.json", &fixture);
    project.write("unsound.json", fixture.replace("@float", "@flot"));
    let schema = format!("{SUITE}/observations.schema.json");
    assert!(fit_schema(&project, &schema, &["sound.json".into()]));
    assert!(!fit_schema(&project, &schema, &["unsound.json".into()]));
    Locked::generate(project).fenced().success().prints("OK (4 tests");
}
