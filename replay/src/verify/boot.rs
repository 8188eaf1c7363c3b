//! Finds, by trial, how to load the project's code without running the program.

use super::{Lab, Worker};
use crate::BadInput;
use crate::corpus::Corpus;
use crate::fixture::text;
use crate::reason::{Reason, Refusal};
use anyhow::Result;
use asis_tracer::model::LoadCause;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const COMPOSER: &str = "vendor/autoload.php";
/// How far a failure is followed into included files, which may include each other.
const NESTED_FILES: usize = 3;

/// Paths are relative to the project's root, or absolute if they lie outside.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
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
    #[serde(skip)]
    pub ignore_sinks: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub file: String,
    /// Its functions, classes and constants are declared, and its other statements do not run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub declarations_only: bool,
}

pub struct Wishes<'a> {
    pub corpus: &'a Corpus,
    pub bootstrap: Option<String>,
    /// The plan of the suite that is there already.
    pub earlier: &'a Plan,
    /// The functions that have fixtures.
    pub locked: Vec<&'a str>,
    /// Whether the user asked for a function by name.
    pub is_asked_for: &'a dyn Fn(&str) -> bool,
}

pub struct Booted {
    pub plan: Plan,
    /// The recorded functions that the plan does not define.
    pub undefined: BTreeMap<String, Refusal>,
}

#[derive(Deserialize)]
struct Trial {
    problem: Option<String>,
    /// The last file that it included before the problem.
    suspect: Option<PathBuf>,
    /// An earlier step loaded the file, or it declares nothing.
    #[serde(default)]
    needless: bool,
}

struct Planner<'a> {
    wishes: &'a Wishes<'a>,
    root: &'a Path,
    worker: Worker,
    plan: Plan,
    /// Why files could not be loaded.
    problems: BTreeMap<String, String>,
}

pub fn find(lab: &Lab, wishes: &Wishes) -> Result<Booted> {
    let mut classes = wishes.earlier.classes.clone();
    for source in &wishes.corpus.sources {
        if let LoadCause::Autoloaded(class) = &source.cause {
            classes.insert(text::display(class), text::display(&source.file));
        }
    }
    let mut planner = Planner::start(lab, wishes, wishes.earlier.classes.clone())?;
    let members: Vec<String> = classes.keys().map(|class| format!("{class}::class")).collect();
    let missing = planner.undefined(members.iter().map(String::as_str))?;
    classes.retain(|class, file| {
        missing.contains(&format!("{class}::class")) && lab.root.join(file).is_file()
    });
    if !classes.is_empty() {
        classes.extend(wishes.earlier.classes.clone());
        planner = Planner::start(lab, wishes, classes)?;
    }
    planner.load_the_rest()
}

impl<'a> Planner<'a> {
    /// Loads the bootstrap, or else what the recorded program included before its first call.
    fn start(lab: &Lab<'a>, wishes: &'a Wishes, classes: BTreeMap<String, String>) -> Result<Self> {
        let recorded = wishes.corpus.root.clone().and_then(|it| String::from_utf8(it).ok());
        let root = wishes.earlier.root.clone().or(recorded).filter(|it| !it.is_empty());
        let ignore_sinks = lab.ignore_sinks.to_vec();
        let plan = Plan { classes, root, ignore_sinks, ..Plan::default() };
        let mut planner = Self {
            wishes,
            root: lab.root,
            worker: lab.start(Some(&plan))?,
            plan,
            problems: BTreeMap::new(),
        };
        if let Some(file) = &wishes.bootstrap {
            let step = Step { file: file.clone(), declarations_only: false };
            if let Some(problem) = planner.attempt(step, true)?.problem {
                let advice = "A bootstrap should only load code. Without one, asis loads what the recording did";
                return Err(
                    BadInput(format!("the bootstrap {file} failed: {problem}\n{advice}")).into()
                );
            }
            return Ok(planner);
        }
        planner.repeat_earlier_steps()?;
        let included =
            wishes.corpus.sources.iter().filter(|source| source.cause == LoadCause::Included);
        let files =
            [COMPOSER.into()].into_iter().chain(included.map(|source| text::display(&source.file)));
        for file in files.filter(|file| lab.root.join(file).is_file()) {
            planner.load(&file)?;
        }
        Ok(planner)
    }

    fn attempt(&mut self, step: Step, may_print: bool) -> Result<Trial> {
        let trial: Trial = self
            .worker
            .ask(&json!({"do": "try", "step": step, "mayPrint": may_print}).to_string())?;
        if trial.problem.is_none() && !trial.needless {
            self.plan.steps.push(step);
        }
        Ok(trial)
    }

    fn repeat_earlier_steps(&mut self) -> Result<()> {
        self.wishes
            .earlier
            .steps
            .iter()
            .try_for_each(|step| self.attempt(step.clone(), true).map(drop))
    }

