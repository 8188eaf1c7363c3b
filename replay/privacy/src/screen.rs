//! What may be shown of values that no replay has cleared.
//!
//! Secrets go wherever they are found. In what is sealed, or would be, no rule can find all that is
//! private. So there a word is shown only if the code has it too.

use super::code::Code;
use super::exposure::Exposure;
use super::values::{self, Leaf, Part};
use super::{Detector, Privacy, substitute};
use anyhow::Result;
use asis_observation::{Gap, Group, Observation};
use asis_tracer::model::ROOT_MARK;
use asis_tracer::redact::{self, Key, Masker, Matcher};
use std::cell::LazyCell;
use std::ops::Range;

/// Counts, prices and years are shown. A longer number may be an account's.
const LONGEST_NUMBER: usize = 4;

/// A part of a secret that is shorter could be any word.
const SHORTEST_PART: usize = 6;

/// Whether the byte is part of a currency's sign or of a no-break space, which stand beside amounts.
fn is_beside_amounts(text: &[u8], at: usize) -> bool {
    (0..=at.min(2)).any(|back| match text[at - back..] {
        [0xC2, 0xA0 | 0xA2..=0xA5, ..] => back < 2,
        [0xE2, 0x80, 0xAF, ..] | [0xE2, 0x82, 0xA0..=0xBF, ..] => true,
        _ => false,
    })
}

/// The runs of letters and digits. The letter of an escape such as `\n` is no part of one.
fn words(text: &[u8]) -> Vec<Range<usize>> {
    let mut words: Vec<Range<usize>> = Vec::new();
    let marks = Vec::from_iter(
        memchr::memmem::find_iter(text, ROOT_MARK).map(|at| at..at + ROOT_MARK.len()),
    );
    for (at, byte) in text.iter().enumerate() {
        let is_escape = text[..at].ends_with(b"\\") && b"nrt".contains(byte);
        if (byte.is_ascii_alphanumeric() || !(byte.is_ascii() || is_beside_amounts(text, at)))
            && !is_escape
            && !marks.iter().any(|it| it.contains(&at))
        {
            match words.last_mut().filter(|last| last.end == at) {
                Some(last) => last.end += 1,
                None => words.push(at..at + 1),
            }
        }
    }
    words
}

/// Puts `*` for each word that `is_private`.
fn blot(text: &[u8], is_private: impl Fn(Range<usize>) -> bool) -> Vec<u8> {
    let mut out = text.to_vec();
    words(text).into_iter().filter(|it| is_private(it.clone())).for_each(|it| out[it].fill(b'*'));
    out
}

fn is_foreign(code: &Code, word: &[u8]) -> bool {
    match word.iter().all(u8::is_ascii_digit) {
        true => word.len() > LONGEST_NUMBER,
        false => !code.has_word(word),
    }
}

/// What a stored observation has made public already. By default that is nothing.
#[derive(Default)]
pub struct Cleared {
    /// In lower case.
    text: String,
    is_sealed: bool,
    /// The code's own password has no name in the call that passes it on.
    has_own_secret: bool,
}

impl Cleared {
    pub fn by(stored: &Observation) -> Self {
        Self::of(stored, Observation::to_json)
    }

    /// For one whose outcome is today's, and may hold a secret of the code's.
    pub fn by_input_of(stored: &Observation) -> Self {
        Self::of(stored, Observation::call_as_text)
    }

    fn of(stored: &Observation, text: fn(&Observation) -> String) -> Self {
        match stored.is_sealed() {
            true => Self::sealed(true),
            false => Self {
                text: text(stored).to_ascii_lowercase(),
                is_sealed: false,
                has_own_secret: stored.given.state.has(Group::StandIns),
            },
        }
    }

    fn sealed(is_sealed: bool) -> Self {
        Self { is_sealed, ..Self::default() }
    }
}

/// Hides what replay said of one observation, or of none.
struct Concealer<'a> {
    code: &'a Code,
    matcher: &'a Matcher,
    masker: &'a Masker,
    cleared: &'a Cleared,
}

impl Concealer<'_> {
    fn cover(&self, said: &str) -> String {
        let (text, mut covered) = (said.as_bytes(), vec![0; said.len()]);
        self.matcher.overlay(text, &mut covered, &|_| true);
        let mut out = self.masker.mask(said).into_bytes();
        let Cleared { text: cleared, is_sealed, has_own_secret } = self.cleared;
        for place in words(text) {
            let word = &text[place.clone()];
            let is_noise = word.len() >= SHORTEST_PART
                && (redact::is_credential(word) || redact::is_random(word));
            if cleared.contains(&String::from_utf8_lossy(word).to_ascii_lowercase()) {
                out[place].copy_from_slice(word);
            } else if word.is_ascii()
                && covered[place.clone()].iter().any(|it| *it != 0)
                && !is_sealed
            {
                place.filter(|at| covered[*at] != 0).for_each(|at| out[at] = b'*');
            } else if covered[place.clone()].iter().any(|it| *it != 0)
                || out[place.clone()] != *word
                || (is_noise && (*has_own_secret || self.matcher.has_part(word)))
                || (*is_sealed && is_foreign(self.code, word))
            {
                out[place].fill(b'*');
            }
        }
        String::from_utf8(out).expect("whole characters were replaced")
    }
}

