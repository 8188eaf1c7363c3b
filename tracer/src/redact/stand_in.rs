//! Draws the stand-in for a value: as long, with each character of the same class.

use super::{Key, looks};
use base64::prelude::{BASE64_STANDARD, Engine};
use std::net::Ipv4Addr;

/// Symbols that URLs, JSON, HTML and SQL all treat alike. Other punctuation stays, as syntax.
const SYMBOLS: &[u8] = b"!#$*^";
const DIGITS: &[u8] = b"0123456789";
const LETTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyz";

/// Depends on neither case nor separators, so `strtoupper` and the like commute with it.
pub fn draw(key: &Key, value: &[u8]) -> Vec<u8> {
    if let Some((user, password)) = basic_credentials(value) {
        return BASE64_STANDARD.encode([user, draw(key, &password)].concat()).into();
    }
    let is_drawn = |byte: &&u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
    let mut seed: Vec<u8> = value.iter().filter(is_drawn).map(u8::to_ascii_lowercase).collect();
    if seed.is_empty() {
        let draws = key.draw(value, value.len());
        return draws.iter().map(|draw| LETTERS[draw % LETTERS.len()]).collect();
    }
    // A short value may draw itself. One that is all syntax always does.
    for _ in 0..32 {
        let stand_in = attempt(value, &key.draw(&seed, 2 * value.len()));
        if stand_in != value {
            return stand_in;
        }
        seed.push(0);
    }
    vec![b'x'; value.len()]
}

/// `user:` and the password, if `value` is what follows `Basic` in a header.
pub fn basic_credentials(value: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
    let mut user = BASE64_STANDARD.decode(value).ok()?;
    let is_text = str::from_utf8(&user).is_ok_and(|text| !text.contains(char::is_control));
    let password = user.split_off(memchr::memchr(b':', &user)? + 1);
    // A long user name may well be the secret: some services take their key there.
    (is_text && user.len() <= 16 && password.len() > 1).then_some((user, password))
}

fn attempt(value: &[u8], draws: &[usize]) -> Vec<u8> {
    let text = str::from_utf8(value).ok();
    if text.is_some_and(|text| text.parse::<Ipv4Addr>().is_ok()) {
        return address(value, draws);
    }
    let is_hex = value.iter().any(u8::is_ascii_digit)
        && value.iter().filter(|byte| byte.is_ascii_hexdigit()).count() >= 8
        && value.iter().all(|byte| byte.is_ascii_hexdigit() || !byte.is_ascii_alphabetic());
    let letters = if is_hex { &LETTERS[..6] } else { LETTERS };
    let (mut main, mut spare) = (draws.iter(), draws.iter().rev());
    let mut next = |count: usize| main.next().expect("there is a draw for each byte") % count;
    let (mut out, mut at) = (value.to_vec(), kept_start(value));
    let end = value.len() - kept_ending(value);
    while at < end {
        let byte = value[at];
        let escape = escape_length(&value[at..]);
        out[at] = match byte {
            _ if escape > 0 && text.is_some() => {
                at += escape;
                continue;
            }
            b'0' if at == 0 && !is_hex && value.len() > 1 => byte,
            b'1'..=b'9' if at == 0 || value[..at] == *b"-" => DIGITS[1 + next(9)],
            b'0'..=b'9' => DIGITS[next(10)],
            b'a'..=b'z' => letters[next(letters.len())],
            b'A'..=b'Z' => letters[next(letters.len())].to_ascii_uppercase(),
            _ if text.is_none() => 0x80 | *spare.next().expect("there are spare draws") as u8,
            // The second byte after these leads has a narrower range.
            0x80..=0xbf if !matches!(value[at - 1], 0xe0 | 0xed | 0xf0 | 0xf4) => {
                0x80 | next(64) as u8
            }
            _ => match SYMBOLS.iter().position(|&symbol| symbol == byte) {
                Some(place) => SYMBOLS[(place + draws[draws.len() - 1 - at]) % SYMBOLS.len()],
                None => byte,
            },
        };
        at += 1;
    }
    keep_card_number(value, &mut out);
    keep_iban(value, &mut out);
    out
}

/// An escape that stands for punctuation is syntax too.
fn escape_length(rest: &[u8]) -> usize {
    match rest {
        [b'\\', b'n' | b'r' | b't' | b'\\', ..] => 2,
        [b'%', b'2', b'0'..=b'9' | b'A'..=b'F', ..] | [b'%', b'4', b'0', ..] => 3,
        [b'%', b'3' | b'5' | b'7', b'B'..=b'D', ..] | [b'%', b'3', b'A' | b'F', ..] => 3,
        _ => 0,
    }
}

/// A bcrypt hash's variant and cost, by which code knows what it is.
fn kept_start(value: &[u8]) -> usize {
    match value {
        [b'$', b'2', b'a'..=b'y', b'$', b'0'..=b'3', b'0'..=b'9', b'$', _, ..] => 7,
        _ => 0,
    }
}

