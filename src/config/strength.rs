//! The settings of `mutate`, `amplify` and `lint`.

use asis_tools::lint::Rule;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Debug)]
pub struct Mutate {
    pub paths: Vec<PathBuf>,
    pub min_msi: f64,
    pub min_covered_msi: f64,
    pub stryker: Option<PathBuf>,
    pub grace: Duration,
    pub requests: usize,
    /// Reasons, by the mutants' ids.
    pub equivalent: BTreeMap<String, String>,
}

impl Default for Mutate {
    fn default() -> Self {
        Self {
            paths: Vec::new(),
            min_msi: 50.0,
            min_covered_msi: 0.0,
            stryker: None,
            grace: Duration::from_millis(100),
            requests: 3,
            equivalent: BTreeMap::new(),
        }
    }
}

#[derive(Debug)]
pub struct Amplify {
    pub time: Duration,
    pub attempts: usize,
    pub seed: u64,
}

impl Default for Amplify {
    fn default() -> Self {
        Self { time: Duration::from_secs(300), attempts: 10_000, seed: 1 }
    }
}

#[derive(Debug, Default)]
pub struct Lint {
    pub paths: Vec<PathBuf>,
    pub ignore: Vec<Rule>,
}

pub fn parse_percentage(text: &str) -> Result<f64, String> {
    let number =
        text.trim().trim_end_matches('%').parse().ok().filter(|it| (0.0..=100.0).contains(it));
    number.ok_or_else(|| format!("expected a number from 0 to 100, found `{text}`"))
}

/// `ID: reason`
pub fn parse_mark(text: &str) -> Result<(String, String), String> {
    let (id, reason) =
        text.split_once(':').map_or((text, ""), |(id, reason)| (id.trim(), reason.trim()));
    let is_id = id.len() == 12 && id.bytes().all(|it| it.is_ascii_hexdigit());
    (is_id && !reason.is_empty()).then(|| (id.to_ascii_lowercase(), reason.into())).ok_or_else(|| {
        format!("expected a mutant's id and a reason, as in \"3fa9c1d2e4b5: both give 0\", found {text:?}")
    })
}
