//! Cuts a flat observation's state down to the variables, keys and properties that its call used.

use crate::json::php;
use crate::omit::ObjectUsage;
use crate::settings::{AMBIENT, is_ambient};
use crate::{Change, Gap, Given, Group, Head, Map, Node, NodeId, Observation, Ordered, Outcome};
use crate::{Text, Value, text};
use asis_tracer::redact::{self, Secrecy};
use indexmap::IndexSet;
use serde::Deserialize;
use std::collections::HashSet;
use std::hash::Hash;

/// Built-in methods read these properties of an exception unseen.
const OF_EXCEPTIONS: [&str; 3] = ["message", "code", "previous"];
/// What `spl_object_hash()` puts after the id.
const END_OF_OBJECT_HASH: &str = "0000000000000000";
/// These name a request in its test, or are part of its outcome.
const OF_REQUESTS: &str = "_SERVER REQUEST_METHOD REQUEST_URI argv _SESSION ";

/// What replay saw of a call that has state.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// Keys and names, percent-escaped and each ended by a space.
    pub names: Option<String>,
    /// The world's files that a request has included.
    pub files: Vec<String>,
    /// Whether it writes to a cache if that is empty.
    #[serde(rename = "makesCache")]
    pub makes_cache: bool,
    /// By group and name, the state that the loaded code has at the same values.
    loaded: Vec<(Group, String)>,
    /// By the id of a given object and by name, the properties that have their declared defaults.
    defaults: Vec<(NodeId, String)>,
    objects: Option<ObjectUsage>,
    /// The static variables that are of untraced functions.
    untraced: Vec<String>,
    /// The outside calls that destructors make as the test lets its objects go.
    destructors: Vec<String>,
}

impl Usage {
    pub fn has_destructors(&self) -> bool {
        !self.destructors.is_empty()
    }
}

pub struct Names(IndexSet<Text>);

impl Names {
    pub fn keeps(&self, key: &Text) -> bool {
        self.0.contains(key) || key.has_root()
    }

    /// A static or a shadowed property goes by its last word.
    fn keeps_name(&self, name: &Text) -> bool {
        let last = name.as_str().rsplit(['$', '\\', ':']).next();
        self.keeps(name) || last.is_some_and(|last| self.0.contains(last))
    }

    pub fn add_keys(&mut self, value: &Value) {
        value.walk(&mut |it| {
            let map = it.as_map().or(it.as_node().map(|node| &node.members.properties));
            self.0.extend(map.into_iter().flat_map(|map| map.keys().cloned()));
        });
    }

    pub fn add_members(&mut self, node: &Node) {
        self.0.extend(node.members.properties.keys().cloned());
        node.children().for_each(|value| self.add_keys(value));
    }

    fn prune_node(&self, node: &mut Node) {
        if !matches!(node.head, Head::Object(_)) {
            return node.children_mut().for_each(|child| self.prune(child));
        }
        // A built-in container reads its entries unseen, so internals stay whole.
        node.members.properties.retain(|name, _| self.keeps_name(name));
        node.members.properties.values_mut().for_each(|value| self.prune(value));
    }

    pub fn prune_keys(&self, map: &mut Map) {
        // Its first entry keeps an array from being empty.
        let mut needs_witness = !map.keys().any(|key| self.keeps(key));
        map.retain(|key, _| self.keeps(key) || std::mem::take(&mut needs_witness));
    }

    pub fn prune(&self, value: &mut Value) {
        match value {
            Value::Node(node) => return self.prune_node(node),
            Value::Map(map) => self.prune_keys(map),
            _ => {}
        }
        value.children_mut().for_each(|child| self.prune(child));
    }
}

pub fn passed(given: &Given) -> impl Iterator<Item = &Value> {
    given.this.iter().chain(given.arguments.values()).chain(given.sends.iter().flatten())
}

fn results(outcome: &Outcome) -> impl Iterator<Item = &Value> {
    outcome.yields.iter().flatten().chain([outcome.output()]).chain(outcome.thrown())
}

/// The ids of the nodes that `values` lead to.
fn reach<'a>(flat: &'a Observation, values: impl Iterator<Item = &'a Value>) -> HashSet<NodeId> {
    let (mut reached, mut pending) = (HashSet::new(), Vec::from_iter(values));
    while let Some(value) = pending.pop() {
        pending.extend(value.children());
        if let Some(id) = value.target().filter(|id| reached.insert(*id)) {
            let tables = [&flat.given.objects, &flat.outcome.created];
            pending
                .extend(tables.into_iter().filter_map(|it| it.get(&id)).flat_map(Node::children));
            pending.extend(flat.outcome.changes.get(&id).into_iter().flat_map(Change::children));
        }
    }
    reached
}

