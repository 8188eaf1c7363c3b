//! The files of a test suite. All but the fixtures are made from the fixtures.

pub(crate) mod authored;
mod batch;
mod case;
mod class;
mod code;
mod framework;
mod known_bugs;
mod method;
pub mod ownership;
mod pest;
pub mod resolve;
mod stored;

pub(crate) use code::{BASE, EXTENSION_GROUP, GROUP};
pub use framework::Framework;
pub use known_bugs::KnownBug;
pub use stored::Stored;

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
pub const PLAN: &str = "asis/boot.json";
const KNOWN_BUGS: &str = "asis/known-bugs.json";

/// How tests are written, apart from what they lock.
#[derive(Default)]
pub struct Style {
    pub framework: Framework,
    pub known_bugs: Vec<KnownBug>,
}

pub struct Suite {
    /// Stamped texts by path within the suite's folder.
    pub files: BTreeMap<String, String>,
    /// The function and id of each test's observation, by `Class::method` or by Pest's label.
    pub(crate) tests: BTreeMap<String, (String, String)>,
}

impl Suite {
    /// The suite for `folder`, which finds the project's `root` by a relative path.
    pub fn new(
        fixtures: &BTreeMap<String, Vec<Entry>>,
        plan: &Plan,
        style: &Style,
        folder: &Path,
        root: &Path,
    ) -> Result<Self> {
        let mut suite = Self { files: BTreeMap::new(), tests: BTreeMap::new() };
        let entries = || fixtures.values().flatten();
        let mut bugs = style.known_bugs.clone();
        bugs.retain(|bug| entries().any(|entry| bug.marks(entry)));
        match style.framework {
            Framework::PhpUnit => class::add_all(&mut suite, entries(), &bugs),
            Framework::Pest => pest::add_all(&mut suite, entries(), &bugs),
        }
        if !bugs.is_empty() {
            suite.add(
                KNOWN_BUGS.into(),
                fixture::render(&json!({"$comment": NOTICE, "bugs": bugs})),
            );
        }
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
        let mut boot = json!({"$comment": NOTICE, "root": way_up, "steps": plan.steps, "classes": plan.classes, "ignoreSinks": plan.ignore_sinks});
        let root_of = |call: &'_ Entry| match call.is_stub() {
            true => plan.root.clone(),
            false => call.root().map(String::from),
        };
        if let Some(root) = entries().filter(|it| !it.is_request()).find_map(root_of) {
            boot["recordedRoot"] = root.into();
        }
        if style.framework != Framework::default() {
            boot["framework"] = json!(style.framework);
        }
        suite.add(PLAN.into(), fixture::render(&boot));
        suite.add(CONFIGURATION.into(), include_str!("phpunit.xml").replace("NOTICE", NOTICE));
        let schema =
            fixture::SCHEMA.replacen("{\n", &format!("{{\n  \"$comment\": \"{NOTICE}\",\n"), 1);
        suite.add(store::SCHEMA_NAME.into(), schema);
        Ok(suite)
    }

    /// The function and id of a test's observation, given its names in a JUnit report.
    pub fn observation_of(&self, class: &str, name: &str) -> Option<&(String, String)> {
        self.tests.get(&format!("{class}::{name}")).or_else(|| self.tests.get(pest::id_in(name)?))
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
    #[serde(default)]
    framework: Framework,
}

/// A JSON file of the suite in `folder`, or the default if there is none.
fn read<T: Default + DeserializeOwned>(folder: &Path, file: &str) -> Result<T> {
    let path = folder.join(file);
    if !path.exists() {
        return Ok(T::default());
    }
    let bytes = std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let shaped = |it| {
        serde_json::from_value(it)
            .map_err(|error| format!("{error}. Repair it, or restore it from version control"))
    };
    let read = fixture::strict::parse(&bytes).and_then(shaped);
    read.map_err(|fault| crate::BadInput(format!("{}: {fault}", path.display())).into())
}

/// The plan of the suite in `folder`, or an empty one.
pub fn read_plan(folder: &Path) -> Result<Plan> {
    let Boot { plan, ignore_sinks, .. } = read(folder, PLAN)?;
    Ok(Plan { ignore_sinks, ..plan })
}

/// The framework of the suite in `folder`, or PHPUnit if there is none.
pub fn read_framework(folder: &Path) -> Result<Framework> {
    Ok(read::<Boot>(folder, PLAN)?.framework)
}

fn read_style(folder: &Path) -> Result<Style> {
    let known_bugs = read::<known_bugs::File>(folder, KNOWN_BUGS)?.bugs;
    Ok(Style { framework: read_framework(folder)?, known_bugs })
}
