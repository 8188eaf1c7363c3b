//! An observation that is small and plain enough for its test to spell it out, as PHP source.

use crate::fixture::{Entry, describe, literal};
use serde_json::Value;
use std::collections::{BTreeSet, HashMap};

/// Values that take more source than this stay in the fixture.
const LONGEST: usize = 300;

pub struct Case<'a> {
    class: Option<&'a str>,
    function: &'a str,
    pub arguments: Vec<Argument<'a>>,
    pub settings: Option<Literal>,
    pub printed: Option<Literal>,
    pub ending: Ending<'a>,
}

pub struct Argument<'a> {
    /// The parameter's, or a position.
    pub name: &'a str,
    pub is_named: bool,
    pub value: Literal,
}

#[derive(Clone)]
pub struct Literal {
    pub code: String,
    /// As a parameter would declare it.
    pub kind: &'static str,
}

pub enum Ending<'a> {
    Returns(Literal),
    Throws { class: &'a str, message: Literal, code: i64 },
}

/// Whether `===` judges the value exactly, and it holds no position that a moved line would change.
fn is_exact(value: &Value) -> bool {
    match value {
        Value::Number(number) => !number.is_f64() || number.as_f64() != Some(0.0),
        Value::String(text) => !text.contains(" on line "),
        Value::Array(items) => items.iter().all(is_exact),
        Value::Object(map) => !map.contains_key("@float") && map.values().all(is_exact),
        _ => true,
    }
}

impl Literal {
    pub const KINDS: [&'static str; 7] =
        ["int", "float", "string", "array", "UnitEnum", "bool", "null"];

    pub fn of(value: &Value) -> Option<Self> {
        let has = |tag: &str| value.get(tag).is_some();
        let kind = match value {
            Value::Null => "null",
            Value::Bool(_) => "bool",
            _ if value.is_i64() => "int",
            _ if value.is_number() || has("@float") => "float",
            _ if value.is_string() || has("@text") => "string",
            _ if has("@enum") => "UnitEnum",
            _ => "array",
        };
        Some(Self { code: literal::of(value)?, kind })
    }

    fn exact(value: &Value) -> Option<Self> {
        Self::of(value).filter(|_| is_exact(value))
    }
}

fn thrown(thrown: &Value) -> Option<Ending<'_>> {
    let fields = thrown
        .as_object()
        .filter(|fields| fields.keys().eq(["@object", "message", "code", "previous"]))?;
    Some(Ending::Throws {
        class: fields["@object"].as_str().filter(|class| literal::is_name(class))?,
        message: Literal::exact(&fields["message"])?,
        code: fields["code"].as_i64().filter(|_| fields["previous"].is_null())?,
    })
}

impl<'a> Case<'a> {
    pub fn of(entry: &'a Entry) -> Option<Self> {
        let (class, function) = describe::target(entry);
        if !entry.has_only(&["class", "named", "thrown", "printed", "state"])
            || !class.into_iter().chain([function]).all(literal::is_name)
            || (class.is_some() && function.starts_with("__"))
        {
            return None;
        }
        let argument = |(name, value): (&'a String, &Value)| {
            let is_named = entry.is_named(name);
            let fits = !is_named || (literal::is_name(name) && !name.contains('\\'));
            fits.then_some(Argument { name, is_named, value: Literal::of(value)? })
        };
        let case = Self {
            class,
            function,
            arguments: entry.input().map(argument).collect::<Option<_>>()?,
            settings: match entry.get("state") {
                Some(_) => Some(Literal::of(entry.ambient_state()?)?),
                None => None,
            },
            printed: match entry.get("printed") {
                Some(printed) => Some(Literal::exact(printed)?),
                None => None,
            },
            ending: match entry.get("thrown") {
                Some(exception) => entry.get("exception").and(thrown(exception))?,
                None => Ending::Returns(Literal::exact(entry.output())?),
            },
        };
        let outcome = match &case.ending {
            Ending::Returns(value) => value.code.len(),
            Ending::Throws { class, message, .. } => class.len() + message.code.len(),
        };
        let printed = case.printed.as_ref().map_or(0, |it| it.code.len());
        (case.call(&BTreeSet::new()).len() + outcome + printed <= LONGEST).then_some(case)
    }

    pub fn call(&self, imports: &BTreeSet<&str>) -> String {
        self.call_with(self.arguments.iter().map(|it| it.value.code.clone()), imports)
    }

    /// The call with other expressions for its arguments.
    pub fn call_with(
        &self,
        values: impl Iterator<Item = String>,
        imports: &BTreeSet<&str>,
    ) -> String {
        let passed = self.arguments.iter().zip(values).map(|(it, value)| match it.is_named {
            true => format!("{}: {value}", it.name),
            false => value,
        });
        let (function, arguments) = (self.function, passed.collect::<Vec<_>>().join(", "));
        match self.class {
            Some(class) if imports.contains(class) => {
                format!("{}::{function}({arguments})", describe::short_name(class))
            }
            Some(class) => format!("\\{class}::{function}({arguments})"),
            None if function.contains('\\') => format!("\\{function}({arguments})"),
            None => format!("{function}({arguments})"),
        }
    }
}

/// The classes that the cases among `entries` call, except those whose short name is `taken`.
pub fn imports<'a>(entries: &[&'a Entry], taken: &[&'a str]) -> BTreeSet<&'a str> {
    let key = |class: &str| describe::short_name(class).to_lowercase();
    let mut owners: HashMap<String, &str> = taken.iter().map(|it| (key(it), *it)).collect();
    let called = entries.iter().filter_map(|entry| Case::of(entry)?.class);
    called.filter(|class| *owners.entry(key(class)).or_insert(class) == *class).collect()
}
