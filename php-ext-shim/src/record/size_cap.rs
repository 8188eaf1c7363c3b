//! Bounds the bytes that go into copies of large values.
//!
//! Most functions take small values, and their copies are never capped. In a large application
//! a few hundred take the same great graphs of objects, which would cost gigabytes to copy 32 times each.

use super::sampler::Reason;

/// A copy up to this size is not capped.
const SMALL_BYTES: usize = 4 << 10;
/// A process copies this much before it caps anything.
const ALLOWANCE_BYTES: usize = 16 << 20;
/// What one function may then have had in large copies, and if it has shown something new.
const SHARE_BYTES: usize = 128 << 10;
const SHARE_FOR_NEWS_BYTES: usize = 4 * SHARE_BYTES;

#[derive(Default)]
pub struct SizeCap {
    total: usize,
    by_function: Vec<usize>,
}

impl SizeCap {
    pub fn spend(&mut self, function: usize, bytes: usize) {
        if bytes > SMALL_BYTES {
            self.by_function.resize(self.by_function.len().max(function + 1), 0);
            self.by_function[function] += bytes;
            self.total += bytes;
        }
    }

    /// The size at which the function's next copy is given up. Its first may be larger than its share.
    pub fn limit(&self, function: usize, reason: Reason, is_first: bool) -> Option<usize> {
        let share = match reason {
            Reason::Late | Reason::Retry => SHARE_FOR_NEWS_BYTES,
            _ => SHARE_BYTES,
        };
        let has_had_share = self.by_function.get(function).is_some_and(|&spent| spent > share);
        let limit = if has_had_share { Some(SMALL_BYTES) } else { (!is_first).then_some(share) };
        limit.filter(|_| self.total > ALLOWANCE_BYTES)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_process_past_its_allowance_holds_functions_to_their_shares() {
        let mut size_cap = SizeCap::default();
        size_cap.spend(1, 2 * SHARE_BYTES);
        (0..100_000).for_each(|_| size_cap.spend(2, SMALL_BYTES));
        assert_eq!(size_cap.limit(1, Reason::Periodic, false), None);
        size_cap.spend(0, ALLOWANCE_BYTES);
        assert_eq!(size_cap.limit(1, Reason::Periodic, false), Some(SMALL_BYTES));
        assert_eq!(size_cap.limit(1, Reason::Late, false), Some(SHARE_FOR_NEWS_BYTES));
        assert_eq!(size_cap.limit(2, Reason::Periodic, false), Some(SHARE_BYTES));
        assert_eq!(size_cap.limit(2, Reason::Periodic, true), None);
    }
}
