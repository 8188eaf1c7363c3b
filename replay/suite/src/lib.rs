//! A test suite on disk. All its files but the fixtures are made from the fixtures.

pub mod authored;
mod batch;
mod boot;
mod configuration;
pub mod fixtures;
mod framework;
mod known_bugs;
pub mod ownership;
pub mod resolve;
mod stored;
pub mod support;
mod writers;

pub use boot::{Boot, Layout, Step, Traced};
pub use framework::Framework;
pub use known_bugs::KnownBug;
pub use stored::Stored;
pub use writers::code::{BASE, EXTENSION_GROUP, GROUP};
pub use writers::story::reads_as_php;

use anyhow::{Context, Result};
use asis_observation::{Fixtures, Observation, ObservationKey, SCHEMA, render, strict};
use asis_source::BadInput;
use asis_source::composer;
use fixtures::store;
use ownership::{NOTICE, stamp};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use std::collections::BTreeMap;
use std::path::Path;
use writers::{class, pest};

pub const FIXTURES: &str = "observations";
pub const TESTS: &str = "CurrentBehaviour";
pub const SUPPORT: &str = "asis";
pub const CONFIGURATION: &str = "phpunit.xml";
pub const BOOT: &str = "asis/boot.json";
/// No setting turns PHPUnit's cache off in all of its versions.
const IGNORED: &str = ".gitignore";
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
    pub tests: BTreeMap<String, ObservationKey>,
}

impl Suite {
    /// The suite for `folder`, which finds the project's `root` by a relative path.
    pub fn new(
        fixtures: &Fixtures,
        boot: &Boot,
        style: &Style,
        folder: &Path,
        root: &Path,
    ) -> Result<Self> {
        let mut suite = Self { files: BTreeMap::new(), tests: BTreeMap::new() };
        let observations = || fixtures.values().flatten();
        let mut bugs = style.known_bugs.clone();
        bugs.retain(|bug| observations().any(|observation| bug.marks(observation)));
        match style.framework {
            Framework::PhpUnit => class::add_all(&mut suite, observations(), &bugs),
            Framework::Pest => pest::add_all(&mut suite, observations(), &bugs),
        }
        if !bugs.is_empty() {
            suite.add(KNOWN_BUGS.into(), render(&json!({"$comment": NOTICE, "bugs": bugs})));
        }
        for (path, text) in support::files() {
            suite.add(
                format!("{SUPPORT}/{path}"),
                text.replacen("<?php\n", &format!("<?php\n\n// {NOTICE}\n"), 1),
            );
        }
        let way_up =
            pathdiff::diff_paths(root, folder).context("the suite's folder must be absolute")?;
        let mut file = json!({"$comment": NOTICE, "root": way_up, "steps": boot.steps, "classes": boot.classes, "ignoreSinks": boot.ignore_sinks});
        let root_of = |call: &'_ Observation| match call.is_sealed() {
            true => boot.root.clone(),
            false => call.root.clone(),
        };
        if let Some(root) = observations().filter(|it| !it.is_request()).find_map(root_of) {
            file["recordedRoot"] = root.into();
        }
        if !boot.told_by.is_empty() {
            file["toldBy"] = json!(boot.told_by);
        }
        if let Some(layout) = &boot.files {
            file["files"] = json!(layout);
        }
        if let Some(traced) = &boot.traced {
            file["traced"] = json!(traced);
        }
        let folders = composer::Folders::of(root);
        if folders.vendor != composer::USUAL_VENDOR {
            file["vendor"] = folders.vendor.as_str().into();
        }
        if folders.bin != composer::USUAL_BIN {
            file["bin"] = folders.bin.as_str().into();
        }
        if boot.names_source {
            file["namesSource"] = true.into();
        }
        if style.framework != Framework::default() {
            file["framework"] = json!(style.framework);
        }
        suite.add(BOOT.into(), render(&file));
        let names_source = boot.names_source || style.framework == Framework::Pest;
        let source = boot.traced.as_ref().filter(|_| names_source);
        suite
            .add(CONFIGURATION.into(), configuration::text(source, root, &way_up, &folders.vendor));
        if ownership::refuse_foreign(folder, [IGNORED]).is_ok() {
            suite.add(IGNORED.into(), format!("# {NOTICE}\n/.phpunit.result.cache\n"));
        }
        let schema = SCHEMA.replacen("{\n", &format!("{{\n  \"$comment\": \"{NOTICE}\",\n"), 1);
        suite.add(store::SCHEMA_NAME.into(), schema);
        Ok(suite)
    }

    /// The function and id of a test's observation, given its names in a JUnit report.
    pub fn observation_of(&self, class: &str, name: &str) -> Option<&ObservationKey> {
        self.tests.get(&format!("{class}::{name}")).or_else(|| self.tests.get(pest::id_in(name)?))
    }

    fn add(&mut self, path: String, text: String) {
        self.files.insert(path, stamp(&text));
    }
}

/// What `boot.json` holds.
#[derive(Default, Deserialize)]
struct BootFile {
    #[serde(flatten)]
    boot: Boot,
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
    let read = strict::parse(&bytes).and_then(shaped);
    read.map_err(|fault| BadInput(format!("{}: {fault}", path.display())).into())
}

/// How the suite in `folder` loads the code. Without a suite, nothing is loaded.
pub fn read_boot(folder: &Path) -> Result<Boot> {
    Ok(read::<BootFile>(folder, BOOT)?.boot)
}

/// The framework of the suite in `folder`, or PHPUnit if there is none.
pub fn read_framework(folder: &Path) -> Result<Framework> {
    Ok(read::<BootFile>(folder, BOOT)?.framework)
}

fn read_style(folder: &Path) -> Result<Style> {
    let known_bugs = read::<known_bugs::File>(folder, KNOWN_BUGS)?.bugs;
    Ok(Style { framework: read_framework(folder)?, known_bugs })
}

/// Whether `folder` holds fixtures, from which tests can be made without a recording.
pub fn has_fixtures(folder: &Path) -> bool {
    folder.join(FIXTURES).is_dir()
}
