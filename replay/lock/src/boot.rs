//! Finds, by trial, how to load the project's code without running the program.

use crate::corpus::Corpus;
use crate::files::Files;
use crate::reason::{Reason, Refusal};
use anyhow::Result;
use asis_observation::Text;
use asis_source::{BadInput, composer};
use asis_suite::{Boot, Step};
use asis_tracer::model::LoadCause;
use asis_worker::jobs::{StepResult, TryStep, Undefined};
use asis_worker::{Project, Setup, Worker};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// How far a failure is followed into included files, which may include each other.
const NESTED_FILES: usize = 3;

pub struct Needs<'a> {
    pub corpus: &'a Corpus,
    pub bootstrap: Option<String>,
    /// That of the suite that is there already.
    pub earlier: &'a Boot,
    /// The functions that have fixtures.
    pub locked: Vec<&'a str>,
    /// Whether the user asked for a function by name.
    pub is_asked_for: &'a dyn Fn(&str) -> bool,
    /// Without it, the earlier layout stays.
    pub files: Option<&'a Files<'a>>,
}

impl Needs<'_> {
    fn is_replaced(&self, file: &str) -> bool {
        self.files.is_some_and(|it| it.is_replaced(file))
    }
}

pub struct Booted {
    pub boot: Boot,
    /// The recorded functions that it does not define.
    pub undefined: BTreeMap<String, Refusal>,
}

struct Finder<'a> {
    needs: &'a Needs<'a>,
    root: &'a Path,
    worker: Worker<'a>,
    boot: Boot,
    /// Why files could not be loaded.
    problems: BTreeMap<String, String>,
}

pub fn find(project: &Project, needs: &Needs) -> Result<Booted> {
    let mut classes = needs.earlier.classes.clone();
    for source in &needs.corpus.sources {
        if let LoadCause::Autoloaded(class) = &source.cause {
            classes.insert(Text::display(class), Text::display(&source.file));
        }
    }
    classes.extend(needs.files.into_iter().flat_map(Files::subclass_files));
    classes.retain(|_, file| !needs.is_replaced(file));
    let recorded = needs.corpus.root.clone().and_then(|it| String::from_utf8(it).ok());
    let first = Boot {
        classes: needs.earlier.classes.clone(),
        root: needs.earlier.root.clone().or(recorded).filter(|it| !it.is_empty()),
        ignore_sinks: project.ignore_sinks.clone(),
        traced: needs.earlier.traced.clone(),
        names_source: needs.earlier.names_source,
        files: needs
            .files
            .map_or_else(|| needs.earlier.layout(needs.locked.is_empty()), Files::layout),
        ..Boot::default()
    };
    let mut finder = Finder::start(project, needs, &first)?;
    let members: Vec<String> = classes.keys().map(|class| format!("{class}::class")).collect();
    let missing = finder.undefined(members.iter().map(String::as_str))?;
    classes.retain(|class, file| {
        missing.contains(&format!("{class}::class")) && project.root.join(file).is_file()
    });
    if classes.is_empty() {
        return finder.load_the_rest();
    }
    drop(finder);
    classes.extend(needs.earlier.classes.clone());
    Finder::start(project, needs, &Boot { classes, ..first })?.load_the_rest()
}

impl<'a> Finder<'a> {
    /// Loads the bootstrap, or else what the recorded program included before its first call.
    fn start(project: &'a Project, needs: &'a Needs, empty: &'a Boot) -> Result<Self> {
        let mut finder = Self {
            needs,
            root: &project.root,
            worker: project.worker(Setup::for_calls(empty)),
            boot: empty.clone(),
            problems: BTreeMap::new(),
        };
        if let Some(file) = &needs.bootstrap {
            let sees_world = empty.files.as_ref().is_some_and(|it| !it.world.is_empty());
            let step = Step { file: file.clone(), declarations_only: false, sees_world };
            if let Some(problem) = finder.attempt(step, true)?.problem {
                let advice = "A bootstrap should only load code. Without one, asis loads what the recording did";
                return Err(
                    BadInput(format!("the bootstrap {file} failed: {problem}\n{advice}")).into()
                );
            }
            return Ok(finder);
        }
        finder.repeat_earlier_steps()?;
        let included =
            needs.corpus.sources.iter().filter(|source| source.cause == LoadCause::Included);
        let files = [composer::Folders::of(&project.root).autoloader()]
            .into_iter()
            .chain(included.map(|source| Text::display(&source.file)));
        for file in
            files.filter(|file| project.root.join(file).is_file() && !needs.is_replaced(file))
        {
            finder.load(&file)?;
        }
        Ok(finder)
    }

