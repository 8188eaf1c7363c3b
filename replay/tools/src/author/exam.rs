//! Leads a reply through the gates, the cheap ones first, and keeps one that passes them all.

use super::sandbox::{Run, RunResult, Sandbox, Substitute};
use super::{Authoring, Reply, Task, screen, shortened};
use crate::mutate::{MutantKey, Mutation, Options};
use anyhow::{Context, Result, bail};
use asis_lock::TestRunner;
use asis_source::BadInput;
use asis_suite::TESTS;
use asis_suite::authored::Kept;
use asis_tracer::parallel;
use asis_worker::Progress;
use serde::Serialize;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

/// One file's tests may take this many times the timeout for one call.
const TIMEOUT_FACTOR: u32 = 10;
/// A mutant may take this many times as long as the original, besides the grace.
const SLOWDOWN: u32 = 4;
/// Mutants are tried so many at a time, until there are enough survivors to tell of.
const BATCH: usize = 16;
const MOST_TOLD: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Gate {
    Empty,
    Truncated,
    Refused,
    Parse,
    Frame,
    Lint,
    Run,
    Mutants,
    /// It fails among the other tests, or makes one of them fail.
    Order,
}

#[derive(Debug, Serialize)]
pub struct Rejection {
    pub gate: Gate,
    /// Worded for the model.
    pub detail: String,
}

#[derive(Debug, Serialize)]
pub struct Passed {
    pub file: PathBuf,
    pub tests: usize,
    /// Those that the generated tests kill, and so the reply too.
    pub mutants: usize,
}

pub struct Examiner<'a> {
    sandbox: Sandbox<'a>,
    options: Options,
}

fn told(faults: &BTreeMap<String, String>) -> String {
    let tell = |(test, fault): (&String, &String)| match test.split_once("::") {
        Some((_, name)) => format!("`{name}` fails: {}", shortened(fault, 800)),
        None => shortened(fault, 2000),
    };
    Vec::from_iter(faults.iter().take(MOST_TOLD).map(tell)).join("\n")
}

impl<'a> Examiner<'a> {
    /// `options` names all the files that may be mutated.
    pub fn new(
        authoring: &Authoring<'a>,
        runner: &'a TestRunner,
        options: Options,
    ) -> Result<Self> {
        if runner.framework != authoring.framework() {
            let fault = "the suite is for Pest, so a reply cannot be tried without it. \
                         Name Pest's script with --pest";
            return Err(BadInput(fault.into()).into());
        }
        Ok(Self { sandbox: Sandbox::new(authoring, runner)?, options })
    }

    /// Fails where not even the generated tests pass, before any reply is paid for.
    pub fn rehearse(&self, authoring: &Authoring, task: &Task) -> Result<()> {
        let faults = self.sandbox.run(&run(authoring, task, &task.generated))?.faults;
        if !faults.is_empty() {
            bail!(
                "the generated tests in {} fail, so no reply can be judged. Run them through \
                 `asis exec` to see why:\n{}",
                task.generated,
                authoring.material.conceal(&told(&faults))
            );
        }
        Ok(())
    }

    /// Writes the reply's file into the suite if it passes.
    pub fn examine(
        &self,
        authoring: &mut Authoring,
        task: &Task,
        reply: &Reply,
        progress: &dyn Progress,
    ) -> Result<Result<Passed, Rejection>> {
        let (entries, path) = (&task.observations, &task.place.path);
        let text = match reply.code().and_then(|code| screen::pass(&code, &task.place, entries)) {
            Ok(text) => text,
            Err(it) => return Ok(Err(Rejection { detail: shortened(&it.detail, 4000), ..it })),
        };
        self.sandbox.put(path, &text)?;
        let verdict = self.try_out(authoring, task, &text, progress)?;
        let Ok(passed) = verdict else {
            self.sandbox.remove(path)?;
            return Ok(verdict
                .map_err(|it| Rejection { detail: authoring.material.conceal(&it.detail), ..it }));
        };
        let write = || -> Result<()> {
            let folder = passed.file.parent().expect("files lie in folders");
            std::fs::create_dir_all(folder)?;
            Ok(std::fs::File::create_new(&passed.file)?.write_all(text.as_bytes())?)
        };
        write().with_context(|| format!("cannot write {}", passed.file.display()))?;
        authoring.suite.authored.push(Kept { path: path.clone(), text });
        Ok(Ok(passed))
    }

    fn try_out(
        &self,
        authoring: &Authoring,
        task: &Task,
        text: &str,
        progress: &dyn Progress,
    ) -> Result<Result<Passed, Rejection>> {
        progress.start("Running the reply", 0);
        let alone = self.sandbox.run(&run(authoring, task, &task.place.path))?;
        if !alone.faults.is_empty() {
            return Ok(Err(Rejection { gate: Gate::Run, detail: told(&alone.faults) }));
        }
        let mutants = match self.mutants(authoring, task, progress)? {
            Ok(killed) => killed,
            Err(rejection) => return Ok(Err(rejection)),
        };
        progress.start("Running it among the other tests", 0);
        let faults = self.faults_in_company(authoring, task, text)?;
        if !faults.is_empty() {
            let detail = format!("Among the other tests, or in reverse order:\n{}", told(&faults));
            return Ok(Err(Rejection { gate: Gate::Order, detail }));
        }
        Ok(Ok(Passed {
            file: authoring.project.out.join(&task.place.path),
            tests: alone.tests,
            mutants,
        }))
    }

