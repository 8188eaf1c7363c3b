//! Business rules, and the conflicts between them and current behaviour.

use super::{Lookup, bare, trial};
use anyhow::Result;
use asis_source::BadInput;
use asis_suite::KnownBug;
use asis_worker::jobs::{OutlineRule, Reply};
use asis_worker::{Progress, Project, Setup};
use serde::Serialize;
use std::path::PathBuf;

pub use asis_worker::jobs::{At, Example, Rule};

#[derive(Default, Serialize)]
pub struct RulesReport {
    pub rules: Vec<RuleReport>,
    pub conflicts: usize,
    /// Tests that lock a known bug.
    pub marked: usize,
    pub files_changed: usize,
    pub edited_files: Vec<PathBuf>,
}

#[derive(Serialize)]
pub struct RuleReport {
    pub name: String,
    pub source: String,
    pub function: String,
    pub file: String,
    pub line: usize,
    /// The calls that the rule says something about.
    pub calls: usize,
    pub conflicts: Vec<Conflict>,
    pub unchecked: Vec<Unchecked>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FoundIn {
    Observation,
    Example,
    /// A known call with one argument moved to, or next to, a number that the rule compares it with.
    Boundary,
}

#[derive(Serialize)]
pub struct Conflict {
    pub call: String,
    /// The properties of the object that it is called on.
    pub this: Option<String>,
    pub currently: String,
    pub intended: String,
    /// What an invariant asks of this call, such as `returns 200`, if it names one value.
    pub intended_value: Option<String>,
    pub found_in: FoundIn,
    /// The observation whose test locks the bug.
    pub locked_by: Option<String>,
    /// Whether today's code breaks the rule. `None` if it could not be tried.
    pub today: Option<bool>,
}

#[derive(Serialize)]
pub struct Unchecked {
    pub call: String,
    pub cause: String,
}

impl RuleReport {
    /// A rule that no call comes under is not known to hold.
    pub fn holds(&self) -> bool {
        self.calls > 0 && self.conflicts.is_empty() && self.unchecked.is_empty()
    }
}

/// With `marks`, the suite's tests are marked as locking the bugs that were found, and no others.
pub fn run(
    project: &Project,
    lookup: &Lookup,
    mut rules: Vec<Rule>,
    marks: bool,
    progress: &dyn Progress,
) -> Result<RulesReport> {
    let mut suite = project.suite()?;
    progress.start("Loading the code", 0);
    let mut functions: Vec<String> = rules.iter().map(|rule| bare(&rule.function.1)).collect();
    let boot = lookup.boot(project, &suite, &mut functions)?;
    rules.iter_mut().zip(functions).for_each(|(rule, function)| rule.function.1 = function);

    progress.start("Trying the rules", rules.len());
    let tried =
        project.share(&Setup::for_calls(&boot), rules.iter().collect(), |worker, rule| {
            let (line, cause) = match worker.ask(&OutlineRule { rule })? {
                Reply::Done(outline) => {
                    let tried =
                        trial::run(worker, rule, &outline, &suite.fixtures, &project.privacy);
                    progress.advance();
                    return tried.map(Ok);
                }
                Reply::Mistake(line, cause) => (line, cause),
                Reply::Failed(why) => {
                    (rule.line, format!("reading it fails: {}", trial::words(why)))
                }
            };
            Ok(Err(format!("{}:{line}: {cause}", rule.file)))
        })?;
    let tried: Vec<_> = tried.into_iter().collect::<Result<_, _>>().map_err(BadInput)?;

    let (rules, bugs): (Vec<RuleReport>, Vec<Vec<KnownBug>>) = tried.into_iter().unzip();
    let mut bugs = bugs.concat();
    bugs.sort();
    let mut report = RulesReport {
        conflicts: rules.iter().map(|rule| rule.conflicts.len()).sum(),
        marked: bugs.chunk_by(|one, next| one.id == next.id).count(),
        rules,
        ..RulesReport::default()
    };
    if marks && bugs != suite.style.known_bugs && !suite.fixtures.is_empty() {
        suite.style.known_bugs = bugs;
        let written = suite.save()?;
        (report.files_changed, report.edited_files) = (written.changed, written.spared);
    }
    Ok(report)
}
