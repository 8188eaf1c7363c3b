//! What an observation was given, with every object in one table, and the places in it that can vary.

use asis_observation::{
    Given, Group, Head, Map, Node, NodeId, Observation, Origin, Outcome, Packed, Text, Value,
};
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::rc::Rc;

const VARIED_STATE: [Group; 4] =
    [Group::Globals, Group::StaticProperties, Group::StaticVariables, Group::Constants];

/// Shared, since a variation changes few of the objects that it copies.
type Objects = BTreeMap<NodeId, Rc<Node>>;

#[derive(Clone)]
pub struct Input {
    /// Without an outcome, and without its objects.
    pub call: Observation,
    objects: Objects,
}

/// A value with the objects that it leads to, which can be put in another observation.
#[derive(Clone, PartialEq)]
pub struct Fragment {
    pub value: Value,
    objects: Objects,
}

#[derive(Clone, Copy, PartialEq)]
enum Holder {
    Arguments,
    State(Group),
    Properties(NodeId),
    Reference(NodeId),
}

/// Where a value stands.
pub struct Position {
    holder: Holder,
    /// The key in its holder, and then those in the arrays on the way to it.
    path: Vec<Text>,
    /// Shared by the places that hold the same sort of value: a parameter, a property, its items.
    pub slot: String,
    /// The parameter, property or global that it is, or is an item of.
    pub name: String,
    /// How many objects lie on the way to it.
    pub depth: usize,
    /// How many positions have its slot.
    pub peers: usize,
}

impl Position {
    fn new(holder: Holder, owner: &str, key: &Text, depth: usize) -> Self {
        let (path, slot) = (vec![key.clone()], format!("{owner} {key}"));
        Self { holder, path, slot, name: key.to_string(), depth, peers: 0 }
    }

    pub fn is_argument(&self) -> bool {
        self.holder == Holder::Arguments
    }

    pub fn is_whole_argument(&self) -> bool {
        self.is_argument() && self.path.len() == 1
    }
}

fn index(key: &Text) -> usize {
    key.as_str().parse().expect("a position in a list has a number")
}

impl Input {
    pub fn of(observation: &Observation) -> Self {
        let Observation { function, mut given, tape, outcome, .. } = observation.flattened();
        let objects = std::mem::take(&mut given.objects).into_iter();
        let objects = objects.map(|(id, node)| (id, node.into())).collect();
        let outcome = Outcome { released: outcome.released, ..Outcome::default() };
        let origin = Origin::Derived;
        let call = Observation { origin, function, given, tape, outcome, ..Observation::default() };
        Self { call, objects }
    }

