//! Picks a small set of the observations that hold: one that still runs every line and branch,
//! and shows every kind of outcome.

mod traits;

use crate::points::PlacedPoint;
use asis_observation::{Observation, Packed};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// What any test costs besides its data, in bytes.
const OVERHEAD: usize = 400;
/// Observations up to this size are cheap enough to keep for their values alone.
const CHEAP_BYTES: usize = 3_000;
/// Where every recorded call is kept, this is the size of the largest.
const MODEST_BYTES: usize = 30_000;

pub struct Candidate {
    pub function: String,
    pub id: String,
    /// It is arranged.
    pub packed: Packed,
    /// It is in the fixtures already.
    pub is_locked: bool,
    /// Its function has so few distinct calls that each may have been made on purpose.
    pub is_rare: bool,
    pub is_request: bool,
    /// It has its stand-ins, or is sealed.
    pub is_protected: bool,
    /// About what it adds to the fixtures, which are indented.
    bytes: usize,
    goals: [Vec<u64>; 4],
}

/// What is sought, in order. Each is an index in [`Candidate::goals`].
#[derive(Clone, Copy, PartialEq)]
enum Goal {
    /// Every line and branch of the traced code, whichever test runs it.
    Code,
    /// A test for every function.
    Function,
    /// Every line, branch and kind of outcome of a function, in its own tests.
    Own,
    /// Every sort of value.
    Variety,
}

impl Candidate {
    pub fn new(observation: &Observation, points: &[PlacedPoint]) -> Self {
        let function = xxh3_64(observation.function().as_bytes());
        let keys = |names: Vec<String>| {
            names.into_iter().map(|name| xxh3_64_with_seed(name.as_bytes(), function))
        };
        let own = points.iter().filter(|point| point.is_own).map(|point| point.key ^ function);
        let mut goals = [
            // Requests cover the code on their own, as only they survive a refactor of its functions.
            points.iter().map(|point| point.key ^ u64::from(observation.is_request())).collect(),
            vec![function],
            own.chain(keys(traits::kinds(observation))).collect(),
            Vec::from_iter(keys(traits::varieties(observation))),
        ];
        for keys in &mut goals {
            keys.sort_unstable();
            keys.dedup();
        }
        let (function, id) = (observation.function().into(), observation.id.clone());
        let (packed, is_request) = (observation.pack(), observation.is_request());
        let (is_locked, is_rare, is_protected, bytes) =
            (false, false, false, packed.bytes().len() * 5 / 4);
        Self { function, id, packed, is_locked, is_rare, is_request, is_protected, bytes, goals }
    }

    /// Takes the form in which it is stored, and keeps its place in the choice.
    pub fn protect(&mut self, stored: &Observation) {
        (self.id, self.packed, self.is_protected) = (stored.id.clone(), stored.pack(), true);
    }

    /// Has a stored observation count for the exact one that it was made from.
    pub fn stand_for(&mut self, exact: &Self) {
        (self.goals, self.bytes) = (exact.goals.clone(), exact.bytes);
    }
}

#[derive(Clone, Copy)]
pub struct Budget {
    /// Only the code's lines and branches may take more, and requests, as one script may serve a whole site.
    pub tests_per_function: usize,
    pub bytes: usize,
}

struct Selection<'a> {
    all: &'a [Candidate],
    is_chosen: Vec<bool>,
    met: HashSet<u64>,
    tests: HashMap<&'a str, usize>,
    left: Budget,
}

/// The positions of the chosen candidates. The locked ones are always among them.
pub fn choose(all: &[Candidate], budget: Budget) -> Vec<usize> {
    let (met, tests) = Default::default();
    let mut selection =
        Selection { all, is_chosen: vec![false; all.len()], met, tests, left: budget };
    (0..all.len()).filter(|&index| all[index].is_locked).for_each(|index| selection.take(index));
    // Requests are large, and may take half of the room.
    let spared = selection.left.bytes / 2;
    selection.left.bytes -= spared;
    [Goal::Function, Goal::Code, Goal::Own]
        .into_iter()
        .for_each(|goal| selection.pursue(goal, true));
    selection.left.bytes += spared;
    for goal in [Goal::Code, Goal::Function, Goal::Own, Goal::Variety] {
        selection.pursue(goal, false);
    }
    selection.add_rare_calls();
    (0..all.len()).filter(|&index| selection.is_chosen[index]).collect()
}