/// For text of which nothing has been cleared.
fn cover(code: &Code, matcher: &Matcher, said: &str, is_sealed: bool) -> String {
    Concealer { code, matcher, masker: &code.masker, cleared: &Cleared::sealed(is_sealed) }
        .cover(said)
}

impl Privacy {
    /// For each text that replay gave of a stored observation.
    pub fn conceal<'t>(&self, cleared: &Cleared, texts: impl IntoIterator<Item = &'t mut String>) {
        let Some(policy) = self.policy_for_showing() else { return };
        let is_sealed = cleared.is_sealed;
        let concealer = LazyCell::new(|| {
            let code = self.code(policy);
            // A readable one's addresses are stand-ins, and so is what the code makes of them.
            let masker = if is_sealed { &code.masker } else { &code.masker_of_secrets };
            Concealer { code, matcher: code.matcher(), masker, cleared }
        });
        // Reading the project takes a moment, which a difference of plain numbers is spared.
        let is_plain = |it: &str| it.is_empty() || (!is_sealed && it.parse::<f64>().is_ok());
        texts.into_iter().filter(|it| !is_plain(it)).for_each(|text| *text = concealer.cover(text));
    }

    /// What anyone may know of a web request, such as `GET /orders/****?page`.
    pub fn title(&self, request: &Observation, matcher: &Matcher) -> Option<String> {
        let title: String = request.request_line()?.chars().take(200).collect();
        Some(cover(self.code(self.choices.policy.as_ref()?), matcher, &title, true))
    }
}

/// Shows what recordings hold.
pub struct Viewer<'a> {
    /// None if everything is shown.
    hiding: Option<(&'a Code, Matcher, Key)>,
    exposure: Exposure,
}

impl<'a> Viewer<'a> {
    pub(super) fn new(detector: &Detector<'a>) -> Result<Self> {
        let privacy = detector.privacy;
        let hiding = match privacy.policy_for_showing() {
            Some(policy) => detector.matcher()?.map(|it| (privacy.code(policy), it)),
            None => None,
        };
        let hiding = hiding.map(|(code, matcher)| anyhow::Ok((code, matcher, privacy.key()?)));
        Ok(Self { hiding: hiding.transpose()?, exposure: Exposure::new(&privacy.root) })
    }

    /// For what replay said of a recorded call, or with `is_sealed` of a whole request.
    pub fn conceal(&self, said: &mut String, is_sealed: bool) {
        if let Some((code, matcher, _)) = &self.hiding {
            *said = cover(code, matcher, said, is_sealed);
        }
    }

    /// A recorded call with stand-ins. No replay has shown what was computed from them, so the
    /// outcome of a call that had a secret keeps only the words of the code and of its input.
    pub fn observation(&self, exact: Observation) -> Observation {
        let Some((code, matcher, key)) = &self.hiding else { return exact };
        let (observation, secrets) = substitute::apply(&exact, matcher, &|_| true);
        let is_closed = self.exposure.must_be_sealed(&exact);
        if secrets.is_empty() && !is_closed {
            return exact;
        }
        let mut given = std::collections::HashSet::new();
        given.extend(secrets.keys().flat_map(|it| {
            let stand_in = matcher.stand_in(*it);
            words(stand_in).into_iter().map(|word| stand_in[word].to_ascii_lowercase())
        }));
        let has_secret = secrets.keys().any(|it| !matcher.secret(*it).is_personal);
        let spells = super::exposure::spells_token(&exact);
        let mut observation = values::revised(&observation, &mut |part, leaf, text| {
            if part == Part::Given && !is_closed {
                given.extend(words(text).into_iter().map(|word| text[word].to_ascii_lowercase()));
                return None;
            }
            // `str_split` leaves pieces that are each too short to be known.
            let is_piece = text.len() < 4
                && ((has_secret && leaf == Leaf::Text) || (spells && leaf != Leaf::Key));
            let is_private = |word: Range<usize>| {
                let word = &text[word];
                !given.contains(&word.to_ascii_lowercase()) && (is_piece || is_foreign(code, word))
            };
            Some(blot(text, is_private)).filter(|out| out != text)
        });
        observation.id = key.name(&exact.id);
        observation.outcome.gaps.retain(|it| *it != Gap::Redacted);
        observation.outcome.gaps.push(Gap::Redacted);
        observation
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_is_a_word_apart_from_its_currency() {
        let text = "€24.60 £3é 1\u{202f}200,50\u{a0}€ Müller";
        let found = Vec::from_iter(words(text.as_bytes()).into_iter().map(|it| &text[it]));
        assert_eq!(found, ["24", "60", "3é", "1", "200", "50", "Müller"]);
    }
}
