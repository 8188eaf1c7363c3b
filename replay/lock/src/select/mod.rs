//! Picks a small set of the observations that hold: one that still runs every line and branch,
//! and shows every kind of outcome.

mod traits;

pub use traits::is_empty;

use crate::points::PlacedPoint;
use asis_observation::{Observation, Packed, Standing, describe};
use asis_worker::Coverage;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};
use std::sync::Arc;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// What any test costs besides its data, in bytes.
const OVERHEAD: usize = 400;
/// Observations up to this size are cheap enough to keep for their values alone.
const CHEAP_BYTES: usize = 3_000;
/// Where recorded calls are kept as they come, this is the size of the largest.
const MODEST_BYTES: usize = 30_000;
/// Requests that run no code of their own are kept until all take the budget divided by this.
const DISTINCT_REQUESTS: usize = 8;

pub struct Candidate {
    pub function: String,
    pub id: String,
    /// The id by which inner calls know it, which it keeps when it gets stand-ins.
    pub first_id: String,
    /// It is arranged, and says nothing of its standing.
    pub packed: Packed,
    pub standing: Standing,
    pub root: Option<String>,
    /// It is in the fixtures already.
    pub is_locked: bool,
    /// It loads the code itself.
    pub is_request: bool,
    /// It is a story of a driver's.
    pub is_story: bool,
    /// It is an inner call, told as the story of its object.
    pub is_told: bool,
    /// It has its stand-ins, or is sealed.
    pub is_protected: bool,
    /// It has become sealed, and so will see the recorded root in any case.
    pub is_sealed: bool,
    pub needs_extension: bool,
    /// Of a request: whether it made a cache when it was recorded.
    pub makes_cache: bool,
    /// Of a request: whether it is known to hold where opcache has compiled its code.
    pub shares_code: bool,
    /// Of a request: the calls that it makes and all that it runs, if those are known.
    pub survey: Option<Arc<(String, Coverage)>>,
    /// Of a call: whether it is known to leave nothing that a later test could find.
    pub is_tidy: bool,
    /// The digest of all that it ran, where that is known.
    pub coverage: Option<u64>,
    /// Its function ran in a driver's call that no story holds, of which it may be the only witness.
    pub may_be_sole: bool,
    /// The points of its own function that it reaches.
    pub own_points: Vec<u64>,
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
        let (is_request, is_story) =
            (observation.is_request(), observation.is_story() && observation.is_outer());
        // An object's story stands for its last call.
        let is_told = observation.is_story() && !is_story;
        let last = is_told.then(|| {
            let mut last = describe::main_step(observation);
            last.given.state = observation.given.state.clone();
            last
        });
        let call = last.as_ref().unwrap_or(observation);
        let own_points = Vec::from_iter(points.iter().filter(|it| it.is_own).map(|it| it.key));
        let own = own_points.iter().map(|key| key ^ function);
        let mut goals = [
            // Requests and stories cover the code on their own, as they say nothing of private state.
            points.iter().map(|point| point.key ^ u64::from(is_request || is_story)).collect(),
            vec![function],
            own.chain(keys(traits::kinds(call))).collect(),
            Vec::from_iter(keys(traits::varieties(call))),
        ];
        goals[1..].iter_mut().filter(|_| is_story).for_each(Vec::clear);
        for keys in &mut goals {
            keys.sort_unstable();
            keys.dedup();
        }
        let packed = Observation { standing: Standing::Alone, ..observation.clone() }.pack();
        Self {
            function: observation.function().into(),
            id: observation.id.clone(),
            first_id: observation.id.clone(),
            standing: observation.standing.clone(),
            root: observation.root.clone(),
            is_locked: false,
            is_request,
            is_story,
            is_told,
            is_protected: false,
            is_sealed: false,
            needs_extension: observation.needs_extension(),
            makes_cache: false,
            shares_code: false,
            survey: None,
            is_tidy: false,
            coverage: None,
            may_be_sole: false,
            own_points,
            bytes: packed.bytes().len() * 5 / 4,
            packed,
            goals,
        }
    }

    /// With more that sets it apart from the others of its function.
    pub fn also_showing(mut self, keys: Vec<u64>) -> Self {
        let own = &mut self.goals[Goal::Own as usize];
        own.extend(keys);
        own.sort_unstable();
        own.dedup();
        self
    }

    pub fn is_outer(&self) -> bool {
        self.is_request || self.is_story || self.standing == Standing::Outer
    }

    /// Whether this outer observation runs all of these.
    pub fn reaches(&self, points: &[u64]) -> bool {
        let mark = u64::from(self.is_request || self.is_story);
        points.iter().all(|it| self.goals[Goal::Code as usize].binary_search(&(it ^ mark)).is_ok())
    }

    /// Takes the form in which it is stored, and keeps its place in the choice.
    pub fn protect(&mut self, stored: &Observation) {
        (self.id, self.packed, self.is_protected) = (stored.id.clone(), stored.pack(), true);
        self.is_sealed = stored.is_sealed();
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
///
/// Outer observations come first, and then the calls that lie within those. A call that stands alone cannot be
/// refreshed, so it is taken only for what no other shows.
pub fn choose(all: &[Candidate], budget: Budget) -> Vec<usize> {
    let (met, tests) = Default::default();
    let mut selection =
        Selection { all, is_chosen: vec![false; all.len()], met, tests, left: budget };
    (0..all.len()).filter(|&index| all[index].is_locked).for_each(|index| selection.take(index));
    // Requests are large, and may take half of the room.
    let spared = selection.left.bytes / 2;
    selection.left.bytes -= spared;
    for goal in [Goal::Function, Goal::Code, Goal::Own] {
        selection.pursue(goal, |it| it.is_request && !it.is_story);
    }
    // Up to a smaller share, each is kept that asks or gets something else, though it runs no other code.
    let unspent = selection.left.bytes.min(budget.bytes / 2 - budget.bytes / DISTINCT_REQUESTS);
    selection.left.bytes -= unspent;
    selection.pursue(Goal::Variety, |it| it.is_request && !it.is_story);
    selection.left.bytes += spared + unspent;
    selection.add_smallest(Goal::Code, |it| it.is_outer() && (it.is_story || !it.is_request));

    let outers = HashSet::<&str>::from_iter(
        selection.chosen().filter(|it| it.is_outer()).map(|it| &*it.first_id),
    );
    let is_within =
        |it: &Candidate| matches!(&it.standing, Standing::Within(id) if outers.contains(&**id));
    // What reads as PHP comes first, and no fixture is then taken for its values alone.
    for goal in [Goal::Own, Goal::Variety] {
        selection.pursue(goal, |it| it.is_told && is_within(it));
    }
    let told = HashSet::<&str>::from_iter(
        selection.chosen().filter(|it| it.is_told).map(|it| &*it.function),
    );
    [Goal::Code, Goal::Function].into_iter().for_each(|goal| selection.pursue(goal, is_within));

    let is_alone = |it: &Candidate| !it.is_outer() && !it.is_told && !is_within(it);
    let vouched = selection.chosen().filter(|it| !is_alone(it) && !it.is_story);
    let vouched = HashSet::<&str>::from_iter(vouched.map(|it| &*it.function));
    let of_outers = selection.chosen().filter(|it| it.is_request || it.is_story);
    let of_outers = Vec::from_iter(of_outers.flat_map(|it| &it.goals[0]).map(|key| key ^ 1));
    selection.met.extend(of_outers);
    [Goal::Code, Goal::Function].into_iter().for_each(|goal| selection.pursue(goal, is_alone));

    let is_unvouched = |it: &Candidate| is_alone(it) && !vouched.contains(&*it.function);
    for goal in [Goal::Own, Goal::Variety] {
        selection.pursue(goal, |it| {
            is_within(it) && (goal == Goal::Own || !told.contains(&*it.function))
        });
        selection.pursue(goal, |it| is_unvouched(it) || (is_alone(it) && it.may_be_sole));
    }
    selection.add_smallest(Goal::Variety, |it| is_unvouched(it) && it.bytes <= MODEST_BYTES);
    (0..all.len()).filter(|&index| selection.is_chosen[index]).collect()
}

impl<'a> Selection<'a> {
    fn chosen(&self) -> impl Iterator<Item = &'a Candidate> {
        self.all.iter().zip(&self.is_chosen).filter_map(|(it, is_chosen)| is_chosen.then_some(it))
    }

    fn take(&mut self, index: usize) {
        let candidate = &self.all[index];
        self.is_chosen[index] = true;
        self.met.extend(candidate.goals.iter().flatten());
        *self.tests.entry(&candidate.function).or_default() += usize::from(!candidate.is_story);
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
        let is_too_dear =
            goal == Goal::Variety && !candidate.is_request && candidate.bytes > CHEAP_BYTES;
        if is_too_dear || !self.has_room(index, goal) {
            return 0;
        }
        let gain =
            candidate.goals[goal as usize].iter().filter(|key| !self.met.contains(key)).count();
        ((gain as u64) << 32) / (candidate.bytes + OVERHEAD) as u64
    }

    /// Greedy set cover. Worth only falls, so a candidate is weighed again only when it is on top.
    fn pursue(&mut self, goal: Goal, is_eligible: impl Fn(&Candidate) -> bool) {
        let indexes = (0..self.all.len()).filter(|&it| is_eligible(&self.all[it]));
        let mut queue: BinaryHeap<_> =
            indexes.map(|index| (self.worth(index, goal), Reverse(index))).collect();
        while let Some((earlier @ 1.., Reverse(index))) = queue.pop() {
            match self.worth(index, goal) {
                worth if worth == earlier => self.take(index),
                worth => queue.push((worth, Reverse(index))),
            }
        }
    }

    /// As many as there is room for, whatever they add.
    fn add_smallest(&mut self, goal: Goal, is_eligible: impl Fn(&Candidate) -> bool) {
        let mut eligible =
            Vec::from_iter((0..self.all.len()).filter(|&it| is_eligible(&self.all[it])));
        eligible.sort_by_key(|&index| self.all[index].bytes);
        for index in eligible {
            if self.has_room(index, goal) {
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
        let blank = Candidate::new(&Observation::default(), &[]);
        Candidate { function: function.into(), bytes: bytes * 5 / 4, goals, ..blank }
    }

    const AMPLE: Budget = Budget { tests_per_function: 1, bytes: 1 << 20 };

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
    fn a_call_that_stands_alone_is_taken_only_for_code_that_no_outer_one_reaches() {
        let request = Candidate {
            is_request: true,
            first_id: "r".into(),
            ..candidate("index.php", 50, &[2 ^ 1, 4 ^ 1])
        };
        let carved =
            Candidate { standing: Standing::Within("r".into()), ..candidate("a", 900, &[2]) };
        let all = [request, carved, candidate("a", 50, &[2, 4]), candidate("a", 50, &[6])];
        assert_eq!(choose(&all, Budget { tests_per_function: 16, ..AMPLE }), [0, 1, 3]);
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
