//! PHPUnit runs every call in one process, where state that one leaves can mislead another. So the
//! calls run once more, in one fork, after those that leave state behind.

use super::cache::{Cache, Record};
use super::cases::{self, BatchSource};
use anyhow::Result;
use asis_tracer::parallel;
use asis_worker::{Batch, BatchResult, Failure, Progress, Project, Runner};
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

/// The batches of a check, each at the same position in all three.
pub struct All<'a> {
    pub cases: &'a mut Vec<BatchSource>,
    pub batches: &'a mut Vec<Batch>,
    pub runs: &'a mut Vec<BatchResult>,
}

impl All<'_> {
    /// Enters the failures in the runs. State that is new may mislead any call. Other state can
    /// mislead only the calls that were in question anyway.
    pub fn disturb(
        self,
        project: &Project,
        runner: &Runner,
        cache: &mut Cache,
        fixtures: &[String],
        is_wanted: impl Fn(&Record) -> bool + Sync,
        progress: &dyn Progress,
    ) -> Result<()> {
        let Self { cases, batches, runs } = self;
        let holding = |batches: &[Batch], runs: &[BatchResult]| {
            Vec::from_iter(
                (0..runs.len()).filter(|&it| !batches[it].is_request && !runs[it].fails()),
            )
        };
        let (replayed, own) = (holding(batches, runs), runs.len());
        let is_new = |&it: &usize| {
            runs[it].leaves.is_some() && runs[it].leaves != cases[it].record(cache).leaves
        };
        let has_new_state = replayed.iter().any(is_new);
        if replayed.is_empty() {
            return Ok(());
        }

        let known = BTreeSet::from_iter(cases.iter().map(BatchSource::place));
        let may_take_part = |it: &Record| it.request.is_none() && it.is_settled && is_wanted(it);
        let cheapest =
            cheapest_to_leave(cache.records.values().flatten().filter(|it| may_take_part(it)));
        let takes_part = |it: &Record| {
            let is_cheapest = |state| cheapest.get(&state) == Some(&it.function);
            may_take_part(it) && (has_new_state || it.leaves.is_some_and(is_cheapest))
        };
        let (more, their_batches) = cases::read(project, cache, fixtures, takes_part)?;
        for (case, batch) in
            more.into_iter().zip(their_batches).filter(|it| !known.contains(&it.0.place()))
        {
            let verdicts = batch.observations.iter().map(|_| Default::default()).collect();
            runs.push(BatchResult {
                verdicts,
                leaves: case.record(cache).leaves,
                ..BatchResult::default()
            });
            cases.push(case);
            batches.push(batch);
        }

        let all = holding(batches, runs);
        let (leaving, others): (Vec<usize>, Vec<usize>) =
            all.iter().partition(|it| runs[**it].leaves.is_some());
        let fails =
            !leaving.is_empty() && after(runner, &leaving, &others, batches, runs, progress)?;
        for index in all {
            let record = cases[index].record(cache);
            // After a failure all of them are due again, and their state is new again.
            (record.leaves, record.is_settled) =
                (runs[index].leaves.filter(|_| !fails), record.is_settled && !fails);
        }
        // Those that were only brought in are reported only if they fail.
        if !fails {
            cases.truncate(own);
            batches.truncate(own);
            runs.truncate(own);
        }
        Ok(())
    }
}

/// For each state that is left, the function whose calls leave it with the least code.
fn cheapest_to_leave<'r>(records: impl Iterator<Item = &'r Record>) -> HashMap<u32, String> {
    let mut leaving = Vec::from_iter(records.filter_map(|it| Some((it.leaves?, it))));
    leaving.sort_by_key(|(_, it)| Reverse(it.reach.len()));
    leaving.into_iter().map(|(state, it)| (state, it.function.clone())).collect()
}

/// Runs the `others` after the batches that leave state, a share on each core. Those run forwards
/// in one fork and backwards in the next. Returns whether any call failed.
fn after(
    runner: &Runner,
    leaving: &[usize],
    others: &[usize],
    batches: &[Batch],
    runs: &mut [BatchResult],
    progress: &dyn Progress,
) -> Result<bool> {
    let forks = parallel::cores().min(others.len()).max(2);
    let order = |fork: usize| {
        let mut order = leaving.to_vec();
        if fork % 2 == 1 {
            order.reverse();
        }
        order.extend(others.iter().skip(fork).step_by(forks));
        order
    };
    let orders = Vec::from_iter((0..forks).map(order));
    let joined = |order: &Vec<usize>| Batch {
        observations: order.iter().flat_map(|index| batches[*index].observations.clone()).collect(),
        ..Batch::default()
    };
    progress.start("Replaying in one process", forks);
    let together = runner.run(&Vec::from_iter(orders.iter().map(joined)), progress)?.batches;
    let fails = together.iter().any(BatchResult::fails);
    for (order, ran) in orders.iter().zip(together) {
        let mut verdicts = ran.verdicts.into_iter();
        for index in order {
            for (alone, after) in runs[*index].verdicts.iter_mut().zip(&mut verdicts) {
                let failure = after.failure.map(|failure| Failure {
                    differences: failure.differences,
                    ..Failure::of_order(&failure.message)
                });
                alone.failure = alone.failure.take().or(failure);
            }
        }
    }
    Ok(fails)
}
