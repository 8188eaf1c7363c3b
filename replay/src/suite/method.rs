//! One PHPUnit test. A small case is written out as a person would; any other replays its fixture.

use super::case::{Case, Ending};
use super::code::{self, words};
use super::known_bugs::KnownBug;
use crate::fixture::{Entry, describe, literal, store};
use std::collections::BTreeSet;

const INDENT: &str = "        ";

pub struct Method {
    pub name: String,
    body: String,
    groups: Vec<&'static str>,
}

fn name(entry: &Entry) -> String {
    if entry.is_request() {
        let (request, outcome) = (describe::call(entry), describe::outcome(entry));
        return format!("test_{}_currently_{}", words(&request, 70), words(&outcome[0], 44));
    }
    let function = words(describe::short_name(describe::target(entry).1), 60);
    let arguments = entry
        .input()
        .filter(|(name, _)| !entry.is_named(name) && !entry.is_sealed())
        .map(|(_, value)| describe::value(entry, value));
    let arguments = words(&arguments.collect::<Vec<_>>().join(" "), 32);
    let joint = if arguments.is_empty() { "" } else { "_for_" };
    format!(
        "test_{function}{joint}{arguments}_currently_{}",
        words(&describe::outcome(entry)[0], 44)
    )
}

fn statement(callee: &str, arguments: &[String]) -> String {
    code::list(INDENT, &format!("{callee}("), arguments, ");")
}

fn spelled_out(case: Case, imports: &BTreeSet<&str>) -> String {
    let call = case.call(imports);
    let settings = case.settings.map(|it| statement("$this->useSettings", &[it.code]));
    let printed = case.printed.map(|it| statement("$this->expectPrinted", &[it.code]));
    let assertion = match case.ending {
        Ending::Returns(output) => match output.code.as_str() {
            "null" => statement("self::assertNull", &[call]),
            "true" => statement("self::assertTrue", &[call]),
            "false" => statement("self::assertFalse", &[call]),
            _ => statement("self::assertSame", &[output.code, call]),
        },
        Ending::Throws { class, message, code } => {
            let mut arguments =
                vec![format!("\\{class}::class"), message.code, format!("fn () => {call}")];
            arguments.extend((code != 0).then(|| format!("code: {code}")));
            statement("self::assertThrows", &arguments)
        }
    };
    settings.into_iter().chain(printed).chain([assertion]).collect()
}

fn replayed(entry: &Entry) -> String {
    let outcome = describe::outcome(entry).into_iter().map(|part| format!("  {part}"));
    let summary = [describe::call(entry)].into_iter().chain(outcome);
    let place = [store::folder(entry.function()), entry.id().into()];
    let place = place.map(|it| literal::string(it.as_bytes()));
    let comments = summary.map(|line| code::comment(INDENT, &line));
    comments.chain([statement("$this->assertBehavesAsObserved", &place)]).collect()
}

impl Method {
    pub fn new(entry: &Entry, imports: &BTreeSet<&str>, bugs: &[KnownBug]) -> Self {
        let (remarks, groups) = code::marks(INDENT, entry, bugs);
        let test = Case::of(entry).map_or_else(|| replayed(entry), |it| spelled_out(it, imports));
        Self { name: name(entry), body: remarks + &test, groups }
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
