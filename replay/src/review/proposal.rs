//! Makes, for an observation that no longer holds, the one that today's code would lock instead.

use super::Remedy;
use crate::Progress;
use crate::fixture::Entry;
use crate::privacy::{Gate, Source};
use crate::rerun::{Batch, Kind, Runner, Setting, Verdict};
use crate::verify::boot::Plan;
use anyhow::Result;
use serde_json::Value;

/// For each changed entry, its successor, which has been replayed and holds; or else what to do.
pub fn make(
    setting: &Setting,
    plan: &Plan,
    changes: &[(&Entry, Kind)],
    progress: &dyn Progress,
) -> Result<Vec<Result<Entry, Remedy>>> {
    let mut runner = Runner { adopts: true, ..Runner::new(setting, plan)? };
    let start = |(entry, kind): &(&Entry, Kind)| match kind {
        Kind::Changed | Kind::DroppedEffect if !entry.shows_own_secret() => Ok(entry.flattened()),
        _ => Err(remedy(*kind)),
    };
    let mut proposals: Vec<Result<Entry, Remedy>> = changes.iter().map(start).collect();

    let cut = proposals.iter_mut().zip(changes).filter(|(_, it)| it.1 == Kind::DroppedEffect);
    cut_tapes(&runner, cut.filter_map(|(it, _)| it.as_mut().ok()).collect(), progress)?;
    let mut verdicts = alone(&runner, proposals.iter().flatten(), progress)?.into_iter();
    for (proposal, (locked, kind)) in proposals.iter_mut().zip(changes) {
        let Ok(flat) = proposal.clone() else { continue };
        *proposal = match verdicts.next().unwrap_or_default() {
            Verdict { outcome: Some(outcome), .. } => Some(flat.accepted(outcome))
                .filter(|today| !lacks_state(locked, today))
                .ok_or(Remedy::RecordAgain),
            Verdict { failure: Some(failure), .. } => Err(remedy(failure.kind)),
            _ if *kind == Kind::DroppedEffect => Ok(locked.edited(|fields| {
                fields.insert("tape".into(), flat.tape().into());
            })),
            // It fails only after the function's other observations.
            _ => Err(Remedy::Repair),
        };
    }

    protect(&runner, setting, &mut proposals, changes, progress)?;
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
    setting: &Setting,
    proposals: &mut [Result<Entry, Remedy>],
    changes: &[(&Entry, Kind)],
    progress: &dyn Progress,
) -> Result<()> {
    let both = proposals.iter().zip(changes);
    let entries = both
        .filter_map(|(today, (stored, _))| Some((today.clone().ok()?, Source::Revision(stored))));
    let entries = Vec::from_iter(entries);
    if !entries.is_empty() {
        let detector = setting.privacy.detector();
        let protected =
            Gate::new(&detector, &runner.lab, runner.plan)?.protect(entries, progress)?;
        for (proposal, protected) in proposals.iter_mut().filter(|it| it.is_ok()).zip(protected) {
            *proposal = protected.map_err(|_| Remedy::RecordAgain);
        }
    }
    Ok(())
}

fn remedy(kind: Kind) -> Remedy {
    match kind {
        Kind::Missing => Remedy::Prune,
        Kind::Order | Kind::Crash | Kind::Timeout | Kind::Load => Remedy::Repair,
        _ => Remedy::RecordAgain,
    }
}

/// Each in a fork of its own, so that no outcome owes anything to another call.
fn alone<'a>(
    runner: &Runner,
    entries: impl Iterator<Item = &'a Entry>,
    progress: &dyn Progress,
) -> Result<Vec<Verdict>> {
    let batches: Vec<Batch> = entries.flat_map(|entry| Batch::all(&[entry])).collect();
    progress.start("Finding today's outcomes", batches.len());
    Ok(runner.run(&batches, progress)?.batches.into_iter().flat_map(|it| it.verdicts).collect())
}

/// Code that leaves out the last effects of a tape needs no new recording. This halves its way to
/// the first one that is left out, and ends the tape there.
fn cut_tapes(runner: &Runner, entries: Vec<&mut Entry>, progress: &dyn Progress) -> Result<()> {
    let is_effect = |it: &Value| ["effect", "double"].iter().any(|kind| it.get(kind).is_some());
    let until = |entry: &Entry, end: usize| {
        entry.edited(|fields| _ = fields.insert("tape".into(), entry.tape()[..end].into()))
    };
    let search = |entry: &&mut Entry| {
        Vec::from_iter((0..entry.tape().len()).filter(|at| is_effect(&entry.tape()[*at])))
    };
    let mut ends: Vec<Vec<usize>> = entries.iter().map(search).collect();
    while ends.iter().any(|it| it.len() > 1) {
        let open: Vec<usize> = (0..ends.len()).filter(|it| ends[*it].len() > 1).collect();
        let trial = |it: &usize| until(entries[*it], ends[*it][ends[*it].len() / 2]);
        let trials: Vec<Entry> = open.iter().map(trial).collect();
        for (index, verdict) in open.into_iter().zip(alone(runner, trials.iter(), progress)?) {
            let middle = ends[index].len() / 2;
            let later = ends[index].split_off(middle);
            match verdict {
                _ if verdict.is(Kind::DroppedEffect) => {}
                _ if verdict.is(Kind::OutsideCall) => {
                    ends[index] = later[1.min(later.len() - 1)..].into()
                }
                _ => ends[index] = later[..1].into(),
            }
        }
    }
    for (entry, ends) in entries.into_iter().zip(ends) {
        if let Some(end) = ends.first() {
            *entry = until(entry, *end);
        }
    }
    Ok(())
}

/// A fixture holds only the state that the code used to read. If today's code misses the rest, its
/// outcome says more about the fixture than about the code.
fn lacks_state(locked: &Entry, today: &Entry) -> bool {
    let complaints = |entry: &Entry| {
        let said = ["warnings", "thrown"].iter().filter_map(|field| entry.get(field));
        let said: String = said.map(Value::to_string).collect();
        let of_globals = ["Undefined global", "Undefined constant"];
        let of_keys = ["Undefined array key", "Undefined property", "on null", "of type null"];
        let has_state = ["globals", "statics"].iter().any(|it| locked.roots("state", it).is_some());
        let signs = of_globals.iter().chain(of_keys.iter().filter(|_| has_state));
        signs.map(|sign| said.matches(sign).count()).sum::<usize>()
    };
    complaints(today) > complaints(locked)
}
