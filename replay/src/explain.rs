//! Replays one locked observation or recorded request, to say why it does not hold.

use crate::BadInput;
use crate::corpus::Corpus;
use crate::fixture::{Entry, describe};
use crate::rerun::Setting;
use crate::suite::Stored;
use crate::verify::story::{Refused, Unheld};
use crate::verify::{Lab, probe};
use anyhow::Result;
use serde_json::json;

pub enum Explanation {
    /// The subject may hold recorded values.
    Holds {
        function: String,
        subject: String,
    },
    Unheld(Box<Unheld>),
}

/// The recordings are read only if the suite has no such id.
pub fn run(
    setting: &Setting,
    ignore_sinks: &[String],
    id: &str,
    recordings: impl FnOnce() -> Result<Corpus>,
) -> Result<Explanation> {
    let stored = Stored::open(&setting.out, &setting.root)?;
    let locked = stored.fixtures.values().flatten().find(|entry| entry.id() == id).cloned();
    let amends = locked.is_none();
    let (entry, evident, ignore_sinks): (Entry, _, _) = match locked {
        Some(entry) => (entry, None, &stored.plan.ignore_sinks[..]),
        None => {
            let call = recordings()?.scripts.values().find_map(|script| script.find(id));
            let call = call.ok_or_else(|| {
                BadInput(format!(
                    "no locked observation and no recorded request has the id `{id}`. \
                     `asis generate` and `asis check` print the ids of those that do not hold"
                ))
            })?;
            (Entry::flat(&call), probe::evident_reason(&call), ignore_sinks)
        }
    };
    let refused = match evident {
        Some(reason) => Some(reason.into()),
        None => {
            let lab = Lab::new(&setting.php, &setting.root, ignore_sinks, setting.patience)?;
            let job = json!({"do": "explain", "amends": amends, "observation": entry}).to_string();
            let plan = Some(&stored.plan).filter(|_| !entry.is_request());
            lab.start(plan)?.ask::<Option<Refused>>(&job)?
        }
    };
    Ok(match refused {
        Some(refused) => Explanation::Unheld(Unheld::naming(id.into(), &entry)(refused).into()),
        None => Explanation::Holds {
            function: entry.function().into(),
            subject: describe::call(&entry),
        },
    })
}
