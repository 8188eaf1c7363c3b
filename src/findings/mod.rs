//! A check's report in each of its forms, and the wording that they share.

pub mod github;
mod junit;
mod markdown;
pub mod text;

use crate::terminal::{count, escape, escape_json};
use asis_tools::check::{Basis, CheckReport, Failed, Finding, Uncovered, Visibility};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Junit,
    /// Annotations for GitHub Actions
    Github,
    /// A summary for a pull request
    Markdown,
}

pub struct View<'a> {
    pub report: &'a CheckReport,
    /// Such as `8.3.6`.
    pub php: &'a str,
    /// The way from the top of the repository to the project's root.
    pub prefix: &'a str,
    /// Whether every failure is spelled out, rather than the first few of each finding.
    pub shows_all: bool,
    /// Whether internal differences pass.
    pub allows_internal: bool,
}

impl View<'_> {
    pub fn render(&self, format: Format) -> String {
        #[derive(serde::Serialize)]
        struct Json<'a> {
            verdict: Option<String>,
            php: &'a str,
            #[serde(flatten)]
            report: &'a CheckReport,
        }
        match format {
            Format::Text => text::render(self),
            Format::Json => {
                let json = Json { verdict: self.verdict(), php: self.php, report: self.report };
                escape_json(&serde_json::to_string_pretty(&json).expect("it is JSON"))
            }
            Format::Junit => junit::render(self),
            Format::Github => github::render(self),
            Format::Markdown => markdown::render(self),
        }
    }

    /// Who would notice the failures, if there are any that could be judged.
    fn verdict(&self) -> Option<String> {
        let CheckReport { visible, internal, unknown, outer, .. } = *self.report;
        let inner = |number: usize| count(number as u64, "inner test");
        let are = |number| if number == 1 { "is" } else { "are" };
        let stale = format!("{} {} out of date", inner(internal), are(internal));
        let mut said = Vec::new();
        if visible > 0 {
            said.push(match outer {
                0 | 1 => "A request or caller sees a difference.".into(),
                _ => format!("{outer} requests or callers see a difference."),
            });
            said.extend((internal > 0).then(|| format!("Apart from that, {stale}.")));
        } else if unknown > 0 {
            self.report.findings.iter().find(|it| it.basis != Basis::NoKey)?;
            let tests = count(unknown as u64, "failing test");
            said.push(format!("No recorded request or caller can vouch for {tests}."));
            said.extend((internal > 0).then(|| format!("Apart from that, {stale}.")));
        } else if internal > 0 {
            let is_whole = self.report.is_whole && self.report.not_run == 0;
            let which = if is_whole { "" } else { " that was replayed" };
            said.push(format!("No request or caller{which} sees a difference."));
            said.push(format!("{stale}: run asis refresh."));
        }
        (!said.is_empty()).then(|| said.join(" "))
    }

    /// How many failures fail the check.
    pub fn red(&self) -> usize {
        self.report.failed - if self.allows_internal { self.report.internal } else { 0 }
    }

    fn passes(&self, visibility: Visibility) -> bool {
        self.allows_internal && visibility == Visibility::Internal
    }

    fn summary(&self) -> String {
        let CheckReport { observations, replayed, failed, not_run, .. } = *self.report;
        let all = count(observations as u64, "observation");
        let ran = match replayed == observations {
            true => format!("Replayed {all} on PHP {}", self.php),
            false => format!("Replayed {replayed} of {all} on PHP {}", self.php),
        };
        let causes = count(self.report.findings.len() as u64, "finding");
        match (failed, not_run) {
            (0, _) => format!("{ran}: no change in behaviour."),
            (_, 0) => format!("{ran}: {failed} changed, in {causes}."),
            _ => format!("{ran}: {failed} changed, in {causes}. Stopped with {not_run} to go."),
        }
    }

    /// The first few failures in full, and a line for the rest.
    fn details(&self, finding: &Finding) -> Vec<String> {
        const SHOWN: usize = 3;
        let shown = match finding.basis {
            _ if self.shows_all => finding.failures.len(),
            Basis::Load | Basis::NoKey | Basis::Missing => 0,
            _ => SHOWN.min(finding.failures.len()),
        };
        let (shown, rest) = finding.failures.split_at(shown);
        let mut lines: Vec<String> = shown.iter().flat_map(failure).collect();
        if !rest.is_empty() {
            let start =
                if shown.is_empty() { "In".into() } else { format!("And {} more in", rest.len()) };
            lines.push(format!("{start} {}.", functions(rest)));
        }
        lines
    }
}

/// Such as `a, b, c and 2 other functions`.
pub fn functions<'a>(failures: impl IntoIterator<Item = &'a Failed>) -> String {
    const NAMED: usize = 5;
    let mut names: Vec<&str> = Vec::new();
    for failed in failures {
        names.extend(Some(failed.function.as_str()).filter(|name| !names.contains(name)));
    }
    let others = names.split_off(NAMED.min(names.len())).len() as u64;
    let others =
        if others > 0 { format!(" and {}", count(others, "other function")) } else { "".into() };
    escape(names.join(", ")) + &others
}

pub fn headline(finding: &Finding) -> String {
    let place = match (&finding.file, finding.line) {
        (Some(file), Some(line)) => format!(" ({file}:{line})"),
        _ => String::new(),
    };
    let noun =
        if finding.visibility == Visibility::Internal { "inner test" } else { "observation" };
    let (cause, number) = (&finding.cause, count(finding.failures.len() as u64, noun));
    escape(match finding.basis {
        Basis::Load => format!("The code cannot be loaded, which fails {number}: {cause}"),
        Basis::NoKey => format!("{number} cannot run: {cause}"),
        Basis::Missing => format!("{cause}: {number} cannot run"),
        Basis::Edited => format!("{cause}{place} was edited: {number} changed"),
        Basis::Declarations => {
            format!("{cause} was edited outside its functions: {number} changed")
        }
        Basis::Read => format!("{cause} was edited: {number} changed"),
        Basis::Innermost => format!("{cause}{place}: {number} changed"),
    })
}

/// The call, and below it how it differs.
pub fn failure(failed: &Failed) -> Vec<String> {
    let note = if failed.visibility == Visibility::Internal { "   (internal)" } else { "" };
    let call = escape(format!("{}   [{} {}]{note}", failed.call, failed.function, failed.id));
    let lines = failed.failure.lines().into_iter().map(|line| format!("  {}", escape(line)));
    [call].into_iter().chain(lines).collect()
}

fn uncovered_line(it: &Uncovered) -> String {
    let last = if it.last_line > it.line { format!("-{}", it.last_line) } else { String::new() };
    let note = if it.partly { " (a branch on it)" } else { "" };
    escape(format!("{}:{}{last}{note}: {}", it.file, it.line, it.code))
}

/// For text that [`escape`] has been through, in XML or HTML.
fn markup(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    text.replace('"', "&quot;").replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
