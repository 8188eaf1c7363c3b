//! One observation as a page shows it: in words, and field by field with long values cut.

use super::excerpt::Span;
use crate::coverage::Covered;
use asis_observation::{Field, Observation, Origin, describe, render};
use asis_worker::Failure;
use serde::Serialize;
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::Path;

/// A field is cut at this many characters. The fixture has it whole.
const LONGEST: usize = 700;
/// A value up to this length stays on one line.
const ONE_LINE: usize = 70;
/// A story shows this many of its steps.
const MOST_STEPS: usize = 100;

#[derive(Serialize)]
pub struct ObservationView {
    id: String,
    call: String,
    outcome: String,
    is_derived: bool,
    is_sealed: bool,
    /// The id of the outer observation that holds it.
    within: Option<String>,
    /// The function that this outer one is filed under.
    pub outer_function: Option<String>,
    /// Each name, its value as JSON, and whether that is cut.
    fields: Vec<(String, String, bool)>,
    /// The first steps of a story that is not sealed, each as its call and its outcome.
    steps: Vec<[String; 2]>,
    step_count: usize,
    /// How today's code fails it.
    failure: Option<Failure>,
    /// Those of its own function that it runs.
    lines: BTreeSet<u32>,
}

fn field((field, value): (Field, Value)) -> (String, String, bool) {
    let mut text = value.to_string();
    if text.len() > ONE_LINE {
        text = render(&value).trim_end().into();
    }
    let end = text.char_indices().nth(LONGEST).map(|(end, _)| end);
    text.truncate(end.unwrap_or(text.len()));
    (field.name().into(), text, end.is_some())
}

fn step(story: &Observation, position: usize) -> [String; 2] {
    if let Some(file) = story.steps[position].file() {
        return [format!("require {file}"), String::new()];
    }
    let call = describe::step(story, position);
    [describe::call(&call), describe::outcome(&call).join(" and ")]
}

/// The lines of a place that a replay ran.
pub fn lines_run(covered: &Covered, root: &Path, place: &Span) -> BTreeSet<u32> {
    let own = root.join(place.file.path());
    let files = covered.coverage.files().filter(|(path, _)| Path::new(path) == own);
    let lines = files.flat_map(|(_, points)| points).map(|it| it.line);
    lines.filter(|line| place.lines.contains(line)).collect()
}

impl ObservationView {
    /// One that has not been replayed.
    pub fn new(observation: &Observation) -> Self {
        let readable = if observation.is_sealed() { Vec::new() } else { observation.contents() };
        let has_output = !observation.is_story();
        let fields = readable.into_iter().filter(|(field, value)| {
            *field != Field::Steps && (!value.is_null() || (*field == Field::Output && has_output))
        });
        let step_count = if observation.is_sealed() { 0 } else { observation.steps.len() };
        Self {
            id: observation.id.clone(),
            call: describe::call(observation),
            outcome: describe::outcome(observation).join(" and "),
            is_derived: observation.origin == Origin::Derived,
            is_sealed: observation.is_sealed(),
            outer_function: None,
            within: observation.within().map(String::from),
            fields: fields.map(field).collect(),
            steps: (0..step_count.min(MOST_STEPS)).map(|at| step(observation, at)).collect(),
            step_count,
            failure: None,
            lines: BTreeSet::new(),
        }
    }

    pub fn replayed(
        observation: &Observation,
        covered: &Covered,
        root: &Path,
        place: Option<&Span>,
    ) -> Self {
        Self {
            failure: covered.failure.clone(),
            lines: place.map(|place| lines_run(covered, root, place)).unwrap_or_default(),
            ..Self::new(observation)
        }
    }
}
