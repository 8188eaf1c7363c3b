//! Seeded chance, so that a search can be repeated.

use xxhash_rust::xxh3::xxh3_64_with_seed;

pub struct Random {
    seed: u64,
    draws: u64,
}

impl Random {
    pub fn new(seed: u64) -> Self {
        Self { seed, draws: 0 }
    }

    /// 0 if there is no such number.
    pub fn below(&mut self, limit: usize) -> usize {
        self.draws += 1;
        xxh3_64_with_seed(&self.draws.to_le_bytes(), self.seed) as usize % limit.max(1)
    }

    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    /// Each item is as likely as its weight.
    pub fn weighted<'a, T>(
        &mut self,
        items: &'a [T],
        weight: impl Fn(&T) -> usize,
    ) -> Option<&'a T> {
        let weights = Vec::from_iter(items.iter().map(weight));
        let mut left = self.below(weights.iter().sum());
        let is_hit = |weight: &usize| left.checked_sub(*weight).map(|rest| left = rest).is_none();
        items.get(weights.iter().position(is_hit)?)
    }
}
