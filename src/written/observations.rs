//! Reads the `observations.json` files that people write by hand.

use super::{Text, unknown_key};
use anyhow::Result;
use asis_observation::literal;
use asis_tools::intent::import::WrittenCall;
use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};
use serde_json::{Value, json};
use std::fmt;
use std::path::Path;

type Fields = serde_json::Map<String, Value>;

const KEYS: [&str; 7] = ["input", "output", "exception", "this", "name", "description", "comment"];
const EXCEPTION_KEYS: [&str; 3] = ["class", "message", "code"];
const MOST_ENTRIES: usize = 5000;
const SHAPE: &str = r#"a list such as [{"input": …, "output": …, "exception": null}]"#;

/// Faults are raised while it is read, so that the parser gives their lines.
struct Entry(Fields);

impl<'de> Deserialize<'de> for Entry {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_map(Self(Fields::new()))
    }
}

impl<'de> Visitor<'de> for Entry {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "an entry of {SHAPE}")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            let fault = match key.as_str() {
                "format" => "asis wrote this file. `asis generate` locks what was recorded".into(),
                known if self.0.contains_key(known) => format!("`{known}` is given twice"),
                known if KEYS.contains(&known) => {
                    self.0.insert(key, map.next_value()?);
                    continue;
                }
                _ => unknown_key(&key, &KEYS),
            };
            return Err(A::Error::custom(fault));
        }
        Ok(self)
    }
}

pub fn read(path: &Path) -> Result<Vec<WrittenCall>> {
    let file = Text::read(path)?;
    if !file.text.trim_start().starts_with('[') {
        return Err(file.error_on(1, format!("expected {SHAPE}")));
    }
    let entries: Vec<Entry> = serde_json::from_str(&file.text).map_err(|error| {
        let (said, line) = (error.to_string(), error.line());
        let cause = said.rsplit_once(" at line ").map_or(&*said, |(cause, _)| cause);
        match error.is_data() {
            true => file.error_on(line, cause),
            false => file.error_on(line, format!("not valid JSON ({cause}). Repair it there")),
        }
    })?;
    if !(1..=MOST_ENTRIES).contains(&entries.len()) {
        let cause = format!("it has {} entries; give it 1 to {MOST_ENTRIES}", entries.len());
        return Err(file.error_on(1, cause));
    }
    let written = |(Entry(fields), offset)| {
        let fields = checked(fields).map_err(|cause| file.error((offset, cause)))?;
        Ok(WrittenCall { file: file.name.clone(), line: file.line(offset), fields })
    };
    entries.into_iter().zip(starts(&file.text)).map(written).collect()
}

/// Where each object starts, in a valid list of them.
fn starts(json: &str) -> impl Iterator<Item = usize> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + json[end..].find('{')?;
        let mut values = serde_json::Deserializer::from_str(&json[start..]).into_iter::<Value>();
        values.next();
        end = start + values.byte_offset();
        Some(start)
    })
}

fn checked(mut fields: Fields) -> Result<Fields, String> {
    let exception = exception(fields.get("exception").unwrap_or(&Value::Null))?;
    if exception.is_null() && !fields.contains_key("output") {
        return Err("this entry has no `output` or `exception`".into());
    }
    if !exception.is_null() && fields.get("output").is_some_and(|output| !output.is_null()) {
        return Err("this entry has both an `output` and an `exception`".into());
    }
    fields.insert("exception".into(), exception);
    Ok(fields)
}

/// From `"Class"`, `"Class: message"`, or a table of its parts.
fn exception(written: &Value) -> Result<Value, String> {
    let mut parts = match written {
        Value::Null => return Ok(Value::Null),
        Value::String(text) => match text.split_once(": ") {
            Some((class, message)) => json!({"class": class, "message": message}),
            None => json!({"class": text}),
        },
        other => other.clone(),
    };
    let mut keys = parts.as_object().into_iter().flat_map(Fields::keys);
    if let Some(key) = keys.find(|key| !EXCEPTION_KEYS.contains(&key.as_str())) {
        return Err(format!("`exception`: {}", unknown_key(key, &EXCEPTION_KEYS)));
    }
    let class = parts.get("class").and_then(Value::as_str).unwrap_or_default();
    let class = class.trim().trim_start_matches('\\').to_owned();
    if !literal::is_name(&class) {
        return Err(format!("`exception`: expected the name of a class or null, found {written}"));
    }
    parts["class"] = class.into();
    Ok(parts)
}
