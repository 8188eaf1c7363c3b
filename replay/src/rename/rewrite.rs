//! Applies a mapping to an observation, however deep its names lie.

use super::mapping::{Mapping, What, split};
use crate::fixture::{Entry, Fields, text};
use serde_json::Value;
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
    classes: HashMap<String, String>,
    /// Whether a function's name in a text counts as a callback. In a result it does not.
    has_callbacks: bool,
}

fn edit(value: Option<&mut Value>, rename: impl FnOnce(&str) -> String) {
    let value = value.map(|it| if it.get("@text").is_some() { &mut it["@text"] } else { it });
    if let Some(Value::String(name)) = value {
        *name = rename(name);
    }
}

fn rekey(map: &mut Fields, rename: impl Fn(&str, &Value) -> String) {
    let old = std::mem::take(map).into_iter();
    map.extend(old.map(|(key, value)| (rename(&key, &value), value)));
}

fn label(value: &Value) -> Option<&str> {
    text::of(value.get("@object").or(value.get("@opaque"))?)
}

pub fn entry(entry: &Entry, mapping: &Mapping, texts: Option<&Texts>) -> Entry {
    entry.edited(|fields| {
        edit(fields.get_mut("function"), |name| match entry.is_request() {
            true => mapping.file(name),
            false => mapping.function(name),
        });
        let rewriter =
            |texts| Rewriter { mapping, texts, classes: HashMap::new(), has_callbacks: true };
        rewriter(texts).call(fields);
        let function = fields.get("function").and_then(text::of).unwrap_or_default();
        if split(function).0.is_none() {
            fields.shift_remove("class");
        }
        // What the outside sees is behaviour, so its texts stay.
        for exchange in fields.get_mut("tape").and_then(Value::as_array_mut).into_iter().flatten() {
            let Value::Object(exchange) = exchange else { continue };
            rewriter(None).call(exchange);
            let class = exchange.get("this").and_then(label).unwrap_or_default().to_owned();
            edit(exchange.get_mut("callback"), |it| mapping.place(it));
            edit(exchange.get_mut("double"), |it| mapping.member(What::Function, &class, it));
        }
    })
}

impl Rewriter<'_> {
    fn note_classes(&mut self, value: &Value, id: Option<String>) {
        let id = id.or(value.get("@id").map(Value::to_string));
        if let Some((id, label)) = id.zip(label(value)) {
            self.classes.insert(id, self.mapping.class(label));
        }
        let members = value.as_object().into_iter().flat_map(Fields::values);
        members
            .chain(value.as_array().into_iter().flatten())
            .for_each(|it| self.note_classes(it, None));
    }

    /// An observation, or one exchange of its tape.
    fn call(&mut self, fields: &mut Fields) {
        let mapping = self.mapping;
        for (name, value) in fields.iter().filter(|(name, _)| *name != "tape") {
            match (name.as_str(), value) {
                ("objects" | "created", Value::Object(table)) => {
                    table.iter().for_each(|(id, it)| self.note_classes(it, Some(id.clone())));
                }
                _ => self.note_classes(value, None),
            }
        }
        for (name, value) in fields.iter_mut() {
            self.has_callbacks = !matches!(name.as_str(), "output" | "yields" | "thrown");
            match (name.as_str(), value) {
                ("class" | "exception", value) => edit(Some(value), |it| mapping.class(it)),
                ("changes", Value::Object(changes)) => {
                    changes.iter_mut().for_each(|(id, change)| {
                        let class = self.classes.get(id).filter(|_| label(change).is_none());
                        if let Some((class, changed)) = class.zip(change.as_object_mut()) {
                            rekey(changed, |key, _| mapping.property(class, key));
                        }
                        self.value(change);
                    })
                }
                ("state" | "stateChanges", Value::Object(groups)) => {
                    groups.iter_mut().for_each(|(group, roots)| self.roots(group, roots));
                }
                ("this" | "input" | "sends" | "objects" | "created", value)
                | ("output" | "yields" | "thrown" | "warnings" | "fatal", value) => {
                    self.value(value)
                }
                _ => {}
            }
        }
    }

    fn roots(&self, group: &str, roots: &mut Value) {
        let (mapping, Value::Object(map)) = (self.mapping, &mut *roots) else { return };
        match group {
            "statics" => rekey(map, |name, _| mapping.static_property(name)),
            "variables" => rekey(map, |name, _| mapping.static_variable(name)),
            "doubles" => {
                rekey(map, |name, _| mapping.class(name));
                let types = map.values_mut().filter_map(Value::as_array_mut).flatten();
                return types.for_each(|name| edit(Some(name), |it| mapping.class(it)));
            }
            "ini" => return,
            _ => {}
        }
        map.values_mut().for_each(|value| self.value(value));
    }

    fn value(&self, value: &mut Value) {
        let mapping = self.mapping;
        let class = label(value).map(|label| mapping.class(label));
        match value {
            Value::String(text) if self.texts.is_some() => *text = self.text(text),
            Value::Array(items) => {
                self.callback(items);
                items.iter_mut().for_each(|item| self.value(item));
            }
            Value::Object(map) => {
                match &class {
                    Some(class) => rekey(map, |key, _| mapping.property(class, key)),
                    None if self.texts.is_some() => rekey(map, |key, value| self.key(key, value)),
                    None => {}
                }
                for (key, member) in map {
                    match key.as_str() {
                        "@object" | "@opaque" | "@scope" | "@called" | "@of" | "@iterator" => {
                            edit(Some(member), |it| mapping.class(it));
                        }
                        "@closure" => edit(Some(member), |it| mapping.place(it)),
                        "@enum" => edit(Some(member), |it| mapping.case(it)),
                        _ => self.value(member),
                    }
                }
            }
            _ => {}
        }
    }

    /// `[$object, 'method']` or `['Class', 'method']`.
    fn callback(&self, items: &mut [Value]) {
        let (Some(_), [target, Value::String(method)]) = (self.texts, items) else { return };
        let class = match target.get("@see") {
            Some(id) => self.classes.get(&id.to_string()).cloned(),
            None => label(target).map(|it| self.mapping.class(it)).or_else(|| {
                let name = target.as_str()?;
                Some(self.mapping.exact(What::Class, name).unwrap_or(name.into()))
            }),
        };
        if let Some(class) = class {
            *method = self.mapping.member(What::Function, &class, method);
        }
    }

    /// Registries key a callback by its name, and a service by its class.
    fn key(&self, key: &str, value: &Value) -> String {
        let is_repeated = || value.as_object().is_some_and(|it| it.values().any(|it| it == key));
        match self.class_in_text(key) {
            Some(class) => class,
            None if is_repeated() => self.text(key),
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
