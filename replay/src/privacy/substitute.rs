//! Finds the known secrets in an entry, and puts stand-ins in their places.

use super::values::{Leaf, Part};
use crate::fixture::{Entry, text};
use asis_tracer::model::ROOT_MARK;
use asis_tracer::redact::Matcher;
use memchr::memmem;
use serde_json::Value;
use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, BTreeSet};

/// The secrets of an entry by their numbers, each with the part in which it first occurs.
pub type Found = BTreeMap<usize, Part>;

/// `text` with stand-ins for the `wanted` secrets, and those of them that it holds.
pub fn replace(
    matcher: &Matcher,
    function: &[u8],
    leaf: Leaf,
    text: &[u8],
    wanted: &dyn Fn(usize) -> bool,
) -> (Vec<u8>, Vec<usize>) {
    let mut out = text.to_vec();
    let mut found = match leaf {
        Leaf::Key => Vec::new(),
        _ => matcher.overlay_plain(function, text, &mut out, wanted),
    };
    found.extend(matcher.overlay(text, &mut out, wanted));
    if !found.is_empty() {
        for start in memmem::find_iter(text, ROOT_MARK) {
            out[start..start + ROOT_MARK.len()].copy_from_slice(ROOT_MARK);
        }
    }
    (out, found)
}

impl Entry {
    /// With stand-ins for the `wanted` secrets. Also gives those that it holds.
    pub(super) fn substituted(
        &self,
        matcher: &Matcher,
        wanted: &dyn Fn(usize) -> bool,
    ) -> (Self, Found) {
        let standing: BTreeSet<Vec<u8>> = self.stand_ins().collect();
        let wanted = |it: usize| wanted(it) && !standing.contains(&matcher.secret(it).value);
        let mut all = Found::new();
        let entry = self.revised(&mut |part, leaf, text| {
            let (out, found) = replace(matcher, self.function().as_bytes(), leaf, text, &wanted);
            found.into_iter().for_each(|secret| _ = all.entry(secret).or_insert(part));
            (out != text).then_some(out)
        });
        match all.values().any(|part| *part == Part::Given) {
            true => (
                entry.with_fields(|fields| _ = fields.insert("origin".into(), "derived".into())),
                all,
            ),
            false => (entry, all),
        }
    }

    pub(super) fn secrets(&self, matcher: &Matcher) -> Found {
        self.substituted(matcher, &|_| true).1
    }

    /// Those that it lists, for secrets that the code brings along.
    fn stand_ins(&self) -> impl Iterator<Item = Vec<u8>> {
        let free = self.roots("state", "standIns").and_then(Value::as_array).into_iter().flatten();
        let pinned = self.roots("state", "pinned").and_then(Value::as_object).into_iter().flatten();
        free.filter_map(text::bytes).chain(pinned.map(|(it, _)| text::bytes_of_key(it)))
    }

    /// Lets replay accept each of these secrets, and nothing else, in the place of its stand-in.
    /// A guess could be checked against the digests, so the entry must be sealed.
    pub(super) fn pinning(&self, matcher: &Matcher, secrets: impl Iterator<Item = usize>) -> Self {
        self.edited(|fields| {
            for secret in secrets {
                let (real, stand_in) = (&matcher.secret(secret).value, matcher.stand_in(secret));
                let digest = format!(
                    "{:x}",
                    Sha256::new().chain_update(stand_in).chain_update(real).finalize()
                );
                let state = fields.entry("state").or_insert(Value::Null);
                state["pinned"][text::key(stand_in)] = digest.into();
            }
        })
    }
}
