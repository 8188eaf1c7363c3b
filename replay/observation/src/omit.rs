//! Cuts the objects that a call is given down to the properties that it used.
//!
//! Each object lists what it omits, so that replay notices code that comes to use it.

use crate::prune::{Names, drop_unreached, passed};
use crate::{Given, Head, Internal, Node, NodeId, Observation, Table, Text, Value};
use serde::Deserialize;
use std::collections::{BTreeMap, HashSet, VecDeque};

/// Omitting makes a test need the extension, and red for an edit that reads one more property.
/// That is not worth fewer bytes than this.
const LEAST_SAVING: usize = 1_000;
/// So many bytes of unused properties are kept all the same, the nearest and smallest first.
const SPARE_BYTES: usize = 400;
/// An array with more keys than this is an index, such as a container's, and not a record.
const RECORD_KEYS: usize = 64;
/// The same for an array in which untraced code keeps objects.
const RECORD_KEYS_IF_SERVICES: usize = 16;
/// About what a key, a number or a tag takes in JSON.
const WORD_BYTES: usize = 8;

/// What replay saw of the objects that a call is given.
#[derive(Default, Deserialize)]
pub struct ObjectUsage {
    /// Keys and names, percent-escaped and each ended by a space.
    names: String,
    /// Those that extend a built-in class, which reads their properties unseen.
    whole: HashSet<NodeId>,
    /// Those that have properties which untraced code declares.
    untraced: HashSet<NodeId>,
}

/// About the bytes of `values` and of the nodes that they add to `known`, up to just past `limit`.
fn weight<'a>(
    values: impl Iterator<Item = &'a Value>,
    objects: &'a Table,
    known: &HashSet<NodeId>,
    limit: usize,
) -> usize {
    let (mut bytes, mut met, mut pending) = (0, HashSet::new(), Vec::from_iter(values));
    let length = |text: &Text| text.as_str().len();
    while let Some(value) = pending.pop().filter(|_| bytes <= limit) {
        bytes += WORD_BYTES + value.as_text().map_or(0, length);
        bytes += value.as_map().map_or(0, |map| map.keys().map(length).sum());
        pending.extend(value.children());
        let id = value.target().filter(|id| !known.contains(id) && met.insert(*id));
        if let Some(node) = id.and_then(|id| objects.get(&id)) {
            bytes += node.members.properties.keys().chain(node.label()).map(length).sum::<usize>();
            pending.extend(node.children());
        }
    }
    bytes
}

fn targets(value: &Value) -> Vec<NodeId> {
    let mut ids = Vec::new();
    value.walk(&mut |it| ids.extend(it.target()));
    ids
}

/// Nothing can notice a look at a missing key, so only an index loses any.
fn thin_index(value: &mut Value, names: &Names, is_untraced: bool) {
    let Value::Map(map) = value else { return };
    if map.keys().all(|key| names.keeps(key)) {
        return;
    }
    let holds_objects = map.values().any(|it| !targets(it).is_empty());
    if is_untraced {
        // A tree of settings has few keys at each level.
        let mut keys = 0;
        value.walk(&mut |it| keys += it.as_map().map_or(0, |it| it.len()));
        if keys > if holds_objects { RECORD_KEYS_IF_SERVICES } else { RECORD_KEYS } {
            names.prune(value);
        }
    } else if holds_objects && map.len() > RECORD_KEYS {
        names.prune_keys(map);
    }
}

/// One that the list of omissions can spell, and tell from any other.
fn is_listable(name: &Text) -> bool {
    name.plain().is_some_and(|it| !it.is_empty() && !it.contains([' ', ':', '\0']))
}

impl Given {
    pub fn has_omissions(&self) -> bool {
        let omits = |node: &Node| node.members.internals.contains_key(&Internal::omitted());
        let mut found = self.objects.values().any(omits);
        let tabled = self.objects.values().flat_map(Node::children);
        for value in passed(self).chain(self.state.groups().map(|it| it.1)).chain(tabled) {
            value.walk(&mut |it| found |= it.as_node().is_some_and(omits));
        }
        found
    }
}

