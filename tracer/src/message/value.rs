//! Reads tagged values.

use crate::model::{Array, Key, NodeId, Text, Value};
use asis_shim::session::Limits;
use asis_shim::wire::{Cursor, Tag};

pub struct Values<'a> {
    pub from: Cursor<'a>,
    /// The greatest node id mentioned so far.
    pub last_node: NodeId,
}

impl Values<'_> {
    pub fn value(&mut self) -> Option<Value> {
        self.nested(0)
    }

    pub fn text(&mut self) -> Option<Text> {
        self.tag().filter(|&tag| tag == Tag::Text)?;
        Some(self.from.text()?.to_vec())
    }

    pub fn int<T: TryFrom<i64>>(&mut self) -> Option<T> {
        self.tag().filter(|&tag| tag == Tag::Int)?;
        self.from.int()?.try_into().ok()
    }

    pub fn list<T>(&mut self, entry: fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        self.tag().filter(|&tag| tag == Tag::List)?;
        (0..self.from.number()?).map(|_| entry(self)).collect()
    }

    fn tag(&mut self) -> Option<Tag> {
        Tag::from_code(self.from.byte()?)
    }

    /// A value that lies within `depth` arrays.
    fn nested(&mut self, depth: usize) -> Option<Value> {
        Some(match self.tag()? {
            Tag::Null => Value::Null,
            Tag::False => Value::Bool(false),
            Tag::True => Value::Bool(true),
            Tag::Int => Value::Int(self.from.int()?),
            Tag::Float => Value::Float(u64::from_le_bytes(self.from.take(8)?.try_into().ok()?)),
            Tag::Text => Value::Text(self.from.text()?.to_vec()),
            tag @ (Tag::List | Tag::Map | Tag::ArrayState) => Value::Array(self.array(tag, depth)?),
            Tag::Enum => Value::Enum([self.from.text()?, b"::", self.from.text()?].concat()),
            Tag::Node => {
                let id = NodeId::try_from(self.from.number()?).ok().filter(|&id| id > 0)?;
                self.last_node = self.last_node.max(id);
                Value::Node(id)
            }
            Tag::Unset => Value::Unset,
        })
    }

    fn array(&mut self, mut tag: Tag, depth: usize) -> Option<Box<Array>> {
        if depth >= Limits::MAX.depth {
            return None;
        }
        let mut array = Box::<Array>::default();
        if tag == Tag::ArrayState {
            array.next_index = match self.tag()? {
                Tag::Null => None,
                Tag::Int => Some(self.from.int()?),
                _ => return None,
            };
            array.position = self.from.number()?.try_into().ok()?;
            tag = self.tag().filter(|tag| matches!(tag, Tag::List | Tag::Map))?;
        }
        for _ in 0..self.from.number()? {
            if tag == Tag::Map {
                array.keys.push(self.key()?);
            }
            array.values.push(self.nested(depth + 1)?);
        }
        // Equal arrays must be stored alike, whichever layout PHP had chosen for them.
        if array.keys.iter().zip(0..).all(|(key, index)| *key == Key::Int(index)) {
            array.keys.clear();
        }
        Some(array)
    }

    fn key(&mut self) -> Option<Key> {
        match self.tag()? {
            Tag::Int => Some(Key::Int(self.from.int()?)),
            Tag::Text => Some(Key::Text(self.from.text()?.to_vec())),
            _ => None,
        }
    }
}
