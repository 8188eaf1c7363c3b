//! Each whole request or run of a script: those that are locked, and those that did not replay.

use super::functions::{Covering, Function, State};
use super::observation::ObservationView;
use super::unheld::Unheld;
use crate::plan::Evidence;
use asis_observation::describe;
use serde::Serialize;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

#[derive(Serialize)]
pub struct Request {
    pub id: String,
    /// Such as `POST /cart`.
    pub title: String,
    pub script: String,
    /// Locked, changed, or skipped if it did not replay.
    pub state: State,
    /// What came of it when it was recorded, or why it did not replay.
    pub outcome: String,
    #[serde(skip)]
    pub detail: Detail,
}

/// What only the request's own page shows. Functions go by their place in the report.
#[derive(Default, Serialize)]
pub struct Detail {
    observation: Option<ObservationView>,
    unheld: Option<Unheld>,
    /// The functions and scripts that it runs.
    runs: Vec<usize>,
    /// Those that have an observation from within it.
    inner: BTreeSet<usize>,
}

/// By title.
pub fn all(
    root: &Path,
    replayed: &[Covering],
    functions: &[Function],
    unheld: Vec<Unheld>,
) -> Vec<Request> {
    let locked = functions.iter().enumerate().filter(|(_, it)| it.tests > 0);
    let places: HashMap<&str, usize> = locked.map(|(at, it)| (it.name.as_str(), at)).collect();
    let mut inner: HashMap<&str, BTreeSet<usize>> = HashMap::new();
    for (observation, _) in replayed {
        if let Some(outer) = observation.within() {
            inner.entry(outer).or_default().extend(places.get(observation.function()));
        }
    }
    let mut requests = Vec::new();
    for (observation, covered) in replayed.iter().filter(|(it, _)| it.is_request()) {
        let mut own = Evidence::default();
        own.add_lines(root, &covered.coverage);
        let is_run = |it: &Function| it.place().is_some_and(|(file, lines)| own.runs(file, &lines));
        requests.push(Request {
            id: observation.id.clone(),
            title: describe::call(observation),
            script: observation.function().into(),
            state: if covered.failure.is_some() { State::Changed } else { State::Locked },
            outcome: describe::outcome(observation).join(" and "),
            detail: Detail {
                observation: Some(ObservationView::replayed(observation, covered, root, None)),
                unheld: None,
                runs: (0..functions.len()).filter(|at| is_run(&functions[*at])).collect(),
                inner: inner.remove(observation.id.as_str()).unwrap_or_default(),
            },
        });
    }
    requests.extend(unheld.into_iter().map(|it| Request {
        id: it.id.clone(),
        title: it.subject.clone(),
        script: it.function.clone(),
        state: State::Skipped,
        outcome: it.meaning.clone(),
        detail: Detail { unheld: Some(it), ..Detail::default() },
    }));
    requests.sort_by(|one, other| (&one.title, &one.id).cmp(&(&other.title, &other.id)));
    requests
}
