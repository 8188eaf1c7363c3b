//! Pairs a request whose tape no longer answers with a newer recording of the same request.

use anyhow::Result;
use asis_observation::{Group, Observation};
use asis_privacy::Cleared;
use asis_suite::Boot;
use asis_worker::jobs::{CompareRequests, RequestDifferences};
use asis_worker::{Project, Setup};
use serde::Serialize;

/// A recording of the same request that holds, and how the old one differs from it.
#[derive(Clone, Serialize)]
pub struct Successor {
    pub id: String,
    #[serde(flatten)]
    pub differences: RequestDifferences,
}

impl Successor {
    pub fn is_same(&self) -> bool {
        let RequestDifferences { response, writes, answers } = &self.differences;
        response.is_empty() && writes.is_none() && *answers
    }
}

/// Cookies and the clock are left out, since no second recording has the same.
fn asks_the_same(old: &Observation, new: &Observation) -> bool {
    let is_same = |name| {
        let [old, new] = [old, new].map(|it| it.given.state.get(Group::Globals, name));
        old == new
    };
    // A story's results are no response, so nothing here would compare them.
    new.is_request()
        && !old.is_story()
        && !new.is_story()
        && old.function == new.function
        && old.request_line() == new.request_line()
        && (old.is_web_request() || is_same("argv"))
}

/// For each of the `stale` requests, the one among `holding` that is most like it.
pub fn find(
    project: &Project,
    boot: &Boot,
    stale: &[&Observation],
    holding: &[Observation],
) -> Result<Vec<Option<Successor>>> {
    let mut worker = project.worker(Setup::for_requests(boot));
    let best = |old: &&Observation| {
        let mut found = Vec::new();
        for new in holding.iter().filter(|new| asks_the_same(old, new)) {
            let mut differences = worker.ask(&CompareRequests { old, new })?;
            let all = differences.response.iter_mut().chain(&mut differences.writes);
            let cleared = Cleared::by(if new.is_sealed() { new } else { old });
            let texts = all.flat_map(|it| [&mut it.before, &mut it.after]);
            project.privacy.conceal(&cleared, texts);
            found.push(Successor { id: new.id.clone(), differences });
        }
        let distance = |it: &Successor| {
            let RequestDifferences { response, writes, answers } = &it.differences;
            (!answers, writes.is_some(), response.len())
        };
        Ok(found.into_iter().min_by_key(distance))
    };
    stale.iter().map(best).collect()
}
