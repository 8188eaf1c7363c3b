//! Each mistake ends with its cause, the next step and the right status, and nothing is lost.

use crate::common::{Printed, Project};
use crate::sample::{FEES, SOURCE, SUITE, locked, shell};

const PERMISSION: &str = "Permission denied. Change the permissions";

#[track_caller]
fn fails(project: &Project, line: &str, status: i32, words: &str) {
    let said = shell(project, line).code(status).says("error: ").says(words).err();
    assert!(!said.contains("os error") && !said.contains("panicked"), "{line}: {said}");
}

#[test]
fn a_command_that_comes_too_early_names_the_one_before_it() {
    let project = Project::new(&[("a.php", "<?php")]);
    for command in ["list", "show fee", "export", "generate"] {
        fails(&project, &format!("$ASIS {command}"), 2, "Make one with `asis record");
    }
    for command in ["check", "review", "rename", "mutate", "amplify"] {
        fails(&project, &format!("$ASIS {command}"), 2, "Run `asis generate`");
    }
    fails(&project, "$ASIS rules", 2, "Write one as `asis rules --help` shows");
}

#[test]
fn a_wrong_path_is_wrong_usage() {
    let project = locked();
    for (command, words) in [
        ("merge gone.asis", "cannot read gone.asis: No such file or directory. Check the path"),
        ("import gone.json --function fee", "gone.json: No such file or directory. Check the path"),
        ("import src --function fee", "cannot read src: Is a directory. Name a file"),
        ("import run.php --function fee", "run.php:1: expected a list such as"),
        ("list src", "cannot read src: Is a directory. Name a file"),
        ("list run.php", "cannot read run.php: it is not an asis recording"),
        ("export --out run.php", "Not a directory. A part of that path is a file"),
        ("check --junit src", "cannot write src: Is a directory. Name a file"),
        ("generate --bootstrap src", "is no file. Correct its path"),
    ] {
        fails(&project, &format!("$ASIS {command}"), 2, words);
    }
}

#[test]
fn a_missing_program_is_named_with_the_way_to_get_it() {
    let project = locked();
    let php = crate::common::php();
    fails(&project, "PATH=/nowhere $ASIS check", 3, "Install PHP");
    fails(&project, &format!("PATH=/nowhere $ASIS generate --php {php}"), 3, "composer require");
    let line = format!("PATH=/nowhere $ASIS check --php {php} --changed main");
    fails(&project, &line, 2, "git cannot be run. Install it");
    fails(&project, "$ASIS rename --since main", 2, "Work in a clone, or run `git init`");
}

#[test]
fn what_may_not_be_read_is_named_once() {
    let project = locked();
    for (path, command) in [
        (".asis/recordings", "list"),
        ("asis-rules.toml", "rules"),
        ("by-hand.json", "import by-hand.json --function fee"),
        (SUITE, "check"),
        (FEES, "check"),
        (FEES.trim_end_matches("/observations.json"), "generate"),
    ] {
        let line = format!("chmod 0 {path}; $ASIS {command}; it=$?; chmod 755 {path}; exit $it");
        fails(&project, &line, 3, &format!("{path}: {PERMISSION}"));
    }
}

#[test]
fn a_read_only_project_can_be_checked_but_not_changed() {
    let project = locked();
    project.write("src/shop.php", SOURCE.replace("49", "48"));
    let before = project.read(FEES);
    shell(&project, "chmod -R a-w . && $ASIS check").code(1).prints("recorded 49, now 48");
    for command in ["review --accept", "record -- php run.php", "export", "init"] {
        fails(&project, &format!("$ASIS {command}"), 3, PERMISSION);
    }
    shell(&project, "chmod -R u+w .").success();
    assert_eq!(project.read(FEES), before);
}

#[test]
fn a_lack_of_room_is_not_blamed_on_the_input() {
    let project = locked();
    let full = "No space left on device. Make room there";
    fails(&project, "$ASIS list >/dev/full", 3, &format!("cannot write to stdout: {full}"));
    fails(&project, "$ASIS check --junit /dev/full", 3, full);
    for command in ["show fee", "merge .asis/recordings/* --out all.asis"] {
        let line = format!("trap '' XFSZ; ulimit -f 0; $ASIS {command}");
        fails(&project, &line, 3, "error: cannot write a temporary file in /");
    }
    assert!(!project.path("all.asis").exists());
}

#[test]
fn a_damaged_fixture_is_refused_and_kept() {
    let project = locked();
    let sound = project.read(FEES);
    let entries: Vec<serde_json::Value> = serde_json::from_str(&sound).unwrap();
    for (text, words) in [
        (String::new(), "Repair it, or restore it"),
        (sound[..50].into(), "Repair it, or restore it"),
        (sound.replace(r#""format": 1"#, r#""format": 99"#), "Upgrade asis"),
        (serde_json::json!([entries[0], entries[0]]).to_string(), "twice, as after a merge"),
    ] {
        project.write(FEES, &text);
        fails(&project, "$ASIS check", 2, words);
        fails(&project, "$ASIS generate", 2, words);
        assert_eq!(project.read(FEES), text);
    }
}

#[test]
fn a_suite_without_its_boot_file_does_not_take_the_code_for_deleted() {
    let project = locked();
    let before = project.read(FEES);
    let line = format!("rm {SUITE}/asis/boot.json; $ASIS review --prune");
    fails(&project, &line, 2, "boot.json is missing");
    fails(&project, "mv .asis kept; $ASIS generate", 2, "nothing loads the locked code");
    shell(&project, "$ASIS generate kept/recordings/* && $ASIS check").success();
    assert_eq!(project.read(FEES), before);
}

#[test]
fn a_passing_syntax_error_leaves_the_suite_as_it_was() {
    let project = locked();
    project.write("src/shop.php", format!("{SOURCE} oops("));
    shell(&project, "$ASIS check").code(1).says("First make the code load again");
    fails(&project, "$ASIS generate", 2, "the suite loads src/shop.php, which now fails");
    let review = shell(&project, "$ASIS review --accept --prune --json").code(1).json();
    assert_eq!(review["files_changed"], 0);
    project.write("src/shop.php", SOURCE);
    shell(&project, "$ASIS check").success();
}
