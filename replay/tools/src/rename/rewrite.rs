//! Applies a mapping to an observation, however deep its names lie.

use super::mapping::{Mapping, What, split};
use asis_observation::{
    Change, Content, ExchangeKind, Field, Given, Group, Head, LACKED_METHODS, Members, Node,
    NodeId, Observation, Outcome, TapeItem, Text, Value,
};
use std::collections::{BTreeSet, HashMap};

/// Texts that hold names, such as callbacks and `::class`, may just as well be data.
pub struct Texts<'a> {
    /// The strings that the old code spells out. A class without a namespace that is among them
    /// may be an ordinary word.
    pub literals: &'a BTreeSet<String>,
}

struct Rewriter<'a> {
    mapping: &'a Mapping,
    /// None where texts stay as they are.
    texts: Option<&'a Texts<'a>>,
    /// Today's class of each object that has an id.
    classes: HashMap<NodeId, String>,
    /// Whether a function's name in a text counts as a callback. In a result it does not.
    has_callbacks: bool,
}

fn class_of(value: &Value) -> Option<&str> {
    Some(value.as_node()?.class()?.as_str())
}

/// `key` as `rename` has it.
fn renamed(key: &Text, rename: impl FnOnce(&str) -> String) -> Option<Text> {
    Some(rename(key.plain()?).into()).filter(|new| new != key)
}

pub fn apply(locked: &Observation, mapping: &Mapping, texts: Option<&Texts>) -> Observation {
    let mut new = locked.clone();
    new.function
        .respell(|it| if locked.is_request() { mapping.file(it) } else { mapping.function(it) });
    let rewriter =
        |texts| Rewriter { mapping, texts, classes: HashMap::new(), has_callbacks: true };
    rewriter(texts).call(&mut new.given, &mut new.outcome);
    if split(new.function()).0.is_none() {
        new.given.class = None;
    }
    let mut of_steps = rewriter(texts);
    for step in &mut new.steps {
        of_steps.call(&mut step.given, &mut step.outcome);
        match (step.is_load(), step.given.arguments.values_mut().next()) {
            (true, Some(Value::Text(file))) => file.respell(|it| mapping.file(it)),
            _ => step.callee.respell(|it| mapping.function(it)),
        }
    }
    // What the outside sees is behaviour, so its texts stay.
    for exchange in new.tape.iter_mut().filter_map(TapeItem::exchange_mut) {
        rewriter(None).call(&mut exchange.given, &mut exchange.outcome);
        let class = exchange.given.this.as_ref().and_then(class_of).unwrap_or_default();
        match exchange.kind {
            ExchangeKind::Callback => exchange.callee.respell(|it| mapping.place(it)),
            ExchangeKind::Collaborator => {
                exchange.callee.respell(|it| mapping.member(What::Function, class, it));
            }
            _ => {}
        }
    }
    new
}

