//! The JSON of an observation. Every field, tag and group is spelled here and nowhere else.

use crate::{Amendment, Internal, Map, Members, Node, NodeId, Observation, Ordered, Origin};
use crate::{Change, Cursor, Ending, Exchange, ExchangeKind, Float, Gap, Given, Group, Head};
use crate::{
    Outcome, Replayed, Response, Seal, Standing, State, Step, TapeItem, Text, Value, text,
};
use serde::de::{self, Deserialize, DeserializeOwned, Deserializer};
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Value as Json, json};
use std::borrow::Cow;

/// The latest format. An observation is written in the first that can hold it.
pub const FORMAT: u64 = 3;
pub const SCHEMA: &str = include_str!("observations.schema.json");

/// The hidden value that names, by class, the methods which a built-in would have called.
pub const LACKED_METHODS: &str = "without";

/// The key of an item of the tape that stands for a shared stretch, and the folder of those.
pub const SHARED: &str = "@shared";

const OBJECT: &str = "@object";
const CLOSURE: &str = "@closure";
const OPAQUE: &str = "@opaque";
const REFERENCE: &str = "@reference";
const ID: &str = "@id";
const POINTER: &str = "@see";
const TEXT: &str = "@text";
const FLOAT: &str = "@float";
const ENUM: &str = "@enum";
const UNSET: &str = "@unset";
const ARRAY: &str = "@array";
const NEXT_INDEX: &str = "@next";
const POSITION: &str = "@position";
/// The fields that only a step has.
const CALL: &str = "call";
const DISCARDED: &str = "discarded";
/// Starts a key that is escaped. Others that start with `@` are tags.
const ESCAPED_KEY: &str = "@text:";

/// The parts of [`Group::Php`].
pub(crate) mod php {
    pub const EXTENSIONS: &str = "extensions";
    pub const SETTINGS: &str = "settings";
    pub const ENVIRONMENT: &str = "environment";
    pub const REQUEST: &str = "request";
}

/// An enum whose variants each have a name in JSON.
trait Spelled: Copy + 'static {
    const ALL: &[Self];

    fn spelling(self) -> &'static str;

    fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|it| it.spelling() == name)
    }
}

macro_rules! spell {
    ($type:ty: $($variant:ident $name:literal)*) => {
        impl Spelled for $type {
            const ALL: &[Self] = &[$(Self::$variant),*];

            fn spelling(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }
        }
    };
}

macro_rules! fields {
    ($($variant:ident $name:literal)*) => {
        /// A field of an observation or of an exchange.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Field { $($variant),* }
        spell!(Field: $($variant $name)*);
    };
}

fields! {
    Format "format" Id "id" Origin "origin" Sealed "sealed" Function "function" Sapi "sapi"
    Root "root" Class "class" This "this" ViaParent "viaParent" StrictTypes "strictTypes"
    Input "input" Named "named" Sends "sends" State "state" Objects "objects" Tape "tape"
    Yields "yields" Output "output" Exception "exception" Thrown "thrown" Exit "exit" Fatal "fatal"
    Suspended "suspended" Changes "changes" StateChanges "stateChanges" Created "created"
    Released "released" Response "response" Printed "printed" Warnings "warnings"
    Incomplete "incomplete" Outer "outer" Within "within" Steps "steps"
}
spell!(Origin: Recorded "recorded" Derived "derived");
spell!(ExchangeKind:
    Read "read" Fetch "fetch" Effect "effect" Hash "hash" Collaborator "double" Callback "callback");
spell!(Gap:
    Output "output" Generator "generator" Delegation "delegation" Late "late"
    Destructor "destructor" Fiber "fiber" OpenBuffer "open-buffer" Redacted "redacted"
    Pruned "pruned");
spell!(Group:
    Globals "globals" StaticProperties "statics" StaticVariables "variables" Constants "constants"
    Settings "ini" Locals "locals" Hidden "hidden" Handles "handles" ObjectIds "objectIds"
    Doubles "doubles" Php "php" Destructors "destructors" StandIns "standIns" Pinned "pinned"
    Files "files" Classes "classes" Generated "generated" Declarations "declarations");

impl Field {
    pub fn name(self) -> &'static str {
        self.spelling()
    }
}

impl Group {
    pub fn name(self) -> &'static str {
        self.spelling()
    }
}

pub fn gap_name(gap: Gap) -> &'static str {
    gap.spelling()
}

impl Internal {
    /// The tape's number for an opaque node.
    pub fn handle() -> Self {
        Self(asis_tracer::model::Node::HANDLE.into())
    }

    /// The names of the properties that a given object is stored without, separated by spaces.
    pub fn omitted() -> Self {
        Self("omitted".into())
    }

