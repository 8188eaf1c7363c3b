//! The parts of the jobs that hold what people wrote against the code (`php/Intent/`).

use crate::Failure;
use asis_observation::{Observation, Replayed};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reply<T> {
    Done(T),
    /// What was written does not fit the code: a line, if the job has lines, and the cause.
    Mistake(usize, String),
    /// The fork hung or died.
    Failed(Failure),
}

/// A part of a rule, after its line.
pub type At<T> = (usize, T);

#[derive(Debug, PartialEq, Serialize)]
pub struct Rule {
    /// As it is shown to the user.
    pub file: String,
    pub line: usize,
    pub name: String,
    /// Where the rule comes from, such as a contract or a ticket.
    pub source: String,
    pub function: At<String>,
    /// PHP expressions: wherever `when` is true, `then` must be.
    pub when: Option<At<String>>,
    pub then: Option<At<String>>,
    pub examples: Vec<At<Example>>,
}

/// Its values are PHP source.
#[derive(Debug, PartialEq, Serialize)]
pub struct Example {
    pub this: Option<String>,
    pub input: String,
    pub output: Option<String>,
    /// A class.
    pub exception: Option<String>,
}

#[derive(Deserialize)]
pub struct RuleOutline {
    /// As fixtures spell it.
    pub function: String,
    /// The numbers that its expressions compare each parameter with.
    pub boundaries: Vec<(String, f64)>,
}

/// A call that PHP put together, as far as it got.
#[derive(Default, Deserialize)]
pub struct MadeCall {
    pub given: Option<Observation>,
    pub outcome: Option<Replayed>,
}

impl MadeCall {
    pub fn observation(self) -> Option<Observation> {
        Some(self.given?.completed(self.outcome.unwrap_or_default()).arranged())
    }
}

#[derive(Deserialize)]
pub struct Adoption {
    pub call: MadeCall,
    /// Why it cannot be locked.
    pub failure: Option<Failure>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RuleResult {
    /// The rule says nothing of the call.
    Apart,
    Holds,
    Breaks(Breach),
    Unknown(String),
}

#[derive(Deserialize)]
pub struct Breach {
    /// The invariant, or how an example's outcome should be.
    pub intended: String,
    /// What the invariant asks of this call, such as `returns 200`, if it names one value.
    pub value: Option<String>,
}

#[derive(Deserialize)]
pub struct TriedCall {
    pub result: RuleResult,
    #[serde(default)]
    pub call: MadeCall,
}
