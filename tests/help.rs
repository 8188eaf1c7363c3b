//! `--help`

mod common;

use common::{Printed, Project};

/// Checks the help of one command, then of those that it lists. Returns how many there were.
fn check(project: &Project, command: &[&str]) -> usize {
    let help = project.asis(command).arg("--help").assert().success().prints("Example").out();
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names =
        listed.map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help");
    1 + names.map(|name| check(project, &[command, &[name]].concat())).sum::<usize>()
}

#[test]
fn every_command_has_an_example() {
    assert!(check(&Project::new(&[]), &[]) >= 9);
}

#[test]
fn wrong_usage_has_status_2() {
    for arguments in [&[][..], &["recrod"], &["record"], &["list", "--jsno"]] {
        Project::new(&[]).asis(arguments).assert().code(2).stdout("").says("Usage:");
    }
}
