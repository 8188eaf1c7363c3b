//! How observations of one function differ, besides the code that they run.

use asis_observation::{Ending, Given, Group, Head, Observation, Outcome, Text, Value};
use std::borrow::Cow;
use std::mem::discriminant;

/// The kinds of call and outcome, each of which deserves a test.
pub fn kinds(of: &Observation) -> Vec<String> {
    let Given { class, via_parent, strict_types, arguments, named, state, .. } = &of.given;
    let Outcome { ending, changes, state_changes, response, printed, warnings, .. } = &of.outcome;
    let ends = match ending {
        Ending::Throw { class: Some(class), .. } => format!("throws {class}"),
        Ending::Exit(status) => format!("exits {status}"),
        _ => "neither throws nor exits".into(),
    };
    let returned = match of.definition(of.output()).map(|it| (it.label(), &it.head)) {
        Some((Some(label), _)) => format!("{label:?}"),
        Some((None, reference)) => format!("{reference:?}"),
        None => type_of(of.output()),
    };
    let mut kinds = vec![
        format!("arguments {} {named:?}", arguments.len()),
        format!("called on {class:?} {via_parent}"),
        ends,
        format!("returns {returned}"),
        // An empty cart costs least, and tells least.
        format!("returns nothing much {}", is_empty(of.output())),
        format!("size {}", arguments.values().map(plain_size).sum::<usize>().max(256).ilog(16)),
        format!("responds {:?}", response.as_ref().map(|it| it.status)),
    ];
    kinds.extend(of.refusal());
    let effects = of.exchanges().filter(|it| it.is_required());
    kinds.extend(effects.map(|it| format!("calls {}", it.callee)));
    let marks = [
        state.has(Group::Settings),
        changes.is_empty(),
        state_changes.is_empty(),
        printed.is_empty(),
        warnings.is_empty(),
        *ending == Ending::Suspended,
        of.outcome.is_fatal(),
        *strict_types,
    ];
    kinds.extend(marks.iter().enumerate().map(|(mark, has)| format!("mark {mark} {has}")));
    kinds
}

/// Whether it is null, false, zero or has nothing in it.
pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) | Value::Int(0) => true,
        Value::Float(float) => float.0 == 0.0,
        Value::Text(text) => text.is_empty(),
        Value::List(items) => items.is_empty(),
        _ => false,
    }
}

/// The sorts of values that went in and came out, which are worth a test where it is cheap.
pub fn varieties(of: &Observation) -> Vec<String> {
    if of.is_request() {
        let (posted, outcome) = (of.given.state.get(Group::Globals, "_POST"), &of.outcome);
        let asked = of.request_line().map(|line| (line, posted, outcome.printed.as_str().len()));
        return Vec::from_iter(asked.map(|it| format!("{it:?} {}", of.tape.len())));
    }
    let mut varieties = Vec::new();
    let arguments = of.given.arguments.iter().map(|(name, value)| (name.as_str(), Some(value)));
    let others = [("this", of.given.this.as_ref()), ("output", of.output().some())];
    for (name, value) in arguments.chain(others).filter_map(|(name, it)| Some((name, it?))) {
        varieties.push(format!("{name} {}", variety(value)));
        varieties.extend(
            of.definition(value).and_then(|it| it.class()).map(|it| format!("{name} of {it}")),
        );
        varieties.extend(parts(value).take(64).map(|it| format!("in {name} {}", variety(&it))));
    }
    let state =
        of.given.state.groups().filter(|it| it.0.is_of_program() && it.0 != Group::Settings);
    let state = state.filter_map(|(_, held)| held.as_map()).flat_map(|it| it.iter());
    varieties.extend(state.map(|(name, value)| format!("{name} {}", variety(value))));
    let answers = of.exchanges().filter_map(|it| Some((&it.callee, it.outcome.output().some()?)));
    varieties.extend(answers.take(64).map(|(name, it)| format!("{name}() {}", variety(it))));
    varieties
}

/// What describes a value one level down: its items, and its class, name or number.
fn parts(value: &Value) -> impl Iterator<Item = Cow<'_, Value>> {
    let word = |text: &Text| Value::from(text.as_str());
    let (before, after) = match value {
        Value::Node(node) => {
            ([node.label().cloned().map(Value::from), node.id.map(Value::Int)], [None; 2])
        }
        Value::Pointer(id) => ([Some(Value::Int(*id)), None], [None; 2]),
        Value::Text(text) if text.plain().is_none() => ([Some(word(text)), None], [None; 2]),
        Value::Enum(case) => ([Some(word(case)), None], [None; 2]),
        Value::Float(float) => ([float.name().map(Value::from), None], [None; 2]),
        Value::Cursor(cursor) => ([None, None], [cursor.next_index, cursor.position]),
        _ => ([None, None], [None; 2]),
    };
    let after = after.into_iter().flatten().map(|it| Cow::Owned(Value::Int(it)));
    before
        .into_iter()
        .flatten()
        .map(Cow::Owned)
        .chain(value.children().map(Cow::Borrowed))
        .chain(after)
}

fn type_of(value: &Value) -> String {
    match value {
        Value::Null => "null".into(),
        Value::Bool(flag) => flag.to_string(),
        Value::Int(_) => "int".into(),
        Value::Float(float) => float.name().unwrap_or("float").into(),
        Value::Text(_) => "string".into(),
        Value::Enum(case) => format!("case {case}"),
        _ => "array".into(),
    }
}

fn variety(value: &Value) -> String {
    let detail = match value {
        Value::Int(int) => format!("{:?}", int.cmp(&0)),
        Value::Float(float) => format!("{:?}", float.0.partial_cmp(&0.0)),
        Value::Text(text) => match text.plain() {
            Some(it) => {
                format!("{} {} {}", it.is_empty(), it.is_ascii(), it.parse::<f64>().is_ok())
            }
            None => "of bytes".into(),
        },
        Value::List(items) => items.len().min(2).to_string(),
        Value::Map(map) => {
            let is_unusual = |key: &&Text| key.plain().is_none_or(|it| it.starts_with('@'));
            map.keys().next().filter(is_unusual).map(Text::to_string).unwrap_or_default()
        }
        Value::Node(node) => format!("node {:?}", discriminant(&node.head)),
        _ => format!("{:?}", discriminant(value)),
    };
    format!("{} {detail}", type_of(value))
}

/// Entries and bytes, leaving out what objects hold.
fn plain_size(value: &Value) -> usize {
    match (value.as_plain(), value.as_node().map(|it| &it.head)) {
        (Some(text), _) => text.len(),
        (_, Some(Head::Object(_))) => 1,
        _ => 1 + parts(value).map(|it| plain_size(&it)).sum::<usize>(),
    }
}
