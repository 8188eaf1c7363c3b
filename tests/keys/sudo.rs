//! `sudo asis attach`, then the user's own commands. These need root.

use crate::common::attach::{ASIS, Tracer};
use crate::common::fpm::{Fpm, Options, is_root};
use crate::common::{Printed, Project};
use crate::newcomer;
use assert_cmd::assert::Assert;
use std::fs;
use std::os::unix::fs::{MetadataExt, chown, symlink};
use std::process::Command;

const ANN: u32 = 54321;

/// Gives Ann a home, and a copy of asis that she can run.
fn with_ann(project: &Project) {
    assert!(is_root(), "these tests change users and mount a file: run them as root");
    let home = project.beside("ann");
    fs::create_dir(&home).unwrap();
    chown(&home, Some(ANN), Some(ANN)).unwrap();
    let users = format!("root:x:0:0::/:/bin/sh\nann:x:{ANN}:{ANN}::{}:/bin/sh\n", home.display());
    fs::write(project.beside("passwd"), users).unwrap();
    assert!(project.command("cp").args([ASIS, "../asis"]).status().unwrap().success());
}

/// asis as sudo starts it for her, where she is in the list of users.
fn sudo(project: &Project) -> Command {
    let script = "mount --bind ../passwd /etc/passwd && exec \"$@\"";
    let mut asis = project.wrapped(&["unshare", "--mount", "sh", "-c", script, "-"], ASIS);
    asis.env_remove("XDG_CONFIG_HOME").env("HOME", project.beside("root"));
    asis.envs([("SUDO_USER", "ann"), ("SUDO_UID", "54321"), ("SUDO_GID", "54321")]);
    asis
}

fn ann(project: &Project) -> Command {
    let mut asis = project
        .wrapped(&["setpriv", "--reuid=54321", "--regid=54321", "--clear-groups"], "../asis");
    asis.env_remove("XDG_CONFIG_HOME").env_remove("ASIS_CACHE_DIR");
    asis.env("HOME", project.beside("ann"));
    asis
}

fn run(command: &mut Command) -> Assert {
    Assert::new(command.output().unwrap())
}

#[test]
fn what_sudo_records_is_locked_by_the_user_with_a_key_of_their_own() {
    let fpm = Fpm::start(Options::default());
    let project = &fpm.project;
    with_ann(project);
    let tracer = Tracer::start(sudo(project), fpm.pid(), &[]);
    fpm.get(7);
    assert!(tracer.stop().said.contains("ann/.config/asis/keys.txt. Back it up"));
    run(project.command("chown").args(["-R", "54321", "."])).success();

    for entry in walkdir::WalkDir::new(project.beside("ann")) {
        let about = entry.unwrap().metadata().unwrap();
        assert_eq!((about.uid(), about.gid()), (ANN, ANN));
    }
    assert!(!project.beside("root").exists());
    let generated = run(ann(project).args(["generate", "--json"])).success().json();
    assert_eq!(generated["requests"][0]["tests"], 1, "{generated:#}");
    // sudo hid this variable.
    run(ann(project).arg("list").env("XDG_CONFIG_HOME", project.beside("ann/etc"))).success();
}

#[test]
fn sudo_uses_the_key_that_the_user_has() {
    let project = newcomer();
    with_ann(&project);
    let own = run(ann(&project).args(["key", "--json"])).success().json();
    assert_eq!(run(sudo(&project).args(["key", "--json"])).success().stderr("").json(), own);
}

#[test]
fn a_link_in_the_users_home_takes_root_nowhere_that_the_user_could_not_go() {
    let project = Project::new(&[]);
    with_ann(&project);
    run(project.command("chmod").args(["600", "../config/asis/keys.txt"])).success();
    fs::create_dir(project.beside("roots")).unwrap();
    let config = project.beside("ann/.config");
    for (target, command) in [("roots", &["key"][..]), ("config", &["key", "export"])] {
        symlink(project.beside(target), &config).unwrap();
        run(sudo(&project).args(command)).code(3).stdout("").says("Permission denied");
        fs::remove_file(&config).unwrap();
    }
    assert_eq!(fs::read_dir(project.beside("roots")).unwrap().count(), 0);
}
