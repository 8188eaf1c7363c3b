//! The workers that replay whole requests. Compiling is most of what a large request costs.

use crate::{Project, Setup, Watch, Worker};
use asis_suite::Boot;

/// For fewer requests, filling opcache costs more than it saves.
pub const LEAST_TO_SHARE: usize = 3;

/// One of each kind, for one thread. None has loaded any of the project.
pub struct Servers<'a>([Worker<'a>; 3]);

impl<'a> Servers<'a> {
    pub fn new(project: &'a Project, boot: &'a Boot) -> Self {
        let kinds = [(false, Watch::Nothing), (true, Watch::Nothing), (true, Watch::Points)];
        Self(kinds.map(|(shares_code, watch)| {
            project.worker(Setup { shares_code, watch, ..Setup::for_requests(boot) })
        }))
    }

    /// For a job that `watches` every opcode or none. Code that is shared was compiled for just one of those.
    pub fn get(&mut self, shares_code: bool, watches: bool) -> &mut Worker<'a> {
        &mut self.0[usize::from(shares_code) + usize::from(shares_code && watches)]
    }
}
