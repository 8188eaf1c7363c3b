//! All that a worker can be asked, each with the type of its answer. `php/Server.php` has an arm
//! for each name.

mod intent;
mod mutants;
mod stories;

pub use intent::{
    Adoption, At, Breach, Example, MadeCall, Reply, Rule, RuleOutline, RuleResult, TriedCall,
};
pub use mutants::{MutantEdit, MutantResult, MutantStatus};
pub use stories::{KnownFiles, Role, Telling, ToldStep};

use crate::{Failure, Trace, Verdict, Watch};
use asis_observation::{Observation, Packed};
use asis_suite::{Boot, Layout, Step};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub trait Job: Serialize {
    const NAME: &str;
    type Answer: DeserializeOwned;
}

macro_rules! jobs {
    ($($(#[$about:meta])* $name:ident {
        $($(#[$note:meta])* $field:ident: $type:ty),* $(,)?
    } -> $answer:ty;)*) => {
        $(
            $(#[$about])*
            #[derive(Clone, Serialize)]
            #[serde(rename_all = "camelCase")]
            pub struct $name<'a> { $($(#[$note])* pub $field: $type),* }

            impl Job for $name<'_> {
                const NAME: &'static str = stringify!($name);
                type Answer = $answer;
            }
        )*

        #[cfg(test)]
        const NAMES: &[&str] = &[$(stringify!($name)),*];
    };
}

jobs! {
    /// Comes first.
    Start { root: &'a str, fixtures: &'a Path, ignore_sinks: &'a [String], files: Option<&'a Layout>, timeout_ms: u64 } -> ();

    /// Answers why the project cannot be loaded, if it cannot.
    Load {
        boot: &'a Boot,
        loads_code: bool,
        /// Scripts whose source no test may need.
        drivers: &'a [String],
        watch: &'a Watch,
    } -> Option<Failure>;

    /// Loads a file for good, if it loads cleanly in a fork.
    TryStep { step: &'a Step, may_print: bool } -> StepResult;

    /// Those of the functions that neither are defined nor can be autoloaded.
    Undefined { functions: Vec<&'a str> } -> BTreeSet<String>;

    /// For each class that is defined: its traits and parents, and theirs, nearest first.
    Lineages { names: &'a [String] } -> Vec<Option<Vec<String>>>;

    Signatures { names: &'a [String] } -> Vec<Option<Signature>>;

    /// Whether recorded calls can be tests. Fills in `coverage`, `usage` and perhaps `outcome`.
    Probe { observations: &'a [Packed] } -> Vec<Verdict>;

    /// Whether calls hold as they stand. Fills in `coverage`.
    Confirm { observations: &'a [&'a Packed] } -> Vec<Verdict>;

    /// Runs calls one after another in one fork, as a test suite does.
    Sequence {
        file: &'a Path,
        /// Where each observation's line starts in the file.
        offsets: &'a [usize],
    } -> Vec<Verdict>;

    /// Judges locked observations as their tests would. Fills in `coverage`.
    Replay {
        observations: &'a [Packed],
        /// Whether a verdict brings today's `outcome`, where that could be locked.
        adopts: bool,
        /// The properties that classes are known to have gained, as `Cart::$total`.
        gained: &'a [String],
    } -> ForkReport;

    /// The same for one that finds nothing left by any other, with today's `outcome` if that differs, or `always`.
    Rejudge { observation: &'a Packed, always: bool } -> Verdict;

    /// How two recordings of one request differ. The old one is replayed.
    CompareRequests { old: &'a Observation, new: &'a Observation } -> RequestDifferences;

    /// Whether a request holds. Fills in `usage`, and `divergence` if it does not.
    ProbeRequest {
        observation: &'a Observation,
        sees: Sight,
        /// Fills in `amendment`.
        amends: bool,
    } -> Verdict;

    /// Runs a driver for the calls that it makes into the project.
    Tell {
        script: &'a str,
        /// Without it, the driver runs as it is today.
        run: Option<&'a Observation>,
        /// With percent-escapes.
        source: &'a str,
        files: &'a KnownFiles,
    } -> Telling;

    /// Whether a story that loads the code itself holds. Fills in `amendment` and `usage`, or `failed_steps`.
    ProbeStory { observation: &'a Observation } -> Verdict;

    /// Fills in `survey` and `coverage`, up to an observation that ends the fork.
    Survey {
        outers: &'a [&'a Packed],
        /// Whether the caches are empty.
        is_cold: bool,
        /// It is told of the functions that run, and of what may be secret.
        session: Option<&'a Path>,
    } -> Vec<Verdict>;

    /// For each, up to one that ends the fork: short stories of the objects within it, as flat steps.
    Follow { outers: &'a [&'a Packed] } -> Vec<Vec<Vec<asis_observation::Step>>>;

    /// For each, up to one that ends the fork: the same calls with the keys that each uses, as [`Carve`] takes them.
    Plan {
        outers: &'a [&'a Packed],
        /// For each, a line `NTH FUNCTION` for each call.
        calls: &'a [&'a str],
        is_cold: bool,
    } -> Vec<String>;

    /// Records calls out of outer observations into a session's ring.
    Carve {
        outers: &'a [&'a Packed],
        /// For each: the number that its calls carry, and their lines `NTH FUNCTION` or their [`Plan`].
        calls: &'a [(usize, &'a str)],
        session: &'a Path,
        /// If not, the calls come as a plan, and only its keys are copied.
        is_whole: bool,
        is_cold: bool,
    } -> ();

    /// Replays a call or a request for its `divergence`.
    Explain { observation: &'a Observation, amends: bool } -> Verdict;

    /// Runs made-up inputs. Fills in `outcome` and `coverage` where the code has an answer worth
    /// locking.
    Derive { inputs: &'a [Packed], limit_ms: u64 } -> Vec<Verdict>;

    /// Comes before [`Load`] in a worker that is to try mutants.
    ExpectMutants {
        /// Holds the observations to try them on, one on each line.
        file: &'a Path,
        /// Given if the worker loads nothing, so that each fork must.
        boot: Option<&'a Boot>,
        /// The CPU time that a mutant gets besides a multiple of the original's.
        grace_ms: u64,
    } -> ();

    /// For mutants of one file.
    TryMutants { path: &'a str, mutants: Vec<MutantEdit> } -> Vec<MutantResult>;

    /// A function's name as fixtures spell it.
    NameFunction { function: &'a str } -> Reply<String>;

    /// Makes an observation of a call that a person wrote, if today's code does what it says.
    Adopt {
        function: &'a str,
        written: &'a serde_json::Map<String, serde_json::Value>,
        /// PHP source for the object to call, where none is written.
        receiver: Option<&'a str>,
    } -> Reply<Adoption>;

    OutlineRule { rule: &'a Rule } -> Reply<RuleOutline>;

    TryExample { rule: &'a Rule, index: usize } -> Reply<TriedCall>;

    /// Holds a rule against an observation's own outcome, or against the one that it has today.
    TryObservation { rule: &'a Rule, observation: &'a Observation, is_today: bool } -> Reply<TriedCall>;

    /// Makes a story's last step as a call of its own.
    LastStep { story: &'a Observation } -> Reply<MadeCall>;
}

/// How closely a request is watched.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Sight {
    Outcome,
    /// Fills in `coverage`.
    Points,
    /// Fills in `survey` too.
    Calls,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct StepResult {
    pub problem: Option<String>,
    /// The last file that it included before the problem.
    pub suspect: Option<PathBuf>,
    /// An earlier step loaded the file.
    pub is_needless: bool,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Signature {
    /// Without the variadic one.
    pub parameters: Vec<String>,
    pub is_variadic: bool,
}

#[derive(Deserialize)]
pub struct ForkReport {
    /// Up to the first observation that ends the fork.
    pub verdicts: Vec<Verdict>,
    /// What the fork loaded and read, if it lived to tell.
    pub fork: Option<Trace>,
    /// A digest of the statics and globals, if it left any changed.
    pub leaves: Option<u32>,
    /// What the worker itself has newly run.
    pub worker: Vec<Trace>,
    /// The passes that only made caches.
    pub making: Vec<Pass>,
}

#[derive(Deserialize)]
pub struct Pass {
    pub verdicts: Vec<Verdict>,
    pub fork: Option<Trace>,
}

#[cfg(test)]
mod tests {
    use crate::FailureKind;

    /// What stands between quotes on the lines that `is_wanted`.
    fn quoted(php: &str, is_wanted: fn(&str) -> bool) -> Vec<&str> {
        let lines = php.lines().map(str::trim).filter(|it| is_wanted(it));
        lines.filter_map(|line| line.split('\'').nth(1)).collect()
    }

    #[test]
    fn php_answers_every_job_and_no_other() {
        let is_arm = |line: &str| line.starts_with('\'') && line.contains("' => ");
        assert_eq!(quoted(include_str!("../../php/Server.php"), is_arm), super::NAMES);
    }

    #[test]
    fn every_kind_of_failure_that_php_gives_is_known() {
        let php =
            asis_suite::support::files().into_iter().find(|it| it.0.ends_with("/FailureKind.php"));
        let kinds = quoted(php.unwrap().1, |it| it.starts_with("case "));
        assert!(!kinds.is_empty());
        for kind in kinds {
            serde_json::from_value::<FailureKind>(kind.into()).unwrap();
        }
    }
}

#[derive(Clone, Deserialize, Serialize)]
pub struct RequestDifferences {
    /// In the status, the headers, the body or the way that it ends.
    pub response: Vec<crate::Difference>,
    /// The first among all effects but plain `SELECT`s.
    pub writes: Option<crate::Difference>,
    /// Whether the new tape has the call that the old one cannot answer.
    pub answers: bool,
}
