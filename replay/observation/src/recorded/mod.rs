//! A recorded call as a flat observation.

mod images;
mod tape;

use crate::json::{self, php};
use crate::{Change, Cursor, Ending, ExchangeKind, Gap, Given, Group, Head, Internal, Members};
use crate::{Node, NodeId, Observation, Outcome, Response, State, Text, Value, changes};
use asis_tracer::model::{self, Array, Call, Effect, FunctionKind, Key, NodeKind, Root};

/// Whose calls on collaborators are answered by doubles.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Doubling {
    /// Those of traced code.
    Own,
    /// Those too of the methods that its objects inherit from untraced code.
    Inherited,
}

impl Doubling {
    /// The least that covers the exchange, if it is a collaborator's.
    fn of(exchange: &model::Exchange) -> Option<Self> {
        let least = if exchange.given.via_parent { Self::Inherited } else { Self::Own };
        (exchange.kind == ExchangeKind::Collaborator).then_some(least)
    }
}

impl Observation {
    /// Its collaborators are real, and make their own calls to the outside.
    pub fn flat(call: &Call) -> Self {
        convert(call, None)
    }

    /// The same with doubles, if it has any that a lesser doubling leaves out.
    pub fn doubled(call: &Call, doubling: Doubling) -> Option<Self> {
        let has_any = call.outcome.tape().any(|it| Doubling::of(it) == Some(doubling));
        has_any.then(|| convert(call, Some(doubling)))
    }
}

fn convert(call: &Call, doubles: Option<Doubling>) -> Observation {
    let recorded = &call.given;
    let named = recorded.arguments.iter().filter(|it| it.by_name);
    let is_generator = call.outcome.gaps.contains(&Gap::Generator);
    let mut given = Given {
        via_parent: recorded.via_parent,
        strict_types: recorded.strict,
        named: named.map(|it| Text::new(&it.name)).collect(),
        sends: is_generator.then(|| recorded.sends.iter().map(value).collect()),
        ..given(recorded)
    };
    // The function's own class goes without saying.
    given.class.take_if(|class| {
        call.function.name.strip_prefix(&*class.bytes()).is_some_and(|it| it.starts_with(b"::"))
    });
    // A script has no class, so a recording holds its SAPI there.
    let sapi = given.class.take_if(|_| call.function.kind == FunctionKind::Script);
    // A command line's fixture may be readable, so it says only which variables were set.
    let of_php = given.state.map_mut(Group::Php);
    if let Some(Value::Map(variables)) = of_php.and_then(|it| it.get_mut(php::ENVIRONMENT))
        && sapi.as_ref().is_some_and(|it| it == "cli")
    {
        variables.sort_by_cached_key(|name, _| json::key(name).into_owned());
        variables.values_mut().for_each(|value| *value = Value::Null);
    }
    let root = recorded.state.iter().rfind(|(root, _)| *root == Root::Project);
    let mut flat = Observation {
        function: Text::new(&call.function.name),
        sapi,
        root: root.and_then(|(_, path)| value(path).as_plain().map(String::from)),
        given,
        outcome: Outcome { gaps: call.outcome.gaps.clone(), ..outcome(recorded, &call.outcome) },
        ..Observation::default()
    };
    tape::add(&mut flat, call, doubles);
    changes::reduce(&flat.given, &mut flat.outcome);
    flat.identified()
}

/// As far as a call and an exchange have it in common.
fn given(given: &model::Given) -> Given {
    let argument = |it: &model::Argument| (Text::new(&it.name), value(&it.value));
    Given {
        class: given.class.as_deref().map(Text::new),
        this: given.this.as_ref().map(value),
        via_parent: false,
        strict_types: false,
        arguments: given.arguments.iter().map(argument).collect(),
        named: Vec::new(),
        sends: None,
        state: state(given.state.iter().map(|(root, held)| (root, held))),
        objects: given.nodes.iter().map(node).collect(),
    }
}

fn state<'a>(roots: impl Iterator<Item = (&'a Root, &'a model::Value)>) -> State {
    let mut state = State::default();
    for (root, held) in roots {
        let (group, name) = match root {
            Root::Setting(name) => (Group::Settings, Some(name)),
            Root::Global(name) => (Group::Globals, Some(name)),
            Root::Property(name) => (Group::StaticProperties, Some(name)),
            Root::Variable(name) => (Group::StaticVariables, Some(name)),
            Root::Constant(name) => (Group::Constants, Some(name)),
            Root::Local(name) => (Group::Locals, Some(name)),
            Root::Php(name) => (Group::Php, Some(name)),
            Root::Hidden(name) => (Group::Hidden, Some(name)),
            Root::Handles => (Group::Handles, None),
            Root::ObjectIds => (Group::ObjectIds, None),
            Root::StandIns => (Group::StandIns, None),
            // These have places of their own.
            Root::Types | Root::Project => continue,
        };
        match name {
            Some(name) => state.set(group, Text::new(name), value(held)),
            None => state.replace(group, value(held)),
        }
    }
    // Object ids are in the order in which the code asked.
    let by_name = state.groups_mut().filter(|(group, _)| *group != Group::ObjectIds);
    for held in by_name.filter_map(|(_, held)| held.as_map_mut()) {
        held.sort_by_cached_key(|name, _| json::key(name).into_owned());
    }
    state.0.sort_by_cached_key(|group, _| group.name());
    state
}

