//! The one walk over all the texts of a call.

use super::{Call, Effect, Ending, Given, Key, Node, Outcome, Text, Value};

impl Call {
    /// Visits each text of what was given and of the outcome: values, keys, names, labels,
    /// messages and printed output. The description of the function is left alone.
    pub fn visit_texts(&mut self, visit: &mut impl FnMut(&mut Text)) {
        self.given.visit_texts(visit);
        self.outcome.visit_texts(visit);
    }
}

impl Given {
    pub fn visit_texts(&mut self, visit: &mut impl FnMut(&mut Text)) {
        // Without `..`, so that a new field cannot be forgotten here.
        let Self { this, class, via_parent: _, strict: _, arguments, sends, state, nodes } = self;
        this.iter_mut().chain(sends).for_each(|value| value.visit_texts(visit));
        class.iter_mut().for_each(&mut *visit);
        for argument in arguments {
            visit(&mut argument.name);
            argument.value.visit_texts(visit);
        }
        for (root, value) in state {
            root.name_mut().map(&mut *visit);
            value.visit_texts(visit);
        }
        nodes.iter_mut().for_each(|node| node.visit_texts(visit));
    }
}

impl Outcome {
    pub fn visit_texts(&mut self, visit: &mut impl FnMut(&mut Text)) {
        let Self { ending, yields, effects, nodes, released: _, gaps: _ } = self;
        match ending {
            Ending::Return(value) | Ending::Throw(value) => value.visit_texts(visit),
            Ending::Fatal(message) => visit(message),
            Ending::Suspended | Ending::Exit(_) => {}
        }
        for (key, value) in yields {
            key.visit_texts(visit);
            value.visit_texts(visit);
        }
        for effect in effects {
            match effect {
                Effect::Printed(text) | Effect::Warning { message: text, .. } => visit(text),
                Effect::Changed(root, value) => {
                    root.name_mut().map(&mut *visit);
                    value.visit_texts(visit);
                }
                Effect::Exchange(exchange) => {
                    visit(&mut exchange.name);
                    exchange.given.visit_texts(visit);
                    exchange.outcome.visit_texts(visit);
                }
                Effect::Response { headers, .. } => headers.iter_mut().for_each(&mut *visit),
            }
        }
        nodes.iter_mut().for_each(|node| node.visit_texts(visit));
    }
}

impl Node {
    fn visit_texts(&mut self, visit: &mut impl FnMut(&mut Text)) {
        visit(&mut self.label);
        self.state.iter_mut().for_each(|(_, value)| value.visit_texts(visit));
        for (name, value) in &mut self.properties {
            visit(name);
            value.visit_texts(visit);
        }
    }
}

impl Value {
    fn visit_texts(&mut self, visit: &mut impl FnMut(&mut Text)) {
        match self {
            Self::Text(text) | Self::Enum(text) => visit(text),
            Self::Array(array) => {
                for key in &mut array.keys {
                    if let Key::Text(text) = key {
                        visit(text);
                    }
                }
                array.values.iter_mut().for_each(|value| value.visit_texts(visit));
            }
            Self::Null | Self::Bool(_) | Self::Int(_) | Self::Float(_) => {}
            Self::Node(_) | Self::Unset => {}
        }
    }
}
