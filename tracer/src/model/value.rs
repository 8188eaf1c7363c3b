//! PHP values, exactly.

use bincode::{Decode, Encode};

/// A PHP string: any bytes.
pub type Text = Vec<u8>;

/// Stands for the project's root wherever that path occurred in a [`Text`].
pub const ROOT_MARK: &[u8] = b"\xff\0asis-root\0\xff";

/// Names a [`Node`] within one call. Ids count from 1, in order of first mention.
pub type NodeId = u32;

/// Its `Decode`, which limits depth, is in `decode.rs`.
#[derive(Clone, Debug, PartialEq, Encode)]
pub enum Value {
    Null,
    Bool(bool),
    Int(i64),
    /// The bits of an `f64`, so that NAN equals itself and -0.0 differs from 0.0.
    Float(u64),
    Text(Text),
    Array(Box<Array>),
    /// Class, `::` and case.
    Enum(Text),
    /// An object or a PHP reference.
    Node(NodeId),
    /// A declared property after `unset()`. One that was never initialised is left out instead.
    Unset,
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub enum Key {
    Int(i64),
    Text(Text),
}

#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub struct Array {
    /// One for each value, or none at all if they are 0, 1, 2…
    pub keys: Vec<Key>,
    pub values: Vec<Value>,
    /// The key that `$array[] =` would take, where the present keys do not imply it.
    pub next_index: Option<i64>,
    /// How many entries lie before the internal pointer.
    pub position: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Encode, Decode)]
pub enum NodeKind {
    /// Labelled with its class.
    Object,
    /// Labelled with where it is declared. Its properties are the variables that it binds.
    Closure,
    /// Its one state entry is `value`.
    Reference,
    /// A resource, or an object whose state is out of reach. Labelled with its class or type.
    Opaque,
}

impl Array {
    pub fn list(values: Vec<Value>) -> Value {
        Value::Array(Box::new(Self { values, ..Self::default() }))
    }

    pub fn map(entries: impl IntoIterator<Item = (i64, Value)>) -> Value {
        let (keys, values) = entries.into_iter().map(|(key, it)| (Key::Int(key), it)).unzip();
        Value::Array(Box::new(Self { keys, values, ..Self::default() }))
    }
}

/// A value that has an identity.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct Node {
    pub id: NodeId,
    pub kind: NodeKind,
    pub label: Text,
    /// What a built-in class keeps outside properties, such as a date's zone.
    pub state: Vec<(String, Value)>,
    /// A private property that a subclass shadows is named `Class::name`.
    pub properties: Vec<(Text, Value)>,
}

impl Node {
    /// The name, among the state of an opaque node, of its number on the tape.
    pub const HANDLE: &str = "handle";

    pub fn handle(&self) -> Option<i64> {
        self.state.iter().find_map(|(name, value)| match value {
            Value::Int(handle) if name == Self::HANDLE => Some(*handle),
            _ => None,
        })
    }
}
