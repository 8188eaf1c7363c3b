//! One round of the search: aim at some mutants, derive inputs, and keep those that tell something new.

use super::dice::Dice;
use super::given::{Given, Spot};
use super::hints::Hints;
use super::vary::Variation;
use super::{Budget, original};
use crate::mutate::pool::Point;
use crate::mutate::trial::Trials;
use crate::mutate::{Key, Status, Study, Verdict};
use crate::verify::Lab;
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::time::Instant;
use xxhash_rust::xxh3::xxh3_64;

/// In a round, so many mutants are aimed at, each with so many inputs.
const AIMS: usize = 160;
const INPUTS: usize = 12;
/// A survivor is tried on at most so many of a round's inputs.
const TRIES: usize = 48;
/// Large inputs are slow, so a mutant gets fewer of them: about so many bytes of its own in a round,
/// and as many again of those that were derived for others.
const ROUND_BYTES: usize = 60_000;
/// A mutant is given up after this many rounds.
const PATIENCE: usize = 40;
/// Larger observations are slow to try and hard to read.
const SEED_BYTES: usize = 150_000;

pub struct Search {
    dice: Dice,
    /// Digests of every input that is in the suite or has been tried.
    tried: HashSet<u64>,
    points: HashSet<Point>,
    rounds: HashMap<Key, usize>,
    /// The cases that inputs can be derived from.
    seeds: BTreeMap<usize, Given>,
    /// Those of the seeds that this round has drawn.
    spots: HashMap<usize, Vec<Spot>>,
    pub attempts: usize,
    /// The derived cases that are kept.
    pub kept: BTreeSet<usize>,
}

struct Quiet;

impl crate::Progress for Quiet {
    fn start(&self, _: &'static str, _: usize) {}
    fn advance(&self) {}
}

impl Search {
    pub fn new(study: &Study, hints: &mut Hints, seed: u64) -> Result<Self> {
        let (tried, points, rounds, seeds, spots, kept) = Default::default();
        let mut search =
            Self { dice: Dice::new(seed), tried, points, rounds, seeds, spots, attempts: 0, kept };
        (0..study.pool.cases.len()).try_for_each(|case| search.learn(study, hints, case))?;
        Ok(search)
    }

    fn learn(&mut self, study: &Study, hints: &mut Hints, index: usize) -> Result<()> {
        let case = &study.pool.cases[index];
        self.points.extend(&case.points);
        if !case.is_request && case.bytes <= SEED_BYTES && !case.points.is_empty() {
            let entry = study.pool.entry(index)?;
            // What is derived from its values would be as private as they are.
            if entry.is_sealed() {
                return Ok(());
            }
            let given = Given::of(&entry);
            self.tried.insert(xxh3_64(given.to_json().as_bytes()));
            hints.learn(&given);
            self.seeds.extend(
                (entry.get("fatal").is_none() && !entry.shows_own_secret())
                    .then_some((index, given)),
            );
        }
        Ok(())
    }

    /// The seeds that reach a mutant, or else those that enter its function.
    fn seeds_for(&self, study: &Study, key: Key) -> Vec<usize> {
        let mut cases = study.reaching(key);
        if let Some(unit) = study.mutant(key).unit.as_ref().filter(|_| cases.is_empty()) {
            let (first, last) = study.targets[key.0].source.lines(&unit.span);
            cases = study.pool.reaching(key.0, &(first..=last));
        } else if cases.is_empty() {
            cases = Vec::from_iter(
                (0..study.pool.cases.len())
                    .filter(|&it| *study.pool.cases[it].function == *study.mutant(key).function),
            );
        }
        cases.retain(|case| self.seeds.contains_key(case));
        cases
    }

    /// Those that have had the fewest rounds. Of an unreached statement, one mutant stands for all.
    fn aims(&self, study: &Study, explores: bool) -> Vec<(Key, Vec<usize>)> {
        let mut statements = HashSet::new();
        let is_open = |key: &Key| match study.verdict(*key).status {
            _ if study.options.equivalent.contains_key(&study.mutant(*key).id) => false,
            Status::Uncovered => {
                explores
                    && study.pool.enters(key.0)
                    && statements.insert((key.0, study.mutant(*key).reach.clone()))
            }
            status => status == Status::Survived,
        };
        let rounds = |key: &Key| self.rounds.get(key).copied().unwrap_or(0);
        let mut keys =
            Vec::from_iter(study.keys().filter(is_open).filter(|key| rounds(key) < PATIENCE));
        keys.sort_by_key(|key| {
            (rounds(key) + 1) * if study.verdict(*key).status == Status::Uncovered { 2 } else { 1 }
        });
        let aims = keys.into_iter().map(|key| (key, self.seeds_for(study, key)));
        aims.filter(|(_, seeds)| !seeds.is_empty()).take(AIMS).collect()
    }

