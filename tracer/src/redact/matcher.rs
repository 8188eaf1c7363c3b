//! Finds known secrets in a text, in any of their encodings, and lays their stand-ins over them.

use super::anchors::Anchors;
use super::encodings::{self, ALPHABETS, DIGESTS, DISGUISES, ESCAPES, ESCAPES_IN_BASE64, Encoding};
use super::known::{Known, Secret};
use super::looks::{self, Reach};
use super::{Key, stand_in};
use crate::model::Text;
use std::collections::HashMap;

const SHORTEST_DISGUISED: usize = 6;
const SHORTEST_PART: usize = 8;

/// Parts are looked for in this much of each secret.
const SEARCHED_BYTES: usize = 256;

/// One encoding of one secret.
struct Form {
    text: Text,
    secret: usize,
    encoding: Encoding,
    /// For base64 of that encoding: how many bytes of a group came first, and which alphabet.
    base64: Option<(usize, usize)>,
    is_word: bool,
}

/// Secrets go by their numbers here.
pub struct Matcher {
    secrets: Vec<Secret>,
    stand_ins: Vec<Text>,
    key: Key,
    forms: Anchors<Form>,
    by_value: HashMap<Text, usize>,
    /// Where each run of so many bytes lies in a secret, for a text that is a part of one.
    parts: HashMap<[u8; SHORTEST_PART], (usize, usize)>,
    /// By function, the secrets that are too plain to be searched for anywhere else.
    plain: HashMap<Text, Vec<usize>>,
}

impl Matcher {
    pub(super) fn new(known: &Known, key: &Key) -> Self {
        let (secrets, mut all) = (Vec::from_iter(known.0.values().cloned()), Anchors::default());
        for (index, secret) in secrets.iter().enumerate().filter(|it| it.1.reach > Reach::Call) {
            for form in forms(index, &secret.value, secret.reach) {
                all.add(&form.text.clone(), form);
            }
        }
        let stand_ins = secrets.iter().map(|it| stand_in::draw(key, &it.value)).collect();
        let by_value = known.0.keys().cloned().zip(0..).collect();
        let mut plain: HashMap<Text, Vec<usize>> = HashMap::new();
        for (index, secret) in
            secrets.iter().enumerate().filter(|it| !looks::is_switch(&it.1.value))
        {
            secret.functions.iter().for_each(|it| plain.entry(it.clone()).or_default().push(index));
        }
        let mut parts = HashMap::new();
        for (index, secret) in
            secrets.iter().enumerate().filter(|it| !it.1.is_personal && !it.1.is_computed)
        {
            for (at, run) in secret.value.windows(SHORTEST_PART).take(SEARCHED_BYTES).enumerate() {
                parts.entry(run.try_into().expect("it has that length")).or_insert((index, at));
            }
        }
        let mut matcher =
            Self { secrets, stand_ins, key: key.clone(), forms: all, by_value, parts, plain };
        matcher.nest();
        matcher
    }

    pub fn secret(&self, number: usize) -> &Secret {
        &self.secrets[number]
    }

    pub fn stand_in(&self, number: usize) -> &[u8] {
        &self.stand_ins[number]
    }

    /// The secret that is just this value, if it counts in the calls of this function.
    pub fn whole(&self, value: &[u8], function: &[u8]) -> Option<usize> {
        let counts = |it: &Secret| it.reach > Reach::Call || it.functions.contains(function);
        self.by_value.get(value).copied().filter(|&it| counts(&self.secrets[it]))
    }

    /// The secrets that `text` holds, in any encoding.
    pub fn find_in(&self, text: &[u8]) -> Vec<usize> {
        self.overlay(text, &mut text.to_vec(), &|_| true)
    }

    /// Whether a word is a part of some secret, such as is left where a text was cut.
    pub fn has_part(&self, word: &[u8]) -> bool {
        let finder = memchr::memmem::Finder::new(word);
        self.secrets.iter().any(|it| !it.is_personal && finder.find(&it.value).is_some())
    }

