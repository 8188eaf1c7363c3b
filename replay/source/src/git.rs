//! All that asis asks of git. Paths are relative to the project's root, which may lie anywhere
//! within the repository.

use crate::BadInput;
use anyhow::{Context, Result, bail};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{Seek, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

pub struct Repository {
    root: PathBuf,
}

/// The id of a commit.
#[derive(Clone, Debug, PartialEq)]
pub struct Commit(String);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    /// Untracked files too.
    Added,
    Modified,
    Deleted,
}

/// Whatever the user has configured, a diff is plain, and its paths start at the root.
const DIFF: [&str; 6] =
    ["diff", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--relative"];

fn paths(output: &[u8]) -> impl Iterator<Item = String> {
    let parts = output.split(|byte| *byte == 0).filter(|part| !part.is_empty());
    parts.map(|part| String::from_utf8_lossy(part).into_owned())
}

impl Repository {
    /// It is bad input if git is missing, or `root` lies in no repository or is ignored by it.
    pub fn open(root: &Path) -> Result<Self> {
        let repository = Self { root: root.into() };
        let shown = root.display();
        let fault = match repository.attempt(&["check-ignore", "--quiet", "--no-index", "."]) {
            Ok(output) if output.status.code() == Some(1) => return Ok(repository),
            // At the top, a pattern such as `*` matches the repository itself.
            Ok(output) if output.status.success() && root.join(".git").exists() => {
                return Ok(repository);
            }
            Ok(output) if output.status.success() => {
                format!("git ignores {shown}. Track it, or run `git init` there")
            }
            Ok(output) => format!(
                "git opens no repository for {shown} ({}). Work in a clone, or run `git init`",
                String::from_utf8_lossy(&output.stderr).trim().trim_start_matches("fatal: ")
            ),
            Err(_) => "git cannot be run. Install it".into(),
        };
        Err(BadInput(fault).into())
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.arg("--no-optional-locks").args(arguments).current_dir(&self.root);
        command.env_remove("GIT_DIFF_OPTS").stdin(Stdio::null());
        // A hook gets these for the folder that it starts in. Anywhere else, git would take the
        // current folder for the top of the repository.
        if self.root.ancestors().any(|folder| folder.join(".git").exists()) {
            command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        }
        command
    }

    fn attempt(&self, arguments: &[&str]) -> Result<Output> {
        self.command(arguments).output().context("cannot run git")
    }

    fn run(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let output = self.attempt(arguments)?;
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            bail!("`git {}` failed: {}", arguments.join(" "), said.trim());
        }
        Ok(output.stdout)
    }

    fn commit(&self, arguments: &[&str]) -> Option<Commit> {
        Some(Commit(String::from_utf8(self.run(arguments).ok()?).ok()?.trim().into()))
    }

    /// Where the present branch parted from `reference`, as a pull request sees it. In a shallow
    /// clone that does not reach so far, it is the reference itself.
    pub fn base(&self, reference: &str) -> Result<Commit> {
        let name = format!("{reference}^{{commit}}");
        let named = self.commit(&["rev-parse", "--verify", "--quiet", "--end-of-options", &name]);
        let named = named.ok_or_else(|| {
            BadInput(format!(
                "git knows no commit `{}`. Correct the name, or fetch it",
                reference.escape_debug()
            ))
        })?;
        Ok(self.commit(&["merge-base", &named.0, "HEAD"]).unwrap_or(named))
    }

    /// How the working tree differs from `base`. A moved file is one deleted and one added.
    pub fn changes(&self, base: &Commit) -> Result<BTreeMap<String, Status>> {
        let listed = self.run(&[&DIFF[..], &["--name-status", "-z", &base.0, "--"]].concat())?;
        let (mut listed, mut changes) = (paths(&listed), BTreeMap::new());
        while let Some((letter, path)) = listed.next().zip(listed.next()) {
            let status = match letter.as_str() {
                "A" => Status::Added,
                "D" => Status::Deleted,
                _ => Status::Modified,
            };
            changes.insert(path, status);
        }
        for path in paths(&self.run(&["ls-files", "-z", "--others", "--exclude-standard"])?) {
            changes.entry(path).and_modify(|it| *it = Status::Modified).or_insert(Status::Added);
        }
        Ok(changes)
    }

    /// The lines of today's file that are new or changed. Where lines were only deleted there are none.
    pub fn changed_lines(
        &self,
        base: &Commit,
        path: &str,
        status: Status,
    ) -> Result<Vec<RangeInclusive<u32>>> {
        if status == Status::Added {
            return Ok(vec![1..=u32::MAX]);
        }
        let path = format!(":(literal){path}");
        let own = ["--text", "--unified=0", "--inter-hunk-context=0", &base.0, "--", &path];
        let diff = self.run(&[&DIFF[..], &own].concat())?;
        Ok(String::from_utf8_lossy(&diff).lines().filter_map(new_side).collect())
    }

    /// The way from the top of the repository to the root: empty, or ending in a slash.
    pub fn prefix(&self) -> Result<String> {
        let output = self.run(&["rev-parse", "--show-prefix"])?;
        Ok(String::from_utf8_lossy(&output).trim_end_matches('\n').into())
    }

    /// A file as it was in a commit.
    pub fn contents(&self, commit: &Commit, path: &str) -> Result<Vec<u8>> {
        self.run(&["cat-file", "--filters", &format!("{}:./{path}", commit.0)])
    }

    /// The files below `folder` that a merge has left in conflict. Each comes as the common ancestor,
    /// our side and their side have it, if they do.
    pub fn conflicts(&self, folder: &Path) -> Result<BTreeMap<String, [Option<Vec<u8>>; 3]>> {
        let folder = format!(":(literal){}", folder.display());
        let mut conflicts: BTreeMap<_, [Option<Vec<u8>>; 3]> = BTreeMap::new();
        for line in paths(&self.run(&["ls-files", "-z", "--unmerged", "--", &folder])?) {
            let parsed = line.split_once('\t').and_then(|(facts, path)| {
                let [_, blob, stage @ ("1" | "2" | "3")] = Vec::from_iter(facts.split(' '))[..]
                else {
                    return None;
                };
                Some((path, blob, stage.parse::<usize>().ok()? - 1))
            });
            let (path, blob, side) =
                parsed.with_context(|| format!("cannot understand git's {line:?}"))?;
            conflicts.entry(path.into()).or_default()[side] =
                Some(self.run(&["cat-file", "blob", blob])?);
        }
        Ok(conflicts)
    }

    /// Tracked files, and untracked ones that are not ignored. A submodule is named by its folder.
    pub fn files(&self) -> Result<Vec<String>> {
        let listed = self.run(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
        Ok(paths(&listed).collect())
    }

    /// A submodule is named by its folder.
    pub fn tracked(&self) -> Result<Vec<String>> {
        Ok(paths(&self.run(&["ls-files", "-z", "--cached"])?).collect())
    }

    /// Those of the paths that a pattern ignores, be they there or not.
    pub fn ignored(&self, asked: BTreeSet<&str>) -> Result<BTreeSet<String>> {
        let mut list =
            tempfile::tempfile().context("cannot write a temporary file; check TMPDIR")?;
        let is_link = |path: &Path| self.root.join(path).is_symlink();
        // git refuses to look behind a link.
        for path in asked.iter().filter(|it| !Path::new(it).ancestors().skip(1).any(is_link)) {
            let start = format!("{path}/");
            let is_folder =
                asked.range(start.as_str()..).next().is_some_and(|it| it.starts_with(&start));
            let end = if is_folder && !is_link(path.as_ref()) { "/" } else { "" };
            write!(list, "./{path}{end}\0")?;
        }
        list.rewind()?;
        let mut command = self.command(&["check-ignore", "--no-index", "-z", "--stdin"]);
        let output = command.stdin(list).output().context("cannot run git")?;
        if output.status.code().is_none_or(|it| it > 1) {
            bail!("`git check-ignore` failed: {}", String::from_utf8_lossy(&output.stderr).trim());
        }
        let bare = |path: String| path.trim_start_matches("./").trim_end_matches('/').to_owned();
        Ok(paths(&output.stdout).map(bare).collect())
    }

    /// How many commits of the last `days` touched each file, under its present name.
    pub fn churn(&self, days: u32) -> Result<BTreeMap<String, u32>> {
        let (mut commits, mut renamed) = (BTreeMap::new(), BTreeMap::<String, String>::new());
        if self.base("HEAD").is_err() {
            return Ok(commits);
        }
        let since = format!("--since={days}.days.ago");
        let log = ["log", "--no-show-signature", "--no-merges", "--find-renames", "--relative"];
        let log = self.run(&[&log[..], &["--format=", "--name-status", "-z", &since]].concat())?;
        let mut log = paths(&log);
        // The newest commit comes first, so a rename is known before the old name is met.
        while let Some((letter, first)) = log.next().zip(log.next()) {
            let second = letter.starts_with(['R', 'C']).then(|| log.next()).flatten();
            let name = second.as_ref().unwrap_or(&first);
            let present = renamed.get(name).unwrap_or(name).clone();
            if letter.starts_with('R') {
                renamed.insert(first, present.clone());
            }
            *commits.entry(present).or_default() += 1;
        }
        commits.retain(|path, _| self.root.join(path).is_file());
        Ok(commits)
    }
}

/// The `12..=14` of `@@ -10,2 +12,3 @@`.
fn new_side(line: &str) -> Option<RangeInclusive<u32>> {
    let side = line.strip_prefix("@@ -")?.split(' ').nth(1)?.strip_prefix('+')?;
    let (first, count) = side.split_once(',').unwrap_or((side, "1"));
    let (first, count): (u32, u32) = (first.parse().ok()?, count.parse().ok()?);
    (count > 0).then(|| first..=first + count - 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    #[test]
    fn a_project_within_a_repository_sees_its_own_changes_and_churn() {
        let top = tempfile::tempdir().unwrap();
        let root = top.path().join("app");
        fs::create_dir(&root).unwrap();
        assert!(Repository::open(&root).is_err_and(|error| error.is::<BadInput>()));
        let outer = Repository { root: top.path().into() };
        let commit = || {
            outer.run(&["add", "--all"]).unwrap();
            outer.run(&["-c", "user.name=a", "-c", "user.email=a@b", "commit", "-mm"]).unwrap();
        };
        outer.run(&["init"]).unwrap();
        let repository = Repository::open(&root).unwrap();
        assert!(repository.churn(90).unwrap().is_empty());
        fs::write(root.join("old.php"), "1\n2\n3\n4\n").unwrap();
        fs::write(top.path().join("outside"), "").unwrap();
        commit();
        fs::rename(root.join("old.php"), root.join("é [x].php")).unwrap();
        commit();
        assert_eq!(repository.churn(90).unwrap(), [("é [x].php".into(), 2)].into());

        fs::write(root.join("é [x].php"), "1\nb\nc\n3\n").unwrap();
        fs::write(root.join("new.php"), "").unwrap();
        let base = repository.base("HEAD").unwrap();
        let changes = [("new.php".into(), Status::Added), ("é [x].php".into(), Status::Modified)];
        assert_eq!(repository.changes(&base).unwrap(), changes.into());
        let lines = repository.changed_lines(&base, "é [x].php", Status::Modified).unwrap();
        assert_eq!(lines, vec![RangeInclusive::new(2, 3)]);
        assert_eq!(repository.contents(&base, "é [x].php").unwrap(), b"1\n2\n3\n4\n");
        assert!(repository.base("--help").is_err_and(|error| error.is::<BadInput>()));
    }
}
