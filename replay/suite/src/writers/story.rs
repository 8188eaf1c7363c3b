//! A story that is short and plain enough for its test to tell it as a person would.

use super::case::{self, Expectation, Literal};
use asis_observation::{Change, Ending, Field, Given, Head, Map, Node, NodeId, Observation};
use asis_observation::{Step, Text, Value, describe, literal};
use std::collections::{BTreeSet, HashMap};

const MOST_LINES: usize = 15;
/// About how many lines of the file those may take, and how much source fits on one.
const MOST_ROWS: usize = 20;
const ROW: usize = 100;

pub enum Line {
    /// Without its semicolon.
    Statement(String),
    /// What is expected, and the expression that must be it.
    Same(Expected, String),
    /// An object's class and all of its public properties, and its variable.
    Shows([String; 3]),
    /// The arguments of `assertThrows`.
    Throws(Vec<String>),
}

pub enum Expected {
    Literal(Literal),
    /// It names objects.
    Code(String),
}

pub struct PlainStory {
    pub settings: Option<Literal>,
    pub printed: Option<Literal>,
    pub lines: Vec<Line>,
}

struct Writer<'a> {
    imports: &'a BTreeSet<&'a str>,
    variables: HashMap<NodeId, String>,
    /// The class and the public properties of each object that has a variable.
    objects: HashMap<NodeId, (String, Map)>,
    names: BTreeSet<String>,
    lines: Vec<Line>,
}

fn plain_name(text: &Text) -> Option<&str> {
    text.plain().filter(|it| literal::is_name(it))
}

impl Writer<'_> {
    fn class(&self, class: &str) -> Option<String> {
        literal::is_name(class).then(|| match self.imports.contains(class) {
            true => describe::short_name(class).into(),
            false => format!("\\{class}"),
        })
    }

    fn variable(&mut self, id: Option<NodeId>, class: &str) -> String {
        let mut letters = describe::short_name(class).chars();
        let stem = String::from_iter(
            letters.next().map(|it| it.to_ascii_lowercase()).into_iter().chain(letters),
        );
        let numbered =
            (1..).map(|it| if it == 1 { format!("${stem}") } else { format!("${stem}{it}") });
        let is_free =
            |it: &String| !self.names.contains(it) && it != "$this" && !it.starts_with("$expected");
        let name = numbered
            .take(100)
            .find(is_free)
            .unwrap_or_else(|| format!("$object{}", self.names.len()));
        self.names.insert(name.clone());
        self.variables.extend(id.map(|id| (id, name.clone())));
        self.objects.extend(id.map(|id| (id, (class.to_owned(), Map::default()))));
        name
    }

    /// Source for a value whose objects all have variables.
    fn value(&self, value: &Value) -> Option<String> {
        let list = |items: Option<Vec<String>>| items.map(|it| format!("[{}]", it.join(", ")));
        match value {
            Value::Pointer(id) => self.variables.get(id).cloned(),
            Value::List(items) => list(items.iter().map(|it| self.value(it)).collect()),
            Value::Map(map) => self.map(map),
            _ => literal::of(value),
        }
    }

    fn map(&self, map: &Map) -> Option<String> {
        let entry = |(key, it)| Some(format!("{} => {}", literal::key(key)?, self.value(it)?));
        Some(format!("[{}]", map.iter().map(entry).collect::<Option<Vec<_>>>()?.join(", ")))
    }

    fn expected(&self, value: &Value) -> Option<Expected> {
        case::is_exact(value).then_some(())?;
        Literal::of(value).map(Expected::Literal).or_else(|| self.value(value).map(Expected::Code))
    }

    /// Source for an argument or a receiver. An object that the caller has made or changed gets its statements first.
    fn given(&mut self, value: &Value) -> Option<String> {
        let Some(Node { head: Head::Object(class), id, members }) = value.as_node() else {
            return self.value(value);
        };
        members.internals.is_empty().then_some(())?;
        let known = id.and_then(|id| self.variables.get(&id).cloned());
        // Only those of a class without a constructor come here bare. Others are built from their state.
        let name = match known {
            Some(name) => name,
            None if members.properties.is_empty() || class == "stdClass" => {
                let name = self.variable(*id, plain_name(class)?);
                self.lines.push(Line::Statement(format!(
                    "{name} = new {}()",
                    self.class(class.as_str())?
                )));
                name
            }
            None => return None,
        };
        for (property, value) in members.properties.iter() {
            let property = plain_name(property).filter(|it| !it.contains('\\'))?;
            self.lines
                .push(Line::Statement(format!("{name}->{property} = {}", self.value(value)?)));
        }
        id.iter().for_each(|id| self.learn(*id, &members.properties));
        Some(name)
    }

    fn call(&mut self, step: &Step) -> Option<String> {
        let Given { this, arguments, named, strict_types: false, .. } = &step.given else {
            return None;
        };
        let receiver =
            this.as_ref().map(|it| self.given(it)).map_or(Some(None), |it| it.map(Some))?;
        let mut passed = Vec::new();
        for (name, value) in arguments.iter() {
            let value = self.given(value)?;
            passed.push(if named.contains(name) {
                format!("{}: {value}", plain_name(name)?)
            } else {
                value
            });
        }
        let (call, passed) = (step.as_call(), passed.join(", "));
        let (class, name) = describe::target(&call);
        Some(match (receiver, class, name) {
            _ if !literal::is_name(name) => return None,
            (Some(this), _, "__invoke") => format!("{this}({passed})"),
            (Some(this), _, "__toString") => format!("(string) {this}"),
            (None, Some(class), "__construct") => format!("new {}({passed})", self.class(class)?),
            (_, Some(_), _) if name.starts_with("__") => return None,
            (Some(this), _, _) => format!("{this}->{name}({passed})"),
            (None, Some(class), _) => format!("{}::{name}({passed})", self.class(class)?),
            (None, None, _) if name.contains('\\') => format!("\\{name}({passed})"),
            (None, None, _) => format!("{name}({passed})"),
        })
    }

    fn learn(&mut self, id: NodeId, properties: &Map) {
        self.objects.entry(id).and_modify(|it| it.1.extend(properties.clone()));
    }

    fn shows(&mut self, class: &str, properties: &Map, name: String) -> Option<()> {
        properties.values().all(case::is_exact).then_some(())?;
        self.lines.push(Line::Shows([
            format!("{}::class", self.class(class)?),
            self.map(properties)?,
            name,
        ]));
        Some(())
    }

    fn made(&mut self, node: &Node, call: String) -> Option<()> {
        let class =
            node.label().and_then(plain_name).filter(|_| node.members.internals.is_empty())?;
        let (name, is_new) = (self.variable(node.id, class), call.starts_with("new "));
        self.lines.push(Line::Statement(format!("{name} = {call}")));
        let properties = &node.members.properties;
        node.id.iter().for_each(|id| self.learn(*id, properties));
        // The class of what `new` makes goes without saying.
        match properties.is_empty() && is_new && node.id.is_some() {
            true => Some(()),
            false => self.shows(class, properties, name),
        }
    }

    fn step(&mut self, step: &Step) -> Option<()> {
        (step.given.objects.is_empty() && step.outcome.created.is_empty()).then_some(())?;
        let call = self.call(step)?;
        match &step.outcome.ending {
            Ending::Return(Value::Node(node)) => self.made(node, call)?,
            Ending::Return(_) if step.is_discarded => self.lines.push(Line::Statement(call)),
            Ending::Return(output) => self.lines.push(Line::Same(self.expected(output)?, call)),
            Ending::Throw { thrown, .. } => {
                let Expectation::Throws { class, message, code } = case::thrown(thrown)? else {
                    return None;
                };
                let mut arguments =
                    vec![format!("\\{class}::class"), message.code, format!("fn () => {call}")];
                arguments.extend((code != 0).then(|| format!("code: {code}")));
                self.lines.push(Line::Throws(arguments));
            }
            _ => return None,
        }
        for (id, change) in step.outcome.changes.iter() {
            let Change::Members(members) = change else { return None };
            self.learn(*id, &members.properties);
            let (class, properties) = self.objects.get(id)?.clone();
            self.shows(&class, &properties, self.variables.get(id)?.clone())?;
        }
        (self.lines.len() <= MOST_LINES).then_some(())
    }
}

