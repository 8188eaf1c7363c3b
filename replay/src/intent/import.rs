//! Adopts observations that were written by hand, if today's code does what they say.

use super::{Answer, Made, Site, ask, bare, given};
use crate::fixture::{Entry, Fields, describe};
use crate::generate::Runner;
use crate::privacy::{Gate, Source};
use crate::reason::{Reason, Refusal};
use crate::suite::{self, Framework, Stored, ownership};
use crate::verify::boot::Plan;
use crate::verify::{Lab, order};
use crate::{BadInput, Progress};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::path::PathBuf;

pub struct Written {
    /// As it is shown to the user.
    pub file: String,
    pub line: usize,
    /// `input`, and any of `this`, `output` and `exception`, which is a `class` and perhaps a
    /// `message` and a `code`.
    pub fields: Fields,
}

pub struct Options {
    pub function: String,
    /// PHP source for the object to call, where an entry has none.
    pub this: Option<String>,
    pub testing: Runner,
    pub framework: Framework,
    pub is_dry: bool,
}

#[derive(Default, Serialize)]
pub struct Report {
    pub function: String,
    pub adopted: usize,
    /// Entries that the suite has already, or that repeat an earlier one.
    pub known: usize,
    pub refused: Vec<Refused>,
    pub files_changed: usize,
    pub edited_files: Vec<PathBuf>,
}

#[derive(Serialize)]
pub struct Refused {
    pub file: String,
    pub line: usize,
    pub reason: Reason,
    /// The call and what it does today, if it ran.
    pub currently: Option<String>,
    pub detail: String,
    pub remedy: &'static str,
}

#[derive(Deserialize)]
struct Adoption {
    #[serde(flatten)]
    call: Made,
    refusal: Option<Refusal>,
}

impl Report {
    fn refuse(&mut self, written: &Written, entry: Option<&Entry>, why: Refusal) {
        let remedy = match why.reason {
            Reason::Differs => {
                "Correct the entry. If it says what the code should do, make it an example for `asis rules`"
            }
            Reason::OutsideCall | Reason::ChangesState => {
                "Record this call, so that its state and what the outside answers are kept with it"
            }
            other => other.remedy(),
        };
        self.refused.push(Refused {
            file: written.file.clone(),
            line: written.line,
            reason: why.reason,
            currently: entry.filter(|_| why.reason == Reason::Differs).map(describe::sentence),
            detail: why.detail,
            remedy,
        });
    }
}

