//! Does what `docs/tutorial.md` says, and compares what it shows. `…` there stands for any text.

use crate::common::Project;
use crate::page::{self, Stretch};
use std::os::unix::fs::symlink;

const SHOW_STATUS: &str = "echo $?\n";

#[track_caller]
fn assert_shows<'a>(mut actual: &str, parts: impl Iterator<Item = &'a str>) {
    for piece in parts.flat_map(|part| part.split('…')) {
        let Some((_, rest)) = actual.split_once(piece) else {
            panic!("no {piece:?} in:\n{actual}")
        };
        actual = rest;
    }
}

/// A command must succeed, unless the next one shows its status. Returns how many there were.
fn type_in(project: &Project, session: &str) -> usize {
    let steps = Vec::from_iter(session.strip_prefix("$ ").unwrap().split("\n$ "));
    for (index, step) in steps.iter().enumerate().filter(|it| !it.1.starts_with(SHOW_STATUS)) {
        let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
        let status = steps.get(index + 1).and_then(|next| next.strip_prefix(SHOW_STATUS));
        let script = format!("exec 2>&1; {command}");
        let output = project.command("sh").args(["-c", &script]).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert_eq!(
            output.status.code(),
            status.unwrap_or("0").parse().ok(),
            "{command}\n{printed}"
        );
        assert_shows(&printed, shown.lines());
    }
    steps.len()
}

#[test]
fn the_tutorial_works_as_written() {
    let project = Project::new(&[]);
    symlink(env!("CARGO_BIN_EXE_asis"), project.beside("bin/asis")).unwrap();
    let mut typed = 0;
    for Stretch { prose, language, code } in page::stretches(&page::read("docs/tutorial.md")) {
        // The sentence before a listing ends in its file's name.
        let named = prose.trim_end().strip_suffix("`:").and_then(|it| it.rsplit_once('`'));
        match (language, named) {
            ("console", _) => typed += type_in(&project, code),
            ("php", Some((lead, file))) if lead.ends_with(" as ") => project.write(file, code),
            ("php", Some((_, file))) => assert_shows(&project.read(file), code.split("\n\n")),
            _ => assert_eq!(code, "", "this block is neither run nor compared"),
        }
    }
    assert!(typed >= 10, "only {typed} commands were found");
}
