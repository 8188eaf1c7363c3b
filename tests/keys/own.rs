//! The user's key file, `ASIS_KEY`, and `asis key`, `export` and `import`.

use crate::common::attach::ASIS;
use crate::common::{KEY, Printed, Project, Running};
use crate::{listing, newcomer};
use asis_tracer::keys::PrivateKey;
use serde_json::json;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn the_first_command_that_needs_a_key_makes_a_private_one_and_says_so_once() {
    let project = newcomer();
    project.asis(&["list"]).assert().code(2);
    project.asis(&["doctor"]).assert().prints("none yet; recording makes one");
    project.asis(&["key", "export"]).assert().code(2).says("`asis key` makes one");
    assert!(!project.beside("config").exists());

    let file = project.key_file();
    project.record().says(file.to_str().unwrap()).says("Back it up").says("Next: asis generate");
    assert_eq!([&file, file.parent().unwrap()].map(mode), [0o600, 0o700]);
    assert!(!project.record().err().contains("Back it up"));
    assert_eq!((project.keyring().0.len(), project.calls("greet").len()), (1, 2));
    assert!(!project.path("asis.toml").exists());
}

#[test]
fn without_xdg_the_key_is_in_the_home_folder() {
    let project = newcomer();
    let mut asis = project.asis(&["key"]);
    asis.env("XDG_CONFIG_HOME", "").env("HOME", project.beside("home")).assert().success();
    assert!(project.beside("home/.config/asis/keys.txt").is_file());
}

#[test]
fn commands_that_race_for_the_first_key_end_with_the_same() {
    let project = newcomer();
    let start = |_| Running::start(project.command(ASIS).args(["key", "--json"]));
    let racers = Vec::from_iter((0..12).map(start));
    let ended = Vec::from_iter(racers.into_iter().map(|it| it.finish().success()));
    let [key] = &project.keyring().public()[..] else { panic!("one key") };
    assert!(ended.iter().all(|it| it.json()["public_key"] == key.to_string()));
    assert_eq!(ended.iter().filter(|it| it.err().contains("Back it up")).count(), 1);
}

#[test]
fn init_makes_the_key_and_lists_it() {
    let project = newcomer();
    project.asis(&["init"]).assert().success().says("Back it up");
    let shown = project.asis(&["key", "--json"]).assert().success().json();
    assert_eq!(shown["listed"], json!([project.keyring().public()[0].to_string()]));
}

#[test]
fn key_shows_the_list_and_the_lines_for_a_server_but_no_private_key() {
    let (own, mate) = (KEY.public(), PrivateKey::generate().public());
    let project = Project::new(&[]);
    project.asis(&["key"]).assert().success().prints(&listing(&[&own]));
    project.write("asis.toml", listing(&[&mate, &own]));
    let shown = project.asis(&["key"]).assert().success().stderr("");
    assert!(!shown.out().contains("SECRET"));
    shown.prints(&format!("{mate} (another's)")).prints(&format!("{own} (yours)"));
    assert_eq!(
        project.asis(&["key", "--json"]).assert().json(),
        json!({
            "public_key": own.to_string(), "other_public_keys": [], "file": project.key_file(),
            "listed": [mate.to_string(), own.to_string()], "toml": listing(&[&mate, &own]),
        })
    );
    project.write("asis.toml", listing(&[&mate]));
    project.asis(&["key"]).assert().success().says(&format!("asis key add {own}"));
}

