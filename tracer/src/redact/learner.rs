//! Learns secrets from calls, and from the values that the extension reports on their own.

use super::finder::Finder;
use super::known::Known;
use super::naming::{Named, Naming};
use super::walk::{self, Visitor, Walk};
use super::{encodings, looks};
use crate::model::{Array, Call, Candidate, Key, Text, Value};
use asis_shim::secrecy::{Secrecy, Topic};
use asis_shim::wire::Holder;
use std::rc::Rc;
use xxhash_rust::xxh3::xxh3_128_with_seed;

/// A memo that reaches this size starts anew.
pub const REMEMBERED: usize = 1 << 19;

/// Tells apart the texts, and the circumstances, that a search can tell apart.
pub fn memo_key(text: &[u8], named: Option<&Named>, topic: Topic) -> u128 {
    let name = named.map_or(0, |it| xxh3_128_with_seed(&it.name, it.secrecy as u64) as u64);
    xxh3_128_with_seed(text, name ^ topic as u64)
}

/// What a call may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Risk {
    None,
    /// Texts or numbers that may turn out to be secrets.
    Latent,
    /// Something that a search of its bytes for known secrets could miss.
    Evident,
}

pub struct Learner {
    naming: Naming,
    pub known: Known,
}

impl Learner {
    pub fn new(finder: &Finder) -> Self {
        Self { naming: Naming::new(&finder.policy.names), known: Known::default() }
    }

    /// Leaves the call as it is.
    pub fn call(&mut self, finder: &Finder, call: &mut Call) -> Risk {
        let Self { naming, known } = self;
        let topic = Topic::of(&call.function.name);
        let mut lesson = Lesson { known, finder, topic, risk: Risk::None };
        let mut walk = Walk::new(naming);
        walk.given(call, &mut lesson);
        walk.outcome(&mut call.outcome, &mut lesson);
        walk.questions(&mut call.outcome, &mut lesson);
        lesson.risk
    }

    pub fn candidate(&mut self, finder: &Finder, candidate: &Candidate) {
        let Candidate { holder, function, name, key, value } = candidate;
        let (Some(holder), name) = (Holder::from_code(*holder), &name[..]) else { return };
        let names = &finder.policy.names;
        let secrecy = match holder {
            Holder::SensitiveParameter => Some(Secrecy::Marked),
            Holder::Cookie if !names.is_exempt(name) => {
                names.judge(name).max(Some(Secrecy::Likely))
            }
            Holder::Constant if is_label(name, value) => None,
            _ => names.judge(name),
        };
        let holder = match holder {
            Holder::Parameter | Holder::SensitiveParameter => "parameter",
            Holder::Constant => "constant",
            Holder::Environment => "environment variable",
            Holder::Server => "server variable",
            Holder::Cookie => "cookie",
            Holder::Field => "request field",
            Holder::Session => "session entry",
        };
        let mut named =
            secrecy.map(|secrecy| Rc::new(Named { holder, name: name.into(), secrecy }));
        if !key.is_empty() {
            named = self.naming.within(&named, "key", key);
        }
        let (known, topic) = (&mut self.known, Topic::of(function));
        Lesson { known, finder, topic, risk: Risk::None }.search(value, named.as_deref());
    }
}

/// As in `const INVALID_PASSWORD = 'invalid-password'`, or the name of a cookie.
pub fn is_label(name: &[u8], value: &[u8]) -> bool {
    let name = name.to_ascii_lowercase();
    name.ends_with(b"cookie")
        || looks::runs(value, u8::is_ascii_alphanumeric)
            .all(|word| memchr::memmem::find(&name, &value[word].to_ascii_lowercase()).is_some())
}

/// A text that is shorter is a secret only where it is named.
pub const SHORTEST_LATENT: usize = 4;

struct Lesson<'a> {
    known: &'a mut Known,
    finder: &'a Finder,
    topic: Topic,
    risk: Risk,
}

impl Lesson<'_> {
    fn search(&mut self, text: &[u8], named: Option<&Named>) -> bool {
        let key = memo_key(text, named, self.topic);
        if let Some(&is_evident) = self.known.searched.get(&key) {
            return is_evident;
        }
        if self.known.searched.len() == REMEMBERED {
            self.known.searched.clear();
        }
        let spans = self.finder.find(text, named, self.topic);
        spans.iter().for_each(|span| self.known.learn(&text[span.place.clone()], &span.about));
        let is_evident = !spans.is_empty() || encodings::is_wrapped(text);
        self.known.searched.insert(key, is_evident);
        is_evident
    }
}

impl Visitor for Lesson<'_> {
    fn text(&mut self, text: &mut Text, named: Option<&Named>) {
        if text.len() >= SHORTEST_LATENT {
            self.risk = self.risk.max(Risk::Latent);
        } else if named.is_none() {
            return;
        }
        if self.search(text, named) {
            self.risk = Risk::Evident;
        }
    }

    fn number(&mut self, number: &mut Value, named: Option<&Named>) {
        if let Some((digits, named)) = walk::secret_digits(number, named).zip(named) {
            if !self.finder.is_exempt(&digits) {
                self.known.learn(&digits, &named.about());
                self.risk = Risk::Evident;
            }
        } else if matches!(number, Value::Int(..=-1000 | 1000..)) {
            self.risk = self.risk.max(Risk::Latent);
        }
    }

    fn array(&mut self, array: &mut Array) {
        if array.keys.iter().any(|key| matches!(key, Key::Int(1000..))) {
            self.risk = self.risk.max(Risk::Latent);
        }
    }
}
