//! Chooses the file of the project's own tests that shows a model their style.

use super::excerpt::Excerpt;
use super::{Authoring, shortened};
use crate::lint;
use asis_observation::describe;
use asis_source::files;
use asis_source::syntax::{Kind, Source, readable};
use asis_suite::Framework;
use std::path::PathBuf;
use walkdir::{DirEntry, WalkDir};

const MOST_BYTES: usize = 6000;
/// So many files are read, those named like the function or its class first.
const MOST_FILES: usize = 50;

/// A file that was named is taken as it is. Of a folder's, one is taken in which `lint` finds no fault.
pub fn choose(authoring: &Authoring, function: &str) -> Option<Excerpt> {
    let is_own = |it: &DirEntry| {
        let is_foreign = it.depth() > 0 && files::holds_dependencies(it.path());
        !is_foreign && it.path() != authoring.project.out
    };
    let walk =
        |top| WalkDir::new(top).sort_by_file_name().into_iter().filter_entry(is_own).flatten();
    let is_test = |it: &DirEntry| {
        let is_named_so = files::is_test_case(&it.file_name().to_string_lossy());
        it.path().is_file() && (it.depth() == 0 || is_named_so)
    };
    let mut files =
        Vec::from_iter(authoring.material.samples.iter().flat_map(walk).filter(is_test));
    let owner = describe::short_name(function.split("::").next()?).to_lowercase();
    files.sort_by_key(|it| !it.file_name().to_string_lossy().to_lowercase().starts_with(&owner));

    let judge = |file: &DirEntry| -> Option<(bool, PathBuf, Source)> {
        let sources = [(String::new(), Source::read(file.path()).ok()?)];
        let report = lint::run(&sources);
        let [(_, source)] = sources;
        let has_class = source.tree.all().any(|it| it.kind == Kind::Class && !it.name.is_empty());
        let is_other_framework = has_class == (authoring.framework() == Framework::Pest);
        let is_fit = file.depth() == 0 || (report.tests > 0 && report.findings.is_empty());
        is_fit.then(|| (is_other_framework, file.path().into(), source))
    };
    let (_, path, source) =
        files.iter().take(MOST_FILES).filter_map(judge).min_by_key(|it| it.0)?;
    let shown =
        path.strip_prefix(&authoring.project.root).ok().or(path.file_name().map(AsRef::as_ref))?;
    let code = shortened(&readable(&source.bytes).replace("\r\n", "\n"), MOST_BYTES);
    Some(Excerpt { path: shown.to_string_lossy().into(), code })
}
