//! Which files `asis record` traces.

use crate::common::{Printed, Project};

fn project() -> Project {
    let project = Project::new(&[]);
    let mut run = String::from("<?php touch('ran');");
    for (folder, name) in [
        ("src", "own"),
        ("src/old", "old"),
        ("vendor/acme", "acme"),
        ("tests/current-behaviour", "generated"),
    ] {
        project.write(&format!("{folder}/a.php"), format!("<?php function {name}() {{}}"));
        run += &format!("require __DIR__ . '/{folder}/a.php'; {name}();");
    }
    project.write("run.php", run);
    project
}

fn traced(config: &str, flags: &[&str]) -> Vec<String> {
    let project = project();
    project.write("asis.toml", config);
    project.asis(&["record"]).args(flags).args(["--", "php", "run.php"]).assert().success();
    project.functions()
}

#[test]
fn vendor_and_generated_tests_are_left_out() {
    assert_eq!(traced("", &[]), ["old", "own"]);
    assert_eq!(traced("", &["--exclude", "**/old"]), ["own"]);
    assert_eq!(traced("out = 'src/old'", &[]), ["generated", "own"]);
}

#[test]
fn vendor_is_traced_when_asked_for() {
    assert_eq!(traced("", &["--include", "./vendor/acme/**"]), ["acme"]);
    assert_eq!(traced("exclude = []", &[]), ["acme", "old", "own"]);
}

#[test]
fn flags_override_keys() {
    let config = "include = ['src/*.php']";
    assert_eq!(traced(config, &[]), ["own"]);
    assert_eq!(traced(config, &["--include", "src/old"]), ["old"]);
}

#[test]
fn a_filter_that_matches_nothing_stops_the_command_from_running() {
    let project = project();
    for flags in [&["--include", "lib/**"][..], &["--include", "src", "--exclude", "src"]] {
        let done = project.asis(&["record"]).args(flags).args(["--", "php", "run.php"]).assert();
        done.code(2).says("no file to trace").says(flags[1]);
    }
    assert!(!project.path("ran").exists() && !project.path(".asis").exists());
}

#[test]
fn one_idle_glob_among_others_is_a_warning() {
    let arguments = ["record", "--include", "src", "--include", "scr", "--", "php", "run.php"];
    project().asis(&arguments).assert().success().says("warning: `scr` adds no file");
}

#[test]
fn alternatives_in_a_glob_are_refused() {
    let arguments = ["record", "--include", "{src,lib}/**", "--", "php", "run.php"];
    project().asis(&arguments).assert().code(2).says("only *, ** and ?");
}

#[test]
fn code_behind_a_link_is_named_in_a_warning_and_traced_by_the_flags_that_it_gives() {
    let project = project();
    std::fs::rename(project.path("src/old"), project.beside("plugins")).unwrap();
    std::os::unix::fs::symlink(project.beside("plugins"), project.path("src/old")).unwrap();
    std::os::unix::fs::symlink(project.path("src"), project.path("alias")).unwrap();
    let recorded = project.record().says("add --include . --include src/old");
    assert!(!recorded.err().contains("alias"), "{}", recorded.err());
    assert_eq!(project.functions(), ["own"]);

    let flags = ["record", "--include", ".", "--include", "src/old", "--", "php", "run.php"];
    assert!(!project.asis(&flags).assert().success().err().contains("warning"));
    assert_eq!(project.functions(), ["old", "own"]);
}
