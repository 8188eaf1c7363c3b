//! Proves that an observation with stand-ins takes the branches of the exact one, to an outcome that
//! corresponds to the recorded one.

use anyhow::Result;
use asis_observation::{
    Change, Ending, Head, Members, Node, Observation, Ordered, Outcome, Response, Text, Value,
};
use asis_suite::Boot;
use asis_worker::{Coverage, Project, Setup, Verdict, Watch, Worker};
use std::hash::Hash;

/// A word of fewer bytes that differs may be a verdict, such as `0` for `1`.
const SHORTEST_COMPUTED: usize = 4;

/// An observation with its real values.
pub struct Exact<'e> {
    observation: &'e Observation,
    /// The digest of what it ran when it was probed, perhaps after another had filled a cache.
    probed: Option<u64>,
    /// It is made only when needed.
    replayed: Option<Replayed>,
}

/// An exact observation on its own.
struct Replayed {
    coverage: u64,
    /// With its outcome as replay tells it. A recording may spell the same changes otherwise.
    retold: Observation,
}

impl<'e> Exact<'e> {
    pub fn new(observation: &'e Observation, probed: Option<u64>) -> Self {
        Self { observation, probed, replayed: None }
    }

    fn replayed(&mut self, watching: &mut Worker) -> Result<&Replayed> {
        if self.replayed.is_none() {
            let flat = self.observation.flattened();
            let Verdict { coverage, outcome, .. } = watching.adopt(flat.pack(), true)?;
            let retold = outcome.map_or_else(|| self.observation.clone(), |it| flat.accepted(it));
            self.replayed = Some(Replayed { coverage: coverage.digest(), retold });
        }
        Ok(self.replayed.as_ref().expect("it has just been made"))
    }

    /// Whether these are its lines and branches.
    fn runs(&mut self, coverage: &Coverage, watching: &mut Worker) -> Result<bool> {
        let ran = coverage.digest();
        Ok(Some(ran) == self.probed || ran == self.replayed(watching)?.coverage)
    }
}

enum Attempt {
    Holds(Box<Verdict>),
    /// The same observation with the outcome that the stand-ins lead to.
    Computes(Box<Observation>),
}

/// No replay finds a cache that another has filled.
pub struct Prover<'a> {
    watching: Worker<'a>,
    /// Is asked first, and its word is enough for the very outcome that is expected.
    glancing: Option<Worker<'a>>,
}

impl<'a> Prover<'a> {
    pub fn new(project: &'a Project, boot: &'a Boot, for_requests: bool) -> Self {
        let setup = if for_requests { Setup::for_requests(boot) } else { Setup::for_calls(boot) };
        Self { watching: project.worker(Setup { watch: Watch::Points, ..setup }), glancing: None }
    }

    /// A request's whole tape and body leave no room for another way, and watching it is slow.
    pub fn for_sealed_requests(project: &'a Project, boot: &'a Boot) -> Self {
        let worker =
            |watch| project.worker(Setup { watch, shares_code: true, ..Setup::for_requests(boot) });
        Self { watching: worker(Watch::Points), glancing: Some(worker(Watch::Nothing)) }
    }

    /// The observation that holds, if one does: `substituted` itself, or the same with what the code
    /// computes from the stand-ins. That outcome goes through `substitute` too, so a real secret in
    /// it fails the proof.
    pub fn prove(
        &mut self,
        substituted: Observation,
        exact: &mut Exact,
        substitute: impl Fn(&Observation) -> Observation,
    ) -> Result<Option<Observation>> {
        let (observation, watched) = match self.attempt(&substituted, exact, substitute)? {
            None => return Ok(None),
            Some(Attempt::Holds(_)) if self.glancing.is_some() => return Ok(Some(substituted)),
            Some(Attempt::Holds(verdict)) => (substituted, *verdict),
            Some(Attempt::Computes(computed)) => {
                let verdict = self.watching.adopt(computed.pack(), false)?;
                (*computed, verdict)
            }
        };
        Ok((watched.holds() && exact.runs(&watched.coverage, &mut self.watching)?)
            .then_some(observation))
    }

    /// Whether its outcome gives no cause to doubt that [`Self::prove`] would succeed, which takes longer.
    pub fn is_plausible(
        &mut self,
        substituted: &Observation,
        exact: &mut Exact,
        substitute: impl Fn(&Observation) -> Observation,
    ) -> Result<bool> {
        Ok(self.attempt(substituted, exact, substitute)?.is_some())
    }

    fn attempt(
        &mut self,
        substituted: &Observation,
        exact: &mut Exact,
        substitute: impl Fn(&Observation) -> Observation,
    ) -> Result<Option<Attempt>> {
        let flat = substituted.flattened();
        let verdict =
            self.glancing.as_mut().unwrap_or(&mut self.watching).adopt(flat.pack(), false)?;
        if verdict.holds() {
            return Ok(Some(Attempt::Holds(verdict.into())));
        }
        let Some(outcome) = verdict.outcome else { return Ok(None) };
        let computed = substitute(&flat.accepted(outcome));
        let is_alike = are_alike(&computed, substituted)
            || are_alike(&computed, &substitute(&exact.replayed(&mut self.watching)?.retold));
        Ok(is_alike.then(|| Attempt::Computes(computed.into())))
    }
}

