//! Turns the messages of a ring into the model. Their bytes are untrusted: whatever makes no
//! sense gives `None`.

mod call;
mod tape;
mod value;

pub use call::CallMessage;

use crate::ProjectRoot;
use crate::model::{
    Candidate, Contents, Function, FunctionKind, LoadCause, Parameter, Source, Visibility,
};
use asis_shim::ring::FUNCTION_SLOTS;
use asis_shim::wire::{self, Cause, Cursor, Holder, function_flags, parameter_flags};

pub enum Message<'a> {
    /// Names the function whose counters are at `slot` in this ring.
    Function {
        slot: usize,
        function: Function,
    },
    Call(CallMessage<'a>),
    Source(Source),
    Secret(Candidate),
    Contents(Contents),
}

impl<'a> Message<'a> {
    pub fn decode(bytes: &'a [u8], root: &ProjectRoot) -> Option<Self> {
        let from = &mut Cursor(bytes);
        let message = match wire::Message::from_code(from.byte()?)? {
            wire::Message::Function => {
                Self::Function { slot: slot(from)?, function: function(from, root)? }
            }
            wire::Message::Call => Self::Call(CallMessage {
                slot: slot(from)?,
                signature: from.number()?,
                items: std::mem::take(&mut from.0),
            }),
            wire::Message::Source => Self::Source(source(from, root)?),
            wire::Message::Secret => Self::Secret(candidate(from, root)?),
            wire::Message::Contents => Self::Contents(contents(from, root)?),
        };
        from.0.is_empty().then_some(message)
    }
}

fn slot(from: &mut Cursor) -> Option<usize> {
    usize::try_from(from.number()?).ok().filter(|&slot| slot < FUNCTION_SLOTS)
}

fn small_number(from: &mut Cursor) -> Option<u32> {
    from.number()?.try_into().ok()
}

fn function(from: &mut Cursor, root: &ProjectRoot) -> Option<Function> {
    let mut name = from.text()?.to_vec();
    // The name of an anonymous class holds the path of its file.
    root.mark(&mut name);
    let file = root.relative(from.text()?);
    let (first_line, last_line) = (small_number(from)?, small_number(from)?);
    let flags = small_number(from)?;
    let has = |flag| flags & flag != 0;
    let kind = if has(function_flags::SCRIPT) {
        name.clone_from(&file);
        FunctionKind::Script
    } else if has(function_flags::CONSTRUCTOR) {
        FunctionKind::Constructor
    } else if !has(function_flags::METHOD) {
        FunctionKind::Function
    } else if has(function_flags::STATIC) {
        FunctionKind::StaticMethod
    } else {
        FunctionKind::Method
    };
    let visibility = match (has(function_flags::PRIVATE), has(function_flags::PROTECTED)) {
        (true, _) => Visibility::Private,
        (false, true) => Visibility::Protected,
        (false, false) => Visibility::Public,
    };
    let is_generator = has(function_flags::GENERATOR);
    let parameters = (0..from.number()?).map(|_| parameter(from)).collect::<Option<_>>()?;
    Some(Function { name, file, first_line, last_line, kind, visibility, is_generator, parameters })
}

fn parameter(from: &mut Cursor) -> Option<Parameter> {
    let (name, flags) = (from.text()?.to_vec(), small_number(from)?);
    Some(Parameter {
        name,
        is_variadic: flags & parameter_flags::VARIADIC != 0,
        is_sensitive: flags & parameter_flags::SENSITIVE != 0,
    })
}

fn source(from: &mut Cursor, root: &ProjectRoot) -> Option<Source> {
    let (cause, file, class) = (Cause::from_code(from.byte()?)?, from.text()?, from.text()?);
    let cause = match cause {
        Cause::CliEntry => LoadCause::CliEntry,
        Cause::WebEntry => LoadCause::WebEntry,
        Cause::Included => LoadCause::Included,
        Cause::Autoloaded => LoadCause::Autoloaded(class.to_vec()),
        Cause::Required => LoadCause::Required,
        Cause::Subclass => LoadCause::Subclass(class.to_vec()),
    };
    Some(Source { file: root.relative(file), cause })
}

fn contents(from: &mut Cursor, root: &ProjectRoot) -> Option<Contents> {
    let (is_evaluated, name, mut text) = (from.byte()? != 0, from.text()?, from.text()?.to_vec());
    root.mark(&mut text);
    Some(Contents { is_evaluated, name: root.relative(name), text })
}

fn candidate(from: &mut Cursor, root: &ProjectRoot) -> Option<Candidate> {
    let (holder, function, name) = (Holder::from_code(from.byte()?)?, from.text()?, from.text()?);
    let (key, mut value) = (from.text()?, from.text()?.to_vec());
    root.mark(&mut value);
    let [function, name, key] = [function, name, key].map(<[u8]>::to_vec);
    Some(Candidate { holder: holder as u8, function, name, key, value })
}
