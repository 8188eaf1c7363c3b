//! The reference, the man pages and the completions cover each command.

use crate::common::{Printed, Project};
use crate::page;

fn commands(project: &Project) -> Vec<String> {
    let help = project.asis(&["--help"]).assert().success().out();
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = listed.map_while(|line| line.split_whitespace().next());
    let names = Vec::from_iter(names.filter(|name| *name != "help").map(String::from));
    assert!(names.contains(&"generate".into()), "{help}");
    names
}

#[test]
fn every_command_is_in_the_reference() {
    let reference = page::read("docs/commands.md");
    for name in commands(&Project::new(&[])) {
        assert!(reference.contains(&format!("| `{name}")), "docs/commands.md lacks {name}");
    }
}

#[test]
fn every_command_has_a_man_page_with_its_example() {
    let project = Project::new(&[("taken", "")]);
    project.asis(&["man", "--out", "man/man1"]).assert().success();
    for name in commands(&project) {
        assert!(project.read(&format!("man/man1/asis-{name}.1")).contains("Example"), "{name}");
    }
    project.asis(&["man", "--out", "taken"]).assert().code(3).says("--out");
}

#[test]
fn bash_completes_commands_and_flags() {
    let project = Project::new(&[]);
    project.write("asis.bash", project.asis(&["completions", "bash"]).assert().success().out());
    let complete = r#". ./asis.bash; COMP_WORDS=(asis "$@"); COMP_CWORD=$#
        _asis asis "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}""#;
    for (typed, offered) in [(&["gen"][..], "generate\n"), (&["check", "--cha"], "--changed\n")] {
        let output = project.command("bash").args(["-c", complete, "-"]).args(typed).output();
        assert_eq!(String::from_utf8(output.unwrap().stdout).unwrap(), offered);
    }
}
