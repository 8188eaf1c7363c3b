//! What the recordings hold, gathered by function.

use crate::fixture::text;
use asis_tracer::model::{Call, Function, FunctionKind, Source, Visibility};
use asis_tracer::recording::{self, Counts, Record};
use std::collections::{BTreeMap, HashMap, HashSet};

/// The encoded calls that are held of one function, unless all are wanted.
const BYTES_PER_FUNCTION: usize = 16 << 20;
const BYTES_PER_SCRIPT: usize = 256 << 20;

struct Held {
    signature: u64,
    id: u128,
    /// Encoded, which is several times smaller.
    call: Vec<u8>,
}

pub struct Recorded {
    pub function: Function,
    pub counts: Counts,
    held: Vec<Held>,
    held_bytes: usize,
}

impl Recorded {
    pub fn is_public(&self) -> bool {
        self.function.visibility == Visibility::Public
    }

    /// Puts the smallest call of each signature first, then the second smallest, and so on.
    fn rank(&mut self) {
        self.held.sort_by_key(|held| (held.call.len(), held.id));
        let mut seen: HashMap<u64, usize> = HashMap::new();
        self.held.sort_by_cached_key(|held| {
            *seen.entry(held.signature).and_modify(|it| *it += 1).or_default()
        });
    }

    fn most_bytes(&self) -> usize {
        if self.function.kind == FunctionKind::Script {
            BYTES_PER_SCRIPT
        } else {
            BYTES_PER_FUNCTION
        }
    }

    fn shed(&mut self) {
        self.rank();
        while self.held_bytes > self.most_bytes() / 2 && self.held.len() > 4 {
            self.held_bytes -= self.held.pop().map_or(0, |held| held.call.len());
        }
    }

    /// The positions in [`Self::calls`] of those with each signature.
    pub fn kinds(&self) -> Vec<Vec<usize>> {
        let mut kinds: BTreeMap<u64, Vec<usize>> = BTreeMap::new();
        self.held
            .iter()
            .enumerate()
            .for_each(|(at, it)| kinds.entry(it.signature).or_default().push(at));
        kinds.into_values().collect()
    }

    pub fn call(&self, position: usize) -> Call {
        recording::decode_call(&self.held[position].call).expect("it was just encoded")
    }

    /// Unlike calls first, and among those the smaller.
    pub fn calls(&self) -> impl Iterator<Item = Call> {
        (0..self.held.len()).map(|position| self.call(position))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    All,
    /// Enough of each function to choose tests from.
    Enough,
}

#[derive(Default)]
pub struct Corpus {
    /// By name, as [`text::display`] writes it.
    pub functions: BTreeMap<String, Recorded>,
    /// Entry scripts by path. Their calls are whole requests.
    pub scripts: BTreeMap<String, Recorded>,
    /// In the order in which PHP first ran them.
    pub sources: Vec<Source>,
}

impl Corpus {
    /// Holds the calls of the functions that `is_wanted`, and the counts of all.
    pub fn gather<E>(
        records: impl Iterator<Item = Result<Record, E>>,
        is_wanted: impl Fn(&str) -> bool,
        keep: Keep,
    ) -> Result<Self, E> {
        let mut corpus = Self::default();
        let (mut ids, mut sources) = (HashSet::new(), HashSet::new());
        for record in records {
            match record? {
                Record::Tally { function, counts } => corpus.of(&function).counts += counts,
                Record::Source(source) if sources.insert(source.clone()) => {
                    corpus.sources.push(source)
                }
                Record::Call(call) if is_wanted(&text::display(&call.function.name)) => {
                    let id = call.id();
                    if ids.insert(id) {
                        corpus.hold(&call, id, keep);
                    }
                }
                _ => {}
            }
        }
        corpus.functions.values_mut().chain(corpus.scripts.values_mut()).for_each(Recorded::rank);
        Ok(corpus)
    }

    pub fn all(&self) -> impl Iterator<Item = (&String, &Recorded)> {
        self.functions.iter().chain(&self.scripts)
    }

    fn of(&mut self, function: &Function) -> &mut Recorded {
        let is_script = function.kind == FunctionKind::Script;
        let table = if is_script { &mut self.scripts } else { &mut self.functions };
        table.entry(text::display(&function.name)).or_insert_with(|| Recorded {
            function: function.clone(),
            counts: Counts::default(),
            held: Vec::new(),
            held_bytes: 0,
        })
    }

    fn hold(&mut self, call: &Call, id: u128, keep: Keep) {
        let recorded = self.of(&call.function);
        let held = Held { signature: call.signature, id, call: recording::encode_call(call) };
        recorded.held_bytes += held.call.len();
        recorded.held.push(held);
        if keep == Keep::Enough && recorded.held_bytes > recorded.most_bytes() {
            recorded.shed();
        }
    }
}

/// Whether `pattern` names the function: in any letter case, with `*` and `?`, or by its class.
pub fn names(pattern: &str, function: &str) -> bool {
    let pattern = pattern.trim_start_matches('\\').trim_end_matches("()").to_ascii_lowercase();
    let function = function.to_ascii_lowercase();
    let class = function.rsplit_once("::").map(|(class, _)| class);
    let fits = |name: &str| asis_shim::filter::name_matches(pattern.as_bytes(), name.as_bytes());
    fits(&function) || class.is_some_and(fits)
}

#[cfg(test)]
mod tests {
    use super::names;

    #[test]
    fn a_pattern_names_functions_as_php_does() {
        assert!(names(r"\shop\CART::total()", r"Shop\Cart::total"));
        assert!(names(r"Shop\Cart", r"Shop\Cart::total"));
        assert!(names(r"Shop\*", r"Shop\Billing\fee"));
        assert!(!names("total", r"Shop\Cart::total"));
    }
}
