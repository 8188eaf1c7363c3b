//! Adopts observations that were written by hand, if today's code does what they say.

use super::{Lookup, bare};
use anyhow::{Context, Result};
use asis_lock::protect::{Protector, Provenance};
use asis_lock::reason::{Reason, Refusal};
use asis_lock::{TestRunner, order};
use asis_observation::{Observation, describe};
use asis_privacy::Cleared;
use asis_source::BadInput;
use asis_suite::{Boot, Framework, ownership};
use asis_worker::jobs::{Adopt, Adoption, NameFunction, Reply};
use asis_worker::{Progress, Project, Setup};
use serde::Serialize;
use std::path::PathBuf;

pub struct WrittenCall {
    /// As it is shown to the user.
    pub file: String,
    pub line: usize,
    /// `input`, and any of `this`, `output` and `exception`, which is a `class` and perhaps a
    /// `message` and a `code`.
    pub fields: serde_json::Map<String, serde_json::Value>,
}

pub struct Options {
    pub function: String,
    /// PHP source for the object to call, where an observation has none.
    pub this: Option<String>,
    pub testing: TestRunner,
    pub framework: Framework,
    pub is_dry: bool,
}

#[derive(Default, Serialize)]
pub struct ImportReport {
    pub function: String,
    pub adopted: usize,
    /// Entries that the suite has already, or that repeat an earlier one.
    pub known: usize,
    pub refused: Vec<RefusedCall>,
    pub files_changed: usize,
    pub edited_files: Vec<PathBuf>,
}

#[derive(Serialize)]
pub struct RefusedCall {
    pub file: String,
    pub line: usize,
    pub reason: Reason,
    /// The call and what it does today, if it ran.
    pub currently: Option<String>,
    pub detail: String,
    pub remedy: &'static str,
}

impl ImportReport {
    fn refuse(&mut self, written: &WrittenCall, observation: Option<&Observation>, why: Refusal) {
        let remedy = match why.reason {
            Reason::Differs => {
                "Correct the entry. If it says what the code should do, make it an example for `asis rules`"
            }
            Reason::OutsideCall | Reason::ChangesState => {
                "Record this call, so that its state and what the outside answers are kept with it"
            }
            other => other.remedy(),
        };
        self.refused.push(RefusedCall {
            file: written.file.clone(),
            line: written.line,
            reason: why.reason,
            currently: observation
                .filter(|_| why.reason == Reason::Differs)
                .map(describe::sentence),
            detail: why.detail,
            remedy,
        });
    }
}

