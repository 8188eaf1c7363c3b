//! The code that was traced.

use super::Text;
use bincode::{Decode, Encode};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Encode, Decode)]
pub struct Function {
    /// `Shop\total` or `Shop\Cart::total`, under the class that declares it or uses its trait.
    pub name: Text,
    /// Relative to the project's root, or absolute if it lies outside.
    pub file: Text,
    pub first_line: u32,
    pub last_line: u32,
    pub kind: FunctionKind,
    /// Only public functions are sampled. The others are counted.
    pub visibility: Visibility,
    pub is_generator: bool,
    pub parameters: Vec<Parameter>,
}

impl Function {
    /// A command line's entry script that is not traced. Its runs only give the calls that they made.
    pub fn is_driver(&self) -> bool {
        self.kind == FunctionKind::Script && self.visibility == Visibility::Private
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Encode, Decode)]
pub enum FunctionKind {
    Function,
    Method,
    StaticMethod,
    Constructor,
    /// An entry script, named by its path. Its calls are whole requests.
    Script,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Encode, Decode)]
pub enum Visibility {
    Public,
    Protected,
    Private,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Encode, Decode)]
pub struct Parameter {
    pub name: Text,
    pub is_variadic: bool,
    /// Marked `#[SensitiveParameter]`.
    pub is_sensitive: bool,
}

/// A file that PHP ran, traced or not. Replay loads the code in the same order.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Encode, Decode)]
pub struct Source {
    /// Relative to the project's root, or absolute if it lies outside.
    pub file: Text,
    pub cause: LoadCause,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Encode, Decode)]
pub enum LoadCause {
    CliEntry,
    WebEntry,
    /// By code outside any function.
    Included,
    /// For this class.
    Autoloaded(Text),
    /// By a function.
    Required,
    /// However that was, it declares this subclass of a traced class.
    Subclass(Text),
}

/// The text of code or settings that a checkout may lack.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Encode, Decode)]
pub struct Contents {
    pub is_evaluated: bool,
    /// A file as in [`Source`], or the class that `eval`ed code declares.
    pub name: Text,
    pub text: Text,
}
