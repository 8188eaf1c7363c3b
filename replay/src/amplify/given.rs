//! What an observation was given, with every object in one table, and the places in it that can vary.

use crate::fixture::{Entry, Fields};
use serde::Serialize;
use serde_json::Value;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::rc::Rc;

/// The fields that hold values, and the others that a call needs.
const ROOTS: [&str; 4] = ["input", "this", "sends", "state"];
const REST: [&str; 8] =
    ["format", "function", "class", "viaParent", "strictTypes", "named", "tape", "released"];
const STATE: [&str; 4] = ["globals", "statics", "variables", "constants"];

/// Shared, since a variation changes few of the objects that it copies.
type Table = BTreeMap<u64, Rc<Value>>;

#[derive(Clone)]
pub struct Given {
    pub fields: Fields,
    objects: Table,
}

/// A value with the objects that it leads to, which can be put in another observation.
#[derive(Clone, PartialEq)]
pub struct Graft {
    pub value: Value,
    objects: Table,
}

/// Where a value stands.
pub struct Spot {
    /// The object that holds it, or none for the observation's own fields.
    holder: Option<u64>,
    path: Vec<String>,
    /// Shared by the places that hold the same sort of value: a parameter, a property, its items.
    pub slot: String,
    /// The parameter, property or global that it is, or is an item of.
    pub name: String,
    /// How many objects lie on the way to it.
    pub depth: usize,
    /// How many spots have its slot.
    pub crowd: usize,
}

impl Spot {
    pub fn is_argument(&self) -> bool {
        self.holder.is_none() && self.path[0] == "input"
    }

    pub fn is_whole_argument(&self) -> bool {
        self.is_argument() && self.path.len() == 2
    }
}

fn children(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => Vec::new(),
    }
}

fn ids(value: &Value, found: &mut impl FnMut(u64)) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| ids(item, found)),
        Value::Object(fields) => {
            fields.get("@see").and_then(Value::as_u64).into_iter().for_each(&mut *found);
            fields.values().for_each(|field| ids(field, found));
        }
        _ => {}
    }
}

fn renumber(value: &mut Value, by: u64) {
    match value.get("@see").and_then(Value::as_u64) {
        Some(id) => value["@see"] = (id + by).into(),
        None => children(value).into_iter().for_each(|child| renumber(child, by)),
    }
}

/// Whether it is a PHP array, as opposed to a tagged value.
pub fn is_array(value: &Value) -> bool {
    value.is_array()
        || value.as_object().is_some_and(|it| it.keys().all(|key| !key.starts_with('@')))
}

impl Given {
    pub fn of(entry: &Entry) -> Self {
        let flat = entry.flattened();
        let field = |name: &&str| Some((name.to_string(), flat.get(name)?.clone()));
        let table = flat.get("objects").and_then(Value::as_object).into_iter().flatten();
        let objects =
            table.filter_map(|(id, it)| Some((id.parse().ok()?, it.clone().into()))).collect();
        Self { fields: ROOTS.iter().chain(&REST).filter_map(field).collect(), objects }
    }

