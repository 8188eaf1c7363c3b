//! Parts of an observation as a recording would hold them. Some secrets show only there: by the function
//! that takes or gives them, or by the statement whose row they are in.

use crate::values::as_php;
use asis_observation::{Change, Given, Head, Internal, Node, Observation, Outcome, Text, Value};
use asis_tracer::model::{self, Argument, Effect, NodeKind};

/// Only a handle and a variable that was filled are nodes here. Other objects are arrays.
fn value(of: &Value, nodes: &mut Vec<model::Node>) -> model::Value {
    let handle = of.as_node().and_then(|it| it.members.internals.get(&Internal::handle()));
    match handle {
        Some(handle) => node(NodeKind::Opaque, model::Node::HANDLE, handle, nodes),
        None => as_php(of),
    }
}

fn node(kind: NodeKind, name: &str, held: &Value, nodes: &mut Vec<model::Node>) -> model::Value {
    let (id, state) = (nodes.len() as model::NodeId + 1, vec![(name.into(), as_php(held))]);
    nodes.push(model::Node { id, kind, label: Vec::new(), state, properties: Vec::new() });
    model::Value::Node(id)
}

fn sides(given: &Given, outcome: &Outcome) -> (model::Given, model::Outcome) {
    let (mut before, mut after) = (model::Given::default(), model::Outcome::default());
    before.this = given.this.as_ref().map(|it| value(it, &mut before.nodes));
    for (name, it) in given.arguments.iter() {
        let value = value(it, &mut before.nodes);
        before.arguments.push(Argument { name: name.bytes().into(), by_name: false, value });
    }
    after.ending = model::Ending::Return(value(outcome.output(), &mut after.nodes));
    for change in outcome.changes.values() {
        if let Change::Whole(Node { head: Head::Reference(held), .. }) = change {
            node(NodeKind::Reference, "value", held, &mut after.nodes);
        }
    }
    (before, after)
}

fn call(name: &Text, given: &Given, outcome: &Outcome) -> model::Call {
    let (given, outcome) = sides(given, outcome);
    let parameter = |it: &Argument| model::Parameter {
        name: it.name.clone(),
        is_variadic: false,
        is_sensitive: false,
    };
    let function = model::Function {
        name: name.bytes().into(),
        file: Vec::new(),
        first_line: 0,
        last_line: 0,
        kind: model::FunctionKind::Function,
        visibility: model::Visibility::Public,
        is_generator: false,
        parameters: given.arguments.iter().map(parameter).collect(),
    };
    model::Call { function, signature: 0, given, outcome }
}

/// Its own call with the tape, and then each step.
pub fn of(observation: &Observation) -> impl Iterator<Item = model::Call> {
    let mut own = call(&observation.function, &observation.given, &observation.outcome);
    own.outcome.effects.extend(observation.exchanges().map(|it| {
        let (given, outcome) = sides(&it.given, &it.outcome);
        let name = it.callee.bytes().into();
        Effect::Exchange(model::Exchange { kind: it.kind, name, inner: 0, given, outcome }.into())
    }));
    let steps = observation.steps.iter().map(|it| call(&it.callee, &it.given, &it.outcome));
    [own].into_iter().chain(steps)
}
