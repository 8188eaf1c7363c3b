//! A check's report for a terminal.

use super::{View, headline, uncovered_line};
use crate::terminal::escape;
use asis_tools::check::{Basis, CheckReport, Failed, Visibility};
use asis_worker::FailureKind;

const MOST_UNCOVERED: usize = 20;

pub(super) fn render(view: &View) -> String {
    let mut lines = Vec::from_iter(view.verdict().map(|it| it + "\n"));
    for finding in &view.report.findings {
        lines.push(headline(finding));
        lines.extend(view.details(finding).into_iter().map(|line| format!("  {line}")));
        lines.push(String::new());
    }
    if let Some(uncovered) = view.report.uncovered.as_ref().filter(|it| !it.is_empty()) {
        let shown = if view.shows_all { uncovered.len() } else { MOST_UNCOVERED };
        lines.push("Changed lines that no observation covers:".into());
        lines.extend(uncovered.iter().take(shown).map(|it| format!("  {}", uncovered_line(it))));
        lines.extend(
            (uncovered.len() > shown).then(|| format!("  And {} more.", uncovered.len() - shown)),
        );
        lines.push(String::new());
    }
    let doubt = view.report.doubt.as_ref();
    lines.extend(doubt.map(|why| format!("Everything was in question: {}.", escape(why))));
    lines.push(view.summary());
    lines.join("\n")
}

/// What to do about the findings.
pub fn advice(report: &CheckReport) -> Vec<&'static str> {
    let findings = || report.findings.iter().filter(|it| it.visibility != Visibility::Internal);
    let has = |basis| findings().any(|it| it.basis == basis);
    let failures = || findings().flat_map(|it| &it.failures);
    let is_gone = |it: &Failed| it.failure.lacks_file;
    let is_reviewable = |it: &Failed| {
        !matches!(it.failure.kind, FailureKind::Missing | FailureKind::Load | FailureKind::NoKey)
    };
    let mut advice = Vec::new();
    if has(Basis::Missing) || failures().any(is_gone) {
        advice.push("If code was renamed or moved: asis rename");
        advice.push("If it was deleted: asis review --prune");
    }
    advice.extend(
        has(Basis::NoKey).then_some("To check the rest alone: asis check --without-sealed"),
    );
    if has(Basis::Load) {
        advice.push("First make the code load again. The other changes may come of that.");
    } else if failures().any(is_reviewable) {
        advice.push("If a change is meant: asis review");
    }
    advice
}
