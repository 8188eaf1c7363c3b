//! Reads business rules from TOML. Each error names the line and the cause.

use super::{Fault, Text, unknown_key};
use crate::exit::usage;
use crate::terminal;
use anyhow::{Context, Result};
use asis_observation::literal;
use asis_tools::intent::rules::{At, Example, Rule};
use std::path::Path;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

const RULE_KEYS: [&str; 6] = ["name", "source", "function", "when", "then", "examples"];
const EXAMPLE_KEYS: [&str; 4] = ["input", "this", "output", "exception"];
const MOST_EXAMPLES: usize = 1000;

type Item<'a> = Spanned<DeValue<'a>>;

/// The rules of a file, or of every `.toml` file in a folder. Having none is an error.
pub fn read(path: &Path) -> Result<Vec<Rule>> {
    let mut rules = Vec::new();
    for file in
        walkdir::WalkDir::new(path).sort_by_file_name().into_iter().filter(|_| path.exists())
    {
        let file = file.context("cannot read the rules")?;
        let is_toml = file.path().extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"));
        if !file.path().is_dir() && (file.depth() == 0 || is_toml) {
            let file = Text::read(file.path())?;
            rules.extend(parse(&file).map_err(|fault| file.error(fault))?);
        }
    }
    if rules.is_empty() {
        return Err(usage(format!(
            "there is no rule in {}. Write one as `asis rules --help` shows, or name another file",
            terminal::path(path)
        )));
    }
    Ok(rules)
}

fn parse(file: &Text) -> Result<Vec<Rule>, Fault> {
    let top = DeTable::parse(&file.text).map_err(|error| {
        let advice = "put PHP names and code in 'single quotes', in which a backslash is itself";
        let cause = format!("not valid TOML ({}); {advice}", error.message());
        (error.span().unwrap_or_default().start, cause)
    })?;
    let top = Table::new(top.get_ref(), 0, &["rule"])?;
    let rules = top.list("rule", "start each rule with [[rule]]")?;
    rules.iter().map(|item| rule(file, &Table::of(item, &RULE_KEYS)?)).collect()
}

struct Table<'a> {
    entries: &'a DeTable<'a>,
    offset: usize,
}

impl<'a> Table<'a> {
    fn new(entries: &'a DeTable<'a>, offset: usize, known: &[&str]) -> Result<Self, Fault> {
        let unknown = entries.keys().filter(|key| !known.contains(&key.get_ref().as_ref()));
        match unknown.min_by_key(|key| key.span().start) {
            Some(key) => Err((key.span().start, unknown_key(key.get_ref(), known))),
            None => Ok(Self { entries, offset }),
        }
    }

    fn of(item: &'a Item<'a>, known: &[&str]) -> Result<Self, Fault> {
        let advice = || format!("expected a table with the keys {}", known.join(", "));
        let entries = item.get_ref().as_table().ok_or_else(|| (item.span().start, advice()))?;
        Self::new(entries, item.span().start, known)
    }

    fn get(&self, key: &str) -> Option<&'a Item<'a>> {
        self.entries.get(key)
    }

    fn list(&self, key: &str, advice: &str) -> Result<&'a [Item<'a>], Fault> {
        let Some(item) = self.get(key) else { return Ok(&[]) };
        let items = item.get_ref().as_array().map(|items| &items[..]);
        items.ok_or_else(|| (item.span().start, format!("`{key}` is not a list; {advice}")))
    }

    /// After its offset, and on one line unless it is `code`.
    fn text(&self, key: &str, is_code: bool) -> Result<Option<At<String>>, Fault> {
        let Some(item) = self.get(key) else { return Ok(None) };
        let text = item.get_ref().as_str().map(str::trim).filter(|text| !text.is_empty());
        let text = text.ok_or((item.span().start, format!("`{key}`: expected text in quotes")))?;
        let text = match is_code {
            true => text.trim_end_matches(';').replace("\r\n", "\n"),
            false => Vec::from_iter(text.split_whitespace()).join(" "),
        };
        Ok(Some((item.span().start, text)))
    }

    fn required(&self, key: &str, meaning: &str) -> Result<At<String>, Fault> {
        self.text(key, false)?.ok_or((self.offset, format!("this rule has no `{key}`: {meaning}")))
    }
}

