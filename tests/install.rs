//! `asis ext install` and `uninstall`, on copies of the usual ini layouts.

mod common;

use assert_cmd::assert::Assert;
use common::{Printed, Project};
use std::fs;

/// A PHP that scans `scanned` and has its extensions in `lib`.
fn layout(folders: &[&str]) -> Project {
    let project = Project::new(&[]);
    project.write("php.ini", format!("extension_dir={}", project.path("lib").display()));
    folders.iter().for_each(|folder| fs::create_dir_all(project.path(folder)).unwrap());
    project
}

fn ext(project: &Project, scanned: &str, action: &str) -> Assert {
    let mut asis = project.asis(&["ext", action]);
    asis.env("PHPRC", project.path("php.ini"))
        .env("PHP_INI_SCAN_DIR", project.path(scanned))
        .assert()
}

fn loads(project: &Project, scanned: &str) -> bool {
    let mut php = project.command("php");
    php.env("PHPRC", project.path("php.ini")).env("PHP_INI_SCAN_DIR", project.path(scanned));
    php.args(["--ri", "asis"]).output().unwrap().status.success()
}

fn files(project: &Project) -> Vec<String> {
    let entries = walkdir::WalkDir::new(&project.root).sort_by_file_name().into_iter().flatten();
    let files = entries.filter(|entry| !entry.file_type().is_dir());
    files.map(|it| it.path().strip_prefix(&project.root).unwrap().display().to_string()).collect()
}

#[test]
fn debians_layout_gets_one_file_and_a_link_for_each_sapi() {
    let (cli, fpm) = ("8.3/cli/conf.d", "8.3/fpm/conf.d");
    let project = layout(&[cli, fpm, "8.3/mods-available"]);
    for _again in 0..2 {
        ext(&project, cli, "install").success().says("reload FPM");
    }
    assert_eq!(
        files(&project).join(" "),
        "8.3/cli/conf.d/90-asis.ini 8.3/fpm/conf.d/90-asis.ini 8.3/mods-available/asis.ini \
         lib/asis.so php.ini"
    );
    assert!(loads(&project, cli) && loads(&project, fpm));
    assert!(project.read("8.3/fpm/conf.d/90-asis.ini").contains("optimization_level=0x7FFE3FFF"));
    ext(&project, cli, "uninstall").success().prints("lib/asis.so");
    assert_eq!(files(&project), ["php.ini"]);
    ext(&project, cli, "uninstall").success().says("was not installed");
}

#[test]
fn dockers_layout_gets_one_file() {
    let project = layout(&["php/conf.d"]);
    ext(&project, "php/conf.d", "install").success();
    assert_eq!(files(&project), ["lib/asis.so", "php/conf.d/zz-asis.ini", "php.ini"]);
    assert!(loads(&project, "php/conf.d"));
    ext(&project, "php/conf.d", "uninstall").success();
    assert_eq!(files(&project), ["php.ini"]);
}

#[test]
fn a_persons_files_are_neither_replaced_nor_removed() {
    for theirs in ["conf.d/zz-asis.ini", "lib/asis.so"] {
        let project = layout(&["conf.d"]);
        project.write(theirs, "; mine");
        ext(&project, "conf.d", "install").code(3).says("was not written by asis");
        ext(&project, "conf.d", "uninstall").success();
        assert_eq!((files(&project).len(), project.read(theirs)), (2, "; mine".into()));
    }
}

#[test]
fn an_extension_that_a_persons_line_loads_is_not_loaded_twice() {
    let project = layout(&["conf.d"]);
    let extension = project.asis(&["ext", "path"]).assert().success().out();
    project.write("conf.d/mine.ini", format!("extension={extension}"));
    ext(&project, "conf.d", "install").code(3).says("loads the extension already");
    assert_eq!(files(&project), ["conf.d/mine.ini", "php.ini"]);
}
