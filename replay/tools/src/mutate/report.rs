//! Counts the results, by Infection's definitions.

use super::{MutantKey, MutantStatus, Mutation};
use serde::Serialize;

pub const MEANING: &str =
    "A high score means that the tests notice changes, not that the behaviour is right.";

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Tally {
    /// Detected mutants, as a percentage of all.
    pub msi: f64,
    /// The same, of those that some test reaches.
    pub covered_msi: f64,
    /// The sum of the next five.
    pub mutants: usize,
    pub killed: usize,
    pub timed_out: usize,
    pub errors: usize,
    pub survived: usize,
    pub uncovered: usize,
    /// These do not compile, and are in no score.
    pub invalid: usize,
    /// Nor are the undetected ones that the user has marked.
    pub equivalent: usize,
}

/// In percent, to two decimals.
pub(crate) fn share(detected: usize, mutants: usize) -> f64 {
    (10_000.0 * detected as f64 / mutants.max(1) as f64).round() / 100.0
}

impl Tally {
    pub fn detected(&self) -> usize {
        self.killed + self.timed_out + self.errors
    }

    pub fn covered(&self) -> usize {
        self.detected() + self.survived
    }

    fn add(&mut self, status: MutantStatus, is_marked: bool) {
        *match status {
            MutantStatus::Killed => &mut self.killed,
            MutantStatus::Timeout => &mut self.timed_out,
            MutantStatus::Error => &mut self.errors,
            MutantStatus::Invalid => &mut self.invalid,
            _ if is_marked => &mut self.equivalent,
            MutantStatus::Uncovered => &mut self.uncovered,
            MutantStatus::Survived | MutantStatus::Unfit => &mut self.survived,
        } += 1;
        self.mutants = self.covered() + self.uncovered;
        self.msi = share(self.detected(), self.mutants);
        self.covered_msi = share(self.detected(), self.covered());
    }
}

#[derive(Debug, Serialize)]
pub struct FileReport {
    pub file: String,
    #[serde(flatten)]
    pub tally: Tally,
}

#[derive(Debug, Serialize)]
pub struct Listed {
    pub id: String,
    pub file: String,
    pub line: u32,
    pub function: String,
    pub operator: &'static str,
    pub diff: String,
    /// Why the user holds it to be equivalent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct MutationReport {
    #[serde(flatten)]
    pub total: Tally,
    pub note: &'static str,
    pub files: Vec<FileReport>,
    pub survivors: Vec<Listed>,
    pub marked_equivalent: Vec<Listed>,
    /// Marked as equivalent, though a test notices them. They count as detected.
    pub wrongly_marked: Vec<Listed>,
}

impl Mutation<'_> {
    fn listed(&self, key: MutantKey) -> Listed {
        let (target, mutant) = (&self.targets[key.0], self.mutant(key));
        Listed {
            id: mutant.id.clone(),
            file: target.path.clone(),
            line: target.source.line(mutant.span.start),
            function: mutant.function.to_string(),
            operator: mutant.operator,
            diff: mutant.diff(&target.source),
            reason: self.options.equivalent.get(&mutant.id).cloned(),
        }
    }

    pub fn report(&self) -> MutationReport {
        let mut report = MutationReport { note: MEANING, ..MutationReport::default() };
        for key in self.keys() {
            if key.1 == 0 {
                report.files.push(FileReport {
                    file: self.targets[key.0].path.clone(),
                    tally: Tally::default(),
                });
            }
            let (result, is_marked) =
                (self.result(key), self.options.equivalent.contains_key(&self.mutant(key).id));
            report.total.add(result.status, is_marked);
            report
                .files
                .last_mut()
                .expect("its first mutant added it")
                .tally
                .add(result.status, is_marked);
            match (is_marked, result.case) {
                (true, Some(_)) => report.wrongly_marked.push(self.listed(key)),
                (true, None) => report.marked_equivalent.push(self.listed(key)),
                _ if result.status == MutantStatus::Survived => {
                    report.survivors.push(self.listed(key))
                }
                _ => {}
            }
        }
        report
    }
}
