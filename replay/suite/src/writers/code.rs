//! Pieces of PHP source that the tests of both frameworks share.

use crate::KnownBug;
use asis_observation::Observation;

const LINE_WIDTH: usize = 120;

pub const BASE: &str = "Asis\\CurrentBehaviourTestCase";
pub const GROUP: &str = "current-behaviour";
pub const EXTENSION_GROUP: &str = "needs-asis-extension";
const KEY_GROUP: &str = "needs-asis-key";
const BUG_GROUP: &str = "known-bug";
pub const WARNING: &str =
    "Current behaviour, as recorded. It may include bugs: this is not a specification.";

/// A list between two brackets: on one line, or on several if that is too long.
pub fn list(indent: &str, open: &str, items: &[String], close: &str) -> String {
    let line = format!("{indent}{open}{}{close}", items.join(", "));
    if line.chars().count() <= LINE_WIDTH {
        return line + "\n";
    }
    let (inner, mut rows) = (format!("{indent}    "), Vec::<Vec<&str>>::new());
    for item in items {
        let width =
            |row: &[&str]| row.iter().map(|it| it.chars().count() + ", ".len()).sum::<usize>();
        match rows.last_mut() {
            // An array's items share lines.
            Some(row)
                if open.ends_with('[')
                    && inner.len() + width(row) + width(&[item]) <= LINE_WIDTH =>
            {
                row.push(item)
            }
            _ => rows.push(vec![item]),
        }
    }
    let row = |row: Vec<&str>| match row[..] {
        [item] => wrapped(&inner, item, ","),
        _ => format!("{inner}{},\n", row.join(", ")),
    };
    let items: String = rows.into_iter().map(row).collect();
    format!("{indent}{open}\n{items}{indent}{close}\n")
}

/// An expression of literals and calls, broken within its last brackets if it is too long for a line.
pub fn wrapped(indent: &str, code: &str, end: &str) -> String {
    let (mut depth, mut quote, mut is_escaped) = (0, None, false);
    let (mut open, mut commas) = (0, Vec::new());
    for (at, character) in code.char_indices() {
        match (quote, character) {
            (Some(_), _) if std::mem::take(&mut is_escaped) => {}
            (Some(_), '\\') => is_escaped = true,
            (Some(mark), _) => quote = quote.filter(|_| character != mark),
            (None, '\'' | '"') => quote = Some(character),
            (None, '(' | '[') if depth == 0 => (depth, open, commas) = (1, at + 1, Vec::new()),
            (None, '(' | '[') => depth += 1,
            (None, ')' | ']') => depth -= 1,
            (None, ',') if depth == 1 => commas.push(at),
            _ => {}
        }
    }
    let Some(close) = code.strip_suffix([')', ']']).map(str::len).filter(|&it| it > open) else {
        return format!("{indent}{code}{end}\n");
    };
    let starts = [open].into_iter().chain(commas.iter().map(|it| it + ", ".len()));
    let items = starts
        .zip(commas.iter().copied().chain([close]))
        .map(|(from, to)| code[from..to].to_owned());
    list(indent, &code[..open], &Vec::from_iter(items), &format!("{}{end}", &code[close..]))
}

pub fn comment(indent: &str, text: &str) -> String {
    // A line break or a closing tag would end the comment.
    format!("{indent}// {}\n", text.replace(char::is_control, " ").replace("?>", "? >"))
}

/// The comments on the bugs that an observation's test locks, and the test's own groups.
pub fn marks(
    indent: &str,
    observation: &Observation,
    bugs: &[KnownBug],
) -> (String, Vec<&'static str>) {
    let bugs = bugs.iter().filter(|bug| bug.marks(observation));
    let remarks: String = bugs.map(|bug| comment(indent, &bug.remark())).collect();
    let groups = [
        observation.needs_extension().then_some(EXTENSION_GROUP),
        observation.is_sealed().then_some(KEY_GROUP),
        (!remarks.is_empty()).then_some(BUG_GROUP),
    ];
    (remarks, groups.into_iter().flatten().collect())
}

/// The words of `text` that fit within `length`, as part of a method's name.
pub fn words(text: &str, length: usize) -> String {
    let mut spelled = text.replace("''", " empty ").replace("[]", " empty ");
    for digit in '0'..='9' {
        spelled = format!(" {spelled}").replace(&format!(" -{digit}"), &format!(" minus {digit}"));
    }
    let mut joined = String::new();
    for word in
        spelled.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
    {
        if joined.len() + word.len() > length {
            break;
        }
        joined += if joined.is_empty() { "" } else { "_" };
        joined += &word.to_ascii_lowercase();
    }
    joined
}
