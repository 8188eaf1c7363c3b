//! Tells the user what was redacted in a recording of format 1, and where. It never has the values.

use crate::terminal::{count, escape};
use asis_tracer::recording::Redactions;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;

#[derive(Serialize)]
pub struct Summary {
    /// False if any session ran with redaction switched off.
    enabled: bool,
    /// Those that were changed.
    calls: u64,
    /// The most widespread first.
    secrets: Vec<Secret>,
}

#[derive(Serialize)]
struct Secret {
    /// What gave it away, such as `constant DB_PASSWORD`.
    found: String,
    calls: u64,
    /// Where it was replaced, and in how many calls.
    functions: BTreeMap<String, u64>,
}

pub fn summarise(redactions: &Redactions) -> Summary {
    let secrets = redactions.secrets.iter().map(|(found, functions)| Secret {
        found: escape(found),
        calls: functions.values().copied().fold(0, u64::saturating_add),
        functions: functions.iter().map(|(name, &calls)| (escape(name), calls)).collect(),
    });
    let mut secrets: Vec<Secret> = secrets.collect();
    secrets.sort_by_key(|secret| Reverse(secret.calls));
    Summary { enabled: !redactions.was_off, calls: redactions.calls, secrets }
}

impl Summary {
    /// With a line for each of the first `most` secrets. Empty if there is nothing to say.
    pub fn lines(&self, most: usize) -> Vec<String> {
        let mut lines = Vec::new();
        if !self.enabled {
            lines.push("Redaction was off: secrets are stored as they were.".into());
        }
        if self.calls > 0 {
            lines.push(format!("Redacted {}:", count(self.calls, "call")));
        }
        for Secret { found, calls, functions } in self.secrets.iter().take(most) {
            let first = functions.iter().min_by_key(|&(_, &calls)| Reverse(calls));
            let first = first.map_or("", |(name, _)| name);
            let others = match functions.len() as u64 {
                ..=1 => String::new(),
                all => format!(" and {}", count(all - 1, "other function")),
            };
            lines.push(format!("  {found}: {} of {first}{others}", count(*calls, "call")));
        }
        if self.secrets.len() > most {
            lines.push(format!("  and {} more: see `asis list`", self.secrets.len() - most));
        }
        lines
    }
}