    /// The objects that these values lead to, unless they are more than `most`.
    fn reached<'a>(&self, values: impl Iterator<Item = &'a Value>, most: usize) -> Option<Objects> {
        let (mut waiting, mut table) = (Vec::new(), Objects::new());
        values.for_each(|value| value.walk(&mut |it| waiting.extend(it.target())));
        while let Some(id) = waiting.pop().filter(|_| table.len() <= most) {
            if let Some(node) = self.objects.get(&id).filter(|_| !table.contains_key(&id)) {
                node.children().for_each(|value| value.walk(&mut |it| waiting.extend(it.target())));
                table.insert(id, node.clone());
            }
        }
        (table.len() <= most).then_some(table)
    }

    /// As a flat observation.
    pub fn pack(&self) -> Packed {
        let Given { this, arguments, sends, state, .. } = &self.call.given;
        let values = this.iter().chain(arguments.values()).chain(sends.iter().flatten());
        let reached = self.reached(values.chain(state.groups().map(|it| it.1)), usize::MAX);
        let mut flat = self.call.clone();
        flat.given.objects =
            reached.iter().flatten().map(|(id, it)| (*id, (**it).clone())).collect();
        flat.pack()
    }

    /// Those within the node that `value` points at.
    fn within(&self, value: &Value, depth: usize) -> Vec<Position> {
        let Some((id, node)) = value.target().and_then(|id| self.objects.get_key_value(&id)) else {
            return Vec::new();
        };
        let property = |class: &Text, key: &Text| Position {
            name: key.as_str().rsplit("::").next().unwrap_or_default().into(),
            ..Position::new(Holder::Properties(*id), class.as_str(), key, depth + 1)
        };
        match &node.head {
            Head::Object(class) => {
                node.members.properties.keys().map(|it| property(class, it)).collect()
            }
            Head::Reference(_) => {
                vec![Position::new(
                    Holder::Reference(*id),
                    self.call.function(),
                    &"&".into(),
                    depth + 1,
                )]
            }
            Head::Closure(_) | Head::Opaque(_) => Vec::new(),
        }
    }

    /// Nearest first.
    pub fn positions(&self) -> Vec<Position> {
        let (given, mut waiting) = (&self.call.given, VecDeque::new());
        let mut start = |holder, owner: &str, map: Option<&Map>| {
            let keys = map.into_iter().flat_map(|it| it.keys());
            waiting.extend(keys.map(|key| Position::new(holder, owner, key, 0)));
        };
        start(Holder::Arguments, self.call.function(), Some(&given.arguments));
        VARIED_STATE
            .into_iter()
            .for_each(|it| start(Holder::State(it), it.name(), given.state.map(it)));
        let (mut positions, mut seen) = (Vec::new(), HashSet::new());
        let mut enter = |value: &Value, depth: usize, waiting: &mut VecDeque<Position>| {
            if value.target().is_some_and(|id| seen.insert(id)) {
                waiting.extend(self.within(value, depth));
            }
        };
        given.this.iter().for_each(|this| enter(this, 0, &mut waiting));
        while let Some(at) = waiting.pop_front().filter(|_| positions.len() < 2000) {
            let value = self.get(&at);
            enter(value, at.depth, &mut waiting);
            let keys: Vec<Text> = match value {
                Value::List(items) => {
                    (0..items.len().min(40)).map(|it| it.to_string().into()).collect()
                }
                Value::Map(items) => items.keys().take(40).cloned().collect(),
                _ => Vec::new(),
            };
            waiting.extend(keys.into_iter().map(|key| {
                let is_named = key.as_str().parse::<i64>().is_err();
                let slot = format!("{}[{}]", at.slot, if is_named { key.as_str() } else { "" });
                Position {
                    path: [&at.path[..], &[key]].concat(),
                    slot,
                    name: at.name.clone(),
                    ..at
                }
            }));
            positions.push(at);
        }
        let mut peers: HashMap<String, usize> = HashMap::new();
        positions.iter().for_each(|it| *peers.entry(it.slot.clone()).or_default() += 1);
        positions.iter_mut().for_each(|it| it.peers = peers[&it.slot]);
        positions
    }

    pub fn get(&self, at: &Position) -> &Value {
        let (given, key) = (&self.call.given, &at.path[0]);
        let top = match at.holder {
            Holder::Arguments => given.arguments.get(key),
            Holder::State(group) => given.state.map(group).and_then(|it| it.get(key)),
            Holder::Properties(id) => self.objects[&id].members.properties.get(key),
            Holder::Reference(id) => self.objects[&id].children().next(),
        };
        fn item<'a>(value: &'a Value, key: &Text) -> Option<&'a Value> {
            match value {
                Value::List(items) => items.get(index(key)),
                _ => value.as_map()?.get(key),
            }
        }
        top.and_then(|top| at.path[1..].iter().try_fold(top, item)).expect("it is of this input")
    }

    fn get_mut(&mut self, at: &Position) -> Option<&mut Value> {
        let (given, key) = (&mut self.call.given, &at.path[0]);
        let top = match at.holder {
            Holder::Arguments => given.arguments.get_mut(key),
            Holder::State(group) => given.state.map_mut(group)?.get_mut(key),
            Holder::Properties(id) => {
                Rc::make_mut(self.objects.get_mut(&id)?).members.properties.get_mut(key)
            }
            Holder::Reference(id) => Rc::make_mut(self.objects.get_mut(&id)?).children_mut().next(),
        };
        at.path[1..].iter().try_fold(top?, |value, key| match value {
            Value::List(items) => items.get_mut(index(key)),
            _ => value.as_map_mut()?.get_mut(key),
        })
    }

    pub fn set(&mut self, at: &Position, new: Value) {
        *self.get_mut(at).expect("it is of this input") = new;
    }

    /// The class of the object that a value points at.
    pub fn class(&self, value: &Value) -> Option<&Text> {
        if let Head::Object(class) = &self.objects.get(&value.target()?)?.head {
            Some(class)
        } else {
            None
        }
    }

    /// None if the value is large, or is tied to this observation's tape.
    pub fn fragment(&self, value: &Value) -> Option<Fragment> {
        let objects = self.reached([value].into_iter(), 8)?;
        let sizes =
            objects.values().map(|it| serde_json::to_vec(&**it)).chain([serde_json::to_vec(value)]);
        let bytes: usize = sizes.flatten().map(|it| it.len()).sum();
        let is_free = objects.values().all(|it| !matches!(it.head, Head::Opaque(_)));
        (is_free && bytes < 2000).then(|| Fragment { value: value.clone(), objects })
    }

    /// Adds the fragment's objects, and returns its value.
    pub fn adopt(&mut self, fragment: &Fragment) -> Value {
        let by = self.objects.keys().next_back().copied().unwrap_or(0);
        let renumber = |value: &mut Value| {
            value.walk_mut(&mut |it| {
                it.target().into_iter().for_each(|id| *it = Value::Pointer(id + by))
            });
        };
        for (id, node) in &fragment.objects {
            let mut node = (**node).clone();
            node.children_mut().for_each(renumber);
            self.objects.insert(id + by, node.into());
        }
        let mut value = fragment.value.clone();
        renumber(&mut value);
        value
    }
}