    /// Gives a secret within another the stand-in that it has on its own.
    fn nest(&mut self) {
        let all = &self.secrets;
        let mut order = Vec::from_iter(0..all.len());
        order.sort_by_key(|&index| all[index].value.len());
        for outer in order {
            let (value, mut stand_in) = (&all[outer].value, self.stand_ins[outer].clone());
            for (start, form) in self.find(value) {
                let inner = &all[form.secret];
                if !inner.is_computed && inner.value.len() < value.len() {
                    self.replace(value, &mut stand_in, start, form);
                }
            }
            self.stand_ins[outer] = stand_in;
        }
    }

    fn matches<'t>(&'t self, text: &'t [u8]) -> impl Iterator<Item = (usize, &'t Form)> {
        self.forms.ends_in(text).filter_map(move |(end, form)| {
            let start = end.checked_sub(form.text.len())?;
            let is_match = match form.base64 {
                Some(_) => text[start..end] == form.text,
                None => text[start..end].eq_ignore_ascii_case(&form.text),
            };
            is_match.then_some((start, form))
        })
    }

    /// The best matches come last, so that they cover the others.
    fn find<'t>(&'t self, text: &'t [u8]) -> Vec<(usize, &'t Form)> {
        let mut found: Vec<_> = self.matches(text).collect();
        found.retain(|&(at, it)| !it.is_word || looks::stands_alone(text, at, at + it.text.len()));
        found.sort_by_key(|&(start, form)| {
            let secret = &self.secrets[form.secret].value;
            let is_url_safe = form.base64.is_some_and(|(_, alphabet)| alphabet == 1);
            (
                form.text.len(),
                text[start..].starts_with(&form.text),
                secret.len(),
                secret,
                is_url_safe,
                start,
            )
        });
        found
    }

    /// As [`Self::overlay`], for the secrets that count only in the calls of this function: as a whole
    /// value, or after an equals sign or a quote.
    pub fn overlay_plain(
        &self,
        function: &[u8],
        text: &[u8],
        out: &mut [u8],
        wanted: &dyn Fn(usize) -> bool,
    ) -> Vec<usize> {
        let mut found = Vec::new();
        for &secret in self.plain.get(function).into_iter().flatten().filter(|it| wanted(**it)) {
            let value = &self.secrets[secret].value;
            for start in memchr::memmem::find_iter(text, value) {
                let end = start + value.len();
                let is_value = match (&text[..start], &text[end..]) {
                    ([], [])
                    | ([.., b'='], [] | [b';' | b'&' | b' ', ..])
                    | ([.., b':'], [b'@', ..]) => true,
                    ([.., b'\''], [b'\'', ..]) | ([.., b'"'], [b'"', ..]) => {
                        !looks::is_common(value)
                    }
                    _ => false,
                };
                if is_value {
                    out[start..end].copy_from_slice(&self.stand_ins[secret]);
                    found.push(secret);
                }
            }
        }
        found
    }

    /// Writes stand-ins to `out` where `text` has secrets that are `wanted`. Returns those.
    pub fn overlay(
        &self,
        text: &[u8],
        out: &mut [u8],
        wanted: &dyn Fn(usize) -> bool,
    ) -> Vec<usize> {
        let mut secrets = Vec::new();
        if let Some(&(secret, at)) = text.first_chunk().and_then(|it| self.parts.get(it))
            && self.secrets[secret].value[at..].starts_with(text)
            && (looks::is_credential(text) || looks::is_random(text))
            && !self.by_value.contains_key(text)
            && wanted(secret)
        {
            out.copy_from_slice(&self.stand_ins[secret][at..at + text.len()]);
            secrets.push(secret);
        }
        if encodings::is_wrapped(text) {
            let places: Vec<usize> =
                (0..text.len()).filter(|&at| !b"\r\n".contains(&text[at])).collect();
            let joined = |bytes: &[u8]| places.iter().map(|&at| bytes[at]).collect::<Text>();
            let mut joined_out = joined(out);
            secrets = self.overlay(&joined(text), &mut joined_out, wanted);
            places.iter().zip(joined_out).for_each(|(&at, byte)| out[at] = byte);
        }
        for (start, form) in self.find(text).into_iter().filter(|it| wanted(it.1.secret)) {
            self.replace(text, out, start, form);
            secrets.push(form.secret);
        }
        secrets
    }

    fn replace(&self, text: &[u8], out: &mut [u8], start: usize, form: &Form) {
        let old = (form.encoding)(&self.secrets[form.secret].value);
        let mut new = (form.encoding)(&self.stand_ins[form.secret]);
        if new.len() != old.len() {
            new = stand_in::draw(&self.key, &old);
        }
        if let Some((offset, alphabet)) = form.base64 {
            return replace_in_base64(text, out, start, offset, alphabet, [&old, &new]);
        }
        let found = &text[start..start + old.len()];
        if found != old && !found.iter().any(u8::is_ascii_lowercase) {
            new.make_ascii_uppercase();
        }
        for ((new, _), found) in
            new.iter_mut().zip(&old).zip(found).filter(|((_, old), found)| old != found)
        {
            *new = if found.is_ascii_uppercase() {
                new.to_ascii_uppercase()
            } else {
                new.to_ascii_lowercase()
            };
        }
        out[start..start + new.len()].copy_from_slice(&new);
    }
}

