//! `--help`

use crate::common::{Printed, Project};

/// Checks the help of one command, then of those that it lists. Returns how many there were.
fn check(project: &Project, command: &[&str]) -> usize {
    let help = project.asis(command).arg("--help").assert().success().out();
    let examples = help.split_once("\nExample").map_or("", |(_, examples)| examples);
    let own = format!("asis {}", command.join(" "));
    assert!(examples.contains(&own), "no example of `{own}` in:\n{help}");
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names =
        listed.map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help");
    1 + names.map(|name| check(project, &[command, &[name]].concat())).sum::<usize>()
}

#[test]
fn every_command_has_an_example_of_itself() {
    assert!(check(&Project::new(&[]), &[]) >= 24);
}

#[test]
fn wrong_usage_has_status_2() {
    for arguments in [&[][..], &["recrod"], &["record"], &["list", "--jsno"]] {
        Project::new(&[]).asis(arguments).assert().code(2).stdout("").says("Usage:");
    }
}
