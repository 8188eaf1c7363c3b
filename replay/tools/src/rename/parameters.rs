//! Fits a function's recorded arguments to its parameters of today.

use asis_observation::{Content, Field, Given, Map, Observation, Text, Value};
use asis_worker::jobs::Signature;

/// So many ways to pair the old names with the new ones are tried.
const MOST_PAIRINGS: usize = 24;

/// For each recorded parameter, its name of today.
#[derive(Clone, PartialEq)]
pub struct Fit {
    pairs: Vec<(String, String)>,
    parameters: Vec<String>,
}

fn is_surplus(key: &str) -> bool {
    key.starts_with(|it: char| it.is_ascii_digit())
}

/// Every way to give each of `count` things a different one of `names`, those in order first.
fn pairings<'a>(count: usize, names: &[&'a String]) -> Vec<Vec<&'a String>> {
    let mut all: Vec<Vec<usize>> = vec![Vec::new()];
    for _ in 0..count {
        let longer = all.iter().flat_map(|start| {
            let free = (0..names.len()).filter(|index| !start.contains(index));
            free.map(|index| [&start[..], &[index]].concat())
        });
        all = longer.take(10 * MOST_PAIRINGS).collect();
    }
    all.sort_by_key(|indexes| !indexes.is_sorted());
    let named = |indexes: Vec<usize>| indexes.into_iter().map(|index| names[index]).collect();
    all.into_iter().take(MOST_PAIRINGS).map(named).collect()
}

