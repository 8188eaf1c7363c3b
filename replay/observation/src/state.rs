//! What a call reads besides its arguments, or what it leaves changed, in groups.

use crate::{Map, Ordered, Text, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Group {
    Globals,
    StaticProperties,
    StaticVariables,
    Constants,
    Settings,
    /// Of an exchange: variables that the built-in sets in its caller.
    Locals,
    /// Of an exchange: what goes into it or comes of it besides its arguments and its result.
    Hidden,
    /// The given nodes that the tape knows, by its number for each.
    Handles,
    /// The object for each id that the code asked for.
    ObjectIds,
    /// The classes that get doubles, each with its parent and interfaces.
    Doubles,
    /// The recorded PHP.
    Php,
    /// A list of the outside calls that destructors make once the call is over.
    Destructors,
    /// A list of the stand-ins for secrets that the code brings along itself.
    StandIns,
    /// By its stand-in, the digest of the one secret that replay accepts in its place.
    Pinned,
    /// By path, the world's files that it includes: a text, or the words of the command that makes it.
    Files,
    /// By name, the source of the generated classes that it is given objects of.
    Classes,
    /// The generated classes whose objects get stand-ins, each with its parents and interfaces.
    Generated,
    /// Of a step: by name, the source of the driver's own functions and classes that it needs.
    Declarations,
}

impl Group {
    /// Whether it holds the program's own variables, constants or settings, by name.
    pub fn is_of_program(self) -> bool {
        match self {
            Self::Globals | Self::StaticProperties | Self::StaticVariables => true,
            Self::Constants | Self::Settings => true,
            Self::Locals | Self::Hidden | Self::Handles | Self::ObjectIds | Self::Doubles => false,
            Self::Php | Self::Destructors | Self::StandIns | Self::Pinned => false,
            Self::Files | Self::Classes | Self::Generated | Self::Declarations => false,
        }
    }

    /// Whether what it holds may be private, as opposed to tying the observation together.
    pub fn holds_data(self) -> bool {
        match self {
            Self::Globals | Self::StaticProperties | Self::StaticVariables => true,
            Self::Constants | Self::Settings | Self::Locals | Self::Hidden => true,
            Self::Php | Self::Destructors | Self::Files | Self::Classes => true,
            Self::Declarations => true,
            Self::Handles | Self::ObjectIds | Self::Doubles | Self::Generated => false,
            Self::StandIns | Self::Pinned => false,
        }
    }

    pub(crate) fn needs_extension(self) -> bool {
        match self {
            Self::StaticVariables | Self::Constants | Self::ObjectIds | Self::Generated => true,
            Self::Php | Self::Destructors | Self::Files | Self::Classes => true,
            Self::Globals | Self::StaticProperties | Self::Settings | Self::Declarations => false,
            // These come only with a tape, which needs it anyway.
            Self::Locals | Self::Hidden | Self::Handles | Self::Doubles => false,
            Self::StandIns | Self::Pinned => false,
        }
    }
}

/// Each group is a map or a list. One that is empty counts as absent.
#[derive(Clone, Debug, Default)]
pub struct State(pub(crate) Ordered<Group, Value>);

fn has_any(group: &Value) -> bool {
    group.children().next().is_some()
}

impl State {
    pub fn is_empty(&self) -> bool {
        self.groups().next().is_none()
    }

    pub fn groups(&self) -> impl Iterator<Item = (Group, &Value)> {
        self.0.iter().map(|(group, held)| (*group, held)).filter(|(_, held)| has_any(held))
    }

    pub fn groups_mut(&mut self) -> impl Iterator<Item = (Group, &mut Value)> {
        self.0.iter_mut().map(|(group, held)| (*group, held))
    }

    pub fn has(&self, group: Group) -> bool {
        self.0.get(&group).is_some_and(has_any)
    }

    pub fn map(&self, group: Group) -> Option<&Map> {
        self.0.get(&group)?.as_map().filter(|map| !map.is_empty())
    }

    pub fn map_mut(&mut self, group: Group) -> Option<&mut Map> {
        self.0.get_mut(&group)?.as_map_mut()
    }

    pub fn get(&self, group: Group, name: &str) -> Option<&Value> {
        self.map(group)?.get(name)
    }

    /// Those of a group that is a list.
    pub fn texts(&self, group: Group) -> impl Iterator<Item = &Text> {
        self.0.get(&group).into_iter().flat_map(Value::children).filter_map(Value::as_text)
    }

    pub fn set(&mut self, group: Group, name: Text, value: Value) {
        match self.map_mut(group) {
            Some(map) => _ = map.insert(name, value),
            None => self.replace(group, Map::from_iter([(name, value)]).into()),
        }
    }

    pub fn replace(&mut self, group: Group, whole: Value) {
        self.0.insert(group, whole);
    }

    pub fn take(&mut self, group: Group) -> Option<Value> {
        self.0.shift_remove(&group)
    }
}

impl PartialEq for State {
    fn eq(&self, other: &Self) -> bool {
        self.groups().eq(other.groups())
    }
}
