//! The kinds of value that a key of `asis.toml` can have. An error says what was expected.

use super::strength::parse_percentage;
use bytesize::ByteSize;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;
use toml::de::DeValue;

fn expected(what: impl Display, value: &DeValue) -> String {
    match value {
        DeValue::String(text) => format!("expected {what}, found {text:?}"),
        DeValue::Integer(number) => format!("expected {what}, found {number}"),
        other => format!("expected {what}, found a value of type {}", other.type_str()),
    }
}

pub fn text<'a>(value: &'a DeValue) -> Result<&'a str, String> {
    value.as_str().filter(|text| !text.is_empty()).ok_or_else(|| expected("text in quotes", value))
}

pub fn switch(value: &DeValue) -> Result<bool, String> {
    value.as_bool().ok_or_else(|| expected("true or false", value))
}

pub fn list<T>(value: &DeValue, parse: fn(&str) -> Result<T, String>) -> Result<Vec<T>, String> {
    let items = value.as_array().ok_or_else(|| expected(r#"a list such as ["a", "b"]"#, value))?;
    items.iter().map(|item| parse(text(item.get_ref())?)).collect()
}

pub fn path(root: &Path, value: &DeValue) -> Result<PathBuf, String> {
    Ok(root.join(text(value)?).components().collect())
}

pub fn paths(root: &Path, value: &DeValue) -> Result<Vec<PathBuf>, String> {
    Ok(list(value, |path| Ok(PathBuf::from(path)))?.iter().map(|path| root.join(path)).collect())
}

pub fn percentage(value: &DeValue) -> Result<f64, String> {
    match value {
        DeValue::Integer(number) => parse_percentage(&number.to_string()),
        DeValue::Float(number) => parse_percentage(number.as_str()),
        other => Err(expected("a number from 0 to 100", other)),
    }
}

/// As in a shell, a name without a slash is left to be found on `PATH`.
pub fn program(root: &Path, value: &DeValue) -> Result<PathBuf, String> {
    let name = text(value)?;
    if name.contains('/') || root.join(name).is_file() {
        path(root, value)
    } else {
        Ok(name.into())
    }
}

fn integer(value: &DeValue) -> Option<usize> {
    value
        .as_integer()
        .and_then(|number| usize::from_str_radix(number.as_str(), number.radix()).ok())
}

pub fn number(value: &DeValue, range: RangeInclusive<usize>) -> Result<usize, String> {
    let number = integer(value).filter(|number| range.contains(number));
    number.ok_or_else(|| {
        expected(format!("a number from {} to {}", range.start(), range.end()), value)
    })
}

pub fn targets(value: &DeValue) -> Result<[u8; 4], String> {
    let percents = value.as_array().into_iter().flatten();
    let percents = percents.map(|item| number(item.get_ref(), 0..=100).map(|it| it as u8));
    let percents = percents.collect::<Result<Vec<u8>, _>>()?.try_into();
    percents.map_err(|_| "expected a percentage for each stage, such as [80, 90, 60, 70]".into())
}

pub fn size(value: &DeValue, most: usize) -> Result<usize, String> {
    let written = value.as_str().and_then(|text| text.trim().parse::<ByteSize>().ok());
    let bytes = written.map(|size| size.as_u64() as usize).or_else(|| integer(value));
    bytes.filter(|bytes| (1000..=most).contains(bytes)).ok_or_else(|| {
        expected(format!(r#"a size such as "8MB", from 1 kB to {}"#, ByteSize(most as u64)), value)
    })
}

pub fn duration(value: &DeValue) -> Result<Duration, String> {
    const DAY: Duration = Duration::from_secs(24 * 60 * 60);
    let duration = value.as_str().and_then(|text| humantime::parse_duration(text).ok());
    let duration = duration.filter(|duration| !duration.is_zero() && *duration <= DAY);
    duration.ok_or_else(|| expected(r#"a time such as "5s" or "500ms", up to a day"#, value))
}
