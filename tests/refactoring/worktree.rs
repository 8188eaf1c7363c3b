//! A hook in a repository whose project lies in a subfolder.

use crate::common::{Printed, Project};
use assert_cmd::Command;

#[test]
fn annotations_name_the_path_from_the_top_in_every_worktree() {
    let project = Project::new(&[
        ("app/src/code.php", "<?php function fee(int $n): int { return $n + 1; }"),
        ("app/run.php", "<?php require __DIR__ . '/src/code.php'; fee(1);"),
    ]);
    let mut lock = project.asis(&["lock", "--", "php", "run.php"]);
    lock.current_dir(project.path("app")).assert().success();
    let git = |line: &str| {
        let line =
            format!("git() {{ command git -c user.name=a -c user.email=a@b \"$@\"; }}; {line}");
        Command::from_std(project.command("sh")).args(["-ec", &line]).assert()
    };
    git("git init -q; git add .; git commit -qm a; git worktree add -q ../linked").success();
    let check =
        format!("cd app; '{}' check --changed HEAD --format github", env!("CARGO_BIN_EXE_asis"));
    project.script(".git/hooks/pre-commit", &check);
    for tree in [".", "../linked"] {
        let commit =
            git(&format!("cd {tree}; sed -i 's/+ 1/+ 2/' app/src/code.php; git commit -am b"));
        commit.failure().says("::error file=app/src/code.php,line=1").says("was edited");
    }
}
