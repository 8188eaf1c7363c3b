//! The observation itself, and what can be asked of one.

use crate::json::{self, Field, php};
use crate::{Changes, Exchange, ExchangeKind, Gap, Group, Head, Internal, Map, Node, NodeId};
use crate::{State, Step, Table, TapeItem, Text, Value, settings};
use asis_shim::Builtins;
use std::collections::BTreeMap;

/// A function, and the id of one of its observations.
pub type ObservationKey = (String, String);

/// Observations by function or entry script.
pub type Fixtures = BTreeMap<String, Vec<Observation>>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observation {
    /// A digest of it as it was first written. Tests name it by this, so later edits keep it.
    pub id: String,
    pub origin: Origin,
    /// It is no part of the id.
    pub standing: Standing,
    pub seal: Option<Seal>,
    /// Or the path of an entry script.
    pub function: Text,
    /// What ran the entry script. It marks a whole request, or a story that loads the code itself.
    pub sapi: Option<Text>,
    /// Where its code must believe that the project lies. It is no part of the id.
    pub root: Option<String>,
    pub given: Given,
    /// They make it a story, whose `function` is one of those that it calls.
    pub steps: Vec<Step>,
    pub tape: Vec<TapeItem>,
    pub outcome: Outcome,
    /// Fields that a person has added to the file. They are written back as they are.
    pub notes: Vec<(String, serde_json::Value)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Origin {
    #[default]
    Recorded,
    /// The input is not exactly the traffic's, and the outcome comes from running the code.
    Derived,
}

/// Where a call stands to what callers can see. A request is outer, and so is a story that lies within no other.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Standing {
    /// Nothing is known to hold it, so nothing can vouch for a change in it.
    #[default]
    Alone,
    /// Code outside the project made it, and could see all of its outcome.
    Outer,
    /// It was made within the outer observation that has this id.
    Within(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Seal {
    /// It is stored encrypted. A web request has a title that anyone may know.
    Whole { title: Option<String> },
    /// It only stands for the encrypted one, and tells it in words.
    Stub { call: String, outcome: String },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Given {
    /// The subclass that a static method or `new` was called on.
    pub class: Option<Text>,
    pub this: Option<Value>,
    pub via_parent: bool,
    pub strict_types: bool,
    /// By parameter, or by position past the parameters.
    pub arguments: Map,
    /// The arguments that were passed by name.
    pub named: Vec<Text>,
    /// What a generator is resumed with after each yield. None for any other function.
    pub sends: Option<Vec<Value>>,
    pub state: State,
    pub objects: Table,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// A generator's keys and values.
    pub yields: Vec<[Value; 2]>,
    pub ending: Ending,
    pub changes: Changes,
    pub state_changes: State,
    pub created: Table,
    /// Given objects with a destructor that the call destroys.
    pub released: Vec<NodeId>,
    pub response: Option<Response>,
    pub printed: Text,
    pub warnings: Vec<Text>,
    /// What the recording could not see.
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Return(Value),
    Throw {
        class: Option<Text>,
        thrown: Value,
    },
    Exit(i64),
    Fatal(Text),
    /// A generator that was left at a yield.
    Suspended,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Response {
    pub status: i64,
    pub headers: Vec<Text>,
}

impl Default for Ending {
    fn default() -> Self {
        Self::Return(Value::Null)
    }
}

impl Outcome {
    /// Null unless it returned something else.
    pub fn output(&self) -> &Value {
        static NULL: Value = Value::Null;
        if let Ending::Return(output) = &self.ending { output } else { &NULL }
    }

    pub fn thrown(&self) -> Option<&Value> {
        if let Ending::Throw { thrown, .. } = &self.ending { Some(thrown) } else { None }
    }

    pub fn is_fatal(&self) -> bool {
        matches!(self.ending, Ending::Fatal(_))
    }
}

impl Given {
    /// Whether it holds an object, such as a `CurlHandle`, that PHP code may have no way to make.
    fn may_need_stand_in(&self) -> bool {
        let is_beyond_php = |node: &Node| {
            let Head::Opaque(class) = &node.head else { return false };
            !["resource", "Closure", "Generator"].contains(&class.as_str())
                && !Builtins::shared().find(&format!("{}::__construct", class.as_str())).is_listed()
        };
        let Self { this, arguments, sends, state, objects, .. } = self;
        let groups = state.groups().map(|(_, held)| held);
        let values = this.iter().chain(arguments.values()).chain(sends.iter().flatten());
        let mut found = objects.values().any(is_beyond_php);
        for value in values.chain(groups).chain(objects.values().flat_map(Node::children)) {
            value.walk(&mut |it| found = found || it.as_node().is_some_and(is_beyond_php));
        }
        found
    }
}

impl Observation {
    /// With the id that its contents give it.
    pub(crate) fn identified(self) -> Self {
        let digest = xxhash_rust::xxh3::xxh3_64(&json::identity(&self));
        Self { id: format!("{:012x}", digest >> 16), ..self }
    }

    pub fn function(&self) -> &str {
        self.function.as_str()
    }

    pub fn key(&self) -> ObservationKey {
        (self.function().into(), self.id.clone())
    }

    pub fn is_request(&self) -> bool {
        self.sapi.is_some()
    }

    /// Whether a difference in it is one that a request or a caller sees.
    pub fn is_outer(&self) -> bool {
        self.is_request()
            || self.standing == Standing::Outer
            || (self.is_story() && self.within().is_none())
    }

    /// The id of the outer observation that it was carved from.
    pub fn within(&self) -> Option<&str> {
        if let Standing::Within(id) = &self.standing { Some(id) } else { None }
    }

    pub fn is_web_request(&self) -> bool {
        self.sapi.as_ref().is_some_and(|sapi| sapi != "cli")
    }

    pub fn is_sealed(&self) -> bool {
        self.seal.is_some()
    }

    pub fn is_stub(&self) -> bool {
        matches!(self.seal, Some(Seal::Stub { .. }))
    }

    pub fn is_named(&self, argument: &Text) -> bool {
        self.given.named.contains(argument)
    }

    pub fn output(&self) -> &Value {
        self.outcome.output()
    }

    /// But for those in shared stretches that have not been read.
    pub fn exchanges(&self) -> impl Iterator<Item = &Exchange> {
        self.tape.iter().filter_map(TapeItem::exchange)
    }

    /// A web request's method and address.
    pub fn request_line(&self) -> Option<String> {
        let state = &self.given.state;
        let server = |key| state.get(Group::Globals, "_SERVER")?.get(key)?.as_text();
        let noted = state.get(Group::Php, php::REQUEST).and_then(Value::as_text);
        let asked = || Some(format!("{} {}", server("REQUEST_METHOD")?, server("REQUEST_URI")?));
        noted.map(Text::to_string).or_else(asked)
    }

    /// For a web request that is not answered with 200: its method, its path without numbers, and its status.
    pub fn refusal(&self) -> Option<String> {
        let status = self.outcome.response.as_ref().map(|it| it.status).filter(|it| *it != 200)?;
        let line = self.request_line()?;
        let route = line.chars().take_while(|it| *it != '?').filter(|it| !it.is_ascii_digit());
        Some(format!("{} {status}", String::from_iter(route)))
    }

    /// Whether it has no fields but these and those that every observation has.
    pub fn has_only(&self, allowed: &[Field]) -> bool {
        use Field::{Exception, Format, Function, Id, Input, Origin, Outer, Output, Within};
        let usual = [Format, Id, Origin, Outer, Within, Function, Input, Output, Exception];
        json::fields(self).iter().all(|it| usual.contains(it) || allowed.contains(it))
    }

    /// Whether only the extension can run its test.
    pub fn needs_extension(&self) -> bool {
        self.is_beyond_php() || self.given.has_omissions()
    }

    /// Whether only the extension can set its call up and see it end.
    pub(crate) fn is_beyond_php(&self) -> bool {
        let is_beyond_php = |state: &State| {
            let mut names = state.map(Group::Settings).into_iter().flat_map(|it| it.keys());
            state.groups().any(|(group, _)| group.needs_extension())
                || names.any(|name| settings::is_pretended(name.as_str()))
        };
        matches!(self.outcome.ending, Ending::Exit(_) | Ending::Fatal(_))
            || !self.tape.is_empty()
            || self.given.may_need_stand_in()
            || self.steps.iter().any(|it| it.given.may_need_stand_in())
            || self.root.is_some()
            || self.is_sealed()
            || [&self.given.state, &self.outcome.state_changes].into_iter().any(is_beyond_php)
            || self.has_insides()
    }

    /// Whether all that the call does is to return what one double answered.
    pub fn only_relays(&self) -> bool {
        let [TapeItem::Exchange(only)] = &self.tape[..] else { return false };
        let is_same = match self.definition(self.output()) {
            Some(object) => object.members.internals.contains_key(&Internal::handle()),
            None => only.outcome.output().some() == Some(self.output()),
        };
        let Outcome { changes, state_changes, printed, warnings, .. } = &self.outcome;
        only.kind == ExchangeKind::Collaborator
            && is_same
            && changes.is_empty()
            && state_changes.is_empty()
            && printed.is_empty()
            && warnings.is_empty()
    }

    /// Whether its outcome shows a stand-in for a secret of the code's own. Replay gives the real
    /// one there, so its outcome must not be stored.
    pub fn shows_own_secret(&self) -> bool {
        let stand_ins = Vec::from_iter(self.given.state.texts(Group::StandIns));
        !stand_ins.is_empty() && json::mentions_any(&self.outcome, &stand_ins)
    }

    /// The node that `value` is, or points at in a table.
    pub fn definition<'a>(&'a self, value: &'a Value) -> Option<&'a Node> {
        match value {
            Value::Pointer(id) => self.given.objects.get(id).or(self.outcome.created.get(id)),
            _ => value.as_node(),
        }
    }

    /// The classes of its objects, if a test could build all of its values without asis.
    pub fn plain_classes(&self) -> Option<Vec<String>> {
        let (mut classes, mut is_plain) = (Vec::new(), true);
        let mut note = |node: &Node| match &node.head {
            Head::Object(class) => classes.extend(class.plain().map(String::from)),
            Head::Closure(_) | Head::Opaque(_) => is_plain = false,
            Head::Reference(_) => {}
        };
        self.clone().visit(&mut |_, content| content.each_node(&mut |_, node| note(node)));
        (is_plain && !self.to_json().contains(crate::ROOT)).then_some(classes)
    }

    /// On one line.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("it is JSON")
    }
}