    /// The others hold a name, a number or the workings of a built-in.
    pub fn holds_data(&self) -> bool {
        let of_containers = ["this", "items", "options", "target", "iterator", "key"];
        let of_closures = ["initializer", "instance", "statics", "source"];
        let of_insides = ["contents", "xml", "name", "namespace", "message", "pattern", "texts"];
        [&of_containers[..], &of_insides, &of_closures]
            .iter()
            .any(|names| names.contains(&&*self.0))
    }

    /// For an opaque node: whether this is part of what the extension has found in it.
    pub fn is_inside(&self) -> bool {
        *self != Self::handle() && !["options", "unknown"].contains(&&*self.0)
    }

    pub fn is_of_lazy(&self) -> bool {
        ["lazy", "instance"].contains(&&*self.0)
    }

    pub fn is_statics(&self) -> bool {
        self.0 == "statics"
    }

    pub fn is_workings(&self) -> bool {
        self.0 == "workings"
    }

    pub fn names_class(&self) -> bool {
        ["scope", "called", "of", "iterator"].contains(&&*self.0)
    }
}

impl Float {
    const NAMED: [(&str, f64); 4] =
        [("NAN", f64::NAN), ("INF", f64::INFINITY), ("-INF", f64::NEG_INFINITY), ("-0.0", -0.0)];

    /// Of one that is no number in JSON. It is PHP source too.
    pub fn name(self) -> Option<&'static str> {
        Self::NAMED.into_iter().find(|it| Self(it.1) == self).map(|it| it.0)
    }
}

pub(crate) fn key(key: &Text) -> Cow<'_, str> {
    match key.plain() {
        Some(plain) if !plain.starts_with('@') => plain.into(),
        Some(plain) => format!("{ESCAPED_KEY}{}", text::escape(plain.as_bytes())).into(),
        None => format!("{ESCAPED_KEY}{key}").into(),
    }
}

// Writing

fn tagged<S: Serializer>(to: S, tag: &str, value: &impl Serialize) -> Result<S::Ok, S::Error> {
    to.collect_map([(tag, value)])
}

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.plain() {
            Some(plain) => to.serialize_str(plain),
            None => tagged(to, TEXT, &self.as_str()),
        }
    }
}

impl Serialize for Map {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.iter().map(|(name, value)| (key(name), value)))
    }
}

impl<T: Serialize> Serialize for Ordered<NodeId, T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.iter())
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => to.serialize_unit(),
            Self::Bool(flag) => to.serialize_bool(*flag),
            Self::Int(int) => to.serialize_i64(*int),
            Self::Float(float) => match float.name() {
                Some(name) => tagged(to, FLOAT, &name),
                None => to.serialize_f64(float.0),
            },
            Self::Text(text) => text.serialize(to),
            Self::List(items) => items.serialize(to),
            Self::Map(map) => map.serialize(to),
            Self::Cursor(cursor) => {
                let Cursor { array, next_index, position } = &**cursor;
                let mut map = to.serialize_map(None)?;
                map.serialize_entry(ARRAY, array)?;
                next_index.map_or(Ok(()), |it| map.serialize_entry(NEXT_INDEX, &it))?;
                position.map_or(Ok(()), |it| map.serialize_entry(POSITION, &it))?;
                map.end()
            }
            Self::Enum(case) => tagged(to, ENUM, case),
            Self::Unset => tagged(to, UNSET, &true),
            Self::Pointer(id) => tagged(to, POINTER, id),
            Self::Node(node) => node.serialize(to),
        }
    }
}

fn write_members<M: SerializeMap>(mut map: M, members: &Members) -> Result<M::Ok, M::Error> {
    let Members { internals, properties } = members;
    internals.iter().try_for_each(|(name, it)| map.serialize_entry(&format!("@{}", name.0), it))?;
    properties.iter().try_for_each(|(name, it)| map.serialize_entry(&key(name), it))?;
    map.end()
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let (Self { head, id, members }, mut map) = (self, to.serialize_map(None)?);
        match head {
            Head::Object(class) => map.serialize_entry(OBJECT, class),
            Head::Closure(place) => map.serialize_entry(CLOSURE, place),
            Head::Opaque(kind) => map.serialize_entry(OPAQUE, kind),
            Head::Reference(target) => map.serialize_entry(REFERENCE, target),
        }?;
        id.map_or(Ok(()), |id| map.serialize_entry(ID, &id))?;
        write_members(map, members)
    }
}

impl Serialize for Change {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Members(members) => write_members(to.serialize_map(None)?, members),
            Self::Whole(node) => node.serialize(to),
        }
    }
}

/// Where fields are written to.
trait Sink {
    type Error;

