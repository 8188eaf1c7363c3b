//! Makes one small change to what an observation was given.

use super::hints::{Hints, Nearby, Parameter};
use super::input::{Input, Position};
use super::random::Random;
use super::scalars;
use asis_observation::Value;

pub struct Variation<'a> {
    pub random: &'a mut Random,
    pub hints: &'a Hints,
    pub nearby: &'a Nearby,
    /// Empty if the function's declaration is not among the mutated files.
    pub parameters: &'a [Parameter],
}

/// Whether it is null, or anything else that has no neighbours to be varied to.
fn is_closed(value: &Value) -> bool {
    match value {
        Value::Bool(_) | Value::Int(_) | Value::List(_) | Value::Map(_) => false,
        Value::Float(float) => float.name().is_some(),
        _ => value.as_plain().is_none(),
    }
}

/// The empty value of each type that a parameter admits.
fn empties(parameter: &Parameter) -> Vec<Value> {
    let all = [
        ("null", Value::Null),
        ("int", 0.into()),
        ("float", 0.0.into()),
        ("string", "".into()),
        ("bool", false.into()),
        ("false", false.into()),
        ("array", Value::List(Vec::new())),
    ];
    let admits = |name: &str| {
        parameter.types.is_empty() || parameter.types.iter().any(|it| it == name || it == "mixed")
    };
    all.into_iter().filter(|(name, _)| admits(name)).map(|(_, value)| value).collect()
}

