//! Replays locked observations on today's code, fenced, in parallel forks (`php/Probe/Checker.php`).
//!
//! The calls of one function share a fork of a worker that has loaded the project. A whole request
//! has its own, of a worker that has loaded nothing.

pub mod coverage;
mod shard;
mod verdict;

pub use shard::Shard;
pub use verdict::{Difference, Failure, Kind, Trace, Verdict};

use crate::Progress;
use crate::fixture::Entry;
use crate::privacy::Privacy;
use crate::suite::{FIXTURES, Stored};
use crate::verify::boot::Plan;
use crate::verify::{Lab, Php, Worker, share};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

/// Under these, the forks of a worker share the code that any of them has compiled. Without the
/// opcache extension they have no effect.
pub(crate) const SHARED_COMPILING: [&str; 7] = [
    "opcache.enable_cli=1",
    "opcache.optimization_level=0",
    "opcache.jit=disable",
    "opcache.preload=",
    "opcache.file_cache=",
    "opcache.file_update_protection=0",
    "opcache.record_warnings=1",
];
/// For fewer requests, filling that cache costs more than it saves.
const LEAST_TO_SHARE: usize = 5;

/// Where a suite is, and what replays it. Paths are absolute, with links resolved.
pub struct Setting {
    pub root: PathBuf,
    pub out: PathBuf,
    /// The folder for caches, which is not committed.
    pub state: PathBuf,
    /// With the extension in the mode `probe`.
    pub php: Php,
    /// Tells one build of PHP, with its extensions, from another.
    pub php_identity: String,
    /// For one call.
    pub patience: Duration,
    pub privacy: Privacy,
}

impl Setting {
    pub fn suite(&self) -> Result<Stored> {
        Stored::open(&self.out, &self.root, &self.privacy.vault)
    }
}

/// What a replay reports as its coverage, in the form of `Engine\coverage()`.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Watch {
    Nothing,
    /// The lines and branches of the call itself. It is several times slower.
    Points,
    /// The functions that are entered, and the lines that run in these files (`c/reach.c`).
    Reach(Vec<String>),
}

/// Observations that run one after another in one fork.
pub struct Batch {
    pub is_request: bool,
    /// Each as one line of JSON.
    pub entries: Vec<String>,
}

impl Batch {
    /// One for each request, and one for each run of calls of the same function.
    pub fn all(entries: &[&Entry]) -> Vec<Self> {
        let runs =
            entries.chunk_by(|it, next| !it.is_request() && it.function() == next.function());
        let batch = |run: &[&Entry]| Self {
            is_request: run[0].is_request(),
            entries: run.iter().map(|entry| entry.to_json()).collect(),
        };
        runs.map(batch).collect()
    }
}

#[derive(Default)]
pub struct Ran {
    /// Fewer than the entries if the batch was cut short by a timeout, and none if it was not run.
    pub verdicts: Vec<Verdict>,
    /// The files that the batch loaded.
    pub files: Vec<String>,
    /// A digest of the statics and globals, if it left any changed for later tests to find.
    pub leaves: Option<u32>,
}

impl Ran {
    pub fn fails(&self) -> bool {
        self.verdicts.iter().any(|verdict| verdict.failure.is_some())
    }
}

pub struct Run {
    pub batches: Vec<Ran>,
    /// What ran and was loaded outside the forks, on which every call may depend.
    pub boot: Trace,
}

#[derive(Deserialize)]
struct Answer {
    verdicts: Vec<Verdict>,
    fork: Option<Fork>,
    worker: Trace,
}

#[derive(Deserialize)]
struct Fork {
    files: Vec<String>,
    reads: Vec<String>,
    leaves: Option<u32>,
}

/// What the threads of a run have in common.
struct Tally<'a> {
    progress: &'a dyn Progress,
    sums: Mutex<Sums>,
}

#[derive(Default)]
struct Sums {
    boot: Trace,
    timeouts: usize,
    is_over: bool,
}

impl Tally<'_> {
    fn sums(&self) -> MutexGuard<'_, Sums> {
        self.sums.lock().expect("no thread panics while it holds the lock")
    }
}