    fn put(&mut self, field: Field, value: &impl Serialize) -> Result<(), Self::Error>;

    fn put_if(&mut self, is: bool, field: Field, it: &impl Serialize) -> Result<(), Self::Error> {
        if is { self.put(field, it) } else { Ok(()) }
    }
}

struct Entries<M>(M);

impl<M: SerializeMap> Sink for Entries<M> {
    type Error = M::Error;

    fn put(&mut self, field: Field, value: &impl Serialize) -> Result<(), M::Error> {
        self.0.serialize_entry(field.name(), value)
    }
}

impl Sink for Vec<Field> {
    type Error = std::convert::Infallible;

    fn put(&mut self, field: Field, _: &impl Serialize) -> Result<(), Self::Error> {
        self.push(field);
        Ok(())
    }
}

impl Sink for Vec<(Field, Json)> {
    type Error = serde_json::Error;

    fn put(&mut self, field: Field, value: &impl Serialize) -> serde_json::Result<()> {
        serde_json::to_value(value).map(|json| self.push((field, json)))
    }
}

/// Whose fields are written. An observation always has some that the others leave out when they
/// are empty, and only an exchange keeps a group that is.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Observation,
    Exchange,
    Step,
}

struct Groups<'a>(&'a State, Owner);

impl Groups<'_> {
    fn put<S: Sink>(&self, to: &mut S, field: Field) -> Result<(), S::Error> {
        let is_empty =
            if self.1 == Owner::Exchange { self.0.0.is_empty() } else { self.0.is_empty() };
        to.put_if(!is_empty, field, self)
    }
}

impl Serialize for Groups<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let kept = self.0.0.iter().filter(|it| self.1 == Owner::Exchange || self.0.has(*it.0));
        to.collect_map(kept.map(|(group, held)| (group.name(), held)))
    }
}

fn write_given<S: Sink>(to: &mut S, given: &Given, owner: Owner) -> Result<(), S::Error> {
    let Given { class, this, via_parent, strict_types, arguments, named, sends, state, objects } =
        given;
    to.put_if(class.as_ref().is_some_and(|it| !it.is_empty()), Field::Class, class)?;
    to.put_if(this.is_some(), Field::This, this)?;
    to.put_if(*via_parent, Field::ViaParent, &true)?;
    to.put_if(*strict_types, Field::StrictTypes, &true)?;
    to.put_if(owner == Owner::Observation || !arguments.is_empty(), Field::Input, arguments)?;
    to.put_if(!named.is_empty(), Field::Named, named)?;
    to.put_if(sends.is_some(), Field::Sends, sends)?;
    Groups(state, owner).put(to, Field::State)?;
    to.put_if(!objects.is_empty(), Field::Objects, objects)
}

fn write_outcome<S: Sink>(to: &mut S, outcome: &Outcome, owner: Owner) -> Result<(), S::Error> {
    let Outcome {
        yields,
        ending,
        changes,
        state_changes,
        created,
        released,
        response,
        printed,
        warnings,
        gaps,
    } = outcome;
    let (is_whole, output) = (owner == Owner::Observation, outcome.output());
    let class = if let Ending::Throw { class, .. } = ending { class } else { &None };
    to.put_if(!yields.is_empty(), Field::Yields, yields)?;
    to.put_if(is_whole || !output.is_null(), Field::Output, output)?;
    to.put_if(is_whole || class.is_some(), Field::Exception, class)?;
    match ending {
        Ending::Return(_) => {}
        Ending::Throw { thrown, .. } => to.put(Field::Thrown, thrown)?,
        Ending::Exit(status) => to.put(Field::Exit, status)?,
        Ending::Fatal(message) => to.put(Field::Fatal, message)?,
        Ending::Suspended => to.put(Field::Suspended, &true)?,
    }
    to.put_if(!changes.is_empty(), Field::Changes, changes)?;
    Groups(state_changes, owner).put(to, Field::StateChanges)?;
    to.put_if(!created.is_empty(), Field::Created, created)?;
    to.put_if(!released.is_empty(), Field::Released, released)?;
    if let Some(Response { status, headers }) = response {
        to.put(Field::Response, &json!({"status": status, "headers": headers}))?;
    }
    to.put_if(!printed.is_empty(), Field::Printed, printed)?;
    to.put_if(!warnings.is_empty(), Field::Warnings, warnings)?;
    to.put_if(
        !gaps.is_empty(),
        Field::Incomplete,
        &Vec::from_iter(gaps.iter().map(|it| gap_name(*it))),
    )
}

