//! What a recording holds.
//!
//! bincode stores these types by position. Once a format version is released, a struct never
//! gains a field and an enum gains variants only at its end.

mod call;
mod candidate;
mod decode;
mod function;
mod texts;
mod value;

pub use call::{Argument, Call, Effect, Ending, Exchange, ExchangeKind, Gap, Given, Outcome, Root};
pub use candidate::Candidate;
pub use function::{Contents, Function, FunctionKind, LoadCause, Parameter, Source, Visibility};
pub use value::{Array, Key, Node, NodeId, NodeKind, ROOT_MARK, Text, Value};
