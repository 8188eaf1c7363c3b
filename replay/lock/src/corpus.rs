//! What the recordings hold, gathered by function.

use crate::touches::Survey;
use anyhow::Result;
use asis_observation::{Observation, Text};
use asis_privacy::Revision;
use asis_tracer::model::{Call, Contents, Function, FunctionKind, Source, Visibility};
use asis_tracer::recording::{self, Counts, Digested, Record, Records};
use asis_tracer::spool::{Place, Spool};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex};

struct Held {
    signature: u64,
    id: u128,
    place: Place,
    /// Stands for its place in its recording, and so says nothing of what it holds.
    label: u64,
}

/// Its calls wait in a temporary file.
pub struct Recorded {
    pub function: Function,
    pub counts: Counts,
    held: Vec<Held>,
    spool: Arc<Spool>,
    revision: Revision,
}

impl Recorded {
    pub fn is_public(&self) -> bool {
        self.function.visibility == Visibility::Public
    }

    /// Puts the smallest call of each signature first, then the second smallest, and so on.
    fn rank(&mut self) {
        self.held.sort_by_key(|held| (held.place.length, held.id));
        let mut seen: HashMap<u64, usize> = HashMap::new();
        self.held.sort_by_cached_key(|held| {
            *seen.entry(held.signature).and_modify(|it| *it += 1).or_default()
        });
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

    /// What `asis explain` knows a call by.
    pub fn id(&self, position: usize) -> String {
        format!("{:012x}", self.held[position].label >> 16)
    }

    pub fn find(&self, id: &str) -> Option<Call> {
        (0..self.held.len()).find(|&at| self.id(at) == id).map(|at| self.call(at))
    }

    pub fn call(&self, position: usize) -> Call {
        let bytes = self.spool.get(self.held[position].place).expect("it was just written");
        let mut call = recording::decode_call(&bytes).expect("it was just encoded");
        self.revision.apply(&mut call);
        call
    }

    /// Unlike calls first, and among those the smaller.
    pub fn calls(&self) -> impl Iterator<Item = Call> {
        (0..self.held.len()).map(|position| self.call(position))
    }
}

#[derive(Default)]
pub struct Corpus {
    /// By name, as [`text::display`] writes it.
    pub functions: BTreeMap<String, Recorded>,
    /// Observation scripts by path. Their calls are whole requests.
    pub scripts: BTreeMap<String, Recorded>,
    /// The same for the scripts that are not traced, whose runs are no tests.
    pub drivers: BTreeMap<String, Recorded>,
    /// In the order in which PHP first ran them.
    pub sources: Vec<Source>,
    /// Where the project lay in the last recording. Recordings of format 1 do not say.
    pub root: Option<Vec<u8>>,
    /// By path, the files whose text the recordings hold.
    pub contents: BTreeMap<String, Vec<u8>>,
    /// By the class that it declares, the same for `eval`ed code.
    pub evaluated: BTreeMap<String, Vec<u8>>,
    pub survey: Survey,
}

impl Corpus {
    /// Holds the calls of the functions that `is_wanted`, and the counts of all.
    pub fn gather(records: impl Records, is_wanted: impl Fn(&str) -> bool + Sync) -> Result<Self> {
        let (mut corpus, spool) = (Self::default(), Arc::new(Spool::temporary()?));
        let (mut ids, mut sources) = (HashSet::new(), HashSet::new());
        let survey = Mutex::new(Survey::default());
        let hold = |call: Call| {
            let own = Survey::of(&call);
            survey.lock().expect("no thread panics while it holds the lock").absorb(own);
            if !call.function.is_driver() && !is_wanted(&Text::display(&call.function.name)) {
                return Ok(None);
            }
            let place = spool.put(&recording::encode_call(&call))?;
            Ok(Some((
                Held { signature: kind_of(&call), id: call.id(), place, label: 0 },
                call.function,
            )))
        };
        let (mut origin, mut count) = (0, 0_u64);
        records.digest(hold, |record| {
            count += u64::from(matches!(record, Digested::Call(_)));
            match record {
                Digested::Call(Some((held, function))) if ids.insert(held.id) => {
                    let label = xxhash_rust::xxh3::xxh3_64_with_seed(&count.to_le_bytes(), origin);
                    corpus.of(&function, &spool).held.push(Held { label, ..held });
                }
                Digested::Call(_) => {}
                Digested::Other(record) => match *record {
                    Record::Tally { function, counts } => {
                        corpus.of(&function, &spool).counts += counts;
                    }
                    Record::Source(source) if sources.insert(source.clone()) => {
                        corpus.sources.push(source);
                    }
                    Record::Origin(random) => (origin, count) = (random as u64, 0),
                    Record::Root(root) => corpus.root = Some(root),
                    Record::Contents(Contents { is_evaluated, name, text }) => {
                        let all =
                            if is_evaluated { &mut corpus.evaluated } else { &mut corpus.contents };
                        all.insert(Text::display(&name), text);
                    }
                    _ => {}
                },
            }
            Ok(())
        })?;
        corpus.survey = survey.into_inner().expect("no thread has panicked");
        corpus.all_mut().for_each(Recorded::rank);
        Ok(corpus)
    }

    /// Has each call pass through `revision` from now on.
    pub fn revise(&mut self, revision: &Revision) {
        self.all_mut().for_each(|recorded| recorded.revision = revision.clone());
    }

    fn all_mut(&mut self) -> impl Iterator<Item = &mut Recorded> {
        [&mut self.functions, &mut self.scripts, &mut self.drivers]
            .into_iter()
            .flat_map(BTreeMap::values_mut)
    }

    pub fn all(&self) -> impl Iterator<Item = (&String, &Recorded)> {
        self.functions.iter().chain(&self.scripts)
    }

    fn of(&mut self, function: &Function, spool: &Arc<Spool>) -> &mut Recorded {
        let table = match function.kind {
            FunctionKind::Script if function.is_driver() => &mut self.drivers,
            FunctionKind::Script => &mut self.scripts,
            _ => &mut self.functions,
        };
        table.entry(Text::display(&function.name)).or_insert_with(|| Recorded {
            function: function.clone(),
            counts: Counts::default(),
            held: Vec::new(),
            spool: spool.clone(),
            revision: Revision::default(),
        })
    }
}

/// A framework refuses or redirects in code that is not traced, so a request's signature may not show it.
fn kind_of(call: &Call) -> u64 {
    let refusal = (call.function.kind == FunctionKind::Script && !call.function.is_driver())
        .then(|| Observation::flat(call).refusal());
    refusal.flatten().map_or(call.signature, |it| {
        xxhash_rust::xxh3::xxh3_64_with_seed(it.as_bytes(), call.signature)
    })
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
