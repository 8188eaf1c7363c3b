//! A check's report for a pull request. Whatever comes from the code or the fixtures stands in a
//! `<pre>`, where Markdown, mentions and links have no effect.

use super::{View, headline, markup, uncovered_line};

/// GitHub refuses a comment of more than 65,536 characters.
const MOST_BYTES: usize = 50_000;
const MOST_UNCOVERED: usize = 40;

fn block(lines: impl IntoIterator<Item = String>) -> String {
    format!("<pre>\n{}\n</pre>", markup(&Vec::from_iter(lines).join("\n")))
}

pub(super) fn render(view: &View) -> String {
    let report = view.report;
    let title = match report.failed {
        0 => "Current behaviour is unchanged",
        failed if failed == report.internal => "Inner tests are out of date",
        _ => "Current behaviour changed",
    };
    let mut parts = vec![format!("### {title}")];
    parts.extend(view.verdict().into_iter().chain([view.summary()]));
    let mut bytes = 0;
    for (index, finding) in report.findings.iter().enumerate() {
        let details = view.details(finding).into_iter().map(|line| format!("  {line}"));
        let part = block([headline(finding)].into_iter().chain(details));
        bytes += part.len();
        if bytes > MOST_BYTES && !view.shows_all {
            parts.push(format!("`asis check` shows {} more.", report.findings.len() - index));
            break;
        }
        parts.push(part);
    }
    if report.failed > report.internal {
        parts.push("If a change is meant, run `asis review` and commit the result.".into());
    }
    if let Some(uncovered) = report.uncovered.as_ref().filter(|it| !it.is_empty()) {
        let more = uncovered.len().checked_sub(MOST_UNCOVERED).filter(|more| *more > 0);
        let lines = uncovered.iter().take(MOST_UNCOVERED).map(uncovered_line);
        parts.push("#### Changed lines that no observation covers".into());
        parts.push(block(lines.chain(more.map(|more| format!("And {more} more.")))));
    }
    parts.join("\n\n")
}