impl Serialize for TapeItem {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Exchange { kind, callee, given, outcome } = match self {
            Self::Exchange(exchange) => &**exchange,
            Self::Shared(name) => return tagged(to, SHARED, name),
        };
        let mut map = Entries(to.serialize_map(None)?);
        map.0.serialize_entry(kind.spelling(), callee)?;
        write_given(&mut map, given, Owner::Exchange)?;
        write_outcome(&mut map, outcome, Owner::Exchange)?;
        map.0.end()
    }
}

impl Serialize for Step {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let (Self { callee, given, outcome, is_discarded }, map) = (self, to.serialize_map(None)?);
        let mut map = Entries(map);
        map.0.serialize_entry(CALL, callee)?;
        write_given(&mut map, given, Owner::Step)?;
        is_discarded.then(|| map.0.serialize_entry(DISCARDED, &true)).transpose()?;
        write_outcome(&mut map, outcome, Owner::Step)?;
        map.0.end()
    }
}

fn format(of: &Observation) -> u64 {
    let mut groups = of.given.state.groups();
    let is_beyond_2 = [Group::Php, Group::Generated, Group::Files, Group::Classes]
        .into_iter()
        .any(|it| of.given.state.has(it))
        || of.root.is_some()
        || of.is_story()
        || of.is_sealed();
    if is_beyond_2 || of.has_insides() || of.has_lazy_object() || of.given.has_omissions() {
        FORMAT
    } else {
        let has_state = groups.any(|(group, _)| group != Group::Settings);
        let has_world = of.is_request() || !of.tape.is_empty();
        1 + u64::from(has_state || has_world || !of.outcome.state_changes.is_empty())
    }
}

/// With `is_identity`, only the fields that its id is a digest of.
fn write<S: Sink>(to: &mut S, it: &Observation, is_identity: bool) -> Result<(), S::Error> {
    let Observation {
        id,
        origin,
        standing,
        seal,
        function,
        sapi,
        root,
        given,
        steps,
        tape,
        outcome,
        notes: _,
    } = it;
    if !is_identity {
        to.put(Field::Format, &format(it))?;
        to.put(Field::Id, id)?;
        to.put(Field::Origin, &origin.spelling())?;
        match standing {
            Standing::Alone => {}
            Standing::Outer => to.put(Field::Outer, &true)?,
            Standing::Within(outer) => to.put(Field::Within, outer)?,
        }
    }
    match seal {
        None => {}
        Some(Seal::Whole { title: None }) => to.put(Field::Sealed, &true)?,
        Some(Seal::Whole { title }) => to.put(Field::Sealed, title)?,
        Some(Seal::Stub { call, outcome }) => {
            to.put(Field::Sealed, &json!({"call": call, "outcome": outcome}))?;
        }
    }
    to.put(Field::Function, function)?;
    to.put_if(sapi.is_some(), Field::Sapi, sapi)?;
    if it.is_stub() {
        return Ok(());
    }
    // The id is the same whether or not the observation turns out to need its recorded root.
    to.put_if(root.is_some() && !is_identity, Field::Root, root)?;
    write_given(to, given, Owner::Observation)?;
    to.put_if(!steps.is_empty(), Field::Steps, steps)?;
    to.put_if(!tape.is_empty(), Field::Tape, tape)?;
    write_outcome(to, outcome, Owner::Observation)
}

impl Serialize for Observation {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut map = Entries(to.serialize_map(None)?);
        write(&mut map, self, false)?;
        self.notes.iter().try_for_each(|(name, note)| map.0.serialize_entry(name, note))?;
        map.0.end()
    }
}

/// The bytes that an id is a digest of.
pub(crate) fn identity(of: &Observation) -> Vec<u8> {
    let mut serializer = serde_json::Serializer::new(Vec::new());
    let mut map = Entries(serializer.serialize_map(None).expect("memory takes it"));
    write(&mut map, of, true).and_then(|()| map.0.end()).expect("it is JSON");
    serializer.into_inner()
}

/// Those that it is written with.
pub(crate) fn fields(of: &Observation) -> Vec<Field> {
    let mut fields: Vec<Field> = Vec::new();
    let Ok(()) = write(&mut fields, of, false);
    fields
}

impl Observation {
    /// For showing it: what it was given and what came of it, field by field.
    pub fn contents(&self) -> Vec<(Field, Json)> {
        let mut all: Vec<(Field, Json)> = Vec::new();
        write(&mut all, self, false).expect("it is JSON");
        all.retain(|it| {
            use Field::{Format, Function, Id, Origin, Outer, Within};
            ![Format, Id, Origin, Outer, Within, Function].contains(&it.0)
        });
        all
    }
}

