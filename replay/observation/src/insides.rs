//! Finds the nodes that hold what only the extension can describe, such as a memory stream's contents.

use crate::{Change, Given, Head, Internal, Members, Node, Observation, Outcome, Value};

fn any_within(value: &Value, holds: &dyn Fn(&Node) -> bool) -> bool {
    value.as_node().is_some_and(holds) || value.children().any(|it| any_within(it, holds))
}

fn any_node(given: &Given, outcome: &Outcome, holds: &dyn Fn(&Node) -> bool) -> bool {
    let whole = outcome.changes.values().filter_map(|change| match change {
        Change::Whole(node) => Some(node),
        Change::Members(_) => None,
    });
    let tabled = || given.objects.values().chain(outcome.created.values());
    let state = given.state.groups().chain(outcome.state_changes.groups()).map(|it| it.1);
    let passed = given.this.iter().chain(given.arguments.values());
    let results = outcome.yields.iter().flatten().chain([outcome.output()]).chain(outcome.thrown());
    let mut values = (passed.chain(given.sends.iter().flatten()).chain(state).chain(results))
        .chain(tabled().flat_map(Node::children))
        .chain(outcome.changes.values().flat_map(Change::children));
    tabled().chain(whole).any(holds) || values.any(|it| any_within(it, holds))
}

fn has(Members { internals, .. }: &Members, is_wanted: fn(&Internal) -> bool) -> bool {
    internals.keys().any(is_wanted)
}

impl Observation {
    fn has_node(&self, holds: &dyn Fn(&Node) -> bool) -> bool {
        any_node(&self.given, &self.outcome, holds)
            || self.steps.iter().any(|it| any_node(&it.given, &it.outcome, holds))
    }

    pub fn has_insides(&self) -> bool {
        self.has_node(&|node| match node.head {
            Head::Opaque(_) => has(&node.members, Internal::is_inside),
            _ => has(&node.members, Internal::is_statics),
        })
    }

    pub fn has_lazy_object(&self) -> bool {
        self.has_node(&|node| has(&node.members, Internal::is_of_lazy))
    }

    /// Those hold an HMAC's key and the last bytes that were hashed, in pieces that no rule can find.
    pub fn has_workings_of_hash(&self) -> bool {
        let holds = |node: &Node| has(&node.members, Internal::is_workings);
        self.has_node(&holds) || self.exchanges().any(|it| any_node(&it.given, &it.outcome, &holds))
    }
}
