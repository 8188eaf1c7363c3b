//! Reads JSON that a merge may have left behind. A key that stands twice would silently lose one of
//! its values, and with it perhaps a whole observation.

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use std::fmt;

struct Strict(Value);

impl<'de> Deserialize<'de> for Strict {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(Builder).map(Self)
    }
}

struct Builder;

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for Builder {
    type Value = Value;

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .map(|it| it.map(|Strict(it)| it))
            .collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut map = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            if map.contains_key(&key) {
                return Err(A::Error::custom(format!(
                    "the key {key:?} stands twice, as after a merge,"
                )));
            }
            map.insert(key, entries.next_value::<Strict>()?.0);
        }
        Ok(map.into())
    }
}

/// The error names the line, and says what to do.
pub fn parse(json: &[u8]) -> Result<Value, String> {
    crate::parse(json).map(|Strict(value)| value).map_err(|error| {
        let mut lines = json.split(|byte| *byte == b'\n');
        let is_marker = |line: &[u8]| {
            [b"<<<<<<<", b"=======", b">>>>>>>"].iter().any(|it| line.starts_with(*it))
        };
        match lines.position(is_marker) {
            Some(at) => format!("line {} is git's mark of a conflict. Run `asis resolve`", at + 1),
            None => format!("{error}. Repair it, or restore it from version control"),
        }
    })
}
