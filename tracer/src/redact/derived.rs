//! Finds what a call computed from the secrets that it was given: fragments and digests in its
//! outcome that its redacted input does not explain.

use super::known::Secret;
use super::looks::{self, Reach};
use super::matcher::Matcher;
use super::{Key, stand_in};
use crate::model::{Given, ROOT_MARK, Text};
use crate::recording::codec;
use foldhash::HashMap;
use memchr::memmem;
use std::cell::OnceCell;
use std::ops::Range;

const SHORTEST_FRAGMENT: usize = 4;
/// Fragments are looked for in this much of each secret.
const SEARCHED_BYTES: usize = 512;

/// A secret that the call was given, forwards or backwards.
struct Source {
    secret: usize,
    value: Text,
    stand_in: Text,
}

pub struct Derivation<'a> {
    /// Redacted already.
    given: &'a Given,
    encoded: OnceCell<Vec<u8>>,
    sources: Vec<Source>,
    /// From four bytes in lower case to the sources and places that have them.
    starts: HashMap<[u8; SHORTEST_FRAGMENT], Vec<(usize, usize)>>,
    /// Whether whatever looks like a digest is taken for one. Where the tape holds each hash, and
    /// the text must match in replay, it is not.
    pub guesses_digests: bool,
}

/// Part of an outcome, and what takes its place.
pub struct Derived {
    pub place: Range<usize>,
    pub stand_in: Text,
    pub secret: usize,
    is_fragment: bool,
}

impl Derived {
    /// The secret that it is in turn, if it can be told from innocent text in other calls.
    pub fn as_secret(&self, text: &[u8], matcher: &Matcher) -> Option<Secret> {
        let value = &text[self.place.clone()];
        let about = &matcher.known.all[self.secret].about;
        let stand_in = self.is_fragment.then(|| self.stand_in.clone());
        let secret = Secret { stand_in, ..Secret::new(value, about) };
        // An identifier such as `utf8mb4_unicode_ci` may be as long as a secret by chance.
        let is_identifier = !self.is_fragment && value.contains(&b'_') && !looks::is_random(value);
        (value.len() >= 6 && secret.reach > Reach::Call && !is_wordy(value) && !is_identifier)
            .then_some(secret)
    }
}

impl<'a> Derivation<'a> {
    pub fn new(given: &'a Given, secrets: impl Iterator<Item = usize>, matcher: &Matcher) -> Self {
        let (mut sources, mut starts) = (Vec::new(), HashMap::<_, Vec<_>>::default());
        for secret in secrets {
            let (value, stand_in) = (&matcher.known.all[secret].value, &matcher.stand_ins[secret]);
            let reversed = |text: &Text| text.iter().rev().copied().collect();
            sources.push(Source { secret, value: value.clone(), stand_in: stand_in.clone() });
            sources.push(Source { secret, value: reversed(value), stand_in: reversed(stand_in) });
        }
        for (index, source) in sources.iter().enumerate() {
            for (at, window) in
                source.value.windows(SHORTEST_FRAGMENT).take(SEARCHED_BYTES).enumerate()
            {
                starts.entry(start_of(window)).or_default().push((index, at));
            }
        }
        Self { given, encoded: OnceCell::new(), sources, starts, guesses_digests: true }
    }

    fn explains(&self, part: &[u8]) -> bool {
        memmem::find(self.encoded.get_or_init(|| codec::to_vec(self.given)), part).is_some()
    }

    /// The secret of which `number` is the checksum or the very value, and its stand-in.
    pub fn number(&self, number: i64) -> Option<(usize, i64)> {
        self.sources.iter().step_by(2).find_map(|source| {
            let parse = |digits: &[u8]| str::from_utf8(digits).ok()?.parse::<i64>().ok();
            if number == i64::from(crc32fast::hash(&source.value)) {
                Some((source.secret, crc32fast::hash(&source.stand_in).into()))
            } else if number >= 100 && parse(&source.value) == Some(number) {
                Some((source.secret, parse(&source.stand_in)?))
            } else {
                None
            }
        })
    }

