//! What can be told of a reply's code by reading it: its syntax, its frame and `lint`'s findings.
//!
//! This keeps out what would pass without testing. It is the sandbox that keeps a reply from doing harm.

use super::{Gate, Rejection};
use crate::lint;
use asis_observation::{Observation, describe};
use asis_source::syntax::{Kind, Node, Source};
use asis_suite::authored::Destination;
use asis_suite::{BASE, EXTENSION_GROUP, Framework, GROUP};

const ENDING: &str = "`exit`, `die`, `eval`, `include` or `require`";
const SKIPPING: &str = "skipped, incomplete or exempted tests";
const FILES: &str = "assertions on files";
const APART: &str = "separate processes";
const SUPPORT: &str = "any name in the namespace `Asis` but the base class";
const OVERRIDING: &str = "constructors or overridden hooks other than `setUp` and `tearDown`";

/// Words that count in comments and attributes too, in lower case.
const WORDS: [(&str, &str); 8] = [
    ("marktestskipped", SKIPPING),
    ("marktestincomplete", SKIPPING),
    ("performassertions", SKIPPING),
    ("addtoassertioncount", SKIPPING),
    ("@asis-lint-ignore", SKIPPING),
    ("@expectedexception", SKIPPING),
    ("inseparateprocess", APART),
    ("processisolation", APART),
];
const HOOKS: [&str; 7] = [
    "__construct",
    "__destruct",
    "run",
    "runbare",
    "runtest",
    "assertpostconditions",
    "onnotsuccessfultest",
];
/// What a file for Pest may call outside its tests, and what may follow those calls.
const PEST_CALLS: [&str; 6] = ["uses", "test", "it", "describe", "beforeeach", "aftereach"];
const PEST_LINKS: [&str; 2] = ["with", "group"];

/// For the prompt.
pub fn summary() -> String {
    [ENDING, SKIPPING, FILES, APART, OVERRIDING, SUPPORT].join("; ")
}

fn first_word(text: &str) -> String {
    let mut words =
        text.trim_start_matches('\\').split(|it: char| !it.is_alphanumeric() && it != '_');
    words.next().unwrap_or_default().to_ascii_lowercase()
}

/// Each thing that the file may not use, with its offset.
fn forbidden(source: &Source) -> Vec<(usize, &'static str)> {
    let lower = String::from_utf8_lossy(&source.bytes).to_ascii_lowercase();
    let mut found = Vec::from_iter(WORDS.iter().filter_map(|it| Some((lower.find(it.0)?, it.1))));
    let is_support = |&at: &usize| {
        let before = lower[..at].trim_end_matches('\\');
        !before.ends_with(char::is_alphanumeric) && !lower[at..].starts_with(&BASE.to_lowercase())
    };
    let mentions = lower.match_indices("asis\\").map(|it| it.0).filter(is_support);
    found.extend(mentions.map(|at| (at, SUPPORT)));
    for node in source.tree.all() {
        let is_construct = || {
            let word = first_word(source.text(&node.span));
            ["exit", "die", "eval", "include", "require"].contains(&word.trim_end_matches("_once"))
        };
        let is_on_files = || ["file", "directory"].iter().any(|it| node.name.contains(it));
        let hook =
            || node.each(Kind::Function).find(|it| HOOKS.contains(&&*it.name.to_lowercase()));
        found.extend(match node.kind {
            Kind::OtherExpression | Kind::Call if is_construct() => Some((node.span.start, ENDING)),
            Kind::Class if !node.name.is_empty() => hook().map(|it| (it.span.start, OVERRIDING)),
            _ if node.is_call() && node.name.starts_with("assert") && is_on_files() => {
                Some((node.span.start, FILES))
            }
            _ => None,
        });
    }
    found
}

fn is_pest_statement(statement: &Node) -> bool {
    let Some(mut call) = statement.children.first().filter(|_| statement.kind == Kind::Statement)
    else {
        return false;
    };
    while call.is(Kind::MethodCall, &PEST_LINKS) {
        call = &call.children[0];
    }
    let inner = call.arguments().into_iter().filter_map(|it| it.child(Kind::Block));
    let mut inner = inner.flat_map(|body| &body.children);
    call.is(Kind::Call, &PEST_CALLS) && (call.name != "describe" || inner.all(is_pest_statement))
}

