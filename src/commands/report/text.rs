//! The report's overview for the terminal.

use super::Summary;
use crate::terminal::{count, escape};
use asis_tools::check::Visibility;
use asis_tools::report::{Report, State, Totals};
use indicatif::HumanCount;

fn label(state: State) -> &'static str {
    match state {
        State::Locked => "locked",
        State::Indirect => "run by other functions' tests",
        State::Waiting => "recorded, and waiting for generate",
        State::Skipped => "skipped",
        State::Changed => "changed since it was locked",
        State::Unreached => "never reached",
    }
}

fn functions(totals: &Totals) -> Vec<String> {
    let seen = count(totals.seen as u64, "function");
    let states = totals.states.iter().filter(|(_, number)| **number > 0);
    let states = states.map(|(state, number)| {
        format!("{:>8}  {}", HumanCount(*number as u64).to_string(), label(*state))
    });
    let head = format!("{seen} seen, {} of them public.", HumanCount(totals.public as u64));
    [head].into_iter().chain(states).collect()
}

fn requests(report: &Report) -> Option<String> {
    let [locked, changed, unheld] = [State::Locked, State::Changed, State::Skipped]
        .map(|state| report.requests.iter().filter(|it| it.state == state).count());
    (!report.requests.is_empty())
        .then(|| format!("Requests: {locked} locked, {changed} changed, {unheld} not replayed."))
}

fn changes(report: &Report) -> Option<String> {
    let [visible, internal, unknown] =
        [Visibility::Visible, Visibility::Internal, Visibility::Unknown]
            .map(|kind| report.changes.iter().filter(|it| it.visibility == kind).count());
    (!report.changes.is_empty()).then(|| {
        format!("Changes: {visible} visible, {internal} internal, {unknown} with no outer test.")
    })
}

fn measures(totals: &Totals) -> Vec<String> {
    let Totals { measures, observations, .. } = totals;
    let coverage = (*observations > 0).then(|| {
        let statements = count(measures.statements as u64, "statement");
        let tests = count(*observations as u64, "test");
        format!("Coverage: {:.1}% of {statements}, by {tests}.", measures.coverage)
    });
    let strength = measures.msi.map(|msi| {
        format!(
            "Mutation score: {msi:.1}% in {}, with {}.",
            count(totals.mutated_files as u64, "file"),
            count(totals.survivors as u64, "survivor"),
        )
    });
    coverage.into_iter().chain(strength).collect()
}

pub fn describe(summary: &Summary) -> String {
    let Summary { report, rules, traffic, gaps, .. } = summary;
    let mut lines = vec![summary.note.into(), String::new()];
    lines.extend(functions(&report.totals));
    lines.extend(requests(report).into_iter().chain(changes(report)));
    lines.extend(measures(&report.totals));
    if report.totals.sealed > 0 {
        lines.push(format!("Sealed: {}.", count(report.totals.sealed as u64, "test")));
    }
    if !rules.is_empty() {
        let holding = rules.iter().filter(|rule| rule.holds()).count();
        let conflicts = count(rules.iter().map(|it| it.conflicts.len() as u64).sum(), "conflict");
        lines.push(format!("Rules that hold: {holding} of {}, with {conflicts}.", rules.len()));
    }
    lines.extend(traffic.losses.iter().map(ToString::to_string));
    lines.extend(traffic.redactions.lines(3));
    let unreadable = report.plan.unreadable.iter();
    lines.extend(unreadable.map(|(path, cause)| format!("{path} is left out: {cause}")));
    lines.extend((!gaps.is_empty()).then(String::new));
    lines.extend(gaps.iter().map(|gap| format!("{} Run: {}", gap.cause, gap.command)));
    Vec::from_iter(lines.iter().map(|line| escape(line.as_bytes()))).join("\n")
}
