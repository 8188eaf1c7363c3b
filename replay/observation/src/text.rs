//! PHP strings. One that is not UTF-8, or holds the project's root, is kept percent-escaped.

use asis_tracer::model::ROOT_MARK;
use std::borrow::Cow;
use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};

/// Stands for the project's root in an escaped text.
pub const ROOT: &str = "%{root}";

/// A string, a name, or the key of an array.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    spelled: String,
    is_escaped: bool,
}

pub(crate) fn escape(bytes: &[u8]) -> String {
    let mut escaped = String::with_capacity(bytes.len());
    let mut start = 0;
    let ends = memchr::memmem::find_iter(bytes, ROOT_MARK).chain([bytes.len()]);
    for (index, end) in ends.enumerate() {
        escaped.push_str(if index > 0 { ROOT } else { "" });
        for chunk in bytes[start..end].utf8_chunks() {
            escaped.push_str(&chunk.valid().replace('%', "%25"));
            chunk
                .invalid()
                .iter()
                .for_each(|byte| write!(escaped, "%{byte:02X}").expect("strings grow"));
        }
        start = end + ROOT_MARK.len();
    }
    escaped
}

/// The bytes of an escaped string, unless it holds the root.
pub(crate) fn unescape(escaped: &str) -> Option<Vec<u8>> {
    let mut parts = escaped.split('%');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (digits, rest) = part.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.as_bytes());
    }
    Some(bytes)
}

fn unescape_with_root(escaped: &str) -> Option<Vec<u8>> {
    Some(escaped.split(ROOT).map(unescape).collect::<Option<Vec<_>>>()?.join(ROOT_MARK))
}

impl Text {
    /// From bytes in which [`ROOT_MARK`] stands for the root.
    pub fn new(bytes: &[u8]) -> Self {
        // The mark of the root is not UTF-8 either.
        match str::from_utf8(bytes) {
            Ok(plain) => plain.into(),
            Err(_) => Self { spelled: escape(bytes), is_escaped: true },
        }
    }

    /// A name or a path as it is shown, and as functions are keyed.
    pub fn display(bytes: &[u8]) -> String {
        Self::new(bytes).spelled
    }

    /// None if an escape is malformed.
    pub fn escaped(spelled: &str) -> Option<Self> {
        let plain = String::from_utf8(unescape_with_root(spelled)?).map(Self::from);
        Some(plain.unwrap_or_else(|_| Self { spelled: spelled.into(), is_escaped: true }))
    }

    /// The string itself, or its escaped form where UTF-8 cannot hold it.
    pub fn as_str(&self) -> &str {
        &self.spelled
    }

    /// The string, if it needs no escapes.
    pub fn plain(&self) -> Option<&str> {
        (!self.is_escaped).then_some(&self.spelled)
    }

    /// The inverse of [`Self::new`].
    pub fn bytes(&self) -> Cow<'_, [u8]> {
        let unescaped = self.is_escaped.then(|| unescape_with_root(&self.spelled)).flatten();
        unescaped.map_or(self.spelled.as_bytes().into(), Cow::Owned)
    }

    pub fn has_root(&self) -> bool {
        self.is_escaped && self.spelled.contains(ROOT)
    }

    pub fn is_empty(&self) -> bool {
        self.spelled.is_empty()
    }

    /// Replaces what [`Self::as_str`] gives.
    pub fn respell(&mut self, edit: impl FnOnce(&str) -> String) {
        self.spelled = edit(&self.spelled);
    }
}

impl From<String> for Text {
    fn from(spelled: String) -> Self {
        Self { spelled, is_escaped: false }
    }
}

impl From<&str> for Text {
    fn from(plain: &str) -> Self {
        plain.to_owned().into()
    }
}

impl PartialEq<str> for Text {
    fn eq(&self, other: &str) -> bool {
        self.plain() == Some(other)
    }
}

/// As a `str` does, so that a map can be asked for one.
impl Hash for Text {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.spelled.hash(hasher);
    }
}

impl indexmap::Equivalent<Text> for str {
    fn equivalent(&self, key: &Text) -> bool {
        key == self
    }
}

impl fmt::Display for Text {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.spelled)
    }
}
