//! What `record` and `attach` share: their flags, and how a recording ends.

use super::{access, losses};
use crate::config::keys::Readers;
use crate::config::{Config, parse_glob};
use crate::terminal;
use anyhow::Result;
use asis_tracer::session::Summary;
use bytesize::ByteSize;
use tempfile::TempPath;

/// What is recorded, and at what cost.
#[derive(clap::Args)]
pub struct Scope {
    /// Trace only these files; may be repeated [default: the whole project]
    #[arg(long, value_name = "GLOB", value_parser = parse_glob)]
    pub include: Vec<String>,
    /// Leave these files out, besides vendor; may be repeated
    #[arg(long, value_name = "GLOB", value_parser = parse_glob)]
    pub exclude: Vec<String>,
    /// Stop recording at this size [default: 512MiB]
    #[arg(long, value_name = "SIZE")]
    max_size: Option<ByteSize>,
    /// Watch less, so that recording costs about this share of PHP's CPU time [default: no limit]
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u32).range(1..=1000))]
    overhead: Option<u32>,
}

impl Scope {
    pub fn max_bytes(&self, config: &Config) -> u64 {
        self.max_size.unwrap_or(config.max_size).as_u64()
    }

    pub fn overhead(&self, config: &Config) -> Option<u32> {
        self.overhead.or(config.overhead)
    }
}

pub fn is_empty(summary: &Summary) -> bool {
    summary.functions + summary.scripts == 0
}

/// Even after a failure, such as a full disk, the frames written so far are sound.
pub fn keep_unless_empty(path: &mut TempPath, summary: &Result<Summary>) {
    path.disable_cleanup(!summary.as_ref().is_ok_and(is_empty));
}

pub fn explain_losses(summary: &Summary) {
    losses::explain(&summary.losses).iter().for_each(terminal::note);
}

/// Says what was lost, and what comes next.
pub fn conclude(path: &TempPath, summary: &Summary, readers: &Readers) {
    explain_losses(summary);
    if !is_empty(summary) {
        terminal::note(format!("Wrote {}\n{}", terminal::path(path), access::next_step(readers)));
    }
}