impl Rewriter<'_> {
    /// An observation, or one exchange of its tape.
    fn call(&mut self, given: &mut Given, outcome: &mut Outcome) {
        let mut note_classes = |_: Field, content: Content| {
            content.each_node(&mut |id, node| {
                let class = node.class().map(|it| self.mapping.class(it.as_str()));
                self.classes.extend(id.zip(class));
            });
        };
        given.visit(&mut note_classes);
        outcome.visit(&mut note_classes);
        given.visit(&mut |field, content| self.content(field, content));
        outcome.visit(&mut |field, content| self.content(field, content));
    }

    fn content(&mut self, field: Field, content: Content) {
        self.has_callbacks = !matches!(field, Field::Output | Field::Yields | Field::Thrown);
        match content {
            Content::Class(class) => class.respell(|it| self.mapping.class(it)),
            Content::Value(_) | Content::Arguments(_) => {
                content.values().for_each(|it| self.value(it))
            }
            Content::State(state) => {
                state.groups_mut().for_each(|(group, it)| self.state(group, it))
            }
            Content::Nodes(table) => table.values_mut().for_each(|node| self.node(node)),
            Content::Changes(changes) => changes.iter_mut().for_each(|(id, change)| match change {
                Change::Members(members) => self.members(self.classes.get(id), members),
                Change::Whole(node) => self.node(node),
            }),
            Content::Text(message) => {
                if self.texts.is_some() && matches!(field, Field::Warnings | Field::Fatal) {
                    message.respell(|it| self.text(it));
                }
            }
        }
    }

    fn state(&self, group: Group, held: &mut Value) {
        let (mapping, Some(map)) = (self.mapping, held.as_map_mut()) else { return };
        match group {
            Group::StaticProperties => {
                map.rekey(|key, _| renamed(key, |it| mapping.static_property(it)))
            }
            Group::StaticVariables => {
                map.rekey(|key, _| renamed(key, |it| mapping.static_variable(it)))
            }
            Group::Doubles | Group::Generated => {
                map.rekey(|key, _| renamed(key, |it| mapping.class(it)));
                let types = map.values_mut().flat_map(Value::children_mut);
                return types.for_each(|name| self.class_name(name));
            }
            Group::Settings => return,
            Group::Hidden => {
                if let Some(Value::Map(classes)) = map.get_mut(LACKED_METHODS) {
                    classes.rekey(|key, _| renamed(key, |it| mapping.class(it)));
                }
            }
            _ => {}
        }
        map.values_mut().for_each(|value| self.value(value));
    }

    fn class_name(&self, value: &mut Value) {
        if let Value::Text(name) = value {
            name.respell(|it| self.mapping.class(it));
        }
    }

    fn node(&self, node: &mut Node) {
        match &mut node.head {
            Head::Object(class) | Head::Opaque(class) => class.respell(|it| self.mapping.class(it)),
            Head::Closure(place) => place.respell(|it| self.mapping.place(it)),
            Head::Reference(target) => self.value(target),
        }
        self.members(node.class().map(Text::to_string).as_ref(), &mut node.members);
    }

    /// `class` is today's.
    fn members(&self, class: Option<&String>, Members { internals, properties }: &mut Members) {
        properties.rekey(|key, _| {
            class.and_then(|class| renamed(key, |it| self.mapping.property(class, it)))
        });
        for (name, value) in internals.iter_mut() {
            if name.names_class() { self.class_name(value) } else { self.value(value) }
        }
        properties.values_mut().for_each(|value| self.value(value));
    }

    fn value(&self, value: &mut Value) {
        match value {
            Value::Text(text) if self.texts.is_some() => text.respell(|it| self.text(it)),
            Value::List(items) => self.callback(items),
            Value::Map(map) if self.texts.is_some() => {
                map.rekey(|key, value| renamed(key, |it| self.key(it, value)));
            }
            Value::Enum(case) => case.respell(|it| self.mapping.case(it)),
            Value::Node(node) => return self.node(node),
            _ => {}
        }
        value.children_mut().for_each(|child| self.value(child));
    }

    /// `[$object, 'method']` or `['Class', 'method']`.
    fn callback(&self, items: &mut [Value]) {
        let (Some(_), [target, Value::Text(method)]) = (self.texts, items) else { return };
        let class = match target.target() {
            Some(id) => self.classes.get(&id).cloned(),
            None => class_of(target).map(|it| self.mapping.class(it)).or_else(|| {
                let name = target.as_plain()?;
                Some(self.mapping.exact(What::Class, name).unwrap_or(name.into()))
            }),
        };
        if let Some(class) = class {
            method.respell(|it| self.mapping.member(What::Function, &class, it));
        }
    }

    /// Registries key a callback by its name, and a service by its class.
    fn key(&self, key: &str, value: &Value) -> String {
        let holds_it = || value.children().any(|it| it.as_plain() == Some(key));
        match self.class_in_text(key) {
            Some(class) => class,
            None if !matches!(value, Value::List(_)) && holds_it() => self.text(key),
            None => key.into(),
        }
    }

    fn class_in_text(&self, text: &str) -> Option<String> {
        let is_word = !text.contains('\\') && self.texts?.literals.contains(text);
        let is_exact =
            |what| self.mapping.renames.iter().any(|it| it.what == what && it.from == text);
        let is_within =
            |it: &super::Rename| it.what == What::Namespace && text.starts_with(&it.from);
        let is_renamed = is_exact(What::Class) || self.mapping.renames.iter().any(is_within);
        (is_renamed && !is_word).then(|| self.mapping.class(text))
    }

    fn text(&self, text: &str) -> String {
        let is_function = |it: &super::Rename| it.what == What::Function && it.from == text;
        let is_method = !text.contains(' ') && split(text).0.is_some();
        if let Some(class) = self.class_in_text(text) {
            class
        } else if is_method || (self.has_callbacks && self.mapping.renames.iter().any(is_function))
        {
            self.mapping.function(text)
        } else {
            self.message(text)
        }
    }

    /// The names in PHP's own messages, such as `Cart::add(): Argument #1 must be of type Item`.
    fn message(&self, text: &str) -> String {
        const SIGNS: [&str; 4] = ["(): ", "Too few arguments", "must be of type", "property "];
        if !SIGNS.iter().any(|sign| text.contains(sign)) {
            return text.into();
        }
        let words: Vec<&str> = text.split(' ').collect();
        let rename = |(index, word): (usize, &&str)| {
            let name = word.trim_end_matches(['(', ')', ':', ',']);
            let is_type = (index > 0 && words[index - 1] == "type")
                || words.get(index + 1).is_some_and(|next| next.starts_with("given"));
            let new = match &word[name.len()..] {
                end if end.starts_with("()") => self.mapping.function(name),
                _ if name.contains("::$") => self.mapping.static_property(name),
                _ if is_type => self.mapping.class(name),
                _ => name.into(),
            };
            new + &word[name.len()..]
        };
        words.iter().enumerate().map(rename).collect::<Vec<_>>().join(" ")
    }
}
