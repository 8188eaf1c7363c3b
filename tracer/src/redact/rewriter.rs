//! Replaces the secrets of a call with their stand-ins.

use super::derived::Derivation;
use super::finder::Finder;
use super::known::Secret;
use super::learner::{REMEMBERED, SHORTEST_LATENT, memo_key};
use super::matcher::Matcher;
use super::naming::{Named, Naming};
use super::walk::{self, Visitor, Walk};
use super::{Key, stand_in};
use crate::model::{
    self, Array, Call, ExchangeKind, FunctionKind, Gap, ROOT_MARK, Root, Text, Value,
};

use crate::recording::codec;
use asis_shim::secrecy::Topic;
use foldhash::HashMap;
use memchr::memmem;
use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use xxhash_rust::xxh3::xxh3_64;

/// A text with its stand-ins, and the known secrets that they replace.
type Rewritten = Rc<(Text, Vec<usize>)>;

pub struct Rewriter<'a> {
    finder: &'a Finder,
    pub(super) matcher: &'a Matcher<'a>,
    pub(super) key: &'a Key,
    memo: HashMap<u128, Option<Rewritten>>,
    naming: Rc<Naming>,
    /// What calls computed from secrets, and other calls may have been given.
    pub derived: Vec<Secret>,
}

impl<'a> Rewriter<'a> {
    pub fn new(finder: &'a Finder, matcher: &'a Matcher, key: &'a Key) -> Self {
        let naming = Rc::new(Naming::new(&finder.policy.names));
        Self { finder, matcher, key, memo: HashMap::default(), naming, derived: Vec::new() }
    }

    /// If the call changed: what gave each of its secrets away.
    pub fn call(&mut self, call: &mut Call) -> Option<BTreeSet<Text>> {
        let (matcher, naming) = (self.matcher, self.naming.clone());
        let (topic, mut walk) = (Topic::of(&call.function.name), Walk::new(&naming));
        let (derivation, innocent, secrets, has_changed) = Default::default();
        let mut edit = Edit { rewriter: self, topic, derivation, innocent, secrets, has_changed };
        let has_tape =
            call.function.kind == FunctionKind::Script || call.outcome.tape().count() > 0;
        walk.given(call, &mut edit);
        edit.hashes(&mut call.outcome, &naming);
        if !edit.secrets.is_empty() {
            let secrets = edit.secrets.iter().copied();
            let mut derivation = Derivation::new(&call.given, secrets, matcher);
            derivation.guesses_digests = !has_tape;
            edit.derivation = Some(derivation);
            edit.innocent.sort_unstable();
        }
        walk.outcome(&mut call.outcome, &mut edit);
        edit.derivation.iter_mut().for_each(|derivation| derivation.guesses_digests = false);
        for exchange in call.outcome.tape_mut().filter(|it| is_question(it.kind)) {
            Walk::new(&naming).question(exchange, &mut edit);
        }
        let Edit { secrets, has_changed: true, .. } = edit else { return None };
        if has_tape {
            let stand_ins = secrets.iter().map(|&secret| &matcher.stand_ins[secret]);
            note_own_secrets(call, stand_ins.filter(|it| it.len() >= SHORTEST_LATENT).collect());
        }
        call.outcome.gaps.push(Gap::Redacted);
        let abouts = secrets.into_iter().map(|secret| {
            // The name that gave one secret away may hold another.
            let about = &matcher.known.all[secret].about;
            self.rewrite(about, None, Topic::Other).map_or(about.clone(), |it| it.0.clone())
        });
        Some(abouts.collect())
    }

    fn rewrite(&mut self, text: &[u8], named: Option<&Named>, topic: Topic) -> Option<Rewritten> {
        if self.memo.len() == REMEMBERED {
            self.memo.clear();
        }
        let key = memo_key(text, named, topic);
        let rewrite = || {
            let (mut out, mut secrets) = (text.to_vec(), Vec::new());
            let mut spans = match self.matcher.known.searched.get(&key) {
                Some(false) => Vec::new(),
                _ => self.finder.find(text, named, topic),
            };
            spans.sort_by_key(|span| span.place.len());
            for span in spans {
                let value = &text[span.place.clone()];
                secrets.extend(self.matcher.known.index_of(value));
                out[span.place].copy_from_slice(&stand_in::draw(self.key, value));
            }
            secrets.extend(self.matcher.overlay(text, &mut out));
            keep_root_marks(text, &mut out);
            (out != text).then(|| Rc::new((out, secrets)))
        };
        self.memo.entry(key).or_insert_with(rewrite).clone()
    }
}

/// A secret that the call passes on before it was given or told it comes from the code itself,
/// which will bring the real one to replay.
fn note_own_secrets(call: &mut Call, stand_ins: Vec<&Text>) {
    // All that went in and out, in order, and whether the part that ends at each place went out.
    let (mut story, mut parts) = (Vec::new(), Vec::new());
    let mut tell = |bytes: Vec<u8>, is_passed_on: bool| {
        story.extend(bytes);
        parts.push((story.len(), is_passed_on));
    };
    tell(codec::to_vec(&call.given), false);
    for exchange in call.outcome.tape() {
        tell(codec::to_vec(&exchange.given), exchange.kind != ExchangeKind::Callback);
        tell(codec::to_vec(&exchange.outcome), false);
    }
    let outcome = LazyCell::new(|| codec::to_vec(&call.outcome));
    let is_own = |stand_in: &&Text| match memmem::find(&story, stand_in) {
        Some(first) => parts[parts.partition_point(|part| part.0 <= first)].1,
        None => memmem::find(&outcome, stand_in).is_some(),
    };
    let own: BTreeSet<Text> = stand_ins.into_iter().filter(is_own).cloned().collect();
    if !own.is_empty() {
        let own = own.into_iter().map(Value::Text).collect();
        call.given.state.push((Root::StandIns, Array::list(own)));
    }
}

