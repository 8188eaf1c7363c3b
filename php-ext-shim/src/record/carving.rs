//! Which calls to copy out of a replayed request, and which of their keys and names.

use crate::hash::{self, WordMap, WordSet, mix};

#[derive(Default)]
pub struct CarvePlan {
    /// By the function's key.
    calls: WordMap<u64>,
    /// Hashes of names, by [`CarvePlan::place`]. A call without any is copied whole.
    wanted: WordMap<Option<WordSet>>,
    /// The upper half of each copy's signature, which tells what it was carved from.
    outer: u32,
}

impl CarvePlan {
    /// Stands for one call: the `nth` of its function, from 0.
    pub fn place(function: u64, nth: u64) -> u64 {
        mix(function, nth)
    }

    /// Counts a call, and gives its place.
    pub fn count(&mut self, function: u64) -> (u64, u64) {
        let calls = self.calls.entry(function).or_default();
        *calls += 1;
        (*calls - 1, Self::place(function, *calls - 1))
    }

    /// Counts a call, and gives its names if it is wanted.
    pub fn next_call(&mut self, function: u64) -> Option<Option<WordSet>> {
        let (_, place) = self.count(function);
        self.wanted.remove(&place)
    }

    /// The places of the calls in lines of `NTH FUNCTION`.
    pub fn places(lines: &[u8]) -> impl Iterator<Item = u64> {
        lines.split(|&byte| byte == b'\n').filter_map(|line| {
            let (nth, function) = line.split_at(line.iter().position(|&byte| byte == b' ')?);
            let nth = str::from_utf8(nth).ok()?.parse().ok()?;
            Some(Self::place(hash::of_bytes(&function[1..]), nth))
        })
    }

    pub fn of_whole_calls(lines: &[u8]) -> Self {
        Self { wanted: Self::places(lines).map(|it| (it, None)).collect(), ..Self::default() }
    }

    pub fn within(self, outer: u32) -> Self {
        Self { outer, ..self }
    }

    /// For a copy that would have had `own`.
    pub fn signature(&self, own: u64) -> u64 {
        u64::from(self.outer) << 32 | mix(own, self.wanted.len() as u64) >> 32
    }

    pub fn encode(out: &mut Vec<u8>, place: u64, names: &[u64]) {
        let words = [place, names.len() as u64].into_iter().chain(names.iter().copied());
        out.extend(words.flat_map(u64::to_le_bytes));
    }

    pub fn decode(bytes: &[u8]) -> Self {
        let mut words = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes);
        let mut plan = Self::default();
        while let Some((place, count)) = words.next().zip(words.next()) {
            plan.wanted.insert(place, Some(words.by_ref().take(count as usize).collect()));
        }
        plan
    }
}
