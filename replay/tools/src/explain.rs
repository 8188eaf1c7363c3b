//! Replays one locked observation or recorded request, to say why it does not hold.

use anyhow::Result;
use asis_lock::corpus::Corpus;
use asis_lock::reason::Refusal;
use asis_lock::{FailedReplay, FileRules, Files, evident_reason};
use asis_observation::{Observation, describe};
use asis_privacy::{Cleared, Detector};
use asis_source::BadInput;
use asis_suite::Boot;
use asis_worker::jobs::Explain;
use asis_worker::{Divergence, Project, Setup};

type Refused = (Refusal, Divergence);

/// Its texts may be shown.
pub enum Explanation {
    Holds { function: String, subject: String },
    Fails(Box<FailedReplay>),
}

impl Explanation {
    fn new(id: &str, observation: &Observation, refused: Option<Refused>) -> Self {
        match refused {
            Some((refusal, divergence)) => Self::Fails(
                FailedReplay::naming(id.into(), observation)(refusal, divergence).into(),
            ),
            None => Self::Holds {
                function: observation.function().into(),
                subject: describe::call(observation),
            },
        }
    }

    fn texts(&mut self) -> Vec<&mut String> {
        match self {
            Self::Holds { subject, .. } => vec![subject],
            Self::Fails(failed) => failed.texts().collect(),
        }
    }
}

/// With `amends`, replay adds what a recording does not see.
fn replay(
    project: &Project,
    boot: &Boot,
    observation: &Observation,
    amends: bool,
) -> Result<Option<Refused>> {
    let setup =
        if observation.is_request() { Setup::for_requests(boot) } else { Setup::for_calls(boot) };
    let verdict = project.worker(setup).ask(&Explain { observation, amends })?;
    Ok(verdict.failure.map(|failure| (failure.into(), verdict.divergence)))
}

/// The recordings are read only if the suite has no such id.
pub fn run(
    project: &Project,
    id: &str,
    rules: &FileRules,
    recordings: impl FnOnce(&Detector) -> Result<Corpus>,
) -> Result<Explanation> {
    let stored = project.suite()?;
    if let Some(observation) =
        stored.fixtures.values().flatten().find(|observation| observation.id == id)
    {
        let observation = project.privacy.vault.open(observation.clone())?;
        let mut told =
            Explanation::new(id, &observation, replay(project, &stored.boot, &observation, false)?);
        if let Explanation::Fails(failed) = &mut told {
            failed.remedy = "If the change is meant, accept it with `asis review`";
        }
        project.privacy.conceal(&Cleared::by(&observation), told.texts());
        return Ok(told);
    }
    let detector = project.privacy.detector();
    let mut corpus = recordings(&detector)?;
    corpus.revise(&detector.revision()?);
    let call = corpus.scripts.values().find_map(|script| script.find(id)).ok_or_else(|| {
        BadInput(format!(
            "no locked observation and no recorded request has the id `{id}`. \
             `asis generate` and `asis check` print the ids of those that do not hold"
        ))
    })?;
    let files =
        Files::settle(project, &corpus, rules, stored.boot.layout(stored.fixtures.is_empty()))?;
    files.texts().for_each(|(_, text)| detector.learn_source(text));
    let boot = Boot {
        ignore_sinks: project.ignore_sinks.clone(),
        files: files.layout(),
        ..Boot::default()
    };
    let observation =
        files.forms(&call, |it| Some(Observation::flat(it))).pop().expect("a request has a form");
    let refused = match evident_reason(&call) {
        Some(reason) => Some((reason.into(), Divergence::default())),
        None => replay(project, &boot, &observation, true)?,
    };
    let (mut told, viewer) = (Explanation::new(id, &observation, refused), detector.viewer()?);
    told.texts().into_iter().for_each(|text| viewer.conceal(text, true));
    Ok(told)
}