pub fn run(
    project: &Project,
    lookup: &Lookup,
    written: &[WrittenCall],
    options: &Options,
    progress: &dyn Progress,
) -> Result<ImportReport> {
    ownership::refuse_foreign(&project.out, [asis_suite::CONFIGURATION])?;
    let mut suite = project.suite()?;
    progress.start("Loading the code", 0);
    let mut asked = bare(&options.function);
    let boot = lookup.boot(project, &suite, std::slice::from_mut(&mut asked))?;
    let function = name(project, &boot, &asked)?;

    progress.start("Replaying", written.len());
    let answers =
        project.share(&Setup::for_calls(&boot), written.iter().collect(), |worker, it| {
            progress.advance();
            worker.ask(&Adopt {
                function: &asked,
                written: &it.fields,
                receiver: options.this.as_deref(),
            })
        })?;
    project.privacy.fix_stand_ins()?;
    let detector = project.privacy.detector();
    let mut protector = Protector::new(&detector, project, &boot)?;
    let locked = suite.fixtures.entry(function.clone()).or_default();
    let mut report = ImportReport { function, ..ImportReport::default() };
    let mut fresh: Vec<(&WrittenCall, Observation)> = Vec::new();
    for (it, answer) in written.iter().zip(answers) {
        let Adoption { call, failure } = match answer {
            Reply::Done(adoption) => adoption,
            Reply::Mistake(_, cause) => {
                return Err(BadInput(format!("{}:{}: {cause}", it.file, it.line)).into());
            }
            Reply::Failed(why) => {
                report.refuse(it, None, why.into());
                continue;
            }
        };
        let observation = call.observation().context("PHP made no call")?;
        let mut known = locked.iter().chain(fresh.iter().map(|(_, observation)| observation));
        match failure.map(Refusal::from).or_else(|| contradiction(&observation, locked)) {
            Some(why) => report.refuse(it, Some(&observation), why),
            None if known.any(|other| protector.is_form_of(other, &observation.id)) => {
                report.known += 1
            }
            None => fresh.push((it, observation)),
        }
    }

    let observations = fresh
        .iter()
        .map(|(_, observation)| (observation.clone(), Provenance::Traffic(None)))
        .collect();
    let protected = protector.protect(observations, progress)?;
    for ((it, _), protected) in std::mem::take(&mut fresh).into_iter().zip(protected) {
        match protected {
            Ok(observation) => fresh.push((it, observation)),
            Err(why) => report.refuse(it, None, why),
        }
    }

    progress.start("Running the tests", 0);
    while let failures @ [_, ..] = &failures(project, &boot, &fresh, &options.testing)?[..] {
        for (id, why) in failures {
            let failed = fresh.extract_if(.., |(_, observation)| observation.id == *id);
            failed.for_each(|(it, _)| report.refuse(it, None, why.clone()));
        }
    }
    for RefusedCall { currently, detail, .. } in &mut report.refused {
        project.privacy.conceal(&Cleared::default(), currently.iter_mut().chain([detail]));
    }
    report.refused.sort_by(|one, other| (&one.file, one.line).cmp(&(&other.file, other.line)));
    report.adopted = fresh.len();
    if !fresh.is_empty() && !options.is_dry {
        locked.extend(fresh.into_iter().map(|(_, observation)| observation));
        (suite.boot, suite.style.framework) = (boot, options.framework);
        let written = suite.save()?;
        (report.files_changed, report.edited_files) = (written.changed, written.spared);
    }
    Ok(report)
}

/// The function's name as fixtures spell it.
fn name(project: &Project, boot: &Boot, asked: &str) -> Result<String> {
    let cause = match project
        .worker(Setup::for_calls(boot))
        .ask(&NameFunction { function: asked })?
    {
        Reply::Done(name) => return Ok(name),
        Reply::Mistake(_, cause) => cause,
        Reply::Failed(why) => {
            format!("loading `{asked}` fails: {}\nRepair that, or give --bootstrap", why.message)
        }
    };
    Err(BadInput(cause).into())
}

/// A locked observation of the same call with another outcome must go through review.
fn contradiction(observation: &Observation, locked: &[Observation]) -> Option<Refusal> {
    let call = observation.call_as_text();
    let ending = |it: &Observation| describe::outcome(it).swap_remove(0);
    let mut readable = locked.iter().filter(|it| !it.is_sealed());
    let other =
        readable.find(|it| it.call_as_text() == call && ending(it) != ending(observation))?;
    let detail =
        format!("the locked observation {} {}. Run `asis review`", other.id, ending(other));
    Some(Refusal { reason: Reason::Differs, detail })
}

/// The ids of those that fail as part of a suite: in other orders, or under the user's framework.
fn failures(
    project: &Project,
    boot: &Boot,
    fresh: &[(&WrittenCall, Observation)],
    testing: &TestRunner,
) -> Result<Vec<(String, Refusal)>> {
    let observations: Vec<Observation> =
        fresh.iter().map(|(_, observation)| observation.clone()).collect();
    let Some(first) = observations.first() else { return Ok(Vec::new()) };
    let failed = order::failures(
        project,
        boot,
        &Vec::from_iter(observations.iter().map(Observation::pack)),
    )?;
    if !failed.is_empty() {
        return Ok(failed
            .into_iter()
            .map(|(at, why)| (observations[at].id.clone(), why))
            .collect());
    }
    let fixtures = [(first.function().to_owned(), observations.clone())].into();
    let failed = testing.failures(project, boot, &fixtures)?.into_iter();
    Ok(failed.map(|(_, id, why)| (id, why)).collect())
}
