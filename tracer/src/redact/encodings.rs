//! The forms in which PHP code passes a value on.

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use sha2::Digest;

pub type Encoding = fn(&[u8]) -> Vec<u8>;

/// Those that are also looked for within base64 come first.
pub const ESCAPES: &[Encoding] = &[
    <[u8]>::to_vec,
    |it| json(it, true, true),
    url,
    |it| percent(it, b"-_.~", false),
    // JavaScript's encodeURIComponent.
    |it| percent(it, b"-_.~!*'()", false),
    |it| url(&url(it)),
    |it| url(&json(it, true, true)),
    |it| json(it, false, true),
    |it| json(it, true, false),
    |it| json(it, false, false),
    |it| json(&json(it, true, true), true, true),
    |it| html(it, "&#039;"),
    |it| html(it, "&apos;"),
    |it| html(it, "'"),
    slashes,
    |it| slashes(&slashes(it)),
    |it| slashes(&json(it, true, true)),
    |it| substitute(it, &[(b'\'', "''")]),
    // var_export.
    |it| substitute(it, &[(b'\'', r"\'"), (b'\\', r"\\")]),
];
pub const ESCAPES_IN_BASE64: usize = 3;

/// These say little about a short value, which they could match by chance.
pub const DISGUISES: &[Encoding] = &[
    hex,
    |it| it.iter().rev().copied().collect(),
    |it| it.iter().map(rot13).collect(),
    |it| String::from_utf8_lossy(it).to_uppercase().into(),
    |it| String::from_utf8_lossy(it).to_lowercase().into(),
    |it| url(BASE64_STANDARD_NO_PAD.encode(it).as_bytes()),
];

/// A guess at a secret could be checked against any of these.
pub const DIGESTS: &[Encoding] = &[
    |it| hex(&md5::Md5::digest(it)),
    |it| hex(&sha1::Sha1::digest(it)),
    |it| hex(&sha2::Sha256::digest(it)),
];

fn substitute(value: &[u8], table: &[(u8, &str)]) -> Vec<u8> {
    let mut out = Vec::with_capacity(value.len());
    for &byte in value {
        match table.iter().find(|entry| entry.0 == byte) {
            Some((_, escape)) => out.extend(escape.bytes()),
            None => out.push(byte),
        }
    }
    out
}

fn slashes(value: &[u8]) -> Vec<u8> {
    substitute(value, &[(b'\'', r"\'"), (b'"', "\\\""), (b'\\', r"\\"), (0, r"\0")])
}

fn html(value: &[u8], apostrophe: &str) -> Vec<u8> {
    let table =
        [(b'&', "&amp;"), (b'<', "&lt;"), (b'>', "&gt;"), (b'"', "&quot;"), (b'\'', apostrophe)];
    substitute(value, &table)
}

fn url(value: &[u8]) -> Vec<u8> {
    percent(value, b"-_.", true)
}

fn percent(value: &[u8], plain: &[u8], space_is_plus: bool) -> Vec<u8> {
    let mut out = Vec::with_capacity(value.len());
    for &byte in value {
        match byte {
            b' ' if space_is_plus => out.push(b'+'),
            _ if byte.is_ascii_alphanumeric() || plain.contains(&byte) => out.push(byte),
            _ => out.extend(format!("%{byte:02X}").bytes()),
        }
    }
    out
}

fn json(value: &[u8], escapes_slashes: bool, escapes_unicode: bool) -> Vec<u8> {
    let Ok(text) = str::from_utf8(value) else { return value.to_vec() };
    let quoted = serde_json::Value::from(text).to_string();
    let mut out = String::new();
    for character in quoted[1..quoted.len() - 1].chars() {
        match character {
            '/' if escapes_slashes => out.push_str(r"\/"),
            '\u{80}'.. if escapes_unicode => {
                out.extend(
                    character.encode_utf16(&mut [0; 2]).iter().map(|it| format!("\\u{it:04x}")),
                );
            }
            _ => out.push(character),
        }
    }
    out.into()
}

fn hex(value: &[u8]) -> Vec<u8> {
    let digit = |half: u8| b"0123456789abcdef"[usize::from(half)];
    value.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]).collect()
}

fn rot13(byte: &u8) -> u8 {
    match byte.to_ascii_lowercase() {
        b'a'..=b'm' => byte + 13,
        b'n'..=b'z' => byte - 13,
        _ => *byte,
    }
}

/// What `value` may stand for, if it was found in a URL, in JSON or in SQL.
pub fn decodings(value: &[u8]) -> Vec<Vec<u8>> {
    let (mut unquoted, mut unslashed) = (Vec::new(), Vec::new());
    let mut rest = value;
    while let Some((&byte, after)) = rest.split_first() {
        let code =
            after.get(..2).and_then(|it| u8::from_str_radix(str::from_utf8(it).ok()?, 16).ok());
        let code = code.filter(|_| byte == b'%');
        unquoted.push(code.unwrap_or(if byte == b'+' { b' ' } else { byte }));
        rest = &after[if code.is_some() { 2 } else { 0 }..];
    }
    rest = value;
    while let [b'\\', byte, after @ ..] | [b'\'', byte @ b'\'', after @ ..] | [byte, after @ ..] =
        rest
    {
        unslashed.push(*byte);
        rest = after;
    }
    let from_json = serde_json::from_slice::<String>(&[b"\"", value, b"\""].concat());
    let mut all = vec![unquoted, from_json.map_or(unslashed, String::into_bytes)];
    all.retain(|decoded| decoded != value);
    all
}

/// The bytes of a key that is written as hex or as base64.
pub fn raw_bytes(value: &[u8]) -> Option<Vec<u8>> {
    let byte = |pair: &[u8; 2]| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok();
    let from_hex = match value.as_chunks() {
        (pairs, []) => pairs.iter().map(byte).collect(),
        _ => None,
    };
    let digits = value.iter().take_while(|it| **it != b'=');
    let digits = digits.map(|&it| Some(ALPHABETS[0][usize::from(sextet(it)?)]));
    let from_base64 = || BASE64_STANDARD_NO_PAD.decode(digits.collect::<Option<Vec<u8>>>()?).ok();
    from_hex.or_else(from_base64).filter(|raw: &Vec<u8>| raw.len() >= 8)
}

/// The digits of base64, in its usual and its URL-safe form.
pub const ALPHABETS: [&[u8; 64]; 2] = [
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_",
];

pub fn sextet(digit: u8) -> Option<u8> {
    ALPHABETS.iter().find_map(|it| memchr::memchr(digit, *it)).map(|place| place as u8)
}

/// The sextets of `value` when `offset` zero bytes come before it.
pub fn sextets(value: &[u8], offset: usize) -> Vec<u8> {
    let encoded = BASE64_STANDARD_NO_PAD.encode([&[0; 2][..offset], value].concat());
    encoded.bytes().filter_map(sextet).collect()
}

/// Which of those sextets depend on nothing but the value.
pub fn own_sextets(length: usize, offset: usize) -> std::ops::Range<usize> {
    (8 * offset).div_ceil(6)..8 * (offset + length) / 6
}

/// Whether `text` holds base64 that is broken into lines, as in mail and PEM.
pub fn is_wrapped(text: &[u8]) -> bool {
    let is_full =
        |line: &[u8]| matches!(line.len(), 64 | 76) && line.iter().all(|&it| sextet(it).is_some());
    text.len() > 65
        && text.contains(&b'\n')
        && text.split(|&it| it == b'\n').map(<[u8]>::trim_ascii_end).any(is_full)
}
