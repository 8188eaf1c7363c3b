//! PHP values as an observation holds them.

use crate::Text;
use indexmap::IndexMap;
use std::hash::Hash;
use std::ops::{Deref, DerefMut};

/// Names a [`Node`] within one observation, or within one exchange of its tape.
pub type NodeId = i64;

/// A map in which, as in PHP, the order counts.
#[derive(Clone, Debug)]
pub struct Ordered<K, V>(IndexMap<K, V>);

/// An integer key is held as its digits.
pub type Map = Ordered<Text, Value>;
/// The nodes that are not written in place.
pub type Table = Ordered<NodeId, Node>;
pub type Changes = Ordered<NodeId, Change>;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(Float),
    Text(Text),
    /// An array whose keys are 0, 1, 2…
    List(Vec<Value>),
    Map(Box<Map>),
    Cursor(Box<Cursor>),
    /// `Class::Case`.
    Enum(Text),
    /// A declared property after `unset()`, or state that does not exist or is as it was declared.
    Unset,
    /// The node with this id.
    Pointer(NodeId),
    Node(Box<Node>),
}

/// NAN equals itself, and -0.0 differs from 0.0.
#[derive(Clone, Copy, Debug)]
pub struct Float(pub f64);

/// An array whose next free index or internal pointer is not the usual one.
#[derive(Clone, Debug, PartialEq)]
pub struct Cursor {
    pub array: Value,
    pub next_index: Option<i64>,
    pub position: Option<i64>,
}

/// A value that has an identity.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub head: Head,
    /// Only for one that is written in place, and mentioned elsewhere.
    pub id: Option<NodeId>,
    pub members: Members,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Head {
    /// With its class.
    Object(Text),
    /// With where it is declared. Its properties are the variables that it binds.
    Closure(Text),
    /// A resource, or an object whose state is out of reach. With its type or class.
    Opaque(Text),
    Reference(Value),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Members {
    pub internals: Ordered<Internal, Value>,
    pub properties: Map,
}

/// The name of something that a built-in class keeps outside properties, such as a date's zone.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Internal(pub(crate) String);

/// What a call did to a node that it was given.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// These have new values, and the others stay.
    Members(Members),
    Whole(Node),
}

impl Value {
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// None for null.
    pub fn some(&self) -> Option<&Self> {
        (!self.is_null()).then_some(self)
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Self::Int(int) = self { Some(*int) } else { None }
    }

    pub fn as_text(&self) -> Option<&Text> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// A string that needs no escapes.
    pub fn as_plain(&self) -> Option<&str> {
        self.as_text()?.plain()
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Self::Map(map) = self { Some(map) } else { None }
    }

    pub fn as_map_mut(&mut self) -> Option<&mut Map> {
        if let Self::Map(map) = self { Some(map) } else { None }
    }

    pub fn as_node(&self) -> Option<&Node> {
        if let Self::Node(node) = self { Some(node) } else { None }
    }

    /// The id that it points at.
    pub fn target(&self) -> Option<NodeId> {
        if let Self::Pointer(id) = self { Some(*id) } else { None }
    }

    /// The id of the node that it is or points at.
    pub fn node_id(&self) -> Option<NodeId> {
        self.target().or_else(|| self.as_node()?.id)
    }

    /// An item of a map.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.as_map()?.get(key)
    }

    /// The values directly within it.
    pub fn children(&self) -> Box<dyn Iterator<Item = &Self> + '_> {
        match self {
            Self::List(items) => Box::new(items.iter()),
            Self::Map(map) => Box::new(map.values()),
            Self::Cursor(cursor) => Box::new([&cursor.array].into_iter()),
            Self::Node(node) => Box::new(node.children()),
            _ => Box::new(std::iter::empty()),
        }
    }

    pub fn children_mut(&mut self) -> Box<dyn Iterator<Item = &mut Self> + '_> {
        match self {
            Self::List(items) => Box::new(items.iter_mut()),
            Self::Map(map) => Box::new(map.values_mut()),
            Self::Cursor(cursor) => Box::new([&mut cursor.array].into_iter()),
            Self::Node(node) => Box::new(node.children_mut()),
            _ => Box::new(std::iter::empty()),
        }
    }

    /// Itself and then all within it. Pointers are not followed.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.children().for_each(|child| child.walk(visit));
    }

    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        self.children_mut().for_each(|child| child.walk_mut(visit));
    }
}

