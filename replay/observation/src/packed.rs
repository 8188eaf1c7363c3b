//! An observation at rest. Thousands wait at a time, and PHP is sent them as they are.

use crate::{Observation, parse};
use serde::{Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};

/// It takes a fraction of the memory.
#[derive(Clone, Debug)]
pub struct Packed {
    json: Box<RawValue>,
    /// Whether it is to end in a fatal error.
    pub is_fatal: bool,
}

impl Observation {
    pub fn pack(&self) -> Packed {
        Packed { json: to_raw_value(self).expect("it is JSON"), is_fatal: self.outcome.is_fatal() }
    }
}

impl Packed {
    pub fn unpack(&self) -> Observation {
        parse(self.bytes()).expect("it was packed from one")
    }

    /// One line of JSON, to be measured, digested or handed to PHP.
    pub fn bytes(&self) -> &[u8] {
        self.json.get().as_bytes()
    }
}

impl PartialEq for Packed {
    fn eq(&self, other: &Self) -> bool {
        self.bytes() == other.bytes()
    }
}

impl Serialize for Packed {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(to)
    }
}
