//! The steps of one run of a driver, and the stories that can be made of some of them.

use asis_observation::{Group, NodeId, Observation, State, Step, TapeItem, Text, Value};
use asis_worker::Coverage;
use asis_worker::jobs::{Role, Telling, ToldStep};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// The positions of some steps, in order.
pub type Part = Vec<usize>;

pub struct Run {
    pub script: String,
    pub steps: Vec<ToldStep>,
    /// Whether it was told to its end.
    pub is_whole: bool,
    /// Its tape, settings and files. It is empty for a driver that ran as it is today.
    pub recorded: Observation,
    /// The nodes that each step names.
    ids: Vec<Vec<NodeId>>,
    /// By node, the step that first has it.
    makers: HashMap<NodeId, usize>,
    /// By way, the step that first goes it.
    ways: HashMap<String, usize>,
}

/// What the driver has set for the project, as opposed to what it declares.
const ASSIGNED: [Group; 4] =
    [Group::Constants, Group::Settings, Group::Globals, Group::StaticProperties];

impl Run {
    pub fn new(script: &str, told: Telling, recorded: Observation) -> Self {
        let Telling { steps, is_whole, .. } = told;
        let ids = steps.iter().map(|it| it.step.ids()).collect();
        let (mut makers, mut ways) = (HashMap::new(), HashMap::new());
        for (position, told) in steps.iter().enumerate() {
            told.step.defined().for_each(|id| _ = makers.entry(id).or_insert(position));
            ways.entry(told.way.clone()).or_insert(position);
        }
        Self { script: script.into(), steps, is_whole, recorded, ids, makers, ways }
    }

    pub fn step(&self, position: usize) -> &Step {
        &self.steps[position].step
    }

    pub fn in_role(&self, roles: &[Role]) -> Part {
        (0..self.steps.len()).filter(|&it| roles.contains(&self.steps[it].role)).collect()
    }

    /// The files that the driver loaded.
    pub fn loads(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter_map(|it| it.step.file())
    }

    /// The code that these ran.
    pub fn coverage(&self, part: &[usize]) -> Coverage {
        let firsts = BTreeSet::from_iter(part.iter().map(|&it| self.ways[&self.steps[it].way]));
        firsts.into_iter().map(|it| &self.steps[it].coverage).collect()
    }

    /// Without the steps that need an object which none of the others makes.
    pub fn closed(&self, positions: impl IntoIterator<Item = usize>) -> Part {
        let mut kept = BTreeSet::new();
        for position in positions {
            let is_made =
                |id| self.makers.get(id).is_some_and(|it| *it == position || kept.contains(it));
            if self.ids[position].iter().all(is_made) {
                kept.insert(position);
            }
        }
        kept.into_iter().collect()
    }

    /// The calls, in groups that have no object in common.
    pub fn components(&self) -> Vec<Part> {
        let calls = self.closed(self.in_role(&[Role::Calls, Role::Reveals]));
        let mut leaders = Vec::from_iter(0..self.steps.len());
        let find = |leaders: &mut [usize], mut at: usize| {
            while leaders[at] != at {
                (leaders[at], at) = (leaders[leaders[at]], leaders[at]);
            }
            at
        };
        for &position in &calls {
            for id in &self.ids[position] {
                let ends = [position, self.makers[id]].map(|it| find(&mut leaders, it));
                leaders[ends[0].max(ends[1])] = ends[0].min(ends[1]);
            }
        }
        let mut groups: BTreeMap<usize, Part> = BTreeMap::new();
        calls.into_iter().for_each(|it| groups.entry(find(&mut leaders, it)).or_default().push(it));
        groups.into_values().collect()
    }

    /// The last of `part`, and the earlier ones that had a hand in its objects, if they are no more than `most`.
    pub fn history(&self, part: &[usize], most: usize) -> Option<Part> {
        let (&last, earlier) = part.split_last()?;
        let (mut found, mut ids) = (vec![last], HashSet::<_>::from_iter(&self.ids[last]));
        for &position in earlier.iter().rev() {
            if self.ids[position].iter().any(|it| ids.contains(it)) {
                ids.extend(&self.ids[position]);
                found.insert(0, position);
                (found.len() <= most).then_some(())?;
            }
        }
        Some(found)
    }

    /// Some calls of a component, after those that made their objects and set them up.
    pub fn set_up(&self, component: &[usize], calls: &[usize]) -> Part {
        // Setting up is over once the driver has used a plain result.
        let sets_up = |it: &usize| {
            let Step { is_discarded, outcome, .. } = self.step(*it);
            *it < calls[0] && (*is_discarded || outcome.output().target().is_some())
        };
        let opening = component.iter().copied().take_while(sets_up);
        let opening = Vec::from_iter(opening.filter(|&it| self.step(it).is_discarded));
        let (mut found, mut due) = (BTreeSet::new(), calls.to_vec());
        while let Some(position) = due.pop() {
            if found.insert(position) {
                let ids = &self.ids[position];
                due.extend(ids.iter().map(|id| self.makers[id]));
                due.extend(
                    opening.iter().filter(|it| self.ids[**it].iter().any(|id| ids.contains(id))),
                );
            }
        }
        found.into_iter().collect()
    }

