//! A check's report as JUnit XML: a suite for each function, and a case for each observation.

use super::{View, failure, headline, markup};
use crate::terminal::escape;
use std::collections::BTreeMap;

pub(super) fn render(view: &View) -> String {
    let attribute = |text: &str| markup(&escape(text));
    let mut suites: BTreeMap<&str, (usize, Vec<String>)> = BTreeMap::new();
    let opening = |function: &str, id: &str| {
        format!(r#"    <testcase classname="{}" name="{}""#, attribute(function), attribute(id))
    };
    for (function, id) in &view.report.held {
        suites.entry(function).or_default().1.push(opening(function, id) + "/>");
    }
    for finding in &view.report.findings {
        for failed in &finding.failures {
            let (failures, cases) = suites.entry(&failed.function).or_default();
            *failures += 1;
            cases.push(format!(
                "{} file=\"{}\">\n      <failure message=\"{}\">{}</failure>\n    </testcase>",
                opening(&failed.function, &failed.id),
                attribute(&format!("{}{}", view.prefix, failed.fixture)),
                markup(&headline(finding)),
                markup(&failure(failed).join("\n")),
            ));
        }
    }
    let suite = |(name, (failures, cases)): (&str, (usize, Vec<String>))| {
        let (name, tests, cases) = (attribute(name), cases.len(), cases.join("\n"));
        format!(
            "  <testsuite name=\"{name}\" tests=\"{tests}\" failures=\"{failures}\">\n{cases}\n  </testsuite>\n"
        )
    };
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
         <testsuites name=\"current behaviour\" tests=\"{}\" failures=\"{}\">\n{}</testsuites>",
        view.report.replayed,
        view.report.failed,
        suites.into_iter().map(suite).collect::<String>(),
    )
}