    fn derive(
        &mut self,
        study: &Study,
        hints: &Hints,
        key: Key,
        seeds: &[usize],
        most: usize,
    ) -> Vec<String> {
        let (mutant, cases) = (study.mutant(key), &study.pool.cases);
        let nearby = hints.nearby(&study.targets[key.0], &mutant.span);
        let weight = |&case: &usize| {
            (if *cases[case].function == *mutant.function { 1 << 28 } else { 1 << 26 })
                / cases[case].cost()
        };
        let mut inputs: Vec<String> = Vec::new();
        for _ in 0..4 * most {
            let bytes: usize = inputs.iter().map(String::len).sum();
            let has_room = inputs.len() < most && bytes < ROUND_BYTES;
            let Some(seed) = self.dice.weighted(seeds, weight).filter(|_| has_room) else { break };
            let (mut given, changes) =
                (self.seeds[seed].clone(), [1, 1, 2, 2, 3, 4][self.dice.below(6)]);
            let parameters =
                hints.parameters.get(&cases[*seed].function).map_or(&[][..], Vec::as_slice);
            let mut variation =
                Variation { dice: &mut self.dice, hints, nearby: &nearby, parameters };
            let spots = self.spots.entry(*seed).or_insert_with(|| given.spots());
            variation.apply(&mut given, spots, changes);
            inputs.extend(
                Some(given.to_json()).filter(|json| self.tried.insert(xxh3_64(json.as_bytes()))),
            );
        }
        inputs
    }

    /// Returns whether there was anything left to aim at.
    pub fn round(
        &mut self,
        study: &mut Study,
        hints: &mut Hints,
        lab: &Lab,
        budget: &Budget,
        deadline: Instant,
    ) -> Result<bool> {
        // New code brings new survivors, so the end of the budget is left for those.
        let explores = 2 * self.attempts < budget.attempts
            && deadline.saturating_duration_since(Instant::now()) > budget.time / 3;
        let (aims, mut inputs) = (self.aims(study, explores), Vec::new());
        let mut owners = Vec::new();
        for (key, seeds) in &aims {
            *self.rounds.entry(*key).or_default() += 1;
            let most = INPUTS.min(budget.attempts - self.attempts - inputs.len());
            inputs.extend(self.derive(study, hints, *key, seeds, most));
            owners.resize(inputs.len(), *key);
        }
        self.spots.clear();
        self.attempts += inputs.len();
        let first = study.pool.cases.len();
        let mut own: HashMap<Key, Vec<usize>> =
            aims.iter().map(|aim| (aim.0, Vec::new())).collect();
        for (owner, outcome) in
            owners.iter().zip(original::outcomes(lab, study, &inputs, deadline)?)
        {
            if let Some((entry, coverage)) = outcome {
                own.entry(*owner).or_default().push(study.pool.add(&entry, &coverage)?);
            }
        }

        let kills = self.kills(study, &own, first, deadline)?;
        let mut useful: BTreeSet<usize> =
            kills.iter().filter_map(|(_, verdict)| verdict.case).collect();
        if explores {
            self.add_explorers(study, first, &mut useful);
        }
        let entries = useful.iter().map(|&case| study.pool.entry(case)).collect::<Result<_>>()?;
        let mut holds = original::hold(lab, study, entries)?.into_iter();
        useful.retain(|_| holds.next() == Some(true));
        study.pool.retire(|case| case >= first && !useful.contains(&case));
        study.settle(
            kills
                .into_iter()
                .filter(|(_, verdict)| verdict.case.is_some_and(|it| useful.contains(&it))),
        );

        // What is reached for the first time is judged in full, whatever the time.
        let uncovered =
            study.keys().filter(|&key| study.verdict(key).status == Status::Uncovered).collect();
        let verdicts = Trials::new(study)?.run(uncovered, |key| study.reaching(key), &Quiet)?;
        study.settle(verdicts);
        useful.iter().try_for_each(|&case| self.learn(study, hints, case))?;
        self.kept.extend(useful);
        Ok(!aims.is_empty())
    }

    /// Tries the survivors that were aimed at on the cases from `first` on, starting with their `own`.
    fn kills(
        &self,
        study: &Study,
        own: &HashMap<Key, Vec<usize>>,
        first: usize,
        deadline: Instant,
    ) -> Result<Vec<(Key, Verdict)>> {
        let keys = study
            .keys()
            .filter(|key| own.contains_key(key) && study.verdict(*key).status == Status::Survived);
        let cases = |key: Key| {
            let mut cases = study.reaching(key);
            cases.retain(|&case| case >= first);
            let is_foreign =
                |case: usize| *study.pool.cases[case].function != *study.mutant(key).function;
            cases.sort_by_cached_key(|&case| {
                let lot = xxh3_64(format!("{key:?} {case}").as_bytes());
                (!own[&key].contains(&case), is_foreign(case), lot)
            });
            let mut bytes = 0;
            cases.retain(|case| {
                let size = study.pool.cases[*case].bytes;
                let is_taken = own[&key].contains(case) || bytes + size <= 2 * ROUND_BYTES;
                bytes += if is_taken { size } else { 0 };
                is_taken
            });
            cases.truncate(TRIES);
            cases
        };
        let mut trials = Trials::new(study)?;
        trials.deadline = Some(deadline);
        trials.run(keys.collect(), cases, &Quiet)
    }

    /// Adds the smallest cases that run a line or a branch that none has run.
    fn add_explorers(&self, study: &Study, first: usize, useful: &mut BTreeSet<usize>) {
        let cases = &study.pool.cases;
        let mut reached: HashSet<&Point> =
            useful.iter().flat_map(|&case| &cases[case].points).collect();
        let mut others = Vec::from_iter(first..cases.len());
        others.sort_by_key(|&case| cases[case].bytes);
        for case in others {
            if cases[case]
                .points
                .iter()
                .any(|point| !self.points.contains(point) && !reached.contains(point))
            {
                reached.extend(&cases[case].points);
                useful.insert(case);
            }
        }
    }
}
