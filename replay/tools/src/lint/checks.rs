//! How much each assertion of a test can notice.

use super::doubles::Doubles;
use super::helpers::{Helpers, is_expectation, is_on_test};
use super::values::{Values, chain};
use asis_source::syntax::{Kind, Node};
use std::collections::HashSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    OwnInput,
    NotNull,
    Type,
    MockEcho,
    Real,
}

const TYPES: [&str; 11] = [
    "array", "bool", "float", "int", "numeric", "object", "resource", "string", "scalar",
    "callable", "iterable",
];
/// What compares values and does no more, after `assert` or `to`, and with or without `not`.
const PLAIN: [&str; 21] = [
    "same",
    "equals",
    "be",
    "equal",
    "true",
    "false",
    "null",
    "empty",
    "count",
    "havecount",
    "contains",
    "contain",
    "arrayhaskey",
    "havekey",
    "greaterthan",
    "lessthan",
    "greaterthanorequal",
    "lessthanorequal",
    "stringcontainsstring",
    "stringstartswith",
    "stringendswith",
];

/// An assertion in either framework.
struct Claim<'a> {
    /// Such as `same`, `null` or `instanceof`.
    verb: &'a str,
    is_negated: bool,
    actual: &'a Node,
    expected: Option<&'a Node>,
}

fn phpunit_claim(call: &Node) -> Option<Claim<'_>> {
    let is_frameworks = call.kind != Kind::MethodCall || is_on_test(call);
    let verb = call.name.strip_prefix("assert").filter(|_| is_frameworks)?;
    let verb = verb.strip_prefix("is").unwrap_or(verb);
    let (is_negated, verb) = verb.strip_prefix("not").map_or((false, verb), |verb| (true, verb));
    let is_unary = TYPES.contains(&verb) || ["true", "false", "null", "empty"].contains(&verb);
    match call.arguments()[..] {
        _ if call.each(Kind::Argument).any(|it| !it.name.is_empty()) => None,
        [actual, ..] if is_unary => Some(Claim { verb, is_negated, actual, expected: None }),
        [expected, actual, ..] => {
            Some(Claim { verb, is_negated, actual, expected: Some(expected) })
        }
        _ => None,
    }
}

