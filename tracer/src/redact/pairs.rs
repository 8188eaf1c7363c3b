//! Finds names and their values within a text: query strings, DSNs, headers, JSON, SQL, markup
//! and serialised PHP.

use super::Pattern;
use asis_shim::secrecy::{Names, Secrecy};
use std::ops::Range;
use std::sync::LazyLock;

pub struct Pair<'a> {
    pub name: &'a [u8],
    pub secrecy: Secrecy,
    pub value: Range<usize>,
}

/// Pairs that no `=` or `:` joins: a name, then a value.
static JOINED: LazyLock<[Pattern; 4]> = LazyLock::new(|| {
    [
        r#"<(?:\w+:)?([\w.-]+)(?: [^<>]*)?>(?:<!\[CDATA\[)?([^<>\]]+)(?:\]\]>)?</"#,
        r#"name=["']([\w.\[\]-]+)["'][^<>]*? (?:value|content)=["']([^"']+)"#,
        r#"define\(\s*["'](\w+)["']\s*,\s*(?:'([^']+)|"([^"]+))"#,
        r#"name="([\w.\[\]-]+)"\r\n\r\n([^\r]+)\r\n--"#,
    ]
    .map(Pattern::built_in)
});

/// Gives the pairs whose names announce a secret.
pub fn find<'a>(text: &'a [u8], names: &Names, mut found: impl FnMut(Pair<'a>)) {
    for at in memchr::memchr3_iter(b'=', b':', b';', text) {
        let name = name_before(text, at);
        let Some(secrecy) = names.judge(&text[name.clone()]) else { continue };
        if let Some((value, secrecy)) = value_after(text, at, &name, secrecy) {
            found(Pair { name: &text[name], secrecy, value });
        }
    }
    if memchr::memchr3(b'<', b'(', b'\r', text).is_none() {
        return;
    }
    for groups in JOINED.iter().flat_map(|pattern| pattern.0.captures_iter(text)) {
        let mut groups = groups.iter().skip(1).flatten();
        if let (Some(name), Some(value)) = (groups.next(), groups.next())
            && let Some(secrecy) = names.judge(name.as_bytes())
        {
            found(Pair { name: name.as_bytes(), secrecy, value: value.range() });
        }
    }
}

fn name_before(text: &[u8], at: usize) -> Range<usize> {
    let back = |end: usize, most: usize, passes: fn(&u8) -> bool| {
        end - text[..end].iter().rev().take(most).take_while(|byte| passes(byte)).count()
    };
    let end = back(at, 6, |byte| b" \t\"'`\\]".contains(byte));
    // The brackets of `user[password]` in a query string.
    let end = if text[..end].ends_with(b"%5D") { end - 3 } else { end };
    let start = back(end, 80, |byte| byte.is_ascii_alphanumeric() || b"_-.".contains(byte));
    let follows_escape = text[..start].ends_with(b"%") && end - start > 2;
    start + if follows_escape { 2 } else { 0 }..end
}

/// The value that the sign at `at` gives to `name`, and how far the name vouches for it there.
fn value_after(
    text: &[u8],
    at: usize,
    name: &Range<usize>,
    secrecy: Secrecy,
) -> Option<(Range<usize>, Secrecy)> {
    let skip = |from: usize, passes: &dyn Fn(&u8) -> bool| {
        from + text[from..].iter().take_while(|byte| passes(byte)).count()
    };
    let after_sign = match text[at..] {
        [b';', ..] => return Some((serialised(text, at + 1)?, secrecy)),
        [b':', b':' | b'/', ..] | [b'=', b'=', ..] => return None,
        [b'=', b'>', ..] => at + 2,
        _ => at + 1,
    };
    let is_tight = text[at] == b'=' && !text[..at].ends_with(b" ");
    let start = if is_tight { after_sign } else { skip(after_sign, &|byte| b" \t".contains(byte)) };
    if let Some(value) = quoted(text, start) {
        // In `<label title="Password:">Name</label> <a href="…`, that quote opens nothing.
        let is_markup = text[value.clone()].starts_with(b">");
        return (!is_markup).then_some((value, secrecy));
    }
    let before = text[..name.start].last();
    let line_end = skip(start, &|byte| !b"\r\n".contains(byte));
    let lower = text[name.clone()].to_ascii_lowercase();
    if text[at] == b':' && (lower.ends_with(b"authorization") || lower.ends_with(b"cookie")) {
        return Some((start..skip(start, &|byte| !b"\r\n\"'".contains(byte)), secrecy));
    }
    let end =
        skip(start, &|byte| !byte.is_ascii_whitespace() && !b"&;,\"'<>(){}[]\\".contains(byte));
    let is_code = text.get(end) == Some(&b'(') || (!is_tight && text.get(start) == Some(&b'$'));
    let is_marker =
        matches!(&text[start..end], b"null" | b"NULL" | b"true" | b"false" | [b':', ..]);
    let is_line = before.is_none_or(|byte| byte.is_ascii_whitespace()) && end == line_end;
    let is_json_number =
        text[..at].ends_with(b"\"") && text[start..end].iter().all(u8::is_ascii_digit);
    let secrecy = match secrecy {
        _ if is_code || is_marker => return None,
        Secrecy::Vague if matches!(before, Some(b'?' | b'&')) => Secrecy::Likely,
        // Prose has colons too: "Wrong password: try again".
        Secrecy::Sure if !(is_tight || is_json_number || is_line && starts_line(text, name)) => {
            Secrecy::Likely
        }
        other => other,
    };
    Some((start..end, secrecy))
}

fn starts_line(text: &[u8], name: &Range<usize>) -> bool {
    text[..name.start].iter().rfind(|byte| !b" \t".contains(byte)).is_none_or(|&it| it == b'\n')
}

/// The inside of the literal that opens at `start`. Its quotes may themselves be escaped.
pub fn quoted(text: &[u8], start: usize) -> Option<Range<usize>> {
    let quote = match &text[start..] {
        [b'"' | b'\'', ..] => &text[start..=start],
        [b'\\', b'"' | b'\'', ..] => &text[start..start + 2],
        _ => return None,
    };
    let mut at = start + quote.len();
    loop {
        at += match text.get(at..)? {
            [b'\'', b'\'', ..] if quote == b"'" => 2,
            rest if rest.starts_with(quote) => return Some(start + quote.len()..at),
            [b'\\', ..] => 2,
            _ => 1,
        };
    }
}

/// The inside of `s:5:"value"` or `i:1234`, if one of them stands at `start`.
pub fn serialised(text: &[u8], start: usize) -> Option<Range<usize>> {
    let [kind @ (b's' | b'i'), b':', rest @ ..] = &text[start..] else { return None };
    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    if *kind == b'i' {
        return (digits >= 3).then_some(start + 2..start + 2 + digits);
    }
    let length: usize = str::from_utf8(&rest[..digits]).ok()?.parse().ok()?;
    let opening = [&b":\""[..], b":\\\""].into_iter().find(|it| rest[digits..].starts_with(it))?;
    let first = start + 2 + digits + opening.len();
    Some(first..first.checked_add(length).filter(|&end| end < text.len())?)
}
