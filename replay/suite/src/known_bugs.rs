//! The observations that break a business rule, as `asis rules` last found them. Their tests say so.

use asis_observation::{Observation, describe};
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

fn currently(observation: &Observation) -> String {
    describe::outcome(observation).join(" and ")
}

impl KnownBug {
    pub fn new(observation: &Observation, rule: &str, source: &str) -> Self {
        let (function, id) = (observation.function().into(), observation.id.clone());
        Self {
            function,
            id,
            currently: currently(observation),
            rule: rule.into(),
            source: source.into(),
        }
    }

    pub(super) fn marks(&self, observation: &Observation) -> bool {
        self.id == observation.id && self.currently == currently(observation)
    }

    pub(super) fn remark(&self) -> String {
        format!("Locks a known bug. It breaks the rule \"{}\" ({}).", self.rule, self.source)
    }
}
