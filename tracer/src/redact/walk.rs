//! Visits the values of a call, each with the name that may make it a secret. The names of
//! classes, functions and parameters are never visited.

use super::learner::is_label;
use super::naming::{Name, Named, Naming, mentions, stronger};
use crate::model::{Argument, Exchange, Parameter, Root, Text, Value};
use crate::model::{Array, Call, Effect, Ending, Given, Key, Node, NodeId, NodeKind, Outcome};
use asis_shim::secrecy::Secrecy;
use std::collections::HashMap;
use std::sync::Arc;

pub trait Visitor {
    fn text(&mut self, text: &[u8], named: Option<&Named>);
    /// An `Int` or a `Float`.
    fn number(&mut self, number: &Value, named: Option<&Named>);
}

/// So many random bytes are drawn for a token or a key.
const RANDOM_BYTES: &[&[u8]] = &[b"random_bytes", b"openssl_random_pseudo_bytes"];
const SETTERS: &[&str] =
    &["set", "define", "put", "store", "save", "bind", "with", "header", "option", "config"];
const GETTERS: &[&str] = &["get", "generate", "env", "config"];

pub struct Walk<'a> {
    names: &'a Naming,
    /// The names under which nodes were mentioned.
    nodes: HashMap<NodeId, Arc<Named>>,
    result: Name,
}

impl<'a> Walk<'a> {
    pub fn new(names: &'a Naming) -> Self {
        Self { names, nodes: HashMap::new(), result: None }
    }

    pub fn call(&mut self, call: &Call, visitor: &mut impl Visitor) {
        self.input(&call.function.name, &call.function.parameters, &call.given, visitor);
        self.outcome(&call.outcome, visitor);
        for exchange in call.outcome.tape() {
            let mut walk = Self::new(self.names);
            walk.question(exchange, visitor);
            walk.outcome(&exchange.outcome, visitor);
        }
    }

    /// What one exchange was given. Its arguments go by the names of their parameters.
    fn question(&mut self, exchange: &Exchange, visitor: &mut impl Visitor) {
        let Exchange { kind: _, name, inner: _, given, outcome: _ } = exchange;
        let parameter = |it: &Argument| Parameter {
            name: it.name.clone(),
            is_variadic: false,
            is_sensitive: false,
        };
        let parameters = Vec::from_iter(given.arguments.iter().map(parameter));
        self.input(name, &parameters, given, visitor);
        if RANDOM_BYTES.contains(&&name[..]) {
            let named = Named { holder: "result of", name: name.clone(), secrecy: Secrecy::Marked };
            let length = given.arguments.first().map(|it| &it.value);
            self.result = matches!(length, Some(Value::Int(12..))).then(|| Arc::new(named));
        }
    }

    fn input(
        &mut self,
        function: &[u8],
        parameters: &[Parameter],
        given: &Given,
        visitor: &mut impl Visitor,
    ) {
        // Without `..`, so that a new field cannot be forgotten here.
        let Given { this, class: _, via_parent: _, strict: _, arguments, sends, state, nodes } =
            given;
        let own_name = function.rsplit(|byte| b":\\".contains(byte)).next().unwrap_or_default();
        let (sets, gets) = (|| mentions(own_name, SETTERS), || mentions(own_name, GETTERS));
        self.result = self.names.suggested("result of", own_name, gets);
        let mut announced = None;
        for argument in arguments {
            let named = stronger(self.parameter(parameters, &argument.name), announced.take());
            if let (Value::Text(text), false) = (&argument.value, is_strong(&named)) {
                announced = self.names.suggested("value for", text, sets);
                self.result =
                    stronger(self.result.take(), self.names.suggested("value for", text, gets));
            }
            self.value(&argument.value, &named, visitor);
        }
        this.iter().chain(sends).for_each(|value| self.value(value, &None, visitor));
        state.iter().for_each(|(root, value)| self.root(root, value, visitor));
        nodes.iter().for_each(|node| self.node(node, visitor));
    }

