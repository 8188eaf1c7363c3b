//! The Markdown pages of the repository.

use std::path::{Path, PathBuf};
use walkdir::WalkDir;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(repository().join(path)).unwrap()
}

/// The absolute path of each.
pub fn all() -> Vec<PathBuf> {
    let folders = ["docs", "examples", "php-ext-shim"];
    let entries = folders.into_iter().flat_map(|folder| WalkDir::new(repository().join(folder)));
    let paths = entries.map(|entry| entry.unwrap().into_path());
    let pages = paths.filter(|path| path.extension().is_some_and(|it| it == "md"));
    pages.chain([repository().join("README.md")]).collect()
}

/// Some prose, and the fenced block after it. That of a page's last stretch is empty.
pub struct Stretch<'a> {
    pub prose: &'a str,
    pub language: &'a str,
    pub code: &'a str,
}

pub fn stretches(text: &str) -> Vec<Stretch<'_>> {
    let parts = Vec::from_iter(text.split("\n```"));
    let stretches = parts.chunks(2).map(|pair| {
        let (language, code) = pair.get(1).and_then(|it| it.split_once('\n')).unwrap_or_default();
        Stretch { prose: pair[0], language, code }
    });
    stretches.collect()
}
