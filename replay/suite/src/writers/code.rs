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

/// A list between two brackets: on one line, or with an item on each if that is too long.
pub fn list(indent: &str, open: &str, items: &[String], close: &str) -> String {
    let line = format!("{indent}{open}{}{close}", items.join(", "));
    if line.chars().count() <= LINE_WIDTH {
        return line + "\n";
    }
    let items: String = items.iter().map(|item| format!("{indent}    {item},\n")).collect();
    format!("{indent}{open}\n{items}{indent}{close}\n")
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