    /// The function under which a story of these is filed: the last that a person would call by its name.
    pub fn subject(&self, part: &[usize]) -> &Text {
        let rank = |it: &&usize| {
            let step = self.step(**it);
            let (class, name) =
                step.callee.as_str().rsplit_once("::").unwrap_or(("", step.callee.as_str()));
            let is_own =
                !["Closure", "Generator"].contains(&class) && self.steps[**it].role == Role::Calls;
            (is_own, !name.starts_with("__"), !step.is_discarded)
        };
        &self.step(*part.iter().max_by_key(rank).expect("a part has a step")).callee
    }

    /// The `state` gets the stand-ins on it, for which replay accepts the code's own secrets.
    fn tape(&self, part: &[usize], state: &mut State) -> Vec<TapeItem> {
        let places = part.iter().flat_map(|&it| &self.steps[it].tape);
        let tape = Vec::from_iter(places.map(|&place| self.recorded.tape[place].clone()));
        let mut stand_ins = Vec::from_iter(self.recorded.given.state.texts(Group::StandIns));
        stand_ins.retain(|stand_in| {
            let mut found = false;
            let mut look = |it: &mut Value| {
                found |= it.as_text().is_some_and(|it| it.as_str().contains(stand_in.as_str()));
            };
            for exchange in tape.iter().filter_map(TapeItem::exchange) {
                exchange.given.clone().visit(&mut |_, content| content.each_value(&mut look));
            }
            found
        });
        let stand_ins = stand_ins.into_iter().map(|it| it.clone().into());
        state.replace(Group::StandIns, Value::List(stand_ins.collect()));
        tape
    }

    fn settings(&self, position: usize) -> State {
        let mut state = self.recorded.given.state.ambient();
        for (name, value) in &self.steps[position].settings {
            state.set(Group::Settings, name.as_str().into(), value.as_str().into());
        }
        state.ambient()
    }

    /// Whether these may run where other tests do: they declare nothing, and share no variable with the driver.
    pub fn may_share_process(&self, part: &[usize]) -> bool {
        let is_modest = |&it: &usize| {
            let Step { given, outcome, .. } = self.step(it);
            !given.state.has(Group::Declarations)
                && outcome.state_changes.is_empty()
                && !self.steps[it].uses_state
                && self.steps[it].settings == self.steps[part[0]].settings
        };
        part.iter().all(is_modest)
    }

    /// A story that finds the code loaded, and is given none of the driver's variables.
    pub fn story(&self, part: &[usize]) -> Observation {
        self.story_of(self.subject(part), part)
    }

    pub fn story_of(&self, function: &Text, part: &[usize]) -> Observation {
        let step = |&it: &usize| {
            let mut step = self.step(it).clone();
            step.given.state = State::default();
            step
        };
        let mut state = self.settings(part[0]);
        // It says that the checkout's caches must be left alone.
        if let Some(mark) = self.recorded.given.state.get(Group::Files, ".") {
            state.set(Group::Files, ".".into(), mark.clone());
        }
        let tape = self.tape(part, &mut state);
        Observation::story(function.clone(), None, state, part.iter().map(step).collect(), tape)
    }

    /// The steps that set a variable of the driver's to an object.
    pub fn assigning_objects(&self) -> Part {
        let has_object = |held: &Value| {
            let mut found = false;
            held.walk(&mut |it| found |= it.target().is_some());
            found
        };
        (0..self.steps.len())
            .filter(|&it| self.step(it).given.state.groups().any(|(_, held)| has_object(held)))
            .collect()
    }

    /// A story that loads the code as the driver did, and gets all that the driver has set by each step.
    pub fn story_with_process(&self, part: &[usize]) -> Observation {
        let (mut steps, mut assigned) = (Vec::new(), State::default());
        let with_objects = self.assigning_objects();
        for position in 0..=*part.last().expect("a part has a step") {
            let (step, is_told) = (self.step(position), part.binary_search(&position).is_ok());
            for group in
                ASSIGNED.into_iter().filter(|_| is_told || !with_objects.contains(&position))
            {
                let values = step.given.state.map(group).into_iter().flat_map(|it| it.iter());
                values.for_each(|(name, value)| assigned.set(group, name.clone(), value.clone()));
            }
            if is_told {
                let mut step = step.clone();
                let declared = step.given.state.take(Group::Declarations);
                step.given.state = std::mem::take(&mut assigned);
                declared
                    .into_iter()
                    .for_each(|it| step.given.state.replace(Group::Declarations, it));
                steps.push(step);
            }
        }
        forget_repeated_declarations(&mut steps);
        let mut state = self.recorded.given.state.ambient();
        let files =
            self.recorded.given.state.map(Group::Files).into_iter().flat_map(|it| it.iter());
        let included = || part.iter().flat_map(|&it| &self.steps[it].files);
        for (path, held) in files {
            if path == "." || included().any(|it| it.ends_with(path.as_str())) {
                state.set(Group::Files, path.clone(), held.clone());
            }
        }
        // A path outside the project is this machine's.
        let name = self.script.rsplit_once('/').filter(|_| self.script.starts_with('/'));
        let name = name.map_or(self.script.as_str(), |it| it.1);
        let tape = self.tape(part, &mut state);
        Observation::story(name.into(), Some("cli".into()), state, steps, tape)
    }
}

fn forget_repeated_declarations(steps: &mut [Step]) {
    let mut declared = HashSet::new();
    for step in steps {
        if let Some(all) = step.given.state.map_mut(Group::Declarations) {
            all.retain(|name, _| declared.insert(name.clone()));
        }
    }
}