fn outcome(given: &model::Given, outcome: &model::Outcome) -> Outcome {
    let ending = match &outcome.ending {
        model::Ending::Return(result) => Ending::Return(value(result)),
        model::Ending::Exit(status) => Ending::Exit(*status),
        model::Ending::Fatal(message) => Ending::Fatal(Text::new(message)),
        model::Ending::Suspended => Ending::Suspended,
        model::Ending::Throw(thrown) => {
            let mut nodes = outcome.nodes.iter().chain(&given.nodes);
            let node = nodes.find(|node| model::Value::Node(node.id) == *thrown);
            Ending::Throw { class: node.map(|it| Text::new(&it.label)), thrown: value(thrown) }
        }
    };
    let (mut printed, mut warnings, mut changed) = (Vec::new(), Vec::new(), Vec::new());
    let mut response = None;
    for effect in &outcome.effects {
        match effect {
            Effect::Printed(output) => printed.extend(output),
            Effect::Warning { level, message } => {
                warnings.push(Text::new(&[level_name(*level).as_bytes(), b": ", message].concat()));
            }
            Effect::Changed(root, held) => changed.push((root, held)),
            Effect::Response { status, headers } => {
                let headers = headers.iter().map(|header| Text::new(header)).collect();
                response = Some(Response { status: (*status).into(), headers });
            }
            Effect::Exchange(_) => {}
        }
    }
    let is_given = |node: &&model::Node| node.id as usize <= given.nodes.len();
    let changes = outcome.nodes.iter().filter(is_given).map(node);
    Outcome {
        yields: outcome.yields.iter().map(|(key, item)| [key, item].map(value)).collect(),
        ending,
        changes: changes.map(|(id, node)| (id, Change::Whole(node))).collect(),
        state_changes: state(changed.into_iter()),
        created: outcome.nodes.iter().filter(|node| !is_given(node)).map(node).collect(),
        released: outcome.released.iter().copied().map(NodeId::from).collect(),
        response,
        printed: Text::new(&printed),
        warnings,
        gaps: Vec::new(),
    }
}

fn level_name(level: u32) -> &'static str {
    match level {
        8 => "E_NOTICE",
        512 => "E_USER_WARNING",
        1024 => "E_USER_NOTICE",
        8192 => "E_DEPRECATED",
        16384 => "E_USER_DEPRECATED",
        _ => "E_WARNING",
    }
}

fn value(php: &model::Value) -> Value {
    match php {
        model::Value::Null => Value::Null,
        model::Value::Bool(flag) => (*flag).into(),
        model::Value::Int(int) => (*int).into(),
        model::Value::Float(bits) => f64::from_bits(*bits).into(),
        model::Value::Text(bytes) => Text::new(bytes).into(),
        model::Value::Array(entries) => array(entries),
        model::Value::Enum(case) => Value::Enum(Text::new(case)),
        model::Value::Node(id) => Value::Pointer((*id).into()),
        model::Value::Unset => Value::Unset,
    }
}

fn array(array: &Array) -> Value {
    let key = |key: &Key| match key {
        Key::Int(int) => int.to_string().into(),
        Key::Text(bytes) => Text::new(bytes),
    };
    let values = array.values.iter().map(value);
    let entries = match array.keys.is_empty() {
        true => Value::List(values.collect()),
        false => Value::Map(Box::new(array.keys.iter().map(key).zip(values).collect())),
    };
    match (array.next_index, (array.position > 0).then_some(array.position.into())) {
        (None, None) => entries,
        (next_index, position) => {
            Value::Cursor(Cursor { array: entries, next_index, position }.into())
        }
    }
}

fn node(node: &model::Node) -> (NodeId, Node) {
    let head = match node.kind {
        NodeKind::Object => Head::Object,
        NodeKind::Closure => Head::Closure,
        NodeKind::Opaque => Head::Opaque,
        NodeKind::Reference => {
            let target = node.state.first().map(|(_, held)| value(held)).unwrap_or_default();
            return (node.id.into(), Node::new(Head::Reference(target)));
        }
    };
    let members = Members {
        internals: node.state.iter().map(|it| (Internal(it.0.clone()), value(&it.1))).collect(),
        properties: node.properties.iter().map(|it| (Text::new(&it.0), value(&it.1))).collect(),
    };
    (node.id.into(), Node { head: head(Text::new(&node.label)), id: None, members })
}
