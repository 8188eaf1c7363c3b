//! The PHP support code in `php/`, which is copied into every suite.

use include_dir::{Dir, DirEntry, include_dir};

static PHP: Dir = include_dir!("$CARGO_MANIFEST_DIR/php");

/// Each file's path and text.
pub fn files() -> Vec<(&'static str, &'static str)> {
    files_in(&PHP)
}

/// The same for any folder that is embedded.
pub fn files_in(top: &'static Dir) -> Vec<(&'static str, &'static str)> {
    let (mut files, mut folders) = (Vec::new(), vec![top]);
    while let Some(folder) = folders.pop() {
        for entry in folder.entries() {
            match entry {
                DirEntry::Dir(inner) => folders.push(inner),
                DirEntry::File(file) => {
                    files.extend(file.path().to_str().zip(file.contents_utf8()))
                }
            }
        }
    }
    files
}
