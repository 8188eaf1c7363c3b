//! What the readers of files that people edit have in common.

pub mod observations;
pub mod rules;

use crate::exit::{unreadable, usage};
use crate::terminal;
use anyhow::Result;
use std::fmt::Display;
use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

const MOST_BYTES: u64 = 16 << 20;

/// An offset in a file, and what is wrong there.
pub type Fault = (usize, String);

pub struct Text {
    /// The file's path, as it is shown.
    pub name: String,
    /// Without a byte-order mark.
    pub text: String,
    line_ends: Vec<usize>,
}

impl Text {
    pub fn read(path: &Path) -> Result<Self> {
        Self::of(path, File::open(path))
    }

    /// For any source, which `path` names.
    pub fn of(path: &Path, source: io::Result<impl Read>) -> Result<Self> {
        let (name, mut bytes) = (terminal::path(path), Vec::new());
        source
            .and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| unreadable(path, error))?;
        if bytes.len() as u64 > MOST_BYTES {
            return Err(usage(format!("{name} is larger than 16 MiB. Split it")));
        }
        Self::new(name, bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes))
    }

    pub fn new(name: String, bytes: &[u8]) -> Result<Self> {
        let line_ends = (0..bytes.len()).filter(|&at| bytes[at] == b'\n').collect();
        let file = Self { name, text: String::new(), line_ends };
        match str::from_utf8(bytes) {
            Ok(text) => Ok(Self { text: text.into(), ..file }),
            Err(error) => {
                Err(file.error((error.valid_up_to(), "this is not UTF-8; save the file so".into())))
            }
        }
    }

    pub fn line(&self, offset: usize) -> usize {
        1 + self.line_ends.partition_point(|&end| end < offset)
    }

    pub fn error(&self, (offset, cause): Fault) -> anyhow::Error {
        self.error_on(self.line(offset), cause)
    }

    pub fn error_on(&self, line: usize, cause: impl Display) -> anyhow::Error {
        usage(format!("{}:{line}: {}", self.name, terminal::escape(cause.to_string())))
    }
}

/// Replaces a file whole or not at all. A link to it stays, and so does its owner. It gets no more
/// permissions than it had, nor than `mode`.
pub fn replace(path: &Path, text: &str, mode: u32) -> io::Result<()> {
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let folder = path.with_file_name("");
    let mut draft =
        tempfile::Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(&folder)?;
    if let Ok(old) = path.metadata() {
        draft.as_file().set_permissions(Permissions::from_mode(old.mode() & mode))?;
        // Only root may give a file away, and any other user's editor would not either.
        let _ = fchown(&draft, Some(old.uid()), Some(old.gid()));
    }
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist(&path).map_err(|failure| failure.error)?;
    File::open(folder)?.sync_all()
}

pub fn unknown_key(key: &str, known: &[&str]) -> String {
    let distance = |known: &&&str| strsim::damerau_levenshtein(&key.to_lowercase(), known);
    let nearest = known.iter().min_by_key(distance).expect("some keys are known");
    format!("unknown key `{key}`; did you mean `{nearest}`? The keys here are {}", known.join(", "))
}
