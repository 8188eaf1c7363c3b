//! PHPUnit runs every call in one process, where a cache that one fills can mislead another. So
//! the calls that leave state behind are run once more, in one fork.

use crate::Progress;
use crate::rerun::{Batch, Failure, Ran, Runner};
use anyhow::Result;

/// In a suite up to this size, every call is also run after those that leave state behind.
pub const SMALL_SUITE: usize = 500;

/// Enters the failures in `runs`. If there is any, it returns all the batches that took part.
pub fn run(
    runner: &Runner,
    batches: &[Batch],
    runs: &mut [Ran],
    observations: usize,
    progress: &dyn Progress,
) -> Result<Vec<usize>> {
    let takes_part = |index: &usize| {
        let ran = &runs[*index];
        !batches[*index].is_request && !ran.fails() && (ran.leaves || observations <= SMALL_SUITE)
    };
    let mut order: Vec<usize> = (0..batches.len()).filter(takes_part).collect();
    order.sort_by_key(|index| !runs[*index].leaves);
    let entries = order.iter().flat_map(|index| batches[*index].entries.clone()).collect();
    progress.start("Replaying in one process", 0);
    let together = runner.run(&[Batch { is_request: false, entries }], progress)?.batches.remove(0);
    let fails = together.fails();
    let mut verdicts = together.verdicts.into_iter();
    for index in &order {
        for (alone, after) in runs[*index].verdicts.iter_mut().zip(&mut verdicts) {
            alone.failure = after.failure.map(|failure| Failure {
                differences: failure.differences,
                ..Failure::of_order(&failure.message)
            });
        }
    }
    Ok(if fails { order } else { Vec::new() })
}
