//! The exchange about one function: ask, try the reply, and say what was wrong until one passes.

use super::endpoint::{Endpoint, Outage};
use crate::terminal::Stages;
use anyhow::Result;
use asis_suite::fixtures::store;
use asis_tools::author::{Authoring, Examiner, FinishReason, Passed, Rejection, Reply, Task};
use serde::Serialize;
use std::path::PathBuf;
use xxhash_rust::xxh3::xxh3_128_with_seed;

#[derive(Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Status {
    Kept(Passed),
    /// It had an authored test before.
    Present {
        file: PathBuf,
    },
    Rejected,
    Unanswered {
        cause: String,
    },
    Skipped {
        cause: String,
    },
}

#[derive(Serialize)]
pub struct Outcome {
    pub name: String,
    #[serde(flatten)]
    pub status: Status,
    pub rejections: Vec<Rejection>,
    pub suggestions: Vec<String>,
}

/// An endpoint behind a cache. A reply from the cache is tried like any other.
pub struct Service {
    pub endpoint: Endpoint,
    pub cache: PathBuf,
    pub reads_cache: bool,
    pub cached_replies: u64,
    pub is_down: bool,
}

impl Service {
    fn ask(&mut self, task: &Task, turns: &[String]) -> Result<Reply, Outage> {
        let asked = format!("{} {turns:?}", self.endpoint.identity());
        let digest = xxh3_128_with_seed(asked.as_bytes(), task.code_digest);
        let path = self.cache.join(format!("{digest:032x}.json"));
        let known = std::fs::read(&path).ok().filter(|_| self.reads_cache);
        if let Some(reply) = known.and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
            self.cached_replies += 1;
            return Ok(reply);
        }
        if self.is_down {
            return Err(Outage {
                cause: "not asked, as the service failed before".into(),
                is_general: true,
            });
        }
        let reply = self.endpoint.ask(turns).inspect_err(|it| self.is_down = it.is_general)?;
        if reply.ending == FinishReason::Whole && !reply.text.trim().is_empty() {
            // A cache that cannot be written only costs a request the next time.
            let _ = store::write(&path, &serde_json::to_string(&reply).expect("it is JSON"), 0o600);
        }
        Ok(reply)
    }
}

/// Where replies come from.
pub enum Voice {
    Service(Box<Service>),
    /// One that the user got by hand.
    Given(Reply),
}

/// Only the last reply goes back, so a conversation never outgrows three turns.
fn next_turns(task: &Task, reply: &Reply, rejection: &Rejection, number: usize) -> Vec<String> {
    let verdict =
        format!("Reply {number} was rejected.\n{}\n\nGive the whole file again.", rejection.detail);
    // Anthropic refuses an empty turn, and one that was cut off is of no use.
    match reply.ending == FinishReason::Whole && !reply.text.trim().is_empty() {
        true => vec![task.prompt.clone(), reply.text.trim().into(), verdict],
        false => vec![format!("{}\n\n{verdict}", task.prompt)],
    }
}

pub fn hold(
    authoring: &mut Authoring,
    examiner: &Examiner,
    voice: &mut Voice,
    function: &str,
    attempts: usize,
) -> Result<Outcome> {
    let ended = |status, rejections, suggestions| {
        Ok(Outcome { name: function.into(), status, rejections, suggestions })
    };
    if let Some(file) = authoring.kept(function) {
        return ended(Status::Present { file }, Vec::new(), Vec::new());
    }
    let task = match authoring.task(function, &Stages::default())? {
        Ok(task) => task,
        Err(cause) => return ended(Status::Skipped { cause }, Vec::new(), Vec::new()),
    };
    examiner.rehearse(authoring, &task)?;
    let (mut turns, mut rejections) = (vec![task.prompt.clone()], Vec::new());
    for number in 1..=attempts {
        let reply = match voice {
            Voice::Given(_) if number > 1 => break,
            Voice::Given(reply) => reply.clone(),
            Voice::Service(service) => match service.ask(&task, &turns) {
                Ok(reply) => reply,
                Err(Outage { cause, .. }) => {
                    return ended(Status::Unanswered { cause }, rejections, Vec::new());
                }
            },
        };
        match examiner.examine(authoring, &task, &reply, &Stages::default())? {
            Ok(passed) => return ended(Status::Kept(passed), rejections, reply.suggestions()),
            Err(rejection) => {
                turns = next_turns(&task, &reply, &rejection, number);
                rejections.push(rejection);
            }
        }
    }
    ended(Status::Rejected, rejections, Vec::new())
}
