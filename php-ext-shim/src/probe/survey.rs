//! Looks over the calls of a replayed request: first to list those that differ, and in a second
//! run to learn the names that the chosen ones use.

use super::names::Names;
use crate::hash::{self, WordMap, WordSet};
use crate::record::carving::CarvePlan;
use std::fmt::Write;

/// A function's calls are listed for so many sets of branches and shapes of input.
const WAYS: usize = 24;

struct Open {
    frame: u64,
    function: u64,
    nth: u64,
    shape: u64,
    started: u64,
    /// One bit for each branch that it took itself.
    branches: u64,
    /// Its place and first period, if its names are wanted.
    chosen: Option<(u64, u64)>,
}

struct Way {
    branches: u64,
    shape: u64,
    nth: u64,
    /// In opcodes.
    cost: u64,
}

#[derive(Default)]
pub struct Survey {
    counter: CarvePlan,
    stack: Vec<Open>,
    /// Each function's name and its cheapest call for each way.
    found: WordMap<(Vec<u8>, Vec<Way>)>,
    wanted: WordSet,
    open_wishes: usize,
    plan: Vec<u8>,
}

impl Survey {
    /// `wanted` has a line `NTH FUNCTION` for each call whose names are wanted.
    pub fn new(wanted: &[u8]) -> Self {
        Self { wanted: CarvePlan::places(wanted).collect(), ..Self::default() }
    }

    pub fn enter(
        &mut self,
        name: &[u8],
        frame: u64,
        shape: u64,
        started: u64,
        names: &mut Names,
    ) -> bool {
        let function = hash::of_bytes(name);
        self.found.entry(function).or_insert_with(|| (name.into(), Vec::new()));
        let (nth, place) = self.counter.count(function);
        let chosen = self.wanted.contains(&place).then(|| (place, names.start_period()));
        self.open_wishes += usize::from(chosen.is_some());
        self.stack.push(Open { frame, function, nth, shape, started, branches: 0, chosen });
        self.open_wishes > 0
    }

    pub fn wants(&self, frame: u64) -> bool {
        self.stack.last().is_some_and(|open| open.frame == frame && open.chosen.is_some())
    }

    pub fn branch(&mut self, frame: u64, edge: u32) {
        if let Some(open) = self.stack.last_mut().filter(|open| open.frame == frame) {
            open.branches |= 1 << ((edge >> 1) % 64);
        }
    }

    pub fn leave(&mut self, frame: u64, now: u64, names: &Names) -> bool {
        if let Some(open) = self.stack.pop_if(|open| open.frame == frame) {
            if let Some((place, period)) = open.chosen {
                self.open_wishes -= 1;
                CarvePlan::encode(&mut self.plan, place, &names.since(period));
            }
            let Open { branches, shape, nth, .. } = open;
            let way = Way { branches, shape, nth, cost: now - open.started };
            let ways = &mut self.found.get_mut(&open.function).expect("it was entered").1;
            let has_new_branch = ways.iter().fold(branches, |new, it| new & !it.branches) != 0;
            match ways.iter().position(|it| (it.branches, it.shape) == (branches, shape)) {
                Some(known) if way.cost < ways[known].cost => ways[known] = way,
                None if ways.len() < WAYS || has_new_branch => ways.push(way),
                _ => {}
            }
        }
        self.open_wishes > 0
    }

    /// The encoded [`CarvePlan`] if any call was wanted, or else lines of `NTH BRANCHES SHAPE COST FUNCTION`.
    pub fn report(self) -> Vec<u8> {
        if !self.wanted.is_empty() {
            return self.plan;
        }
        let mut report = String::new();
        for (name, ways) in self.found.values() {
            let name = String::from_utf8_lossy(name);
            for Way { branches, shape, nth, cost } in ways {
                let _ = writeln!(report, "{nth} {branches} {shape} {cost} {name}");
            }
        }
        report.into()
    }
}
