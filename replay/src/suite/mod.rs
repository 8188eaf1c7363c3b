//! The files of a test suite. All but the fixtures are made from the fixtures.

mod batch;
mod class;
mod method;
pub mod ownership;
mod stored;

pub use stored::{Stored, rewrite};

use crate::fixture::{self, Entry, store};
use crate::support;
use crate::verify::boot::Plan;
use anyhow::{Context, Result};
use ownership::{NOTICE, stamp};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use std::collections::BTreeMap;
use std::path::Path;

pub const FIXTURES: &str = "observations";
pub const TESTS: &str = "CurrentBehaviour";
pub const SUPPORT: &str = "asis";
pub const CONFIGURATION: &str = "phpunit.xml";
const PLAN: &str = "asis/boot.json";

pub struct Suite {
    /// Stamped texts by path within the suite's folder.
    pub files: BTreeMap<String, String>,
    /// The function and id of each test's observation, by `Class::method`.
    pub tests: BTreeMap<String, (String, String)>,
}

impl Suite {
    /// The suite for `folder`, which finds the project's `root` by a relative path.
    pub fn new(
        fixtures: &BTreeMap<String, Vec<Entry>>,
        plan: &Plan,
        folder: &Path,
        root: &Path,
    ) -> Result<Self> {
        let mut suite = Self { files: BTreeMap::new(), tests: BTreeMap::new() };
        class::add_all(&mut suite, fixtures.values().flatten());
        for (path, text) in support::files()
            .into_iter()
            .filter(|(path, _)| !path.starts_with(support::PROBE_FOLDER))
        {
            suite.add(
                format!("{SUPPORT}/{path}"),
                text.replacen("<?php\n", &format!("<?php\n\n// {NOTICE}\n"), 1),
            );
        }
        let way_up =
            pathdiff::diff_paths(root, folder).context("the suite's folder must be absolute")?;
        let boot = json!({"$comment": NOTICE, "root": way_up, "steps": plan.steps, "classes": plan.classes, "ignoreSinks": plan.ignore_sinks});
        suite.add(PLAN.into(), fixture::render(&boot));
        suite.add(CONFIGURATION.into(), include_str!("phpunit.xml").replace("NOTICE", NOTICE));
        let schema =
            fixture::SCHEMA.replacen("{\n", &format!("{{\n  \"$comment\": \"{NOTICE}\",\n"), 1);
        suite.add(store::SCHEMA_NAME.into(), schema);
        Ok(suite)
    }

    fn add(&mut self, path: String, text: String) {
        self.files.insert(path, stamp(&text));
    }
}

/// What `boot.json` holds.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Boot {
    #[serde(flatten)]
    plan: Plan,
    #[serde(default)]
    ignore_sinks: Vec<String>,
}

/// A JSON file of the suite in `folder`, or the default if there is none.
fn read<T: Default + DeserializeOwned>(folder: &Path, file: &str) -> Result<T> {
    let path = folder.join(file);
    if !path.exists() {
        return Ok(T::default());
    }
    let text = std::fs::read_to_string(&path)
        .with_context(|| format!("cannot read {}", path.display()))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
        crate::BadInput(format!("{}: {error}. Repair it, or delete it", path.display())).into()
    })
}

/// The plan of the suite in `folder`, or an empty one.
pub fn read_plan(folder: &Path) -> Result<Plan> {
    let Boot { plan, ignore_sinks } = read(folder, PLAN)?;
    Ok(Plan { ignore_sinks, ..plan })
}
