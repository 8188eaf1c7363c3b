//! A check's report as GitHub Actions' workflow commands, which become annotations on the diff.

use super::{View, clean, headline};

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

pub(super) fn render(view: &View) -> String {
    let file = |file: &str| property(&clean(&format!("{}{file}", view.prefix)));
    let mut lines = Vec::new();
    for finding in &view.report.findings {
        lines.push(format!(
            "::error file={},line={},title={}::{}",
            file(finding.file.as_ref().unwrap_or(&finding.failures[0].fixture)),
            finding.line.unwrap_or(1),
            property("Current behaviour changed"),
            data(&[vec![headline(finding)], view.details(finding)].concat().join("\n")),
        ));
    }
    for it in view.report.uncovered.iter().flatten() {
        lines.push(format!(
            "::warning file={},line={},endLine={},title=Not covered::No observation runs {}.",
            file(&it.file),
            it.line,
            it.last_line,
            if it.partly { "a branch of this changed line" } else { "this changed code" },
        ));
    }
    lines.push(view.summary());
    lines.join("\n")
}
