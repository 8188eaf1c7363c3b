//! How a suite loads the project's code without running the program: the heart of its `boot.json`.

use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Paths are relative to the project's root, or absolute if they lie outside.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Boot {
    pub steps: Vec<Step>,
    /// Files by class, where the project's autoloader is not among the steps.
    pub classes: BTreeMap<String, String>,
    /// Where the code believes that the project lies. A suite has it only if some call needs it.
    #[serde(default, rename = "recordedRoot")]
    pub root: Option<String>,
    /// Scripts that drove a recording. No test may need their source, as they are often deleted.
    #[serde(skip)]
    pub drivers: Vec<String>,
    /// The project's scripts whose calls stories tell. They need not be there.
    #[serde(default)]
    pub told_by: BTreeSet<String>,
    /// The effects that tests do not compare.
    #[serde(default)]
    pub ignore_sinks: Vec<String>,
    /// Without it, tests take all code for the project's.
    #[serde(default)]
    pub traced: Option<Traced>,
    /// Whether `phpunit.xml` lists the traced code for coverage, as PHPUnit allows from 10.1 on.
    #[serde(default)]
    pub names_source: bool,
    /// None in a suite whose tests use the checkout's own caches and local settings.
    #[serde(default)]
    pub files: Option<Layout>,
}

/// The files that replay does not take from the checkout. Globs start at the root, or are absolute.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    /// They are made again, in the overlay.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub caches: BTreeSet<String>,
    /// They come from an observation, or are not there.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub world: BTreeSet<String>,
    /// The working folder of calls, from the root, if any depends on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub directory: Option<String>,
}

/// Globs for the files whose private state is the project's behaviour.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Traced {
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    /// The folders of any other functions that were recorded, as through a flag.
    pub also: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub file: String,
    /// Its functions, classes and constants are declared, and its other statements do not run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub declarations_only: bool,
    /// It is the user's own bootstrap, and so may load the checkout's local settings.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sees_world: bool,
}

impl Boot {
    pub fn has_caches(&self) -> bool {
        self.files.as_ref().is_some_and(|it| !it.caches.is_empty())
    }

    /// What the next boot starts from. Tests that were locked without a layout cannot take one.
    pub fn layout(&self, has_no_tests: bool) -> Option<Layout> {
        self.files.clone().or_else(|| has_no_tests.then(Layout::default))
    }
}