    /// The number of mutants that the function's observations kill, if the reply kills them too.
    fn mutants(
        &self,
        authoring: &Authoring,
        task: &Task,
        progress: &dyn Progress,
    ) -> Result<Result<usize, Rejection>> {
        let mut suite = authoring.project.suite()?;
        suite.fixtures = [(task.function.clone(), task.observations.clone())].into();
        let mut options = self.options.clone();
        options.files.retain(|path, _| {
            task.reached.contains(path) && authoring.material.sources.contains(path)
        });
        let mutation = Mutation::of(suite, authoring.project, &options, progress)?;
        let mut due =
            Vec::from_iter(mutation.keys().filter(|&key| mutation.result(key).case.is_some()));
        due.sort_by_key(|&key| *mutation.mutant(key).function != *task.function);
        let Some(&(first, _)) = due.first() else { return Ok(Ok(0)) };

        let with = |tests, file: usize, source: &[u8], cpu| -> Result<RunResult> {
            let substitute = Some(Substitute { path: &mutation.targets[file].path, source, cpu });
            let run = run(authoring, task, tests);
            self.sandbox.run(&Run {
                flags: &["--stop-on-defect"],
                substitute,
                limit: run.limit + cpu,
                ..run
            })
        };
        // A reply that fails in these runs for any other reason would seem to kill every mutant.
        let control =
            with(&task.place.path, first, &mutation.targets[first].source.bytes, Duration::ZERO)?;
        if !control.faults.is_empty() {
            return Ok(Err(Rejection { gate: Gate::Run, detail: told(&control.faults) }));
        }
        let cpu = control.took * SLOWDOWN + options.grace;
        let kills = |tests, key: MutantKey| -> Result<bool> {
            let (mutant, source) = (mutation.mutant(key), &mutation.targets[key.0].source);
            let mut bytes = source.bytes.clone();
            bytes.splice(mutant.span.clone(), mutant.padded(source));
            Ok(!with(tests, key.0, &bytes, cpu)?.faults.is_empty())
        };
        // One that is only slow may pass the generated tests too in a whole run, and is not held against it.
        let judge = |key| {
            let is_killed = kills(&task.place.path, key)?;
            let is_missed = !is_killed && kills(&task.generated, key)?;
            progress.advance();
            Ok((key, is_killed, is_missed))
        };
        progress.start("Trying the reply on mutants", due.len());
        let (mut killed, mut missed) = (0, Vec::new());
        for batch in due.chunks(BATCH) {
            for (key, is_killed, is_missed) in parallel::map(batch.to_vec(), judge)? {
                killed += usize::from(is_killed);
                missed.extend(is_missed.then_some(key));
            }
            if missed.len() >= MOST_TOLD {
                break;
            }
        }
        let tell = |&key: &MutantKey| {
            let (target, case) =
                (&mutation.targets[key.0], mutation.result(key).case.unwrap_or_default());
            let diff = shortened(mutation.mutant(key).diff(&target.source).trim_end(), 600);
            format!(
                "\n{}, noticed by observation {}:\n{diff}",
                target.path, mutation.case_file.cases[case].id
            )
        };
        let faults: String = missed.iter().take(MOST_TOLD).map(tell).collect();
        let detail = format!("The tests still pass with each of these faults in the code.{faults}");
        Ok(if missed.is_empty() {
            Ok(killed)
        } else {
            Err(Rejection { gate: Gate::Mutants, detail })
        })
    }

    /// The faults that the suite has with the reply in it, and not without.
    fn faults_in_company(
        &self,
        authoring: &Authoring,
        task: &Task,
        text: &str,
    ) -> Result<BTreeMap<String, String>> {
        let alone = run(authoring, task, TESTS);
        let limit =
            alone.limit + authoring.project.case_timeout * authoring.suite.fixtures.len() as u32;
        for order in ["--order-by=default", "--order-by=reverse"] {
            let all = Run { flags: &[order], limit, ..run(authoring, task, TESTS) };
            let mut faults = self.sandbox.run(&all)?.faults;
            if !faults.is_empty() {
                self.sandbox.remove(&task.place.path)?;
                let before = self.sandbox.run(&all)?.faults;
                self.sandbox.put(&task.place.path, text)?;
                if before.contains_key("") {
                    bail!(
                        "the suite does not run to its end, so no reply can be judged. Run it through \
                         `asis exec` to see why:\n{}",
                        authoring.material.conceal(&told(&before))
                    );
                }
                faults.retain(|test, _| !before.contains_key(test));
            }
            if !faults.is_empty() {
                return Ok(faults);
            }
        }
        Ok(BTreeMap::new())
    }
}

fn run<'a>(authoring: &Authoring, task: &'a Task, tests: &'a str) -> Run<'a> {
    let limit = authoring.project.case_timeout * TIMEOUT_FACTOR;
    Run { tests, reply: &task.place.path, flags: &[], substitute: None, limit }
}
