//! Redacts the hashes on a tape. Replay cannot compute a hash of a secret from its stand-in, so
//! the tape answers it, with a stand-in for the result, which is a secret too.

use super::known::Secret;
use super::naming::Naming;
use super::rewriter::Edit;
use super::walk::Walk;
use super::{looks, stand_in};
use crate::model::{Ending, Exchange, ExchangeKind, Gap, Outcome, Value};
use memchr::memmem;
use std::mem::take;

impl Edit<'_, '_> {
    /// Results that are not known secrets yet are learnt for the next round.
    pub(super) fn hashes(&mut self, outcome: &mut Outcome, naming: &Naming) {
        for exchange in outcome.tape_mut().filter(|it| it.kind == ExchangeKind::Hash) {
            let (had_changed, earlier) = (take(&mut self.has_changed), take(&mut self.secrets));
            let mut walk = Walk::new(naming);
            walk.question(exchange, self);
            let source = self.secrets.first().copied();
            self.secrets.extend(earlier);
            self.replace_fragments(exchange);
            if self.has_changed {
                exchange.outcome.gaps = vec![Gap::Redacted];
                self.conceal_result(exchange, source);
            } else {
                // The hash of an innocent text may be a secret by the name that it is kept under.
                walk.outcome(&mut exchange.outcome, self);
                exchange.outcome.gaps.extend(self.has_changed.then_some(Gap::Redacted));
            }
            self.has_changed |= had_changed;
        }
    }

    /// A signature may cover a few characters of a password's hash, as WordPress's cookie does.
    fn replace_fragments(&mut self, exchange: &mut Exchange) {
        let matcher = self.rewriter.matcher;
        let hashes = self.secrets.iter().filter(|&&it| matcher.known.all[it].is_password_hash());
        let hashes: Vec<_> =
            hashes.map(|&it| (&matcher.known.all[it].value, &matcher.stand_ins[it])).collect();
        for argument in &mut exchange.given.arguments {
            let Value::Text(text) = &mut argument.value else { continue };
            let fields: Vec<_> = looks::runs(text, |byte| !b"|:".contains(byte)).collect();
            for field in fields.into_iter().filter(|it| (4..16).contains(&it.len())) {
                let found = hashes.iter().find_map(|(value, stand_in)| {
                    Some(&stand_in[memmem::find(value, &text[field.clone()])?..][..field.len()])
                });
                if let Some(fragment) = found {
                    text[field].copy_from_slice(fragment);
                    self.has_changed = true;
                }
            }
        }
    }

    fn conceal_result(&mut self, exchange: &mut Exchange, source: Option<usize>) {
        let Ending::Return(Value::Text(result)) = &mut exchange.outcome.ending else { return };
        let matcher = self.rewriter.matcher;
        let known = matcher.known.index_of(result);
        let mut out = known.map_or(&*result, |secret| &matcher.stand_ins[secret]).clone();
        // A secret may be the digest of another too. That reading wins, as it does in any text.
        let found = matcher.overlay(result, &mut out);
        if let Some(secret) = known {
            self.secrets.insert(secret);
        } else if found.is_empty() {
            out = stand_in::draw(self.rewriter.key, result);
            let about = source.map_or(&exchange.name, |it| &matcher.known.all[it].about);
            self.rewriter.derived.push(Secret::new(result, about));
        }
        *result = out;
    }
}