    fn attempt(&mut self, step: Step, may_print: bool) -> Result<StepResult> {
        let trial = self.worker.ask(&TryStep { step: &step, may_print })?;
        if trial.problem.is_none() && !trial.is_needless {
            self.boot.steps.push(step);
        }
        Ok(trial)
    }

    fn repeat_earlier_steps(&mut self) -> Result<()> {
        self.needs
            .earlier
            .steps
            .iter()
            .try_for_each(|step| self.attempt(step.clone(), true).map(drop))
    }

    fn ran_as(&self, file: &str, cause: &LoadCause) -> bool {
        self.needs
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
        let step =
            |declarations_only| Step { file: file.into(), declarations_only, sees_world: false };
        let is_entry =
            self.ran_as(file, &LoadCause::CliEntry) || self.ran_as(file, &LoadCause::WebEntry);
        let mut suspects = BTreeSet::new();
        while let Some(trial) = (!is_entry).then(|| self.attempt(step(false), false)).transpose()? {
            match trial {
                StepResult { problem: None, .. } => return Ok(()),
                // Once an included file is declared, PHP no longer runs it for require_once.
                StepResult { suspect: Some(path), .. }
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
        self.worker.ask(&Undefined { functions: functions.collect() })
    }

    /// A boot that fails to load locked code for a passing reason would keep the suite red for
    /// good, with that code seemingly deleted.
    fn refuse_losing_code(&mut self) -> Result<()> {
        let Needs { locked, earlier, .. } = self.needs;
        let lost = self.undefined(locked.iter().copied())?.len();
        if lost == 0 {
            return Ok(());
        }
        if lost == locked.len() && earlier.steps.is_empty() && earlier.classes.is_empty() {
            let advice = "Restore the suite's asis/boot.json, record again, or give --bootstrap";
            return Err(BadInput(format!("nothing loads the locked code. {advice}")).into());
        }
        for step in earlier.steps.iter().filter(|step| self.root.join(&step.file).is_file()) {
            if self.boot.steps.iter().all(|kept| kept.file != step.file)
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
        let needs = self.needs;
        if !self.undefined(needs.locked.iter().copied())?.is_empty() {
            self.repeat_earlier_steps()?;
        }
        let functions = &needs.corpus.functions;
        let file_of = |name: &str| Text::display(&functions[name].function.file);
        let mut drivers: BTreeSet<String> = functions.keys().map(|name| file_of(name)).collect();
        let files = drivers.len();
        drivers.retain(|file| self.ran_as(file, &LoadCause::CliEntry));
        // The script that drove the traffic is not the code under test, unless it is all there is.
        let is_driver = |name: &str| {
            drivers.len() < files && drivers.contains(&file_of(name)) && !(needs.is_asked_for)(name)
        };

        let own = functions.keys().filter(|name| !needs.is_replaced(&file_of(name)));
        let missing = self.undefined(own.map(String::as_str))?;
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
        let entries = needs.corpus.sources.iter().filter(|it| it.cause == LoadCause::CliEntry);
        let is_unloaded = |file: &String| self.boot.steps.iter().all(|step| step.file != *file);
        let drivers = entries.map(|it| Text::display(&it.file)).filter(is_unloaded).collect();
        Ok(Booted { boot: Boot { drivers, ..self.boot }, undefined })
    }
}
