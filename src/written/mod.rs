//! What the readers of files that people edit have in common.

pub mod observations;
pub mod rules;

use crate::exit::{unreadable, usage};
use crate::terminal;
use anyhow::Result;
use std::fmt::Display;
use std::io::Read;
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
        let (name, mut bytes) = (terminal::path(path), Vec::new());
        std::fs::File::open(path)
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

pub fn unknown_key(key: &str, known: &[&str]) -> String {
    let distance = |known: &&&str| strsim::damerau_levenshtein(&key.to_lowercase(), known);
    let nearest = known.iter().min_by_key(distance).expect("some keys are known");
    format!("unknown key `{key}`; did you mean `{nearest}`? The keys here are {}", known.join(", "))
}
