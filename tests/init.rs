//! `asis init`

mod common;

use common::{KEY, Printed, Project};
use serde_json::json;

#[test]
fn composers_autoload_paths_become_the_traced_code() {
    let manifest = r#"{
        "autoload": {"psr-4": {"App\\": ["./src/", "gone/"]}, "files": ["lib/helpers.php"]},
        "autoload-dev": {"classmap": ["dev/"]}
    }"#;
    let project = Project::new(&[
        ("composer.json", manifest),
        ("src/a.php", "<?php function own() {}"),
        ("lib/helpers.php", "<?php function helper() {}"),
        ("dev/a.php", "<?php function tool() {}"),
        (
            "run.php",
            "<?php foreach (glob('*/*.php') as $file) require $file; own(); helper(); tool();",
        ),
    ]);
    let done = project.asis(&["init"]).assert().success();
    done.prints(r#"include = ["lib/helpers.php", "src"]"#).says("Next: asis doctor");
    project.record();
    assert_eq!(project.functions(), ["helper", "own"]);
}

#[test]
fn without_composer_the_folders_that_hold_php_are_traced() {
    let files =
        ["index.php", "lib/deep/a.inc", "css/a.css", "vendor/a.php", "tests/a.php", ".git/a.php"];
    let project = Project::new(&files.map(|path| (path, "")));
    let done = project.asis(&["init", "--json"]).assert().success();
    assert_eq!(
        done.json(),
        json!({"file": "asis.toml", "include": ["*.php", "lib"], "framework": "phpunit", "preset": null,
            "public_key": KEY.public().to_string()})
    );
}

#[test]
fn a_project_that_requires_pest_gets_pest() {
    let manifest = r#"{"require-dev": {"phpunit/phpunit": "^11", "pestphp/pest": "^3.0"}}"#;
    let project = Project::new(&[("composer.json", manifest), ("a.php", "")]);
    project.asis(&["init"]).assert().success().prints(r#"framework = "pest""#);
    assert!(project.read("asis.toml").contains("\nframework = \"pest\"\n"));
}

#[test]
fn the_keys_in_its_comments_are_valid() {
    let project = Project::new(&[("run.php", "<?php function f() {} f();")]);
    project.asis(&["init"]).assert().success();
    let written = project.read("asis.toml");
    let keys = written.lines().filter(|line| line.contains(" = ") || line.starts_with('['));
    let keys: Vec<&str> = keys.map(|line| line.trim_start_matches("# ")).collect();
    assert!(keys.len() > 10);
    project.write("asis.toml", keys.join("\n"));
    project.record();
}

#[test]
fn an_existing_file_is_never_overwritten() {
    let project = Project::new(&[("asis.toml", "# mine"), ("a.php", "")]);
    project.asis(&["init"]).assert().code(2).says("exists already");
    assert_eq!(project.read("asis.toml"), "# mine");
}

#[test]
fn a_folder_without_php_and_a_broken_manifest_are_refused() {
    let project = Project::new(&[]);
    project.asis(&["init"]).assert().code(2).says("holds no PHP file");
    project.write("composer.json", "{\n,");
    project.asis(&["init"]).assert().code(2).says("composer.json").says("line 2");
    assert!(!project.path("asis.toml").exists());
}

#[test]
fn a_framework_brings_what_to_trace_its_caches_and_its_logs() {
    for (name, files, traced, line) in [
        (
            "Laravel",
            ["artisan", "bootstrap/app.php", "app/a.php"],
            json!(["app", "artisan"]),
            "artisan config:cache",
        ),
        (
            "Symfony",
            ["bin/console", "config/bundles.php", "src/a.php"],
            json!(["bin/console", "src"]),
            "\ncaches = [\"var/cache\"]",
        ),
        (
            "WordPress",
            ["wp-settings.php", "wp-includes/version.php", "wp-content/plugins/a.php"],
            json!(["wp-content/plugins"]),
            "\nignore_sinks = [\"error_log\"",
        ),
    ] {
        let project = Project::new(&files.map(|path| (path, "")));
        let done = project.asis(&["init", "--json"]).assert().success().json();
        assert_eq!((&done["preset"], &done["include"]), (&json!(name), &traced));
        assert!(project.read("asis.toml").contains(line), "{}", project.read("asis.toml"));
        project.asis(&["record", "--", "php", files[2]]).assert().success();
    }
}