    fn ran_as(&self, file: &str, cause: &LoadCause) -> bool {
        self.wishes
            .corpus
            .sources
            .iter()
            .any(|source| source.cause == *cause && source.file == file.as_bytes())
    }

    /// Loads a file whole if that has no effect, and otherwise only what it declares.
    fn load(&mut self, file: &str) -> Result<()> {
        self.load_nested(file, 0)
    }

    fn load_nested(&mut self, file: &str, depth: usize) -> Result<()> {
        let step = |declarations_only| Step { file: file.into(), declarations_only };
        let is_entry =
            self.ran_as(file, &LoadCause::CliEntry) || self.ran_as(file, &LoadCause::WebEntry);
        let mut suspects = BTreeSet::new();
        while let Some(trial) = (!is_entry).then(|| self.attempt(step(false), false)).transpose()? {
            match trial {
                Trial { problem: None, .. } => return Ok(()),
                // Once an included file is declared, PHP no longer runs it for require_once.
                Trial { suspect: Some(path), .. }
                    if depth < NESTED_FILES && suspects.insert(path.clone()) =>
                {
                    self.load_nested(
                        &path.strip_prefix(self.root).unwrap_or(&path).to_string_lossy(),
                        depth + 1,
                    )?;
                }
                _ => break,
            }
        }
        if let Some(problem) = self.attempt(step(true), false)?.problem {
            self.problems.insert(file.into(), problem);
        }
        Ok(())
    }

    fn undefined<'n>(
        &mut self,
        functions: impl Iterator<Item = &'n str>,
    ) -> Result<BTreeSet<String>> {
        self.worker.ask(
            &json!({"do": "undefined", "functions": functions.collect::<Vec<_>>()}).to_string(),
        )
    }

    /// A plan that fails to load locked code for a passing reason would keep the suite red for
    /// good, with that code seemingly deleted.
    fn refuse_losing_code(&mut self) -> Result<()> {
        let Wishes { locked, earlier, .. } = self.wishes;
        let lost = self.undefined(locked.iter().copied())?.len();
        if lost == 0 {
            return Ok(());
        }
        if lost == locked.len() && earlier.steps.is_empty() && earlier.classes.is_empty() {
            let advice = "Restore the suite's asis/boot.json, record again, or give --bootstrap";
            return Err(BadInput(format!("nothing loads the locked code. {advice}")).into());
        }
        for step in earlier.steps.iter().filter(|step| self.root.join(&step.file).is_file()) {
            if self.plan.steps.iter().all(|kept| kept.file != step.file)
                && let Some(problem) = self.attempt(step.clone(), true)?.problem
            {
                let (file, advice) = (&step.file, "Nothing was written. Repair it, and try again");
                let fault = format!("the suite loads {file}, which now fails: {problem}\n{advice}");
                return Err(BadInput(fault).into());
            }
        }
        Ok(())
    }

    fn load_the_rest(mut self) -> Result<Booted> {
        let wishes = self.wishes;
        if !self.undefined(wishes.locked.iter().copied())?.is_empty() {
            self.repeat_earlier_steps()?;
        }
        let functions = &wishes.corpus.functions;
        let file_of = |name: &str| text::display(&functions[name].function.file);
        let mut drivers: BTreeSet<String> = functions.keys().map(|name| file_of(name)).collect();
        let files = drivers.len();
        drivers.retain(|file| self.ran_as(file, &LoadCause::CliEntry));
        // The script that drove the traffic is not the code under test, unless it is all there is.
        let is_driver = |name: &str| {
            drivers.len() < files
                && drivers.contains(&file_of(name))
                && !(wishes.is_asked_for)(name)
        };

        let missing = self.undefined(functions.keys().map(String::as_str))?;
        let wanted: BTreeSet<String> =
            missing.iter().filter(|name| !is_driver(name)).map(|name| file_of(name)).collect();
        // A second round finds the classes whose parents came later in the first.
        for _ in 0..2 {
            wanted.iter().try_for_each(|file| self.load(file))?;
        }
        self.refuse_losing_code()?;
        let missing = self.undefined(missing.iter().map(String::as_str))?;
        let refusal = |name: &str| match is_driver(name) {
            true => Reason::EntryScript.into(),
            false => Refusal {
                reason: Reason::NotLoaded,
                detail: self.problems.get(&file_of(name)).cloned().unwrap_or_default(),
            },
        };
        let undefined = missing.iter().map(|name| (name.clone(), refusal(name))).collect();
        let entries = wishes.corpus.sources.iter().filter(|it| it.cause == LoadCause::CliEntry);
        let is_unloaded = |file: &String| self.plan.steps.iter().all(|step| step.file != *file);
        let drivers = entries.map(|it| text::display(&it.file)).filter(is_unloaded).collect();
        Ok(Booted { plan: Plan { drivers, ..self.plan }, undefined })
    }
}