fn are_alike(first: &Observation, second: &Observation) -> bool {
    outcomes_correspond(&first.outcome, &second.outcome)
        && lists(&first.steps, &second.steps, |a, b| outcomes_correspond(&a.outcome, &b.outcome))
}

/// Whether they differ only in words, digests and the like of the same length.
fn outcomes_correspond(first: &Outcome, second: &Outcome) -> bool {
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
        gaps: _,
    } = first;
    let endings = match (ending, &second.ending) {
        (Ending::Return(first), Ending::Return(second)) => corresponds(first, second),
        (Ending::Throw { class, thrown }, Ending::Throw { class: other_class, thrown: other }) => {
            class == other_class && corresponds(thrown, other)
        }
        (Ending::Fatal(first), Ending::Fatal(second)) => texts_correspond(first, second),
        (first, second) => first == second,
    };
    let responses = |first: &Response, second: &Response| {
        first.status == second.status && lists(&first.headers, &second.headers, texts_correspond)
    };
    let state = [state_changes, &second.state_changes].map(|it| Ordered::from_iter(it.groups()));
    endings
        && lists(yields.as_flattened(), second.yields.as_flattened(), corresponds)
        && maps(changes, &second.changes, |first, second| match (first, second) {
            (Change::Members(first), Change::Members(second)) => members_correspond(first, second),
            (Change::Whole(first), Change::Whole(second)) => nodes_correspond(first, second),
            _ => false,
        })
        && maps(&state[0], &state[1], |first, second| corresponds(first, second))
        && maps(created, &second.created, nodes_correspond)
        && *released == second.released
        && lists(response.as_slice(), second.response.as_slice(), responses)
        && texts_correspond(printed, &second.printed)
        && lists(warnings, &second.warnings, texts_correspond)
}

fn lists<T>(first: &[T], second: &[T], fits: impl Fn(&T, &T) -> bool) -> bool {
    first.len() == second.len() && first.iter().zip(second).all(|(a, b)| fits(a, b))
}

fn maps<K: Eq + Hash, V>(
    first: &Ordered<K, V>,
    second: &Ordered<K, V>,
    fits: impl Fn(&V, &V) -> bool,
) -> bool {
    first.len() == second.len()
        && first.iter().all(|(key, a)| second.get(key).is_some_and(|b| fits(a, b)))
}

fn texts_correspond(first: &Text, second: &Text) -> bool {
    let (first, second) = (&*first.bytes(), &*second.bytes());
    let is_in_word = |it: &u8| it.is_ascii_alphanumeric() || !it.is_ascii() || b"+/-_".contains(it);
    let is_binary = [first, second]
        .iter()
        .any(|it| it.iter().any(|byte| *byte < b'\t') || str::from_utf8(it).is_err());
    let pairs = Vec::from_iter(first.iter().zip(second));
    let is_inside = |it: &(&u8, &u8)| is_binary || (is_in_word(it.0) && is_in_word(it.1));
    let fits =
        |word: &[(&u8, &u8)]| word.len() >= SHORTEST_COMPUTED || word.iter().all(|it| it.0 == it.1);
    first.len() == second.len() && pairs.chunk_by(|a, b| is_inside(a) && is_inside(b)).all(fits)
}

/// A text among the internals names something, such as a zone.
fn members_correspond(first: &Members, second: &Members) -> bool {
    let internal =
        |a: &Value, b: &Value| if a.as_text().is_some() { a == b } else { corresponds(a, b) };
    maps(&first.internals, &second.internals, internal)
        && maps(&first.properties, &second.properties, corresponds)
}

fn nodes_correspond(first: &Node, second: &Node) -> bool {
    let heads = match (&first.head, &second.head) {
        (Head::Reference(first), Head::Reference(second)) => corresponds(first, second),
        (first, second) => first == second,
    };
    heads
        && first.id.is_some() == second.id.is_some()
        && members_correspond(&first.members, &second.members)
}

fn corresponds(first: &Value, second: &Value) -> bool {
    match (first, second) {
        (Value::Text(first), Value::Text(second)) => texts_correspond(first, second),
        (Value::List(first), Value::List(second)) => lists(first, second, corresponds),
        (Value::Map(first), Value::Map(second)) => maps(first, second, corresponds),
        (Value::Node(first), Value::Node(second)) => nodes_correspond(first, second),
        (Value::Cursor(first), Value::Cursor(second)) => {
            first.position == second.position && corresponds(&first.array, &second.array)
        }
        // Each replay numbers its objects anew.
        (Value::Pointer(_), Value::Pointer(_)) => true,
        _ => first == second,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn map(key: &str, value: Value) -> Value {
        Ordered::from_iter([(Text::from(key), value)]).into()
    }

    #[test]
    fn only_what_is_computed_from_a_stand_in_may_differ() {
        let computed = |texts: [&str; 2]| map("a", Value::List(texts.map(Value::from).into()));
        assert!(corresponds(
            &computed(["**** 6467", "v1=9f3ac2"]),
            &computed(["**** 0218", "v1=07be51"])
        ));
        for (first, second) in [
            (true.into(), false.into()),
            (4711.into(), 4712.into()),
            ("ok=1".into(), "ok=0".into()),
            ("granted".into(), "denied".into()),
            (Value::Enum("Door::Open".into()), Value::Enum("Door::Shut".into())),
            (map("abcd", 1.into()), map("efgh", 1.into())),
        ] {
            assert!(!corresponds(&first, &second), "{first:?}");
        }
    }
}
