//! One sampled call: what it was given and what came of it.

use super::{Function, Node, NodeId, Text, Value};
use bincode::{Decode, Encode};

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct Call {
    pub function: Function,
    /// Equal for calls with the same shape of input, way out and callees. It steers sampling
    /// and selection, and is no part of a call's identity.
    pub signature: u64,
    pub given: Given,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub struct Given {
    /// Absent for `new`, whose outcome returns the object.
    pub this: Option<Value>,
    /// The class that a static method or `new` was called on.
    pub class: Option<Text>,
    /// The call came through `parent::`, past an override.
    pub via_parent: bool,
    /// The caller has `strict_types`. Kept only where the outcome is a `TypeError`.
    pub strict: bool,
    /// As passed, before coercion. One that is passed by reference is a reference node.
    pub arguments: Vec<Argument>,
    /// What a generator was resumed with after each yield; `next()` sends null.
    pub sends: Vec<Value>,
    pub state: Vec<(Root, Value)>,
    /// Every node that the values above reach, in order of id.
    pub nodes: Vec<Node>,
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct Argument {
    /// The parameter's name, or the position from 0 for a variadic or surplus argument.
    pub name: Text,
    pub by_name: bool,
    pub value: Value,
}

/// A piece of state outside the arguments.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub enum Root {
    /// An ini setting.
    Setting(Text),
}

#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub struct Outcome {
    pub ending: Ending,
    /// A generator's keys and values.
    pub yields: Vec<(Value, Value)>,
    pub effects: Vec<Effect>,
    /// The given nodes that changed, whole, and the new nodes that the outcome reaches.
    pub nodes: Vec<Node>,
    /// Given objects with a destructor that the call destroyed.
    pub released: Vec<NodeId>,
    /// What the live side could not see. An outcome with gaps is never asserted as it stands.
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub enum Ending {
    /// A generator that was left at a yield.
    #[default]
    Suspended,
    Return(Value),
    Throw(Value),
    Exit(i64),
    Fatal(Text),
}

/// Something that a call did besides changing values.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub enum Effect {
    Printed(Text),
    /// An unsuppressed warning, notice or deprecation, with PHP's `E_*` level.
    Warning {
        level: u32,
        message: Text,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode)]
pub enum Gap {
    /// Its output was mixed with an error handler's, or passed through a buffer's callback.
    Output,
    /// Other code ran between a generator's steps: only its input and plain yields are known.
    Generator,
    /// The call returned a generator, or a generator used `yield from`: later steps are unknown.
    Delegation,
    /// The call proved new only as it ended, so its output is unknown and its objects were
    /// copied as it left them.
    Late,
    /// A local variable's destructor ran after the call's end was seen.
    Destructor,
    /// It suspended a fiber that was started outside it.
    Fiber,
    /// It left an output buffer open, or closed one that it did not open.
    OpenBuffer,
    /// Secrets were replaced, so an outcome that was computed from one no longer follows.
    Redacted,
}

impl Call {
    /// The same for equal calls, whichever host or process made them.
    pub fn id(&self) -> u128 {
        let identity = (&self.function.name, &self.given, &self.outcome);
        let bytes = bincode::encode_to_vec(identity, bincode::config::standard());
        xxhash_rust::xxh3::xxh3_128(&bytes.expect("encoding into memory cannot fail"))
    }
}
