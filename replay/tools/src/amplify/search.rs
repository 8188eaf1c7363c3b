//! One round of the search: aim at some mutants, derive inputs, and keep those that tell something new.

use super::hints::Hints;
use super::input::{Input, Position};
use super::random::Random;
use super::vary::Variation;
use super::{Budget, original};
use crate::mutate::case_file::FilePoint;
use crate::mutate::runner::MutantRunner;
use crate::mutate::{MutantKey, MutantResult, MutantStatus, Mutation};
use anyhow::Result;
use asis_observation::Packed;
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
const MOST_ROUNDS: usize = 40;
/// Larger observations are slow to try and hard to read.
const SEED_BYTES: usize = 150_000;

pub struct Search {
    random: Random,
    /// Digests of every input that is in the suite or has been tried.
    tried: HashSet<u64>,
    points: HashSet<FilePoint>,
    rounds: HashMap<MutantKey, usize>,
    /// The cases that inputs can be derived from.
    seeds: BTreeMap<usize, Input>,
    /// Those of the seeds that this round has drawn.
    positions: HashMap<usize, Vec<Position>>,
    pub attempts: usize,
    /// The derived cases that are kept.
    pub kept: BTreeSet<usize>,
}

struct Quiet;

impl asis_worker::Progress for Quiet {
    fn start(&self, _: &'static str, _: usize) {}
    fn advance(&self) {}
}

impl Search {
    pub fn new(mutation: &Mutation, hints: &mut Hints, seed: u64) -> Result<Self> {
        let (tried, points, rounds, seeds, positions, kept) = Default::default();
        let mut search = Self {
            random: Random::new(seed),
            tried,
            points,
            rounds,
            seeds,
            positions,
            attempts: 0,
            kept,
        };
        (0..mutation.case_file.cases.len())
            .try_for_each(|case| search.learn(mutation, hints, case))?;
        Ok(search)
    }

    fn learn(&mut self, mutation: &Mutation, hints: &mut Hints, index: usize) -> Result<()> {
        let case = &mutation.case_file.cases[index];
        self.points.extend(&case.points);
        if !case.is_request && case.bytes <= SEED_BYTES && !case.points.is_empty() {
            let entry = mutation.case_file.observation(index)?;
            // What is derived from its values would be as private as they are. A story has no one input.
            if entry.is_sealed() || entry.is_story() {
                return Ok(());
            }
            let input = Input::of(&entry);
            self.tried.insert(xxh3_64(input.pack().bytes()));
            hints.learn(&input);
            self.seeds.extend(
                (!entry.outcome.is_fatal() && !entry.shows_own_secret()).then_some((index, input)),
            );
        }
        Ok(())
    }

    /// The seeds that reach a mutant, or else those that enter its function.
    fn seeds_for(&self, mutation: &Mutation, key: MutantKey) -> Vec<usize> {
        let mut cases = mutation.reaching(key);
        if let Some(unit) = mutation.mutant(key).unit.as_ref().filter(|_| cases.is_empty()) {
            let (first, last) = mutation.targets[key.0].source.lines(&unit.span);
            cases = mutation.case_file.reaching(key.0, &(first..=last));
        } else if cases.is_empty() {
            cases = Vec::from_iter((0..mutation.case_file.cases.len()).filter(|&it| {
                *mutation.case_file.cases[it].function == *mutation.mutant(key).function
            }));
        }
        cases.retain(|case| self.seeds.contains_key(case));
        cases
    }

    /// Those that have had the fewest rounds. Of an unreached statement, one mutant stands for all.
    fn aims(&self, mutation: &Mutation, explores: bool) -> Vec<(MutantKey, Vec<usize>)> {
        let mut statements = HashSet::new();
        let is_open = |key: &MutantKey| match mutation.result(*key).status {
            _ if mutation.options.equivalent.contains_key(&mutation.mutant(*key).id) => false,
            MutantStatus::Uncovered => {
                explores
                    && mutation.case_file.enters(key.0)
                    && statements.insert((key.0, mutation.mutant(*key).reach.clone()))
            }
            status => status == MutantStatus::Survived,
        };
        let rounds = |key: &MutantKey| self.rounds.get(key).copied().unwrap_or(0);
        let mut keys =
            Vec::from_iter(mutation.keys().filter(is_open).filter(|key| rounds(key) < MOST_ROUNDS));
        keys.sort_by_key(|key| {
            (rounds(key) + 1)
                * if mutation.result(*key).status == MutantStatus::Uncovered { 2 } else { 1 }
        });
        let aims = keys.into_iter().map(|key| (key, self.seeds_for(mutation, key)));
        aims.filter(|(_, seeds)| !seeds.is_empty()).take(AIMS).collect()
    }

