//! Gives an observation what replay has found, or another form.

use crate::json::{self, php};
use crate::{Content, Ending, Field, Gap, Group, Map, Observation, Origin, Outcome, Seal};
use crate::{Standing, Step, TapeItem, Text, Value, changes, describe};
use std::mem::take;

/// The outcome of a replay, flat, with each changed node whole.
#[derive(Clone, Debug, Default)]
pub struct Replayed {
    /// A generator may have taken more or fewer steps than were known.
    pub sends: Option<Vec<Value>>,
    pub outcome: Outcome,
    /// Of a story.
    pub steps: Vec<Step>,
}

/// What replay adds to a recorded request.
#[derive(Clone, Debug, Default)]
pub struct Amendment {
    pub warnings: Vec<Text>,
    pub fatal: Option<Text>,
    pub printed: Option<Text>,
}

impl Amendment {
    pub fn is_empty(&self) -> bool {
        self.warnings.is_empty()
            && self.fatal.is_none()
            && self.printed.as_ref().is_none_or(Text::is_empty)
    }
}

impl Observation {
    fn lacks(&self, gap: Gap) -> bool {
        self.outcome.gaps.contains(&gap)
    }

    /// This flat observation with the outcome that replay gave. It is derived if its input is not
    /// exactly what the traffic passed.
    pub fn completed(mut self, replayed: Replayed) -> Self {
        if self.lacks(Gap::Redacted) || (self.lacks(Gap::Late) && !self.given.objects.is_empty()) {
            self.origin = Origin::Derived;
        }
        self.given.sends = replayed.sends;
        self.outcome = Outcome { released: take(&mut self.outcome.released), ..replayed.outcome };
        changes::reduce(&self.given, &mut self.outcome);
        self.identified()
    }

    pub fn amended(mut self, Amendment { warnings, fatal, printed }: Amendment) -> Self {
        self.origin = if self.lacks(Gap::Redacted) { Origin::Derived } else { Origin::Recorded };
        let outcome = &mut self.outcome;
        outcome.gaps.clear();
        outcome.warnings = warnings;
        outcome.ending = fatal.map_or(take(&mut outcome.ending), Ending::Fatal);
        outcome.printed = printed.unwrap_or(take(&mut outcome.printed));
        self.identified()
    }

    /// This flat observation with today's outcome, laid out for people. It keeps its id, so its
    /// history can be followed.
    pub fn accepted(self, mut today: Replayed) -> Self {
        if self.is_story() {
            return Self { outcome: today.outcome, ..self }.telling(today.steps);
        }
        today.outcome.response = self.outcome.response.clone();
        let (id, origin) = (self.id.clone(), self.origin);
        Self { id, origin, ..self.completed(today) }.arranged()
    }

    pub fn rooted_at(&self, root: Option<&str>) -> Self {
        Self { root: root.map(String::from), ..self.clone() }
    }

    /// This flat call with the extensions and settings of a request's [`Group::Php`].
    pub fn on_php(&self, recorded: &Map) -> Self {
        let part = |name: &str| (name.into(), recorded.get(name).cloned().unwrap_or_default());
        let parts = Map::from_iter([php::EXTENSIONS, php::SETTINGS].map(part));
        let mut call = self.clone();
        call.given.state.replace(Group::Php, parts.into());
        call.identified()
    }

    /// Marks it as one to be stored encrypted.
    pub fn sealed_under(mut self, title: Option<String>) -> Self {
        self.seal.get_or_insert(Seal::Whole { title });
        self
    }

    /// The readable observation that stands for this sealed one.
    pub fn stub(&self) -> Self {
        let (call, outcome) = (describe::call(self), describe::outcome(self).swap_remove(0));
        Self {
            id: self.id.clone(),
            origin: self.origin,
            standing: if self.is_story() && self.is_outer() {
                Standing::Outer
            } else {
                self.standing.clone()
            },
            seal: Some(Seal::Stub { call, outcome }),
            function: self.function.clone(),
            sapi: self.sapi.clone(),
            ..Self::default()
        }
    }

    /// A digest of what it is given and of its tape, whatever the numbers of its objects.
    pub fn premise(&self) -> u64 {
        let (standing, outcome) = Default::default();
        let mut premise = Self { standing, seal: None, outcome, ..self.clone() };
        let mut unnumber = |_: Field, content: Content| {
            content.each_value(&mut |value| match value {
                Value::Pointer(id) => *id = 0,
                Value::Node(node) => node.id = None,
                _ => {}
            });
        };
        premise.given.visit(&mut unnumber);
        for step in &mut premise.steps {
            step.outcome = Outcome::default();
            step.given.visit(&mut unnumber);
        }
        for exchange in premise.tape.iter_mut().filter_map(TapeItem::exchange_mut) {
            exchange.given.visit(&mut unnumber);
            exchange.outcome.visit(&mut unnumber);
        }
        let root = self.root.as_deref().unwrap_or_default().as_bytes();
        xxhash_rust::xxh3::xxh3_64(&[root, &json::identity(&premise)].concat())
    }

    /// What it is called on and with, as text. It is equal for those that make the same call.
    pub fn call_as_text(&self) -> String {
        let Self { given, steps, tape, .. } = self.clone();
        let mut call = Self { given, steps, tape, ..Self::default() };
        let given = &mut call.given;
        (given.via_parent, given.strict_types, given.named, given.sends) = Default::default();
        // An id is written only where the outcome mentions the object.
        given.visit(&mut |_, content| content.each_node(&mut |_, node| node.id = None));
        String::from_utf8(json::identity(&call)).expect("JSON is UTF-8")
    }
}
