//! Tells a password of plain words from a label, where source code has either under a secret's name.
//! A label, such as `required`, is one that the project has elsewhere too.

use super::looks;
use aho_corasick::AhoCorasick;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Doubts(BTreeMap<Vec<u8>, Doubt>);

struct Doubt {
    about: Vec<u8>,
    /// How often a secret's name stands before it.
    named: usize,
}

impl Doubts {
    pub(super) fn add(&mut self, value: &[u8], about: Vec<u8>) {
        if looks::may_be_literal_secret(value) {
            self.0.entry(value.into()).or_insert(Doubt { about, named: 0 }).named += 1;
        }
    }

    pub fn absorb(&mut self, other: Self) {
        for (value, Doubt { about, named }) in other.0 {
            self.0.entry(value).or_insert(Doubt { about, named: 0 }).named += named;
        }
    }

    /// The values that `sources` have nowhere else, each with what gave it away.
    pub(super) fn settle(self, sources: impl Iterator<Item = Vec<u8>>) -> Vec<(Vec<u8>, Vec<u8>)> {
        let search = AhoCorasick::builder().ascii_case_insensitive(true).build(self.0.keys());
        let search = search.expect("the values are few and short");
        let mut counts = vec![0; self.0.len()];
        for source in sources.take(if counts.is_empty() { 0 } else { usize::MAX }) {
            search.find_overlapping_iter(&source).for_each(|found| counts[found.pattern()] += 1);
        }
        let unique = self.0.into_iter().zip(counts).filter(|((_, it), count)| *count <= it.named);
        unique.map(|((value, doubt), _)| (value, doubt.about)).collect()
    }
}