/// New nodes are numbered anew in each run, so pointers all pass.
fn is_part(part: &Value, whole: &Value) -> bool {
    let whole = if let Value::Cursor(cursor) = whole { &cursor.array } else { whole };
    let has = |key: &Text, item: &Value| {
        let other = match whole {
            Value::List(items) => key.as_str().parse().ok().and_then(|at: usize| items.get(at)),
            _ => whole.as_map().and_then(|map| map.get(key)),
        };
        other.is_some_and(|other| is_part(item, other))
    };
    match (part, whole) {
        (Value::Pointer(_), _) | (_, Value::Unset) => true,
        (Value::List(items), Value::List(_) | Value::Map(_)) => {
            items.iter().enumerate().all(|(at, item)| has(&at.to_string().into(), item))
        }
        (Value::Map(map), Value::List(_) | Value::Map(_)) => {
            map.iter().all(|(key, item)| has(key, item))
        }
        _ => part == whole,
    }
}

/// Whether each of `parts` is part of what the first of `wholes` to have its key holds there.
fn are_parts<K: Eq + Hash>(
    parts: &Ordered<K, Value>,
    wholes: [Option<&Ordered<K, Value>>; 2],
) -> bool {
    parts.iter().all(|(key, part)| {
        wholes.iter().find_map(|it| (*it)?.get(key)).is_none_or(|whole| is_part(part, whole))
    })
}

pub fn drop_unreached(flat: &mut Observation) {
    let Observation { given, outcome, .. } = &*flat;
    let groups = given.state.groups().chain(outcome.state_changes.groups());
    let state = groups.filter(|(group, _)| group.is_of_program()).map(|(_, held)| held);
    let reached = reach(flat, passed(given).chain(results(outcome)).chain(state));
    let Observation { given, outcome, .. } = flat;
    given.objects.retain(|id, _| reached.contains(id));
    outcome.changes.retain(|id, _| reached.contains(id));
    outcome.created.retain(|id, _| reached.contains(id));
    outcome.released.retain(|id| reached.contains(id));
    // These point at nodes without needing them.
    for group in [Group::Handles, Group::ObjectIds] {
        if let Some(ties) = given.state.map_mut(group) {
            ties.retain(|_, it| it.target().is_none_or(|id| reached.contains(&id)));
        }
    }
}

impl Observation {
    pub(crate) fn retain_state(&mut self, keeps: impl Fn(Group, &Text, &Value) -> bool) {
        let groups = self.given.state.groups_mut().chain(self.outcome.state_changes.groups_mut());
        for (group, held) in groups.filter_map(|(group, it)| Some((group, it.as_map_mut()?))) {
            held.retain(|name, value| keeps(group, name, value));
        }
    }

    /// The names to keep, given those that it used.
    pub(crate) fn names(&self, used: &str) -> Names {
        let used = used.split_terminator(' ').filter_map(text::unescape).map(|it| Text::new(&it));
        let unseen = AMBIENT.into_iter().chain(OF_EXCEPTIONS).map(Text::from);
        let mut names = Names(used.chain(unseen).collect());
        // What the call passes on must stay whole too.
        results(&self.outcome).for_each(|value| names.add_keys(value));
        let passed_on = reach(self, results(&self.outcome));
        let created = passed_on.iter().filter_map(|id| self.outcome.created.get(id));
        created.for_each(|node| names.add_members(node));
        names
    }

    /// Its state but for what it did not use. What the arguments and `$this` lead to stays as it is.
    fn pruned(&self, used: &str) -> Self {
        let (names, mut slim) = (self.names(used), self.clone());
        slim.retain_state(|group, name, _| {
            let is_setting =
                group == Group::Settings && (self.is_request() || is_ambient(name.as_str()));
            !group.is_of_program() || is_setting || names.keeps_name(name)
        });
        let of_php = slim.given.state.map_mut(Group::Php);
        if let Some(Value::Map(settings)) = of_php.and_then(|it| it.get_mut(php::SETTINGS)) {
            settings.retain(|name, _| names.keeps(name));
        }
        for (group, held) in slim.given.state.groups_mut() {
            if group.is_of_program() && group != Group::Constants {
                held.children_mut().for_each(|value| names.prune(value));
            }
        }
        let whole = reach(self, passed(&self.given));
        let others = slim.given.objects.iter_mut().filter(|(id, _)| !whole.contains(id));
        others.for_each(|(_, node)| names.prune_node(node));
        slim
    }

    /// Without the properties that the code gives the same values by itself.
    pub fn without_defaults(mut self, usage: &Usage) -> Self {
        if usage.defaults.is_empty() {
            return self;
        }
        for (id, name) in &usage.defaults {
            let object = self.given.objects.get_mut(id);
            let Some((name, _)) =
                object.and_then(|it| it.members.properties.shift_remove_entry(name.as_str()))
            else {
                continue;
            };
            // To lack it would now mean that it has kept its default.
            if let Some(Change::Whole(after)) = self.outcome.changes.get_mut(id) {
                after.members.properties.entry(name).or_insert(Value::Unset);
            }
        }
        self.identified()
    }

