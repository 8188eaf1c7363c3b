//! What the report cannot tell yet, and the command that fills each gap.

use super::traffic::Traffic;
use crate::terminal::count;
use asis_tools::report::{Report, State, Totals};
use serde::Serialize;

#[derive(Serialize)]
pub struct Gap {
    /// A stable name.
    kind: &'static str,
    pub cause: String,
    pub command: String,
}

impl Gap {
    pub fn of_rules(error: &anyhow::Error, flags: &str) -> Self {
        let cause = format!("The rules could not be tried: {error:#}.");
        Self { kind: "rules", cause, command: format!("asis rules{flags}") }
    }
}

/// The most pressing first.
pub fn find(report: &Report, traffic: &Traffic, flags: &str) -> Vec<Gap> {
    let Totals { observations, failing, mutated_files, outdated_files, .. } = report.totals;
    let waiting = report.functions.iter().filter(|it| it.state == State::Waiting).count();
    let counted = |number: usize, noun| count(number as u64, noun);
    let mut gaps = Vec::new();
    let mut add = |kind, cause: &str, command: &str| {
        let flags = if ["recordings", "unheld"].contains(&kind) { "" } else { flags };
        gaps.push(Gap { kind, cause: cause.into(), command: format!("asis {command}{flags}") });
    };
    if failing > 0 {
        let failing = counted(failing, "observation");
        add("changed", &format!("Today's code fails {failing}, left out of coverage."), "check");
    }
    let mut unheld = report.requests.iter().filter(|it| it.state == State::Skipped);
    if let Some(first) = unheld.next() {
        let requests = counted(unheld.count() + 1, "recorded request");
        let cause = format!("The suite lacks {requests} that did not replay.");
        add("unheld", &cause, &format!("explain {}", first.id));
    }
    if traffic.sessions.is_empty() {
        let cause = "There is no recording, so calls, losses and reasons for skipping are unknown.";
        add("recordings", cause, "record -- php your-script.php");
    }
    if observations == 0 {
        add("suite", "There is no suite, so nothing is locked.", "generate");
    } else if waiting > 0 {
        let waiting = counted(waiting, "recorded function");
        let cause = format!("There is neither a test nor a current reason for {waiting}.");
        add("waiting", &cause, "generate");
    }
    if observations > 0 && outdated_files > 0 {
        let files = counted(outdated_files, "file");
        let cause = format!("The mutation score of {files} is older than the code or the tests.");
        add("outdated", &cause, "mutate");
    } else if observations > 0 && mutated_files == 0 {
        add("mutation", "The tests' strength has not been measured.", "mutate");
    }
    gaps
}
