//! Learns secrets from calls, from the values that the extension reports on their own, and from
//! source code.

use super::finder::{Finder, Span};
use super::known::{Known, Origin, Secret};
use super::naming::{Named, Naming};
use super::walk::{self, Visitor, Walk};
use super::{Doubts, Key, Matcher, Policy, looks, options, statements};
use crate::model::{Call, Candidate, Ending, ExchangeKind, Text, Value};
use asis_shim::secrecy::{Secrecy, Topic};
use asis_shim::wire::Holder;
use std::collections::BTreeMap;
use std::sync::Arc;
use xxhash_rust::xxh3::xxh3_128_with_seed;

/// A memo that reaches this size starts anew.
const REMEMBERED: usize = 1 << 19;

/// A text that is shorter is a secret only where it is named.
const SHORTEST_UNNAMED: usize = 4;

/// The digest of a secret is a secret, and so is its digest in turn, to this depth.
const DIGEST_ROUNDS: usize = 3;
const MOST_DIGESTS: usize = 200_000;

/// All that is known to be private.
pub struct Secrets {
    finder: Finder,
    naming: Naming,
    known: Known,
    /// What each text gave away, by a digest of the text and its name.
    searched: foldhash::HashMap<u128, Box<[Span]>>,
    /// For each result of a hash or a cipher, what went into it.
    digests: BTreeMap<Text, Vec<Text>>,
}

impl Clone for Secrets {
    fn clone(&self) -> Self {
        let (known, digests) = (self.known.clone(), self.digests.clone());
        Self { known, digests, ..Self::new(self.finder.policy.clone()) }
    }
}

impl Secrets {
    pub fn new(policy: Policy) -> Self {
        let (known, searched, digests) = Default::default();
        let naming = Naming::new(&policy.names);
        Self { finder: Finder::new(policy), naming, known, searched, digests }
    }

    /// Takes in what another has learnt.
    pub fn absorb(&mut self, other: &Self) {
        for secret in other.known.0.values() {
            let &Secret { is_personal, is_declared, is_computed, .. } = secret;
            let about = &secret.about;
            self.known.add(
                &secret.value,
                Origin { about, function: b"", is_personal, is_declared, is_computed },
            );
        }
    }

    fn lesson<'a>(&'a mut self, function: &'a [u8]) -> (Lesson<'a>, &'a Naming) {
        let Self { finder, naming, known, searched, digests: _ } = self;
        let topic = Topic::of(function);
        (Lesson { known, finder, searched, function, topic, is_declared: false }, naming)
    }

    pub fn learn_call(&mut self, call: &Call) {
        let (mut lesson, naming) = self.lesson(&call.function.name);
        Walk::new(naming).call(call, &mut lesson);
        let tape = Vec::from_iter(call.outcome.tape());
        statements::visit(&tape, naming, &mut lesson);
        tape.iter().for_each(|exchange| options::visit(exchange, &mut lesson));

        for hash in tape.into_iter().filter(|it| it.kind == ExchangeKind::Hash) {
            if let Ending::Return(Value::Text(result)) = &hash.outcome.ending
                && result.len() >= 8
                && self.digests.len() < MOST_DIGESTS
            {
                let texts = hash.given.arguments.iter().filter_map(|it| match &it.value {
                    Value::Text(text) if text.len() <= 4096 => Some(text.clone()),
                    _ => None,
                });
                self.digests.entry(result.clone()).or_insert_with(|| texts.collect());
            }
        }
    }

    /// For a value that was not recorded as a call. Its entries go by their keys.
    pub fn learn_value(&mut self, function: &[u8], value: &Value) {
        let (mut lesson, naming) = self.lesson(function);
        Walk::new(naming).value(value, &None, &mut lesson);
    }

    pub fn learn_candidate(&mut self, candidate: &Candidate) {
        let Candidate { holder, function, name, key, value } = candidate;
        let (Some(holder), name) = (Holder::from_code(*holder), &name[..]) else { return };
        let names = &self.finder.policy.names;
        let secrecy = match holder {
            Holder::SensitiveParameter => Some(Secrecy::Marked),
            Holder::Cookie if !names.is_exempt(name) => {
                names.judge(name).max(Some(Secrecy::Likely))
            }
            Holder::Constant if is_label(name, value) => None,
            _ => names.judge(name),
        };
        let is_declared = matches!(holder, Holder::Constant | Holder::Environment);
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
            secrecy.map(|secrecy| Arc::new(Named { holder, name: name.into(), secrecy }));
        let (lesson, naming) = self.lesson(function);
        if !key.is_empty() {
            named = naming.within(&named, "key", key);
        }
        Lesson { is_declared, ..lesson }.text(value, named.as_deref());
    }

    /// For a variable of the environment in which code is replayed.
    pub fn learn_variable(&mut self, name: &[u8], value: &[u8]) {
        let (holder, name, value) = (Holder::Environment as u8, name.into(), value.into());
        self.learn_candidate(&Candidate {
            holder,
            function: Vec::new(),
            name,
            key: Vec::new(),
            value,
        });
    }

    /// For a file of code or settings. It names many things that hold no secret, such as labels and
    /// rules for passwords, so a value that does not look like one joins the `doubts`.
    pub fn learn_source(&mut self, source: &[u8], doubts: &mut Doubts) {
        for Span { place, about, is_personal } in self.finder.find(source, None, Topic::Other) {
            let value = &source[place];
            if is_personal || looks::is_literal_secret(value) {
                let origin =
                    Origin { about: &about, is_personal, is_declared: true, ..Origin::default() };
                self.known.learn(value, origin);
            } else if !is_label(&about, value) {
                doubts.add(value, about);
            }
        }
    }

    /// `sources` are all the files that the doubts came from.
    pub fn settle(&mut self, doubts: Doubts, sources: impl Iterator<Item = Vec<u8>>) {
        for (value, about) in doubts.settle(sources) {
            self.known
                .learn(&value, Origin { about: &about, is_declared: true, ..Origin::default() });
        }
    }

    /// Ends the learning. Stand-ins are drawn from `key`.
    pub fn into_matcher(mut self, key: &Key) -> Matcher {
        self.known
            .learn(key.phrase(), Origin { about: b"the stand-ins' key", ..Origin::default() });
        let mut matcher = Matcher::new(&self.known, key);
        for _ in 0..DIGEST_ROUNDS {
            let before = self.known.0.len();
            self.digests.retain(|result, texts| {
                let found = texts.iter().flat_map(|text| matcher.find_in(text));
                let source = found.map(|it| matcher.secret(it)).find(|it| !it.is_personal);
                if let Some(source) = source.filter(|_| !self.finder.is_exempt(result)) {
                    let about = [b"a digest of ", &source.about[..]].concat();
                    self.known.learn(
                        result,
                        Origin { about: &about, is_computed: true, ..Origin::default() },
                    );
                }
                source.is_none()
            });
            if self.known.0.len() == before {
                break;
            }
            matcher = Matcher::new(&self.known, key);
        }
        matcher
    }
}