    /// With a note that keeps its test from running where no fence would stop its destructors.
    pub fn with_destructors(mut self, usage: &Usage) -> Self {
        if usage.destructors.is_empty() {
            return self;
        }
        let calls = usage.destructors.iter().map(|it| it.as_str().into()).collect();
        self.given.state.replace(Group::Destructors, Value::List(calls));
        self.identified()
    }

    /// Leaves it to replay to say what the call changes.
    fn reopened(mut self) -> Self {
        self.outcome.changes.clear();
        let groups = self.outcome.state_changes.groups_mut();
        groups.flat_map(|(_, held)| held.children_mut()).for_each(|it| *it = Value::Unset);
        drop_unreached(&mut self);
        self.outcome.gaps = vec![Gap::Pruned];
        self.identified()
    }

    /// Whether the call had an untraced function make the object that it keeps in this static
    /// variable, on the way to a result of its own.
    fn only_sets_up(&self, variable: &Text, usage: &Usage) -> bool {
        let Outcome { state_changes, printed, .. } = &self.outcome;
        let after = state_changes.get(Group::StaticVariables, variable.as_str());
        usage.untraced.iter().any(|it| *variable == **it)
            && self.given.state.get(Group::StaticVariables, variable.as_str())
                == Some(&Value::Unset)
            && after
                .and_then(Value::target)
                .is_some_and(|id| self.outcome.created.contains_key(&id))
            && (!printed.is_empty() || results(&self.outcome).any(|it| !it.is_null()))
    }

    /// Forms of a call with less input, to be tried in turn.
    pub fn slimmer(&self, usage: &Usage) -> Vec<Self> {
        let lean = usage.objects.as_ref().and_then(|it| self.omitting(it, &usage.defaults));
        lean.iter().chain([self]).flat_map(|it| it.with_less_state(usage)).collect()
    }

    /// The first form, if it can be had, needs no extension for its state: it takes static
    /// variables for caches, and object ids for no matter.
    fn with_less_state(&self, usage: &Usage) -> Vec<Self> {
        let is_loaded = |group: Group, name: &Text| {
            let is_secret =
                || redact::Names::default().judge(&name.bytes()) >= Some(Secrecy::Likely);
            usage.loaded.iter().any(|it| it.0 == group && *name == *it.1)
                && self.outcome.state_changes.map(group).is_none_or(|it| !it.contains_key(name))
                // Each machine has its own secrets, so the fixture gives one a stand-in.
                && !(group == Group::Constants && is_secret())
        };
        let mut pruned =
            usage.names.as_ref().map_or_else(|| self.clone(), |names| self.pruned(names));
        let mut plain = pruned.clone();
        let keys_by_hash = self.to_json().contains(END_OF_OBJECT_HASH);
        plain.retain_state(|group, name, _| match group {
            Group::StaticVariables => false,
            Group::ObjectIds => keys_by_hash,
            _ => !is_loaded(group, name),
        });
        // Another test may load the file that defines a constant.
        pruned.retain_state(|group, name, value| match group {
            Group::StaticVariables => !self.only_sets_up(name, usage),
            Group::Constants if *value == Value::Unset => true,
            _ => !is_loaded(group, name),
        });
        let plain = (!plain.is_beyond_php()).then(|| plain.identified());
        let mut forms: Vec<Self> = plain.into_iter().chain([pruned.identified()]).collect();
        forms.dedup_by(|second, first| second.id == first.id);
        forms.into_iter().take_while(|form| form.id != self.id).map(Self::reopened).collect()
    }

    /// Whether the changes that a slimmer form made are among this observation's.
    pub fn has_changes_of(&self, slim: &Outcome) -> bool {
        let fits_state = |(group, held): (Group, &Value)| {
            let wholes = [&self.outcome.state_changes, &self.given.state].map(|it| it.map(group));
            held.as_map().is_none_or(|held: &Map| are_parts(held, wholes))
        };
        let fits_node = |(id, change): (&NodeId, &Change)| {
            let (own, given) = (self.outcome.changes.get(id), self.given.objects.get(id));
            if let Change::Whole(Node { head: Head::Reference(part), .. }) = change {
                let whole = own.map_or_else(|| given?.children().next(), |it| it.children().next());
                return whole.is_none_or(|whole| is_part(part, whole));
            }
            let wholes = [own.map(Change::members), given.map(|it| &it.members)];
            are_parts(&change.members().internals, wholes.map(|it| Some(&it?.internals)))
                && are_parts(&change.members().properties, wholes.map(|it| Some(&it?.properties)))
        };
        slim.state_changes.groups().all(fits_state) && slim.changes.iter().all(fits_node)
    }

    /// A command line's input but for what it did not use. A web request stays whole, so that code
    /// which comes to read more of it gets what was recorded.
    pub fn slimmer_request(&self, used: &str) -> Option<Self> {
        if !self.is_request() || (self.is_web_request() && self.given.state.has(Group::Php)) {
            return None;
        }
        let mut pruned = self.pruned(&format!("{used}{OF_REQUESTS}"));
        drop_unreached(&mut pruned);
        Some(pruned.identified()).filter(|pruned| pruned.id != self.id)
    }
}