/// Whether any of the `texts` occurs in the outcome, be it in a string or in a key.
pub(crate) fn mentions_any(outcome: &Outcome, texts: &[&Text]) -> bool {
    let mut fields: Vec<(Field, Json)> = Vec::new();
    write_outcome(&mut fields, outcome, Owner::Observation).expect("it is JSON");
    let json: String = fields.iter().map(|(_, value)| value.to_string()).collect();
    texts.iter().any(|it| json.contains(Json::from(it.as_str()).to_string().trim_matches('"')))
}

// Reading

type Read<T> = Result<T, String>;

/// Parses JSON of any depth, after any byte-order mark. The thread needs the stack that recorded
/// values need.
pub fn parse<T: DeserializeOwned>(json: &[u8]) -> serde_json::Result<T> {
    let mut parser =
        serde_json::Deserializer::from_slice(json.strip_prefix(b"\xef\xbb\xbf").unwrap_or(json));
    parser.disable_recursion_limit();
    let parsed = T::deserialize(&mut parser)?;
    parser.end().map(|()| parsed)
}

/// Names the kind of what was found and not its contents, which may be private.
fn unfit<T>(expected: &str, found: &Json) -> Read<T> {
    let found = match found {
        Json::Null => "null",
        Json::Bool(_) => "a boolean",
        Json::Number(_) => "a number",
        Json::String(_) => "a string",
        Json::Array(_) => "a list",
        Json::Object(_) => "an object",
    };
    Err(format!("expected {expected}, found {found}"))
}

fn int(json: Json) -> Read<i64> {
    json.as_i64().map_or_else(|| unfit("an integer", &json), Ok)
}

fn string(json: Json) -> Read<String> {
    if let Json::String(string) = json { Ok(string) } else { unfit("a string", &json) }
}

fn flag(json: Json) -> Read<bool> {
    json.as_bool().map_or_else(|| unfit("true", &json), Ok)
}

fn spelled<T: Spelled>(json: Json) -> Read<T> {
    string(json).and_then(|name| T::named(&name).ok_or_else(|| format!("{name:?} is unknown")))
}

fn list<T>(json: Json, item: impl Fn(Json) -> Read<T>) -> Read<Vec<T>> {
    let Json::Array(items) = json else { return unfit("a list", &json) };
    items.into_iter().map(item).collect()
}

/// PHP writes an empty map as a list.
fn object(json: Json) -> Read<serde_json::Map<String, Json>> {
    match json {
        Json::Object(entries) => Ok(entries),
        Json::Array(items) if items.is_empty() => Ok(serde_json::Map::new()),
        _ => unfit("an object", &json),
    }
}

fn escaped(spelled: &str) -> Read<Text> {
    Text::escaped(spelled).ok_or_else(|| format!("a {TEXT} has a % that is no escape"))
}

fn read_text(json: Json) -> Read<Text> {
    match json.get(TEXT).and_then(Json::as_str) {
        Some(spelled) => escaped(spelled),
        None => string(json).map(Text::from),
    }
}

fn is_tag(key: &str) -> bool {
    key.starts_with('@') && !key.starts_with(ESCAPED_KEY)
}

fn entry((key, value): (String, Json)) -> Read<(Text, Value)> {
    let key = match key.strip_prefix(ESCAPED_KEY) {
        Some(spelled) => escaped(spelled)?,
        None if is_tag(&key) => return Err(format!("the tag {key:?} is unknown here")),
        None => key.into(),
    };
    Ok((key, read_value(value)?))
}

fn read_map(json: Json) -> Read<Map> {
    object(json)?.into_iter().map(entry).collect()
}

fn read_value(json: Json) -> Read<Value> {
    let mut tags = match json {
        Json::Null => return Ok(Value::Null),
        Json::Bool(flag) => return Ok(flag.into()),
        Json::Number(number) => {
            let float = || number.as_f64().unwrap_or(f64::NAN).into();
            return Ok(number.as_i64().map_or_else(float, Value::Int));
        }
        Json::String(plain) => return Ok(Value::Text(plain.into())),
        Json::Array(_) => return list(json, read_value).map(Value::List),
        Json::Object(ref entries) if !entries.keys().any(|key| is_tag(key)) => {
            return read_map(json).map(Value::from);
        }
        Json::Object(tags) => tags,
    };
    if let Some(array) = tags.shift_remove(ARRAY) {
        let mut number = |tag| tags.shift_remove(tag).map(int).transpose();
        let (next_index, position) = (number(NEXT_INDEX)?, number(POSITION)?);
        return Ok(Value::Cursor(
            Cursor { array: read_value(array)?, next_index, position }.into(),
        ));
    }
    let simple = [POINTER, TEXT, FLOAT, ENUM, UNSET].into_iter();
    match simple.filter_map(|tag| Some((tag, tags.shift_remove(tag)?))).next() {
        Some((POINTER, id)) => int(id).map(Value::Pointer),
        Some((TEXT, spelled)) => escaped(&string(spelled)?).map(Value::Text),
        Some((FLOAT, name)) => match Float::NAMED.into_iter().find(|it| name == it.0) {
            Some((_, float)) => Ok(float.into()),
            None => unfit("NAN, INF, -INF or -0.0", &name),
        },
        Some((ENUM, case)) => read_text(case).map(Value::Enum),
        Some(_) => Ok(Value::Unset),
        None => read_node(tags.into()).map(Value::from),
    }
}

