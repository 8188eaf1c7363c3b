//! Decides which of a run's calls are kept, and which of them make one story.

use super::run::{Part, Run};
use crate::points::PointMap;
use crate::select::is_empty;
use asis_observation::{Observation, Text};
use std::collections::{BTreeMap, HashMap, HashSet};

/// A part with more steps is also told in short stories, and is cut if it takes over a quarter of the budget.
const SHORT_STEPS: usize = 10;
const WINDOW_STEPS: usize = 16;
/// A story of calls that have nothing to do with each other ends at this many steps or bytes.
pub const BUNDLE_STEPS: usize = 100;
const BUNDLE_BYTES: usize = 64_000;
/// So many of a function's stories that end alike are tests of their own.
const ALIKE: usize = 2;

/// Steps that may hold by themselves.
pub struct Piece {
    pub run: usize,
    pub part: Part,
    pub story: Observation,
    /// About what it adds to the fixtures, which are indented.
    pub bytes: usize,
    /// It only repeats a little of a longer one, to be read.
    pub is_excerpt: bool,
}

impl Piece {
    fn new(runs: &[Run], run: usize, part: Part, is_excerpt: bool) -> Self {
        let story = runs[run].story(&part);
        Self { run, bytes: size(&story), part, story, is_excerpt }
    }

    pub fn may_join(&self, other: &Self) -> bool {
        let is_modest = |it: &Self| it.story.outcome == Default::default();
        self.run == other.run
            && self.story.given.state == other.story.given.state
            && is_modest(self)
            && is_modest(other)
            && self.part.iter().all(|step| other.part.binary_search(step).is_err())
    }
}

pub fn size(story: &Observation) -> usize {
    story.to_json().len() * 3 / 2
}

/// The distinct pieces of all runs that fit the budget: first those that reach new code, then those that take a
/// new way through it, and then the others of each way in turn.
pub fn within(
    budget: usize,
    runs: &[Run],
    parts: Vec<(usize, Part)>,
    map: &PointMap,
) -> Vec<Piece> {
    let (mut ids, mut pieces) = (HashSet::new(), Vec::new());
    for (run, part) in parts {
        let whole = Piece::new(runs, run, part, false);
        if whole.bytes > budget / 4 && whole.part.len() > SHORT_STEPS {
            let windows =
                whole.part.chunks(WINDOW_STEPS).map(|it| runs[run].set_up(&whole.part, it));
            pieces.extend(windows.map(|it| Piece::new(runs, run, it, false)));
        } else if ids.insert(whole.story.id.clone()) {
            pieces.push(whole);
        }
    }
    let (mut points, mut turns) = (HashSet::new(), HashMap::<_, usize>::new());
    let mut ranked = Vec::from_iter(pieces.into_iter().map(|piece| {
        let steps = || piece.part.iter().map(|&it| &runs[piece.run].steps[it]);
        let known = points.len();
        points.extend(steps().flat_map(|it| map.points(&it.coverage, "")).map(|it| it.key));
        let ways = Vec::from_iter(steps().map(|it| it.way.as_str()));
        let turn = *turns.entry(ways).and_modify(|it| *it += 1).or_default();
        ((points.len() == known, turn), piece)
    }));
    ranked.sort_by_key(|(rank, _)| *rank);
    let mut left = budget;
    let fits = |piece: &Piece| left.checked_sub(piece.bytes).map(|it| left = it).is_some();
    ranked.into_iter().map(|it| it.1).filter(fits).collect()
}

/// For each way that a call on an object takes in a long or unheld part, the shortest story that leads to it.
pub fn excerpts(runs: &[Run], parts: &[(usize, &Part, bool)], most: usize) -> Vec<Piece> {
    let (mut ways, mut counts, mut found) =
        (HashSet::new(), HashMap::<_, usize>::new(), Vec::new());
    for &(index, part, _) in parts.iter().filter(|(_, it, holds)| !holds || it.len() > SHORT_STEPS)
    {
        let run = &runs[index];
        for (end, &position) in part.iter().enumerate() {
            let told = &run.steps[position];
            let count = counts.entry(&told.step.callee).or_default();
            if *count >= most
                || told.step.is_discarded
                || ways.contains(&(&told.step.callee, &told.way))
            {
                continue;
            }
            let short = run
                .history(&part[..=end], SHORT_STEPS)
                .unwrap_or_else(|| run.set_up(part, &[position]));
            let is_plain = |&it: &usize| run.steps[it].tape.is_empty();
            if (2..=SHORT_STEPS).contains(&short.len())
                && short.len() < part.len()
                && short.iter().all(is_plain)
                && run.may_share_process(&short)
                && *run.subject(&short) == told.step.callee
            {
                *count += 1;
                ways.insert((&told.step.callee, &told.way));
                found.push(Piece::new(runs, index, short, true));
            }
        }
    }
    found
}

/// Whether its last step shows more than nothing, zero or emptiness.
fn is_telling(story: &Observation) -> bool {
    let outcome = &story.steps.last().expect("a story has a step").outcome;
    outcome.thrown().is_some() || !outcome.printed.is_empty() || !is_empty(outcome.output())
}

/// Of each function, `most` pieces are tests of their own. The others are bundled, in lists of those that make one story.
pub fn bundles(pieces: Vec<Piece>, most: usize) -> Vec<Vec<Piece>> {
    let mut by_function: BTreeMap<String, Vec<Piece>> = BTreeMap::new();
    pieces
        .into_iter()
        .for_each(|it| by_function.entry(it.story.function().into()).or_default().push(it));
    let mut bundles = Vec::new();
    for mut pieces in by_function.into_values() {
        pieces.sort_by_key(|it| (it.part.len() > SHORT_STEPS, !is_telling(&it.story)));
        let (mut endings, mut rest) = (HashMap::<_, usize>::new(), Vec::new());
        let first = bundles.len();
        for piece in pieces {
            let last = piece.story.steps.last().expect("a story has a step");
            let alike = endings.entry((last.prints().1, piece.story.tape.len())).or_default();
            *alike += 1;
            let is_apart = !piece.story.tape.is_empty() || !piece.story.outcome.warnings.is_empty();
            if bundles.len() - first < most && (*alike <= ALIKE || is_apart) {
                bundles.push(vec![piece]);
            } else if !piece.is_excerpt {
                rest.push(piece);
            }
        }
        rest.sort_by_key(|it| (it.run, it.part[0]));
        let mut open: Vec<Piece> = Vec::new();
        for piece in rest {
            let is_full = open.iter().map(|it| it.part.len()).sum::<usize>() >= BUNDLE_STEPS
                || open.iter().map(|it| it.bytes).sum::<usize>() >= BUNDLE_BYTES;
            if is_full || !open.iter().all(|it| it.may_join(&piece)) {
                bundles.push(std::mem::take(&mut open));
            }
            open.push(piece);
        }
        bundles.extend((!open.is_empty()).then_some(open));
    }
    bundles
}

/// One story of all their steps.
pub fn joined(runs: &[Run], bundle: &[&Piece]) -> Observation {
    let function: &Text = &bundle[0].story.function;
    runs[bundle[0].run]
        .story_of(function, &Vec::from_iter(bundle.iter().flat_map(|it| &it.part).copied()))
}
