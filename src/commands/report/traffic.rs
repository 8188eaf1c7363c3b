//! What the recordings tell of the traffic: its growth, and what was lost or redacted.

use crate::recordings::{losses, redactions};
use anyhow::Result;
use asis_lock::corpus::Corpus;
use asis_tracer::model::Call;
use asis_tracer::recording::{Digested, Losses, Records, Redactions, Sessions};
use serde::Serialize;

#[derive(Serialize)]
pub struct Traffic {
    /// Oldest first.
    pub sessions: Vec<Session>,
    pub losses: Vec<losses::Explained>,
    pub redactions: redactions::Summary,
}

/// One run of `record` or `attach`.
#[derive(Serialize)]
pub struct Session {
    /// Seconds since 1970.
    started_at: u64,
    /// Calls, and the behaviours that they had shown. Empty if the recording does not tell.
    growth: Vec<[u64; 2]>,
}

/// Notes the records of each session on their way.
struct Noted<'a, R>(R, &'a mut Sessions);

impl<R: Records> Records for Noted<'_, R> {
    fn digest<T: Send>(
        self,
        digest: impl Fn(Call) -> Result<T> + Sync,
        mut visit: impl FnMut(Digested<T>) -> Result<()>,
    ) -> Result<()> {
        self.0.digest(digest, |record| {
            if let Digested::Other(other) = &record {
                self.1.add((**other).clone());
            }
            visit(record)
        })
    }
}

/// The corpus holds the calls of the functions that `is_wanted`.
pub fn read(
    records: impl Records,
    is_wanted: impl Fn(&str) -> bool + Sync,
) -> Result<(Corpus, Traffic)> {
    let mut recorded = Sessions::default();
    let corpus = Corpus::gather(Noted(records, &mut recorded), is_wanted)?;
    recorded.close();
    let (mut sessions, mut lost, mut redacted) = (vec![], Losses::default(), Redactions::default());
    for session in recorded.all() {
        lost += &session.losses;
        session.tallies.values().for_each(|counts| lost += &counts.losses());
        session.redactions.iter().for_each(|more| redacted += more);
        sessions.push(Session {
            started_at: session.header.as_ref().map_or(0, |it| it.started_at),
            growth: session.growth.iter().map(|it| [it.calls, it.behaviours]).collect(),
        });
    }
    let (losses, redactions) = (losses::explain(&lost), redactions::summarise(&redacted));
    Ok((corpus, Traffic { sessions, losses, redactions }))
}
