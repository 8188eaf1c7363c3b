//! Why a request or a call does not hold, in the words that are shown.

use crate::reason::{Reason, Refusal};
use asis_observation::{Observation, describe};
use asis_worker::Divergence;
use serde::Serialize;

#[derive(Serialize)]
pub struct FailedReplay {
    /// For `asis explain`.
    pub id: String,
    /// The entry script, or the function.
    pub function: String,
    /// Such as `POST /cart?add=7`.
    pub subject: String,
    pub reason: Reason,
    pub meaning: &'static str,
    /// The first difference.
    pub detail: String,
    #[serde(flatten)]
    pub divergence: Divergence,
    pub remedy: &'static str,
}

impl FailedReplay {
    /// Takes what is needed of the observation, for when it has been refused.
    pub fn naming(
        id: String,
        of: &Observation,
    ) -> impl FnOnce(Refusal, Divergence) -> Self + use<> {
        let (function, subject) = (of.function().into(), describe::call(of));
        move |Refusal { reason, detail }, divergence| {
            let (meaning, remedy) = (reason.meaning(), reason.remedy());
            Self { id, function, subject, reason, meaning, detail, divergence, remedy }
        }
    }

    /// Those that may hold recorded values.
    pub fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let incidents = self.divergence.before.iter_mut().map(|it| &mut it.detail);
        [&mut self.subject, &mut self.detail].into_iter().chain(incidents)
    }

    pub fn refusal(&self) -> Refusal {
        Refusal { reason: self.reason, detail: self.detail.clone() }
    }
}
