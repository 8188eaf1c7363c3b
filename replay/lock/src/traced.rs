//! Which files a suite takes for the project's own code.

use crate::corpus::Corpus;
use asis_observation::Text;
use asis_shim::filter::Filter;
use asis_suite::Traced;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// A recording does not say what it traced, and flags may have had it trace more than `configured`.
pub fn of(root: &Path, configured: &Filter, corpus: &Corpus, earlier: Option<Traced>) -> Traced {
    let mut also = earlier.map(|it| it.also).unwrap_or_default();
    for recorded in corpus.functions.values() {
        let file = Text::display(&recorded.function.file);
        let path = root.join(&file);
        if !configured.admits(root.as_os_str().as_bytes(), path.as_os_str().as_bytes()) {
            let folder = file.rsplit_once('/').map(|it| it.0).filter(|it| !it.is_empty());
            also.insert(folder.unwrap_or(&file).into());
        }
    }
    // An absolute one may be this machine's. Without it a test only compares more.
    let exclude = configured.exclude.iter().filter(|it| !it.starts_with('/')).cloned().collect();
    Traced { include: configured.include.clone(), exclude, also }
}
