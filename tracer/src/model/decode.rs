//! Decodes a [`Value`] and an [`Exchange`] as bincode's derive would, but refuses nesting that could exhaust the stack.

use super::{Array, Exchange, Value};
use asis_shim::session::Limits;
use bincode::Decode;
use bincode::de::Decoder;
use bincode::error::DecodeError;
use std::cell::Cell;

thread_local! {
    // Not in the decoder's context, which would tie every type that holds a value to it.
    static OPEN_ARRAYS: Cell<usize> = const { Cell::new(0) };
    static IS_IN_EXCHANGE: Cell<bool> = const { Cell::new(false) };
}

impl<Context> Decode<Context> for Value {
    fn decode<D: Decoder<Context = Context>>(decoder: &mut D) -> Result<Self, DecodeError> {
        Ok(match u32::decode(decoder)? {
            0 => Self::Null,
            1 => Self::Bool(Decode::decode(decoder)?),
            2 => Self::Int(Decode::decode(decoder)?),
            3 => Self::Float(Decode::decode(decoder)?),
            4 => Self::Text(Decode::decode(decoder)?),
            5 => Self::Array(array(decoder)?),
            6 => Self::Enum(Decode::decode(decoder)?),
            7 => Self::Node(Decode::decode(decoder)?),
            8 => Self::Unset,
            _ => return Err(DecodeError::Other("unknown kind of value")),
        })
    }
}

bincode::impl_borrow_decode!(Value);

fn array<D: Decoder>(decoder: &mut D) -> Result<Box<Array>, DecodeError> {
    let open = OPEN_ARRAYS.get();
    if open >= Limits::MAX.depth {
        return Err(DecodeError::Other("arrays are nested too deeply"));
    }
    OPEN_ARRAYS.set(open + 1);
    let array = Decode::decode(decoder);
    OPEN_ARRAYS.set(open);
    array
}

impl<Context> Decode<Context> for Exchange {
    fn decode<D: Decoder<Context = Context>>(decoder: &mut D) -> Result<Self, DecodeError> {
        if IS_IN_EXCHANGE.replace(true) {
            return Err(DecodeError::Other("one exchange lies within another"));
        }
        let fields = Decode::decode(decoder);
        IS_IN_EXCHANGE.set(false);
        fields.map(|(kind, name, inner, given, outcome)| Self { kind, name, inner, given, outcome })
    }
}

bincode::impl_borrow_decode!(Exchange);