/// The claims of `expect($a)->toBe(1)->and($b)->not->toBeNull()`, unless it does more than that.
fn pest_claims<'a>(expect: &'a Node, links: &[&'a Node]) -> Option<Vec<Claim<'a>>> {
    let (mut actual, mut is_negated, mut claims) =
        (*expect.arguments().first()?, false, Vec::new());
    for link in links {
        match link.name.as_str() {
            "not" => is_negated = true,
            "and" => actual = link.arguments().first()?,
            name => {
                let verb = name.strip_prefix("to").filter(|_| link.is_call())?;
                let verb = verb.strip_prefix("be").filter(|it| !it.is_empty()).unwrap_or(verb);
                let expected = link.arguments().first().copied();
                claims.push(Claim {
                    verb,
                    is_negated: std::mem::take(&mut is_negated),
                    actual,
                    expected,
                });
            }
        }
    }
    Some(claims)
}

impl<'a> Claim<'a> {
    fn is_equality(&self) -> bool {
        ["same", "equals", "be", "equal"].contains(&self.verb)
    }

    /// Whether it holds by the literals that the test wrote, so that no reference is needed.
    fn is_evident(&self, values: &Values<'a>) -> bool {
        let actual = values.origin(self.actual);
        let expected = self.expected.map(|it| values.origin(it));
        let items = || actual.each(Kind::Item).flat_map(|item| item.children.last());
        match (self.verb, self.is_negated, expected) {
            ("true" | "false" | "null", false, _) => actual.is(Kind::Keyword, &[self.verb]),
            ("null", true, _) => !actual.is(Kind::Keyword, &["null"]),
            ("empty", true, _) => {
                items().count() > 0 || (actual.kind == Kind::Text && !actual.name.is_empty())
            }
            ("count" | "havecount", false, Some(count)) => {
                count.name == items().count().to_string()
            }
            ("arrayhaskey" | "havekey", false, Some(key)) => values.item(actual, key).is_some(),
            ("contains" | "contain", false, Some(item)) => {
                items().any(|it| values.are_alike(it, item))
            }
            (_, false, Some(expected)) => self.is_equality() && values.are_alike(expected, actual),
            _ => false,
        }
    }

    fn is_on_own_input(&self, values: &Values<'a>) -> bool {
        let is_variable = |it: &Node| it.kind == Kind::Variable && it.name == self.actual.name;
        let is_on_itself = is_variable(self.actual) && self.expected.is_some_and(is_variable);
        let sides = || self.expected.into_iter().chain([self.actual]);
        (self.is_equality() && is_on_itself)
            || (sides().all(|it| values.is_own(it))
                && (!sides().any(|it| values.is_passed(it)) || self.is_evident(values)))
    }

    /// For a condition that is asserted to be true or false.
    fn of_condition(&self) -> Option<Strength> {
        let (condition, holds) = (self.actual.inner(), (self.verb == "true") != self.is_negated);
        let has_null = condition.children.iter().any(|it| it.is(Kind::Keyword, &["null"]));
        let tested_type =
            condition.name.strip_prefix("is_").filter(|_| condition.kind == Kind::Call);
        // `is_resource()` also tells whether a stream is still open.
        let is_type = |name: &str| TYPES.contains(&name) && name != "resource";
        let operators: &[&str] = if holds { &["!==", "!="] } else { &["===", "=="] };
        if condition.is(Kind::Binary, &["instanceof"]) || tested_type.is_some_and(is_type) {
            return Some(Strength::Type);
        }
        ((has_null && condition.is(Kind::Binary, operators))
            || (tested_type == Some("null") && !holds))
            .then_some(Strength::NotNull)
    }

    fn strength(&self, values: &Values<'a>, doubles: &Doubles<'a>) -> Strength {
        let is_type =
            TYPES.contains(&self.verb) || ["instanceof", "internaltype"].contains(&self.verb);
        let expects_null = self.expected.is_some_and(|it| it.is(Kind::Keyword, &["null"]));
        let is_echoed =
            || self.expected.is_some_and(|it| doubles.is_only_answer(it) || doubles.is_answer(it));
        match self.verb {
            verb if !is_type && !PLAIN.contains(&verb) => Strength::Real,
            _ if self.is_on_own_input(values) => Strength::OwnInput,
            _ if doubles.is_answer(self.actual) => Strength::MockEcho,
            _ if is_type => Strength::Type,
            "null" if self.is_negated => Strength::NotNull,
            "true" | "false" => self.of_condition().unwrap_or(Strength::Real),
            _ if self.is_equality() && self.is_negated && expects_null => Strength::NotNull,
            _ if self.is_equality() && !self.is_negated && is_echoed() => Strength::MockEcho,
            _ => Strength::Real,
        }
    }
}

/// Each check of a test, with its offset.
pub fn all<'a>(
    values: &Values<'a>,
    doubles: &Doubles<'a>,
    helpers: &Helpers,
) -> Vec<(Strength, usize)> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    // Whether an assertion in a `catch` or a callback runs at all may be what is tested.
    let is_conditional = |node: &Node| {
        let mut holders = values.test.all().skip(1);
        holders.any(|it| {
            matches!(it.kind, Kind::Catch | Kind::Closure) && it.span.contains(&node.span.start)
        })
    };
    for node in values.test.all() {
        let (start, links) = chain(node);
        let claims = if start.is(Kind::Call, &["expect"]) {
            // The whole chain comes first, and then each shorter one.
            if !seen.insert(start.span.start) {
                continue;
            }
            pest_claims(start, &links)
        } else if is_expectation(node) && doubles.is_kept(start) {
            Some(Vec::new())
        } else if helpers.is_check(node)
            || (node.is(Kind::Prefix, &["throw"]) && !is_conditional(node))
        {
            phpunit_claim(node).map(|claim| vec![claim])
        } else {
            continue;
        };
        let strengths = match claims.filter(|_| !is_conditional(node)) {
            Some(claims) => claims.iter().map(|claim| claim.strength(values, doubles)).collect(),
            None => vec![Strength::Real],
        };
        found.extend(strengths.into_iter().map(|strength| (strength, node.span.start)));
    }
    found
}