pub struct Runner<'a> {
    pub lab: Lab<'a>,
    pub(crate) plan: &'a Plan,
    pub(crate) fixtures: PathBuf,
    pub watch: Watch,
    /// Whether a verdict brings today's outcome, where that could take the locked one's place.
    pub adopts: bool,
    /// Leaves the other batches once one has failed.
    pub fails_fast: bool,
    /// Leaves the other batches once so many have timed out.
    pub most_timeouts: usize,
    /// Hides what is private in a failure. None where no failure is shown.
    pub(crate) privacy: Option<&'a Privacy>,
}

impl<'a> Runner<'a> {
    pub fn new(setting: &'a Setting, plan: &'a Plan) -> Result<Self> {
        let lab = Lab::new(&setting.php, &setting.root, &plan.ignore_sinks, setting.patience)?;
        let (fixtures, privacy) = (setting.out.join(FIXTURES), Some(&setting.privacy));
        Ok(Self { fixtures, privacy, adopts: false, ..Self::proving(lab, plan, Watch::Nothing) })
    }

    /// For entries that are not stored yet. It brings today's outcomes.
    pub(crate) fn proving(lab: Lab<'a>, plan: &'a Plan, watch: Watch) -> Self {
        let (fixtures, most_timeouts) = (PathBuf::new(), usize::MAX);
        Self {
            lab,
            plan,
            fixtures,
            watch,
            adopts: true,
            fails_fast: false,
            most_timeouts,
            privacy: None,
        }
    }

    pub(crate) fn watches_points(&self) -> bool {
        matches!(self.watch, Watch::Points)
    }

    /// Replays one entry in a fork of its own. The worker is started if there is none yet.
    pub(crate) fn one(
        &self,
        settings: &[&str],
        worker: &mut Option<Result<Worker, Failure>>,
        entry: &Entry,
    ) -> Result<Verdict> {
        let mut ran = Ran::default();
        self.batch(settings, worker, &Batch::all(&[entry])[0], &mut ran)?;
        Ok(ran.verdicts.remove(0))
    }

    /// A worker that is ready for calls or for requests, or why the project cannot be loaded.
    pub fn start(&self, for_requests: bool) -> Result<Result<Worker, Failure>> {
        self.start_under(&[], for_requests)
    }

    fn start_under(
        &self,
        settings: &[&str],
        for_requests: bool,
    ) -> Result<Result<Worker, Failure>> {
        let mut worker = self.lab.start_under(settings, None)?;
        let plan = Some(self.plan).filter(|_| !for_requests);
        let job =
            json!({"do": "load", "plan": plan, "watch": self.watch, "fixtures": self.fixtures});
        Ok(match worker.ask::<Option<Failure>>(&job.to_string()) {
            Ok(None) => Ok(worker),
            Ok(Some(failure)) => Err(failure),
            Err(death) => Err(self.death(Kind::Load, &death)),
        })
    }

    fn death(&self, kind: Kind, error: &anyhow::Error) -> Failure {
        let said = error.to_string().replace(&format!("{}/", self.lab.root.display()), "");
        let fatal = said.rsplit_once("Fatal error: ").and_then(|(_, rest)| rest.lines().next());
        Failure::new(kind, fatal.unwrap_or(&said).trim())
    }

    /// A verdict for each entry. Those of one function should follow one another.
    pub fn judge(&self, entries: &[&Entry], progress: &dyn Progress) -> Result<Vec<Verdict>> {
        let batches = Batch::all(entries);
        progress.start("Replaying", batches.len());
        let mut verdicts = Vec::new();
        for (batch, mut ran) in batches.iter().zip(self.run(&batches, progress)?.batches) {
            ran.verdicts.resize_with(batch.entries.len(), || Failure::unrun().into());
            verdicts.append(&mut ran.verdicts);
        }
        Ok(verdicts)
    }