impl Node {
    pub fn new(head: Head) -> Self {
        Self { head, id: None, members: Members::default() }
    }

    /// None for a reference.
    pub fn label(&self) -> Option<&Text> {
        match &self.head {
            Head::Object(label) | Head::Closure(label) | Head::Opaque(label) => Some(label),
            Head::Reference(_) => None,
        }
    }

    /// Of an object, be it opaque or not.
    pub fn class(&self) -> Option<&Text> {
        self.label().filter(|_| !matches!(self.head, Head::Closure(_)))
    }

    pub fn children(&self) -> impl Iterator<Item = &Value> {
        let target = if let Head::Reference(target) = &self.head { Some(target) } else { None };
        target.into_iter().chain(self.members.values())
    }

    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let target = if let Head::Reference(it) = &mut self.head { Some(it) } else { None };
        target.into_iter().chain(self.members.values_mut())
    }
}

impl Members {
    pub fn is_empty(&self) -> bool {
        self.internals.is_empty() && self.properties.is_empty()
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.internals.values().chain(self.properties.values())
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.internals.values_mut().chain(self.properties.values_mut())
    }
}

impl Change {
    pub fn members(&self) -> &Members {
        match self {
            Self::Members(members) | Self::Whole(Node { members, .. }) => members,
        }
    }

    pub fn children(&self) -> Box<dyn Iterator<Item = &Value> + '_> {
        match self {
            Self::Members(members) => Box::new(members.values()),
            Self::Whole(node) => Box::new(node.children()),
        }
    }

    pub fn children_mut(&mut self) -> Box<dyn Iterator<Item = &mut Value> + '_> {
        match self {
            Self::Members(members) => Box::new(members.values_mut()),
            Self::Whole(node) => Box::new(node.children_mut()),
        }
    }
}

impl Map {
    /// Gives each item the key that `rename` says, if it says one.
    pub fn rekey(&mut self, mut rename: impl FnMut(&Text, &mut Value) -> Option<Text>) {
        let names = Vec::from_iter(self.iter_mut().map(|(key, item)| rename(key, item)));
        if names.iter().any(Option::is_some) {
            let renamed = std::mem::take(self).into_iter().zip(names);
            *self = renamed.map(|((key, item), new)| (new.unwrap_or(key), item)).collect();
        }
    }
}

impl PartialEq for Float {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_bits() == other.0.to_bits() || (self.0.is_nan() && other.0.is_nan())
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<i64> for Value {
    fn from(int: i64) -> Self {
        Self::Int(int)
    }
}

impl From<f64> for Value {
    fn from(float: f64) -> Self {
        Self::Float(Float(float))
    }
}

impl From<Text> for Value {
    fn from(text: Text) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Value {
    fn from(plain: &str) -> Self {
        Self::Text(plain.into())
    }
}

impl From<Map> for Value {
    fn from(map: Map) -> Self {
        Self::Map(map.into())
    }
}

impl From<Node> for Value {
    fn from(node: Node) -> Self {
        Self::Node(node.into())
    }
}

impl<K, V> Default for Ordered<K, V> {
    fn default() -> Self {
        Self(IndexMap::default())
    }
}

impl<K: PartialEq, V: PartialEq> PartialEq for Ordered<K, V> {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_slice() == other.0.as_slice()
    }
}

impl<K, V> Deref for Ordered<K, V> {
    type Target = IndexMap<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<K, V> DerefMut for Ordered<K, V> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<K: Hash + Eq, V> FromIterator<(K, V)> for Ordered<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        Self(entries.into_iter().collect())
    }
}

impl<K, V> IntoIterator for Ordered<K, V> {
    type Item = (K, V);
    type IntoIter = indexmap::map::IntoIter<K, V>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