/// Flips the bits in which the two differ, also in the digits that they share with neighbours.
fn replace_in_base64(
    text: &[u8],
    out: &mut [u8],
    start: usize,
    offset: usize,
    alphabet: usize,
    [old, new]: [&Text; 2],
) {
    // A secret whose own digits fit both alphabets leaves the choice to the digits around it.
    let is_digit = |byte: &&u8| encodings::sextet(**byte).is_some() || **byte == b'=';
    let mut later = text[start..].iter().take(4096).take_while(is_digit);
    let alphabet = match later.find(|byte| !byte.is_ascii_alphanumeric()) {
        Some(b'-' | b'_') => 1,
        _ => alphabet,
    };
    let difference: Text = old.iter().zip(new).map(|(old, new)| old ^ new).collect();
    let first = encodings::own_sextets(old.len(), offset).start;
    for (index, flips) in encodings::sextets(&difference, offset).into_iter().enumerate() {
        let at = (start + index).checked_sub(first).filter(|_| index + 1 >= first);
        if let Some((at, sextet)) = at.and_then(|at| Some((at, encodings::sextet(*text.get(at)?)?)))
        {
            out[at] = if flips == 0 {
                text[at]
            } else {
                ALPHABETS[alphabet][usize::from(sextet ^ flips)]
            };
        }
    }
}

fn forms(secret: usize, value: &[u8], reach: Reach) -> Vec<Form> {
    let mut forms: Vec<Form> = Vec::new();
    let mut add = |text: Text, encoding, base64: Option<_>, is_word| {
        let is_same = |known: &Form| match base64 {
            Some(_) => known.text == text,
            None => known.text.eq_ignore_ascii_case(&text),
        };
        if !forms.iter().any(is_same) {
            forms.push(Form { text, secret, encoding, base64, is_word });
        }
    };
    let is_long = value.len() >= SHORTEST_DISGUISED;
    // Text that needs no escape is the same in each of them.
    let is_plain = value.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte));
    let escapes = if is_plain { &ESCAPES[..1] } else { ESCAPES };
    for &encoding in escapes.iter().chain(DISGUISES.iter().filter(|_| is_long)) {
        let text = encoding(value);
        let is_word = reach == Reach::Word && text.len() < 2 * value.len();
        add(text, encoding, None, is_word);
    }
    DIGESTS.iter().for_each(|&digest| add(digest(value), digest, None, false));
    for &encoding in escapes.iter().take(ESCAPES_IN_BASE64).filter(|_| is_long) {
        let inner = encoding(value);
        for offset in 0..3 {
            let own =
                &encodings::sextets(&inner, offset)[encodings::own_sextets(inner.len(), offset)];
            for (alphabet, digits) in ALPHABETS.iter().enumerate() {
                let text = own.iter().map(|&sextet| digits[usize::from(sextet)]).collect();
                add(text, encoding, Some((offset, alphabet)), false);
            }
        }
    }
    forms
}
