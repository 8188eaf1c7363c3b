//! PHP source as a small tree. Only this module knows the parser.

mod lower;
mod short_tags;
mod tree;

pub use tree::{Kind, Node};

use std::ops::Range;
use std::path::Path;

/// Larger files are generated data, and the tree takes some fifty times their size.
const MOST_BYTES: u64 = 16 << 20;

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct SyntaxError {
    pub line: u32,
    pub cause: String,
}

pub struct Source {
    /// The file as it is, in any encoding that holds ASCII. Spans are offsets in it.
    pub bytes: Vec<u8>,
    pub tree: Node,
    /// The same length, with `_` for each byte that is not UTF-8 and spaces for comments.
    bare: String,
    line_starts: Vec<usize>,
}

/// PHP takes any byte above 127 for a letter, and the parser takes only UTF-8.
fn masked(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| '_'));
    }
    text
}

/// The offset after each line's end, which for PHP is LF, CRLF or a lone CR.
pub fn line_ends(bytes: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr2_iter(b'\n', b'\r', bytes)
        .filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n'))
        .map(|at| at + 1)
}

impl Source {
    /// The error says why, without the file's name.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        anyhow::ensure!(path.metadata()?.len() <= MOST_BYTES, "it is larger than 16 MiB");
        Ok(Self::parse(std::fs::read(path)?)?)
    }

    pub fn parse(bytes: Vec<u8>) -> Result<Self, SyntaxError> {
        let line_starts: Vec<usize> = [0].into_iter().chain(line_ends(&bytes)).collect();
        let line = |offset| line_starts.partition_point(|&start| start <= offset) as u32;
        if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
            return Err(SyntaxError { line: 1, cause: "PHP cannot run UTF-16".into() });
        }
        let (tree, bare) = short_tags::parse(&masked(&bytes))
            .map_err(|(offset, cause)| SyntaxError { line: line(offset), cause })?;
        Ok(Self { bytes, tree, bare, line_starts })
    }

    /// Counts from 1.
    pub fn line(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    /// The first and last line of a span.
    pub fn lines(&self, span: &Range<usize>) -> (u32, u32) {
        (self.line(span.start), self.line(span.end.saturating_sub(1).max(span.start)))
    }

    /// The span of the whole lines that hold `span`, with the last one's end.
    pub fn whole_lines(&self, span: &Range<usize>) -> Range<usize> {
        let (first, last) = self.lines(span);
        let end = self.line_starts.get(last as usize).copied().unwrap_or(self.bytes.len());
        self.line_starts[first as usize - 1]..end
    }

    /// The code in a span without its comments, for reading. Edits are made to [`Source::bytes`].
    pub fn text(&self, span: &Range<usize>) -> &str {
        self.bare.get(span.clone()).unwrap_or_default()
    }

    /// The same without white space, so that two spellings of one expression are equal.
    pub fn gist(&self, node: &Node) -> String {
        match node.kind {
            Kind::Text => format!("{:?}", node.name),
            Kind::Template => self.text(&node.span).into(),
            _ => {
                let (mut gist, mut at) = (String::new(), node.span.start);
                for child in &node.children {
                    gist.extend(self.text(&(at..child.span.start)).split_whitespace());
                    gist += &self.gist(child);
                    at = child.span.end;
                }
                gist.extend(self.text(&(at..node.span.end)).split_whitespace());
                gist
            }
        }
    }
}

/// Source for people: as UTF-8 if it is that, and else as Latin-1.
pub fn readable(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) => text.into(),
        Err(_) => bytes.iter().map(|&byte| char::from(byte)).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_and_lines_hold_in_latin_1_with_any_line_ends_inline_html_and_short_tags() {
        let code = b"<p>caf\xe9</p>\r\n<? /* \xe9 */\rfunction th\xe9($a) {\n return $a /* + */ - 1; } ?>\r\n<b>";
        let source = Source::parse(code.to_vec()).unwrap();
        let sum = source.tree.all().find(|it| it.kind == Kind::Binary).unwrap();
        assert_eq!(&source.bytes[sum.span.clone()], b"$a /* + */ - 1");
        assert_eq!((sum.name.as_str(), source.line(sum.span.start)), ("-", 4));
        assert_eq!(source.gist(sum), "$a-1");
    }

    #[test]
    fn a_syntax_error_has_its_line() {
        let error = Source::parse(b"<?php\n\n$a = (1 + ;".to_vec()).err().unwrap();
        assert_eq!(error.line, 3);
    }
}
