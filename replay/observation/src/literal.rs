//! Plain values as PHP source.

use crate::{Text, Value};
use std::fmt::Write;

/// Characters that an editor would hide, or that would reorder the line around them.
fn is_invisible(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// On one line, whatever the bytes.
pub fn string(bytes: &[u8]) -> String {
    if let Some(plain) = str::from_utf8(bytes).ok().filter(|text| !text.chars().any(is_invisible)) {
        return format!("'{}'", plain.replace('\\', r"\\").replace('\'', r"\'"));
    }
    let mut code = String::from('"');
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            let _ = match character {
                '\n' | '\r' | '\t' | '"' | '\\' => write!(code, "{}", character.escape_default()),
                '$' => write!(code, r"\$"),
                _ if !is_invisible(character) => write!(code, "{character}"),
                '\0'..='\x7f' => write!(code, r"\x{:02x}", u32::from(character)),
                _ => write!(code, "{}", character.escape_unicode()),
            };
        }
        chunk
            .invalid()
            .iter()
            .for_each(|byte| write!(code, r"\x{byte:02x}").expect("strings grow"));
    }
    code + "\""
}

/// Whether `name` can stand in source as the name of a function, class, case or parameter.
pub fn is_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|first: char| !first.is_ascii_digit())
            && part.chars().all(|it| it == '_' || it.is_alphanumeric())
    };
    name.split('\\').all(is_part)
}

/// None if it holds the root.
pub fn text(text: &Text) -> Option<String> {
    (!text.has_root()).then(|| string(&text.bytes()))
}

pub fn key(key: &Text) -> Option<String> {
    match key.as_str().parse::<i64>().ok().filter(|int| *key == *int.to_string()) {
        Some(int) => of(&int.into()),
        None => text(key),
    }
}

/// Gives `None` for a value that is not plain: an object, a reference, or text that holds the root.
pub fn of(value: &Value) -> Option<String> {
    let list = |items: Option<Vec<String>>| items.map(|items| format!("[{}]", items.join(", ")));
    match value {
        Value::Null => Some("null".into()),
        Value::Bool(flag) => Some(flag.to_string()),
        Value::Int(i64::MIN) => Some("PHP_INT_MIN".into()),
        Value::Int(int) => Some(int.to_string()),
        Value::Float(float) => {
            float.name().map(String::from).or_else(|| serde_json::to_string(&float.0).ok())
        }
        Value::Text(string) => text(string),
        Value::List(items) => list(items.iter().map(of).collect()),
        Value::Map(map) => {
            let entry = |(name, item)| Some(format!("{} => {}", key(name)?, of(item)?));
            list(map.iter().map(entry).collect())
        }
        Value::Enum(case) => {
            case.plain().filter(|it| it.split("::").all(is_name)).map(|it| format!("\\{it}"))
        }
        Value::Cursor(_) | Value::Unset | Value::Pointer(_) | Value::Node(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::string;
    use serde_json::json;

    fn of(json: &serde_json::Value) -> Option<String> {
        super::of(&serde_json::from_value(json.clone()).unwrap())
    }

    #[test]
    fn text_stays_text() {
        assert_eq!(string(br"it's $x \"), r"'it\'s $x \\'");
        assert_eq!(string(b"{$x}\n\0\xff\"\\"), r#""{\$x}\n\x00\xff\"\\""#);
        assert_eq!(string("\u{202e}".as_bytes()), r#""\u{202e}""#);
        assert_eq!(of(&json!({"@enum": "A::B); evil(); //"})), None);
    }

    #[test]
    fn keys_keep_their_types() {
        let map = json!({"7": 1.0, "007": null, "@text:@a": {"@float": "NAN"}});
        assert_eq!(of(&map).unwrap(), "[7 => 1.0, '007' => null, '@a' => NAN]");
        assert_eq!(of(&json!([{"@see": 1}])), None);
        assert_eq!(of(&json!({"@text": "%{root}/a"})), None);
    }
}
