//! Pest's test files. Observations that can share a test's code are the rows of its dataset.

use super::case::{self, Expectation, Literal, PlainTest};
use super::class;
use super::code::{self, BASE, GROUP, WARNING, words};
use super::story::{Expected, Line, PlainStory};
use crate::fixtures::store;
use crate::{KnownBug, NOTICE, SUPPORT, Suite, TESTS};
use asis_observation::{Observation, describe, literal};
use std::collections::{BTreeMap, BTreeSet, HashMap};

const INDENT: &str = "    ";

/// What the rows of one test have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Test {
    description: String,
    body: String,
    parameters: Vec<String>,
    remarks: String,
    groups: Vec<&'static str>,
}

struct Row {
    label: String,
    values: Vec<Literal>,
}

/// The id at the end of a row's label, which Pest repeats in the name of its test.
pub fn id_in(name: &str) -> Option<&str> {
    Some(name.rsplit_once(" [")?.1.split_once(']')?.0)
}

/// Pest names a file's class after the ASCII letters and digits of its path, and silently passes
/// over a file whose name is taken. So paths hold nothing else.
fn path_for(observation: &Observation) -> String {
    let plain = |part: &String| {
        let part = part.replace(|it: char| !it.is_ascii_alphanumeric(), "");
        if part.starts_with(char::is_alphabetic) { part } else { format!("X{part}") }
    };
    class::class_for(observation).iter().map(plain).collect::<Vec<_>>().join("/")
}

pub fn add_all<'a>(
    suite: &mut Suite,
    observations: impl Iterator<Item = &'a Observation>,
    bugs: &[KnownBug],
) {
    for (path, observations) in class::files(observations, path_for) {
        for observation in &observations {
            suite.tests.insert(words(&observation.id, 64), observation.key());
        }
        suite.add(format!("{TESTS}/{path}.php"), file(&path, &observations, bugs));
    }
}

fn file(path: &str, observations: &[&Observation], bugs: &[KnownBug]) -> String {
    let imports = case::imports(observations, &[BASE, "UnitEnum"]);
    let mut tests: BTreeMap<Test, Vec<Row>> = BTreeMap::new();
    for observation in observations {
        let (test, row) = test_for(observation, &imports, bugs);
        tests.entry(test).or_default().push(row);
    }
    // Pest makes a method of each description, so they must differ in more than punctuation.
    let mut uses: HashMap<String, usize> = HashMap::new();
    let mut code = String::new();
    for (mut test, rows) in tests {
        let uses = uses.entry(words(&test.description, usize::MAX)).or_default();
        *uses += 1;
        if *uses > 1 {
            test.description += &format!(" ({uses})");
        }
        code += &test.code(rows);
    }
    // PHP warns of importing a global class into the global namespace.
    let imports = imports.into_iter().chain([BASE]).filter(|class| class.contains('\\'));
    let imports: String =
        BTreeSet::from_iter(imports).iter().map(|class| format!("use {class};\n")).collect();
    let way_up = "/..".repeat(path.split('/').count());
    format!(
        "<?php

// {NOTICE}
// {WARNING}

{imports}
require_once __DIR__ . '{way_up}/{SUPPORT}/bootstrap.php';

uses(CurrentBehaviourTestCase::class)->group('{GROUP}');
{code}"
    )
}

/// A test's parameters, and one row's values for them.
#[derive(Default)]
struct Columns {
    names: Vec<String>,
    values: Vec<Literal>,
}

impl Columns {
    /// Returns the variable that holds the value.
    fn add(&mut self, name: &str, value: Literal) -> String {
        let is_usable = name.starts_with(char::is_alphabetic)
            && !name.contains('\\')
            && literal::is_name(name)
            && !["this", "GLOBALS"].contains(&name);
        let mut name = if is_usable { format!("${name}") } else { "$argument".into() };
        while self.names.contains(&name) {
            name.push('_');
        }
        self.names.push(name.clone());
        self.values.push(value);
        name
    }

    fn add_text(&mut self, name: &str, text: &str) -> String {
        self.add(name, Literal { code: literal::string(text.as_bytes()), kind: "string" })
    }
}

fn statement(callee: &str, arguments: &[String]) -> String {
    code::list(INDENT, &format!("{callee}("), arguments, ");")
}

