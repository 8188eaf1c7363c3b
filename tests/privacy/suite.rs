//! What anyone can read of a suite, and what its key opens.

use crate::common::{Printed, Project};
use crate::locked::{Locked, SUITE};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Every file of the suite.
pub fn files(project: &Project) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(project.path(SUITE)).into_iter().map(Result::unwrap);
    let paths = entries.filter(|it| it.file_type().is_file()).map(|it| it.into_path());
    paths.map(|path| (path.clone(), std::fs::read(path).unwrap())).collect()
}

pub fn sealed_ids(project: &Project) -> Vec<String> {
    let is_sealed = |path: &PathBuf| path.parent().is_some_and(|it| it.ends_with("@sealed"));
    let paths = files(project).into_keys().filter(is_sealed);
    paths.map(|path| path.file_stem().unwrap().to_str().unwrap().into()).collect()
}

/// The names and contents of its files.
pub fn readable(project: &Project) -> String {
    let text = |(path, bytes): (PathBuf, Vec<u8>)| {
        format!("{}\n{}\n", path.display(), String::from_utf8_lossy(&bytes))
    };
    files(project).into_iter().map(text).collect()
}

pub fn unsealed(project: &Project) -> String {
    let open = |id: String| project.asis(&["unseal", &id]).assert().success().out();
    sealed_ids(project).into_iter().map(open).collect()
}

#[track_caller]
pub fn assert_lacks(text: &str, secrets: &str) {
    let text = text.to_lowercase();
    let leaks = Vec::from_iter(secrets.split('|').filter(|it| text.contains(&it.to_lowercase())));
    assert!(leaks.is_empty() && !text.is_empty(), "can be read: {leaks:?}");
}

impl Locked {
    /// `secrets` are separated by bars.
    #[track_caller]
    pub fn hides(self, secrets: &str) -> Self {
        assert_lacks(&(readable(&self.project) + &self.report.to_string()), secrets);
        self
    }

    pub fn is_sealed(&self, folder: &str) -> bool {
        self.fixture(folder).as_array().unwrap().iter().any(|it| it.get("sealed").is_some())
    }
}
