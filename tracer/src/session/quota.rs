//! Bounds what is kept of one function. Each process samples on its own, so without this a
//! recording would grow with the number of processes.

use std::collections::{HashMap, HashSet};

/// This many distinct calls are kept whatever their signatures.
const FIRST_CALLS: usize = 64;
/// After those, a call is kept while its signature has fewer than this many.
const CALLS_PER_SIGNATURE: usize = 3;
const MOST_CALLS: usize = 512;

#[derive(Debug, PartialEq)]
pub enum Room {
    Free,
    /// There are enough calls like this one.
    Satisfied,
    /// The signature is new, but the function has reached its cap.
    OverCap,
}

#[derive(Default)]
pub struct Quota {
    ids: HashSet<u128>,
    signatures: HashMap<u64, usize>,
}

impl Quota {
    pub fn room_for(&self, signature: u64) -> Room {
        match (self.ids.len(), self.signatures.get(&signature).copied().unwrap_or(0)) {
            (MOST_CALLS.., 0) => Room::OverCap,
            (MOST_CALLS.., _) | (FIRST_CALLS.., CALLS_PER_SIGNATURE..) => Room::Satisfied,
            _ => Room::Free,
        }
    }

    /// Notes a call as kept, unless it is a repeat.
    pub fn keep(&mut self, id: u128, signature: u64) -> bool {
        let is_new = self.ids.insert(id);
        if is_new {
            *self.signatures.entry(signature).or_default() += 1;
        }
        is_new
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(quota: &mut Quota, calls: impl Iterator<Item = (u128, u64)>) -> usize {
        calls
            .filter(|&(id, sign)| quota.room_for(sign) == Room::Free && quota.keep(id, sign))
            .count()
    }

    #[test]
    fn repeats_use_up_nothing() {
        let mut quota = Quota::default();
        assert_eq!(kept(&mut quota, (0..1000).map(|call| (call % 2, 7))), 2);
        assert_eq!(quota.room_for(7), Room::Free);
    }

    #[test]
    fn after_the_first_calls_only_new_signatures_are_kept() {
        let mut quota = Quota::default();
        assert_eq!(kept(&mut quota, (0..1000).map(|id| (id, 7))), FIRST_CALLS);
        assert_eq!(kept(&mut quota, (1000..2000).map(|id| (id, 8))), CALLS_PER_SIGNATURE);
    }

    #[test]
    fn endless_variety_meets_the_cap() {
        let mut quota = Quota::default();
        assert_eq!(kept(&mut quota, (0..1000).map(|id| (id, id as u64))), MOST_CALLS);
        assert_eq!(quota.room_for(0), Room::Satisfied);
        assert_eq!(quota.room_for(1000), Room::OverCap);
    }
}
