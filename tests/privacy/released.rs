//! A site, its recording and its suite as the first release left them.

use crate::common::{Printed, Project};
use crate::locked::{Locked, SUITE};
use crate::suite::files;

fn site() -> Project {
    let project = Project::new(&[]);
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/first-release.tar.zst");
    assert!(project.command("tar").args(["--zstd", "-xf", sample]).status().unwrap().success());
    project
}

#[test]
fn its_suite_is_green_as_it_is_and_keeps_its_fixtures() {
    let project = site();
    let is_fixture = |it: &(std::path::PathBuf, Vec<u8>)| it.0.ends_with("observations.json");
    let fixtures =
        |project: &Project| Vec::from_iter(files(project).into_iter().filter(is_fixture));
    let before = fixtures(&project);
    let suite = ["exec", "--", "phpunit", "-c", &format!("{SUITE}/phpunit.xml")];
    project.asis(&suite).assert().success().prints("OK (");
    project.asis(&["check"]).assert().success();

    let locked = Locked::generate(project).with_extension();
    assert!(fixtures(&locked.project) == before, "{:#}", locked.report);
    locked.keeps("$catalogue", "$catalogue ").breaks("* 100", "* 10");
}

#[test]
fn its_recording_locks_what_it_did() {
    let project = site();
    std::fs::remove_dir_all(project.path(SUITE)).unwrap();
    let locked = Locked::generate(project).with_extension().hides("correct-horse|signing-key");
    assert_eq!(locked.report["requests"][0]["tests"], 2, "{:#}", locked.report);
    assert!(["price", "sign", "user", "slug", "cache_name"].iter().all(|it| locked.tests(it) > 0));
    locked.fenced().success();
}
