//! What people wrote about the code, held against it: business rules, and observations made by hand.

pub mod import;
pub mod rules;
mod trial;

use anyhow::Result;
use asis_lock::boot::{self, Needs};
use asis_lock::corpus::Corpus;
use asis_source::inventory;
use asis_suite::{Boot, Stored};
use asis_tracer::model::{LoadCause, Source};
use asis_worker::jobs::Undefined;
use asis_worker::{Project, Setup};
use std::path::PathBuf;

/// Where to look for a function that the suite does not load.
pub struct Lookup {
    /// Absolute, with links resolved.
    pub bootstrap: Option<PathBuf>,
    /// The project's PHP files, from its root.
    pub sources: Vec<String>,
}

/// A name as people write it, without what PHP would not take.
fn bare(function: &str) -> String {
    function.trim().trim_start_matches('\\').trim_end_matches("()").replace("->", "::")
}

/// A method's class, or else the function itself.
fn owner(function: &str) -> &str {
    function.split_once("::").map_or(function, |(class, _)| class)
}

impl Lookup {
    /// Loads the code as the suite does, and finds the `functions` that this leaves undefined.
    /// Those are respelled as they are declared, since an autoloader minds letter case.
    fn boot(&self, project: &Project, suite: &Stored, functions: &mut [String]) -> Result<Boot> {
        let find = |corpus: &Corpus, bootstrap: Option<String>, earlier: &Boot| {
            let locked = suite.fixtures.values().filter(|it| !it[0].is_request());
            let locked = locked.map(|it| it[0].function()).collect();
            let needs =
                Needs { corpus, bootstrap, earlier, locked, is_asked_for: &|_| true, files: None };
            boot::find(project, &needs).map(|booted| booted.boot)
        };
        let bootstrap =
            self.bootstrap.as_ref().and_then(|it| pathdiff::diff_paths(it, &project.root));
        let bootstrap = bootstrap.map(|path| path.to_string_lossy().into_owned());
        let boot = find(&Corpus::default(), bootstrap, &suite.boot)?;
        let loaded = boot.clone();
        let mut worker = project.worker(Setup::for_calls(&loaded));
        let mut undefined = |functions: &[String]| {
            worker.ask(&Undefined { functions: functions.iter().map(String::as_str).collect() })
        };
        if undefined(functions)?.is_empty() {
            return Ok(boot);
        }
        let read = |path| Some((path, inventory::File::read(&project.root.join(path)).ok()?));
        let files: Vec<(&String, inventory::File)> = self.sources.iter().filter_map(read).collect();
        for function in functions.iter_mut() {
            let mut classes = files.iter().flat_map(|(_, file)| &file.classes);
            if let Some(class) = classes.find(|it| it.eq_ignore_ascii_case(owner(function))) {
                function.replace_range(..class.len(), class);
            }
        }
        let missing = undefined(functions)?;
        if missing.is_empty() {
            return Ok(boot);
        }
        // The code may need any of the project's classes.
        let mut sources = Vec::new();
        for (path, file) in files {
            let is_missing = |name: &str| missing.iter().any(|it| it.eq_ignore_ascii_case(name));
            let is_wanted = file.functions.iter().any(|it| is_missing(&it.name));
            let classes = file.classes.into_iter().map(|it| LoadCause::Autoloaded(it.into()));
            let causes = classes.chain(is_wanted.then_some(LoadCause::Included));
            sources.extend(causes.map(|cause| Source { file: path.clone().into(), cause }));
        }
        find(&Corpus { sources, ..Corpus::default() }, None, &boot)
    }
}
