//! A story: the calls that a driver made into the project, in order, as far as it could see them.

use crate::settings::is_ambient;
use crate::{Content, Ending, Field, Given, Group, NodeId, Observation, Ordered, Outcome};
use crate::{Standing, State, TapeItem, Text, Value, arrange};
use std::borrow::Cow;
use std::collections::HashMap;
use std::mem::take;
use xxhash_rust::xxh3::xxh3_64;

/// One call of a story. The ids of its nodes hold throughout that.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    pub callee: Text,
    /// Of an object that an earlier step had, it holds only what the caller has assigned since.
    pub given: Given,
    pub outcome: Outcome,
    /// The caller made no use of the result, which is not compared.
    pub is_discarded: bool,
}

fn rekey<T>(table: &mut Ordered<NodeId, T>, rename: &mut impl FnMut(NodeId) -> NodeId) {
    *table = take(table).into_iter().map(|(id, it)| (rename(id), it)).collect();
}

impl Step {
    /// The callee of one that loads a file.
    pub const LOAD: &str = "require";

    pub fn is_load(&self) -> bool {
        self.callee == *Self::LOAD
    }

    /// The file that it loads.
    pub fn file(&self) -> Option<&str> {
        self.given.arguments.values().next().filter(|_| self.is_load())?.as_plain()
    }

    pub fn visit(&mut self, visit: &mut dyn FnMut(Field, Content)) {
        self.given.visit(visit);
        self.outcome.visit(visit);
    }

    fn renumber(&mut self, rename: &mut impl FnMut(NodeId) -> NodeId) {
        self.visit(&mut |_, mut content| {
            match &mut content {
                Content::Nodes(table) => rekey(table, rename),
                Content::Changes(changes) => rekey(changes, rename),
                _ => {}
            }
            content.each_value(&mut |value| match value {
                Value::Pointer(id) => *id = rename(*id),
                Value::Node(node) => node.id = node.id.map(&mut *rename),
                _ => {}
            });
        });
    }

    /// One for each time that it names a node.
    pub fn ids(&self) -> Vec<NodeId> {
        let mut ids = Vec::new();
        self.clone().renumber(&mut |id| {
            ids.push(id);
            id
        });
        ids
    }

    /// Of a flat one: the nodes that it makes or is given.
    pub fn defined(&self) -> impl Iterator<Item = NodeId> {
        self.given.objects.keys().chain(self.outcome.created.keys()).copied()
    }

    /// As an observation of its call, for the sake of describing it.
    pub fn as_call(&self) -> Observation {
        let Self { callee, given, outcome, .. } = self.clone();
        Observation { function: callee, given, outcome, ..Observation::default() }
    }

    /// Digests of each argument, and of the callee and outcome, whatever the ids of the nodes.
    pub fn prints(&self) -> (Vec<u64>, u64) {
        let mut bare = self.clone();
        arrange::nest(&mut bare.given, &mut bare.outcome);
        let mut numbers = 0..;
        bare.renumber(&mut |_| numbers.next().unwrap_or_default());
        bare.visit(&mut |_, content| {
            content.each_value(&mut |value| match value {
                Value::Pointer(id) => *id = 0,
                Value::Node(node) => node.id = None,
                _ => {}
            });
        });
        let digest = |json: serde_json::Result<Vec<u8>>| xxh3_64(&json.expect("it is JSON"));
        let Outcome { changes, created, printed, .. } = &bare.outcome;
        let nodes = (Vec::from_iter(changes.values()), Vec::from_iter(created.values()));
        let outcome = (&bare.callee, bare.outcome.output(), bare.outcome.thrown(), nodes, printed);
        let arguments = bare.given.arguments.values().map(|it| digest(serde_json::to_vec(it)));
        (arguments.collect(), digest(serde_json::to_vec(&outcome)))
    }
}

impl State {
    /// Only the settings that built-ins read unasked, in the order of their names.
    pub fn ambient(&self) -> Self {
        let all = self.map(Group::Settings).into_iter().flat_map(|it| it.iter());
        // A request has this one whatever it is.
        let is_usual =
            |name: &Text, value: &Value| name == "default_charset" && *value == "UTF-8".into();
        let mut settings =
            Vec::from_iter(all.filter(|it| is_ambient(it.0.as_str()) && !is_usual(it.0, it.1)));
        settings.sort_by_key(|(name, _)| name.as_str());
        let mut state = Self::default();
        settings.into_iter().for_each(|it| state.set(Group::Settings, it.0.clone(), it.1.clone()));
        state
    }
}

impl Observation {
    /// Of flat steps. With a `sapi` it loads the code itself, in a process of its own.
    pub fn story(
        function: Text,
        sapi: Option<Text>,
        state: State,
        steps: Vec<Step>,
        tape: Vec<TapeItem>,
    ) -> Self {
        let given = Given { state, ..Given::default() };
        Self { function, sapi, given, tape, ..Self::default() }.telling(steps).identified()
    }

    /// With these flat steps, laid out for people.
    pub(crate) fn telling(mut self, mut steps: Vec<Step>) -> Self {
        let (mut numbers, mut mentions) = (HashMap::new(), HashMap::<NodeId, usize>::new());
        for step in &mut steps {
            // A strict caller matters only where it gets an error for being so.
            step.given.strict_types &= matches!(&step.outcome.ending, Ending::Throw { class: Some(it), .. } if it == "TypeError");
            step.renumber(&mut |id| {
                let next = numbers.len() as NodeId + 1;
                let number = *numbers.entry(id).or_insert(next);
                *mentions.entry(number).or_default() += 1;
                number
            });
        }
        // A node's first place in a table is no mention of it.
        mentions.values_mut().for_each(|count| *count -= 1);
        steps.iter_mut().for_each(|it| arrange::nest_by(&mut it.given, &mut it.outcome, &mentions));
        self.steps = steps;
        self
    }

    pub fn is_story(&self) -> bool {
        !self.steps.is_empty()
    }

    /// A story of one call that has no object is an ordinary observation, which a caller sees whole.
    pub fn as_outer_call(&self) -> Option<Self> {
        let [step] = &self.steps[..] else { return None };
        let mut call = step.as_call();
        let mut nodes = 0;
        call.visit(&mut |_, content| content.each_node(&mut |_, _| nodes += 1));
        if nodes > usize::from(call.outcome.thrown().is_some())
            || self.is_request()
            || !self.outcome.printed.is_empty()
        {
            return None;
        }
        (call.given.state, call.tape) = (self.given.state.clone(), self.tape.clone());
        (call.outcome.warnings, call.standing) = (self.outcome.warnings.clone(), Standing::Outer);
        Some(call.identified())
    }

    /// The calls that it makes, be it a story or one call.
    pub fn as_steps(&self) -> Cow<'_, [Step]> {
        if self.is_story() {
            return Cow::Borrowed(&self.steps);
        }
        let Self { function, given, outcome, .. } = self;
        let (callee, given, outcome) = (function.clone(), given.clone(), outcome.clone());
        Cow::Owned(vec![Step { callee, given, outcome, is_discarded: false }])
    }

    /// What those calls are known by.
    pub fn step_prints(&self) -> Vec<(Vec<u64>, u64)> {
        self.as_steps().iter().map(Step::prints).collect()
    }
}