fn rule(file: &Text, table: &Table) -> Result<Rule, Fault> {
    let at = |(offset, text): At<String>| (file.line(offset), text);
    let (when, then) = (table.text("when", true)?, table.text("then", true)?);
    let rows = table.list("examples", "write it as [{ input = …, output = … }, …]")?;
    let fault = match (&when, &then, rows.len()) {
        (Some(_), None, _) => Some("this rule has `when` but no `then`".into()),
        (_, None, 0) => Some("this rule claims nothing; give it `then` or `examples`".into()),
        (.., count) => (count > MOST_EXAMPLES)
            .then(|| format!("this rule has more than {MOST_EXAMPLES} examples; split it")),
    };
    if let Some(cause) = fault {
        return Err((table.offset, cause));
    }
    let row = |item| {
        let row = Table::of(item, &EXAMPLE_KEYS)?;
        Ok((file.line(row.offset), example(&row, then.is_some())?))
    };
    Ok(Rule {
        file: file.name.clone(),
        line: file.line(table.offset),
        name: table.required("name", "the rule in words")?.1,
        source: table.required("source", "the contract, ticket or law that it comes from")?.1,
        function: at(table.required("function", r"such as 'Shop\Cart::total'")?),
        examples: rows.iter().map(row).collect::<Result<_, _>>()?,
        when: when.map(at),
        then: then.map(at),
    })
}

fn example(row: &Table, has_invariant: bool) -> Result<Example, Fault> {
    let value = |key| row.get(key).map(php).transpose();
    let is_many = |input: &Item| input.get_ref().is_array() || input.get_ref().is_table();
    let input = match row.get("input") {
        Some(only) if !is_many(only) || source(only).is_some() => format!("[{}]", php(only)?),
        _ => value("input")?.unwrap_or("[]".into()),
    };
    let exception = row.text("exception", false)?;
    let exception = exception.map(|(_, class)| class.trim_start_matches('\\').to_owned());
    let example = Example { this: value("this")?, input, output: value("output")?, exception };
    match (&example.output, &example.exception) {
        (Some(_), Some(_)) => Err((row.offset, "give `output` or `exception`, not both".into())),
        (None, None) if !has_invariant => {
            Err((row.offset, "this example has no `output` or `exception`".into()))
        }
        _ => Ok(example),
    }
}

/// The code in `{ php = '…' }`, which stands for what TOML cannot say.
fn source<'a>(item: &'a Item) -> Option<&'a str> {
    let table = item.get_ref().as_table().filter(|table| table.len() == 1)?;
    table.get("php")?.get_ref().as_str()
}

fn php(item: &Item) -> Result<String, Fault> {
    let string = |text: &str| literal::string(text.replace("\r\n", "\n").as_bytes());
    let list = |items: Result<Vec<String>, Fault>| items.map(|it| format!("[{}]", it.join(", ")));
    let unfit = || (item.span().start, "PHP has no such number; put it in quotes".to_owned());
    if let Some(code) = source(item) {
        return Ok(code.trim().trim_end_matches(';').into());
    }
    match item.get_ref() {
        DeValue::String(text) => Ok(string(text)),
        DeValue::Boolean(flag) => Ok(flag.to_string()),
        DeValue::Datetime(date) => Ok(string(&date.to_string())),
        DeValue::Integer(number) => {
            let number = i64::from_str_radix(number.as_str(), number.radix()).ok();
            number.and_then(|number| literal::of(&number.into())).ok_or_else(unfit)
        }
        DeValue::Float(number) => {
            let number = number.as_str().parse::<f64>().map_err(|_| unfit())?;
            Ok(format!("{number:?}").to_uppercase())
        }
        DeValue::Array(items) => list(items.iter().map(php).collect()),
        DeValue::Table(entries) => {
            let mut entries = Vec::from_iter(entries);
            entries.sort_by_key(|(key, _)| key.span().start);
            let pairs = entries.into_iter().map(|(key, value)| (string(key.get_ref()), php(value)));
            list(pairs.map(|(key, value)| Ok(format!("{key} => {}", value?))).collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_become_php_in_their_own_order_and_type() {
        let text = r#"[[rule]]
            name = "a"
            source = "b"
            function = "f"
            [[rule.examples]]
            input = { z = 0xff, a = [1.0, -inf, 1e30, "it's $x", 2024-02-29], m = { php = "null" } }
            output = -9223372036854775808"#;
        let rules = parse(&Text::new("rules".into(), text.as_bytes()).unwrap()).unwrap();
        let (line, example) = &rules[0].examples[0];
        let input =
            r"['z' => 255, 'a' => [1.0, -INF, 1E30, 'it\'s $x', '2024-02-29'], 'm' => null]";
        assert_eq!((*line, example.input.as_str()), (5, input));
        assert_eq!(example.output.as_deref(), Some("PHP_INT_MIN"));
    }
}
