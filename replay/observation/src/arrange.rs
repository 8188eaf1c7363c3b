//! Moves nodes between their table and the place where they are first used.

use crate::{Change, Content, Field, Given, NodeId, Observation, Outcome, Table, Value};
use std::collections::HashMap;
use std::mem::take;

/// Objects lie this deep within one another at most. The rest stay in a table.
const NESTING: usize = 3;

struct Nester<'a> {
    /// The nodes that have no place yet.
    waiting: HashMap<NodeId, crate::Node>,
    mentions: &'a HashMap<NodeId, usize>,
}

impl Nester<'_> {
    /// Puts a node in the place of the pointer to it.
    fn claim(&mut self, value: &mut Value) {
        if let Some((id, mut node)) = value.target().and_then(|id| self.waiting.remove_entry(&id)) {
            node.id = (self.mentions[&id] > 1).then_some(id);
            *value = node.into();
        }
    }

    fn fill(&mut self, value: &mut Value, nesting: usize) {
        if nesting < NESTING {
            self.claim(value);
        }
        let nesting = nesting + usize::from(value.as_node().is_some());
        value.children_mut().for_each(|child| self.fill(child, nesting));
    }

    fn fill_content(&mut self, content: Content) {
        let Content::Changes(changes) = content else {
            return content.values().for_each(|value| self.fill(value, 0));
        };
        for change in changes.values_mut() {
            let nesting = usize::from(matches!(change, Change::Whole(_)));
            change.children_mut().for_each(|value| self.fill(value, nesting));
        }
    }
}

/// Moves the nodes of `table` into the fields that `homes` visits. Returns those that lie too deep.
fn settle(
    table: Table,
    mentions: &HashMap<NodeId, usize>,
    mut homes: impl FnMut(&mut dyn FnMut(Field, Content)),
) -> Table {
    let ids = Vec::from_iter(table.keys().copied());
    let mut nester = Nester { waiting: table.into_iter().collect(), mentions };
    // The receiver, the arguments and the result come before whatever else mentions them.
    homes(&mut |field, content| {
        if matches!(field, Field::This | Field::Input | Field::Output | Field::Thrown) {
            content.values().for_each(|value| nester.claim(value));
        }
    });
    homes(&mut |_, content| nester.fill_content(content));
    let mut rest = Table::default();
    for id in ids {
        if let Some(mut node) = nester.waiting.remove(&id) {
            node.children_mut().for_each(|value| nester.fill(value, 1));
            rest.insert(id, node);
        }
    }
    rest
}

pub fn nest(given: &mut Given, outcome: &mut Outcome) {
    let mut mentions = HashMap::new();
    let mut count = |id: NodeId| *mentions.entry(id).or_default() += 1;
    outcome.changes.keys().chain(&outcome.released).copied().for_each(&mut count);
    let mut count_within = |_: Field, content: Content| {
        content.each_value(&mut |value| value.target().into_iter().for_each(&mut count));
    };
    given.visit(&mut count_within);
    outcome.visit(&mut count_within);
    nest_by(given, outcome, &mentions);
}

/// A node keeps its id if `mentions` has more than one of it.
pub fn nest_by(given: &mut Given, outcome: &mut Outcome, mentions: &HashMap<NodeId, usize>) {
    given.objects = settle(take(&mut given.objects), mentions, |it| given.visit(it));
    outcome.created = settle(take(&mut outcome.created), mentions, |it| outcome.visit(it));
}

/// Moves the nodes that `value` is and holds to `table`, innermost first, and leaves pointers.
fn lift(value: &mut Value, table: &mut Table, last_id: &mut NodeId) {
    value.children_mut().for_each(|child| lift(child, table, last_id));
    if let Value::Node(node) = value {
        let id = node.id.take().unwrap_or_else(|| {
            *last_id += 1;
            *last_id
        });
        if let Value::Node(node) = std::mem::replace(value, Value::Pointer(id)) {
            table.insert(id, *node);
        }
    }
}

impl Observation {
    /// Laid out for people, with objects where they are first used.
    pub fn arranged(mut self) -> Self {
        nest(&mut self.given, &mut self.outcome);
        self
    }

    /// With every given object in the table, so that a new outcome can point at any of them.
    pub fn flattened(&self) -> Self {
        let mut flat = self.clone();
        let in_tables = self.given.objects.keys().chain(self.outcome.created.keys());
        let mut last_id = in_tables.copied().fold(0, NodeId::max);
        flat.visit(&mut |_, content| {
            content.each_value(&mut |it| last_id = last_id.max(it.node_id().unwrap_or(0)));
        });
        let mut table = Table::default();
        for (id, mut node) in take(&mut flat.given.objects) {
            node.children_mut().for_each(|child| lift(child, &mut table, &mut last_id));
            table.insert(id, node);
        }
        flat.given.visit(&mut |_, content| {
            content.values().for_each(|value| lift(value, &mut table, &mut last_id));
        });
        flat.given.objects = table;
        flat
    }
}
