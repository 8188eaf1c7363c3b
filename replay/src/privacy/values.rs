//! The one walk over the data of an entry. The names of classes, functions and parameters are no
//! data, and neither are the numbers that tie its parts together.

use crate::fixture::{Entry, Fields, text};
use asis_tracer::model::{self, Array, Key};
use serde_json::Value;

/// Which way a value goes. The walk meets the parts in the order in which they happened.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    /// Arguments and state, and what the outside answered.
    Given,
    /// What the code passed to the outside.
    Question,
    Outcome,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Leaf {
    Text,
    /// A key of an array.
    Key,
    /// An integer, as its digits.
    Number,
}

/// Gives what is to take a value's place, if anything.
pub type Visit<'a> = dyn FnMut(Part, Leaf, &[u8]) -> Option<Vec<u8>> + 'a;

const GIVEN: [&str; 5] = ["this", "input", "sends", "state", "objects"];
const OUTCOME: [&str; 10] = [
    "yields",
    "output",
    "thrown",
    "fatal",
    "changes",
    "stateChanges",
    "created",
    "response",
    "printed",
    "warnings",
];

/// The tags that hold data. The others hold a name, a number or the workings of a built-in.
const DATA_TAGS: [&str; 8] =
    ["@array", "@reference", "@this", "@items", "@options", "@target", "@iterator", "@key"];

/// The groups of state that hold no data.
const TIES: [&str; 5] = ["handles", "objectIds", "doubles", "standIns", "pinned"];

fn is_tag(key: &str) -> bool {
    key.starts_with('@') && !key.starts_with("@text:")
}

fn holds_data(key: &str) -> bool {
    !is_tag(key) || DATA_TAGS.contains(&key)
}

/// The keys of a map are names rather than data for so many levels down.
fn value(it: &mut Value, part: Part, named_levels: usize, visit: &mut Visit) {
    if let Some(bytes) = text::bytes(it) {
        if let Some(new) = visit(part, Leaf::Text, &bytes) {
            *it = text::value(&new);
        }
        return;
    }
    match it {
        Value::Number(number) if number.is_i64() => {
            if let Some(new) = visit(part, Leaf::Number, number.to_string().as_bytes()) {
                let number = str::from_utf8(&new).ok().and_then(|it| it.parse::<i64>().ok());
                *it = number.map_or_else(|| text::value(&new), Value::from);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|it| value(it, part, 0, visit)),
        Value::Object(map) => {
            let class = ["@object", "@closure", "@opaque"].iter().find_map(|tag| map.get(*tag));
            let has_names = named_levels > 0 || class.is_some_and(|it| it != "stdClass");
            let mut renamed = Vec::new();
            for (key, item) in map.iter_mut().filter(|(key, _)| holds_data(key)) {
                if !has_names && !is_tag(key) {
                    let new = visit(part, Leaf::Key, &text::bytes_of_key(key));
                    renamed.extend(new.map(|new| (key.clone(), text::key(&new))));
                }
                value(item, part, named_levels.saturating_sub(1), visit);
            }
            if !renamed.is_empty() {
                let rename = |(key, item): (String, Value)| {
                    (renamed.iter().find(|it| it.0 == key).map_or(key, |it| it.1.clone()), item)
                };
                *map = std::mem::take(map).into_iter().map(rename).collect();
            }
        }
        _ => {}
    }
}

fn fields(fields: &mut Fields, names: &[&str], part: Part, visit: &mut Visit) {
    for (name, field) in fields.iter_mut().filter(|(name, _)| names.contains(&name.as_str())) {
        match (name.as_str(), field) {
            ("state" | "stateChanges", Value::Object(groups)) => {
                let groups = groups.iter_mut().filter(|(group, _)| !TIES.contains(&group.as_str()));
                groups.for_each(|(_, roots)| value(roots, part, 1, visit));
            }
            ("input" | "objects" | "created" | "response", field) => value(field, part, 1, visit),
            (_, field) => value(field, part, 0, visit),
        }
    }
}

impl Entry {
    /// With what `visit` gives in the place of its values. It keeps its id.
    pub(super) fn revised(&self, visit: &mut Visit) -> Self {
        self.clone().with_fields(|all| {
            fields(all, &GIVEN, Part::Given, visit);
            let tape = all.get_mut("tape").and_then(Value::as_array_mut).into_iter().flatten();
            for exchange in tape.filter_map(Value::as_object_mut) {
                let asks =
                    if exchange.contains_key("callback") { Part::Given } else { Part::Question };
                fields(exchange, &GIVEN, asks, visit);
                fields(exchange, &OUTCOME, Part::Given, visit);
            }
            fields(all, &OUTCOME, Part::Outcome, visit);
        })
    }

    /// Its data as one PHP array, in which each value lies under its name.
    pub(super) fn data(&self) -> model::Value {
        let names = GIVEN.iter().chain(&["tape"]).chain(&OUTCOME);
        Array::list(names.filter_map(|name| self.get(name)).map(as_php).collect())
    }
}

fn as_php(value: &Value) -> model::Value {
    let value = value.get("@reference").or(value.get("@array")).unwrap_or(value);
    if let Some(bytes) = text::bytes(value) {
        return model::Value::Text(bytes);
    }
    match value {
        Value::Array(items) => Array::list(items.iter().map(as_php).collect()),
        Value::Object(map) => {
            let entries =
                map.iter().filter(|(key, _)| holds_data(key) && !TIES.contains(&key.as_str()));
            let entry =
                |(key, item): (&String, _)| (Key::Text(text::bytes_of_key(key)), as_php(item));
            let (keys, values) = entries.map(entry).unzip();
            model::Value::Array(Box::new(Array { keys, values, ..Array::default() }))
        }
        _ => value.as_i64().map_or(model::Value::Null, model::Value::Int),
    }
}