    /// The objects that these values lead to, unless they are more than `most`.
    fn reached<'a>(
        &'a self,
        values: impl Iterator<Item = &'a Value>,
        most: usize,
    ) -> Option<Table> {
        let (mut waiting, mut table) = (Vec::new(), Table::new());
        values.for_each(|value| ids(value, &mut |id| waiting.push(id)));
        while let Some(id) = waiting.pop().filter(|_| table.len() <= most) {
            if let Some(definition) = self.objects.get(&id).filter(|_| !table.contains_key(&id)) {
                ids(definition, &mut |id| waiting.push(id));
                table.insert(id, definition.clone());
            }
        }
        (table.len() <= most).then_some(table)
    }

    /// A flat entry without an outcome, on one line.
    pub fn to_json(&self) -> String {
        #[derive(Serialize)]
        struct Flat<'a> {
            #[serde(flatten)]
            fields: &'a Fields,
            id: &'a str,
            origin: &'a str,
            objects: BTreeMap<u64, &'a Value>,
        }
        let roots = ROOTS.iter().filter_map(|it| self.fields.get(*it));
        let reached = self.reached(roots, usize::MAX).unwrap_or_default();
        let objects = reached.iter().map(|(id, it)| (*id, &**it)).collect();
        let flat = Flat { fields: &self.fields, id: "", origin: "derived", objects };
        serde_json::to_string(&flat).expect("it is JSON")
    }

    /// Nearest first.
    pub fn spots(&self) -> Vec<Spot> {
        let function = self.fields["function"].to_string();
        let mut waiting = VecDeque::new();
        let mut start = |path: &[&str], owner: &str, roots: Option<&Value>| {
            for (name, _) in roots.and_then(Value::as_object).into_iter().flatten() {
                let path = path.iter().map(|it| it.to_string()).chain([name.clone()]).collect();
                waiting.push_back(Spot {
                    holder: None,
                    path,
                    slot: format!("{owner} {name}"),
                    name: name.clone(),
                    depth: 0,
                    crowd: 0,
                });
            }
        };
        start(&["input"], &function, self.fields.get("input"));
        STATE.iter().for_each(|group| {
            start(&["state", group], group, self.fields.get("state").and_then(|it| it.get(group)))
        });
        let (mut spots, mut seen) = (Vec::new(), std::collections::HashSet::new());
        let mut enter = |value: &Value, depth: usize, waiting: &mut VecDeque<Spot>| {
            let Some(id) = value.get("@see").and_then(Value::as_u64).filter(|id| seen.insert(*id))
            else {
                return;
            };
            let Some(fields) = self.objects.get(&id).and_then(|it| it.as_object()) else { return };
            let class = fields.get("@object").map_or("reference".into(), Value::to_string);
            let is_open = |name: &&String| {
                *name == "@reference" || (fields.contains_key("@object") && !name.starts_with('@'))
            };
            waiting.extend(fields.keys().filter(is_open).map(|name| Spot {
                holder: Some(id),
                path: vec![name.clone()],
                slot: format!("{} {name}", if name == "@reference" { &function } else { &class }),
                name: name.rsplit("::").next().unwrap_or(name).into(),
                depth: depth + 1,
                crowd: 0,
            }));
        };
        self.fields.get("this").into_iter().for_each(|this| enter(this, 0, &mut waiting));
        while let Some(spot) = waiting.pop_front().filter(|_| spots.len() < 2000) {
            let value = self.get(&spot);
            enter(value, spot.depth, &mut waiting);
            let keys: Vec<String> = match value {
                Value::Array(items) => (0..items.len().min(40)).map(|it| it.to_string()).collect(),
                Value::Object(items) if is_array(value) => items.keys().take(40).cloned().collect(),
                _ => Vec::new(),
            };
            waiting.extend(keys.into_iter().map(|key| {
                let is_named = key.parse::<i64>().is_err();
                let slot = format!("{}[{}]", spot.slot, if is_named { &key } else { "" });
                Spot {
                    path: [&spot.path[..], &[key]].concat(),
                    slot,
                    name: spot.name.clone(),
                    ..spot
                }
            }));
            spots.push(spot);
        }
        let mut crowds: HashMap<String, usize> = HashMap::new();
        spots.iter().for_each(|spot| *crowds.entry(spot.slot.clone()).or_default() += 1);
        spots.iter_mut().for_each(|spot| spot.crowd = crowds[&spot.slot]);
        spots
    }

    pub fn get(&self, spot: &Spot) -> &Value {
        let top = spot
            .holder
            .map_or_else(|| &self.fields[&spot.path[0]], |id| &self.objects[&id][&spot.path[0]]);
        spot.path[1..].iter().fold(top, |value, key| match (value, key.parse::<usize>()) {
            (Value::Array(items), Ok(index)) => &items[index],
            _ => &value[key],
        })
    }

    pub fn set(&mut self, spot: &Spot, new: Value) {
        let top = match spot.holder.and_then(|id| self.objects.get_mut(&id)) {
            Some(holder) => &mut Rc::make_mut(holder)[&spot.path[0]],
            None => &mut self.fields[&spot.path[0]],
        };
        *spot.path[1..].iter().fold(top, |value, key| {
            match (value.is_array(), key.parse::<usize>()) {
                (true, Ok(index)) => &mut value[index],
                _ => &mut value[key],
            }
        }) = new;
    }

    /// The class of the object that a value points at.
    pub fn class(&self, value: &Value) -> Option<&Value> {
        self.objects.get(&value.get("@see")?.as_u64()?)?.get("@object")
    }

    /// None if the value is large, or is tied to this observation's tape.
    pub fn graft(&self, value: &Value) -> Option<Graft> {
        let objects = self.reached([value].into_iter(), 8)?;
        let values = objects.values().map(|it| &**it).chain([value]);
        let bytes: usize = values.map(|it| it.to_string().len()).sum();
        let is_free = objects.values().all(|it| it.get("@opaque").is_none());
        (is_free && bytes < 2000).then(|| Graft { value: value.clone(), objects })
    }

    /// Adds the graft's objects, and returns its value.
    pub fn adopt(&mut self, graft: &Graft) -> Value {
        let by = self.objects.keys().next_back().copied().unwrap_or(0);
        let renumbered = |value: &Value| {
            let mut value = value.clone();
            renumber(&mut value, by);
            value
        };
        self.objects.extend(graft.objects.iter().map(|(id, it)| (id + by, renumbered(it).into())));
        renumbered(&graft.value)
    }
}
