//! The result of `generate` in words: what has no test and why, what changed, and the totals.

use crate::terminal::{count, escape};
use asis_lock::FailedReplay;
use asis_lock::generate::{FunctionReport, GenerateReport, Skipped};
use asis_lock::reason::Reason;
use asis_worker::{Incident, Location};
use bytesize::ByteSize;
use indicatif::HumanCount;
use std::collections::BTreeMap;

fn group(reason: Reason, functions: &[&FunctionReport]) -> String {
    let (number, meaning) = (count(functions.len() as u64, "function"), reason.meaning());
    let joint = if functions.len() > 1 { ", each of which" } else { " that" };
    let mut lines = vec![format!("No test for {number}{joint} {meaning}:")];
    for function in functions {
        let detail = &function.skipped[0].detail;
        let joint = if detail.is_empty() { "" } else { ": " };
        lines.push(escape(format!("  {}{joint}{detail}", function.name)));
    }
    lines.push(format!("  Remedy: {}.\n", reason.remedy()));
    lines.join("\n")
}

fn incident(label: &str, Incident { kind, detail, at }: &Incident) -> String {
    let place = at.as_ref().map(|Location { file, line }| format!(" at {file}:{line}"));
    format!("  {label}{kind}{}: {detail}", place.unwrap_or_default())
}

/// Why a request or a call does not hold.
pub fn failure(it: &FailedReplay) -> String {
    let story = &it.divergence;
    let mut lines = vec![format!("{} ({}, id {}) {}:", it.subject, it.function, it.id, it.meaning)];
    let places = [("at", &story.at), ("after", &story.after)];
    for (word, Location { file, line }) in
        places.iter().filter_map(|it| Some((it.0, it.1.as_ref()?)))
    {
        lines.push(format!("  It leaves the recording {word} {file}:{line}"));
    }
    lines.extend((!it.detail.is_empty()).then(|| format!("  {}", it.detail)));
    let labels = ["Before that: "].into_iter().chain(std::iter::repeat("Then: "));
    lines.extend(labels.zip(&story.before).map(|(label, it)| incident(label, it)));
    lines.extend(story.php.iter().map(|difference| format!("  PHP differs: {difference}")));
    lines.push(format!("  Remedy: {}.", it.remedy));
    Vec::from_iter(lines.into_iter().map(escape)).join("\n")
}

/// What must not be overlooked, however many tests were written.
pub fn alarm(report: &GenerateReport) -> Option<String> {
    let first = report
        .failed_requests
        .first()
        .filter(|_| report.failed_requests.len() * 2 > report.requests_tried)?;
    Some(format!(
        "most requests could not be replayed: {} of {}. The suite does not cover them, and will \
         miss bugs in the code that they run. Start with `asis explain {}`",
        report.failed_requests.len(),
        report.requests_tried,
        first.id
    ))
}

pub fn describe(report: &GenerateReport) -> String {
    let mut by_reason: BTreeMap<Reason, Vec<&FunctionReport>> = BTreeMap::new();
    for function in report.functions.iter().filter(|function| function.tests == 0) {
        by_reason.entry(function.skipped[0].reason).or_default().push(function);
    }
    let hidden = by_reason.get(&Reason::NotPublic).map_or(0, Vec::len);
    // What needs no action comes first, and scrolls away first.
    let mut groups: Vec<_> = by_reason.into_iter().collect();
    groups.sort_by_key(|(reason, functions)| {
        (*reason != Reason::NotPublic, std::cmp::Reverse(functions.len()))
    });
    // A request that does not hold is the cause, and the functions that it costs are the effect.
    let mut parts = Vec::from_iter(report.failed_requests.iter().map(|it| failure(it) + "\n"));
    let is_told = |script: &FunctionReport| {
        report.failed_requests.iter().any(|it| it.function == script.name)
    };
    for script in report.requests.iter().filter(|it| it.tests == 0 && !is_told(it)) {
        let Skipped { reason, detail, .. } = &script.skipped[0];
        let joint = if detail.is_empty() { "" } else { ": " };
        let line = format!(
            "No test for the script {}, which {}{joint}{detail}",
            script.name,
            reason.meaning()
        );
        parts.push(format!("{}\n  Remedy: {}.\n", escape(line), reason.remedy()));
    }
    for driver in &report.failed_drivers {
        let Skipped { reason, detail, .. } = &driver.skipped[0];
        let line =
            format!("No story from a run of {}, which {}: {detail}", driver.name, reason.meaning());
        parts.push(format!(
            "{}\n  Its calls are tested one by one, and `asis refresh` cannot renew those tests.\n",
            escape(line)
        ));
    }
    parts.extend(groups.iter().map(|(reason, functions)| group(*reason, functions)));
    if !report.changed.is_empty() {
        parts.push(format!(
            "Current behaviour changed in {}, whose tests are now red:",
            count(report.changed.len() as u64, "locked observation")
        ));
        let line = |it: &asis_lock::generate::Changed| {
            escape(format!("  {} ({}): {}", it.function, it.id, it.difference))
        };
        parts.extend(report.changed.iter().map(line));
        parts.push("  They were kept as they are. If the change is meant: asis review\n".into());
    }
    let locked = report.functions.iter().filter(|function| function.tests > 0).count();
    parts.push(format!(
        "Locked {} of {} with {} ({} new, {} of fixtures).",
        HumanCount(locked as u64),
        count((report.functions.len() - hidden) as u64, "public function"),
        count(report.tests as u64, "test"),
        HumanCount(report.new_tests as u64),
        ByteSize(report.fixture_bytes).display().si(),
    ));
    let requests: usize = report.requests.iter().map(|script| script.tests).sum();
    if requests > 0 {
        parts.push(format!("Tests of whole requests and runs of scripts: {requests}."));
    }
    if report.tests_needing_extension > 0 {
        parts.push(format!(
            "Only `asis exec` can run {} of them: the group needs-asis-extension.",
            report.tests_needing_extension
        ));
    }
    if report.sealed_tests > 0 {
        parts.push(format!(
            "{} of them are sealed, and need your key too: the group needs-asis-key. \
             For CI, put what `asis key export` prints in the secret ASIS_KEY.",
            report.sealed_tests
        ));
    }
    parts.join("\n")
}