    /// For a text that the call was not given. `redacted` has the known secrets replaced.
    pub fn find(&self, text: &Text, redacted: &[u8], key: &Key) -> Vec<Derived> {
        let mut found = self.fragments(text);
        let is_untouched = |place: &Range<usize>| text[place.clone()] == redacted[place.clone()];
        found.retain(|it| is_untouched(&it.place));
        let whole = self.sources.iter().step_by(2).find(|it| it.value == *text);
        if let Some(source) = whole.filter(|_| text == redacted) {
            let (place, stand_in) = (0..text.len(), source.stand_in.clone());
            found.push(Derived { place, stand_in, secret: source.secret, is_fragment: true });
        }
        for place in if self.guesses_digests { self.digests(text) } else { Vec::new() } {
            let is_fragment = found.iter().any(|it| it.place == place);
            if is_untouched(&place) && !is_fragment && !self.explains(&text[place.clone()]) {
                let (stand_in, secret) =
                    (stand_in::draw(key, &text[place.clone()]), self.sources[0].secret);
                found.push(Derived { place, stand_in, secret, is_fragment: false });
            }
        }
        found
    }

    fn fragments(&self, text: &[u8]) -> Vec<Derived> {
        let (mut found, mut at) = (Vec::new(), 0);
        while let Some(window) = text.get(at..at + SHORTEST_FRAGMENT) {
            let starts = self.starts.get(&start_of(window)).into_iter().flatten();
            let longest = starts.map(|&(source, from)| {
                let pairs = text[at..].iter().zip(&self.sources[source].value[from..]);
                (
                    pairs.take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count(),
                    &self.sources[source],
                    from,
                )
            });
            match longest.max_by_key(|it| it.0) {
                Some((length, source, from))
                    if self.is_telling(text, at..at + length, source, from) =>
                {
                    let (place, stand_in) =
                        (at..at + length, source.stand_in[from..from + length].into());
                    found.push(Derived {
                        place,
                        stand_in,
                        secret: source.secret,
                        is_fragment: true,
                    });
                    at += length;
                }
                _ => at += 1,
            }
        }
        found
    }

    /// Whether a fragment is there by more than chance. A secret may well hold ordinary words.
    fn is_telling(&self, text: &[u8], place: Range<usize>, source: &Source, from: usize) -> bool {
        let fragment = &text[place.clone()];
        let is_end = from == 0 || from + fragment.len() == source.value.len();
        let is_masked =
            matches!(text[..place.start], [.., b'*'] | [.., b'*', b' ' | b'-'] | [.., b'.', b'.'])
                || matches!(
                    text[place.end..],
                    [b'*', ..] | [b'.', b'.', ..] | [0xe2, 0x80, 0xa6, ..]
                );
        let is_alone = looks::stands_alone(text, place.start, place.end);
        let is_telling = if fragment.len() == source.value.len() {
            is_alone && fragment == source.value
        } else if fragment.len() == text.len() {
            is_end || !looks::is_common(fragment) && (fragment.len() >= 6 || !is_wordy(fragment))
        } else if is_wordy(fragment) {
            (is_end && is_masked)
                || fragment.len() >= 16
                || (is_end && is_alone && fragment.len() >= 8)
        } else {
            fragment.len() >= 6 || (is_end && (is_masked || is_alone))
        };
        is_telling && !self.explains(fragment)
    }

    /// The parts of `text` that look like the output of a hash or a cipher.
    fn digests(&self, text: &[u8]) -> Vec<Range<usize>> {
        let is_binary = str::from_utf8(text).is_err() && memmem::find(text, ROOT_MARK).is_none();
        let is_as_long = self.sources.iter().any(|it| it.value.len() == text.len());
        let is_cipher = is_as_long && (text.iter().any(|it| *it < 9) || looks::is_credential(text));
        if (8..=4096).contains(&text.len()) && (is_binary || is_cipher) {
            return std::iter::once(0..text.len()).collect();
        }
        let hex = looks::runs(text, u8::is_ascii_hexdigit).filter(|place| {
            let run = &text[place.clone()];
            (run.len() >= 16 || run.len() >= 8 && looks::stands_alone(text, place.start, place.end))
                && run.iter().any(u8::is_ascii_alphabetic)
                && run.iter().any(u8::is_ascii_digit)
                // `spl_object_hash` is mostly zeros.
                && run.iter().filter(|&&digit| digit == b'0').count() * 2 < run.len()
        });
        let base64 =
            looks::runs(text, |byte| byte.is_ascii_alphanumeric() || b"+/-_".contains(byte));
        hex.chain(base64.filter(|place| looks::is_random(&text[place.clone()]))).collect()
    }
}

fn start_of(window: &[u8]) -> [u8; SHORTEST_FRAGMENT] {
    std::array::from_fn(|at| window[at].to_ascii_lowercase())
}

/// Only letters and separators, with no capital within a word.
fn is_wordy(text: &[u8]) -> bool {
    text.iter().all(|byte| byte.is_ascii_alphabetic() || b" -_./:,".contains(byte))
        && !text.windows(2).any(|it| it[0].is_ascii_lowercase() && it[1].is_ascii_uppercase())
}
