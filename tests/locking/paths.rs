//! Replayed code sees the path at which it was recorded, wherever the project lies today.

use crate::common::{Printed, Project};
use crate::locked::{CODE, Locked, SUITE, program};
use serde_json::Value;

fn boot(locked: &Locked) -> Value {
    serde_json::from_str(&locked.project.read(&format!("{SUITE}/asis/boot.json"))).unwrap()
}

#[test]
fn calls_that_compute_from_the_path_hold_in_a_folder_of_any_name() {
    let code =
        "function cache_key(): string { return 'theme-' . md5(json_encode(__DIR__ . '/theme')); }
        function folder(): string { return basename(dirname(__DIR__)); }
        function width(string $file = __FILE__): int { return strlen($file); }
        function view(): string { return __DIR__ . '/view.php'; }";
    let locked = Locked::new(code, "cache_key(); folder(); width(); view();").with_extension();
    let recorded = locked.project.root.to_str().unwrap().to_owned();
    for function in ["cache_key", "folder", "width"] {
        let entry = &locked.fixture(function)[0];
        assert_eq!((&entry["root"], &entry["format"]), (&recorded[..].into(), &3.into()));
        assert_eq!(entry.get("tape"), None);
    }
    assert_eq!(locked.fixture("view")[0].get("root"), None);
    assert_eq!(boot(&locked)["recordedRoot"], recorded);

    let locked = locked.moved("a-clone-of-quite-another-name").locks_all();
    locked.simple().success();
    locked.project.asis(&["check"]).assert().success();
    let today = format!("{}/src/", locked.project.root.display());
    locked.edited("/view.php", "/page.php", Locked::fenced).failure().prints(&today);
    let locked = locked.keeps("'theme-'", "\"theme-\"").breaks("/theme", "/x");
    assert_eq!(Locked::generate(locked.project).report["files_changed"], 0);
}

#[test]
fn a_suite_that_does_not_need_its_path_does_not_hold_it() {
    let project = program("function view() { return __DIR__ . '/view.php'; }", "echo view();");
    let locked = Locked::of_run(project).holds_requests(1);
    assert_eq!(boot(&locked).get("recordedRoot"), None);
    let root = locked.project.root.to_str().unwrap();
    for fixture in [locked.fixture("view"), locked.fixture_of_script("run.php")] {
        assert!(!fixture.to_string().contains(root), "{fixture}");
    }
    locked.moved("elsewhere").holds_requests(1).simple().success();
}

const TELLS_ALL: &str = r#"
    function strict(int $number): void {}
    function paths(): array {
        set_include_path(dirname(__DIR__) . '/lib');
        spl_autoload_register(function (string $class) {
            $file = realpath(glob(dirname(__DIR__) . "/lib/$class.*")[0]);
            $GLOBALS['loaded'] = $file;
            is_file($file) && require "$class.php";
        });
        set_error_handler(function ($level, $message, $file) use (&$paths) { $paths[] = $file; return false; });
        @$undefined;
        try { strict('x'); } catch (TypeError $e) { array_push($paths, $e->getMessage(), $e->getFile(), $e->getTraceAsString()); }
        return [...$paths, error_get_last()['file'], Shelf::HOME, $GLOBALS['loaded'], (new ReflectionClass('Shelf'))->getFileName(),
            (new ReflectionFunction('strict'))->getFileName(), debug_backtrace()[0]['file'], eval('return __DIR__;')];
    }"#;

#[test]
fn every_way_of_asking_gives_the_recorded_path_and_a_checkout_there_is_not_read() {
    let project = program(TELLS_ALL, "echo implode(' ', array_map('crc32', paths()));");
    let shelf = "<?php class Shelf { const HOME = __DIR__ . '/shelf'; }";
    project.write("lib/Shelf.php", shelf);
    let locked = Locked::of_run(project).holds_requests(1);
    let recorded = locked.project.root.clone();

    // Within the recorded folder, under a name that extends its name, and apart from it.
    let mut today = recorded.clone();
    for place in [recorded.join("releases/2"), recorded.with_file_name("project-2/b")] {
        let aside = recorded.with_file_name("aside");
        std::fs::rename(&today, &aside).unwrap();
        std::fs::create_dir_all(place.parent().unwrap()).unwrap();
        std::fs::rename(&aside, &place).unwrap();
        std::fs::create_dir_all(recorded.join("lib")).unwrap();
        std::fs::write(recorded.join("lib/Shelf.php"), "<?php exit('the other checkout');")
            .unwrap();
        today = place;

        let check = || locked.project.asis(&["check", "--all"]).current_dir(&today).assert();
        check().success();
        std::fs::write(today.join("lib/Shelf.php"), shelf.replace("/shelf", "/rack")).unwrap();
        check().code(1);
        std::fs::write(today.join("lib/Shelf.php"), shelf).unwrap();
    }
}

#[test]
fn code_beside_the_project_moves_with_it() {
    let code = "require dirname(__DIR__, 2) . '/common/tax.php';
        function key_of(): string { return md5(__DIR__) . tax(); }";
    let project = program(code, "echo key_of();");
    project.write("../common/tax.php", "<?php function tax() { return 19; }");
    project.asis(&["record", "--", "php", "run.php"]).assert().success();
    let clone = Project::named("clone", &[]);
    std::fs::rename(project.beside("common"), clone.beside("common")).unwrap();
    std::fs::rename(&project.root, &clone.root).unwrap();
    Locked::generate(clone).with_extension().holds_requests(1).locks_all();
}

#[test]
fn mutants_run_at_the_recorded_path_too() {
    let code = "function width(int $margin): int { return strlen(__DIR__) + $margin; }";
    let locked = Locked::new(code, "width(3);").moved("somewhere-else");
    let report = locked.project.asis(&["mutate", "--json", CODE]).assert().success().json();
    assert!(report["killed"].as_u64().unwrap() > 0, "{report:#}");
}