/// As in `const INVALID_PASSWORD = 'invalid-password'`, or the name of a cookie.
pub fn is_label(name: &[u8], value: &[u8]) -> bool {
    let name = name.to_ascii_lowercase();
    name.ends_with(b"cookie")
        || looks::runs(value, u8::is_ascii_alphanumeric)
            .all(|word| memchr::memmem::find(&name, &value[word].to_ascii_lowercase()).is_some())
}

struct Lesson<'a> {
    known: &'a mut Known,
    finder: &'a Finder,
    searched: &'a mut foldhash::HashMap<u128, Box<[Span]>>,
    function: &'a [u8],
    topic: Topic,
    is_declared: bool,
}

impl Visitor for Lesson<'_> {
    fn text(&mut self, text: &[u8], named: Option<&Named>) {
        if text.len() < SHORTEST_UNNAMED && named.is_none() {
            return;
        }
        if self.searched.len() == REMEMBERED {
            self.searched.clear();
        }
        let name = named.map_or(0, |it| xxh3_128_with_seed(&it.name, it.secrecy as u64) as u64);
        let key = xxh3_128_with_seed(text, name ^ self.topic as u64);
        let find = || self.finder.find(text, named, self.topic).into();
        for Span { place, about, is_personal } in self.searched.entry(key).or_insert_with(find) {
            let (function, is_declared) = (self.function, self.is_declared);
            let origin = Origin {
                about,
                function,
                is_personal: *is_personal,
                is_declared,
                is_computed: false,
            };
            self.known.learn(&text[place.clone()], origin);
        }
    }

    fn number(&mut self, number: &Value, named: Option<&Named>) {
        if let Some((digits, named)) = walk::secret_digits(number, named).zip(named)
            && !self.finder.is_exempt(&digits)
        {
            let origin =
                Origin { about: &named.about(), function: self.function, ..Origin::default() };
            self.known.learn(&digits, origin);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn source_gives_away_its_secrets_and_not_its_labels() {
        let (mut secrets, mut doubts) = (Secrets::new(Policy::default()), Doubts::default());
        let source =
            br#"define('API_KEY', 'LiveKey1234567'); class A { private $apiKey = 'Vendor51abc'; }
            return ['password' => 'Password', 'pass' => $given, 'secret' => 'required|min:8'];
            $form = ['password' => 'nullable', 'note' => 'nullable']; $db_password = 'swordfish';
            exec('mysqldump -uroot -pShellPw81 shop; curl -u bob:CurlPw82x x'); mail('a@b.org');"#;
        secrets.learn_source(source, &mut doubts);
        secrets.settle(doubts, [source.to_vec()].into_iter());
        let known = secrets.known.0.values().filter(|it| !it.is_computed && !it.is_personal);
        let known = Vec::from_iter(known.map(|it| str::from_utf8(&it.value).unwrap()));
        assert_eq!(known, ["CurlPw82x", "LiveKey1234567", "ShellPw81", "Vendor51abc", "swordfish"]);
    }
}
