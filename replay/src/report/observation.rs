//! One observation as a page shows it: in words, and field by field with long values cut.

use super::excerpt::Place;
use crate::fixture::{Entry, describe, render};
use crate::rerun::Trace;
use crate::rerun::coverage::Covered;
use serde::Serialize;
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::Path;

/// A field is cut at this many characters. The fixture has it whole.
const LONGEST: usize = 700;
/// A value up to this length stays on one line.
const ONE_LINE: usize = 70;
/// The heading says these.
const SAID: [&str; 4] = ["format", "id", "origin", "function"];

#[derive(Serialize)]
pub struct Observation {
    id: String,
    call: String,
    outcome: String,
    is_derived: bool,
    /// Each name, its value as JSON, and whether that is cut.
    fields: Vec<(String, String, bool)>,
    /// How today's code fails it.
    failure: Vec<String>,
    /// Those of its own function that it runs.
    lines: BTreeSet<u32>,
}

fn field((name, value): (&String, &Value)) -> (String, String, bool) {
    let mut text = value.to_string();
    if text.len() > ONE_LINE {
        text = render(value).trim_end().into();
    }
    let end = text.char_indices().nth(LONGEST).map(|(end, _)| end);
    text.truncate(end.unwrap_or(text.len()));
    (name.clone(), text, end.is_some())
}

/// The lines of a place that a replay ran.
pub fn lines_run(covered: &Covered, root: &Path, place: &Place) -> BTreeSet<u32> {
    let own = root.join(place.file.path());
    let files = Trace::points(&covered.coverage).filter(|(path, _)| Path::new(path) == own);
    let lines = files.flat_map(|(_, points)| points).map(|(line, _)| line);
    lines.filter(|line| place.lines.contains(line)).collect()
}

impl Observation {
    /// One that has not been replayed.
    pub fn new(entry: &Entry) -> Self {
        let whole = serde_json::to_value(entry).expect("it is JSON");
        let is_telling = |(name, value): &(&String, &Value)| {
            !SAID.contains(&name.as_str()) && (!value.is_null() || *name == "output")
        };
        let readable = whole.as_object().filter(|_| !entry.is_sealed());
        let fields = readable.into_iter().flatten().filter(is_telling);
        Self {
            id: entry.id().into(),
            call: describe::call(entry),
            outcome: describe::outcome(entry).join(" and "),
            is_derived: entry.get("origin").is_some_and(|it| it == "derived"),
            fields: fields.map(field).collect(),
            failure: Vec::new(),
            lines: BTreeSet::new(),
        }
    }

    pub fn replayed(entry: &Entry, covered: &Covered, root: &Path, place: Option<&Place>) -> Self {
        Self {
            failure: covered.failure.iter().flat_map(|it| it.lines()).collect(),
            lines: place.map(|place| lines_run(covered, root, place)).unwrap_or_default(),
            ..Self::new(entry)
        }
    }
}
