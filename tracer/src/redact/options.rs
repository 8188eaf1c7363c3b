//! Secrets that only a number or a flag names: curl's options, and the words of a command.

use super::naming::Named;
use super::walk::Visitor;
use crate::model::{Exchange, Key, Value};
use asis_shim::secrecy::Secrecy;

/// From `curl/curl.h`, where these numbers never change.
const CURL: [(i64, &str); 11] = [
    (10005, "CURLOPT_USERPWD"),
    (10006, "CURLOPT_PROXYUSERPWD"),
    (10022, "CURLOPT_COOKIE"),
    (10026, "CURLOPT_KEYPASSWD"),
    (10174, "CURLOPT_PASSWORD"),
    (10176, "CURLOPT_PROXYPASSWORD"),
    (10205, "CURLOPT_TLSAUTH_PASSWORD"),
    (10220, "CURLOPT_XOAUTH2_BEARER"),
    (10252, "CURLOPT_PROXY_TLSAUTH_PASSWORD"),
    (10258, "CURLOPT_PROXY_KEYPASSWD"),
    (40292, "CURLOPT_SSLKEY_BLOB"),
];

fn curl_option(option: i64, value: &Value, visitor: &mut impl Visitor) {
    let name = CURL.iter().find(|it| it.0 == option).map(|it| it.1);
    let (Some(name), Value::Text(text)) = (name, value) else { return };
    // A service that wants no password takes its key as the user's name.
    let secret = match memchr::memchr(b':', text).filter(|_| name.ends_with("USERPWD")) {
        Some(colon) if colon + 2 < text.len() => &text[colon + 1..],
        Some(colon) => &text[..colon],
        None => text,
    };
    visitor
        .text(secret, Some(&Named { holder: "option", name: name.into(), secrecy: Secrecy::Sure }));
}

pub fn visit(exchange: &Exchange, visitor: &mut impl Visitor) {
    let arguments = Vec::from_iter(exchange.given.arguments.iter().map(|it| &it.value));
    match (&exchange.name[..], &arguments[..]) {
        (b"curl_setopt", [_, Value::Int(option), value]) => curl_option(*option, value, visitor),
        (b"curl_setopt_array", [_, Value::Array(options)]) => {
            for (key, value) in options.keys.iter().zip(&options.values) {
                if let Key::Int(option) = key {
                    curl_option(*option, value, visitor);
                }
            }
        }
        (b"proc_open", [Value::Array(words), ..]) => {
            let words = words.values.iter().filter_map(|word| match word {
                Value::Text(word) => Some([b"'", &word[..], b"'"].concat()),
                _ => None,
            });
            visitor.text(&Vec::from_iter(words).join(&b' '), None);
        }
        _ => {}
    }
}
