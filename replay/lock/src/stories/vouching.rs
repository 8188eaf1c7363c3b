//! Finds the recorded calls that are known to lie within stories, and so need not be carved out of them.

use crate::corpus::Corpus;
use crate::select::Candidate;
use crate::stories::Run;
use asis_observation::{Field, Observation, Standing};
use asis_tracer::model::LoadCause;
use std::collections::HashSet;

/// Whether all that was recorded are these runs, each told to its end.
pub fn are_all(runs: &[Run], corpus: &Corpus) -> bool {
    let told = |script: &[u8]| {
        runs.iter().filter(|it| it.script.as_bytes() == script && it.is_whole).count()
    };
    let mut entries = corpus
        .sources
        .iter()
        .filter(|it| matches!(it.cause, LoadCause::CliEntry | LoadCause::WebEntry));
    let mut scripts = corpus.drivers.iter().chain(&corpus.scripts);
    entries.all(|it| told(&it.file) > 0)
        && scripts.all(|(name, it)| it.counts.calls == told(name.as_bytes()) as u64)
}

/// What [`asis_observation::Observation::step_prints`] gives of a story.
type Prints = HashSet<(Vec<u64>, u64)>;

/// Has a recorded call name a story: one that makes this very call, or else one that runs all of its lines.
pub fn link(recorded: &mut Candidate, stories: &[(&Candidate, Prints)]) {
    let print = recorded.packed.unpack().step_prints().remove(0);
    let runs_it = || stories.iter().filter(|it| it.0.reaches(&recorded.own_points));
    if let Some((story, _)) =
        runs_it().find(|it| it.1.contains(&print)).or_else(|| runs_it().next())
    {
        recorded.standing = Standing::Within(story.first_id.clone());
    }
}

/// Whether a recorded call is the same as one that a story tells alone, and shows a caller no less and no more.
/// It then takes that one's place, since the recording knows its hidden inputs.
pub fn is_twin(recorded: &Candidate, told: &Candidate) -> bool {
    let [recorded, told] = [recorded, told].map(|it| it.packed.unpack());
    let has_no_state = |it: &Observation| it.given.state.is_empty() || it.ambient_state().is_some();
    let shown = [
        Field::Class,
        Field::Named,
        Field::State,
        Field::Tape,
        Field::Thrown,
        Field::Printed,
        Field::Warnings,
    ];
    recorded.step_prints() == told.step_prints()
        && recorded.has_only(&shown)
        && has_no_state(&recorded)
        && recorded
            .exchanges()
            .filter(|it| it.is_required())
            .eq(told.exchanges().filter(|it| it.is_required()))
}