impl Selection<'_> {
    fn take(&mut self, index: usize) {
        let candidate = &self.all[index];
        self.is_chosen[index] = true;
        self.met.extend(candidate.goals.iter().flatten());
        *self.tests.entry(&candidate.function).or_default() += 1;
        self.left.bytes = self.left.bytes.saturating_sub(candidate.bytes);
    }

    fn has_room(&self, index: usize, goal: Goal) -> bool {
        let candidate = &self.all[index];
        let tests = self.tests.get(candidate.function.as_str()).copied().unwrap_or(0);
        !self.is_chosen[index]
            && candidate.bytes <= self.left.bytes
            && (goal == Goal::Code || candidate.is_request || tests < self.left.tests_per_function)
    }

    /// What a candidate would add for each byte.
    fn worth(&self, index: usize, goal: Goal) -> u64 {
        let candidate = &self.all[index];
        let is_too_dear = goal == Goal::Variety && candidate.bytes > CHEAP_BYTES;
        if is_too_dear || !self.has_room(index, goal) {
            return 0;
        }
        let gain =
            candidate.goals[goal as usize].iter().filter(|key| !self.met.contains(key)).count();
        ((gain as u64) << 32) / (candidate.bytes + OVERHEAD) as u64
    }

    /// Greedy set cover. Worth only falls, so a candidate is weighed again only when it is on top.
    fn pursue(&mut self, goal: Goal, among_requests: bool) {
        let indexes = (0..self.all.len()).filter(|&it| self.all[it].is_request == among_requests);
        let mut queue: BinaryHeap<_> =
            indexes.map(|index| (self.worth(index, goal), Reverse(index))).collect();
        while let Some((earlier @ 1.., Reverse(index))) = queue.pop() {
            match self.worth(index, goal) {
                worth if worth == earlier => self.take(index),
                worth => queue.push((worth, Reverse(index))),
            }
        }
    }

    fn add_rare_calls(&mut self) {
        let mut rare: Vec<usize> =
            (0..self.all.len()).filter(|&index| self.all[index].is_rare).collect();
        rare.sort_by_key(|&index| self.all[index].bytes);
        for index in rare {
            if self.all[index].bytes <= MODEST_BYTES && self.has_room(index, Goal::Variety) {
                self.take(index);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn candidate(function: &str, bytes: usize, code: &[u64]) -> Candidate {
        let goals = [code.to_vec(), vec![xxh3_64(function.as_bytes())], vec![], vec![]];
        let (id, is_locked, is_rare, is_request, is_protected) = Default::default();
        let packed = Observation::default().pack();
        let (function, bytes) = (function.into(), bytes * 5 / 4);
        Candidate {
            function,
            id,
            packed,
            is_locked,
            is_rare,
            is_request,
            is_protected,
            bytes,
            goals,
        }
    }

    const AMPLE: Budget = Budget { tests_per_function: 16, bytes: 1 << 20 };

    #[test]
    fn the_cheapest_cover_is_chosen_and_every_function_gets_a_test() {
        let all = [
            candidate("a", 9000, &[1, 2]),
            candidate("a", 50, &[1]),
            candidate("a", 50, &[2]),
            candidate("b", 70, &[1]),
        ];
        assert_eq!(choose(&all, AMPLE), [1, 2, 3]);
    }

    #[test]
    fn each_kind_of_request_is_chosen_however_many_one_script_has() {
        let all = Vec::from_iter((0..20).map(|kind| {
            let mut request = Candidate { is_request: true, ..candidate("index.php", 50, &[1]) };
            request.goals[Goal::Own as usize] = vec![100 + kind];
            request
        }));
        assert_eq!(choose(&all, AMPLE).len(), 20);
    }

    #[test]
    fn what_is_locked_stays_and_is_not_covered_again() {
        let mut all =
            [candidate("a", 9000, &[1, 2]), candidate("a", 50, &[1]), candidate("a", 50, &[3])];
        all[0].is_locked = true;
        assert_eq!(choose(&all, AMPLE), [0, 2]);
        assert_eq!(choose(&all, Budget { bytes: 100, ..AMPLE }), [0]);
    }
}
