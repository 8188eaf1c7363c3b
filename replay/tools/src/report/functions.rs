//! Where each function stands: its declaration, its recording and its observations, put together.

use super::Inputs;
use super::code::Code;
use super::declarations::Declarations;
use super::excerpt::{Excerpt, Span};
use super::observation::ObservationView;
use super::reach::{self, Reach};
use super::skips::Note;
use crate::coverage::Covered;
use asis_lock::corpus::Recorded;
use asis_lock::generate::Skipped;
use asis_lock::reason::Reason;
use asis_observation::Observation;
use asis_source::inventory::Lines;
use asis_suite::fixtures::store;
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::Path;

/// A function without tests shows this many of its recorded calls.
const RECORDED_SHOWN: usize = 5;

pub type Covering<'a> = (&'a Observation, &'a Covered);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// It has observations, and they hold.
    Locked,
    /// It has none, but those of other functions run it.
    Indirect,
    /// It is recorded, and `generate` has not tried it since.
    Waiting,
    /// It is recorded, and can have no test for a known reason.
    Skipped,
    /// Today's code fails one of its observations.
    Changed,
    Unreached,
}

impl State {
    pub const ALL: [Self; 6] = [
        Self::Locked,
        Self::Indirect,
        Self::Waiting,
        Self::Skipped,
        Self::Changed,
        Self::Unreached,
    ];
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FunctionKind {
    Function,
    /// An entry script, whose observations are whole requests.
    Request,
    /// Any other file of plain statements, such as a template.
    Script,
}

#[derive(Serialize)]
pub struct Function {
    pub name: String,
    pub kind: FunctionKind,
    pub state: State,
    /// Null if today's traced files do not declare it, as for the lines.
    pub file: Option<String>,
    pub line: Option<u32>,
    pub last_line: Option<u32>,
    /// Null if neither a recording nor an observation names it.
    pub public: Option<bool>,
    pub calls: u64,
    pub tests: usize,
    pub statements: usize,
    pub covered: usize,
    /// The statements that no test runs, even a failing one. None count if one stops early here.
    pub missed: usize,
    pub survivors: usize,
    pub skipped: Vec<Skipped>,
    #[serde(skip)]
    pub detail: Detail,
}

/// What only the function's own page shows.
#[derive(Serialize)]
pub struct Detail {
    source: Option<Excerpt>,
    /// Within the folder of the fixtures.
    fixture: Option<String>,
    /// Its locked calls, or else some recorded ones. Locked requests have their own pages.
    observations: Vec<ObservationView>,
}

impl Function {
    pub fn is_function(&self) -> bool {
        self.kind == FunctionKind::Function
    }

    pub(super) fn place(&self) -> Option<(&str, Lines)> {
        Some((self.file.as_deref()?, self.line?..=self.last_line?))
    }
}

/// All that is known under one name.
#[derive(Clone, Copy, Default)]
pub struct Known<'a> {
    pub recorded: Option<&'a Recorded>,
    pub replayed: &'a [Covering<'a>],
    pub is_request: bool,
}

pub struct Join<'a> {
    pub inputs: &'a Inputs<'a>,
    pub code: &'a Code,
    pub reach: Reach<'a>,
    pub skips: BTreeMap<String, Note>,
    /// The function of each outer observation, by its id.
    pub outers: BTreeMap<&'a str, &'a str>,
}

