//! A stretch of a file as a page shows it: its text, the lines that tests run, and its survivors.

use super::code::Parsed;
use crate::mutate::scores::Survivor;
use crate::plan::Evidence;
use asis_source::inventory::Lines;
use asis_source::syntax::readable;
use serde::Serialize;

/// A longer one is cut, as it is data rather than code.
const MOST_BYTES: usize = 256 << 10;

/// Where a function or script is in today's code.
#[derive(Clone)]
pub struct Span<'a> {
    pub file: &'a Parsed,
    pub lines: Lines,
    /// Whether it is the code outside the file's functions.
    pub is_script: bool,
}

#[derive(Serialize)]
pub struct Excerpt {
    text: String,
    is_cut: bool,
    /// For each line: `+` if a test runs it, `-` if it has a statement that none runs, or a space.
    marks: String,
    survivors: Vec<Survivor>,
}

impl Span<'_> {
    fn owns(&self, line: u32) -> bool {
        let functions = &self.file.declared.functions;
        self.lines.contains(&line)
            && !(self.is_script && functions.iter().any(|it| it.lines.contains(&line)))
    }

    pub fn statements(&self) -> impl Iterator<Item = &Lines> {
        self.file.declared.statements.iter().filter(|it| self.owns(*it.start()))
    }

    pub fn survivors(&self) -> impl Iterator<Item = &Survivor> {
        self.file.survivors().iter().filter(|it| self.owns(it.line))
    }

    pub fn excerpt(&self, evidence: &Evidence) -> Excerpt {
        let runs = |lines: &Lines| evidence.runs(self.file.path(), lines);
        let mut marks: Vec<char> =
            self.lines.clone().map(|line| if runs(&(line..=line)) { '+' } else { ' ' }).collect();
        // A statement comes before those of the closures in it, which overrule it.
        for statement in &self.file.declared.statements {
            let mark = if runs(statement) { '+' } else { '-' };
            for line in statement.clone().filter(|line| self.lines.contains(line)) {
                marks[(line - self.lines.start()) as usize] = mark;
            }
        }
        let mut text = readable(self.file.text(&self.lines));
        let is_cut = text.len() > MOST_BYTES;
        if let Some((end, _)) = text.char_indices().find(|(at, _)| *at >= MOST_BYTES) {
            text.truncate(end);
        }
        let survivors = self.survivors().cloned().collect();
        Excerpt { text, is_cut, marks: marks.into_iter().collect(), survivors }
    }
}