    fn root(&mut self, root: &Root, value: &Value, visitor: &mut impl Visitor) {
        let holder = if matches!(root, Root::Constant(_)) { "constant" } else { "variable" };
        // The other roots hold the names of classes, numbers of the engine's, or stand-ins.
        let (Root::Setting(name)
        | Root::Global(name)
        | Root::Property(name)
        | Root::Variable(name)
        | Root::Constant(name)
        | Root::Hidden(name)
        | Root::Local(name)) = root
        else {
            return;
        };
        let name = name.rsplit(|byte| b"$\\".contains(byte)).next().unwrap_or_default();
        let is_innocent = name.starts_with(b"_")
            || matches!(value, Value::Text(text) if holder == "constant" && is_label(name, text));
        let named = if is_innocent { None } else { self.names.within(&None, holder, name) };
        self.value(value, &named, visitor);
    }

    /// All of an outcome but its tape.
    fn outcome(&mut self, outcome: &Outcome, visitor: &mut impl Visitor) {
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
        for effect in effects {
            match effect {
                Effect::Printed(text) | Effect::Warning { message: text, .. } => {
                    visitor.text(text, None);
                }
                Effect::Changed(root, value) => self.root(root, value, visitor),
                Effect::Response { headers, .. } => {
                    headers.iter().for_each(|header| visitor.text(header, None));
                }
                Effect::Exchange(_) => {}
            }
        }
        nodes.iter().for_each(|node| self.node(node, visitor));
    }

    fn parameter(&self, parameters: &[Parameter], argument: &[u8]) -> Name {
        let parameter = parameters.iter().find(|it| it.name == argument || it.is_variadic)?;
        let secrecy = match parameter.is_sensitive {
            true => Some(Secrecy::Marked),
            false => self.names.judge(&parameter.name).max(self.names.judge(argument)),
        };
        Some(Arc::new(Named {
            holder: "parameter",
            name: parameter.name.clone(),
            secrecy: secrecy?,
        }))
    }

    fn node(&mut self, node: &Node, visitor: &mut impl Visitor) {
        let is_reference = node.kind == NodeKind::Reference;
        let outer =
            self.nodes.get(&node.id).filter(|it| is_reference || it.secrecy >= Secrecy::Sure);
        let outer = outer.cloned();
        for (name, value) in node.state.iter().filter(|(name, _)| name != Node::HANDLE) {
            // The rest of a built-in's state, such as a date's zone, must stay well-formed.
            let holds_data = is_reference || name == "value" || matches!(value, Value::Array(_));
            self.value(value, if holds_data { &outer } else { &None }, visitor);
        }
        let holder = if node.kind == NodeKind::Closure { "variable" } else { "property" };
        for (name, value) in &node.properties {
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

    pub fn value(&mut self, value: &Value, named: &Name, visitor: &mut impl Visitor) {
        match value {
            Value::Text(text) => visitor.text(text, named.as_deref()),
            Value::Int(_) | Value::Float(_) => visitor.number(value, named.as_deref()),
            Value::Array(array) => self.array(array, named, visitor),
            Value::Node(id) => self.nodes.extend(named.clone().map(|named| (*id, named))),
            Value::Null | Value::Bool(_) | Value::Enum(_) | Value::Unset => {}
        }
    }

    fn array(&mut self, array: &Array, outer: &Name, visitor: &mut impl Visitor) {
        let is_couple = array.values.len() == 2;
        let mut announced = None;
        for (at, value) in array.values.iter().enumerate() {
            let (mut named, mut announces) = (outer.clone(), is_couple && at == 0);
            let mut is_announced = is_couple;
            if let Some(Key::Text(key)) = array.keys.get(at) {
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
            if let (Value::Text(text), true) = (value, announces && !is_strong(&named)) {
                announced = self.names.suggested("value for", text, || !array.keys.is_empty());
            }
            self.value(value, &named, visitor);
        }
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
