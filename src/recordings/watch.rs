//! Watches over an attached session: shows how it goes, and decides when it ends.

use crate::terminal::{self, count};
use anyhow::Result;
use asis_shim::session::Settings;
use asis_tracer::attach::Target;
use asis_tracer::session::{Gauges, Session, free_bytes};
use bytesize::ByteSize;
use humantime::format_duration;
use serde::Serialize;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(150);
/// How long a process may show no traced function before that is worth a warning.
const FIRST_CALL_TIME: Duration = Duration::from_secs(1);
const SILENCE_TIME: Duration = Duration::from_secs(15);
/// The site may need `/dev/shm` and the disk as well.
const SPARE_BYTES: u64 = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum End {
    Duration,
    Signal,
    TargetEnded,
    MaxSize,
    NoRoom,
    DiskFull,
    Failure,
}

impl End {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Duration => "the time is up",
            Self::Signal => "asis was told to stop",
            Self::TargetEnded => "PHP has ended",
            Self::MaxSize => {
                "the recording reached its size cap. To go on longer, raise --max-size, or \
                 max_size under [record] in asis.toml"
            }
            Self::NoRoom => {
                "/dev/shm is full. Enlarge it (Docker: --shm-size), or record one pool at a time"
            }
            Self::DiskFull => {
                "the disk has no room for more. Make room, or run asis on another disk with --root"
            }
            Self::Failure => "the recording failed",
        }
    }
}

pub struct Watch {
    duration: Option<Duration>,
    is_told_to_stop: Arc<AtomicBool>,
}

impl Watch {
    /// From here on no signal tears the recording, and a limit on file size is a write error.
    pub fn new(duration: Option<Duration>) -> Result<Self> {
        let is_told_to_stop = Arc::new(AtomicBool::new(false));
        let outlasts_hangup = crate::child::ignored_signals()? >> (SIGHUP - 1) & 1 == 1;
        let hangup = (!outlasts_hangup).then_some(SIGHUP);
        for signal in [SIGINT, SIGTERM, SIGXFSZ].into_iter().chain(hangup) {
            signal_hook::flag::register(signal, is_told_to_stop.clone())?;
        }
        Ok(Self { duration, is_told_to_stop })
    }

    pub fn plan(&self) -> String {
        match self.duration {
            Some(duration) => format!("Leaving in {}, or at Ctrl-C.", format_duration(duration)),
            None => "Ctrl-C ends it.".into(),
        }
    }

    pub fn run(
        &self,
        target: &mut Target,
        session: &Session,
        settings: &Settings,
        file: &Path,
    ) -> End {
        let (gauges, started) = (session.gauges(), Instant::now());
        let mut line = terminal::StatusLine::new();
        let (mut variety, mut last_news) = (0, started);
        let (mut warn_at, mut has_run, mut has_warned) = (started + SILENCE_TIME, false, false);
        loop {
            if let Some(end) = self.end(target, session, file, started) {
                return end;
            }
            let now = Instant::now();
            let seen = gauges.functions.get() + gauges.kept.get();
            if seen > variety {
                (variety, last_news) = (seen, now);
            }
            if !has_run && gauges.first_script.get().is_some() {
                (warn_at, has_run, has_warned) = (now + FIRST_CALL_TIME, true, false);
            }
            if variety == 0 && !has_warned && now >= warn_at {
                line.warn(format!("nothing so far: {}.", why_empty(target, gauges, settings)));
                has_warned = true;
            }
            line.show(status(gauges, now - last_news));
            std::thread::sleep(TICK);
        }
    }

    fn end(
        &self,
        target: &mut Target,
        session: &Session,
        file: &Path,
        started: Instant,
    ) -> Option<End> {
        let lacks = |path, bytes| free_bytes(path).is_some_and(|free| free < bytes + SPARE_BYTES);
        let storage = target.storage();
        // The frame in the making must still fit, and so must what the rings hold.
        let unwritten = 2 * session.gauges().largest_frame.get();
        let ends = [
            (session.has_failed(), End::Failure),
            (self.is_told_to_stop.load(Ordering::Relaxed), End::Signal),
            (self.duration.is_some_and(|most| started.elapsed() >= most), End::Duration),
            (session.gauges().is_full(), End::MaxSize),
            (lacks(&storage.for_tracer, 0) || session.gauges().without_room.get() > 0, End::NoRoom),
            (lacks(file, unwritten), End::DiskFull),
            (target.is_gone(), End::TargetEnded),
        ];
        ends.into_iter().find_map(|(applies, end)| applies.then_some(end))
    }
}

fn status(gauges: &Gauges, quiet: Duration) -> String {
    format!(
        "{}, {}, {}, {}, {}, {}; nothing new for {}",
        count(gauges.workers.get(), "worker"),
        count(gauges.requests.get(), "request"),
        count(gauges.functions.get(), "function"),
        count(gauges.kept.get(), "new behaviour"),
        count(gauges.losses.get(), "loss"),
        ByteSize(gauges.written_bytes.get()),
        format_duration(Duration::from_secs(quiet.as_secs())),
    )
}

/// Why no function has been seen, and the fix.
pub fn why_empty(target: &Target, gauges: &Gauges, settings: &Settings) -> String {
    let root = terminal::escape(&settings.root);
    match gauges.first_script.get() {
        Some(script) if script.starts_with(b"/") => format!(
            "PHP runs {}, which lies outside {root}. Run asis in the project's root, or name that \
             with --root",
            terminal::escape(script),
        ),
        Some(script) => format!(
            "PHP runs {} but has called no function that is declared in a traced file. Check that \
             the code lies in {root}, and check --root, --include and --exclude",
            terminal::escape(script),
        ),
        None if target.is_blocked() => {
            "the script has run no PHP code, as when it sleeps or waits for input. Give it work"
                .into()
        }
        None if target.is_server() => {
            "no request has reached a worker. Send traffic; a pool with `chroot` also needs \
             /dev/shm and /proc mounted inside"
                .into()
        }
        None => "the script has loaded no file and called no function in one. Give it work".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_status_line_tells_when_to_stop() {
        let gauges = Gauges::default();
        gauges.workers.set(1);
        gauges.requests.set(1200);
        gauges.kept.set(7);
        gauges.losses.set(2);
        gauges.written_bytes.set(2048);
        assert_eq!(
            status(&gauges, Duration::from_millis(61_500)),
            "1 worker, 1,200 requests, 0 functions, 7 new behaviours, 2 losses, 2.0 KiB; \
             nothing new for 1m 1s"
        );
    }
}
