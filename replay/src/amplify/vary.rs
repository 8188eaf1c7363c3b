//! Makes one small change to what an observation was given.

use super::dice::Dice;
use super::given::{Given, Spot, is_array};
use super::hints::{Hints, Nearby, Parameter};
use super::scalars;
use serde_json::{Value, json};

pub struct Variation<'a> {
    pub dice: &'a mut Dice,
    pub hints: &'a Hints,
    pub nearby: &'a Nearby,
    /// Empty if the function's declaration is not among the mutated files.
    pub parameters: &'a [Parameter],
}

/// The empty value of each type that a parameter admits.
fn empties(parameter: &Parameter) -> Vec<Value> {
    let all =
        [("null", json!(null)), ("int", json!(0)), ("float", json!(0.0)), ("string", json!(""))];
    let all = all.into_iter().chain([
        ("bool", json!(false)),
        ("false", json!(false)),
        ("array", json!([])),
    ]);
    let admits = |name: &str| {
        parameter.types.is_empty() || parameter.types.iter().any(|it| it == name || it == "mixed")
    };
    all.filter(|(name, _)| admits(name)).map(|(_, value)| value).collect()
}

impl Variation<'_> {
    /// Makes so many changes. `spots` are those of the input as it is.
    pub fn apply(&mut self, given: &mut Given, spots: &[Spot], changes: usize) {
        let mut fresh: Option<Vec<Spot>> = None;
        for left in (0..changes).rev() {
            let has_moved_spots = self.change(given, fresh.as_deref().unwrap_or(spots));
            if has_moved_spots && left > 0 {
                fresh = Some(given.spots());
            }
        }
    }

    /// Returns whether the input's spots may be others now.
    fn change(&mut self, given: &mut Given, spots: &[Spot]) -> bool {
        if self.dice.one_in(8) && self.change_arity(given) {
            return true;
        }
        // Arguments come first: a changed property may be a state that the program never reaches.
        let weight = |spot: &Spot| {
            let mentions = self.nearby.names.get(&spot.name).map_or(0, |&times| 2 + times.min(12));
            let interest = 1 + 2 * mentions + if spot.is_argument() { 24 } else { 0 };
            4096 * interest
                / spot.crowd
                / spot.depth.max(1).pow(2)
                / (1 + spot.slot.matches('[').count()).pow(2)
        };
        let Some(spot) = self.dice.weighted(spots, weight) else { return false };
        let value = self.other_value(given, spot, spots);
        let is_nested = [&value, given.get(spot)].iter().any(|it| it.is_array() || it.is_object());
        given.set(spot, value);
        is_nested
    }

    /// Leaves out the last argument, or passes one more.
    fn change_arity(&mut self, given: &mut Given) -> bool {
        let (function, is_named) =
            (given.fields["function"].to_string(), given.fields.contains_key("named"));
        let count = given.fields["input"].as_object().map_or(0, |it| it.len());
        let is_free = |it: &&Parameter| it.is_optional && it.is_plain && !is_named;
        let last = count.checked_sub(1).and_then(|it| self.parameters.get(it)).filter(is_free);
        let next = self
            .parameters
            .get(count)
            .filter(is_free)
            .filter(|_| last.is_none() || self.dice.one_in(2));
        if let Some(next) = next {
            let graft = self.graft(given, &format!("{function} {}", next.name));
            let Some(value) = graft.or_else(|| self.dice.pick(&empties(next)).cloned()) else {
                return false;
            };
            given.fields["input"][&next.name] = value;
        } else if let (Some(last), Some(input)) = (last, given.fields["input"].as_object_mut()) {
            input.shift_remove(&last.name);
        }
        next.or(last).is_some()
    }

    /// A value that some observation has in the same slot, and which therefore has the right type.
    fn graft(&mut self, given: &mut Given, slot: &str) -> Option<Value> {
        Some(given.adopt(self.dice.pick(self.hints.grafts.get(slot)?)?))
    }

    fn other_value(&mut self, given: &mut Given, spot: &Spot, spots: &[Spot]) -> Value {
        let value = given.get(spot).clone();
        let parameter = self
            .parameters
            .iter()
            .find(|it| it.name == spot.name && it.is_plain && spot.is_whole_argument());
        let empty = parameter.map(empties).and_then(|it| self.dice.pick(&it).cloned());
        let is_closed = value.is_null() || (value.is_object() && !is_array(&value));
        let is_alike = |other: &&Value| match (&value, other) {
            (Value::String(one), Value::String(other)) => {
                scalars::is_numeral(one) == scalars::is_numeral(other)
            }
            _ => given.class(&value).is_some() && given.class(&value) == given.class(other),
        };
        let values =
            || spots.iter().take(60).map(|it| given.get(it)).chain(given.fields.get("this"));
        let twin = self
            .dice
            .pick(&Vec::from_iter(values().filter(is_alike).filter(|it| **it != value)))
            .map(|it| (*it).clone());
        let size = |it: &Value| {
            it.as_i64()
                .or(it.as_str().map(|it| it.chars().count() as i64))
                .or(it.as_array().map(|it| it.len() as i64))
        };
        let numbers = Vec::from_iter(values().filter_map(size));
        let borrowed = match self.dice.below(if is_closed { 5 } else { 14 }) {
            0 => empty.clone(),
            1 => twin,
            2..=4 => self.graft(given, &spot.slot),
            _ => None,
        };
        if let Some(borrowed) = borrowed.filter(|it| *it != value) {
            return borrowed;
        }
        let (dice, nearby) = (&mut *self.dice, self.nearby);
        match &value {
            Value::Bool(flag) => json!(!flag),
            Value::Number(number) => match number.as_i64() {
                Some(whole) => json!(scalars::integer(dice, whole, nearby, &numbers)),
                None => json!(scalars::float(dice, number.as_f64().unwrap_or_default(), nearby)),
            },
            // In a property, a number is likely to have been checked already.
            Value::String(text)
                if scalars::is_numeral(text) && !(spot.is_argument() && dice.one_in(4)) =>
            {
                json!(scalars::numeral(dice, text, nearby, &numbers))
            }
            Value::String(text) => {
                let kin = self.hints.texts.get(&spot.name).map_or(&[][..], Vec::as_slice);
                json!(scalars::text(dice, text, nearby, kin))
            }
            _ if is_array(&value) => self.other_array(given, spot, value),
            _ => self.other_case(&value).or(empty).unwrap_or(value),
        }
    }

    /// Another case of an enum, among those that the code names.
    fn other_case(&mut self, value: &Value) -> Option<Value> {
        let (class, _) = value.get("@enum")?.as_str()?.rsplit_once("::")?;
        let is_its = |(owner, _): &&(String, String)| {
            owner == "self" || owner.rsplit('\\').next() == class.rsplit('\\').next()
        };
        let (_, case) =
            self.dice.pick(&Vec::from_iter(self.nearby.members.iter().filter(is_its))).copied()?;
        Some(json!({"@enum": format!("{class}::{case}")}))
    }

    fn other_array(&mut self, given: &mut Given, spot: &Spot, mut array: Value) -> Value {
        match (&mut array, self.dice.below(7)) {
            (_, 0) => return json!([]),
            (Value::Array(items), choice) => {
                let (at, other) = (self.dice.below(items.len()), self.dice.below(items.len()));
                match choice {
                    1 if !items.is_empty() => _ = items.remove(at),
                    2 if !items.is_empty() => items.insert(other, items[at].clone()),
                    3 if at != other => items.swap(at, other),
                    4 if items.len() > 1 => items.truncate(1),
                    _ => {
                        let word = self
                            .dice
                            .pick(&self.nearby.texts)
                            .filter(|_| spot.is_argument())
                            .map(|it| json!(it));
                        items.extend(self.graft(given, &format!("{}[]", spot.slot)).or(word));
                    }
                }
            }
            (Value::Object(items), choice) => {
                let (key, item) = items
                    .iter()
                    .nth(self.dice.below(items.len()))
                    .map(|it| (it.0.clone(), it.1.clone()))
                    .unwrap_or_default();
                match self
                    .dice
                    .pick(&self.nearby.texts)
                    .filter(|word| choice > 3 && !word.starts_with('@'))
                {
                    Some(word) => _ = items.insert(word.clone(), item),
                    None => _ = items.shift_remove(&key),
                }
                if items.is_empty() {
                    return json!([]);
                }
            }
            _ => {}
        }
        array
    }
}
