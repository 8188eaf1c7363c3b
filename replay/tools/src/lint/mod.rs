//! Finds tests that cannot notice much, by reading PHPUnit and Pest code. Nothing is run.

mod checks;
mod doubles;
mod helpers;
mod values;

use asis_source::syntax::{Kind, Node, Source};
use checks::Strength;
use helpers::Helpers;
use serde::Serialize;

/// In a test or the comment above it, this hides the test's findings.
const IGNORE_MARK: &str = "@asis-lint-ignore";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
pub enum Rule {
    NoAssertion,
    OwnInput,
    MockEcho,
    OnlyNotNull,
    OnlyType,
    UnusedStub,
}

impl Rule {
    pub const ALL: [Self; 6] = [
        Self::NoAssertion,
        Self::OwnInput,
        Self::MockEcho,
        Self::OnlyNotNull,
        Self::OnlyType,
        Self::UnusedStub,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::NoAssertion => "no-assertion",
            Self::OwnInput => "own-input",
            Self::MockEcho => "mock-echo",
            Self::OnlyNotNull => "only-not-null",
            Self::OnlyType => "only-type",
            Self::UnusedStub => "unused-stub",
        }
    }

    pub fn parse(name: &str) -> Result<Self, String> {
        let names = || Self::ALL.map(Self::name).join(", ");
        let found = Self::ALL.into_iter().find(|rule| rule.name() == name);
        found.ok_or_else(|| format!("there is no rule `{name}`; the rules are {}", names()))
    }

    pub(crate) fn message(self) -> &'static str {
        match self {
            Self::NoAssertion => "asserts nothing. Assert on the result or the effect of the call",
            Self::OwnInput => {
                "asserts only on values that it made itself. Assert on what the code returns"
            }
            Self::MockEcho => {
                "asserts only what a mock was told to return. Assert on what the code adds"
            }
            Self::OnlyNotNull => "asserts only that a value is not null. Compare the value",
            Self::OnlyType => "asserts only a value's type. Compare the value",
            Self::UnusedStub => "never uses this stub. Pass it to the code, or remove it",
        }
    }
}

impl From<Rule> for &str {
    fn from(rule: Rule) -> Self {
        rule.name()
    }
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub file: String,
    pub line: u32,
    pub rule: Rule,
    pub test: String,
    pub message: &'static str,
}

#[derive(Debug, Default, Serialize)]
pub struct LintReport {
    pub tests: usize,
    pub findings: Vec<Finding>,
}

struct Test<'a> {
    name: &'a str,
    /// Where it is named.
    offset: usize,
    /// The method or the closure.
    function: &'a Node,
    /// Its own text, and all since the member or statement before it.
    text: String,
    /// The hooks that run around it.
    hooks: Vec<&'a Node>,
}

/// Each child with its text and the comments above it.
fn with_comments<'a>(
    source: &'a Source,
    parent: &'a Node,
) -> impl Iterator<Item = (&'a Node, String)> {
    parent.children.iter().scan(parent.span.start, |from, child| {
        let text = source.bytes.get(std::mem::replace(from, child.span.end)..child.span.end);
        Some((child, String::from_utf8_lossy(text.unwrap_or_default()).into_owned()))
    })
}

fn has_attribute(function: &Node, name: &str) -> bool {
    function.each(Kind::Attribute).any(|it| it.name.rsplit('\\').next() == Some(name))
}

fn phpunit_tests<'a>(source: &'a Source, class: &'a Node) -> Vec<Test<'a>> {
    let parent = class.child(Kind::Parent).map(|it| it.name.as_str());
    if !class.name.contains("Test") && !parent.is_some_and(|it| it.contains("Test")) {
        return Vec::new();
    }
    let is_hook = |it: &&Node| ["setUp", "tearDown", "assertPostConditions"].contains(&&*it.name);
    let test = |(function, text): (&'a Node, String)| {
        let offset =
            function.child(Kind::Name).filter(|_| function.kind == Kind::Function)?.span.start;
        let modifiers = source.text(&(function.span.start..offset)).to_ascii_lowercase();
        let is_hidden =
            modifiers.split_whitespace().any(|it| ["private", "protected"].contains(&it));
        let is_marked = has_attribute(function, "Test")
            || text.split([' ', '\t', '\r', '\n', '*']).any(|word| word == "@test");
        let is_test = (function.name.starts_with("test") || is_marked) && !is_hidden;
        let is_trait = source.text(&class.span).starts_with("trait");
        let hooks = class.each(Kind::Function).filter(is_hook).collect();
        (is_test && (parent.is_some() || is_trait) && function.child(Kind::Block).is_some())
            .then_some(Test { name: &function.name, offset, function, text, hooks })
    };
    with_comments(source, class).filter_map(test).collect()
}