impl Variation<'_> {
    /// Makes so many changes. `positions` are those of the input as it is.
    pub fn apply(&mut self, input: &mut Input, positions: &[Position], changes: usize) {
        let mut fresh: Option<Vec<Position>> = None;
        for left in (0..changes).rev() {
            let has_moved = self.change(input, fresh.as_deref().unwrap_or(positions));
            if has_moved && left > 0 {
                fresh = Some(input.positions());
            }
        }
    }

    /// Returns whether the input's positions may be others now.
    fn change(&mut self, input: &mut Input, positions: &[Position]) -> bool {
        if self.random.one_in(8) && self.change_arity(input) {
            return true;
        }
        // Arguments come first: a changed property may be a state that the program never reaches.
        let weight = |position: &Position| {
            let mentions =
                self.nearby.names.get(&position.name).map_or(0, |&times| 2 + times.min(12));
            let interest = 1 + 2 * mentions + if position.is_argument() { 24 } else { 0 };
            4096 * interest
                / position.peers
                / position.depth.max(1).pow(2)
                / (1 + position.slot.matches('[').count()).pow(2)
        };
        let Some(position) = self.random.weighted(positions, weight) else { return false };
        let value = self.other_value(input, position, positions);
        let is_nested = [&value, input.get(position)].iter().any(|it| {
            matches!(it, Value::List(_) | Value::Map(_)) || (is_closed(it) && !it.is_null())
        });
        input.set(position, value);
        is_nested
    }

    /// Leaves out the last argument, or passes one more.
    fn change_arity(&mut self, input: &mut Input) -> bool {
        let (function, is_named) =
            (input.call.function.clone(), !input.call.given.named.is_empty());
        let count = input.call.given.arguments.len();
        let is_free = |it: &&Parameter| it.is_optional && it.is_plain && !is_named;
        let last = count.checked_sub(1).and_then(|it| self.parameters.get(it)).filter(is_free);
        let next = self
            .parameters
            .get(count)
            .filter(is_free)
            .filter(|_| last.is_none() || self.random.one_in(2));
        if let Some(next) = next {
            let fragment = self.fragment(input, &format!("{function} {}", next.name));
            let Some(value) = fragment.or_else(|| self.random.pick(&empties(next)).cloned()) else {
                return false;
            };
            input.call.given.arguments.insert(next.name.as_str().into(), value);
        } else if let Some(last) = last {
            input.call.given.arguments.shift_remove(last.name.as_str());
        }
        next.or(last).is_some()
    }

    /// A value that some observation has in the same slot, and which therefore has the right type.
    fn fragment(&mut self, input: &mut Input, slot: &str) -> Option<Value> {
        Some(input.adopt(self.random.pick(self.hints.fragments.get(slot)?)?))
    }

    fn other_value(
        &mut self,
        input: &mut Input,
        position: &Position,
        positions: &[Position],
    ) -> Value {
        let value = input.get(position).clone();
        let parameter = self
            .parameters
            .iter()
            .find(|it| it.name == position.name && it.is_plain && position.is_whole_argument());
        let empty = parameter.map(empties).and_then(|it| self.random.pick(&it).cloned());
        let is_alike = |other: &&Value| match value.as_plain().zip(other.as_plain()) {
            Some((one, other)) => scalars::is_numeral(one) == scalars::is_numeral(other),
            _ => input.class(&value).is_some() && input.class(&value) == input.class(other),
        };
        let values =
            || positions.iter().take(60).map(|it| input.get(it)).chain(&input.call.given.this);
        let twin = self
            .random
            .pick(&Vec::from_iter(values().filter(is_alike).filter(|it| **it != value)))
            .map(|it| (*it).clone());
        let size = |it: &Value| match it {
            Value::List(items) => Some(items.len() as i64),
            _ => it.as_int().or(it.as_plain().map(|it| it.chars().count() as i64)),
        };
        let numbers = Vec::from_iter(values().filter_map(size));
        let borrowed = match self.random.below(if is_closed(&value) { 5 } else { 14 }) {
            0 => empty.clone(),
            1 => twin,
            2..=4 => self.fragment(input, &position.slot),
            _ => None,
        };
        if let Some(borrowed) = borrowed.filter(|it| *it != value) {
            return borrowed;
        }
        let (random, nearby) = (&mut *self.random, self.nearby);
        match &value {
            _ if is_closed(&value) => self.other_case(&value).or(empty).unwrap_or(value),
            Value::Bool(flag) => (!flag).into(),
            Value::Int(whole) => scalars::integer(random, *whole, nearby, &numbers).into(),
            Value::Float(float) => scalars::float(random, float.0, nearby).into(),
            // In a property, a number is likely to have been checked already.
            Value::Text(text)
                if scalars::is_numeral(text.as_str())
                    && !(position.is_argument() && random.one_in(4)) =>
            {
                Value::Text(scalars::numeral(random, text.as_str(), nearby, &numbers).into())
            }
            Value::Text(text) => {
                let kin = self.hints.texts.get(&position.name).map_or(&[][..], Vec::as_slice);
                Value::Text(scalars::text(random, text.as_str(), nearby, kin).into())
            }
            _ => self.other_array(input, position, value),
        }
    }

    /// Another case of an enum, among those that the code names.
    fn other_case(&mut self, value: &Value) -> Option<Value> {
        let Value::Enum(case) = value else { return None };
        let (class, _) = case.plain()?.rsplit_once("::")?;
        let is_its = |(owner, _): &&(String, String)| {
            owner == "self" || owner.rsplit('\\').next() == class.rsplit('\\').next()
        };
        let (_, case) = self
            .random
            .pick(&Vec::from_iter(self.nearby.members.iter().filter(is_its)))
            .copied()?;
        Some(Value::Enum(format!("{class}::{case}").into()))
    }

    fn other_array(&mut self, input: &mut Input, position: &Position, mut array: Value) -> Value {
        match (&mut array, self.random.below(7)) {
            (_, 0) => return Value::List(Vec::new()),
            (Value::List(items), choice) => {
                let (at, other) = (self.random.below(items.len()), self.random.below(items.len()));
                match choice {
                    1 if !items.is_empty() => _ = items.remove(at),
                    2 if !items.is_empty() => items.insert(other, items[at].clone()),
                    3 if at != other => items.swap(at, other),
                    4 if items.len() > 1 => items.truncate(1),
                    _ => {
                        let word = self
                            .random
                            .pick(&self.nearby.texts)
                            .filter(|_| position.is_argument())
                            .map(|it| it.as_str().into());
                        items
                            .extend(self.fragment(input, &format!("{}[]", position.slot)).or(word));
                    }
                }
            }
            (Value::Map(items), choice) => {
                let (key, item) = items
                    .iter()
                    .nth(self.random.below(items.len()))
                    .map(|it| (it.0.clone(), it.1.clone()))
                    .unwrap_or_default();
                match self.random.pick(&self.nearby.texts).filter(|_| choice > 3) {
                    Some(word) => _ = items.insert(word.as_str().into(), item),
                    None => _ = items.shift_remove(&key),
                }
                if items.is_empty() {
                    return Value::List(Vec::new());
                }
            }
            _ => {}
        }
        array
    }
}