fn read_change(json: Json) -> Read<Change> {
    let (mut head, mut id, mut members) = (None, None, Members::default());
    for (key, value) in object(json)? {
        match key.as_str() {
            OBJECT => head = Some(Head::Object(read_text(value)?)),
            CLOSURE => head = Some(Head::Closure(read_text(value)?)),
            OPAQUE => head = Some(Head::Opaque(read_text(value)?)),
            REFERENCE => head = Some(Head::Reference(read_value(value)?)),
            ID => id = Some(int(value)?),
            tag if is_tag(tag) => {
                members.internals.insert(Internal(tag[1..].into()), read_value(value)?);
            }
            _ => members.properties.extend([entry((key, value))?]),
        }
    }
    Ok(match head {
        Some(head) => Change::Whole(Node { head, id, members }),
        None => Change::Members(members),
    })
}

fn read_node(json: Json) -> Read<Node> {
    match read_change(json)? {
        Change::Whole(node) => Ok(node),
        Change::Members(_) => Err(format!("a value has an unknown tag, or lacks {OBJECT}")),
    }
}

fn by_id<T>(json: Json, item: fn(Json) -> Read<T>) -> Read<Ordered<NodeId, T>> {
    let entry = |(id, json): (String, Json)| {
        Ok((id.parse().map_err(|_| format!("{id:?} is no id"))?, item(json)?))
    };
    object(json)?.into_iter().map(entry).collect()
}

fn read_state(json: Json) -> Read<State> {
    let group = |(name, held): (String, Json)| Ok((spelled(name.into())?, read_value(held)?));
    object(json)?.into_iter().map(group).collect::<Read<_>>().map(State)
}

fn read_seal(mut json: Json) -> Read<Seal> {
    match json {
        Json::Bool(true) => Ok(Seal::Whole { title: None }),
        Json::String(title) => Ok(Seal::Whole { title: Some(title) }),
        Json::Object(_) => {
            let mut words = |name: &str| string(json[name].take());
            Ok(Seal::Stub { call: words("call")?, outcome: words("outcome")? })
        }
        _ => unfit("true, a title or an object", &json),
    }
}

fn read_response(json: Json) -> Read<Response> {
    let mut parts = object(json)?;
    let mut part = |name| parts.shift_remove(name).unwrap_or_default();
    Ok(Response { status: int(part("status"))?, headers: list(part("headers"), read_text)? })
}

fn read_step(json: Json) -> Read<Step> {
    let mut fields = Unread(object(json)?);
    Ok(Step {
        callee: read_text(fields.0.shift_remove(CALL).ok_or("a step has no \"call\"")?)?,
        is_discarded: fields.0.shift_remove(DISCARDED).map(flag).transpose()?.unwrap_or_default(),
        given: fields.given()?,
        outcome: fields.outcome()?,
    })
}

/// The fields that have not been read yet.
struct Unread(serde_json::Map<String, Json>);

impl Unread {
    /// None where it is absent or null.
    fn optional<T>(&mut self, field: Field, read: impl Fn(Json) -> Read<T>) -> Read<Option<T>> {
        let json = self.0.shift_remove(field.name()).filter(|it| !it.is_null());
        json.map(read).transpose().map_err(|why| format!("has a faulty {:?}: {why}", field.name()))
    }

    fn take<T: Default>(&mut self, field: Field, read: impl Fn(Json) -> Read<T>) -> Read<T> {
        self.optional(field, read).map(Option::unwrap_or_default)
    }

    fn require(&self, field: Field) -> Read<()> {
        let lacks = || format!("lacks a valid {:?}", field.name());
        let is_there = |it: &Json| !it.is_null() || field == Field::Output;
        self.0.get(field.name()).is_some_and(is_there).then_some(()).ok_or_else(lacks)
    }

