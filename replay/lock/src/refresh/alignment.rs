//! Finds a story's calls among those that today's driver makes.
//!
//! Calls are paired by what they are given, and only then are their outcomes compared. So a call whose result has
//! changed is not taken for another one that happens to give the old result.

use crate::stories::{Part, Run};
use asis_observation::{NodeId, Observation, State, Step, Value};
use asis_worker::jobs::Role;
use std::collections::{HashMap, HashSet};

/// The nodes in a value, in order. One that no other place names has no id.
type Nodes = Vec<Option<NodeId>>;

fn nodes<'a>(values: impl IntoIterator<Item = &'a Value>) -> Nodes {
    let mut found = Vec::new();
    for value in values {
        value.walk(&mut |it| match it {
            Value::Pointer(id) => found.push(Some(*id)),
            Value::Node(node) => found.push(node.id),
            _ => {}
        });
    }
    found
}

struct Call {
    callee: String,
    receiver: Nodes,
    /// Each with its digest.
    arguments: Vec<(u64, Nodes)>,
    outcome: (u64, State),
    results: Nodes,
    ids: Vec<NodeId>,
}

impl Call {
    fn of(step: &Step) -> Self {
        let (Step { given, outcome, .. }, (digests, digest)) = (step, step.prints());
        let arguments = given.arguments.values().map(|it| nodes([it]));
        Self {
            callee: step.callee.as_str().into(),
            receiver: nodes(&given.this),
            arguments: digests.into_iter().zip(arguments).collect(),
            outcome: (digest, outcome.state_changes.clone()),
            results: nodes([outcome.output()].into_iter().chain(outcome.thrown())),
            ids: step.ids(),
        }
    }
}

/// Those of an outer observation, in groups that have no object in common. How the code is loaded is up to the driver.
fn threads(of: &Observation) -> Vec<Vec<Call>> {
    let steps = of.as_steps();
    let mut groups: Vec<(HashSet<NodeId>, Vec<_>)> = Vec::new();
    for (position, call) in steps.iter().filter(|it| !it.is_load()).map(Call::of).enumerate() {
        let shares = |it: &mut (HashSet<_>, _)| call.ids.iter().any(|id| it.0.contains(id));
        let mut joined = Vec::from_iter(groups.extract_if(.., shares)).into_iter();
        let (mut ids, mut calls) = joined.next().unwrap_or_default();
        for (more, others) in joined {
            ids.extend(more);
            calls.extend(others);
        }
        ids.extend(&call.ids);
        calls.push((position, call));
        groups.push((ids, calls));
    }
    groups.iter_mut().for_each(|it| it.1.sort_by_key(|it| it.0));
    groups.sort_by_key(|it| it.1[0].0);
    groups.into_iter().map(|it| it.1.into_iter().map(|it| it.1).collect()).collect()
}

/// Which of today's objects each of a story's is.
#[derive(Default)]
struct Pairs {
    today: HashMap<NodeId, NodeId>,
    taken: HashSet<NodeId>,
}

impl Pairs {
    fn allow(&self, old: &Nodes, new: &Nodes) -> bool {
        old.iter().zip(new).all(|(old, new)| match old.and_then(|it| self.today.get(&it)) {
            Some(paired) => *new == Some(*paired),
            None => new.is_none_or(|it| !self.taken.contains(&it)),
        })
    }

    fn add(&mut self, old: &Nodes, new: &Nodes) {
        for (old, new) in old.iter().zip(new).filter_map(|(old, new)| old.zip(*new)) {
            self.today.insert(old, new);
            self.taken.insert(new);
        }
    }