    fn derive(
        &mut self,
        mutation: &Mutation,
        hints: &Hints,
        key: MutantKey,
        seeds: &[usize],
        most: usize,
    ) -> Vec<Packed> {
        let (mutant, cases) = (mutation.mutant(key), &mutation.case_file.cases);
        let nearby = hints.nearby(&mutation.targets[key.0], &mutant.span);
        let weight = |&case: &usize| {
            (if *cases[case].function == *mutant.function { 1 << 28 } else { 1 << 26 })
                / cases[case].cost()
        };
        let mut inputs: Vec<Packed> = Vec::new();
        for _ in 0..4 * most {
            let bytes: usize = inputs.iter().map(|it| it.bytes().len()).sum();
            let has_room = inputs.len() < most && bytes < ROUND_BYTES;
            let Some(seed) = self.random.weighted(seeds, weight).filter(|_| has_room) else {
                break;
            };
            let (mut input, changes) =
                (self.seeds[seed].clone(), [1, 1, 2, 2, 3, 4][self.random.below(6)]);
            let parameters =
                hints.parameters.get(&cases[*seed].function).map_or(&[][..], Vec::as_slice);
            let mut variation =
                Variation { random: &mut self.random, hints, nearby: &nearby, parameters };
            let positions = self.positions.entry(*seed).or_insert_with(|| input.positions());
            variation.apply(&mut input, positions, changes);
            inputs.extend(Some(input.pack()).filter(|it| self.tried.insert(xxh3_64(it.bytes()))));
        }
        inputs
    }

    /// Returns whether there was anything left to aim at.
    pub fn round(
        &mut self,
        mutation: &mut Mutation,
        hints: &mut Hints,
        budget: &Budget,
        deadline: Instant,
    ) -> Result<bool> {
        // New code brings new survivors, so the end of the budget is left for those.
        let explores = 2 * self.attempts < budget.attempts
            && deadline.saturating_duration_since(Instant::now()) > budget.time / 3;
        let (aims, mut inputs) = (self.aims(mutation, explores), Vec::new());
        let mut owners = Vec::new();
        for (key, seeds) in &aims {
            *self.rounds.entry(*key).or_default() += 1;
            let most = INPUTS.min(budget.attempts - self.attempts - inputs.len());
            inputs.extend(self.derive(mutation, hints, *key, seeds, most));
            owners.resize(inputs.len(), *key);
        }
        self.positions.clear();
        self.attempts += inputs.len();
        let first = mutation.case_file.cases.len();
        let mut own: HashMap<MutantKey, Vec<usize>> =
            aims.iter().map(|aim| (aim.0, Vec::new())).collect();
        for (owner, outcome) in owners.iter().zip(original::outcomes(mutation, &inputs, deadline)?)
        {
            if let Some((entry, coverage)) = outcome {
                own.entry(*owner).or_default().push(mutation.case_file.add(&entry, &coverage)?);
            }
        }

        let kills = self.kills(mutation, &own, first, deadline)?;
        let mut useful: BTreeSet<usize> =
            kills.iter().filter_map(|(_, result)| result.case).collect();
        if explores {
            self.add_explorers(mutation, first, &mut useful);
        }
        let entries = useful
            .iter()
            .map(|&case| mutation.case_file.observation(case))
            .collect::<Result<_>>()?;
        let mut holds = original::hold(mutation, entries)?.into_iter();
        useful.retain(|_| holds.next() == Some(true));
        mutation.case_file.retire(|case| case >= first && !useful.contains(&case));
        mutation.settle(
            kills
                .into_iter()
                .filter(|(_, result)| result.case.is_some_and(|it| useful.contains(&it))),
        );

        // What is reached for the first time is judged in full, whatever the time.
        let uncovered = mutation
            .keys()
            .filter(|&key| mutation.result(key).status == MutantStatus::Uncovered)
            .collect();
        let results =
            MutantRunner::new(mutation).run(uncovered, |key| mutation.reaching(key), &Quiet)?;
        mutation.settle(results);
        useful.iter().try_for_each(|&case| self.learn(mutation, hints, case))?;
        self.kept.extend(useful);
        Ok(!aims.is_empty())
    }

    /// Tries the survivors that were aimed at on the cases from `first` on, starting with their `own`.
    fn kills(
        &self,
        mutation: &Mutation,
        own: &HashMap<MutantKey, Vec<usize>>,
        first: usize,
        deadline: Instant,
    ) -> Result<Vec<(MutantKey, MutantResult)>> {
        let keys = mutation.keys().filter(|key| {
            own.contains_key(key) && mutation.result(*key).status == MutantStatus::Survived
        });
        let cases = |key: MutantKey| {
            let mut cases = mutation.reaching(key);
            cases.retain(|&case| case >= first);
            let is_foreign = |case: usize| {
                *mutation.case_file.cases[case].function != *mutation.mutant(key).function
            };
            cases.sort_by_cached_key(|&case| {
                let lot = xxh3_64(format!("{key:?} {case}").as_bytes());
                (!own[&key].contains(&case), is_foreign(case), lot)
            });
            let mut bytes = 0;
            cases.retain(|case| {
                let size = mutation.case_file.cases[*case].bytes;
                let is_taken = own[&key].contains(case) || bytes + size <= 2 * ROUND_BYTES;
                bytes += if is_taken { size } else { 0 };
                is_taken
            });
            cases.truncate(TRIES);
            cases
        };
        let mut runner = MutantRunner::new(mutation);
        runner.deadline = Some(deadline);
        runner.run(keys.collect(), cases, &Quiet)
    }

    /// Adds the smallest cases that run a line or a branch that none has run.
    fn add_explorers(&self, mutation: &Mutation, first: usize, useful: &mut BTreeSet<usize>) {
        let cases = &mutation.case_file.cases;
        let mut reached: HashSet<&FilePoint> =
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