    fn given(&mut self) -> Read<Given> {
        Ok(Given {
            class: self.optional(Field::Class, read_text)?,
            this: self.optional(Field::This, read_value)?,
            via_parent: self.take(Field::ViaParent, flag)?,
            strict_types: self.take(Field::StrictTypes, flag)?,
            arguments: self.take(Field::Input, read_map)?,
            named: self.take(Field::Named, |it| list(it, read_text))?,
            sends: self.optional(Field::Sends, |it| list(it, read_value))?,
            state: self.take(Field::State, read_state)?,
            objects: self.take(Field::Objects, |it| by_id(it, read_node))?,
        })
    }

    fn ending(&mut self) -> Read<Ending> {
        let class = self.optional(Field::Exception, read_text)?;
        let others = [
            self.optional(Field::Thrown, read_value)?.map(|thrown| Ending::Throw { class, thrown }),
            self.optional(Field::Exit, int)?.map(Ending::Exit),
            self.optional(Field::Fatal, read_text)?.map(Ending::Fatal),
            self.take(Field::Suspended, flag)?.then_some(Ending::Suspended),
        ];
        let output = self.take(Field::Output, read_value)?;
        Ok(others.into_iter().flatten().next().unwrap_or(Ending::Return(output)))
    }

    fn outcome(&mut self) -> Read<Outcome> {
        let pair = |it| list(it, read_value)?.try_into().map_err(|_| "expected pairs".to_owned());
        Ok(Outcome {
            yields: self.take(Field::Yields, |it| list(it, pair))?,
            ending: self.ending()?,
            changes: self.take(Field::Changes, |it| by_id(it, read_change))?,
            state_changes: self.take(Field::StateChanges, read_state)?,
            created: self.take(Field::Created, |it| by_id(it, read_node))?,
            released: self.take(Field::Released, |it| list(it, int))?,
            response: self.optional(Field::Response, read_response)?,
            printed: self.take(Field::Printed, read_text)?,
            warnings: self.take(Field::Warnings, |it| list(it, read_text))?,
            gaps: self.take(Field::Incomplete, |it| list(it, spelled))?,
        })
    }

    fn steps(&mut self) -> Read<Vec<Step>> {
        self.take(Field::Steps, |it| list(it, read_step))
    }

    fn standing(&mut self) -> Read<Standing> {
        Ok(match (self.take(Field::Outer, flag)?, self.optional(Field::Within, string)?) {
            (true, _) => Standing::Outer,
            (false, Some(outer)) => Standing::Within(outer),
            (false, None) => Standing::Alone,
        })
    }

    fn observation(mut self) -> Read<Observation> {
        self.0.shift_remove(Field::Format.name());
        Ok(Observation {
            id: self.take(Field::Id, string)?,
            origin: self.take(Field::Origin, spelled)?,
            standing: self.standing()?,
            seal: self.optional(Field::Sealed, read_seal)?,
            function: self.take(Field::Function, read_text)?,
            sapi: self.optional(Field::Sapi, read_text)?,
            root: self.optional(Field::Root, string)?,
            given: self.given()?,
            steps: self.steps()?,
            tape: self.take(Field::Tape, TapeItem::all_from_json)?,
            outcome: self.outcome()?,
            notes: self.0.into_iter().collect(),
        })
    }
}

impl TapeItem {
    /// A tape, or a stretch of one.
    pub fn all_from_json(json: Json) -> Read<Vec<Self>> {
        list(json, |json| {
            let mut fields = Unread(object(json)?);
            if let Some(name) = fields.0.shift_remove(SHARED) {
                return string(name).map(Self::Shared);
            }
            let take = |it: &ExchangeKind| Some((*it, fields.0.shift_remove(it.spelling())?));
            let (kind, callee) =
                ExchangeKind::ALL.iter().find_map(take).ok_or("an exchange has no kind")?;
            let (callee, given, outcome) = (read_text(callee)?, fields.given()?, fields.outcome()?);
            Ok(Self::Exchange(Exchange { kind, callee, given, outcome }.into()))
        })
    }
}

impl Observation {
    /// One that a file holds. The error goes on from "it", and says what to do.
    pub fn from_stored(json: Json) -> Read<Self> {
        let restore = |why| format!("{why}. Restore the file from version control");
        let fields = Unread(object(json).map_err(|_| restore("is other JSON".into()))?);
        match fields.0.get(Field::Format.name()) {
            Some(found) if matches!(found.as_u64(), Some(1..=FORMAT)) => {}
            Some(found) => {
                return Err(format!(
                    "has format {found}, and this asis reads up to {FORMAT}. Upgrade asis"
                ));
            }
            None => {
                let advice = "Move the file, or choose another folder with --out";
                return Err(format!("has no \"format\", so asis did not write it. {advice}"));
            }
        }
        let is_stub = fields.0.get(Field::Sealed.name()).is_some_and(Json::is_object);
        let required = [Field::Id, Field::Function, Field::Input, Field::Output];
        let required = &required[..if is_stub { 2 } else { 4 }];
        let is_whole = required.iter().try_for_each(|it| fields.require(*it));
        is_whole.and_then(|()| fields.observation()).map_err(restore)
    }
}