#[test]
fn import_adds_each_key_once_and_keeps_the_file_as_it_was_saved() {
    let project = Project::new(&[]);
    let saved = format!("# my laptop\r\n{}", KEY.reveal());
    fs::write(project.beside("dotfile"), &saved).unwrap();
    fs::remove_file(project.key_file()).unwrap();
    symlink(project.beside("dotfile"), project.key_file()).unwrap();
    let [first, second] = [(); 2].map(|()| PrivateKey::generate());
    project.write(
        "carried",
        format!("\u{feff}# staging\r\n {0}\r\n\r\n{0} # again\r\n", first.reveal()),
    );

    project.asis(&["key", "import", "carried"]).assert().success().prints("Added 1 key");
    project.asis(&["key", "import", "carried"]).assert().success().prints("already");
    let mut piped = project.asis(&["key", "import", "-", "--json"]);
    let added = piped.write_stdin(second.reveal() + " " + &KEY.reveal()).assert().success().json();
    assert_eq!(added["added"], json!([second.public().to_string()]));
    let all = [&*KEY, &first, &second].map(|key| key.reveal() + "\n").concat();
    project.asis(&["key", "export"]).assert().success().stdout(all);
    assert!(fs::read_to_string(project.beside("dotfile")).unwrap().starts_with(&saved));
    assert!(project.key_file().is_symlink() && mode(&project.key_file()) == 0o600);
}

#[test]
fn what_is_no_private_key_is_refused_unquoted_and_changes_nothing() {
    let project = Project::new(&[]);
    let before = fs::read(project.key_file()).unwrap();
    let good = PrivateKey::generate().reveal();
    let torn = &good[..60];
    for (text, cause) in [
        (format!("{good}\n{torn}"), "stdin:2: it is no private key"),
        (KEY.public().to_string(), "stdin:1: it is no private key"),
        ("# nothing".into(), "stdin holds no private key"),
    ] {
        let done = project.asis(&["key", "import"]).write_stdin(text).assert().code(2).says(cause);
        assert!(!done.err().contains(&good[16..40]));
    }
    let done = project.asis(&["key", "import", &good]).assert().code(2).says("on stdin");
    assert!(!done.err().contains(&good[16..40]));
    assert_eq!(fs::read(project.key_file()).unwrap(), before);

    fs::write(project.key_file(), torn).unwrap();
    project.asis(&["key"]).assert().code(2).says("keys.txt:1: it is no private key");
    project.asis(&["key", "import"]).write_stdin(&*good).assert().code(2).says("keys.txt:1");
    project.asis(&["doctor"]).assert().code(3).prints("FAIL  keys");
    assert_eq!(fs::read_to_string(project.key_file()).unwrap(), torn);
}

#[test]
fn the_variable_takes_the_place_of_the_file_unless_it_is_empty() {
    let project = newcomer();
    project.record();
    let (own, other) = (project.keyring().0[0].reveal(), PrivateKey::generate().reveal());
    let list = |value: &str| project.asis(&["list"]).env("ASIS_KEY", value).assert();
    list(&other).code(2).says("ASIS_KEY has only the private key of age1");
    list(" \n").success();
    list("hunter2").code(2).says("ASIS_KEY:1: it is no private key");
    fs::remove_file(project.key_file()).unwrap();
    list(&format!("# for CI\r{other}\t{own}\r\n")).success().prints("greet");
}

#[test]
fn a_recorded_command_is_not_given_the_key() {
    let project =
        Project::new(&[("run.php", "<?php var_export(getenv('ASIS_KEY'));")]).without_key();
    let mut asis = project.asis(&["record", "--", "php", "run.php"]);
    asis.env("ASIS_KEY", KEY.reveal()).assert().success().stdout("false");
    assert!(!project.beside("config").exists());
}

#[test]
fn a_private_key_anywhere_in_the_settings_is_refused_unquoted() {
    let (project, key) = (Project::new(&[]), KEY.reveal());
    for line in ["public = ['K']", "public = 'K'", "private = 'K'", "K = 1", "K", "# K"] {
        for key in [key.clone(), key.to_lowercase()] {
            project.write("asis.toml", format!("[keys]\n{}", line.replace('K', &key)));
            let done = project.asis(&["key"]).assert().code(2).stdout("");
            assert!(!done.err().contains(&key[16..40]));
            done.says("asis.toml:2: this is a private key");
        }
    }
    project.write("asis.toml", format!("keys.public = ['{}', 'age1typo']", KEY.public()));
    project.asis(&["key"]).assert().code(2).says("cannot use entry 2: it is no public key");
}
