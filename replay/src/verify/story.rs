//! Why a request does not hold: where replay left the recording, and what went wrong before that.

use crate::fixture::{Entry, describe};
use crate::reason::{Reason, Refusal};
use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize)]
pub struct Place {
    /// From the project's root, if it lies within.
    pub file: String,
    pub line: u32,
}

/// An exception or a warning, whether or not the program caught or hid it.
#[derive(Deserialize, Serialize)]
pub struct Incident {
    /// The exception's class, or a level such as `E_WARNING`.
    pub kind: String,
    /// Its message.
    pub detail: String,
    pub at: Option<Place>,
}

#[derive(Default, Deserialize, Serialize)]
pub struct Story {
    /// Of the call that the tape did not hold, or of the output that first differs.
    pub at: Option<Place>,
    /// Of the last call that the tape did hold, if the code then left one out.
    pub after: Option<Place>,
    /// The first three incidents and the last three.
    pub before: Vec<Incident>,
    /// How the recorded PHP differed from this one, beyond what replay can pretend.
    pub php: Vec<String>,
}

/// A worker's answer.
#[derive(Deserialize)]
pub struct Refused {
    #[serde(flatten)]
    pub refusal: Refusal,
    #[serde(default)]
    story: Story,
}

impl From<Reason> for Refused {
    fn from(reason: Reason) -> Self {
        Self { refusal: reason.into(), story: Story::default() }
    }
}

/// A request or a call that was replayed and did not hold.
#[derive(Serialize)]
pub struct Unheld {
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
    pub story: Story,
    pub remedy: &'static str,
}

impl Unheld {
    /// Takes what is needed of the entry, for when it has been refused.
    pub fn naming(id: String, entry: &Entry) -> impl FnOnce(Refused) -> Self + use<> {
        let (function, subject) = (entry.function().into(), describe::call(entry));
        move |Refused { refusal: Refusal { reason, detail }, story }| {
            let (meaning, remedy) = (reason.meaning(), reason.remedy());
            Self { id, function, subject, reason, meaning, detail, story, remedy }
        }
    }

    /// Those that may hold recorded values.
    pub fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let incidents = self.story.before.iter_mut().map(|it| &mut it.detail);
        [&mut self.subject, &mut self.detail].into_iter().chain(incidents)
    }

    pub fn refusal(&self) -> Refusal {
        Refusal { reason: self.reason, detail: self.detail.clone() }
    }
}
