//! Asks about each change in a terminal, one key for each answer. Nothing is written here.

use super::{advice, comparison};
use crate::findings;
use crate::terminal::{self, escape};
use anyhow::{Context, Result};
use asis_tools::check::Finding;
use asis_tools::review::{Change, Decision, Remedy};
use console::{Key, Term};

fn fits(decision: Decision, change: &Change) -> bool {
    decision != Decision::Accepted || matches!(change.remedy, Remedy::Accept | Remedy::Replace)
}

const ANSWERS: [(char, &str, Decision); 4] = [
    ('a', "accept", Decision::Accepted),
    ('d', "drop", Decision::Dropped),
    ('r', "reject", Decision::Rejected),
    ('s', "skip", Decision::Skipped),
];

/// The decision and whether it is for the rest of the group; None to stop asking.
fn ask(change: &Change, others: usize) -> Result<Option<(Decision, bool)>> {
    let answers = || ANSWERS.iter().filter(|(.., decision)| fits(*decision, change));
    let offered: String = answers().map(|(key, word, _)| format!("{key} {word}   ")).collect();
    let group = match others {
        0 => String::new(),
        _ => format!("\n  A capital letter also answers for the {others} left in this group."),
    };
    terminal::print(format_args!("{group}\n  {offered}q save and quit"))?;
    loop {
        // On Ctrl-C, this restores the terminal and raises the signal.
        let key = Term::stdout().read_key().context("cannot read from the terminal")?;
        let Key::Char(typed) = key else { continue };
        if let Some((_, word, decision)) = answers().find(|it| it.0.eq_ignore_ascii_case(&typed)) {
            terminal::print(format_args!("  > {word}\n"))?;
            return Ok(Some((*decision, typed.is_ascii_uppercase())));
        }
        if matches!(typed, 'q' | 'Q' | '\u{4}') {
            return Ok(None);
        }
    }
}

pub fn hold(groups: Vec<(&Finding, Vec<&mut Change>)>) -> Result<()> {
    let (total, mut number) = (groups.iter().map(|(_, changes)| changes.len()).sum::<usize>(), 0);
    for (finding, changes) in groups.into_iter().filter(|(_, changes)| !changes.is_empty()) {
        terminal::print(format_args!("{}\n", findings::headline(finding)))?;
        let (mut for_all, mut left) = (None, changes.len());
        for change in changes {
            (number, left) = (number + 1, left - 1);
            // Dropping loses a test, so it carries over only to changes of the same sort.
            let carries_over = |(decision, remedy): &(Decision, Remedy)| {
                fits(*decision, change)
                    && (*decision != Decision::Dropped || *remedy == change.remedy)
            };
            if let Some((decision, _)) = for_all.filter(carries_over) {
                change.decision = decision;
                continue;
            }
            let mut lines = findings::failure(change.failed);
            lines.push(format!("  locked: it {}", escape(&change.before)));
            lines.extend(change.after.as_ref().map(|it| format!("  today:  it {}", escape(it))));
            lines.extend(comparison(change));
            lines.extend(advice(change).map(|it| format!("  {it}")));
            terminal::print(format_args!("[{number}/{total}] {}", lines.join("\n")))?;
            let Some((decision, is_for_all)) = ask(change, left)? else { return Ok(()) };
            change.decision = decision;
            for_all = for_all.or(is_for_all.then_some((decision, change.remedy)));
        }
    }
    Ok(())
}
