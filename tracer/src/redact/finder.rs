//! Finds the secrets in one text, by the name that it has, the names within it, and their shape.

use super::naming::Named;
use super::shapes::Shapes;
use super::{Policy, looks, pairs, sql};
use asis_shim::secrecy::{Secrecy, Topic};
use std::ops::Range;

/// How deep pairs are followed into the values of pairs.
const DEEPEST: usize = 3;

/// What says how the secret after it is meant.
const SCHEMES: [&str; 6] = ["Bearer ", "Basic ", "Token ", "Digest ", "base64:", "hex2bin:"];

/// A secret within a text.
pub struct Span {
    pub place: Range<usize>,
    /// What gave it away.
    pub about: Vec<u8>,
    pub is_personal: bool,
}

pub struct Finder {
    pub policy: Policy,
    shapes: Shapes,
}

impl Finder {
    pub fn new(policy: Policy) -> Self {
        Self { shapes: Shapes::new(&policy), policy }
    }

    pub fn is_exempt(&self, value: &[u8]) -> bool {
        self.policy.exempt_patterns.iter().any(|pattern| pattern.0.is_match(value))
    }

    pub fn find(&self, text: &[u8], named: Option<&Named>, topic: Topic) -> Vec<Span> {
        let mut search = Search { text, topic, spans: Vec::new(), shaped: Vec::new() };
        self.shapes.find(text, topic, |place, whole, about, is_personal| {
            search.shaped.extend((!is_personal).then_some(whole));
            search.spans.push(Span { place, about: about.into(), is_personal });
        });
        if let Some(named) = named {
            search.take(0..text.len(), named, 0);
        }
        pairs::find(text, &self.policy.names, |pair| {
            let named = Named { holder: "field", name: pair.name.into(), secrecy: pair.secrecy };
            search.take(pair.value, &named, 0);
        });
        for (place, name) in sql::parse(text).map(|it| it.literals).unwrap_or_default() {
            if let Some(secrecy) = self.policy.names.judge(name) {
                search.take(place, &Named { holder: "column", name: name.into(), secrecy }, 0);
            }
        }
        search.spans.retain(|span| !self.is_exempt(&text[span.place.clone()]));
        search.spans
    }
}

struct Search<'a> {
    text: &'a [u8],
    topic: Topic,
    spans: Vec<Span>,
    /// The whole matches of shapes.
    shaped: Vec<Range<usize>>,
}

impl Search<'_> {
    /// Takes the secret part of a named value, and leaves the syntax around it.
    fn take(&mut self, place: Range<usize>, named: &Named, depth: usize) {
        let (value, start) = (&self.text[place.clone()], place.start);
        let is_all = |whole: &Range<usize>| whole.start == start && whole.end + 40 > place.end;
        let is_shaped = |whole: &Range<usize>| {
            *whole == place || (value.starts_with(b"-----BEGIN") && is_all(whole))
        };
        if self.shaped.iter().any(is_shaped) {
            return;
        }
        let parts = if depth < DEEPEST { parts(value, named) } else { None };
        if let Some(parts) = parts {
            for part in parts {
                self.take(start + part.start..start + part.end, named, depth + 1);
            }
        } else if looks::is_secret(value, &named.name, self.topic.weigh(named.secrecy)) {
            self.spans.push(Span { place, about: named.about(), is_personal: false });
        }
    }
}

/// The values within a value that has a syntax of its own.
fn parts(value: &[u8], named: &Named) -> Option<Vec<Range<usize>>> {
    let is_scheme =
        |it: &&str| value.get(..it.len()).is_some_and(|v| v.eq_ignore_ascii_case(it.as_bytes()));
    let name = named.name.to_ascii_lowercase();
    if let Some(scheme) = SCHEMES.into_iter().find(is_scheme) {
        Some(std::iter::once(scheme.len()..value.len()).collect())
    } else if name.ends_with(b"cookie")
        && value
            .trim_ascii_end()
            .get(..value.len().saturating_sub(2))
            .is_some_and(|it| it.contains(&b'='))
    {
        let cookies = looks::runs(value, |&byte| byte != b';');
        let value_of = |it: Range<usize>| {
            Some(it.start + memchr::memchr(b'=', &value[it.clone()])? + 1..it.end)
        };
        Some(cookies.filter_map(value_of).collect())
    } else if named.secrecy == Secrecy::Marked || !matches!(value.last(), Some(b'}' | b']')) {
        None
    } else if matches!(value, [b'{' | b'[', b'"', ..]) {
        let (mut literals, mut at) = (Vec::new(), 0);
        while let Some(literal) =
            memchr::memchr(b'"', &value[at..]).and_then(|it| pairs::quoted(value, at + it))
        {
            at = literal.end + 1;
            literals.extend((value.get(at) != Some(&b':')).then_some(literal));
        }
        Some(literals)
    } else if matches!(value, [b'a' | b'O', b':', b'0'..=b'9', ..]) {
        let starts = memchr::memmem::find_iter(value, b"s:");
        let literals = starts.filter_map(|at| pairs::serialised(value, at));
        Some(literals.filter(|it| looks::is_credential(&value[it.clone()])).collect())
    } else {
        None
    }
}
