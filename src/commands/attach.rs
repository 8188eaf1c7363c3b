//! `asis attach`

use crate::config::Config;
use crate::exit::{Exit, usage};
use crate::recordings::taking::{self, Scope};
use crate::recordings::watch::{End, Watch};
use crate::recordings::{self, access, losses};
use crate::terminal::{self, count};
use anyhow::{Context, Result};
use asis_shim::ring::Mapped;
use asis_shim::session::{Limits, Settings};
use asis_tracer::attach::{Refusal, Target};
use asis_tracer::session::{Session, free_bytes};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use serde_json::json;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::Duration;

/// Record a running FPM server or CLI worker, then leave it as it was
#[derive(clap::Args)]
#[command(after_help = "Examples:
  asis attach --pid \"$(pgrep -o php-fpm)\" --duration 10m
  asis attach --pid 4242 --pool shop --root /srv/shop/current

PHP must have loaded the extension: see `asis ext install`. Run asis in the project's root, as root
or as the user who started PHP. The first line on stderr comes once it is recording.")]
pub struct Args {
    /// An FPM master (all pools), an FPM worker (its pool) or a running script
    #[arg(long)]
    pid: u32,
    /// Leave after this long, such as 90s or 10m [default: at Ctrl-C or SIGTERM]
    #[arg(long, value_name = "D", value_parser = parse_duration)]
    duration: Option<Duration>,
    /// Record only this FPM pool
    #[arg(long, value_name = "NAME")]
    pool: Option<String>,
    /// The project's root as PHP sees it, if asis runs elsewhere
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    #[command(flatten)]
    scope: Scope,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
}

fn parse_duration(text: &str) -> Result<Duration, humantime::DurationError> {
    let seconds = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    seconds.map_or_else(|| humantime::parse_duration(text), Ok)
}

pub fn run(args: Args) -> Result<Exit> {
    let config = Config::load()?;
    let refused = |refusal: Refusal| {
        let error = match refusal {
            Refusal::NoSuchProcess | Refusal::NotPhp(_) | Refusal::NoPools => usage(refusal),
            other => other.into(),
        };
        error.context(format!("cannot attach to {}", args.pid))
    };
    let watch = Watch::new(args.duration.or(config.attach.duration))?;
    let pool = args.pool.as_deref().or(config.attach.pool.as_deref());
    let mut target = Target::find(args.pid, pool).map_err(refused)?;
    let workers = target.workers();
    let filter = config.globs(&args.scope.include, &args.scope.exclude);
    let (root, mut warnings) = match args.root.as_ref().or(config.attach.root.as_ref()) {
        Some(root) => (target.resolve(root)?, Vec::new()),
        None => (config.root.clone(), config.check(&filter)?),
    };
    warnings.extend(unknown_pool(&target, &workers));
    let storage = target.storage();
    let limits = fit(config.record, free_bytes(&storage.for_tracer), workers.len());
    let settings = Settings {
        root: root.as_os_str().as_bytes().to_vec(),
        limits,
        overhead: args.scope.overhead(&config),
        ..config.session(filter)
    };

    // Each worker's ring takes a descriptor.
    let (_, most_files) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, most_files, most_files)?;
    let (file, mut path) = recordings::create(&config)?.into_parts();
    let readers = config.unannounced_readers()?;
    let session = Session::start_in(&storage, &settings, &readers.keys, file)?;
    let gauges = session.gauges().clone();
    gauges.max_bytes.get_or_init(|| args.scope.max_bytes(&config));
    if let Err(refusal) = target.invite(session.folder()) {
        readers.announce();
        session.leave()?;
        return Err(refused(refusal));
    }
    terminal::note(format!("Recording {} in {}. {}", name(&target), root.display(), watch.plan()));
    readers.announce();
    warnings.iter().for_each(terminal::warn);

    let end = watch.run(&mut target, &session, &settings, &path);
    session.release();
    let why_empty = recordings::watch::why_empty(&target, &gauges, &settings);
    drop(target);
    terminal::note(format!("Left: {}.", end.reason()));
    let summary = session.leave();
    taking::keep_unless_empty(&mut path, &summary);
    let summary = summary.with_context(|| {
        format!("{} is incomplete, and PHP goes on unrecorded", terminal::path(&path))
    })?;

    let is_empty = taking::is_empty(&summary);
    terminal::note(match is_empty {
        true => format!("asis recorded nothing: {why_empty}."),
        false => format!(
            "asis recorded {} in {} of {}: {} seen, {} kept.",
            count(summary.functions, "function"),
            count(gauges.requests.get(), "request"),
            count(summary.processes, "process"),
            count(summary.calls, "call"),
            indicatif::HumanCount(summary.kept),
        ),
    });
    taking::conclude(&path, &summary, &readers);
    access::what_to_carry(&path, &readers).filter(|_| !is_empty).iter().for_each(terminal::note);
    if args.json {
        terminal::print_json(&json!({
            "recording": (!is_empty).then(|| path.to_string_lossy()),
            "public_keys": Vec::from_iter(readers.keys.iter().map(ToString::to_string)),
            "ended_by": end,
            "processes": summary.processes,
            "requests": gauges.requests.get(),
            "functions": summary.functions,
            "calls": summary.calls,
            "kept": summary.kept,
            "losses": losses::explain(&summary.losses),
        }))?;
    }
    Ok(if matches!(end, End::NoRoom | End::DiskFull) { Exit::Failure } else { Exit::Fine })
}

fn name(target: &Target) -> String {
    match (&target.pool, target.is_server()) {
        (Some(pool), _) => format!("pool {} of server {}", terminal::escape(pool), target.pid()),
        (None, true) => format!("all workers of server {}", target.pid()),
        (None, false) => format!("script {}", target.pid()),
    }
}

/// It is no error, since a pool with `pm = ondemand` may have no worker yet.
fn unknown_pool(target: &Target, workers: &[Vec<u8>]) -> Option<String> {
    let pool = target.pool.as_ref().filter(|pool| !workers.contains(pool))?;
    let others = std::collections::BTreeSet::from_iter(workers.iter().map(terminal::escape));
    Some(format!(
        "pool {} has no worker now; check --pool. The pools with workers: [{}]",
        terminal::escape(pool),
        Vec::from_iter(others).join(", ")
    ))
}

/// Shares out half of the free room, which leaves some for more workers and for the site itself.
fn fit(limits: Limits, free_bytes: Option<u64>, workers: usize) -> Limits {
    const SMALLEST_RING_BYTES: usize = 512 << 10;
    let share = free_bytes.map_or(usize::MAX, |free| free as usize / 2 / workers.max(2));
    let share = share.saturating_sub(Mapped::<()>::HEADER_BYTES).max(SMALLEST_RING_BYTES);
    Limits { ring_bytes: limits.ring_bytes.min(share), ..limits }
}