impl Observation {
    /// The names that it used, and those in what it hands to the outside, which is compared whole.
    fn names_needed(&self, usage: &ObjectUsage) -> Names {
        let mut names = self.names(&usage.names);
        for Given { arguments, objects, .. } in self.exchanges().map(|it| &it.given) {
            arguments.values().for_each(|value| names.add_keys(value));
            objects.values().for_each(|node| names.add_members(node));
        }
        names
    }

    /// This flat observation without what it did not use of `$this` and its arguments, if that is
    /// much. The `defaults` are left to the code, so they need no omitting.
    pub(crate) fn omitting(
        &self,
        usage: &ObjectUsage,
        defaults: &[(NodeId, String)],
    ) -> Option<Self> {
        let bytes =
            |it: &Self, limit| weight(passed(&it.given), &it.given.objects, &HashSet::new(), limit);
        if bytes(self, LEAST_SAVING) <= LEAST_SAVING {
            return None;
        }
        let (names, mut lean) = (self.names_needed(usage), self.clone());
        let defaults: HashSet<_> = defaults.iter().map(|(id, it)| (*id, it.as_str())).collect();

        // A lazy proxy reads its real object past the handlers that notice an omission.
        let internals = self.given.objects.values().flat_map(|it| it.members.internals.iter());
        let behind_proxies =
            internals.filter(|it| it.0.is_of_lazy()).filter_map(|it| it.1.target());
        let whole: HashSet<_> = behind_proxies.chain(usage.whole.iter().copied()).collect();

        let (mut reached, mut unused) = (HashSet::new(), Vec::new());
        let mut pending: VecDeque<_> =
            passed(&self.given).flat_map(targets).map(|id| (id, 0)).collect();
        while let Some((id, depth)) = pending.pop_front() {
            let Some(node) = lean.given.objects.get_mut(&id).filter(|_| reached.insert(id)) else {
                continue;
            };
            let mut follow = |value: &Value| {
                pending.extend(targets(value).into_iter().map(|it| (it, depth + 1)))
            };
            let is_plain =
                matches!(node.head, Head::Object(_)) && node.members.internals.is_empty();
            if !is_plain || whole.contains(&id) {
                node.children().for_each(follow);
                continue;
            }
            for (name, value) in node.members.properties.iter_mut() {
                if defaults.contains(&(id, name.as_str())) {
                    continue;
                }
                if names.keeps(name) || !is_listable(name) || *value == Value::Unset {
                    thin_index(value, &names, usage.untraced.contains(&id));
                    follow(value);
                } else {
                    unused.push((depth, id, name.clone()));
                }
            }
        }

        let objects = &self.given.objects;
        let weigh = |(depth, id, name): (usize, NodeId, Text)| {
            let value = &objects[&id].members.properties[&name];
            (depth, weight([value].into_iter(), objects, &reached, SPARE_BYTES), id, name)
        };
        let mut unused = Vec::from_iter(unused.into_iter().map(weigh));
        unused.sort_by_key(|(depth, bytes, ..)| (*depth, *bytes));
        let (mut spare, mut omitted) = (SPARE_BYTES, BTreeMap::<_, HashSet<_>>::new());
        for (_, bytes, id, name) in unused {
            match spare.checked_sub(bytes) {
                Some(left) => spare = left,
                None => _ = omitted.entry(id).or_default().insert(name),
            }
        }
        for (id, gone) in omitted {
            let members = &mut lean.given.objects[&id].members;
            let listed = members.properties.keys().filter(|it| gone.contains(*it));
            let listed = Vec::from_iter(listed.map(Text::as_str)).join(" ");
            members.internals.insert(Internal::omitted(), listed.as_str().into());
            members.properties.retain(|name, _| !gone.contains(name));
        }
        drop_unreached(&mut lean);
        let worthwhile = bytes(&lean, usize::MAX) + LEAST_SAVING;
        (bytes(self, worthwhile) > worthwhile).then_some(lean)
    }
}
