//! A test's mocks and stubs: what they were told to return, and whether anything gets them.

use super::values::{Values, chain};
use asis_source::syntax::{Kind, Node};

const MAKERS: [&str; 7] = [
    "createmock",
    "createstub",
    "createconfiguredmock",
    "createconfiguredstub",
    "createpartialmock",
    "getmock",
    "getmockforabstractclass",
];
/// The calls that start to set a double up, in PHPUnit and Mockery.
const SETTERS: [&str; 5] = ["method", "expects", "shouldreceive", "shouldnotreceive", "allows"];
const ANSWERS: [&str; 4] = ["willreturn", "returnvalue", "andreturn", "andreturns"];

/// What one method of a double returns.
struct Answer<'a> {
    /// The variable or property that holds the double.
    holder: String,
    method: String,
    value: &'a Node,
}

pub struct Doubles<'a> {
    values: &'a Values<'a>,
    answers: Vec<Answer<'a>>,
}

/// A double that the test must hand over itself. Laravel's `mock()` and Mockery's aliases are not.
fn is_made(values: &Values, value: &Node) -> bool {
    let (start, links) = chain(value);
    let is_mockery = start.is(Kind::StaticCall, &["mock", "spy"])
        && !["alias:", "overload:"].iter().any(|it| values.source.text(&start.span).contains(it));
    is_mockery
        || (value.is_call() && MAKERS.contains(&links.last().unwrap_or(&start).name.as_str()))
}

impl<'a> Doubles<'a> {
    pub fn of(values: &'a Values<'a>) -> Self {
        let mut answers = Vec::new();
        for statement in values.test.all().filter(|it| it.kind == Kind::Statement) {
            let expression = &statement.children[0];
            if let [holder, made] = &expression.children[..]
                && expression.kind == Kind::Assign
                && made.name.starts_with("createconfigured")
            {
                let items = made.arguments().into_iter().flat_map(|it| it.each(Kind::Item));
                answers.extend(items.filter(|it| it.children.len() == 2).map(|item| Answer {
                    holder: values.source.gist(holder),
                    method: item.children[0].name.to_ascii_lowercase(),
                    value: &item.children[1],
                }));
            }
            answers.extend(Self::answer(values, expression));
        }
        Self { values, answers }
    }

    fn answer(values: &Values, project: &'a Node) -> Option<Answer<'a>> {
        let (_, links) = chain(project);
        let mut setters = links.iter().filter(|it| it.is(Kind::MethodCall, &SETTERS));
        let holder = values.source.gist(&setters.clone().next()?.children[0]);
        let method =
            setters.find_map(|it| it.arguments().into_iter().find(|it| it.kind == Kind::Text))?;
        let told = project.all().find(|it| it.is_call() && ANSWERS.contains(&it.name.as_str()))?;
        let [value] = told.arguments()[..] else { return None };
        Some(Answer { holder, method: method.name.to_ascii_lowercase(), value })
    }

    /// Whether the test itself calls a stubbed method to get this value.
    pub fn is_answer(&self, value: &'a Node) -> bool {
        let call = self.values.origin(value);
        call.kind == Kind::MethodCall && {
            let holder = self.values.source.gist(&call.children[0]);
            self.answers.iter().any(|it| it.holder == holder && it.method == call.name)
        }
    }

    /// Whether this is the test's only stubbed answer. With several, the code may choose among
    /// them, and a value such as `true` may be the code's own.
    pub fn is_only_answer(&self, expected: &'a Node) -> bool {
        let origin = self.values.origin(expected);
        let is_common = origin.kind == Kind::Keyword
            || ["0", "1", "\"\"", "[]", "array()"].contains(&&*self.values.source.gist(origin));
        let is_alike = |it: &Answer<'a>| self.values.are_alike(it.value, expected);
        !is_common && !self.answers.is_empty() && self.answers.iter().all(is_alike)
    }

    /// Whether a variable is used for more than being assigned and having these calls made on it.
    fn is_used(&self, variable: &Node, is_inert: impl Fn(&Node) -> bool) -> bool {
        let is_it = |it: &Node| it.is(Kind::Variable, &[&variable.name]);
        let is_idle = |it: &&Node| {
            (it.kind == Kind::Assign || (it.kind == Kind::MethodCall && is_inert(it)))
                && is_it(&it.children[0])
        };
        let all = || self.values.test.all();
        all().any(|it| it.is(Kind::Call, &["compact", "get_defined_vars"]))
            || all().filter(|it| is_it(it)).count() > all().filter(is_idle).count()
    }

    /// Whether only the test can reach this double, so that expectations on it say nothing.
    pub fn is_kept(&self, double: &'a Node) -> bool {
        let is_stubbed = |it: &Node| {
            it.is(Kind::MethodCall, &SETTERS)
                || self.answers.iter().any(|answer| answer.method == it.name)
        };
        double.kind == Kind::Variable
            && is_made(self.values, self.values.origin(double))
            && !self.is_used(double, is_stubbed)
    }

    /// Where each double is made that nothing gets or calls.
    pub fn unused(&self) -> impl Iterator<Item = usize> {
        let statements = self.values.test.all().filter(|it| it.kind == Kind::Statement);
        statements.map(|it| &it.children[0]).filter_map(|assignment| {
            let [variable, value] = &assignment.children[..] else { return None };
            let is_double = assignment.kind == Kind::Assign
                && variable.kind == Kind::Variable
                && is_made(self.values, value);
            let is_setter = |it: &Node| it.is(Kind::MethodCall, &SETTERS);
            (is_double && !self.is_used(variable, is_setter)).then_some(assignment.span.start)
        })
    }
}
