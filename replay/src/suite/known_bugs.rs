//! The observations that break a business rule, as `asis rules` last found them. Their tests say so.

use crate::fixture::{Entry, describe};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct KnownBug {
    pub function: String,
    pub id: String,
    /// The mark lapses when a change to this is accepted.
    pub currently: String,
    pub rule: String,
    pub source: String,
}

#[derive(Default, Deserialize)]
pub(super) struct File {
    pub bugs: Vec<KnownBug>,
}

fn currently(entry: &Entry) -> String {
    describe::outcome(entry).join(" and ")
}

impl KnownBug {
    pub fn new(entry: &Entry, rule: &str, source: &str) -> Self {
        let (function, id) = (entry.function().into(), entry.id().into());
        Self { function, id, currently: currently(entry), rule: rule.into(), source: source.into() }
    }

    pub(super) fn marks(&self, entry: &Entry) -> bool {
        self.id == entry.id() && self.currently == currently(entry)
    }

    pub(super) fn remark(&self) -> String {
        format!("Locks a known bug. It breaks the rule \"{}\" ({}).", self.rule, self.source)
    }
}