fn pest_test<'a>(source: &'a Source, statement: &'a Node, text: String) -> Option<Test<'a>> {
    let (call, links) = values::chain(statement.children.first()?);
    let [name, function, ..] = call.arguments()[..] else { return None };
    let is_settled = |link: &&Node| {
        ["throws", "fails", "expect", "assert", "skip", "todo"]
            .iter()
            .any(|it| link.name.starts_with(it))
    };
    let is_test = call.is(Kind::Call, &["test", "it"]) && function.kind == Kind::Closure;
    is_test.then(|| {
        let is_hook = |it: &&Node| it.is(Kind::Call, &["beforeeach", "aftereach"]);
        let hooks =
            source.tree.children.iter().flat_map(|it| &it.children).filter(is_hook).collect();
        let text = if links.iter().any(is_settled) { IGNORE_MARK.into() } else { text };
        let name = if name.kind == Kind::Text { &name.name } else { source.text(&name.span) };
        Test { name, offset: call.span.start, function, text, hooks }
    })
}

fn tests(source: &Source) -> Vec<Test<'_>> {
    let mut tests = Vec::new();
    for node in source.tree.all() {
        match node.kind {
            Kind::Class => tests.extend(phpunit_tests(source, node)),
            Kind::File | Kind::Block => {
                let statements =
                    with_comments(source, node).filter(|it| it.0.kind == Kind::Statement);
                tests.extend(statements.filter_map(|(it, text)| pest_test(source, it, text)));
            }
            _ => {}
        }
    }
    tests
}

/// Each rule that a test breaks, and where.
fn faults(source: &Source, test: &Test, helpers: &Helpers) -> Vec<(Rule, usize)> {
    let statements = test.function.child(Kind::Block).into_iter().flat_map(|it| &it.children);
    let is_skipped = statements.filter(|it| it.kind == Kind::Statement).any(|it| {
        ["marktestskipped", "marktestincomplete"].contains(&it.children[0].name.as_str())
    });
    if is_skipped || test.text.contains(IGNORE_MARK) {
        return Vec::new();
    }
    let values = values::Values::of(source, test.function);
    let doubles = doubles::Doubles::of(&values);
    let is_excused = has_attribute(test.function, "DoesNotPerformAssertions")
        || ["@doesNotPerformAssertions", "@expectedException"]
            .iter()
            .any(|it| test.text.contains(it));
    let found = checks::all(&values, &doubles, helpers);
    let weakness = match found.iter().rev().max_by_key(|check| check.0) {
        _ if is_excused => None,
        None if test.hooks.iter().any(|hook| helpers.may_assert(hook)) => None,
        None => Some((Rule::NoAssertion, test.offset)),
        Some(&(Strength::OwnInput, at)) => Some((Rule::OwnInput, at)),
        Some(&(Strength::NotNull, at)) => Some((Rule::OnlyNotNull, at)),
        Some(&(Strength::Type, at)) => Some((Rule::OnlyType, at)),
        Some(&(Strength::MockEcho, at)) => Some((Rule::MockEcho, at)),
        Some((Strength::Real, _)) => None,
    };
    weakness.into_iter().chain(doubles.unused().map(|at| (Rule::UnusedStub, at))).collect()
}

/// Takes each file with its name. Helpers in one file count for the tests in another.
pub fn run(files: &[(String, Source)]) -> LintReport {
    let helpers = Helpers::of(files.iter().map(|(_, source)| &source.tree));
    let mut report = LintReport::default();
    for (file, source) in files {
        for test in tests(source) {
            report.tests += 1;
            report.findings.extend(faults(source, &test, &helpers).into_iter().map(
                |(rule, at)| Finding {
                    file: file.clone(),
                    line: source.line(at),
                    rule,
                    test: test.name.into(),
                    message: rule.message(),
                },
            ));
        }
    }
    report.findings.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    report
}
