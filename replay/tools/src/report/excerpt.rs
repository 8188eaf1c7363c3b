//! A stretch of a file as a page shows it: its text, the lines that tests run, and its survivors.

use super::code::Parsed;
use super::reach::Reach;
use crate::mutate::scores::Survivor;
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
    /// For each line: `+` if a test that holds runs it, and `!` if only a failing one does. A statement
    /// that none runs has `-`, or `?` if a failing test was stopped here. Other lines have a space.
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

    /// `is_stopped` says that a test that enters it did not get to its end.
    pub fn excerpt(&self, reach: &Reach, is_stopped: bool) -> Excerpt {
        let path = self.file.path();
        let mark = |lines: &Lines| {
            let signs = [(reach.passing, '+'), (&reach.failing, '!')];
            signs.into_iter().find(|(tests, _)| tests.runs(path, lines)).map(|(_, sign)| sign)
        };
        let unrun = if is_stopped { '?' } else { '-' };
        let mut marks: Vec<char> =
            self.lines.clone().map(|line| mark(&(line..=line)).unwrap_or(' ')).collect();
        // A statement comes before those of the closures in it, which overrule it.
        for statement in &self.file.declared.statements {
            let mark = mark(statement).unwrap_or(unrun);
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
