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
    /// The effects that tests do not compare.
    #[serde(default)]
    pub ignore_sinks: Vec<String>,
    /// Without it, tests take all code for the project's.
    #[serde(default)]
    pub traced: Option<Traced>,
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
}
