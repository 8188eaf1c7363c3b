//! Chooses the calls to carve, from the surveys of the outer observations.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

/// What it costs to replay one more outer observation, in the opcodes by which calls are weighed.
const NEW_OUTER_COST: u64 = 2_000;
/// So many of a function's calls are taken for its branches.
const FOR_BRANCHES: usize = 3;

/// The calls that an outer observation makes.
pub struct Surveyed {
    pub outer: usize,
    pub calls: String,
    /// Whether they are those that it makes when the caches are empty.
    pub is_cold: bool,
    /// How many of a function's calls may be taken in all, each for going another way.
    pub most: usize,
}

/// One call in a survey.
struct Sighting {
    survey: usize,
    nth: u64,
    branches: u64,
    shape: u64,
    cost: u64,
}

fn sighting(survey: usize, line: &str) -> Option<(&str, Sighting)> {
    let mut words = line.splitn(5, ' ');
    let mut number = || words.next()?.parse().ok();
    let (nth, branches, shape, cost) = (number()?, number()?, number()?, number()?);
    Some((words.next()?, Sighting { survey, nth, branches, shape, cost }))
}

/// For each survey, the lines `NTH FUNCTION` of the calls to carve. For each function they are the cheapest, those
/// that take most of its other branches, and with `for_variety` others that differ in their branches or input.
pub fn wanted(
    surveys: &[Surveyed],
    is_needed: impl Fn(&str) -> bool,
    for_variety: bool,
) -> BTreeMap<usize, String> {
    let mut by_function: HashMap<&str, Vec<Sighting>> = HashMap::new();
    for (survey, Surveyed { calls, .. }) in surveys.iter().enumerate() {
        for (function, sighting) in calls.lines().filter_map(|line| sighting(survey, line)) {
            by_function.entry(function).or_default().push(sighting);
        }
    }
    // A pass that makes caches is slow, and serves only the functions that no other one calls.
    let is_warm = |it: &Sighting| !surveys[it.survey].is_cold;
    for sightings in by_function.values_mut().filter(|it| it.iter().any(is_warm)) {
        sightings.retain(is_warm);
    }
    let mut needed: Vec<_> = by_function.into_iter().filter(|(it, _)| is_needed(it)).collect();
    // Rare functions decide which outer observations must be replayed anyway.
    needed.sort_by_key(|(function, sightings)| (sightings.len(), *function));
    let mut wanted: BTreeMap<usize, String> = BTreeMap::new();
    for (function, mut sightings) in needed {
        let (mut taken, mut ways, mut shapes) = (0, HashSet::new(), HashSet::new());
        for round in 0.. {
            let rank = |it: &Sighting| {
                let replaying = if wanted.contains_key(&it.survey) { 0 } else { NEW_OUTER_COST };
                // The first is the likeliest to hold, and the others add what they can.
                let gain = if round == 0 { 0 } else { (it.branches & !taken).count_ones() };
                let known = (ways.contains(&it.branches), shapes.contains(&it.shape));
                (Reverse(gain), known, it.cost + replaying)
            };
            let Some(best) = sightings.iter().min_by_key(|it| rank(it)) else { break };
            let way = (best.branches, best.shape);
            taken |= best.branches;
            ways.insert(best.branches);
            shapes.insert(best.shape);
            *wanted.entry(best.survey).or_default() += &format!("{} {function}\n", best.nth);
            sightings.retain(|it| {
                let adds_branch =
                    it.branches & !taken != 0 && (for_variety || round + 1 < FOR_BRANCHES);
                let adds_variety = for_variety && round + 1 < surveys[it.survey].most;
                (it.branches, it.shape) != way && (adds_branch || adds_variety)
            });
        }
    }
    wanted
}
