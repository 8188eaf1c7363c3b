//! A check's report as JUnit XML: a suite for each function, and a case for each observation.

use super::{View, failure, headline, markup};
use crate::terminal::escape;
use asis_tools::check::{Failed, Finding, Visibility};
use std::collections::BTreeMap;

/// A failure under each finding that lists it. An observation that holds has none.
type Case<'a> = Vec<(&'a Finding, &'a Failed)>;

fn attribute(text: &str) -> String {
    markup(&escape(text))
}

fn case(view: &View, function: &str, id: &str, parts: &Case) -> String {
    let (function, id) = (attribute(function), attribute(id));
    let opening = format!(r#"    <testcase classname="{function}" name="{id}""#);
    let Some((finding, failed)) = parts.first() else { return opening + "/>" };
    let (kind, start) = match failed.visibility {
        Visibility::Visible => ("visible", "A request or caller sees this. "),
        Visibility::Unknown => ("unknown", ""),
        Visibility::Internal => ("internal", "Internal: run asis refresh. "),
    };
    let message = markup(&format!("{start}{}", headline(finding)));
    let lines = Vec::from_iter(parts.iter().flat_map(|(_, failed)| failure(failed)));
    let result = match view.passes(failed.visibility) {
        true => format!(r#"<skipped message="{message}"/>"#),
        false => {
            let details = markup(&lines.join("\n"));
            format!(r#"<failure type="{kind}" message="{message}">{details}</failure>"#)
        }
    };
    let file = attribute(&format!("{}{}", view.prefix, failed.fixture));
    format!("{opening} file=\"{file}\">\n      {result}\n    </testcase>")
}

pub(super) fn render(view: &View) -> String {
    let report = view.report;
    let mut suites: BTreeMap<&str, BTreeMap<&str, Case>> = BTreeMap::new();
    for (function, id) in &report.held {
        suites.entry(function).or_default().entry(id).or_default();
    }
    for finding in &report.findings {
        for failed in &finding.failures {
            let suite = suites.entry(&failed.function).or_default();
            suite.entry(&failed.id).or_default().push((finding, failed));
        }
    }
    let suite = |(name, cases): (&str, BTreeMap<&str, Case>)| {
        let failed = cases.values().filter_map(|parts| parts.first());
        let failures = failed.filter(|(_, it)| !view.passes(it.visibility)).count();
        let lines = Vec::from_iter(cases.iter().map(|(id, parts)| case(view, name, id, parts)));
        let (name, tests, cases) = (attribute(name), cases.len(), lines.join("\n"));
        format!(
            "  <testsuite name=\"{name}\" tests=\"{tests}\" failures=\"{failures}\">\n{cases}\n  </testsuite>\n"
        )
    };
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\
         <testsuites name=\"current behaviour\" tests=\"{}\" failures=\"{}\">\n{}</testsuites>",
        view.verdict().map(|it| format!("<!-- {it} -->\n")).unwrap_or_default(),
        report.replayed,
        view.red(),
        suites.into_iter().map(suite).collect::<String>(),
    )
}
