//! What the recordings tell of the traffic: its growth, and what was lost or redacted.

use crate::recordings::{losses, redactions};
use anyhow::Result;
use asis_replay::corpus::Corpus;
use asis_tracer::model::Call;
use asis_tracer::recording::{Digested, Ledger, Losses, Records, Redactions};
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

/// Enters the records in a ledger on their way.
struct Booked<'a, R>(R, &'a mut Ledger);

impl<R: Records> Records for Booked<'_, R> {
    fn digest<T: Send>(
        self,
        digest: impl Fn(Call) -> Result<T> + Sync,
        mut visit: impl FnMut(Digested<T>) -> Result<()>,
    ) -> Result<()> {
        self.0.digest(digest, |record| {
            if let Digested::Other(other) = &record {
                self.1.enter((**other).clone());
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
    let mut ledger = Ledger::default();
    let corpus = Corpus::gather(Booked(records, &mut ledger), is_wanted)?;
    ledger.close();
    let (mut sessions, mut lost, mut redacted) = (vec![], Losses::default(), Redactions::default());
    for account in ledger.accounts() {
        lost += &account.losses;
        account.tallies.values().for_each(|counts| lost += &counts.losses());
        account.redactions.iter().for_each(|more| redacted += more);
        sessions.push(Session {
            started_at: account.header.as_ref().map_or(0, |it| it.started_at),
            growth: account.growth.iter().map(|it| [it.calls, it.behaviours]).collect(),
        });
    }
    let (losses, redactions) = (losses::explain(&lost), redactions::summarise(&redacted));
    Ok((corpus, Traffic { sessions, losses, redactions }))
}
