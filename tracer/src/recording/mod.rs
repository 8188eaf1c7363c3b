//! The recording file, as `docs/recording-format.md` describes it.
//!
//! Values nest, so a thread that reads or writes records needs [`crate::STACK_BYTES`] of stack.

pub(crate) mod codec;
mod digest;
pub(crate) mod frame;
mod ledger;
mod reader;
mod record;
mod union;
mod writer;

pub use codec::{decode_call, encode_call};
pub use digest::{Digested, Records};
pub use ledger::{Account, Ledger};
pub use reader::{Damage, Reader};
pub use record::{Counts, Header, Loss, Losses, Milestone, Record, Redactions};
pub use union::Union;
pub use writer::Writer;

/// The format that this release writes and reads.
pub const VERSION: u32 = 1;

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
        "it has format version {found}, and this asis reads version {VERSION}; \
         use the release that wrote it, or record again"
    )]
    Version { found: u32 },
    #[error("a record of {bytes} bytes is more than a recording can hold")]
    TooLarge { bytes: usize },
    #[error("a stored call is malformed: {0}")]
    Malformed(#[from] bincode::error::DecodeError),
}
