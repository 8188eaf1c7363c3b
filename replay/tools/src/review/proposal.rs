//! Makes, for an observation that no longer holds, the one that today's code would lock instead.

use super::Remedy;
use anyhow::Result;
use asis_lock::protect::{Protector, Provenance};
use asis_observation::{Observation, TapeItem};
use asis_suite::Boot;
use asis_worker::{Batch, FailureKind, Progress, Project, Runner, Verdict};

/// For each changed observation, its successor, which has been replayed and holds; or else what to do.
pub fn make(
    project: &Project,
    boot: &Boot,
    changes: &[(&Observation, FailureKind)],
    progress: &dyn Progress,
) -> Result<Vec<Result<Observation, Remedy>>> {
    let mut runner = Runner { adopts: true, ..Runner::new(project, boot) };
    let start = |(observation, kind): &(&Observation, FailureKind)| match kind {
        FailureKind::Changed | FailureKind::DroppedEffect if !observation.shows_own_secret() => {
            Ok(observation.flattened())
        }
        _ => Err(remedy(*kind)),
    };
    let mut proposals: Vec<Result<Observation, Remedy>> = changes.iter().map(start).collect();

    let cut =
        proposals.iter_mut().zip(changes).filter(|(_, it)| it.1 == FailureKind::DroppedEffect);
    cut_tapes(&runner, cut.filter_map(|(it, _)| it.as_mut().ok()).collect(), progress)?;
    let mut verdicts = alone(&runner, proposals.iter().flatten(), progress)?.into_iter();
    for (proposal, (locked, kind)) in proposals.iter_mut().zip(changes) {
        let Ok(flat) = proposal.clone() else { continue };
        *proposal = match verdicts.next().unwrap_or_default() {
            // A fixture holds only the state that the code used to read, and today's may miss the rest.
            Verdict { failure: Some(failure), .. } if failure.stumbles => Err(Remedy::RecordAgain),
            Verdict { outcome: Some(outcome), .. } => Ok(flat.accepted(outcome)),
            Verdict { failure: Some(failure), .. } => Err(remedy(failure.kind)),
            _ if *kind == FailureKind::DroppedEffect => {
                Ok(Observation { tape: flat.tape, ..(*locked).clone() })
            }
            // It fails only after the function's other observations.
            _ => Err(Remedy::Repair),
        };
    }

    protect(&runner, project, &mut proposals, changes, progress)?;
    runner.adopts = false;
    let verdicts = runner.judge(&Vec::from_iter(proposals.iter().flatten()), progress)?;
    for (proposal, verdict) in proposals.iter_mut().filter(|it| it.is_ok()).zip(verdicts) {
        if verdict.failure.is_some() {
            *proposal = Err(Remedy::Repair);
        }
    }
    Ok(proposals)
}

/// Today's outcome may hold a secret that the code brings along.
fn protect(
    runner: &Runner,
    project: &Project,
    proposals: &mut [Result<Observation, Remedy>],
    changes: &[(&Observation, FailureKind)],
    progress: &dyn Progress,
) -> Result<()> {
    let both = proposals.iter().zip(changes);
    let observations = both.filter_map(|(today, (stored, _))| {
        Some((today.clone().ok()?, Provenance::Revision(stored)))
    });
    let observations = Vec::from_iter(observations);
    if !observations.is_empty() {
        let detector = project.privacy.detector();
        let protected =
            Protector::new(&detector, project, runner.boot)?.protect(observations, progress)?;
        for (proposal, protected) in proposals.iter_mut().filter(|it| it.is_ok()).zip(protected) {
            *proposal = protected.map_err(|_| Remedy::RecordAgain);
        }
    }
    Ok(())
}

fn remedy(kind: FailureKind) -> Remedy {
    match kind {
        FailureKind::Missing => Remedy::Prune,
        FailureKind::Order | FailureKind::Crash | FailureKind::Timeout | FailureKind::Load => {
            Remedy::Repair
        }
        _ => Remedy::RecordAgain,
    }
}

/// Each in a fork of its own, so that no outcome owes anything to another call.
fn alone<'a>(
    runner: &Runner,
    observations: impl Iterator<Item = &'a Observation>,
    progress: &dyn Progress,
) -> Result<Vec<Verdict>> {
    let batches: Vec<Batch> =
        observations.flat_map(|observation| Batch::all(&[observation])).collect();
    progress.start("Finding today's outcomes", batches.len());
    Ok(runner.run(&batches, progress)?.batches.into_iter().flat_map(|it| it.verdicts).collect())
}

/// Code that leaves out the last effects of a tape needs no new recording. This halves its way to
/// the first one that is left out, and ends the tape there.
fn cut_tapes(
    runner: &Runner,
    observations: Vec<&mut Observation>,
    progress: &dyn Progress,
) -> Result<()> {
    let is_effect = |it: &TapeItem| it.exchange().is_some_and(|it| it.is_required());
    let until = |observation: &Observation, end: usize| Observation {
        tape: observation.tape[..end].into(),
        ..observation.clone()
    };
    let search = |observation: &&mut Observation| {
        Vec::from_iter((0..observation.tape.len()).filter(|at| is_effect(&observation.tape[*at])))
    };
    let mut ends: Vec<Vec<usize>> = observations.iter().map(search).collect();
    while ends.iter().any(|it| it.len() > 1) {
        let open: Vec<usize> = (0..ends.len()).filter(|it| ends[*it].len() > 1).collect();
        let trial = |it: &usize| until(observations[*it], ends[*it][ends[*it].len() / 2]);
        let trials: Vec<Observation> = open.iter().map(trial).collect();
        for (index, verdict) in open.into_iter().zip(alone(runner, trials.iter(), progress)?) {
            let middle = ends[index].len() / 2;
            let later = ends[index].split_off(middle);
            match verdict {
                _ if verdict.is(FailureKind::DroppedEffect) => {}
                _ if verdict.is(FailureKind::OutsideCall) => {
                    ends[index] = later[1.min(later.len() - 1)..].into()
                }
                _ => ends[index] = later[..1].into(),
            }
        }
    }
    for (observation, ends) in observations.into_iter().zip(ends) {
        if let Some(end) = ends.first() {
            *observation = until(observation, *end);
        }
    }
    Ok(())
}