impl Join<'_> {
    /// By file and line. A trait's method comes once for each class under which it was seen.
    pub fn functions(&self, replayed: &[Covering]) -> Vec<Function> {
        let corpus = self.inputs.corpus;
        let mut known: BTreeMap<&str, Known> = BTreeMap::new();
        for (name, recorded) in corpus.all() {
            let is_request = corpus.scripts.contains_key(name);
            known.insert(name, Known { recorded: Some(recorded), replayed: &[], is_request });
        }
        for own in replayed.chunk_by(|one, next| one.0.function() == next.0.function()) {
            let known = known.entry(own[0].0.function()).or_default();
            (known.replayed, known.is_request) = (own, own[0].0.is_request());
        }
        let mut declarations = Declarations::of(self.code, self.inputs.root);
        let mut functions = Vec::new();
        for (name, known) in known {
            let place = declarations.claim(name, &known);
            functions.push(self.function(name, known, place.as_ref()));
        }
        let unseen = declarations.unclaimed();
        functions.extend(unseen.map(|(name, it)| self.function(name, Known::default(), Some(&it))));
        functions.sort_by_cached_key(|it| (it.file.is_none(), it.file.clone(), it.line));
        functions
    }

    fn reasons(&self, name: &str, known: Known, is_run: bool) -> Vec<Skipped> {
        let Some(recorded) = known.recorded.filter(|_| known.replayed.is_empty()) else {
            return Vec::new();
        };
        match recorded.is_public() {
            false if is_run || self.inputs.project.is_none() => Vec::new(),
            false => vec![Skipped::new(Reason::NotPublic, recorded.counts.calls, "")],
            true => {
                let note = self.skips.get(name);
                let mut reasons =
                    note.and_then(|it| it.reasons(self.inputs.root, recorded)).unwrap_or_default();
                // `generate` may have run with `--reveal`.
                for Skipped { detail, .. } in &mut reasons {
                    self.inputs.viewer.conceal(detail, known.is_request);
                }
                reasons
            }
        }
    }

    fn function(&self, name: &str, known: Known, place: Option<&Span>) -> Function {
        let Known { recorded, replayed, is_request } = known;
        let runs = |lines| place.is_some_and(|it| self.reach.runs(it.file.path(), lines));
        let covers = |lines| place.is_some_and(|it| self.reach.passing.runs(it.file.path(), lines));
        let statements = || place.into_iter().flat_map(Span::statements);
        let reached = statements().filter(|lines| runs(lines)).count();
        let is_run = match statements().next() {
            Some(_) => reached > 0,
            None => place.is_some_and(|it| runs(&it.lines)),
        };
        let mut failures = replayed.iter().filter_map(|(_, it)| it.failure.as_ref());
        let is_stopped = failures.any(reach::stops_early)
            || place.is_some_and(|it| self.reach.stopped.runs(it.file.path(), &it.lines));
        let public = (!replayed.is_empty()).then_some(true).or(recorded.map(Recorded::is_public));
        let skipped = self.reasons(name, known, is_run);
        let state = match public {
            _ if replayed.iter().any(|(_, it)| it.failure.is_some()) => State::Changed,
            _ if !replayed.is_empty() => State::Locked,
            _ if !skipped.is_empty() => State::Skipped,
            Some(true) => State::Waiting,
            _ if is_run => State::Indirect,
            Some(false) => State::Waiting,
            None => State::Unreached,
        };
        let kind = match place {
            _ if is_request => FunctionKind::Request,
            Some(Span { is_script: true, .. }) => FunctionKind::Script,
            _ => FunctionKind::Function,
        };
        // Files of settings are such scripts, and their passwords must not travel with a report.
        let shown = place.filter(|_| kind != FunctionKind::Script);
        Function {
            name: name.into(),
            kind,
            state,
            file: place.map(|it| it.file.path().into()),
            line: place.map(|it| *it.lines.start()),
            last_line: place.map(|it| *it.lines.end()),
            public,
            calls: recorded.map_or(0, |it| it.counts.calls),
            tests: replayed.len(),
            statements: statements().count(),
            covered: statements().filter(|lines| covers(lines)).count(),
            missed: if is_stopped { 0 } else { statements().count() - reached },
            survivors: place.map_or(0, |it| it.survivors().count()),
            skipped,
            detail: self.detail(name, known, shown, is_stopped),
        }
    }

    fn detail(&self, name: &str, known: Known, place: Option<&Span>, is_stopped: bool) -> Detail {
        let root = self.inputs.root;
        let locked = known.replayed.iter().filter(|_| !known.is_request);
        let locked = locked.map(|(observation, covered)| {
            let mut view = ObservationView::replayed(observation, covered, root, place);
            let outer = observation.within().and_then(|id| self.outers.get(id));
            view.outer_function = outer.map(|name| (*name).into());
            view
        });
        let calls = known.recorded.into_iter().flat_map(Recorded::calls).take(RECORDED_SHOWN);
        let unverified = calls.map(|call| {
            ObservationView::new(
                &self.inputs.viewer.observation(Observation::flat(&call).arranged()),
            )
        });
        let fixture = || store::path(Path::new(""), name).to_string_lossy().into_owned();
        Detail {
            source: place.map(|it| it.excerpt(&self.reach, is_stopped)),
            fixture: (!known.replayed.is_empty()).then(fixture),
            observations: locked.chain(unverified).collect(),
        }
    }
}