impl Line {
    fn length(&self) -> usize {
        match self {
            Self::Statement(code) => code.len(),
            Self::Same(Expected::Literal(Literal { code, .. }) | Expected::Code(code), actual) => {
                code.len() + actual.len()
            }
            Self::Shows(parts) => parts.iter().map(String::len).sum(),
            Self::Throws(parts) => parts.iter().map(String::len).sum(),
        }
    }
}

impl PlainStory {
    pub fn of(story: &Observation, imports: &BTreeSet<&str>) -> Option<Self> {
        (story.is_story() && story.has_only(&[Field::Steps, Field::State])).then_some(())?;
        let (variables, objects, names, lines) = Default::default();
        let mut writer = Writer { imports, variables, objects, names, lines };
        story.steps.iter().try_for_each(|step| writer.step(step))?;
        let printed =
            Vec::from_iter(story.steps.iter().map(|it| it.outcome.printed.bytes())).concat();
        let story = Self {
            settings: match story.given.state.is_empty() {
                true => None,
                false => Some(Literal::of(story.ambient_state()?)?),
            },
            printed: match printed.is_empty() {
                true => None,
                false => Some(Literal::exact(&Text::new(&printed).into())?),
            },
            lines: writer.lines,
        };
        // A statement that is broken over lines takes two more for its brackets.
        let rows = |length: usize| if length <= ROW { 1 } else { length / ROW + 3 };
        let lengths = story
            .lines
            .iter()
            .map(Line::length)
            .chain(story.printed.iter().map(|it| it.code.len()));
        (lengths.map(rows).sum::<usize>() <= MOST_ROWS).then_some(story)
    }

    /// The classes that its test names.
    pub fn classes(story: &Observation) -> Vec<&str> {
        fn classes(step: &Step) -> impl Iterator<Item = &str> {
            let Given { class, this, arguments, .. } = &step.given;
            let declarer = step.callee.as_str().rsplit_once("::").map(|it| it.0);
            let called = class.as_ref().map(Text::as_str).or(declarer).filter(|_| this.is_none());
            let values = this.iter().chain(arguments.values()).chain([step.outcome.output()]);
            values.filter_map(|it| it.as_node()?.label().map(Text::as_str)).chain(called)
        }
        let is_plain = reads_as_php(story);
        story.steps.iter().filter(|_| is_plain).flat_map(classes).collect()
    }
}

/// Whether its test tells it in PHP, rather than naming its fixture.
pub fn reads_as_php(story: &Observation) -> bool {
    PlainStory::of(story, &BTreeSet::new()).is_some()
}
