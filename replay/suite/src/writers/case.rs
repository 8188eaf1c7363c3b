//! An observation that is small and plain enough for its test to spell it out, as PHP source.

use super::story::PlainStory;
use asis_observation::{Ending, Field, Head, Node, Observation, Text, Value, describe, literal};
use std::collections::{BTreeSet, HashMap};

/// Values that take more source than this stay in the fixture.
const LONGEST: usize = 600;

pub struct PlainTest<'a> {
    class: Option<&'a str>,
    function: &'a str,
    pub arguments: Vec<Argument<'a>>,
    pub settings: Option<Literal>,
    pub printed: Option<Literal>,
    pub ending: Expectation<'a>,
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

pub enum Expectation<'a> {
    Returns(Literal),
    Throws { class: &'a str, message: Literal, code: i64 },
}

/// Whether `===` judges the value exactly, and it holds no position that a moved line would change.
pub fn is_exact(value: &Value) -> bool {
    match value {
        Value::Float(float) => float.0 != 0.0 && float.0.is_finite(),
        Value::Text(text) => !text.as_str().contains(" on line "),
        _ => value.children().all(is_exact),
    }
}

impl Literal {
    pub const KINDS: [&'static str; 7] =
        ["int", "float", "string", "array", "UnitEnum", "bool", "null"];

    pub fn of(value: &Value) -> Option<Self> {
        let kind = match value {
            Value::Null => "null",
            Value::Bool(_) => "bool",
            Value::Int(_) => "int",
            Value::Float(_) => "float",
            Value::Text(_) => "string",
            Value::Enum(_) => "UnitEnum",
            _ => "array",
        };
        Some(Self { code: literal::of(value)?, kind })
    }

    pub fn exact(value: &Value) -> Option<Self> {
        Self::of(value).filter(|_| is_exact(value))
    }
}

pub fn thrown(thrown: &Value) -> Option<Expectation<'_>> {
    let Node { head: Head::Object(class), id: None, members } = thrown.as_node()? else {
        return None;
    };
    let names = members.properties.keys().map(Text::as_str);
    let is_plain = members.internals.is_empty() && names.eq(["message", "code", "previous"]);
    let properties = is_plain.then_some(&members.properties)?;
    Some(Expectation::Throws {
        class: class.plain().filter(|class| literal::is_name(class))?,
        message: Literal::exact(&properties["message"])?,
        code: properties["code"].as_int().filter(|_| properties["previous"].is_null())?,
    })
}

impl<'a> PlainTest<'a> {
    pub fn of(observation: &'a Observation) -> Option<Self> {
        let (class, function) = describe::target(observation);
        if !observation.has_only(&[
            Field::Class,
            Field::Named,
            Field::Thrown,
            Field::Printed,
            Field::State,
        ]) || !class.into_iter().chain([function]).all(literal::is_name)
            || (class.is_some() && function.starts_with("__"))
        {
            return None;
        }
        let argument = |(name, value): (&'a Text, &Value)| {
            let (is_named, name) = (observation.is_named(name), name.as_str());
            let fits = !is_named || (literal::is_name(name) && !name.contains('\\'));
            fits.then_some(Argument { name, is_named, value: Literal::of(value)? })
        };
        let case = Self {
            class,
            function,
            arguments: observation.given.arguments.iter().map(argument).collect::<Option<_>>()?,
            settings: match observation.given.state.is_empty() {
                true => None,
                false => Some(Literal::of(observation.ambient_state()?)?),
            },
            printed: match &observation.outcome.printed {
                printed if printed.is_empty() => None,
                printed => Some(Literal::exact(&printed.clone().into())?),
            },
            ending: match &observation.outcome.ending {
                Ending::Throw { class, thrown: it } => class.as_ref().and(thrown(it))?,
                _ => Expectation::Returns(Literal::exact(observation.output())?),
            },
        };
        let outcome = match &case.ending {
            Expectation::Returns(value) => value.code.len(),
            Expectation::Throws { class, message, .. } => class.len() + message.code.len(),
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

/// The classes that the cases among `observations` call, except those whose short name is `taken`.
pub fn imports<'a>(observations: &[&'a Observation], taken: &[&'a str]) -> BTreeSet<&'a str> {
    let key = |class: &str| describe::short_name(class).to_lowercase();
    let mut owners: HashMap<String, &str> = taken.iter().map(|it| (key(it), *it)).collect();
    let called = observations.iter().filter_map(|observation| PlainTest::of(observation)?.class);
    let called = called.chain(observations.iter().flat_map(|it| PlainStory::classes(it)));
    called.filter(|class| *owners.entry(key(class)).or_insert(class) == *class).collect()
}