    /// Pairs the objects of two calls, if these differ only in that one has arguments which the other lacks.
    fn join(&mut self, old: &Call, new: &Call) -> bool {
        if old.callee != new.callee || !self.allow(&old.receiver, &new.receiver) {
            return false;
        }
        let (mut olds, mut news) = (old.arguments.iter(), new.arguments.iter());
        let fits =
            |old: &(u64, Nodes), new: &(u64, Nodes)| old.0 == new.0 && self.allow(&old.1, &new.1);
        let same: Option<Vec<_>> = if olds.len() <= news.len() {
            olds.map(|old| Some((old, news.find(|new| fits(old, new))?))).collect()
        } else {
            news.map(|new| Some((olds.find(|old| fits(old, new))?, new))).collect()
        };
        let Some(same) = same else { return false };
        same.into_iter().for_each(|(old, new)| self.add(&old.1, &new.1));
        self.add(&old.receiver, &new.receiver);
        true
    }
}

/// Today's calls that are given what those of a thread were.
struct Match {
    /// How many arguments have come or gone, and how many other calls its objects get in between.
    distance: (usize, usize),
    ends_alike: bool,
    calls: Vec<usize>,
}

/// The calls of one run of today's driver.
pub struct Today {
    /// Of each call, in the run.
    positions: Part,
    calls: Vec<Call>,
    by_callee: HashMap<String, Vec<usize>>,
    by_object: HashMap<NodeId, Vec<usize>>,
}

impl Today {
    pub fn of(run: &Run) -> Self {
        let mut positions = run.closed(run.in_role(&[Role::Calls, Role::Reveals, Role::SetsUp]));
        positions.retain(|&it| !run.step(it).is_load());
        let story = if positions.is_empty() { Default::default() } else { run.story(&positions) };
        let calls = Vec::from_iter(story.steps.iter().map(Call::of));
        let mut by_callee = HashMap::<_, Vec<_>>::new();
        let mut by_object = HashMap::<_, Vec<_>>::new();
        for (at, call) in calls.iter().enumerate() {
            by_callee.entry(call.callee.clone()).or_default().push(at);
            for id in HashSet::<&NodeId>::from_iter(&call.ids) {
                by_object.entry(*id).or_default().push(at);
            }
        }
        Self { positions, calls, by_callee, by_object }
    }

    /// The steps that make the observation's calls, in its order and with its outcomes, if there are such.
    pub fn repeat(&self, old: &Observation) -> Option<Part> {
        let (mut found, mut earliest) = (Vec::new(), 0);
        for thread in threads(old) {
            let starts = self.by_callee.get(&thread[0].callee)?;
            let all = Vec::from_iter(starts.iter().filter_map(|&it| self.follow(&thread, it)));
            let least = all.iter().map(|it| it.distance).min()?;
            let is_it =
                |it: &Match| it.distance == least && it.ends_alike && it.calls[0] >= earliest;
            let calls = all.into_iter().find(is_it)?.calls;
            earliest = calls[0] + 1;
            found.extend(calls.into_iter().map(|it| self.positions[it]));
        }
        (!found.is_empty()).then_some(found)
    }

    fn follow(&self, thread: &[Call], start: usize) -> Option<Match> {
        let (mut pairs, first) = (Pairs::default(), [start]);
        let mut found = Match { distance: (0, 0), ends_alike: true, calls: Vec::new() };
        for old in thread {
            let object = old.ids.iter().find_map(|it| pairs.today.get(it)).copied();
            let among: &[usize] = match object {
                _ if found.calls.is_empty() => &first,
                Some(id) => &self.by_object[&id],
                None => self.by_callee.get(&old.callee)?,
            };
            let later = &among[among.partition_point(|it| Some(it) <= found.calls.last())..];
            let passed = later.iter().position(|&it| pairs.join(old, &self.calls[it]))?;
            let new = &self.calls[later[passed]];
            found.distance.0 += old.arguments.len().abs_diff(new.arguments.len());
            found.distance.1 += if object.is_some() { passed } else { 0 };
            found.ends_alike &=
                old.outcome == new.outcome && pairs.allow(&old.results, &new.results);
            found.calls.push(later[passed]);
            pairs.add(&old.results, &new.results);
        }
        Some(found)
    }
}
