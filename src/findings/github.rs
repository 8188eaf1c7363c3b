//! Findings as GitHub Actions' workflow commands, which become annotations on the diff.

use super::{View, headline};
use crate::terminal::escape;
use asis_tools::check::Visibility;

pub struct Annotation<'a> {
    /// `error` or `warning`.
    pub level: &'a str,
    /// From the top of the repository.
    pub file: String,
    pub line: u32,
    pub last_line: Option<u32>,
    pub title: &'a str,
}

impl Annotation<'_> {
    /// In a workflow command, `%` starts an escape, and `,` and `:` end a property.
    pub fn saying(&self, message: &str) -> String {
        let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        let property = |text: &str| data(&escape(text)).replace(':', "%3A").replace(',', "%2C");
        let (level, line, file, title) =
            (self.level, self.line, property(&self.file), property(self.title));
        let end = self.last_line.map(|last| format!(",endLine={last}")).unwrap_or_default();
        format!("::{level} file={file},line={line}{end},title={title}::{}", data(message))
    }
}

pub(super) fn render(view: &View) -> String {
    let file = |file: &str| format!("{}{file}", view.prefix);
    let mut lines = Vec::from_iter(view.verdict().map(|it| format!("::notice title=asis::{it}")));
    for finding in &view.report.findings {
        let annotation = Annotation {
            level: if view.passes(finding.visibility) { "warning" } else { "error" },
            file: file(finding.file.as_ref().unwrap_or(&finding.failures[0].fixture)),
            line: finding.line.unwrap_or(1),
            last_line: None,
            title: match finding.visibility {
                Visibility::Internal => "Inner tests are out of date",
                _ => "Current behaviour changed",
            },
        };
        let message = [vec![headline(finding)], view.details(finding)].concat().join("\n");
        lines.push(annotation.saying(&message));
    }
    for it in view.report.uncovered.iter().flatten() {
        let annotation = Annotation {
            level: "warning",
            file: file(&it.file),
            line: it.line,
            last_line: Some(it.last_line),
            title: "Not covered",
        };
        let code = if it.partly { "a branch of this changed line" } else { "this changed code" };
        lines.push(annotation.saying(&format!("No observation runs {code}.")));
    }
    lines.push(view.summary());
    lines.join("\n")
}
