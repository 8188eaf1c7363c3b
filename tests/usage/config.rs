//! `asis.toml`

use crate::common::{Printed, Project};

#[test]
fn the_folder_of_the_nearest_file_above_is_the_root() {
    let project = Project::new(&[
        ("asis.toml", "\u{feff}\r\n# Saved on Windows\r\n\r\ninclude = ['src']\r\n"),
        ("src/a.php", "<?php function inside() {}"),
        ("bin/run.php", "<?php require '../src/a.php'; function outside() {} inside(); outside();"),
    ]);
    let mut asis = project.asis(&["record", "--", "php", "run.php"]);
    asis.current_dir(project.path("bin")).assert().success();
    assert_eq!(project.functions(), ["inside"]);
}

#[test]
fn php_is_the_command_then_the_flag_then_the_key() {
    let project = Project::new(&[("asis.toml", "php = 'old/key'")]);
    project.fake_php("old/key", "7.3.1", "disabled");
    project.fake_php("old/flag", "7.4.1", "disabled");
    project.asis(&["exec", "--", "true"]).assert().code(3).says("is PHP 7.3.1");
    project
        .asis(&["exec", "--php", "old/flag", "--", "true"])
        .assert()
        .code(3)
        .says("is PHP 7.4.1");
    project.asis(&["exec", "--php", "old/flag", "--", "php", "--ri", "asis"]).assert().success();
}

#[test]
fn a_mistake_is_reported_with_its_line_and_cause() {
    let project = Project::new(&[]);
    for (text, expected) in [
        (&b"\ninclde = []"[..], ":2: unknown key `inclde`; did you mean `include`?"),
        (b"max_depth = 3", ":1: unknown key `max_depth`; did you mean `max_depth` under [record]?"),
        (b"[recrod]\nring-size = 1", "did you mean `ring_size` under [record]?"),
        (b"[record]\nphp = 'php'", "did you mean `php` above all tables?"),
        (b"include = 'src'", r#":1: `include`: expected a list such as ["a", "b"], found "src""#),
        (b"exclude = ['a[12]']", ":1: `exclude`: the glob `a[12]` has {} or []"),
        (
            b"[record]\n\nmax_depth = 2001",
            ":3: `max_depth` under [record]: expected a number from 1 to 2000",
        ),
        (b"[record]\nmax_call_size = '1GB'", r#"from 1 kB to 64.0 MiB, found "1GB""#),
        (b"[record]\nring_size = '1,5MB'", r#"expected a size such as "8MB""#),
        (b"[record]\nmax_call_size = '2MB'\nring_size = '1MB'", ":3: `ring_size` must be at least"),
        (b"[generate]\ncase_timeout = 5", r#"expected a time such as "5s""#),
        (b"php = 'a'\nphp = 'b'", ":2: not valid TOML (duplicate key)"),
        (b"\n\nout = tests", r#"as `key = "text"`"#),
        (b"\n# caf\xe9", ":2: this is not UTF-8"),
    ] {
        project.write("asis.toml", text);
        project.asis(&["list"]).assert().code(2).says("error: asis.toml:").says(expected);
    }
}
