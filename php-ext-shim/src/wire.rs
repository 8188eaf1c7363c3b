//! The bytes of the messages in a ring. Shim and tracer are always the same release, so this
//! encoding may change with [`crate::ring::VERSION`]; nothing stores it.
//!
//! A number is a LEB128 varint and a text is its length and its bytes. C gets these codes
//! through the generated `c/core.h`.

/// The first byte of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Message {
    /// Index in the ring's counters, name, absolute file, first line, last line,
    /// [`function_flags`], the number of parameters, then each one's name and
    /// [`parameter_flags`].
    Function = 1,
    /// Function index, signature, then [`Item`]s to the end of the message.
    Call = 2,
    /// [`Cause`], absolute file, and the class that the cause is about or an empty text.
    Source = 3,
    /// [`Holder`], then as texts: the function, the name, the key within an argument and the
    /// value, which may be a secret and is never stored.
    Secret = 4,
    /// Whether it was `eval`ed, as a byte. Then the absolute file, or the class that such code
    /// declares, and the text.
    Contents = 5,
}

/// What gives a possible secret its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Holder {
    Parameter = 1,
    SensitiveParameter = 2,
    Constant = 3,
    Environment = 4,
    Server = 5,
    Cookie = 6,
    /// Of `$_GET` or `$_POST`.
    Field = 7,
    Session = 8,
}

/// Why PHP ran a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Cause {
    CliEntry = 1,
    WebEntry = 2,
    /// By code outside any function.
    Included = 3,
    Autoloaded = 4,
    /// By a function.
    Required = 5,
    /// However that was, it declares a subclass of a traced class.
    Subclass = 6,
}

/// One part of a call. What follows the code is always a fixed number of values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Item {
    /// `$this`.
    This = 1,
    /// The class that a static method or a constructor was called on.
    Class = 2,
    /// The next positional argument.
    Argument = 3,
    /// Name, value.
    NamedArgument = 4,
    /// [`VariableKind`], name, value. After `Outcome`, one appears again only if it changed.
    Variable = 5,
    /// Nothing follows. The call came through `parent::`, past an override.
    ViaParent = 6,
    /// Nothing follows. The caller has `strict_types`.
    Strict = 7,
    /// The value that a generator was resumed with.
    Send = 8,
    /// Id, [`NodeKind`], label. Its `State` and `Property` items follow. After `Outcome`, a
    /// node that was given appears again only if it changed.
    Node = 9,
    /// Name, value: what a built-in class keeps outside properties.
    State = 10,
    /// Name, value.
    Property = 11,
    /// Nothing follows. Ends what was given and starts the outcome.
    Outcome = 12,
    Return = 13,
    Throw = 14,
    /// The exit status.
    Exit = 15,
    /// The message of the fatal error.
    Fatal = 16,
    /// Key, value.
    Yield = 17,
    Printed = 18,
    /// Level, message.
    Warning = 19,
    /// The id of a given object with a destructor that the call destroyed.
    Released = 20,
    /// A [`Gap`].
    Gap = 21,
    /// [`ExchangeKind`], the callee's name, and a text that holds the items of that call.
    Exchange = 22,
    /// Nothing follows. A collaborator's call starts, and its `Exchange` comes as it ends.
    Enter = 23,
    /// A list with the engine's number for each node, negative for a resource.
    Handles = 24,
    /// The number of an object whose id the code asked for.
    Identified = 25,
    /// The HTTP status, and a list of headers.
    Response = 26,
    /// A [`HandlerPhase`] of an error handler. If that runs within a built-in, its `Exchange` comes later.
    Handler = 27,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum HandlerPhase {
    Starts = 1,
    Ends = 2,
    /// It was in place before the call began.
    ForeignEnds = 3,
}

/// A kind of state outside the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum VariableKind {
    Setting = 1,
    /// Superglobals too.
    Global = 2,
    /// `Class::$name`.
    Property = 3,
    /// `function::$name`.
    Static = 4,
    Constant = 5,
    /// A variable that a built-in sets in its caller.
    Local = 6,
    /// The parents and interfaces of a collaborator's class.
    Types = 7,
    /// A fact about the PHP that runs a request.
    Php = 8,
    /// What goes into a call to the outside, or comes of it, besides arguments and result.
    Hidden = 9,
}

