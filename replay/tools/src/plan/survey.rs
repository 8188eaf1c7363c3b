//! What is known of each file: how often it changes, and how much of it is reached and locked.

use crate::coverage::Covered;
use crate::mutate;
use anyhow::Result;
use asis_lock::corpus::{self, Corpus};
use asis_observation::{Observation, Text};
use asis_shim::filter::glob_matches;
use asis_source::inventory::{self, Function, Lines};
use asis_worker::{Coverage, Progress, Project};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

/// Of the last run of `asis mutate`.
#[derive(Clone, Copy, Deserialize)]
pub struct Score {
    pub mutants: usize,
    pub detected: usize,
}

impl Score {
    /// In percent. Where there is no mutant, none is missed.
    fn msi(self) -> f64 {
        if self.mutants == 0 { 100.0 } else { mutate::share(self.detected, self.mutants) }
    }

    fn as_printed(self) -> f64 {
        format!("{:.1}", self.msi()).parse().expect("it is a number")
    }
}

/// Maps are by path from the root.
#[derive(Default)]
pub struct Evidence {
    pub commits: BTreeMap<String, u32>,
    pub scores: BTreeMap<String, Score>,
    /// The lines that observations run.
    lines: HashMap<String, BTreeSet<u32>>,
    /// In lower case, the functions that have observations.
    locked: BTreeSet<String>,
    /// The name and first line of each function that a recording saw.
    recorded: HashMap<String, Vec<(String, u32)>>,
}

impl Evidence {
    pub fn add_recordings(&mut self, corpus: &Corpus) {
        for (name, recorded) in corpus.all() {
            let file = self.recorded.entry(Text::display(&recorded.function.file)).or_default();
            file.push((name.to_lowercase(), recorded.function.first_line));
        }
    }

    /// Returns how many observations no longer hold. What those run does not count.
    pub fn add_suite(&mut self, project: &Project, progress: &dyn Progress) -> Result<usize> {
        let suite = project.suite()?;
        let observations: Vec<&Observation> = suite.fixtures.values().flatten().collect();
        let covered = crate::coverage::of(project, &suite.boot, &observations, progress)?;
        self.add_coverage(&project.root, &observations, &covered);
        Ok(covered.iter().filter(|it| it.failure.is_some()).count())
    }

    pub(crate) fn add_coverage(
        &mut self,
        root: &Path,
        observations: &[&Observation],
        covered: &[Covered],
    ) {
        for (observation, covered) in
            observations.iter().zip(covered).filter(|it| it.1.failure.is_none())
        {
            self.locked.insert(observation.function().to_lowercase());
            self.add_lines(root, &covered.coverage);
        }
    }

    pub(crate) fn add_lines(&mut self, root: &Path, coverage: &Coverage) {
        for (path, points) in coverage.files() {
            let Ok(path) = Path::new(path).strip_prefix(root) else { continue };
            let lines = self.lines.entry(path.to_string_lossy().into_owned()).or_default();
            lines.extend(points.map(|it| it.line));
        }
    }

    pub(crate) fn runs(&self, path: &str, lines: &Lines) -> bool {
        self.lines.get(path).is_some_and(|run| run.range(lines.clone()).next().is_some())
    }

    /// A trait's method is recorded under the class that uses it.
    fn has_recorded(&self, path: &str, function: &Function) -> bool {
        let own = function.name.to_lowercase();
        let method = own.rfind("::").map(|at| &own[at..]);
        let is_it = |(name, line): &(String, u32)| {
            *name == own
                || method.is_some_and(|it| name.ends_with(it) && function.lines.contains(line))
        };
        self.recorded.get(path).is_some_and(|functions| functions.iter().any(is_it))
    }
}

#[derive(Clone, Serialize)]
pub struct Measures {
    pub statements: usize,
    pub covered: usize,
    /// In percent and rounded down, so that no target is met by rounding.
    pub coverage: f64,
    /// As `asis mutate` prints it. `None` until every file in question has been mutated.
    pub msi: Option<f64>,
    #[serde(skip)]
    score: Option<Score>,
}

impl Measures {
    pub(crate) fn new(statements: usize, covered: usize, score: Option<Score>) -> Self {
        let percent = |part: usize, whole: usize| match whole {
            0 => 100.0,
            _ => (part * 1000 / whole) as f64 / 10.0,
        };
        let msi = score.filter(|_| statements > 0).map(|it| it.as_printed());
        Self { statements, covered, coverage: percent(covered, statements), msi, score }
    }

    /// What a target is held against, as in `asis mutate`.
    pub(super) fn finer_msi(&self) -> Option<f64> {
        self.score.map(Score::msi)
    }

    pub(super) fn of_all(files: &[FileReport]) -> Self {
        let each = || files.iter().map(|file| &file.measures);
        let score = each().try_fold(Score { mutants: 0, detected: 0 }, |sum, it| {
            let Score { mutants, detected } = it.score?;
            Some(Score { mutants: sum.mutants + mutants, detected: sum.detected + detected })
        });
        Self::new(each().map(|it| it.statements).sum(), each().map(|it| it.covered).sum(), score)
    }
}

#[derive(Clone, Serialize)]
pub struct FileReport {
    pub path: String,
    pub commits: u32,
    pub complexity: usize,
    #[serde(flatten)]
    pub measures: Measures,
    /// The functions that neither a recording nor an observation reaches.
    pub never_reached: Vec<String>,
    /// Those that a recording reaches, but no observation.
    pub unlocked: Vec<String>,
    #[serde(skip)]
    functions: Vec<String>,
}

impl FileReport {
    pub(super) fn new(root: &Path, path: &str, evidence: &Evidence) -> Result<Self> {
        let file = inventory::File::read(&root.join(path))?;
        let covered = file.statements.iter().filter(|lines| evidence.runs(path, lines)).count();
        let is_open = |it: &&Function| {
            !evidence.locked.contains(&it.name.to_lowercase()) && !evidence.runs(path, &it.lines)
        };
        let (unlocked, never_reached): (Vec<_>, Vec<_>) =
            file.functions.iter().filter(is_open).partition(|it| evidence.has_recorded(path, it));
        let names =
            |functions: Vec<&Function>| functions.iter().map(|it| it.name.clone()).collect();
        let score = evidence.scores.get(path).copied();
        Ok(Self {
            path: path.into(),
            commits: evidence.commits.get(path).copied().unwrap_or_default(),
            complexity: file.complexity,
            measures: Measures::new(file.statements.len(), covered, score),
            never_reached: names(never_reached),
            unlocked: names(unlocked),
            functions: names(file.functions.iter().collect()),
        })
    }

    pub(super) fn is_named(&self, pattern: &str) -> bool {
        glob_matches(pattern, self.path.as_bytes())
            || self.functions.iter().any(|it| corpus::names(pattern, it))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_score_is_rounded_as_mutate_prints_it() {
        let msi = |detected, mutants| Measures::new(1, 1, Some(Score { mutants, detected })).msi;
        assert_eq!([msi(2, 3), msi(25, 31), msi(13, 16)], [66.7, 80.7, 81.2].map(Some));
    }
}
