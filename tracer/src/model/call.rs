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
    /// The class that a static method or `new` was called on, or the SAPI that ran a script.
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
    /// A global or a superglobal. [`Value::Unset`] stands for one that does not exist.
    Global(Text),
    /// `Class::$name`. It is [`Value::Unset`] while it has its declared value.
    Property(Text),
    /// `function::$name`, likewise.
    Variable(Text),
    Constant(Text),
    /// A variable that a built-in sets in its caller.
    Local(Text),
    /// The parent and the interfaces of a collaborator's class.
    Types,
    /// The objects and resources that the tape knows, by its number for each.
    Handles,
    /// The object ids that the code asked for, each with its object, or null for a new one.
    ObjectIds,
    /// The stand-ins for secrets that came from the code itself, and so differ in replay.
    StandIns,
    /// The `version`, `extensions`, `settings`, `environment`, `directory` or `request` line of
    /// the PHP that ran a script.
    Php(Text),
    /// Where a request's project lay: what [`super::ROOT_MARK`] stands for in it.
    Project,
    /// Of an exchange: what goes into it or comes of it besides its arguments and its result.
    Hidden(Text),
}

impl Root {
    pub fn name_mut(&mut self) -> Option<&mut Text> {
        match self {
            Self::Setting(name)
            | Self::Global(name)
            | Self::Property(name)
            | Self::Variable(name)
            | Self::Constant(name)
            | Self::Local(name)
            | Self::Hidden(name)
            | Self::Php(name) => Some(name),
            Self::Types | Self::Handles | Self::ObjectIds | Self::StandIns | Self::Project => None,
        }
    }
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
    /// The value in which the call left a root.
    Changed(Root, Value),
    /// These are the tape, in order.
    Exchange(Box<Exchange>),
    Response {
        status: u32,
        headers: Vec<Text>,
    },
}

/// One call to the outside. Its values have a table of nodes to themselves, in which an opaque
/// node's `handle` ties it to those of other exchanges.
///
/// Its `Decode`, which refuses one exchange within another, is in `decode.rs`.
#[derive(Clone, Debug, PartialEq, Encode)]
pub struct Exchange {
    pub kind: ExchangeKind,
    /// Of the built-in, the collaborator's method or the callback.
    pub name: Text,
    /// So many of the exchanges before it were made by this collaborator.
    pub inner: u32,
    pub given: Given,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum ExchangeKind {
    Read,
    /// A read that moves on through a stream or a result.
    Fetch,
    Effect,
    /// It matters only if it has [`Gap::Redacted`]. Otherwise replay computes the same.
    Hash,
    Collaborator,
    /// A built-in called the program back.
    Callback,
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
    /// Only the keys and properties that it used were kept, so replay must tell what it changes.
    Pruned,
}

impl Outcome {
    pub fn tape(&self) -> impl Iterator<Item = &Exchange> {
        self.effects.iter().filter_map(|effect| match effect {
            Effect::Exchange(exchange) => Some(&**exchange),
            _ => None,
        })
    }

    pub fn tape_mut(&mut self) -> impl Iterator<Item = &mut Exchange> {
        self.effects.iter_mut().filter_map(|effect| match effect {
            Effect::Exchange(exchange) => Some(&mut **exchange),
            _ => None,
        })
    }
}

impl Call {
    /// The same for equal calls, whichever host or process made them.
    pub fn id(&self) -> u128 {
        let identity = (&self.function.name, &self.given, &self.outcome);
        let bytes = bincode::encode_to_vec(identity, bincode::config::standard());
        xxhash_rust::xxh3::xxh3_128(&bytes.expect("encoding into memory cannot fail"))
    }
}
