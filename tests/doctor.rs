//! `asis doctor`

mod common;

use assert_cmd::Command;
use common::{Printed, Project};

fn project() -> Project {
    Project::new(&[("run.php", "<?php function f() {} f();")])
}

/// The failed checks of a `doctor --json`, as `name: detail` lines.
fn failures(doctor: &mut Command) -> Vec<String> {
    let report = doctor.arg("--json").assert().code(3).json();
    assert_eq!(report["ok"], false);
    let failed = report["checks"].as_array().unwrap().iter().filter(|check| check["ok"] == false);
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    failed.map(|check| text(&check["name"]) + ": " + &text(&check["detail"])).collect()
}

#[track_caller]
fn assert_failures(doctor: &mut Command, expected: &[(&str, &str)]) {
    let found = failures(doctor);
    let fits = |(line, (name, fix)): (&String, &(&str, &str))| {
        line.starts_with(name) && line.contains(fix)
    };
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(fits), "{found:#?}");
}

#[test]
fn a_sound_set_up_passes_every_check() {
    let project = project();
    project.record();
    let done = project.asis(&["doctor"]).assert().success().prints("1 sound recording").out();
    let names = Vec::from_iter(
        done.lines().filter_map(|line| line.strip_prefix("ok")?.split_whitespace().next()),
    );
    let names = Vec::from_iter(names.into_iter().filter(|name| *name != "pcov"));
    assert_eq!(
        names.join(" "),
        "config php headers compiler extension fence phpunit rings keys recordings"
    );
}

#[test]
fn every_fault_is_reported_with_its_fix() {
    let project = project();
    project.write("asis.toml", "ot = 'x'");
    project.write(".asis/recordings/stray.asis", "not one");
    assert_failures(
        project.asis(&["doctor", "--phpunit", "missing"]).env("CC", "missing-cc"),
        &[
            ("config", "did you mean `out`?"),
            ("compiler", "install gcc libc6-dev"),
            ("phpunit", "composer require"),
            ("recordings", "stray.asis: it is not an asis recording"),
        ],
    );
}

#[test]
fn an_unsupported_php_hides_the_checks_that_need_it() {
    let project = project();
    project.fake_php("php8.1", "8.1.2-1ubuntu2", "disabled");
    assert_failures(&mut project.asis(&["doctor", "--php", "./php8.1"]), &[("php", "8.2 to 8.5")]);
}

#[test]
fn composers_phpunit_comes_before_the_one_on_path() {
    let project = project();
    project.write("vendor/bin/phpunit", "PHPUnit 8.5.40 by Sebastian Bergmann");
    assert_failures(&mut project.asis(&["doctor"]), &[("phpunit", "PHPUnit 8.5.40; install 9.6")]);
    project.write("asis.toml", "phpunit = 'phpunit'");
    project.asis(&["doctor"]).assert().success();
}

#[test]
fn an_extension_that_does_not_load_is_noticed() {
    let project = project();
    project.script("cc", "echo junk > asis.so");
    let mut doctor = project.asis(&["doctor"]);
    doctor.env("CC", project.path("cc")).env("ASIS_CACHE_DIR", project.beside("cache"));
    assert_failures(&mut doctor, &[("extension", "asis ext build")]);
}

#[test]
fn opcaches_inlining_jit_and_preloading_are_named() {
    let project = project();
    let extension = project.asis(&["ext", "path"]).assert().success().out();
    let ini = format!(
        "extension={extension}opcache.enable_cli=1\nopcache.jit=tracing\n\
         opcache.jit_buffer_size=8M\nopcache.preload_user=root\nopcache.preload={}\n",
        project.path("run.php").display()
    );
    project.write("ini/more.ini", ini);
    let mut doctor = project.asis(&["doctor"]);
    doctor.env("PHP_INI_SCAN_DIR", format!(":{}", project.path("ini").display()));
    let said = doctor.assert().success().prints("warn  inlining").prints("level=0x7FFE3FFF");
    said.prints("JIT is configured").prints(" preload ");
}
