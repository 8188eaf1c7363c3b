//! Which calls may assert out of sight. In doubt a call does, so that a finding is seldom wrong.

use super::values::chain;
use asis_source::syntax::{Kind, Node};
use std::collections::{HashMap, HashSet};

/// How the names of assertions start, in PHPUnit, Pest, Mockery, Prophecy and Codeception.
const ASSERTING: [&str; 11] = [
    "assert",
    "expect",
    "addtoassertioncount",
    "shouldbecalled",
    "shouldnot",
    "shouldhave",
    "verify",
    "see",
    "dontsee",
    "setexpectedexception",
    "marktestincomplete",
];
/// The same for TestCase's methods that assert nothing.
const QUIET: [&str; 13] = [
    "createmock",
    "createstub",
    "createconfigured",
    "createpartialmock",
    "getmock",
    "prophesize",
    "return",
    "onconsecutivecalls",
    "throwexception",
    "any",
    "once",
    "equalto",
    "marktestskipped",
];

pub struct Helpers<'a> {
    /// In lower case, as are the names below.
    defined: HashMap<String, Vec<&'a Node>>,
    asserting: HashSet<String>,
}

/// Whether it is called on the test itself.
pub fn is_on_test(call: &Node) -> bool {
    let receiver = &call.children[0];
    call.kind != Kind::Call
        && (receiver.is(Kind::Variable, &["this"])
            || receiver.is(Kind::Name, &["self", "static", "parent"]))
}

/// Whether it makes a mock count its calls or check their arguments.
pub fn is_expectation(call: &Node) -> bool {
    let follows = |name| chain(call).1.iter().any(|link| link.name == name);
    match call.name.as_str() {
        _ if call.kind != Kind::MethodCall => false,
        "expects" => call.arguments().first().is_none_or(|it| it.name != "any"),
        "with" | "withconsecutive" => follows("method"),
        "once" | "twice" | "times" | "never" | "atleast" | "between" => follows("shouldreceive"),
        _ => false,
    }
}

impl<'a> Helpers<'a> {
    pub fn of(trees: impl Iterator<Item = &'a Node>) -> Self {
        let mut helpers = Self { defined: HashMap::new(), asserting: HashSet::new() };
        for function in trees.flat_map(Node::all).filter(|it| it.kind == Kind::Function) {
            helpers.defined.entry(function.name.to_ascii_lowercase()).or_default().push(function);
        }
        loop {
            let unsettled =
                helpers.defined.iter().filter(|(name, _)| !helpers.asserting.contains(*name));
            let more: Vec<String> = unsettled
                .filter(|(_, functions)| functions.iter().any(|it| helpers.may_assert(it)))
                .map(|(name, _)| name.clone())
                .collect();
            if more.is_empty() {
                return helpers;
            }
            helpers.asserting.extend(more);
        }
    }

    pub fn may_assert(&self, function: &Node) -> bool {
        function.all().any(|node| self.is_check(node))
    }

    /// Whether this node may fail a test on purpose.
    pub fn is_check(&self, node: &Node) -> bool {
        let hands_test_over = || node.arguments().iter().any(|it| it.is(Kind::Variable, &["this"]));
        if !node.is_call() {
            return node.kind == Kind::New && hands_test_over();
        }
        let starts = |starts: &[&str]| starts.iter().any(|it| node.name.starts_with(it));
        let is_lifecycle = node.name.starts_with("setup") || node.name.starts_with("teardown");
        let is_unknown = !self.defined.contains_key(&node.name) && !starts(&QUIET) && !is_lifecycle;
        // A method of another object is the code under test, whatever a test's helper is called.
        let is_helper = node.kind != Kind::MethodCall || is_on_test(node);
        let is_named_so =
            starts(&ASSERTING) && !node.name.starts_with("seed") && node.name != "seek";
        match node.name.as_str() {
            "expects" => is_expectation(node),
            "fail" => true,
            _ if is_named_so || is_expectation(node) || hands_test_over() => true,
            _ => {
                (is_helper && self.asserting.contains(&node.name))
                    || (is_on_test(node) && is_unknown)
            }
        }
    }
}