/// What the test claims, and its body.
fn spelled_out(
    case: PlainTest,
    columns: &mut Columns,
    imports: &BTreeSet<&str>,
) -> (String, String) {
    let variables = case.arguments.iter().map(|it| columns.add(it.name, it.value.clone()));
    let call = case.call_with(variables, imports);
    let (verb, assertion) = match case.ending {
        Expectation::Returns(output) => {
            let expected = columns.add("expected", output);
            ("returns", format!("{INDENT}expect({call})->toBe({expected});\n"))
        }
        // Pest's own toThrow() accepts a subclass, and any message that contains the one given.
        Expectation::Throws { class, message, code } => {
            let class = Literal { code: format!("\\{class}::class"), kind: "string" };
            let mut arguments =
                vec![columns.add("exception", class), columns.add("message", message)];
            arguments.push(format!("fn () => {call}"));
            let code = Literal::of(&code.into()).filter(|_| code != 0);
            arguments.extend(code.map(|code| columns.add("code", code)));
            ("throws", statement("$this->assertThrows", &arguments))
        }
    };
    let settings = case.settings.map(|it| statement("$this->useSettings", &[it.code]));
    let assertion = settings.unwrap_or_default() + &assertion;
    match case.printed.map(|printed| columns.add("printed", printed)) {
        Some(printed) => {
            let expectation = statement("$this->expectPrinted", &[printed]);
            (format!("prints and {verb}"), expectation + &assertion)
        }
        None => (verb.into(), assertion),
    }
}

/// The body of a story's test. Pest wants a row of data, which holds what the story expects.
fn told(story: PlainStory, columns: &mut Columns) -> Option<String> {
    let is_literal = |it: &Line| matches!(it, Line::Same(Expected::Literal(_), _));
    story.lines.iter().any(is_literal).then_some(())?;
    let settings = story.settings.map(|it| statement("$this->useSettings", &[it.code]));
    let printed = story.printed.map(|it| statement("$this->expectPrinted", &[it.code]));
    let lines = story.lines.into_iter().map(|line| match line {
        Line::Statement(code) => code::wrapped(INDENT, &code, ";"),
        Line::Same(expected, actual) => {
            let expected = match expected {
                Expected::Literal(value) => {
                    columns.add(&format!("expected{}", columns.names.len() + 1), value)
                }
                Expected::Code(code) => code,
            };
            format!("{INDENT}expect({actual})->toBe({expected});\n")
        }
        Line::Shows(arguments) => statement("$this->assertObjectShows", &arguments),
        Line::Throws(arguments) => statement("$this->assertRaises", &arguments),
    });
    Some(settings.into_iter().chain(printed).chain(lines).collect())
}

fn test_for(observation: &Observation, imports: &BTreeSet<&str>, bugs: &[KnownBug]) -> (Test, Row) {
    let mut columns = Columns::default();
    let story = PlainStory::of(observation, imports).and_then(|it| told(it, &mut columns));
    let (label, (claim, body)) = match (PlainTest::of(observation), story) {
        (Some(case), _) => (describe::call(observation), spelled_out(case, &mut columns, imports)),
        (_, Some(body)) => (describe::call(observation), ("goes as its caller saw".into(), body)),
        _ => {
            let folder = literal::string(store::folder(observation.function()).as_bytes());
            let place = [folder, columns.add_text("id", &observation.id)];
            // Pest cannot give a test a process of its own, and a request must load the code itself.
            let body = match observation.is_request() {
                true => statement("$this->assertRespondsAsObserved", &place),
                false => statement("$this->assertBehavesAsObserved", &place),
            };
            let label =
                format!("{} {}", describe::call(observation), describe::outcome(observation)[0]);
            (label, ("behaves as observed".into(), body))
        }
    };
    let (remarks, groups) = code::marks("", observation, bugs);
    // PHPUnit takes a `$` in a description for a placeholder, and Pest a `:dataset`.
    let subject = describe::short_name(observation.function())
        .replace('$', "")
        .replace(":dataset", ": dataset");
    let suffix = if remarks.is_empty() { "" } else { ", a known bug" };
    let test = Test {
        description: format!("{subject} currently {claim}{suffix}"),
        body,
        parameters: columns.names,
        remarks,
        groups,
    };
    (
        test,
        Row { label: format!("{label} [{}]", words(&observation.id, 64)), values: columns.values },
    )
}

impl Test {
    fn code(self, mut rows: Vec<Row>) -> String {
        rows.sort_by(|first, second| first.label.cmp(&second.label));
        // Each type that occurs is declared, so that PHP converts no value.
        let declare = |(column, name): (usize, &String)| {
            let occurs = |kind: &&str| rows.iter().any(|row| row.values[column].kind == *kind);
            let kinds = Literal::KINDS.into_iter().filter(occurs);
            format!("{} {name}", Vec::from_iter(kinds).join("|"))
        };
        let parameters: Vec<String> = self.parameters.iter().enumerate().map(declare).collect();
        let open = format!("test({}, function (", literal::string(self.description.as_bytes()));
        let head = code::list("", &open, &parameters, "): void {");
        let row = |row: Row| {
            let open = format!("{} => [", literal::string(row.label.as_bytes()));
            code::list(
                INDENT,
                &open,
                &Vec::from_iter(row.values.into_iter().map(|it| it.code)),
                "],",
            )
        };
        let rows: String = rows.into_iter().map(row).collect();
        let groups = match self.groups.is_empty() {
            true => String::new(),
            false => format!("->group('{}')", self.groups.join("', '")),
        };
        format!("\n{}{head}{}}})->with([\n{rows}]){groups};\n", self.remarks, self.body)
    }
}
