//! Reduces what a call left behind to what it changed.

use crate::{Change, Ending, Field, Given, Group, Members, Node, Ordered, Outcome, Value};
use std::hash::Hash;

/// Removes what only serves to rebuild an array, which no test compares.
fn strip_cursors(value: &mut Value, keeps_position: bool) {
    value.walk_mut(&mut |value| {
        if let Value::Cursor(cursor) = value {
            cursor.next_index = None;
            if !keeps_position || cursor.position.is_none() {
                *value = std::mem::take(&mut cursor.array);
            }
        }
    });
}

/// The entries of `after` that differ, unless one of `before` is gone or has moved.
fn differing<K: Clone + Eq + Hash>(
    before: &Ordered<K, Value>,
    after: &Ordered<K, Value>,
) -> Option<Ordered<K, Value>> {
    let mut later_keys = after.keys();
    let keeps_keys = before.keys().all(|key| later_keys.any(|later| later == key));
    let new = after.iter().filter(|(key, value)| before.get(*key) != Some(value));
    keeps_keys.then(|| new.map(|(key, value)| (key.clone(), value.clone())).collect())
}

fn change(before: &Node, after: &Node, keeps_position: bool) -> Option<Change> {
    let (mut before, mut after) = (before.clone(), after.clone());
    let values = before.children_mut().chain(after.children_mut());
    values.for_each(|value| strip_cursors(value, keeps_position));
    let internals = differing(&before.members.internals, &after.members.internals);
    let properties = differing(&before.members.properties, &after.members.properties);
    match internals.zip(properties).filter(|_| before.head == after.head) {
        Some((internals, properties)) => {
            Some(Members { internals, properties }).filter(|it| !it.is_empty()).map(Change::Members)
        }
        None => Some(Change::Whole(after)),
    }
}

fn reduce_state(given: &Given, outcome: &mut Outcome) {
    let groups = outcome.state_changes.groups_mut();
    for (group, held) in groups.filter(|(group, _)| *group != Group::Settings) {
        strip_cursors(held, false);
        let Some(held) = held.as_map_mut() else { continue };
        held.retain(|name, after| {
            let before = given.state.map(group).and_then(|it| it.get(name));
            let mut before = before.cloned().unwrap_or(Value::Unset);
            strip_cursors(&mut before, false);
            // `global $x` makes it null.
            let is_declared = group == Group::Globals && after.is_null() && before == Value::Unset;
            before != *after && !is_declared
        });
    }
}

/// For a flat outcome, whose changes are whole nodes. An array's pointer counts as a change only
/// for a call that does nothing else, such as an iterator's `next()`.
pub fn reduce(given: &Given, outcome: &mut Outcome) {
    outcome.visit(&mut |field, content| {
        if !matches!(field, Field::Changes | Field::StateChanges) {
            content.values().for_each(|value| strip_cursors(value, false));
        }
    });
    reduce_state(given, outcome);
    let reduce = |keeps_position| {
        let changed = outcome.changes.iter().filter_map(|(id, after)| match after {
            Change::Whole(it) => Some((*id, change(given.objects.get(id)?, it, keeps_position)?)),
            Change::Members(_) => Some((*id, after.clone())),
        });
        Ordered::from_iter(changed)
    };
    let mut changes = reduce(false);
    if changes.is_empty() && outcome.ending == Ending::Return(Value::Null) {
        changes = reduce(true);
    }
    // Ids are digests, so the order must stay the one in which these have always been written.
    changes.sort_by_cached_key(|id, _| id.to_string());
    outcome.changes = changes;
}