/// Nothing else may be declared, since two files that declare one name end the whole suite.
fn frame_fault(source: &Source, place: &Destination) -> Option<String> {
    let top = &source.tree.children;
    let namespaces = Vec::from_iter(source.tree.each(Kind::Namespace));
    let is_heading = |it: &&Node| {
        it.kind == Kind::Preamble || (it.kind == Kind::Namespace && it.children.is_empty())
    };
    let body = Vec::from_iter(top.iter().filter(|it| !is_heading(it)));
    let is_declaration = |it: &&Node| it.kind == Kind::Class && !it.name.is_empty();
    let classes = source.tree.all().filter(is_declaration).count();
    let count = |node: &Node| node.all().filter(|it| it.kind == Kind::Function).count();
    let methods = source.tree.all().filter(|it| it.kind == Kind::Class);
    let functions = count(&source.tree) - methods.flat_map(|it| it.each(Kind::Function)).count();
    let base = describe::short_name(BASE);
    let fits = match (place.framework, &body[..]) {
        (Framework::PhpUnit, [class]) => {
            class.is(Kind::Class, &[&place.class])
                && class.child(Kind::Parent).is_some_and(|it| it.name.ends_with(base))
                && matches!(namespaces[..], [only] if only.name == place.namespace)
                && classes == 1
        }
        (Framework::Pest, [first, ..]) => {
            let gist = source.gist(first);
            gist.starts_with("uses(")
                && gist.contains(base)
                && body.iter().all(|it| is_pest_statement(it))
                && classes == 0
        }
        _ => false,
    };
    let rule = match place.framework {
        Framework::PhpUnit => "its namespace and its one class, with nothing beside it",
        Framework::Pest => {
            "`uses()`, then only tests and hooks, followed by `with()` or `group()` at most"
        }
    };
    let is_labelled = String::from_utf8_lossy(&source.bytes).contains(GROUP);
    (!fits || functions > 0 || !is_labelled).then(|| {
        format!("The file must keep the frame, with its group: {rule}. It may declare no function.")
    })
}

fn subject_fault(source: &Source, observations: &[Observation]) -> Option<String> {
    let code = String::from_utf8_lossy(&source.bytes);
    let name = describe::short_name(describe::target(&observations[0]).1);
    let replayed = || observations.iter().filter(|it| code.contains(it.id.as_str()));
    if replayed().any(Observation::needs_extension) && !code.contains(EXTENSION_GROUP) {
        return Some(format!("Put the tests that are marked so in the group {EXTENSION_GROUP}."));
    }
    let is_it = |node: &Node| {
        let last = node.name.rsplit(['\\', ':']).next().unwrap_or_default();
        node.kind != Kind::Variable && last.eq_ignore_ascii_case(name)
    };
    let is_named = name.starts_with("__") || source.tree.all().any(is_it);
    (!is_named && replayed().next().is_none()).then(|| format!("The file never calls `{name}`."))
}

/// The file as it would be kept, if nothing is wrong with it.
pub fn pass(
    code: &str,
    place: &Destination,
    observations: &[Observation],
) -> Result<String, Rejection> {
    let reject = |gate, detail: String| Err(Rejection { gate, detail });
    let files = match Source::parse(code.into()) {
        Ok(source) => [(String::new(), source)],
        Err(error) => return reject(Gate::Parse, format!("The file is not PHP, at {error}.")),
    };
    let source = &files[0].1;
    let banned = |(at, what)| format!("Line {}: the file may not use {what}.", source.line(at));
    let mut faults = Vec::from_iter(forbidden(source).into_iter().map(banned));
    faults.extend(frame_fault(source, place).or_else(|| subject_fault(source, observations)));
    if !faults.is_empty() {
        return reject(Gate::Frame, faults.join("\n"));
    }
    let report = lint::run(&files);
    let finding = |it: &lint::Finding| {
        format!("Line {}: {}: `{}` {}.", it.line, it.rule.name(), it.test, it.message)
    };
    if report.tests == 0 {
        return reject(Gate::Lint, "The file has no test.".into());
    } else if !report.findings.is_empty() {
        return reject(Gate::Lint, Vec::from_iter(report.findings.iter().map(finding)).join("\n"));
    }
    let is_heading = |it: &&Node| matches!(it.kind, Kind::Preamble | Kind::Namespace);
    let heading = source.tree.children.iter().take_while(is_heading).last();
    let (before, after) = code.split_at(heading.map_or("<?php".len(), |it| it.span.end));
    Ok(format!("{before}{}{after}", place.header()))
}