    /// Advances `progress` for each batch. Calls go first, as they are quicker and say more.
    pub fn run(&self, batches: &[Batch], progress: &dyn Progress) -> Result<Run> {
        let mut done: Vec<Ran> = batches.iter().map(|_| Ran::default()).collect();
        let progress = Tally { progress, sums: Mutex::default() };
        let (mut requests, calls): (Vec<_>, Vec<_>) =
            batches.iter().zip(&mut done).partition(|(batch, _)| batch.is_request);
        self.run_under(&[], calls, &progress)?;
        if requests.len() >= LEAST_TO_SHARE && !self.watches_points() {
            let all = requests.iter_mut().map(|(batch, ran)| (*batch, &mut **ran)).collect();
            let timeouts = progress.sums().timeouts;
            self.run_under(&SHARED_COMPILING, all, &progress)?;
            // Tests run without opcache, so it must not be what fails a request.
            let mut again = Ran::default();
            if let Some((batch, _)) = requests.iter().find(|(_, ran)| ran.fails()) {
                self.batch(&[], &mut None, batch, &mut again)?;
            }
            requests.retain(|(_, ran)| !again.fails() && (ran.fails() || ran.verdicts.is_empty()));
            requests.iter_mut().for_each(|(_, ran)| **ran = Ran::default());
            // Those that run again are counted again.
            progress.sums().timeouts = timeouts;
            progress.sums().is_over &= again.verdicts.is_empty();
        }
        self.run_under(&[], requests, &progress)?;
        let boot = std::mem::take(&mut progress.sums().boot);
        Ok(Run { batches: done, boot })
    }

    fn run_under(
        &self,
        settings: &[&str],
        jobs: Vec<(&Batch, &mut Ran)>,
        tally: &Tally,
    ) -> Result<()> {
        let work = |hand: &mut Option<_>, (batch, ran): (&Batch, &mut Ran)| {
            if !tally.sums().is_over {
                let trace = self.batch(settings, hand, batch, ran)?;
                let mut sums = tally.sums();
                sums.boot.absorb(trace);
                sums.timeouts += ran.verdicts.iter().filter(|it| it.is(Kind::Timeout)).count();
                sums.is_over |=
                    (self.fails_fast && ran.fails()) || sums.timeouts >= self.most_timeouts;
            }
            tally.progress.advance();
            Ok(())
        };
        share(|| Ok(None), jobs, work).map(drop)
    }

    /// A call that ends its fork is the last to be reported, and the others go on in a new one.
    fn batch(
        &self,
        settings: &[&str],
        hand: &mut Option<Result<Worker, Failure>>,
        batch: &Batch,
        ran: &mut Ran,
    ) -> Result<Trace> {
        let mut boot = Trace::default();
        while ran.verdicts.len() < batch.entries.len()
            && !ran.verdicts.last().is_some_and(|last| last.is(Kind::Timeout))
        {
            let worker = match hand {
                Some(Ok(worker)) => worker,
                Some(Err(failure)) => {
                    ran.verdicts.push(failure.clone().into());
                    continue;
                }
                None => {
                    *hand = Some(self.start_under(settings, batch.is_request)?);
                    continue;
                }
            };
            let (adopts, rest) = (self.adopts, batch.entries[ran.verdicts.len()..].join(","));
            let job =
                format!(r#"{{"do": "replay", "adopts": {adopts}, "observations": [{rest}]}}"#);
            match worker.ask::<Answer>(&job) {
                Ok(answer) => {
                    ran.verdicts.extend(answer.verdicts);
                    boot.absorb(answer.worker);
                    if let Some(fork) = answer.fork {
                        ran.files.extend(fork.files);
                        ran.leaves = fork.leaves.or(ran.leaves);
                        boot.reads.extend(fork.reads);
                    }
                }
                Err(death) => {
                    ran.verdicts.push(self.death(Kind::Crash, &death).into());
                    *hand = None;
                }
            }
        }
        ran.verdicts.truncate(batch.entries.len());
        for (verdict, entry) in ran.verdicts.iter_mut().zip(&batch.entries) {
            if let Some((failure, privacy)) = verdict.failure.as_mut().zip(self.privacy) {
                privacy.conceal_failure(entry, failure);
            }
        }
        Ok(boot)
    }
}
