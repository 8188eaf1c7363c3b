//! What people wrote about the code, held against it: business rules, and observations made by hand.
//!
//! `php/Probe/Intent/` does the work, in fenced forks.

pub mod import;
pub mod rules;
mod trial;

use crate::corpus::Corpus;
use crate::fixture::{Entry, Fields};
use crate::inventory;
use crate::privacy::Privacy;
use crate::reason::Refusal;
use crate::suite::Stored;
use crate::verify::boot::{self, Plan};
use crate::verify::{Lab, Php, Worker};
use anyhow::Result;
use asis_tracer::model::{LoadCause, Source};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::path::PathBuf;
use std::time::Duration;

/// The project. Paths are absolute, with links resolved.
pub struct Site {
    pub root: PathBuf,
    pub out: PathBuf,
    pub bootstrap: Option<PathBuf>,
    /// Its PHP files, from the root. They are searched for a function that nothing loads.
    pub sources: Vec<String>,
    /// With the extension in the mode `probe`.
    pub php: Php,
    pub patience: Duration,
    pub ignore_sinks: Vec<String>,
    pub privacy: Privacy,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Answer<T> {
    Done(T),
    /// What was written does not fit the code: a line, if the job has lines, and the cause.
    Mistake(usize, String),
    /// The fork hung or died.
    Mishap(Refusal),
}

fn ask<T: DeserializeOwned>(worker: &mut Worker, mut job: Value) -> Result<Answer<T>> {
    job["do"] = "intent".into();
    worker.ask(&job.to_string())
}

/// A call that PHP put together.
#[derive(Deserialize)]
struct Made {
    given: Fields,
    outcome: Option<Fields>,
}

impl Made {
    fn entry(self) -> Entry {
        let given = Entry::from_json(&Value::from(self.given).to_string());
        given.completed(self.outcome.unwrap_or_default()).arranged()
    }
}

/// Equal for entries that make the same call.
fn given(entry: &Entry) -> String {
    fn plain(value: &Value) -> Value {
        match value {
            Value::Array(items) => items.iter().map(plain).collect(),
            // An id is written only where the outcome mentions the object.
            Value::Object(map) => {
                let fields = map.iter().filter(|(key, _)| *key != "@id");
                fields.map(|(key, value)| (key.clone(), plain(value))).collect()
            }
            _ => value.clone(),
        }
    }
    let fields = ["class", "this", "input", "objects", "state", "tape"];
    json!(fields.map(|field| entry.get(field).map(plain))).to_string()
}

/// A name as people write it, without what PHP would not take.
fn bare(function: &str) -> String {
    function.trim().trim_start_matches('\\').trim_end_matches("()").replace("->", "::")
}

/// A method's class, or else the function itself.
fn owner(function: &str) -> &str {
    function.split_once("::").map_or(function, |(class, _)| class)
}

impl Site {
    fn lab(&self) -> Result<Lab<'_>> {
        Lab::new(&self.php, &self.root, &self.ignore_sinks, self.patience)
    }

    /// Loads the code as the suite does, and finds the `functions` that this leaves undefined.
    /// Those are respelled as they are declared, since an autoloader minds letter case.
    fn plan(&self, lab: &Lab, suite: &Stored, functions: &mut [String]) -> Result<Plan> {
        let find = |corpus: &Corpus, bootstrap: Option<String>, earlier: &Plan| {
            let locked = suite.fixtures.values().filter(|it| !it[0].is_request());
            let locked = locked.map(|it| it[0].function()).collect();
            let wishes =
                boot::Wishes { corpus, bootstrap, earlier, locked, is_asked_for: &|_| true };
            boot::find(lab, &wishes).map(|booted| booted.plan)
        };
        let bootstrap = self.bootstrap.as_ref().and_then(|it| pathdiff::diff_paths(it, &self.root));
        let bootstrap = bootstrap.map(|path| path.to_string_lossy().into_owned());
        let plan = find(&Corpus::default(), bootstrap, &suite.plan)?;
        let mut worker = lab.start(Some(&plan))?;
        let mut undefined = |functions: &[String]| -> Result<Vec<String>> {
            worker.ask(&json!({"do": "undefined", "functions": functions}).to_string())
        };
        if undefined(functions)?.is_empty() {
            return Ok(plan);
        }
        let read = |path| Some((path, inventory::File::read(&self.root.join(path)).ok()?));
        let files: Vec<(&String, inventory::File)> = self.sources.iter().filter_map(read).collect();
        for function in functions.iter_mut() {
            let mut classes = files.iter().flat_map(|(_, file)| &file.classes);
            if let Some(class) = classes.find(|it| it.eq_ignore_ascii_case(owner(function))) {
                function.replace_range(..class.len(), class);
            }
        }
        let missing = undefined(functions)?;
        if missing.is_empty() {
            return Ok(plan);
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
        find(&Corpus { sources, ..Corpus::default() }, None, &plan)
    }
}
