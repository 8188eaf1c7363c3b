//! Visits the values of a call, each with the name that may make it a secret. The names of
//! classes, functions and parameters are never visited.

use super::naming::{Name, Named, Naming, mentions, stronger};
use crate::model::{Array, Call, Effect, Ending, Given, Key, Node, NodeId, NodeKind, Outcome};
use crate::model::{Function, Text, Value};
use asis_shim::secrecy::Secrecy;
use std::collections::HashMap;
use std::rc::Rc;

pub trait Visitor {
    fn text(&mut self, text: &mut Text, named: Option<&Named>);
    /// An `Int` or a `Float`.
    fn number(&mut self, number: &mut Value, named: Option<&Named>);
    /// Comes after its entries.
    fn array(&mut self, array: &mut Array);
}

const SETTERS: &[&str] =
    &["set", "define", "put", "store", "save", "bind", "with", "header", "option", "config"];
const GETTERS: &[&str] = &["get", "generate", "env", "config"];

pub struct Walk<'a> {
    names: &'a Naming,
    /// The names under which nodes were mentioned.
    nodes: HashMap<NodeId, Rc<Named>>,
    result: Name,
}

impl<'a> Walk<'a> {
    pub fn new(names: &'a Naming) -> Self {
        Self { names, nodes: HashMap::new(), result: None }
    }

    pub fn given(&mut self, call: &mut Call, visitor: &mut impl Visitor) {
        // Without `..`, so that a new field cannot be forgotten here.
        let Given { this, class: _, via_parent: _, strict: _, arguments, sends, state, nodes } =
            &mut call.given;
        let function = &call.function;
        let own_name =
            function.name.rsplit(|byte| b":\\".contains(byte)).next().unwrap_or_default();
        let (sets, gets) = (mentions(own_name, SETTERS), mentions(own_name, GETTERS));
        self.result = self.names.suggested("result of", own_name, gets);
        let mut announced = None;
        for argument in arguments {
            let named = stronger(self.parameter(function, &argument.name), announced.take());
            if let (Value::Text(text), false) = (&argument.value, is_strong(&named)) {
                announced = self.names.suggested("value for", text, sets);
                self.result =
                    stronger(self.result.take(), self.names.suggested("value for", text, gets));
            }
            self.value(&mut argument.value, &named, visitor);
        }
        let others = this.iter_mut().chain(sends).chain(state.iter_mut().map(|(_, value)| value));
        others.for_each(|value| self.value(value, &None, visitor));
        nodes.iter_mut().for_each(|node| self.node(node, visitor));
    }

    pub fn outcome(&mut self, outcome: &mut Outcome, visitor: &mut impl Visitor) {
        let Outcome { ending, yields, effects, nodes, released: _, gaps: _ } = outcome;
        let result = self.result.take();
        match ending {
            Ending::Return(value) => self.value(value, &result, visitor),
            Ending::Throw(value) => self.value(value, &None, visitor),
            Ending::Fatal(message) => visitor.text(message, None),
            Ending::Suspended | Ending::Exit(_) => {}
        }
        for (key, value) in yields {
            let named = if let Value::Text(key) = key {
                self.names.within(&None, "key", key)
            } else {
                None
            };
            self.value(key, &None, visitor);
            self.value(value, &named, visitor);
        }
        for Effect::Printed(text) | Effect::Warning { message: text, .. } in effects {
            visitor.text(text, None);
        }
        nodes.iter_mut().for_each(|node| self.node(node, visitor));
    }

    fn parameter(&self, function: &Function, argument: &[u8]) -> Name {
        let mut parameters = function.parameters.iter();
        let parameter = parameters.find(|it| it.name == argument || it.is_variadic)?;
        let secrecy = match parameter.is_sensitive {
            true => Some(Secrecy::Marked),
            false => self.names.judge(&parameter.name).max(self.names.judge(argument)),
        };
        Some(Rc::new(Named {
            holder: "parameter",
            name: parameter.name.clone(),
            secrecy: secrecy?,
        }))
    }

    fn node(&mut self, node: &mut Node, visitor: &mut impl Visitor) {
        let is_reference = node.kind == NodeKind::Reference;
        let outer =
            self.nodes.get(&node.id).filter(|it| is_reference || it.secrecy >= Secrecy::Sure);
        let outer = outer.cloned();
        for (name, value) in &mut node.state {
            // The rest of a built-in's state, such as a date's zone, must stay well-formed.
            let holds_data = is_reference || name == "value" || matches!(value, Value::Array(_));
            self.value(value, if holds_data { &outer } else { &None }, visitor);
        }
        let holder = if node.kind == NodeKind::Closure { "variable" } else { "property" };
        for (name, value) in &mut node.properties {
            let own_name = name.rsplit(|&byte| byte == b':').next().unwrap_or_default();
            // A secret object's collaborators are not secret for that.
            let outer = if matches!(value, Value::Node(_)) { &None } else { &outer };
            self.value(value, &self.names.within(outer, holder, own_name), visitor);
            let is_declarable =
                name.iter().all(|it| it.is_ascii_alphanumeric() || b"_:\\".contains(it));
            if node.label == b"stdClass" || !is_declarable {
                visitor.text(name, None);
            }
        }
    }

    fn value(&mut self, value: &mut Value, named: &Name, visitor: &mut impl Visitor) {
        match value {
            Value::Text(text) => visitor.text(text, named.as_deref()),
            Value::Int(_) | Value::Float(_) => visitor.number(value, named.as_deref()),
            Value::Array(array) => self.array(array, named, visitor),
            Value::Node(id) => self.nodes.extend(named.clone().map(|named| (*id, named))),
            Value::Null | Value::Bool(_) | Value::Enum(_) | Value::Unset => {}
        }
    }

    fn array(&mut self, array: &mut Array, outer: &Name, visitor: &mut impl Visitor) {
        let is_couple = array.values.len() == 2;
        let mut announced = None;
        for (at, value) in array.values.iter_mut().enumerate() {
            let (mut named, mut announces) = (outer.clone(), is_couple && at == 0);
            let mut is_announced = is_couple;
            if let Some(Key::Text(key)) = array.keys.get_mut(at) {
                named = self.names.within(outer, "key", key);
                announces = matches!(&key[..], b"name" | b"key")
                    || key.ends_with(b"_name")
                    || key.ends_with(b"_key");
                is_announced = key.ends_with(b"value");
                visitor.text(key, None);
            }
            if is_announced {
                named = stronger(named, announced.take());
            }
            if let (Value::Text(text), true) = (&*value, announces && !is_strong(&named)) {
                announced = self.names.suggested("value for", text, !array.keys.is_empty());
            }
            self.value(value, &named, visitor);
        }
        visitor.array(array);
    }
}

fn is_strong(named: &Name) -> bool {
    named.as_ref().is_some_and(|named| named.secrecy >= Secrecy::Sure)
}

/// A number's digits, if it is a secret under this name.
pub fn secret_digits(number: &Value, named: Option<&Named>) -> Option<Text> {
    match (number, named?.secrecy) {
        (Value::Int(int), Secrecy::Marked) | (Value::Int(int @ 100..), Secrecy::Sure) => {
            Some(int.to_string().into())
        }
        (&Value::Float(bits), Secrecy::Marked) if f64::from_bits(bits).is_finite() => {
            Some(f64::from_bits(bits).to_string().into())
        }
        _ => None,
    }
}
