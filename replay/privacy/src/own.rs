//! Credentials that the code brings along and passes to the outside, such as the database's
//! password. Each machine has its own, so a call is replayed from the start with stand-ins in their
//! places, for which the tape accepts any value. What the code is given stays exact.

use asis_tracer::model::{Array, Call, Exchange, ExchangeKind, Gap, Root, Value};
use asis_tracer::redact::{self, Matcher, Names};
use std::collections::BTreeSet;
use std::sync::Arc;

/// A shorter stand-in could not be told from the text around it.
const SHORTEST: usize = 4;

#[derive(Clone, Default)]
pub struct Revision(Option<Arc<Matcher>>);

/// The secrets that are the whole of an argument which the built-in takes for a password.
fn passwords(matcher: &Matcher, function: &[u8], exchange: &Exchange) -> Vec<usize> {
    let is_password = |name: &[u8]| Names::default().judge(name) >= Some(redact::Secrecy::Sure);
    let arguments = exchange.given.arguments.iter().filter(|it| is_password(&it.name));
    let secret = |argument: &Value| match argument {
        Value::Text(text) if exchange.kind == ExchangeKind::Effect => matcher.whole(text, function),
        _ => None,
    };
    arguments.filter_map(|it| secret(&it.value)).collect()
}

impl Revision {
    pub(super) fn new(matcher: Option<Matcher>) -> Self {
        Self(matcher.map(Arc::new))
    }

    pub fn apply(&self, call: &mut Call) {
        let Some(matcher) = self.0.as_deref() else { return };
        let is_revised = call.given.state.iter().any(|(root, _)| *root == Root::StandIns);
        if is_revised || call.outcome.tape().next().is_none() {
            return;
        }
        let function = call.function.name.clone();
        let is_credential = |it: &usize| {
            let secret = matcher.secret(*it);
            let looks_so = redact::is_credential(&secret.value) || redact::is_random(&secret.value);
            secret.is_declared && !secret.is_personal && looks_so
        };
        let mut own = BTreeSet::new();
        for exchange in call.outcome.tape_mut().filter(|it| it.kind != ExchangeKind::Callback) {
            own.extend(passwords(matcher, &function, exchange));
            exchange.given.visit_texts(&mut |it| {
                own.extend(matcher.find_in(it).into_iter().filter(is_credential))
            });
        }
        own.retain(|it| matcher.secret(*it).value.len() >= SHORTEST);
        if own.is_empty() {
            return;
        }

        // One that the call was given or told is the traffic's, and must be passed on as it is.
        let mut forget = |text: &mut Vec<u8>| {
            for secret in matcher.find_in(text).into_iter().chain(matcher.whole(text, &function)) {
                own.remove(&secret);
            }
        };
        call.given.visit_texts(&mut forget);
        for exchange in call.outcome.tape_mut() {
            match exchange.kind {
                ExchangeKind::Callback => exchange.given.visit_texts(&mut forget),
                ExchangeKind::Hash => {}
                _ => exchange.outcome.visit_texts(&mut forget),
            }
        }

        for exchange in call.outcome.tape_mut().filter(|it| it.kind != ExchangeKind::Callback) {
            let (named, mut is_changed) = (passwords(matcher, &function, exchange), false);
            exchange.given.visit_texts(&mut |text| {
                let real = text.clone();
                match matcher
                    .whole(&real, &function)
                    .filter(|it| named.contains(it) && own.contains(it))
                {
                    Some(secret) => text.copy_from_slice(matcher.stand_in(secret)),
                    // Replay would not know the stand-in in another encoding.
                    None => {
                        let is_verbatim =
                            |it| memchr::memmem::find(&real, &matcher.secret(it).value).is_some();
                        matcher.overlay(&real, text, &|it| own.contains(&it) && is_verbatim(it));
                    }
                }
                is_changed |= *text != real;
            });
            // With another machine's key, replay would compute another hash.
            if is_changed && exchange.kind == ExchangeKind::Hash {
                exchange.outcome.gaps = vec![Gap::Redacted];
            }
        }
        if !own.is_empty() {
            let stand_ins = own.into_iter().map(|it| Value::Text(matcher.stand_in(it).into()));
            call.given.state.push((Root::StandIns, Array::list(stand_ins.collect())));
        }
    }
}
