//! The project's files, and whether each is as it was.

use anyhow::Context;
use asis_source::git::Repository;
use asis_suite::fixtures::store;
use asis_suite::{FIXTURES, SUPPORT, TESTS};
use asis_worker::Project;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// A larger file is known by its size and times alone.
const MOST_READ: u64 = 256 << 20;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    /// Of the size and times, which spare reading the file again.
    pub status: u64,
    pub digest: u64,
}

/// None unless it is a file.
pub fn status(path: &Path) -> Option<u64> {
    let it = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    let facts = [it.size().cast_signed(), it.mtime(), it.mtime_nsec(), it.ctime(), it.ctime_nsec()];
    Some(xxh3_64(facts.map(i64::to_le_bytes).as_flattened()))
}

impl Stamp {
    pub fn of(path: &Path, earlier: Option<&Self>) -> Option<Self> {
        let status = status(path)?;
        let read = || {
            let is_small = fs::metadata(path).is_ok_and(|it| it.size() <= MOST_READ);
            is_small.then(|| fs::read(path).ok()).flatten().map_or(status, |it| xxh3_64(&it))
        };
        let known = earlier.filter(|it| it.status == status);
        Some(Self { status, digest: known.map_or_else(read, |it| it.digest) })
    }
}

/// A digest of what loading would find there today. `read` is spelled as by `c/replay/reads.c`.
pub fn digest_of_read(read: &str) -> u64 {
    if let Some(variable) = read.strip_prefix('$') {
        return std::env::var_os(variable).map_or(0, |it| xxh3_64(it.as_encoded_bytes()));
    }
    let Some(folder) = read.strip_suffix('/') else {
        let other = || u64::from(Path::new(read).exists());
        return Stamp::of(read.as_ref(), None).map_or_else(other, |it| it.digest);
    };
    // A pattern may match anything below its first wildcard.
    let is_pattern = |it: &&Path| it.to_string_lossy().contains(['*', '?', '[', '{']);
    let depth = Path::new(folder).ancestors().filter(is_pattern).count();
    let top = Path::new(folder).ancestors().nth(depth).unwrap_or(folder.as_ref());
    let entries =
        WalkDir::new(top).max_depth(depth.max(1)).sort_by_file_name().into_iter().flatten();
    entries.fold(0, |seed, it| xxh3_64_with_seed(it.path().as_os_str().as_encoded_bytes(), seed))
}

/// Relative to the root, or absolute if it lies outside.
pub fn name(root: &Path, path: impl AsRef<Path>) -> String {
    let path = path.as_ref();
    path.strip_prefix(root).unwrap_or(path).to_string_lossy().into_owned()
}

pub fn is_php(file: &str) -> bool {
    let extension = Path::new(file).extension().unwrap_or_default();
    ["php", "inc", "phtml", "module", "install"].iter().any(|it| extension.eq_ignore_ascii_case(it))
}

/// Whether asis wrote it, as part of the suite.
pub fn is_generated(project: &Project, file: &str) -> bool {
    let path = project.root.join(file);
    [FIXTURES, SUPPORT, TESTS].iter().any(|part| path.starts_with(project.out.join(part)))
}

/// Whether it holds a function's observations. The project may have files of that name too.
pub fn is_fixture(project: &Project, file: &str) -> bool {
    let path = project.root.join(file);
    path.starts_with(project.out.join(FIXTURES)) && path.ends_with(store::FILE_NAME)
}

/// The project's own files: those that git does not ignore, and all in the root.
pub fn of_project(
    project: &Project,
    repository: Option<&Repository>,
    reports: &[PathBuf],
) -> BTreeSet<String> {
    let root = &project.root;
    let walk = |depth| {
        let is_own = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            !entry.file_type().is_dir()
                || !(name.starts_with('.') || asis_source::files::holds_dependencies(entry.path()))
        };
        let entries = WalkDir::new(root).min_depth(1).max_depth(depth).into_iter();
        entries.filter_entry(is_own).flatten().map(|entry| name(root, entry.path()))
    };
    let mut files: BTreeSet<String> = match repository.and_then(|it| it.files().ok()) {
        Some(files) => files.into_iter().chain(walk(1)).collect(),
        None => walk(usize::MAX).collect(),
    };
    let is_hidden = |file: &str| file.starts_with('.') && file.contains('/');
    files.retain(|file| !is_hidden(file) && !file.ends_with(".md") && !is_generated(project, file));
    reports.iter().for_each(|path| _ = files.remove(&name(root, path)));
    files
}

/// The files of the fixtures' folder, in order.
pub fn of_fixtures(project: &Project) -> anyhow::Result<Vec<String>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(project.out.join(FIXTURES)).sort_by_file_name() {
        let entry = entry.context("cannot read the fixtures")?;
        files.extend((!entry.file_type().is_dir()).then(|| name(&project.root, entry.path())));
    }
    Ok(files)
}