/// The domain of an e-mail address, which code looks up and compares on its own.
fn kept_ending(value: &[u8]) -> usize {
    let start = memchr::memrchr(b'@', value).or(memchr::memmem::rfind(value, b"%40"));
    let is_domain = |it: &&[u8]| {
        let name = it.strip_prefix(b"%40").unwrap_or(&it[1..]);
        name.contains(&b'.')
            && name.last().is_some_and(u8::is_ascii_alphabetic)
            && name.iter().all(|it| it.is_ascii_alphanumeric() || b".-".contains(it))
    };
    start.filter(|at| *at > 0).map(|at| &value[at..]).filter(is_domain).map_or(0, <[u8]>::len)
}

/// Keeps the country, and the check digits right.
fn keep_iban(value: &[u8], out: &mut [u8]) {
    if matches!(value, [b'A'..=b'Z', b'A'..=b'Z', b'0'..=b'9', b'0'..=b'9', ..])
        && value.len() >= 15
        && looks::iban_remainder(value) == 1
    {
        out[..4].copy_from_slice(&[value[0], value[1], b'0', b'0']);
        let check = format!("{:02}", 98 - looks::iban_remainder(out));
        out[2..4].copy_from_slice(check.as_bytes());
    }
}

/// Keeps the issuer's two digits, and whether Luhn's check holds.
fn keep_card_number(value: &[u8], out: &mut [u8]) {
    let digits = value.iter().filter(|byte| byte.is_ascii_digit()).count();
    let is_number = value.iter().all(|byte| byte.is_ascii_digit() || b" -".contains(byte));
    if let (true, 13..=19, Some(last)) =
        (is_number, digits, value.iter().rposition(u8::is_ascii_digit))
    {
        out[..2].copy_from_slice(&value[..2]);
        out[last] = b'0';
        out[last] += (10 + looks::luhn(value) - looks::luhn(out)) % 10;
    }
}

fn address(value: &[u8], draws: &[usize]) -> Vec<u8> {
    let octets =
        value.split(|&byte| byte == b'.').zip(draws).map(|(octet, draw)| match octet.len() {
            1 => 1 + draw % 9,
            2 => 10 + draw % 90,
            _ => 128 + draw % 96,
        });
    octets.map(|octet| octet.to_string()).collect::<Vec<_>>().join(".").into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn key(byte: u8) -> Key {
        Key::from_phrase(&[byte; 32]).unwrap()
    }

    fn class(character: char) -> (bool, bool, bool, usize) {
        let is = |class: fn(&char) -> bool| class(&character);
        (
            is(char::is_ascii_digit),
            is(char::is_ascii_lowercase),
            is(char::is_ascii_uppercase),
            character.len_utf8(),
        )
    }

    #[test]
    fn a_whole_bcrypt_hash_keeps_only_its_variant_and_cost() {
        let hash = b"$2y$10$gkoRfOsZoQymdNN8ghJf2ORHgQrMAlS6AmphQxAIc1hKSsbXtafjW";
        let stand_in = draw(&key(1), hash);
        assert_eq!(stand_in[..7], hash[..7]);
        assert_ne!(stand_in[7..13], hash[7..13]);
    }

    #[test]
    fn an_address_keeps_its_domain_and_an_iban_its_check() {
        let address = draw(&key(1), b"ann.lee@shop.example");
        assert!(address.ends_with(b"@shop.example") && !address.starts_with(b"ann"));
        let iban = draw(&key(1), b"DE89 3704 0044 0532 0130 00");
        assert!(iban.starts_with(b"DE") && !iban.ends_with(b"0130 00"));
        assert_eq!(looks::iban_remainder(&iban), 1);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn text_keeps_its_classes_and_depends_on_the_key(value in "[g-z]{8}\\PC{0,30}") {
            let stand_in = String::from_utf8(draw(&key(1), value.as_bytes())).unwrap();
            prop_assert!(stand_in.chars().map(class).eq(value.chars().map(class)));
            prop_assert_ne!(&stand_in, &value);
            prop_assert_ne!(stand_in.into_bytes(), draw(&key(2), value.as_bytes()));
        }

        #[test]
        fn any_bytes_keep_their_length(value: Vec<u8>) {
            prop_assert_eq!(draw(&key(1), &value).len(), value.len());
        }

        #[test]
        fn a_card_number_keeps_its_check(value in "4[0-9]{3}( ?[0-9]{4}){3}") {
            let stand_in = draw(&key(1), value.as_bytes());
            prop_assert_eq!(looks::luhn(&stand_in), looks::luhn(value.as_bytes()));
            prop_assert_ne!(stand_in, value.as_bytes());
        }
    }
}
