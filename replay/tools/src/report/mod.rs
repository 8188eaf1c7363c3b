//! What is locked and what is not: the suite, the recordings and earlier results, joined by function.
//!
//! `code` reads today's files, `functions` and `requests` say where each of those stands, `excerpt`
//! and `observation` add what its page shows, and [`page`] puts it all in one HTML file.

mod changes;
mod code;
mod declarations;
mod excerpt;
mod functions;
mod observation;
pub mod page;
mod reach;
mod requests;
pub mod skips;
mod unheld;

pub use changes::Change;
pub use code::{Currency, File};
pub use functions::{Detail, Function, State};
pub use requests::Request;

use crate::coverage;
use crate::mutate::scores;
use crate::plan::{self, Evidence, Measures, Score};
use anyhow::Result;
use asis_lock::corpus::Corpus;
use asis_observation::Observation;
use asis_suite::Stored;
use asis_worker::{Progress, Project};
use code::Code;
use functions::Join;
use reach::Reach;
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::Path;

/// Any of it may be empty.
pub struct Inputs<'a> {
    pub root: &'a Path,
    /// The folder in which earlier commands left their results.
    pub state: &'a Path,
    /// The traced files, from the root.
    pub sources: Vec<String>,
    pub suite: &'a Stored,
    /// What replays the suite, if there is one.
    pub project: Option<&'a Project>,
    /// With the calls of the functions that have no fixture.
    pub corpus: &'a Corpus,
    pub viewer: &'a asis_privacy::Viewer<'a>,
    pub commits: BTreeMap<String, u32>,
    pub plan: &'a plan::Settings,
    /// The mutants that are marked so, by id.
    pub equivalent: &'a BTreeMap<String, String>,
}

#[derive(Serialize)]
pub struct Report {
    pub totals: Totals,
    pub plan: plan::PlanReport,
    pub files: Vec<File>,
    /// Entry scripts and included scripts too.
    pub functions: Vec<Function>,
    pub requests: Vec<Request>,
    pub changes: Vec<Change>,
}

#[derive(Serialize)]
pub struct Totals {
    /// Functions that a recording or an observation names. Scripts count in none of these.
    pub seen: usize,
    /// Those of them that can have a test of their own.
    pub public: usize,
    /// How many functions are in each state.
    pub states: BTreeMap<State, usize>,
    pub observations: usize,
    /// Those of them that only a key opens.
    pub sealed: usize,
    /// Observations that today's code fails.
    pub failing: usize,
    #[serde(flatten)]
    pub measures: Measures,
    /// The files whose mutation scores are current, and make up the score in `measures`.
    pub mutated_files: usize,
    pub outdated_files: usize,
    pub mutants: usize,
    pub survivors: usize,
}

/// Replays the suite, as far as the cache of coverage does not hold it.
pub fn make(inputs: Inputs, progress: &dyn Progress) -> Result<Report> {
    let Inputs { root, suite, corpus, .. } = inputs;
    let observations: Vec<&Observation> = suite.fixtures.values().flatten().collect();
    let covered = match inputs.project {
        Some(project) => coverage::of(project, &suite.boot, &observations, progress)?,
        None => Vec::new(),
    };
    let mut evidence = Evidence::default();
    evidence.add_recordings(corpus);
    evidence.add_coverage(root, &observations, &covered);

    progress.start("Reading the code", 0);
    let code = Code::read(&inputs, &evidence)?;
    let replayed = Vec::from_iter(observations.iter().copied().zip(&covered));
    let skips = skips::read(inputs.state);
    let reach = Reach::new(root, &evidence, &replayed);
    let outers = observations.iter().filter(|it| it.is_outer());
    let outers = outers.map(|it| (it.id.as_str(), it.function())).collect();
    let join = Join { inputs: &inputs, code: &code, reach, skips, outers };
    let functions = join.functions(&replayed);
    let unheld = unheld::read(inputs.state, inputs.viewer);
    let requests = requests::all(root, &replayed, &functions, unheld);
    let changes = changes::all(&replayed);

    let files: Vec<File> = code.files.into_iter().map(|file| file.summary).collect();
    evidence.scores =
        files.iter().filter_map(|file| Some((file.path.clone(), brief(file.score()?)))).collect();
    evidence.commits = inputs.commits;
    let plan = plan::make(root, &inputs.sources, &evidence, inputs.plan);
    let totals = totals(&files, &functions, &observations, changes.len());
    Ok(Report { totals, plan, files, functions, requests, changes })
}

fn brief(score: &scores::Score) -> Score {
    Score { mutants: score.mutants, detected: score.detected }
}

fn totals(
    files: &[File],
    functions: &[Function],
    observations: &[&Observation],
    failing: usize,
) -> Totals {
    let functions = || functions.iter().filter(|it| it.is_function());
    let count = |state| (state, functions().filter(|it| it.state == state).count());
    let scores = || files.iter().filter_map(File::score);
    let sum = Score {
        mutants: scores().map(|it| it.mutants).sum(),
        detected: scores().map(|it| it.detected).sum(),
    };
    Totals {
        seen: functions().filter(|it| it.public.is_some()).count(),
        public: functions().filter(|it| it.public == Some(true)).count(),
        states: State::ALL.into_iter().map(count).collect(),
        observations: observations.len(),
        sealed: observations.iter().filter(|it| it.is_sealed()).count(),
        failing,
        measures: Measures::new(
            files.iter().map(|it| it.measures.statements).sum(),
            files.iter().map(|it| it.measures.covered).sum(),
            (sum.mutants > 0).then_some(sum),
        ),
        mutated_files: scores().count(),
        outdated_files: files.iter().filter(|it| it.mutation.is_outdated()).count(),
        mutants: sum.mutants,
        survivors: scores().map(|it| it.survived).sum(),
    }
}
