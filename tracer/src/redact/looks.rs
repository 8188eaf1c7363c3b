//! Judges a value by its looks: whether it can be a secret, and how safely it can be searched for.

use crate::model::ROOT_MARK;
use asis_shim::secrecy::Secrecy;
use memchr::memmem;

/// Defaults, placeholders and field names, which occur in too many innocent texts.
const COMMON: &str = "password passwords passwd secret secrets default string integer number \
    boolean object hidden required optional nullable confirmed hashed disabled enabled undefined \
    unknown example testing development production staging localhost 127.0.0.1 username \
    administrator postgres mariadb wordpress laravel symfony public private protected redacted \
    filtered include same-origin invalid missing expired success failed bearer authorization \
    credentials access_token api_key user_pass user_password post_password new_password \
    new-password current_password current-password password_hash 1234 12345 123456 utf8 utf-8 \
    sha1 sha256 bcrypt";

/// Where a secret is replaced, besides where it is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// As a whole value, in the calls of a function that named it.
    Call,
    /// Wherever it stands as a word of its own.
    Word,
    Anywhere,
}

pub fn is_common(value: &[u8]) -> bool {
    COMMON.split_ascii_whitespace().any(|word| word.as_bytes().eq_ignore_ascii_case(value))
}

/// A setting such as `require_password` holds one of these, which keeps nothing secret.
pub fn is_switch(value: &[u8]) -> bool {
    let words = ["yes", "off", "true", "false", "null", "none"];
    value.len() < 3 || words.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(value))
}

pub fn reach(value: &[u8]) -> Reach {
    let all = |class: fn(&u8) -> bool| value.iter().all(class);
    let is_blank = !value.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
    if value.len() < 4 || is_common(value) || distinct(value) < 2 || (is_blank && value.len() < 8) {
        Reach::Call
    } else if all(u8::is_ascii_digit) {
        let is_year = value.len() == 4 && matches!(&value[..2], b"19" | b"20");
        let number = str::from_utf8(value).ok().and_then(|digits| digits.parse::<u64>().ok());
        let is_round = number.is_some_and(|it| it.is_power_of_two() || it.is_multiple_of(100));
        match value.len() {
            ..8 if is_year || is_round => Reach::Call,
            ..12 => Reach::Word,
            _ => Reach::Anywhere,
        }
    } else {
        match (value.len(), all(u8::is_ascii_alphabetic)) {
            (..6, true) => Reach::Call,
            (..6, false) | (..12, true) => Reach::Word,
            _ => Reach::Anywhere,
        }
    }
}

pub fn distinct(value: &[u8]) -> usize {
    let mut seen = [false; 256];
    value.iter().filter(|&&byte| !std::mem::replace(&mut seen[usize::from(byte)], true)).count()
}

/// Whether `value` is a secret under this name.
pub fn is_secret(value: &[u8], name: &[u8], secrecy: Secrecy) -> bool {
    match secrecy {
        _ if value.trim_ascii().is_empty() => false,
        Secrecy::Marked => true,
        Secrecy::Sure => {
            !is_placeholder(value) && !is_path(value, name) && !is_message(value, name)
        }
        Secrecy::Likely => is_random(value) || is_credential(value),
        Secrecy::Possible => is_random(value) || (is_credential(value) && has_noise(value)),
        Secrecy::Vague => is_random(value),
    }
}

fn is_placeholder(value: &[u8]) -> bool {
    matches!(value, b"?" | b"%s" | b"%d" | [b'{', b'{', .., b'}', b'}'] | [b'$', b'{', .., b'}'])
        || value.iter().all(|&byte| byte == b'*')
}

/// `PWD` is also the working directory.
fn is_path(value: &[u8], name: &[u8]) -> bool {
    value.starts_with(ROOT_MARK) || (value[0] == b'/' && name.eq_ignore_ascii_case(b"pwd"))
}

/// As in `'incorrect_password' => 'Try again.'` and `'resetpassword' => 'Send a new password'`.
fn is_message(value: &[u8], name: &[u8]) -> bool {
    let is_phrase = value.iter().filter(|&&byte| byte == b' ').count() >= 2 && !is_random(value);
    let is_compound = name.len() > b"passphrase".len() && name.iter().any(u8::is_ascii_lowercase);
    is_phrase
        && is_compound
        && (matches!(value.last(), Some(b'.' | b'>')) || memmem::find(value, b"assword").is_some())
}

fn changes(value: &[u8], class: impl Fn(&u8) -> u8) -> usize {
    value.windows(2).filter(|pair| class(&pair[0]) != class(&pair[1])).count()
}

/// Mixes letters of both cases as no word, name or hexadecimal digest does.
pub fn is_random(value: &[u8]) -> bool {
    let count = |class: fn(&u8) -> bool| value.iter().filter(|byte| class(byte)).count();
    let class = |byte: &u8| {
        u8::from(byte.is_ascii_alphanumeric())
            + u8::from(byte.is_ascii_alphabetic())
            + u8::from(byte.is_ascii_uppercase())
    };
    (16..=4096).contains(&value.len())
        && count(u8::is_ascii_uppercase).min(count(u8::is_ascii_lowercase)) * 7 >= value.len()
        && count(u8::is_ascii_whitespace) * 12 <= value.len()
        && changes(value, class) * 100
            >= value.len() * if count(u8::is_ascii_digit) > 0 { 42 } else { 50 }
}

