//! Who can read a recording, and what is said of one that cannot be read.

use crate::common::fpm::{Fpm, Options};
use crate::common::{KEY, Printed, Project, wait_until};
use crate::{NAME, listing, newcomer};
use asis_tracer::keys::PrivateKey;
use nix::sys::signal::SIGKILL;
use std::fs;
use std::ops::Range;

/// A recording of another user, for [`KEY`] alone.
fn server() -> Project {
    let server = newcomer();
    server.write("asis.toml", listing(&[&KEY.public()]));
    server.record().says("It cannot be read here").says(&KEY.public().to_string());
    server
}

/// Where the frames lie, the head first.
fn frames(file: &[u8]) -> Vec<Range<usize>> {
    let frame = |start: usize| {
        let length = u32::from_le_bytes(file.get(start + 4..start + 8)?.try_into().unwrap());
        Some(start..start + 16 + length as usize)
    };
    std::iter::successors(frame(12), |last| frame(last.end)).collect()
}

#[test]
fn a_server_with_only_the_public_key_records_and_cannot_read_its_recording() {
    let server = server();
    assert!(!server.beside("config").exists());
    let path = &server.recordings()[0];
    let name = path.file_name().unwrap().to_str().unwrap();
    for command in [&["list"][..], &["show", "greet"], &["export"], &["generate"]] {
        let done = server.asis(command).assert().code(2).stdout("").says(name);
        done.says(&format!("encrypted for {}, and there is no private key in", KEY.public()));
    }
    server.asis(&["doctor"]).assert().success().prints("warn  keys").prints("1 that no key here");

    let bytes = fs::read(path).unwrap();
    let root = server.root.to_str().unwrap();
    // The last starts a zstd frame, which would hide the others from a search alone.
    for part in [&NAME.as_bytes()[..8], b"greet", b"run.php", root.as_bytes(), b"\x28\xb5\x2f\xfd"]
    {
        assert!(!bytes.windows(part.len()).any(|it| it == part), "{}", part.escape_ascii());
    }
    let laptop = Project::new(&[("run.php", &server.read("run.php"))]);
    laptop.write(&format!(".asis/recordings/{name}"), bytes);
    laptop.asis(&["show", "greet"]).assert().success().prints(NAME);
}

#[test]
fn a_wrong_key_is_named_beside_the_right_one() {
    let (server, wrong) = (server(), PrivateKey::generate());
    server.asis(&["key", "import"]).write_stdin(wrong.reveal()).assert().success();
    let done = server.asis(&["list"]).assert().code(2).says(&KEY.public().to_string());
    done.says(&format!("only the private key of {}", wrong.public())).says("asis key import");
}

#[test]
fn merge_encrypts_for_the_keys_that_the_project_lists_now() {
    let (project, mate) = (newcomer(), PrivateKey::generate());
    project.record();
    project.write("asis.toml", listing(&[&mate.public()]));
    project.asis(&["merge", "--out", "all.asis"]).args(project.recordings()).assert().success();
    project.asis(&["list", "all.asis"]).assert().code(2);
    project.asis(&["list", "all.asis"]).env("ASIS_KEY", mate.reveal()).assert().success();
    let mut again = project.asis(&["merge", "--out", "all.asis"]);
    again.args(project.recordings()).assert().code(2).says("add --force");
}

#[test]
fn a_killed_tracer_leaves_what_it_had_for_a_second_and_says_that_it_is_cut_short() {
    let code = "<?php function login($password) {} login('correct horse'); fgets(STDIN);";
    let project = Project::new(&[("run.php", code)]);
    let asis = project.start(&["record", "--", "php", "run.php"]);
    let has_frame = |path| frames(&fs::read(path).unwrap()).len() > 1;
    wait_until("the call is on disk", || {
        project.recordings().into_iter().any(has_frame) && !project.calls("login").is_empty()
    });
    nix::sys::signal::killpg(asis.pid, SIGKILL).unwrap();
    asis.finish();
    let listed = project.asis(&["list", "--json"]).assert().success().says("it is cut short");
    assert_eq!(listed.json()["functions"][0]["observations"], 1);
}

#[test]
fn a_torn_file_warns_and_an_altered_one_is_refused() {
    let code = "<?php function f($n) {} f(1); usleep(1_500_000); f(2);";
    let project = Project::new(&[("run.php", code)]);
    let [own, other] = [0, 1].map(|at| {
        project.record();
        fs::read(&project.recordings()[at]).unwrap()
    });
    let list = |parts: &[&[u8]]| {
        project.write("copy.asis", parts.concat());
        project.asis(&["list", "copy.asis"]).assert()
    };
    let (first, last) = (frames(&own)[1].clone(), frames(&own).pop().unwrap());
    for end in [own.len() - 1, last.start] {
        list(&[&own[..end]]).success().says("warning: copy.asis: it is cut short");
    }
    let (head, rest) = (&own[..first.start], &own[first.end..]);
    let altered = "cannot read copy.asis: it was altered after it was written";
    list(&[head, rest]).code(2).stdout("").says(altered).says("frames are missing");
    list(&[head, rest, &own[first]]).code(2).stdout("").says(altered);
    let foreign = &other[frames(&other).pop().unwrap()];
    list(&[&own[..last.start], foreign]).code(2).says(altered).says("from another recording");
    project.asis(&["merge", "copy.asis"]).assert().code(2).says(altered);
    assert_eq!(project.recordings().len(), 2);
}

#[test]
fn attach_without_a_listed_key_says_what_to_carry_and_that_works() {
    let fpm = Fpm::start(Options::default());
    fs::remove_file(fpm.project.key_file()).unwrap();
    let tracer = fpm.project.attach(fpm.pid(), &[]);
    fpm.get(7);
    let said = tracer.stop().said;
    assert!(said.contains("Back it up") && said.contains("run `asis key` there"), "{said}");
    let after = |label| said.split_once(label).unwrap().1.lines().next().unwrap().trim();

    let laptop = Project::new(&[("index.php", &fpm.project.read("index.php"))]);
    let recording = fs::read(fpm.project.path(after("into .asis/recordings:"))).unwrap();
    laptop.write(".asis/recordings/staging.asis", recording);
    laptop.write("keys.txt", fs::read(after("outside the project:")).unwrap());
    laptop.asis(&["list"]).assert().code(2);
    assert_eq!(after("and run there:"), "asis key import keys.txt && asis generate");
    laptop.asis(&["key", "import", "keys.txt"]).assert().success();
    assert_eq!(laptop.calls("square").len(), 1);

    let lines = laptop.asis(&["key", "--json"]).assert().json();
    fpm.project.write("asis.toml", lines["toml"].as_str().unwrap());
    let tracer = fpm.project.attach(fpm.pid(), &[]);
    fpm.get(8);
    let left = tracer.stop();
    assert!(left.said.contains("cannot be read here") && !left.said.contains("import"));
    assert_eq!(left.summary["public_keys"], serde_json::json!([KEY.public().to_string()]));
}
