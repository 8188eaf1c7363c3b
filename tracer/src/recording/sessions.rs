//! All that recordings hold besides calls, kept by the session that it came from. A session that
//! is read twice, say on its own and within a merge, counts once.

use super::{Counts, Header, Loss, Losses, Milestone, Record, Redactions, codec};
use crate::model::{Call, Candidate, Contents, Function, Source, Text};
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::mem::take;

/// What one session wrote.
#[derive(Default)]
pub struct SessionInfo {
    pub header: Option<Header>,
    origin: Option<u128>,
    root: Option<Text>,
    candidates: Vec<Candidate>,
    /// In order of arrival.
    sources: Vec<Source>,
    contents: Vec<Contents>,
    pub tallies: HashMap<Function, Counts>,
    pub losses: Losses,
    pub growth: Vec<Milestone>,
    /// Only in a session of format 1 that ended.
    pub redactions: Option<Redactions>,
}

impl SessionInfo {
    /// The same for equal sessions, however their counts were split over records.
    pub fn records(&self) -> Vec<Record> {
        let mut tallies: Vec<_> = self.tallies.iter().collect();
        tallies.sort_by_cached_key(|&(it, _)| (&it.name, codec::to_vec(it)));
        let tallies =
            tallies.into_iter().map(|(it, &counts)| Record::Tally { function: it.clone(), counts });
        let header = self.header.clone().unwrap_or_default();
        [Record::Header(header)]
            .into_iter()
            .chain(self.origin.map(Record::Origin))
            .chain(self.root.clone().map(Record::Root))
            .chain(self.candidates.iter().cloned().map(Record::Candidate))
            .chain(self.sources.iter().cloned().map(Record::Source))
            .chain(self.contents.iter().cloned().map(Record::Contents))
            .chain(tallies)
            .chain((!self.losses.is_empty()).then(|| Record::Losses(self.losses.clone())))
            .chain((!self.growth.is_empty()).then(|| Record::Growth(self.growth.clone())))
            .chain(self.redactions.clone().map(Record::Redactions))
            .collect()
    }

    fn digest(&self) -> u128 {
        xxhash_rust::xxh3::xxh3_128(&codec::to_vec(&self.records()))
    }

    /// Greater for the copy that was taken later, or has less damage.
    fn progress(&self) -> impl Ord + use<> {
        let calls = self.tallies.values().map(|it| it.calls).fold(0, u64::saturating_add);
        let held = self.losses.iter().find(|&(loss, _)| loss == Loss::Held);
        let sizes = (calls, self.tallies.len(), self.sources.len(), self.candidates.len());
        (self.redactions.is_some(), !self.growth.is_empty(), sizes, Reverse(held), self.digest())
    }
}

#[derive(Default)]
pub struct Sessions {
    /// By origin.
    closed: BTreeMap<u128, SessionInfo>,
    open: Option<SessionInfo>,
}

impl Sessions {
    /// Takes a record in, or hands it back if it is a call.
    pub fn add(&mut self, record: Record) -> Option<Call> {
        if matches!(record, Record::Header(_)) {
            self.close();
        }
        let open = &mut self.open;
        match record {
            Record::Call(call) => return Some(call),
            Record::Header(header) => open.get_or_insert_default().header = Some(header),
            Record::Origin(origin) => open.get_or_insert_default().origin = Some(origin),
            Record::Source(source) => open.get_or_insert_default().sources.push(source),
            Record::Tally { function, counts } => {
                *open.get_or_insert_default().tallies.entry(function).or_default() += counts;
            }
            Record::Losses(losses) => open.get_or_insert_default().losses += &losses,
            Record::Redactions(found) => open.get_or_insert_default().redactions = Some(found),
            Record::Growth(growth) => open.get_or_insert_default().growth = growth,
            Record::Root(root) => open.get_or_insert_default().root = Some(root),
            Record::Candidate(it) => open.get_or_insert_default().candidates.push(it),
            Record::Contents(it) => open.get_or_insert_default().contents.push(it),
            Record::Held(_) => {}
        }
        None
    }

    /// To be called at the end of each file, since damage may have taken the next one's header.
    pub fn close(&mut self) {
        let Some(mut session) = take(&mut self.open) else { return };
        let origin = session.origin.unwrap_or_else(|| session.digest());
        session.origin = Some(origin);
        if self.closed.get(&origin).is_none_or(|known| known.progress() < session.progress()) {
            self.closed.insert(origin, session);
        }
    }

    /// Whether each session of `other` is here too.
    pub fn covers(&self, other: &Self) -> bool {
        other.closed.keys().all(|origin| self.closed.contains_key(origin))
    }

    /// The closed ones, oldest first.
    pub fn all(&self) -> Vec<&SessionInfo> {
        let mut sessions: Vec<&SessionInfo> = self.closed.values().collect();
        sessions.sort_by_key(|it| it.header.as_ref().map_or(0, |header| header.started_at));
        sessions
    }
}
