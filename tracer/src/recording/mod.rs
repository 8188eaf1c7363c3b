//! The recording file, as `docs/recording-format.md` describes it.
//!
//! Values nest, so a thread that reads or writes records needs [`crate::STACK_BYTES`] of stack.

pub(crate) mod codec;
mod digest;
mod envelope;
mod frame;
mod reader;
mod record;
mod sessions;
mod union;
mod writer;

pub use codec::{decode_call, encode_call};
pub use digest::{Digested, Records};
pub use envelope::Alteration;
pub use reader::{Damage, Reader};
pub use record::{Counts, Header, Loss, Losses, Milestone, Record, Redactions};
pub use sessions::{SessionInfo, Sessions};
pub use union::Union;
pub use writer::Writer;

use crate::keys::PublicKey;

/// The format that this release writes.
pub const VERSION: u32 = 2;

/// It is still read. Its calls were redacted, and its frames are not encrypted.
const PLAIN_VERSION: u32 = 1;

/// Of a recording's file name.
pub const EXTENSION: &str = "asis";

const MAGIC: [u8; 8] = *b"\x89asis\r\n\x1a";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("it is not an asis recording; those are the .asis files that `asis record` writes")]
    Foreign,
    #[error("it was cut off before its first frame; delete it and record again")]
    Empty,
    #[error(
        "it has format version {found}, and this asis reads versions {PLAIN_VERSION} to {VERSION}; \
         use the release that wrote it, or record again"
    )]
    Version { found: u32 },
    /// The `readers` are unknown if the file's head is damaged.
    #[error("it is encrypted for a key that is not at hand")]
    NoKey { readers: Vec<PublicKey> },
    #[error(
        "it was altered after it was written: {0}. Copy it again from where it was recorded, \
         or delete it and record again"
    )]
    Altered(Alteration),
    #[error("a record of {bytes} bytes is more than a recording can hold")]
    TooLarge { bytes: usize },
    #[error("a stored call is malformed: {0}")]
    Malformed(#[from] bincode::error::DecodeError),
}
