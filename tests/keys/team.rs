//! `asis key add`, `remove` and `rotate`

use crate::common::fpm::{Fpm, Options};
use crate::common::{KEY, Printed, Project};
use crate::{listing, newcomer};
use asis_tracer::keys::PrivateKey;
use assert_cmd::assert::Assert;
use serde_json::json;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

fn key(project: &Project, arguments: &[&str]) -> Assert {
    project.asis(&["key"]).args(arguments).assert()
}

#[test]
fn add_lists_a_teammate_beside_the_user_and_both_read_new_recordings() {
    let (project, mate) = (newcomer(), PrivateKey::generate());
    for _ in 0..2 {
        key(&project, &["add", &mate.public().to_string()]).success();
        let own = &project.keyring().public()[0];
        assert_eq!(project.read("asis.toml"), listing(&[own, &mate.public()]));
    }
    project.record();
    project.asis(&["list"]).assert().success();
    project.asis(&["list"]).env("ASIS_KEY", mate.reveal()).assert().success().prints("greet");
}

#[test]
fn the_settings_stay_as_they_were_saved() {
    let (own, mate) = (KEY.public(), PrivateKey::generate().public().to_string());
    let saved = |more: &str| {
        format!(
            "\u{feff}# Ours\r\nonly = [ 'a' ]\r\n\r\n[keys] # who\r\npublic = [\r\n\t'{own}', # ann\r\n\
             {more}]\r\n\r\n[plan]\r\n# days = 9\r\n"
        )
    };
    let project = Project::new(&[("asis.toml", &saved(""))]);
    key(&project, &["add", &mate]).success();
    assert_eq!(project.read("asis.toml"), saved(&format!("\t\"{mate}\",\r\n")));
    let left = key(&project, &["remove", &mate, "--json"]).success().json();
    assert_eq!(
        (left, project.read("asis.toml")),
        (json!({"listed": [own.to_string()]}), saved(""))
    );
}

#[test]
fn a_wrong_key_changes_nothing_and_a_private_one_is_not_quoted() {
    let before = listing(&[&KEY.public()]);
    let (project, other) = (Project::new(&[("asis.toml", &before)]), PrivateKey::generate());
    for command in ["add", "remove"] {
        let said = key(&project, &[command, &other.reveal()]).code(2).says("a private key").err();
        assert!(!said.contains(&other.reveal()[16..40]));
        key(&project, &[command, "age1typo"]).code(2).says("it is no public key");
    }
    let (own, other) = (KEY.public().to_string(), other.public().to_string());
    key(&project, &["remove", &other]).code(2).says("does not list");
    key(&project, &["remove", &own]).code(2).says("the only key listed");
    key(&project, &["add", &other, "--out", "typo"]).code(2).says("typo is no folder");
    project
        .asis(&["key", "rotate"])
        .env("ASIS_KEY", KEY.reveal())
        .assert()
        .code(2)
        .says("unset it");
    assert_eq!((project.read("asis.toml"), project.keyring().0.len()), (before, 1));
}

#[test]
fn rotate_swaps_the_listed_key_and_old_recordings_still_open() {
    let (project, mate) = (newcomer(), PrivateKey::generate().public());
    project.write("asis.toml", listing(&[&mate]));
    key(&project, &["rotate"]).code(2).says("none to replace");
    project.asis(&["key", "import"]).write_stdin(KEY.reveal()).assert().success();
    project.write("asis.toml", listing(&[&KEY.public(), &mate]));
    project.record();

    key(&project, &["rotate"]).success().prints("back it up again");
    let [new, old] = project.keyring().public().try_into().unwrap();
    assert_eq!((old, project.read("asis.toml")), (KEY.public(), listing(&[&new, &mate])));
    project.record();
    assert_eq!(project.list()["functions"][0]["calls"], 2);
    let mut stolen = project.asis(&["list"]);
    stolen.arg(&project.recordings()[1]).env("ASIS_KEY", KEY.reveal()).assert().code(2);
}

/// A suite whose one request is sealed for [`KEY`].
fn sealed_site() -> Project {
    let fpm = Fpm::start(Options::default());
    let tracer = fpm.project.attach(fpm.pid(), &[]);
    fpm.get(7);
    tracer.stop();
    let project = Project::new(&[("index.php", &fpm.project.read("index.php"))]);
    project.asis(&["generate"]).args(fpm.project.recordings()).assert().success();
    project
}

/// Every file of the project, with its bytes.
fn files(project: &Project) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(&project.root).into_iter().map(Result::unwrap);
    let paths = entries.map(walkdir::DirEntry::into_path).filter(|it| it.is_file());
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

#[test]
fn the_sealed_tests_follow_the_list() {
    let (project, mate) = (sealed_site(), PrivateKey::generate());
    let passes_with = |key: &PrivateKey| {
        let suite = ["exec", "--", "phpunit", "-c", "tests/current-behaviour/phpunit.xml"];
        project.asis(&suite).env("ASIS_KEY", key.reveal()).output().unwrap().status.success()
    };
    assert!(passes_with(&KEY) && !passes_with(&mate));
    key(&project, &["add", &mate.public().to_string()]).success();
    assert!(passes_with(&KEY) && passes_with(&mate));
    key(&project, &["rotate"]).success();
    let new = &project.keyring().0[0];
    assert!(passes_with(new) && passes_with(&mate) && !passes_with(&KEY));

    fs::rename(project.path("tests/current-behaviour"), project.path("tests/moved")).unwrap();
    key(&project, &["remove", &mate.public().to_string(), "--out", "tests/moved"]).success();
    fs::rename(project.path("tests/moved"), project.path("tests/current-behaviour")).unwrap();
    assert!(passes_with(new) && !passes_with(&mate));
}

#[test]
fn someone_who_cannot_open_the_sealed_tests_changes_nothing() {
    let (project, stranger) = (sealed_site(), PrivateKey::generate());
    project.write("asis.toml", listing(&[&KEY.public(), &stranger.public()]));
    fs::write(project.key_file(), stranger.reveal()).unwrap();
    let before = files(&project);
    let (own, other) = (stranger.public().to_string(), KEY.public().to_string());
    for arguments in [&["add", &own][..], &["remove", &other], &["rotate"]] {
        key(&project, arguments).code(2).says(&format!("asis key add {own}"));
    }
    assert!(files(&project) == before && project.keyring().0.len() == 1);
}
