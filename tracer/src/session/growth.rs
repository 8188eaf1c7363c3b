//! Follows how many behaviours a session has met after how many calls.

use crate::recording::Milestone;
use std::collections::HashSet;

/// A milestone lies at least this share of its calls past the one before, so there are few.
const SPACING: u64 = 32;

#[derive(Default)]
pub struct Growth {
    calls: u64,
    behaviours: HashSet<(usize, u64)>,
    milestones: Vec<Milestone>,
}

impl Growth {
    /// Notes a call that is kept.
    pub fn add_call(&mut self, function: usize, signature: u64) {
        self.behaviours.insert((function, signature));
    }

    /// Notes calls that were counted, kept or not.
    pub fn add_calls(&mut self, more: u64) {
        self.calls = self.calls.saturating_add(more);
        let last = self.milestones.last().map_or(0, |it| it.calls);
        if self.calls - last > last / SPACING {
            self.milestones.push(self.now());
        }
    }

    fn now(&self) -> Milestone {
        Milestone { calls: self.calls, behaviours: self.behaviours.len() as u64 }
    }

    /// In order of calls. The last has the session's totals.
    pub fn finish(mut self) -> Vec<Milestone> {
        self.milestones.retain(|it| it.calls < self.calls);
        self.milestones.push(self.now());
        self.milestones
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_traffic_leaves_few_milestones_and_the_last_has_the_totals() {
        let mut growth = Growth::default();
        for step in 0..100_000 {
            growth.add_call(0, step.min(9));
            growth.add_calls(1000);
        }
        let milestones = growth.finish();
        assert!(milestones.len() < 400, "{}", milestones.len());
        assert_eq!(milestones[0], Milestone { calls: 1000, behaviours: 1 });
        assert_eq!(milestones.last(), Some(&Milestone { calls: 100_000_000, behaviours: 10 }));
    }
}
