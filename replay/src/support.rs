//! The PHP support code, which is copied into every suite, and the worker's own.

use include_dir::{Dir, DirEntry, include_dir};

static SUITE: Dir = include_dir!("$CARGO_MANIFEST_DIR/suite/php");
static WORKER: Dir = include_dir!("$CARGO_MANIFEST_DIR/worker/php");

/// Runs only inside `asis generate`, so suites do without it.
pub const PROBE_FOLDER: &str = "Probe/";

/// Each file's path and text.
pub fn files() -> Vec<(String, &'static str)> {
    let (mut files, mut folders) = (Vec::new(), vec![("", &SUITE), (PROBE_FOLDER, &WORKER)]);
    while let Some((prefix, folder)) = folders.pop() {
        for entry in folder.entries() {
            match entry {
                DirEntry::Dir(inner) => folders.push((prefix, inner)),
                DirEntry::File(file) => {
                    let path = format!("{prefix}{}", file.path().display());
                    files.extend(file.contents_utf8().map(|text| (path, text)))
                }
            }
        }
    }
    files
}
