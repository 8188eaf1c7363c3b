//! Business rules, and the conflicts between them and current behaviour.

use super::trial::{self, Outline};
use super::{Answer, Site, ask, bare};
use crate::suite::{KnownBug, Stored};
use crate::{BadInput, Progress};
use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use std::path::PathBuf;

/// A part of a rule, after its line.
pub type At<T> = (usize, T);

#[derive(Debug, PartialEq, Serialize)]
pub struct Rule {
    /// As it is shown to the user.
    pub file: String,
    pub line: usize,
    pub name: String,
    /// Where the rule comes from, such as a contract or a ticket.
    pub source: String,
    pub function: At<String>,
    /// PHP expressions: wherever `when` is true, `then` must be.
    pub when: Option<At<String>>,
    pub then: Option<At<String>>,
    pub examples: Vec<At<Example>>,
}

/// Its values are PHP source.
#[derive(Debug, PartialEq, Serialize)]
pub struct Example {
    pub this: Option<String>,
    pub input: String,
    pub output: Option<String>,
    /// A class.
    pub exception: Option<String>,
}

#[derive(Default, Serialize)]
pub struct Report {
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
pub enum Origin {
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
    pub found_in: Origin,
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
    site: &Site,
    mut rules: Vec<Rule>,
    marks: bool,
    progress: &dyn Progress,
) -> Result<Report> {
    let mut suite = Stored::open(&site.out, &site.root, &site.privacy.vault)?;
    progress.start("Loading the code", 0);
    let lab = site.lab()?;
    let mut functions: Vec<String> = rules.iter().map(|rule| bare(&rule.function.1)).collect();
    let plan = site.plan(&lab, &suite, &mut functions)?;
    rules.iter_mut().zip(functions).for_each(|(rule, function)| rule.function.1 = function);

    progress.start("Trying the rules", rules.len());
    let tried = lab.share(Some(&plan), rules.iter().collect(), |worker, rule| {
        let (line, cause) = match ask::<Outline>(worker, json!({"job": "outline", "rule": rule}))? {
            Answer::Done(outline) => {
                let tried = trial::run(worker, rule, &outline, &suite.fixtures, &site.privacy);
                progress.advance();
                return tried.map(Ok);
            }
            Answer::Mistake(line, cause) => (line, cause),
            Answer::Mishap(why) => (rule.line, format!("reading it fails: {}", trial::words(why))),
        };
        Ok(Err(format!("{}:{line}: {cause}", rule.file)))
    })?;
    let tried: Vec<_> = tried.into_iter().collect::<Result<_, _>>().map_err(BadInput)?;

    let (rules, bugs): (Vec<RuleReport>, Vec<Vec<KnownBug>>) = tried.into_iter().unzip();
    let mut bugs = bugs.concat();
    bugs.sort();
    let mut report = Report {
        conflicts: rules.iter().map(|rule| rule.conflicts.len()).sum(),
        marked: bugs.chunk_by(|one, next| one.id == next.id).count(),
        rules,
        ..Report::default()
    };
    if marks && bugs != suite.style.known_bugs && !suite.fixtures.is_empty() {
        suite.style.known_bugs = bugs;
        let written = suite.save()?;
        (report.files_changed, report.edited_files) = (written.changed, written.spared);
    }
    Ok(report)
}
