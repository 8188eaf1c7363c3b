//! One PHPUnit test. A small case is written out as a person would; any other replays its fixture.

use super::case::{Expectation, Literal, PlainTest};
use super::code::{self, words};
use super::route;
use super::story::{Expected, Line, PlainStory};
use crate::KnownBug;
use crate::fixtures::store;
use asis_observation::{Observation, describe, literal};
use std::collections::BTreeSet;

const INDENT: &str = "        ";

pub struct Method {
    pub name: String,
    body: String,
    groups: Vec<&'static str>,
}

fn name(observation: &Observation) -> String {
    if observation.is_request() {
        let (request, outcome) = (route::of(observation), describe::outcome(observation));
        return format!("test_{}_currently_{}", words(&request, 70), words(&outcome[0], 44));
    }
    if observation.is_story() {
        let calls = observation.steps.len();
        let among = if calls > 1 {
            format!("_among_{calls}_calls_currently_")
        } else {
            "_currently_".into()
        };
        return name(&describe::main_step(observation)).replacen("_currently_", &among, 1);
    }
    let function = words(describe::short_name(describe::target(observation).1), 60);
    let arguments = observation
        .given
        .arguments
        .iter()
        .filter(|(name, _)| !observation.is_named(name) && !observation.is_sealed())
        .map(|(_, value)| describe::value(observation, value));
    let arguments = words(&arguments.collect::<Vec<_>>().join(" "), 32);
    let joint = if arguments.is_empty() { "" } else { "_for_" };
    format!(
        "test_{function}{joint}{arguments}_currently_{}",
        words(&describe::outcome(observation)[0], 44)
    )
}

fn statement(callee: &str, arguments: &[String]) -> String {
    code::list(INDENT, &format!("{callee}("), arguments, ");")
}

fn same(expected: String, actual: String) -> String {
    match expected.as_str() {
        "null" => statement("self::assertNull", &[actual]),
        "true" => statement("self::assertTrue", &[actual]),
        "false" => statement("self::assertFalse", &[actual]),
        _ => statement("self::assertSame", &[expected, actual]),
    }
}

fn told(story: PlainStory) -> String {
    let settings = story.settings.map(|it| statement("$this->useSettings", &[it.code]));
    let printed = story.printed.map(|it| statement("$this->expectPrinted", &[it.code]));
    let lines = story.lines.into_iter().map(|line| match line {
        Line::Statement(code) => code::wrapped(INDENT, &code, ";"),
        Line::Same(Expected::Literal(Literal { code, .. }) | Expected::Code(code), actual) => {
            same(code, actual)
        }
        Line::Shows(arguments) => statement("self::assertObjectShows", &arguments),
        Line::Throws(arguments) => statement("self::assertRaises", &arguments),
    });
    settings.into_iter().chain(printed).chain(lines).collect()
}

fn spelled_out(case: PlainTest, imports: &BTreeSet<&str>) -> String {
    let call = case.call(imports);
    let settings = case.settings.map(|it| statement("$this->useSettings", &[it.code]));
    let printed = case.printed.map(|it| statement("$this->expectPrinted", &[it.code]));
    let assertion = match case.ending {
        Expectation::Returns(output) => same(output.code, call),
        Expectation::Throws { class, message, code } => {
            let mut arguments =
                vec![format!("\\{class}::class"), message.code, format!("fn () => {call}")];
            arguments.extend((code != 0).then(|| format!("code: {code}")));
            statement("self::assertThrows", &arguments)
        }
    };
    settings.into_iter().chain(printed).chain([assertion]).collect()
}

fn replayed(observation: &Observation) -> String {
    let outcome = describe::outcome(observation).into_iter().map(|part| format!("  {part}"));
    let summary = [describe::call(observation)].into_iter().chain(outcome);
    let place = [store::folder(observation.function()), observation.id.clone()];
    let place = place.map(|it| literal::string(it.as_bytes()));
    let comments = summary.map(|line| code::comment(INDENT, &line));
    comments.chain([statement("$this->assertBehavesAsObserved", &place)]).collect()
}

impl Method {
    pub fn new(observation: &Observation, imports: &BTreeSet<&str>, bugs: &[KnownBug]) -> Self {
        let (remarks, groups) = code::marks(INDENT, observation, bugs);
        let test = PlainTest::of(observation).map(|it| spelled_out(it, imports));
        let test = test.or_else(|| PlainStory::of(observation, imports).map(told));
        let test = test.unwrap_or_else(|| replayed(observation));
        Self { name: name(observation), body: remarks + &test, groups }
    }

    pub fn code(&self) -> String {
        let lines = |line: fn(&str) -> String| self.groups.iter().map(move |group| line(group));
        let annotations = match self.groups[..] {
            [] => String::new(),
            [group] => format!("    /** @group {group} */\n"),
            _ => {
                let tags: String = lines(|group| format!("     * @group {group}\n")).collect();
                format!("    /**\n{tags}     */\n")
            }
        };
        let attributes: String = lines(|group| format!("    #[Group('{group}')]\n")).collect();
        let Self { name, body, .. } = self;
        format!(
            "{annotations}{attributes}    public function {name}(): void\n    {{\n{body}    }}\n"
        )
    }
}
