//! A PHP process that is started when it is first asked, and again after it has died.

use crate::jobs::{ExpectMutants, Job, Load, Rejudge, Start};
use crate::process::{Ended, Process};
use crate::{Failure, FailureKind, Project, Verdict, Watch};
use anyhow::{Context, Result, bail};
use asis_observation::Packed;
use asis_suite::{Boot, FIXTURES};

/// Under these, the forks of a worker share the code that any of them has compiled. Without the
/// opcache extension they have no effect.
const SHARED_COMPILING: [&str; 7] = [
    "opcache.enable_cli=1",
    "opcache.optimization_level=0",
    "opcache.jit=disable",
    "opcache.preload=",
    "opcache.file_cache=",
    "opcache.file_update_protection=0",
    "opcache.record_warnings=1",
];

/// How a worker is made ready.
#[derive(Clone)]
pub struct Setup<'a> {
    pub boot: &'a Boot,
    /// A whole request loads the code itself, and needs a worker that has not.
    pub loads_code: bool,
    pub watch: Watch,
    /// Whether its forks share what they compile, through opcache.
    pub shares_code: bool,
    pub mutants: Option<ExpectMutants<'a>>,
}

impl<'a> Setup<'a> {
    /// With the project loaded, and every line and branch watched.
    pub fn for_calls(boot: &'a Boot) -> Self {
        Self { watch: Watch::Points, ..Self::for_unwatched_calls(boot) }
    }

    pub fn for_unwatched_calls(boot: &'a Boot) -> Self {
        Self { loads_code: true, ..Self::for_requests(boot) }
    }

    pub fn for_requests(boot: &'a Boot) -> Self {
        Self { boot, loads_code: false, watch: Watch::Nothing, shares_code: false, mutants: None }
    }
}

pub struct Worker<'a> {
    project: &'a Project,
    setup: Setup<'a>,
    /// Or why the project cannot be loaded.
    process: Option<Result<Process<'a>, Failure>>,
}

impl Project {
    pub fn worker<'a>(&'a self, setup: Setup<'a>) -> Worker<'a> {
        Worker { project: self, setup, process: None }
    }

    /// Does `work` for each task, with a worker on every core. Results come in the tasks' order.
    pub fn share<'a, Task: Send, Done: Send>(
        &'a self,
        setup: &Setup<'a>,
        tasks: Vec<Task>,
        work: impl Fn(&mut Worker<'a>, Task) -> Result<Done> + Sync,
    ) -> Result<Vec<Done>> {
        asis_tracer::parallel::share(|| Ok(self.worker(setup.clone())), tasks, work)
    }
}

impl<'a> Worker<'a> {
    fn start(&self) -> Result<Result<Process<'a>, Failure>> {
        let (project, Setup { boot, loads_code, watch, shares_code, mutants }) =
            (self.project, &self.setup);
        let mut settings = Vec::from_iter(SHARED_COMPILING.into_iter().filter(|_| *shares_code));
        // No job can follow calls once the code has run, and none does so for mutants.
        let follows_calls = matches!(watch, Watch::Reach(_)) || !(*loads_code || mutants.is_some());
        settings.extend((!follows_calls).then_some("asis.mode=judge"));
        let mut process = Process::spawn(project, &settings)?;
        let start = Start {
            root: project.root.to_str().context("the project's path must be UTF-8")?,
            fixtures: &project.out.join(FIXTURES),
            ignore_sinks: &boot.ignore_sinks,
            files: boot.files.as_ref(),
            timeout_ms: project.case_timeout.as_millis() as u64,
        };
        process.ask(&start).context("cannot start PHP")?;
        mutants.as_ref().map(|job| process.ask(job)).transpose()?;
        match process.ask(&Load { boot, loads_code: *loads_code, drivers: &boot.drivers, watch }) {
            Ok(failure) => Ok(failure.map_or(Ok(process), Err)),
            Err(error) if error.is::<Ended>() => Ok(Err(self.ending(FailureKind::Load, &error))),
            Err(error) => Err(error),
        }
    }

    fn ending(&self, kind: FailureKind, error: &anyhow::Error) -> Failure {
        let root = format!("{}/", self.project.root.display());
        Failure::new(kind, &error.to_string().replace(&root, ""))
    }

    /// Starts it if need be. Says why the project cannot be loaded, if it cannot.
    pub fn load_failure(&mut self) -> Result<Option<&Failure>> {
        if self.process.is_none() {
            self.process = Some(self.start()?);
        }
        Ok(self.process.as_ref().and_then(|it| it.as_ref().err()))
    }

    pub fn ask<J: Job>(&mut self, job: &J) -> Result<J::Answer> {
        if let Some(failure) = self.load_failure()? {
            bail!("cannot load the project's code: {}", failure.message);
        }
        let Some(Ok(process)) = &mut self.process else { unreachable!("it has just started") };
        process.ask(job).inspect_err(|_| self.process = None)
    }

    /// A verdict for each item, unless those so far make `is_over` true. A fork stops at an item
    /// that ends or spoils it, so `ask` is given the rest until none is left.
    pub fn judge<T>(
        &mut self,
        items: &[T],
        mut ask: impl FnMut(&mut Self, &[T]) -> Result<Vec<Verdict>>,
        is_over: impl Fn(&[Verdict]) -> bool,
    ) -> Result<Vec<Verdict>> {
        let mut verdicts = Vec::new();
        while verdicts.len() < items.len() && !is_over(&verdicts) {
            if let Some(failure) = self.load_failure()? {
                verdicts.push(failure.clone().into());
                continue;
            }
            match ask(self, &items[verdicts.len()..]) {
                Ok(more) if more.is_empty() => bail!("PHP gave no verdict on a call"),
                Ok(more) => verdicts.extend(more),
                Err(error) if error.is::<Ended>() => {
                    verdicts.push(self.ending(FailureKind::Crash, &error).into());
                }
                Err(error) => return Err(error),
            }
        }
        verdicts.truncate(items.len());
        Ok(verdicts)
    }

    /// Replays one observation in a fork that no other has left its mark on, and brings today's outcome if that
    /// differs, or `always`. What its failure says is not fit to be shown.
    pub fn adopt(&mut self, observation: Packed, always: bool) -> Result<Verdict> {
        let ask = |worker: &mut Self, observations: &[Packed]| {
            Ok(vec![worker.ask(&Rejudge { observation: &observations[0], always })?])
        };
        Ok(self.judge(&[observation], ask, |_| false)?.remove(0))
    }
}