pub fn run(
    site: &Site,
    written: &[Written],
    options: &Options,
    progress: &dyn Progress,
) -> Result<Report> {
    ownership::refuse_foreign(&site.out, [suite::CONFIGURATION])?;
    let mut suite = Stored::open(&site.out, &site.root, &site.privacy.vault)?;
    progress.start("Loading the code", 0);
    let (lab, mut asked) = (site.lab()?, bare(&options.function));
    let plan = site.plan(&lab, &suite, std::slice::from_mut(&mut asked))?;
    let function = name(&lab, &plan, &asked)?;

    progress.start("Replaying", written.len());
    let answers = lab.share(Some(&plan), written.iter().collect(), |worker, it| {
        progress.advance();
        let job =
            json!({"job": "adopt", "function": asked, "entry": it.fields, "this": options.this});
        ask::<Adoption>(worker, job)
    })?;
    site.privacy.fix_stand_ins()?;
    let detector = site.privacy.detector();
    let mut gate = Gate::new(&detector, &lab, &plan)?;
    let locked = suite.fixtures.entry(function.clone()).or_default();
    let mut report = Report { function, ..Report::default() };
    let mut fresh: Vec<(&Written, Entry)> = Vec::new();
    for (it, answer) in written.iter().zip(answers) {
        let Adoption { call, refusal } = match answer {
            Answer::Done(adoption) => adoption,
            Answer::Mistake(_, cause) => {
                return Err(BadInput(format!("{}:{}: {cause}", it.file, it.line)).into());
            }
            Answer::Mishap(why) => {
                report.refuse(it, None, why);
                continue;
            }
        };
        let entry = call.entry();
        let mut known = locked.iter().chain(fresh.iter().map(|(_, entry)| entry));
        match refusal.or_else(|| contradiction(&entry, locked)) {
            Some(why) => report.refuse(it, Some(&entry), why),
            None if known.any(|other| gate.is_form_of(other, entry.id())) => report.known += 1,
            None => fresh.push((it, entry)),
        }
    }

    let entries = fresh.iter().map(|(_, entry)| (entry.clone(), Source::Traffic)).collect();
    let protected = gate.protect(entries, progress)?;
    for ((it, _), protected) in std::mem::take(&mut fresh).into_iter().zip(protected) {
        match protected {
            Ok(entry) => fresh.push((it, entry)),
            Err(why) => report.refuse(it, None, why),
        }
    }

    progress.start("Running the tests", 0);
    while let failures @ [_, ..] = &failures(&lab, &plan, &fresh, &options.testing)?[..] {
        for (id, why) in failures {
            let failed = fresh.extract_if(.., |(_, entry)| entry.id() == id);
            failed.for_each(|(it, _)| report.refuse(it, None, why.clone()));
        }
    }
    for Refused { currently, detail, .. } in &mut report.refused {
        site.privacy.conceal("", currently.iter_mut().chain([detail]));
    }
    report.refused.sort_by(|one, other| (&one.file, one.line).cmp(&(&other.file, other.line)));
    report.adopted = fresh.len();
    if !fresh.is_empty() && !options.is_dry {
        locked.extend(fresh.into_iter().map(|(_, entry)| entry));
        (suite.plan, suite.style.framework) = (plan, options.framework);
        let written = suite.save()?;
        (report.files_changed, report.edited_files) = (written.changed, written.spared);
    }
    Ok(report)
}

/// The function's name as fixtures spell it.
fn name(lab: &Lab, plan: &Plan, asked: &str) -> Result<String> {
    let cause = match ask(&mut lab.start(Some(plan))?, json!({"job": "name", "function": asked}))? {
        Answer::Done(name) => return Ok(name),
        Answer::Mistake(_, cause) => cause,
        Answer::Mishap(why) => {
            format!("loading `{asked}` fails: {}\nRepair that, or give --bootstrap", why.detail)
        }
    };
    Err(BadInput(cause).into())
}

/// A locked observation of the same call with another outcome must go through review.
fn contradiction(entry: &Entry, locked: &[Entry]) -> Option<Refusal> {
    let call = given(entry);
    let ending = |it: &Entry| describe::outcome(it).swap_remove(0);
    let mut readable = locked.iter().filter(|it| !it.is_sealed());
    let other = readable.find(|it| given(it) == call && ending(it) != ending(entry))?;
    let detail =
        format!("the locked observation {} {}. Run `asis review`", other.id(), ending(other));
    Some(Refusal { reason: Reason::Differs, detail })
}

/// The ids of those that fail as part of a suite: in other orders, or under the user's framework.
fn failures(
    lab: &Lab,
    plan: &Plan,
    fresh: &[(&Written, Entry)],
    testing: &Runner,
) -> Result<Vec<(String, Refusal)>> {
    let entries: Vec<Entry> = fresh.iter().map(|(_, entry)| entry.clone()).collect();
    let Some(first) = entries.first() else { return Ok(Vec::new()) };
    let lines: Vec<String> = entries.iter().map(Entry::to_json).collect();
    let failed = order::failures(lab, plan, &Vec::from_iter(lines.iter().map(String::as_str)))?;
    if !failed.is_empty() {
        return Ok(failed.into_iter().map(|(at, why)| (entries[at].id().into(), why)).collect());
    }
    let fixtures = [(first.function().to_owned(), entries.clone())].into();
    let failed = testing.failures(lab, plan, &fixtures)?.into_iter();
    Ok(failed.map(|(_, id, why)| (id, why)).collect())
}