/// Hashes and callbacks have had their turn by then.
fn is_question(kind: ExchangeKind) -> bool {
    !matches!(kind, ExchangeKind::Hash | ExchangeKind::Callback)
}

fn keep_root_marks(text: &[u8], out: &mut [u8]) {
    for start in memmem::find_iter(text, ROOT_MARK) {
        out[start..start + ROOT_MARK.len()].copy_from_slice(ROOT_MARK);
    }
}

/// The rewriting of one call.
pub(super) struct Edit<'e, 'a> {
    pub rewriter: &'e mut Rewriter<'a>,
    topic: Topic,
    /// Present in the outcome of a call that was given secrets.
    derivation: Option<Derivation<'e>>,
    /// Hashes of the texts that were given and left as they were.
    innocent: Vec<u64>,
    pub secrets: BTreeSet<usize>,
    pub has_changed: bool,
}

impl Edit<'_, '_> {
    fn known_number(&mut self, number: i64) -> Option<i64> {
        let matcher = self.rewriter.matcher;
        let known = matcher.numbers.get(&number);
        let known = known.and_then(|&secret| Some((secret, parse(&matcher.stand_ins[secret])?)));
        let (secret, stand_in) = known.or_else(|| self.derivation.as_ref()?.number(number))?;
        self.secrets.insert(secret);
        Some(stand_in)
    }
}

/// Nineteen digits may draw a number that is too large.
fn parse<T: std::str::FromStr>(digits: &[u8]) -> Option<T> {
    let digits = str::from_utf8(digits).ok()?;
    digits.parse().or_else(|_| digits[..digits.len() - 1].parse()).ok()
}

impl Visitor for Edit<'_, '_> {
    fn text(&mut self, text: &mut Text, named: Option<&Named>) {
        let is_searched = text.len() >= SHORTEST_LATENT || named.is_some();
        let rewritten =
            is_searched.then(|| self.rewriter.rewrite(text, named, self.topic)).flatten();
        let mut out = rewritten.map(|rewritten| {
            self.secrets.extend(&rewritten.1);
            rewritten.0.clone()
        });
        if self.derivation.is_none() && out.is_none() {
            self.innocent.push(xxh3_64(text));
        }
        if let Some(derivation) = &self.derivation
            && self.innocent.binary_search(&xxh3_64(text)).is_err()
        {
            let Rewriter { finder, matcher, key, derived: lessons, .. } = self.rewriter;
            for derived in derivation.find(text, out.as_ref().unwrap_or(text), key) {
                if !finder.is_exempt(&text[derived.place.clone()]) {
                    lessons.extend(derived.as_secret(text, matcher));
                    let out = out.get_or_insert_with(|| text.clone());
                    out[derived.place].copy_from_slice(&derived.stand_in);
                    keep_root_marks(text, out);
                }
            }
        }
        if let Some(out) = out {
            (*text, self.has_changed) = (out, true);
        }
    }

    fn number(&mut self, number: &mut Value, named: Option<&Named>) {
        let Rewriter { finder, matcher, key, .. } = *self.rewriter;
        let digits = walk::secret_digits(number, named).filter(|it| !finder.is_exempt(it));
        let drawn = digits.map(|digits| {
            let secret = matcher.known.index_of(&digits);
            self.secrets.extend(secret);
            secret.map_or_else(|| stand_in::draw(key, &digits), |it| matcher.stand_ins[it].clone())
        });
        let stand_in = match (&*number, drawn) {
            (Value::Int(_), Some(digits)) => Some(Value::Int(parse(&digits).unwrap_or(0))),
            (_, Some(digits)) => Some(Value::Float(parse(&digits).unwrap_or(0.0_f64).to_bits())),
            (&Value::Int(int), None) => self.known_number(int).map(Value::Int),
            _ => None,
        };
        if let Some(stand_in) = stand_in {
            (*number, self.has_changed) = (stand_in, true);
        }
    }

    fn array(&mut self, array: &mut Array) {
        for at in 0..array.keys.len() {
            if let model::Key::Int(int @ 1000..) = array.keys[at]
                && let Some(stand_in) = self.known_number(int).map(model::Key::Int)
                // A table that has both keys is a run of numbers, and singles out neither.
                && !array.keys.contains(&stand_in)
            {
                (array.keys[at], self.has_changed) = (stand_in, true);
            }
        }
        if self.derivation.is_some() {
            self.rejoin(array);
        }
    }
}

impl Edit<'_, '_> {
    /// `str_split` leaves pieces that are each too short to be known.
    fn rejoin(&mut self, array: &mut Array) {
        fn piece(value: &mut Value) -> Option<&mut Text> {
            match value {
                Value::Text(text) if text.len() < SHORTEST_LATENT => Some(text),
                _ => None,
            }
        }
        let Some(pieces) = array.values.iter_mut().map(piece).collect::<Option<Vec<_>>>() else {
            return;
        };
        let joined: Text = pieces.iter().flat_map(|piece| piece.iter().copied()).collect();
        let mut out = joined.clone();
        self.rewriter.matcher.overlay(&joined, &mut out);
        self.has_changed |= out != joined;
        pieces.into_iter().flatten().zip(out).for_each(|(byte, new)| *byte = new);
    }
}
