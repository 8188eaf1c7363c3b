//! One test. A small case is written out as a person would; any other replays its fixture.

use crate::fixture::{Entry, describe, literal, store};
use serde_json::Value;
use std::collections::BTreeSet;

/// Values that take more source than this stay in the fixture.
const LONGEST_INLINE: usize = 320;
const LINE_WIDTH: usize = 120;
const INDENT: &str = "        ";
const EXTENSION_GROUP: &str = "needs-asis-extension";

pub struct Method {
    pub name: String,
    statements: Vec<String>,
    needs_extension: bool,
}

/// The words of `text` that fit within `length`, as part of a method's name.
pub fn words(text: &str, length: usize) -> String {
    let mut spelled = text.replace("''", " empty ").replace("[]", " empty ");
    for digit in '0'..='9' {
        spelled = format!(" {spelled}").replace(&format!(" -{digit}"), &format!(" minus {digit}"));
    }
    let mut joined = String::new();
    for word in
        spelled.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
    {
        if joined.len() + word.len() > length {
            break;
        }
        joined += if joined.is_empty() { "" } else { "_" };
        joined += &word.to_ascii_lowercase();
    }
    joined
}

fn name(entry: &Entry) -> String {
    if entry.is_request() {
        let (request, outcome) = (describe::call(entry), describe::outcome(entry));
        return format!("test_{}_currently_{}", words(&request, 70), words(&outcome[0], 44));
    }
    let function = words(describe::short_name(describe::target(entry).1), 60);
    let arguments = entry
        .input()
        .filter(|(name, _)| !entry.is_named(name))
        .map(|(_, value)| describe::value(entry, value));
    let arguments = words(&arguments.collect::<Vec<_>>().join(" "), 32);
    let joint = if arguments.is_empty() { "" } else { "_for_" };
    format!(
        "test_{function}{joint}{arguments}_currently_{}",
        words(&describe::outcome(entry)[0], 44)
    )
}

/// Whether `===` judges the value exactly, and it holds no position that a moved line would change.
fn is_exact(value: &Value) -> bool {
    match value {
        Value::Number(number) => !number.is_f64() || number.as_f64() != Some(0.0),
        Value::String(text) => !text.contains(" on line "),
        Value::Array(items) => items.iter().all(is_exact),
        Value::Object(map) => !map.contains_key("@float") && map.values().all(is_exact),
        _ => true,
    }
}

/// A statement on one line, or with an argument on each if that is too long.
fn statement(callee: &str, arguments: &[String]) -> String {
    let line = format!("{callee}({});", arguments.join(", "));
    match INDENT.len() + line.chars().count() <= LINE_WIDTH {
        true => line,
        false => format!(
            "{callee}(\n{}{INDENT});",
            arguments.iter().map(|it| format!("{INDENT}    {it},\n")).collect::<String>()
        ),
    }
}

fn inline_call(entry: &Entry, imports: &BTreeSet<&str>) -> Option<String> {
    let argument = |(name, value): (&String, &Value)| match entry.is_named(name) {
        true => (literal::is_name(name) && !name.contains('\\'))
            .then_some(format!("{name}: {}", literal::of(value)?)),
        false => literal::of(value),
    };
    let arguments = entry.input().map(argument).collect::<Option<Vec<_>>>()?.join(", ");
    let (class, function) = describe::target(entry);
    if !class.into_iter().chain([function]).all(literal::is_name)
        || (class.is_some() && function.starts_with("__"))
    {
        return None;
    }
    Some(match class {
        Some(class) if imports.contains(class) => {
            format!("{}::{function}({arguments})", describe::short_name(class))
        }
        Some(class) => format!("\\{class}::{function}({arguments})"),
        None if function.contains('\\') => format!("\\{function}({arguments})"),
        None => format!("{function}({arguments})"),
    })
}

fn inline_throw(entry: &Entry, thrown: &Value, call: &str) -> Option<String> {
    let fields = thrown
        .as_object()
        .filter(|fields| fields.keys().eq(["@object", "message", "code", "previous"]))?;
    let class = fields["@object"].as_str().filter(|class| literal::is_name(class))?;
    let code = fields["code"].as_i64().filter(|_| fields["previous"].is_null())?;
    let message = literal::of(&fields["message"])
        .filter(|_| is_exact(&fields["message"]) && entry.get("exception").is_some())?;
    let mut arguments = vec![format!("\\{class}::class"), message, format!("fn () => {call}")];
    arguments.extend((code != 0).then(|| format!("code: {code}")));
    Some(statement("self::assertThrows", &arguments))
}

fn inline(entry: &Entry, imports: &BTreeSet<&str>) -> Option<Vec<String>> {
    if !entry.has_only(&["class", "named", "thrown", "printed"]) {
        return None;
    }
    let call = inline_call(entry, imports)?;
    let mut statements = Vec::new();
    if let Some(printed) = entry.get("printed") {
        statements.push(statement(
            "$this->expectPrinted",
            &[literal::of(printed).filter(|_| is_exact(printed))?],
        ));
    }
    statements.push(match (entry.get("thrown"), entry.output()) {
        (Some(thrown), _) => inline_throw(entry, thrown, &call)?,
        (None, Value::Null) => statement("self::assertNull", &[call]),
        (None, Value::Bool(true)) => statement("self::assertTrue", &[call]),
        (None, Value::Bool(false)) => statement("self::assertFalse", &[call]),
        (None, output) => statement(
            "self::assertSame",
            &[literal::of(output).filter(|_| is_exact(output))?, call],
        ),
    });
    Some(statements)
}

impl Method {
    pub fn is_inline(entry: &Entry) -> bool {
        inline(entry, &BTreeSet::new()).is_some_and(|code| code.concat().len() <= LONGEST_INLINE)
    }

    pub fn new(entry: &Entry, imports: &BTreeSet<&str>) -> Self {
        let statements =
            inline(entry, imports).filter(|_| Self::is_inline(entry)).unwrap_or_else(|| {
                let comment = |text: String| {
                    // A line break or a closing tag would end the comment.
                    format!("// {}", text.replace(char::is_control, " ").replace("?>", "? >"))
                };
                let outcome = describe::outcome(entry).into_iter().map(|part| format!("  {part}"));
                let place = [store::folder(entry.function()), entry.id().into()]
                    .map(|it| literal::string(it.as_bytes()));
                let summary = [describe::call(entry)].into_iter().chain(outcome).map(comment);
                summary.chain([statement("$this->assertBehavesAsObserved", &place)]).collect()
            });
        Self { name: name(entry), statements, needs_extension: entry.needs_extension() }
    }

    pub fn code(&self) -> String {
        let group = match self.needs_extension {
            true => {
                format!("    /** @group {EXTENSION_GROUP} */\n    #[Group('{EXTENSION_GROUP}')]\n")
            }
            false => String::new(),
        };
        let body: String =
            self.statements.iter().map(|statement| format!("{INDENT}{statement}\n")).collect();
        format!("{group}    public function {}(): void\n    {{\n{body}    }}\n", self.name)
    }
}
