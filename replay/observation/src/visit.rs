//! The one walk over the contents of a call. It takes each struct apart by name, so a new field
//! does not compile until it has its place here.

use crate::{Change, Changes, Ending, Field, Given, Map, Node, NodeId, Observation, Outcome};
use crate::{Response, State, Table, Text, Value};

/// What a field holds. One that is a list is met once for each item.
pub enum Content<'a> {
    Value(&'a mut Value),
    Arguments(&'a mut Map),
    State(&'a mut State),
    Nodes(&'a mut Table),
    Changes(&'a mut Changes),
    /// Output, a message or a header.
    Text(&'a mut Text),
    Class(&'a mut Text),
}

type Visit<'a> = dyn FnMut(Field, Content) + 'a;

impl Given {
    /// In the order in which the fields are written.
    pub fn visit(&mut self, visit: &mut Visit) {
        let Self { class, this, arguments, sends, state, objects, via_parent, strict_types, named } =
            self;
        // These hold no value.
        let _ = (via_parent, strict_types, named);
        class.iter_mut().for_each(|it| visit(Field::Class, Content::Class(it)));
        this.iter_mut().for_each(|it| visit(Field::This, Content::Value(it)));
        visit(Field::Input, Content::Arguments(arguments));
        sends.iter_mut().flatten().for_each(|it| visit(Field::Sends, Content::Value(it)));
        visit(Field::State, Content::State(state));
        visit(Field::Objects, Content::Nodes(objects));
    }
}

impl Outcome {
    /// In the order in which the fields are written.
    pub fn visit(&mut self, visit: &mut Visit) {
        let Self {
            yields,
            ending,
            changes,
            state_changes,
            created,
            response,
            printed,
            warnings,
            released: _,
            gaps: _,
        } = self;
        yields.iter_mut().flatten().for_each(|it| visit(Field::Yields, Content::Value(it)));
        match ending {
            Ending::Return(output) => visit(Field::Output, Content::Value(output)),
            Ending::Throw { class, thrown } => {
                class.iter_mut().for_each(|it| visit(Field::Exception, Content::Class(it)));
                visit(Field::Thrown, Content::Value(thrown));
            }
            Ending::Fatal(message) => visit(Field::Fatal, Content::Text(message)),
            Ending::Exit(_) | Ending::Suspended => {}
        }
        visit(Field::Changes, Content::Changes(changes));
        visit(Field::StateChanges, Content::State(state_changes));
        visit(Field::Created, Content::Nodes(created));
        if let Some(Response { status: _, headers }) = response {
            headers.iter_mut().for_each(|it| visit(Field::Response, Content::Text(it)));
        }
        if !printed.is_empty() {
            visit(Field::Printed, Content::Text(printed));
        }
        warnings.iter_mut().for_each(|it| visit(Field::Warnings, Content::Text(it)));
    }
}

impl Observation {
    /// What it was given, its steps and then its outcome. The tape is left out, as its nodes have other ids.
    pub fn visit(&mut self, visit: &mut Visit) {
        self.given.visit(visit);
        self.steps.iter_mut().for_each(|step| step.visit(visit));
        self.outcome.visit(visit);
    }
}

impl<'a> Content<'a> {
    /// The outermost values. Those of a table are the ones directly within its nodes.
    pub fn values(self) -> Box<dyn Iterator<Item = &'a mut Value> + 'a> {
        match self {
            Self::Value(value) => Box::new([value].into_iter()),
            Self::Arguments(arguments) => Box::new(arguments.values_mut()),
            Self::State(state) => Box::new(state.groups_mut().map(|(_, held)| held)),
            Self::Nodes(table) => Box::new(table.values_mut().flat_map(Node::children_mut)),
            Self::Changes(changes) => Box::new(changes.values_mut().flat_map(Change::children_mut)),
            Self::Text(_) | Self::Class(_) => Box::new(std::iter::empty()),
        }
    }

    /// Every value, however deep.
    pub fn each_value(self, visit: &mut impl FnMut(&mut Value)) {
        self.values().for_each(|value| value.walk_mut(visit));
    }

    /// Every node, with its id if it has one.
    pub fn each_node(mut self, visit: &mut impl FnMut(Option<NodeId>, &mut Node)) {
        match &mut self {
            Self::Nodes(table) => table.iter_mut().for_each(|(id, it)| visit(Some(*id), it)),
            Self::Changes(changes) => {
                for (id, change) in changes.iter_mut() {
                    if let Change::Whole(node) = change {
                        visit(Some(*id), node);
                    }
                }
            }
            _ => {}
        }
        self.each_value(&mut |value| {
            if let Value::Node(node) = value {
                visit(node.id, node);
            }
        });
    }
}
