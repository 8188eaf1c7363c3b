//! Finds the known secrets in an entry, and puts stand-ins in their places.

use crate::values::{self, Leaf, Part};
use asis_observation::{Group, Observation, Origin, Text};
use asis_tracer::model::ROOT_MARK;
use asis_tracer::redact::Matcher;
use memchr::memmem;
use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, BTreeSet};

/// The secrets of an entry by their numbers, each with the part in which it first occurs.
pub type Found = BTreeMap<usize, Part>;

/// `text` with stand-ins for the `wanted` secrets, and those of them that it holds.
fn replace(
    matcher: &Matcher,
    functions: &BTreeSet<&str>,
    leaf: Leaf,
    text: &[u8],
    wanted: &dyn Fn(usize) -> bool,
) -> (Vec<u8>, Vec<usize>) {
    let mut out = text.to_vec();
    let mut found = Vec::new();
    for function in functions.iter().filter(|_| leaf != Leaf::Key) {
        found.extend(matcher.overlay_plain(function.as_bytes(), text, &mut out, wanted));
    }
    found.extend(matcher.overlay(text, &mut out, wanted));
    if !found.is_empty() {
        for start in memmem::find_iter(text, ROOT_MARK) {
            out[start..start + ROOT_MARK.len()].copy_from_slice(ROOT_MARK);
        }
    }
    (out, found)
}

/// With stand-ins for the `wanted` secrets. Also gives those that it holds.
pub fn apply(
    exact: &Observation,
    matcher: &Matcher,
    wanted: &dyn Fn(usize) -> bool,
) -> (Observation, Found) {
    // The stand-ins that it lists, for secrets that the code brings along.
    let pinned = exact.given.state.map(Group::Pinned).into_iter().flat_map(|it| it.keys());
    let standing = exact.given.state.texts(Group::StandIns).chain(pinned);
    let standing = BTreeSet::from_iter(standing.map(Text::bytes));
    let wanted = |it: usize| wanted(it) && !standing.contains(&matcher.secret(it).value[..]);
    let callees = exact.steps.iter().map(|it| it.callee.as_str());
    let (functions, mut all) = (callees.chain([exact.function()]).collect(), Found::new());
    let mut revised = values::revised(exact, &mut |part, leaf, text| {
        let (out, found) = replace(matcher, &functions, leaf, text, &wanted);
        found.into_iter().for_each(|secret| _ = all.entry(secret).or_insert(part));
        (out != text).then_some(out)
    });
    if all.values().any(|part| *part == Part::Given) {
        revised.origin = Origin::Derived;
    }
    (revised, all)
}

pub fn secrets(of: &Observation, matcher: &Matcher) -> Found {
    apply(of, matcher, &|_| true).1
}

/// Lets replay accept each of these secrets, and nothing else, in the place of its stand-in.
/// A guess could be checked against the digests, so the observation must be sealed.
pub fn pin(into: &mut Observation, matcher: &Matcher, secrets: impl Iterator<Item = usize>) {
    for secret in secrets {
        let (real, stand_in) = (&matcher.secret(secret).value, matcher.stand_in(secret));
        let digest = Sha256::new().chain_update(stand_in).chain_update(real).finalize();
        into.given.state.set(
            Group::Pinned,
            Text::new(stand_in),
            format!("{digest:x}").as_str().into(),
        );
    }
}
