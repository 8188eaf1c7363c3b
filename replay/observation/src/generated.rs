//! Puts stand-ins in the place of objects whose classes replay cannot load, such as a compiled container.

use crate::prune::drop_unreached;
use crate::{Group, Head, Node, Observation, Text, Value};
use asis_tracer::model::{self, Call, Effect, Root};
use std::collections::BTreeMap;

/// By class, its parents from the nearest on and then its interfaces.
#[derive(Default)]
pub struct Lineages(BTreeMap<String, Vec<Value>>);

fn items(list: &model::Value) -> &[model::Value] {
    if let model::Value::Array(array) = list { &array.values } else { &[] }
}

impl Lineages {
    /// Of the classes that may be generated, among those that a call was given or got from a collaborator.
    pub fn of(call: &Call) -> Self {
        let given = call.given.state.iter().map(|(root, held)| (root, held));
        let effects = call.outcome.tape().flat_map(|it| &it.outcome.effects);
        let answered = effects.filter_map(|effect| match effect {
            Effect::Changed(root, held) => Some((root, held)),
            _ => None,
        });
        let lists = given.chain(answered).filter(|(root, _)| **root == Root::Types);
        let lineages = lists.flat_map(|(_, all)| items(all)).filter_map(|lineage| {
            let mut names = items(lineage).iter().filter_map(|name| match name {
                model::Value::Text(name) => Some(Text::new(name)),
                _ => None,
            });
            Some((names.next()?.plain()?.to_owned(), names.map(Value::from).collect()))
        });
        Self(lineages.collect())
    }

    pub fn classes(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }

    pub fn retain(&mut self, keeps: impl Fn(&str) -> bool) {
        self.0.retain(|class, _| keeps(class));
    }
}

impl Observation {
    /// This flat observation with a stand-in for each object of those classes, if it has any.
    /// A class whose source it holds needs none.
    pub fn standing_in(&self, gone: &Lineages) -> Option<Self> {
        let types_of = |class: &Text| {
            let has_source = self.given.state.get(Group::Classes, class.as_str()).is_some();
            gone.0.get(class.as_str()).filter(|_| !has_source)
        };
        let is_gone = |node: &Node| node.class().and_then(types_of).is_some();
        let doubled = self.given.state.map(Group::Doubles).into_iter().flat_map(|it| it.keys());
        let mut classes = Vec::from_iter(doubled.filter(|it| types_of(it).is_some()).cloned());
        if classes.is_empty() && !self.given.objects.values().any(is_gone) {
            return None;
        }
        let mut form = self.clone();
        for (id, node) in form.given.objects.iter_mut().filter(|(_, it)| is_gone(it)) {
            *node = Node::new(Head::Opaque(node.class()?.clone()));
            form.outcome.changes.shift_remove(id);
        }
        // Only a class's own code has used its statics, and none of that runs.
        form.retain_state(|group, name, _| {
            let is_static = matches!(group, Group::StaticProperties | Group::StaticVariables);
            let owner = name.as_str().split_once("::").filter(|_| is_static);
            owner.is_none_or(|(class, _)| types_of(&class.into()).is_none())
        });
        drop_unreached(&mut form);
        let held = form.given.objects.values().filter(|it| is_gone(it));
        classes.extend(held.filter_map(Node::class).cloned());
        for class in classes {
            form.given.state.map_mut(Group::Doubles).map(|it| it.shift_remove(&class));
            let types = Value::List(types_of(&class)?.clone());
            form.given.state.set(Group::Generated, class, types);
        }
        Some(form.identified())
    }
}