impl Fit {
    /// The likeliest first. None if the calls fit as they are.
    pub fn all<'a>(calls: impl Iterator<Item = &'a Given>, signature: &Signature) -> Vec<Self> {
        let parameters = &signature.parameters;
        let (mut positional, mut named) = (Vec::<String>::new(), Vec::<String>::new());
        let mut fits = true;
        for given in calls {
            let keys = given.arguments.keys().filter(|key| !is_surplus(key.as_str()));
            for (position, (is_named, key)) in
                keys.map(|it| (given.named.contains(it), it.to_string())).enumerate()
            {
                if !is_named {
                    fits &= parameters.get(position) == Some(&key);
                    positional.extend((!positional.contains(&key)).then_some(key));
                } else if parameters.contains(&key) || !signature.is_variadic {
                    fits &= parameters.contains(&key);
                    named.extend((!named.contains(&key)).then_some(key));
                }
            }
        }
        if fits {
            return Vec::new();
        }
        named.retain(|key| !positional.contains(key));
        let old: Vec<&String> = positional.iter().chain(&named).collect();
        let gone = old.iter().filter(|key| !parameters.contains(key)).count();
        let new: Vec<&String> = parameters.iter().filter(|it| !old.contains(it)).collect();
        let fit = |pairs| Self { pairs, parameters: parameters.clone() };
        let by_name = pairings(gone, &new).into_iter().map(|names| {
            let mut names = names.into_iter();
            let mut today =
                |key| if parameters.contains(key) { key } else { names.next().unwrap_or(key) };
            fit(old.iter().map(|key| ((*key).clone(), today(key).clone())).collect())
        });
        let mut all: Vec<Self> = by_name.collect();
        // The parameters may have traded names and kept their places.
        let by_place = fit(old.iter().copied().cloned().zip(parameters.iter().cloned()).collect());
        if old.len() <= parameters.len() && !all.contains(&by_place) {
            all.push(by_place);
        }
        all
    }

    /// Whether each argument goes to the parameter of its own name, which takes no guessing.
    pub fn keeps_names(&self) -> bool {
        self.pairs.iter().all(|(old, new)| old == new)
    }

    /// Such as `($a, $b)` and `($b, $first)`, with what became of each renamed one.
    pub fn describe(&self) -> (String, String) {
        let today =
            |name: &String| match self.pairs.iter().find(|(old, new)| new == name && old != new) {
                Some((old, _)) => format!("${name} was ${old}"),
                None => format!("${name}"),
            };
        let old = Vec::from_iter(self.pairs.iter().map(|(old, _)| format!("${old}")));
        let new = Vec::from_iter(self.parameters.iter().map(today));
        (format!("({})", old.join(", ")), format!("({})", new.join(", ")))
    }

    /// An argument that follows a gap is passed by name.
    pub fn apply(&self, observation: &Observation) -> Observation {
        let place = |name: &str| self.parameters.iter().position(|it| it == name);
        let mut arguments: Vec<(&str, &Value, bool)> = Vec::new();
        for (key, value) in observation.given.arguments.iter() {
            let name = self
                .pairs
                .iter()
                .find(|(old, _)| *key == **old)
                .map_or(key.as_str(), |(_, new)| new);
            arguments.push((name, value, observation.is_named(key)));
        }
        arguments.sort_by_key(|(name, ..)| place(name).unwrap_or(usize::MAX));
        let (mut input, mut named) = (Map::default(), Vec::new());
        for (index, (name, value, was_named)) in arguments.into_iter().enumerate() {
            if is_surplus(name) && (!named.is_empty() || index < self.parameters.len()) {
                return observation.clone();
            }
            if !is_surplus(name) && (was_named || !named.is_empty() || place(name) != Some(index)) {
                named.push(name.into());
            }
            input.insert(
                if is_surplus(name) { index.to_string().into() } else { name.into() },
                value.clone(),
            );
        }
        let mut fitted = observation.clone();
        (fitted.given.arguments, fitted.given.named) = (input, named);
        fitted.outcome.visit(&mut |field, content| match (field, content) {
            (Field::Warnings, Content::Text(warning)) => self.renumber(warning),
            (Field::Thrown, thrown) => thrown.each_value(&mut |value| {
                if let Value::Text(text) = value {
                    self.renumber(text);
                }
            }),
            _ => {}
        });
        fitted
    }

    /// The same for a story's calls of the `function`.
    pub fn apply_to_steps(&self, story: &mut Observation, function: &str) {
        for step in story.steps.iter_mut().filter(|it| it.callee == *function) {
            let Observation { given, outcome, .. } = self.apply(&step.as_call());
            (step.given, step.outcome) = (given, outcome);
        }
    }

    /// PHP's messages name an argument by its place and its parameter.
    fn renumber(&self, message: &mut Text) {
        let text = message.as_str();
        let found = self.pairs.iter().zip(1..).find_map(|((old, new), number)| {
            let place = self.parameters.iter().position(|it| it == new)? + 1;
            let mention = format!("Argument #{number} (${old})");
            let today = format!("Argument #{place} (${new})");
            text.contains(&mention).then(|| text.replace(&mention, &today))
        });
        found.into_iter().for_each(|new| message.respell(|_| new));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For the call `f(a: 1, b: 2)`, made by position.
    fn fitted(parameters: &[&str]) -> Vec<String> {
        let mut observations = [Observation { function: "f".into(), ..Observation::default() }];
        observations[0].given.arguments.extend([("a".into(), 1.into()), ("b".into(), 2.into())]);
        let parameters = parameters.iter().map(|it| it.to_string()).collect();
        let fits = Fit::all(
            observations.iter().map(|it| &it.given),
            &Signature { parameters, is_variadic: false },
        );
        let call = |fit: &Fit| asis_observation::describe::call(&fit.apply(&observations[0]));
        fits.iter().map(call).collect()
    }

    #[test]
    fn arguments_follow_their_parameters() {
        assert!(fitted(&["a", "b", "added"]).is_empty());
        assert_eq!(fitted(&["b", "a"]), ["f(2, 1)", "f(1, 2)"]);
        assert_eq!(fitted(&["a", "added", "b"])[0], "f(1, b: 2)");
        assert_eq!(fitted(&["x", "y"]), ["f(1, 2)", "f(2, 1)"]);
        assert!(fitted(&["a"]).is_empty());
    }
}
