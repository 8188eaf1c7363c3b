//! The one walk over the data of an observation. The names of classes, functions and parameters are
//! no data, and neither are the numbers that tie its parts together.

use asis_observation::{
    Change, Content, ExchangeKind, Field, Head, Map, Members, Node, Observation, TapeItem, Text,
    Value,
};
use asis_tracer::model::{self, Array, Key};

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

fn each_content(observation: &mut Observation, visit: &mut impl FnMut(Part, Content)) {
    observation.given.visit(&mut |_: Field, it| visit(Part::Given, it));
    observation
        .steps
        .iter_mut()
        .for_each(|step| step.given.visit(&mut |_, it| visit(Part::Given, it)));
    for exchange in observation.tape.iter_mut().filter_map(TapeItem::exchange_mut) {
        let asks =
            if exchange.kind == ExchangeKind::Callback { Part::Given } else { Part::Question };
        exchange.given.visit(&mut |_, it| visit(asks, it));
        exchange.outcome.visit(&mut |_, it| visit(Part::Given, it));
    }
    observation
        .steps
        .iter_mut()
        .for_each(|step| step.outcome.visit(&mut |_, it| visit(Part::Outcome, it)));
    observation.outcome.visit(&mut |_, it| visit(Part::Outcome, it));
}

struct Reviser<'a, 'v> {
    part: Part,
    visit: &'a mut Visit<'v>,
}

impl Reviser<'_, '_> {
    fn replacement(&mut self, leaf: Leaf, text: &Text) -> Option<Text> {
        (self.visit)(self.part, leaf, &text.bytes()).map(|new| Text::new(&new))
    }

    fn text(&mut self, text: &mut Text) {
        self.replacement(Leaf::Text, text).into_iter().for_each(|new| *text = new);
    }

    fn map(&mut self, map: &mut Map, has_names: bool) {
        map.rekey(|key, item| {
            let new = if has_names { None } else { self.replacement(Leaf::Key, key) };
            self.value(item);
            new
        });
    }

    fn members(&mut self, members: &mut Members, has_names: bool) {
        let internals = members.internals.iter_mut().filter(|(name, _)| name.holds_data());
        internals.for_each(|(_, value)| self.value(value));
        self.map(&mut members.properties, has_names);
    }

    fn node(&mut self, node: &mut Node) {
        if let Head::Reference(target) = &mut node.head {
            self.value(target);
        }
        let has_names = node.label().is_some_and(|class| class != "stdClass");
        self.members(&mut node.members, has_names);
    }

    fn value(&mut self, value: &mut Value) {
        match value {
            Value::Text(text) => self.text(text),
            Value::Int(int) => {
                if let Some(new) = self.replacement(Leaf::Number, &int.to_string().into()) {
                    *value = new.as_str().parse().map_or(new.into(), Value::Int);
                }
            }
            Value::List(_) | Value::Cursor(_) => value.children_mut().for_each(|it| self.value(it)),
            Value::Map(map) => self.map(map, false),
            Value::Node(node) => self.node(node),
            Value::Null | Value::Bool(_) | Value::Float(_) | Value::Enum(_) => {}
            Value::Unset | Value::Pointer(_) => {}
        }
    }

    fn content(&mut self, content: Content) {
        match content {
            Content::Value(value) => self.value(value),
            Content::Arguments(arguments) => self.map(arguments, true),
            Content::State(state) => {
                let groups = state.groups_mut().filter(|(group, _)| group.holds_data());
                groups.flat_map(|(_, held)| held.children_mut()).for_each(|it| self.value(it));
            }
            Content::Nodes(table) => table.values_mut().for_each(|node| self.node(node)),
            Content::Changes(changes) => changes.values_mut().for_each(|change| match change {
                Change::Members(members) => self.members(members, false),
                Change::Whole(node) => self.node(node),
            }),
            Content::Text(text) => self.text(text),
            Content::Class(_) => {}
        }
    }
}

/// With what `visit` gives in the place of its values. It keeps its id.
pub fn revised(observation: &Observation, visit: &mut Visit) -> Observation {
    let mut revised = observation.clone();
    each_content(&mut revised, &mut |part, content| Reviser { part, visit }.content(content));
    revised
}

/// Its data as one PHP array, in which each value lies under its name.
pub fn data(observation: &Observation) -> model::Value {
    let mut all = Vec::new();
    each_content(&mut observation.clone(), &mut |_, content| match content {
        Content::Value(value) => all.push(as_php(value)),
        Content::Arguments(arguments) => all.push(map_as_php(arguments)),
        Content::State(state) => {
            all.extend(state.groups().filter(|it| it.0.holds_data()).map(|it| as_php(it.1)));
        }
        Content::Nodes(table) => all.extend(table.values().map(node_as_php)),
        Content::Changes(changes) => all.extend(changes.values().map(|change| match change {
            Change::Members(members) => members_as_php(members),
            Change::Whole(node) => node_as_php(node),
        })),
        Content::Text(text) => all.push(model::Value::Text(text.bytes().into())),
        Content::Class(_) => {}
    });
    Array::list(all)
}

fn map_as_php(map: &Map) -> model::Value {
    let entry = |(key, item): (&Text, _)| (Key::Text(key.bytes().into()), as_php(item));
    let (keys, values) = map.iter().map(entry).unzip();
    model::Value::Array(Box::new(Array { keys, values, ..Array::default() }))
}

fn members_as_php(members: &Members) -> model::Value {
    let mut php = map_as_php(&members.properties);
    if let model::Value::Array(array) = &mut php {
        for (_, value) in members.internals.iter().filter(|(name, _)| name.holds_data()) {
            array.keys.push(Key::Text(Vec::new()));
            array.values.push(as_php(value));
        }
    }
    php
}

fn node_as_php(node: &Node) -> model::Value {
    match &node.head {
        Head::Reference(target) => as_php(target),
        _ => members_as_php(&node.members),
    }
}

pub fn as_php(value: &Value) -> model::Value {
    match value {
        Value::Text(text) => model::Value::Text(text.bytes().into()),
        Value::Int(int) => model::Value::Int(*int),
        Value::List(items) => Array::list(items.iter().map(as_php).collect()),
        Value::Map(map) => map_as_php(map),
        Value::Cursor(cursor) => as_php(&cursor.array),
        Value::Node(node) => node_as_php(node),
        _ => model::Value::Null,
    }
}
