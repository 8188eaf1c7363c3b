//! What a driver's run is told with, and what comes of it.

use crate::{Coverage, Failure};
use asis_observation::Step;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Paths from the project's root, or absolute ones.
#[derive(Default, Serialize)]
pub struct KnownFiles {
    /// They hold traced code, or a suite loads them.
    pub loadable: BTreeSet<String>,
    pub autoloaded: BTreeSet<String>,
}

#[derive(Deserialize)]
pub struct Telling {
    pub steps: Vec<ToldStep>,
    #[serde(rename = "isWhole")]
    pub is_whole: bool,
    /// Why the run did not go as it was recorded.
    pub failure: Option<Failure>,
}

#[derive(Deserialize)]
pub struct ToldStep {
    /// It is flat, and its ids hold throughout the run.
    pub step: Step,
    pub role: Role,
    /// Those that were not as the driver found them.
    pub settings: BTreeMap<String, String>,
    /// The places on the run's tape of the exchanges that it made.
    #[serde(default)]
    pub tape: Vec<usize>,
    /// A digest of the lines and branches that it ran.
    #[serde(default)]
    pub way: String,
    /// Those themselves, for the first step that goes each way.
    #[serde(default)]
    pub coverage: Coverage,
    /// Whether it named a variable or a constant that the driver had set.
    #[serde(default, rename = "usesState")]
    pub uses_state: bool,
    /// What it included, by absolute path.
    #[serde(default)]
    pub files: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// It runs the project's code.
    Calls,
    /// It is a built-in that shows what the project has made.
    Reveals,
    /// It loads a file, or readies the process in another way.
    SetsUp,
    /// It ran the project's code, but no story can make that call.
    Untold,
}
