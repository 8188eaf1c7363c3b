//! A value that may be a secret, which the extension reports whether or not it samples a call.

use super::Text;
use bincode::{Decode, Encode};

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct Candidate {
    /// The code of an [`asis_shim::wire::Holder`].
    pub holder: u8,
    /// Empty unless the holder is a parameter.
    pub function: Text,
    pub name: Text,
    /// Of the entry that has the value, if a parameter holds an array.
    pub key: Text,
    pub value: Text,
}