/// How a call to the outside is matched in replay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum ExchangeKind {
    Read = 1,
    /// A read that moves on through a stream or a result.
    Fetch = 2,
    Effect = 3,
    Hash = 4,
    Collaborator = 5,
    /// A built-in called the program back.
    Callback = 6,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum NodeKind {
    Object = 1,
    Closure = 2,
    Reference = 3,
    Opaque = 4,
}

/// What the live side could not see of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Gap {
    Output = 1,
    Generator = 2,
    Delegation = 3,
    Late = 4,
    Destructor = 5,
    Fiber = 6,
    OpenBuffer = 7,
    Redacted = 8,
    Pruned = 9,
}

/// The first byte of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Tag {
    Null = 0,
    False = 1,
    True = 2,
    /// Zigzag varint.
    Int = 3,
    /// Eight bytes, little-endian.
    Float = 4,
    Text = 5,
    /// Count, then the values of keys 0, 1, 2…
    List = 6,
    /// Count, then each key (`Int` or `Text`) and value.
    Map = 7,
    /// Before a `List` or `Map`: its next free index as an `Int` or `Null` if that is the
    /// usual one, then the position of its internal pointer as a number.
    ArrayState = 8,
    /// Class and case, as texts.
    Enum = 9,
    /// The id of a node. Ids count from 1, in order of first mention.
    Node = 10,
    /// A declared property after `unset()`.
    Unset = 11,
}

/// Gives each enum its `from_code`. It cannot declare them too, since cbindgen expands no macros.
macro_rules! from_code {
    ($($name:ident: $($variant:ident)*;)*) => {$(
        impl $name {
            pub fn from_code(code: u8) -> Option<Self> {
                // Fails to compile if a variant is not listed.
                let _ = |any: Self| match any { $(Self::$variant)|* => () };
                match code {
                    $(_ if code == Self::$variant as u8 => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    )*};
}

from_code! {
    Message: Function Call Source Secret Contents;
    Holder: Parameter SensitiveParameter Constant Environment Server Cookie Field Session;
    Cause: CliEntry WebEntry Included Autoloaded Required Subclass;
    Item: This Class Argument NamedArgument Variable ViaParent Strict Send Node State Property
        Outcome Return Throw Exit Fatal Yield Printed Warning Released Gap Exchange Enter
        Handles Identified Response Handler;
    HandlerPhase: Starts Ends ForeignEnds;
    VariableKind: Setting Global Property Static Constant Local Types Php Hidden;
    ExchangeKind: Read Fetch Effect Hash Collaborator Callback;
    NodeKind: Object Closure Reference Opaque;
    Gap: Output Generator Delegation Late Destructor Fiber OpenBuffer Redacted Pruned;
    Tag: Null False True Int Float Text List Map ArrayState Enum Node Unset;
}

pub mod function_flags {
    pub const METHOD: u32 = 1;
    pub const STATIC: u32 = 2;
    pub const CONSTRUCTOR: u32 = 4;
    pub const PROTECTED: u32 = 8;
    pub const PRIVATE: u32 = 16;
    pub const GENERATOR: u32 = 32;
    /// Closures steer the sampling of their callers and are never announced.
    pub const UNNAMED: u32 = 64;
    /// An entry script, named by its path. Its calls are whole requests.
    pub const SCRIPT: u32 = 128;
}

pub mod parameter_flags {
    pub const VARIADIC: u32 = 1;
    /// Marked `#[SensitiveParameter]`.
    pub const SENSITIVE: u32 = 2;
}

pub fn put_number(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

pub fn put_text(out: &mut Vec<u8>, text: &[u8]) {
    put_number(out, text.len() as u64);
    out.extend_from_slice(text);
}

pub fn put_int(out: &mut Vec<u8>, int: i64) {
    out.push(Tag::Int as u8);
    put_number(out, ((int << 1) ^ (int >> 63)) as u64);
}

/// Reads untrusted bytes. Each method gives `None` where they run out or make no sense.
pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    pub fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    /// The number after a [`Tag::Int`].
    pub fn int(&mut self) -> Option<i64> {
        self.number().map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    pub fn text(&mut self) -> Option<&'a [u8]> {
        let length = self.number()?;
        self.take(usize::try_from(length).ok()?)
    }
}
