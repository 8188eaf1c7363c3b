//! Replays one locked observation or recorded request, to say why it does not hold.

use crate::BadInput;
use crate::corpus::Corpus;
use crate::fixture::{Entry, describe};
use crate::privacy::Detector;
use crate::rerun::Setting;
use crate::verify::boot::Plan;
use crate::verify::story::{Refused, Unheld};
use crate::verify::{Lab, probe};
use anyhow::Result;
use serde_json::json;

/// Its texts may be shown.
pub enum Explanation {
    Holds { function: String, subject: String },
    Unheld(Box<Unheld>),
}

impl Explanation {
    fn new(id: &str, entry: &Entry, refused: Option<Refused>) -> Self {
        match refused {
            Some(refused) => Self::Unheld(Unheld::naming(id.into(), entry)(refused).into()),
            None => {
                Self::Holds { function: entry.function().into(), subject: describe::call(entry) }
            }
        }
    }

    fn texts(&mut self) -> Vec<&mut String> {
        match self {
            Self::Holds { subject, .. } => vec![subject],
            Self::Unheld(unheld) => unheld.texts().collect(),
        }
    }
}

/// With `amends`, replay adds what a recording does not see.
fn replay(setting: &Setting, plan: &Plan, entry: &Entry, amends: bool) -> Result<Option<Refused>> {
    let lab = Lab::new(&setting.php, &setting.root, &plan.ignore_sinks, setting.patience)?;
    let job = json!({"do": "explain", "amends": amends, "observation": entry});
    lab.start(Some(plan).filter(|_| !entry.is_request()))?.ask(&job.to_string())
}

/// The recordings are read only if the suite has no such id.
pub fn run(
    setting: &Setting,
    ignore_sinks: &[String],
    id: &str,
    recordings: impl FnOnce(&Detector) -> Result<Corpus>,
) -> Result<Explanation> {
    let stored = setting.suite()?;
    if let Some(entry) = stored.fixtures.values().flatten().find(|entry| entry.id() == id) {
        let entry = setting.privacy.vault.open(entry.clone())?;
        let mut told = Explanation::new(id, &entry, replay(setting, &stored.plan, &entry, false)?);
        if let Explanation::Unheld(unheld) = &mut told {
            unheld.remedy = "If the change is meant, accept it with `asis review`";
        }
        setting.privacy.conceal(&entry.to_json(), told.texts());
        return Ok(told);
    }
    let detector = setting.privacy.detector();
    let mut corpus = recordings(&detector)?;
    corpus.revise(&detector.revision()?);
    let call = corpus.scripts.values().find_map(|script| script.find(id)).ok_or_else(|| {
        BadInput(format!(
            "no locked observation and no recorded request has the id `{id}`. \
             `asis generate` and `asis check` print the ids of those that do not hold"
        ))
    })?;
    let plan = Plan { ignore_sinks: ignore_sinks.to_vec(), ..Plan::default() };
    let entry = Entry::flat(&call);
    let refused = match probe::evident_reason(&call) {
        Some(reason) => Some(reason.into()),
        None => replay(setting, &plan, &entry, true)?,
    };
    let (mut told, viewer) = (Explanation::new(id, &entry, refused), detector.viewer()?);
    told.texts().into_iter().for_each(|text| viewer.conceal(text, true));
    Ok(told)
}