/// Whether some part mixes letters and digits as `utf8mb4` and `v2` do not.
fn has_noise(value: &[u8]) -> bool {
    value.split(|byte| !byte.is_ascii_alphanumeric()).any(|part| {
        let changes = changes(part, |byte| byte.is_ascii_digit().into());
        let has = |class: fn(&u8) -> bool| part.iter().skip(1).any(class);
        changes > 3 || (changes > 0 && has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase))
    })
}

/// One word that is no identifier, number, date, path or address.
pub fn is_credential(value: &[u8]) -> bool {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.+/=|%:~!#*$^@".contains(byte);
    if value.len() < 8 || !value.iter().all(is_word) || memmem::find(value, b"://").is_some() {
        return false;
    }
    let digits = value.iter().filter(|byte| byte.is_ascii_digit()).count();
    let hyphens = value.iter().filter(|&&byte| byte == b'-').count();
    let is_date = digits >= 8 && value[4] == b'-' && value[7] == b'-';
    let is_path = b"/$".contains(&value[0]) && !is_random(value);
    if is_date || is_path || !value.iter().any(u8::is_ascii_alphabetic) {
        return digits == value.len() && digits >= 16;
    }
    // `base64_encode` and `sha256` have one short run of digits.
    digits >= 4
        || changes(value, |byte| byte.is_ascii_digit().into()) > 2
        || (digits > 0
            && (hyphens > 0 || value.len() >= 20 || value[value.len() - 1].is_ascii_digit()))
        || (hyphens >= 2 && value.len() >= 16)
}

/// What is left over when Luhn's check is made on the digits of `value`: 0 for a card number.
pub fn luhn(value: &[u8]) -> u8 {
    let digits = value.iter().rev().filter(|byte| byte.is_ascii_digit()).map(|byte| byte - b'0');
    digits.enumerate().fold(0, |sum, (at, digit)| {
        (sum + if at % 2 == 1 { digit * 2 % 10 + digit / 5 } else { digit }) % 10
    })
}

/// What is left over when an IBAN's check is made on `value`: 1 if it holds.
pub fn iban_remainder(value: &[u8]) -> u32 {
    let (start, rest) = value.split_at(value.len().min(4));
    let digits = rest.iter().chain(start).filter_map(|&byte| char::from(byte).to_digit(36));
    digits.fold(0, |sum, digit| (sum * if digit < 10 { 10 } else { 100 } + digit) % 97)
}

/// The part of an e-mail address before the `@`, unless it is a plain word such as `admin`.
pub fn telling_mailbox(address: &[u8]) -> Option<&[u8]> {
    let name = &address[..memchr::memchr(b'@', address)?];
    (name.len() >= 6 && !name.iter().all(|it| it.is_ascii_alphabetic() || *it == b'-'))
        .then_some(name)
}

/// Whether source code can have a secret in this value, rather than an expression or a sentence.
pub fn may_be_literal_secret(value: &[u8]) -> bool {
    is_literal(value)
        && (6..200).contains(&value.len())
        && !value.iter().any(|it| it.is_ascii_whitespace() || b"|()[]:".contains(it))
}

fn is_literal(value: &[u8]) -> bool {
    !matches!(value, [b'$', b'a'..=b'z' | b'_' | b'{', ..] | [b'{' | b'%' | b'<', ..])
        && reach(value) > Reach::Call
}

/// Whether it also looks like no rule or label.
pub fn is_literal_secret(value: &[u8]) -> bool {
    let is_mixed = value.len() >= 6
        && value.iter().all(|it| it.is_ascii_graphic() && !b"|()[]:".contains(it))
        && value.iter().any(u8::is_ascii_digit)
        && value.iter().any(u8::is_ascii_alphabetic);
    is_literal(value)
        && (is_mixed || is_random(value) || value.len() >= 40 && !value.contains(&b' '))
}

/// Whether no letter or digit touches `text[start..end]`, other than that of an escape.
pub fn stands_alone(text: &[u8], start: usize, end: usize) -> bool {
    let is_free = match text[..start] {
        [.., b'%', _, _] | [.., b'\\', b'n' | b'r' | b't'] | [] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    };
    is_free && !text.get(end).is_some_and(u8::is_ascii_alphanumeric)
}

/// The longest stretches of `text` whose bytes all pass.
pub fn runs(text: &[u8], passes: fn(&u8) -> bool) -> impl Iterator<Item = std::ops::Range<usize>> {
    let mut start = 0;
    text.split(move |byte| !passes(byte)).filter_map(move |run| {
        let range = start..start + run.len();
        start = range.end + 1;
        (!run.is_empty()).then_some(range)
    })
}