macro_rules! deserialize {
    ($($type:ty: $read:expr;)*) => {$(
        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                let read: fn(Json) -> Read<Self> = $read;
                read(Json::deserialize(from)?).map_err(de::Error::custom)
            }
        }
    )*};
}

deserialize! {
    Value: read_value;
    Group: spelled;
    Step: read_step;
    Observation: |json| Unread(object(json)?).observation();
    Replayed: |json| {
        let mut fields = Unread(object(json)?);
        let (sends, steps) = (fields.given()?.sends, fields.steps()?);
        Ok(Replayed { sends, outcome: fields.outcome()?, steps })
    };
    Amendment: |json| {
        let mut fields = Unread(object(json)?);
        Ok(Amendment {
            warnings: fields.take(Field::Warnings, |it| list(it, read_text))?,
            fatal: fields.optional(Field::Fatal, read_text)?,
            printed: fields.optional(Field::Printed, read_text)?,
        })
    };
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    fn names<T: Spelled>() -> BTreeSet<&'static str> {
        T::ALL.iter().map(|it| it.spelling()).collect()
    }

    #[test]
    fn the_schema_names_what_the_types_do() {
        let schema: Json = serde_json::from_str(SCHEMA).unwrap();
        let at = |path: &str| match schema.pointer(path).unwrap() {
            Json::Object(properties) => BTreeSet::from_iter(properties.keys().map(String::as_str)),
            list => list.as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect(),
        };
        assert_eq!(at("/items/properties"), names::<Field>());
        assert_eq!(at("/items/properties/origin/enum"), names::<Origin>());
        assert_eq!(at("/items/properties/incomplete/items/enum"), names::<Gap>());
        assert_eq!(at("/$defs/state/properties"), names::<Group>());
        assert_eq!(&at("/$defs/exchange/properties") - &names::<Field>(), names::<ExchangeKind>());
        assert_eq!(at("/$defs/tag/properties"), [POINTER, FLOAT, ENUM, UNSET].into());
        assert_eq!(at("/$defs/hinted/properties"), [ARRAY, NEXT_INDEX, POSITION].into());
        assert_eq!(at("/$defs/tag/properties/@float/enum"), Float::NAMED.map(|it| it.0).into());
        let formats = &schema["items"]["properties"]["format"]["enum"];
        assert_eq!(*formats, Json::from_iter(1..=FORMAT));
    }

    #[test]
    fn every_field_and_tag_is_written_as_it_was_read() {
        let stored = json!({
            "format": 3, "id": "1", "origin": "derived", "within": "2", "sealed": "GET /",
            "function": "A::f",
            "sapi": "cli", "root": "/srv", "class": "B",
            "this": {"@object": "A", "@id": 1, "@items": [], "b": {"@unset": true}},
            "viaParent": true, "strictTypes": true,
            "input": {"a": {"@text": "%{root}/caf%E9"}, "0": {"@text:@k%25": {"@float": "-0.0"}}},
            "named": ["a"], "sends": [],
            "state": {"ini": {"precision": "3"}, "globals": {"g": {"@array": [1.0], "@next": 4}}},
            "objects": {"2": {"@reference": {"@enum": "E::X"}}},
            "steps": [{"call": "A::g", "this": {"@see": 1}, "discarded": true, "printed": "y"}],
            "tape": [{"read": "time", "output": false, "stateChanges": {"globals": {}}}, {"@shared": "a"}],
            "yields": [[0, {"@closure": "f#1"}]], "output": null, "exception": "E",
            "thrown": {"@see": 3}, "changes": {"1": {"b": 2}, "2": {"@reference": 1}},
            "stateChanges": {"statics": {"A::$n": 1}}, "created": {"3": {"@opaque": "E"}},
            "released": [1], "response": {"status": 200, "headers": ["A: b"]}, "printed": "x",
            "warnings": ["w"], "incomplete": ["late"], "comment": "mine"
        });
        assert_eq!(Observation::from_stored(stored.clone()).unwrap().to_json(), stored.to_string());
    }

    #[test]
    fn a_fault_names_its_field_and_not_its_contents() {
        let stored = json!({"format": 1, "id": "1", "function": "f", "input": {}, "output": 1, "named": "hunter2"});
        let fault = Observation::from_stored(stored).unwrap_err();
        assert!(fault.starts_with(r#"has a faulty "named": expected a list, found a string."#));
    }
}
