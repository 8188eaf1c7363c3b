//! The project's recordings: where a new one goes, and how they are read.

pub mod access;
pub mod losses;
pub mod redactions;
pub mod taking;
pub mod watch;

use crate::config::{Config, STATE_FOLDER, keys};
use crate::exit::{self, usage};
use crate::terminal;
use anyhow::{Context, Result};
use asis_tracer::keys::Keyring;
use asis_tracer::model::Call;
use asis_tracer::recording::{self, Damage, Digested, EXTENSION, Reader, Records};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};
use tempfile::NamedTempFile;

fn folder(config: &Config) -> PathBuf {
    config.root.join(STATE_FOLDER).join("recordings")
}

/// An empty file for a new recording, readable by its owner alone. It is removed unless kept.
pub fn create(config: &Config) -> Result<NamedTempFile> {
    let folder = folder(config);
    let create = || {
        prepare(config)?;
        let now = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        let (prefix, suffix) = (now.replace([':', '-'], "") + "-", format!(".{EXTENSION}"));
        tempfile::Builder::new().prefix(&prefix).rand_bytes(4).suffix(&suffix).tempfile_in(&folder)
    };
    create().with_context(|| format!("cannot make a recording in {}", terminal::path(&folder)))
}

/// Makes the state folder, and keeps it out of version control.
pub fn prepare(config: &Config) -> io::Result<()> {
    fs::create_dir_all(folder(config))?;
    let ignore = config.root.join(STATE_FOLDER).join(".gitignore");
    if ignore.exists() { Ok(()) } else { fs::write(ignore, "*\n") }
}

/// The project's recordings, oldest first.
pub fn of_project(config: &Config) -> Result<Vec<PathBuf>> {
    let folder = folder(config);
    let paths = fs::read_dir(&folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>());
    let mut paths = match paths {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        other => other.with_context(|| format!("cannot read {}", folder.display()))?,
    };
    paths.retain(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
    paths.sort();
    Ok(paths)
}

/// The `named` recordings, or else all of the project's. Having none is an error.
pub fn find(config: &Config, named: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let paths = if named.is_empty() { of_project(config)? } else { named.to_vec() };
    if paths.is_empty() {
        return Err(usage(format!(
            "there is no recording in {}. Make one with `asis record -- php your-script.php`",
            terminal::path(&folder(config))
        )));
    }
    Ok(paths)
}

/// Streams the records of `paths`, with a progress bar and a warning for each damaged file.
pub fn read(paths: &[PathBuf]) -> impl Records {
    Files(paths)
}

struct Files<'a>(&'a [PathBuf]);

impl Records for Files<'_> {
    fn digest<T: Send>(
        self,
        digest: impl Fn(Call) -> Result<T> + Sync,
        mut visit: impl FnMut(Digested<T>) -> Result<()>,
    ) -> Result<()> {
        let sizes = self.0.iter().filter_map(|path| path.metadata().ok()).map(|about| about.len());
        let bar = terminal::progress("Reading recordings", sizes.sum());
        for path in self.0 {
            let keyring = keys::at_hand()?;
            let unreadable = |error| unreadable(path, error, &keyring);
            let mut reader = Reader::open(path, &keyring).map_err(unreadable)?;
            let (earlier_bytes, mut has_more) = (bar.position(), true);
            while has_more {
                has_more = reader
                    .digest_some(&digest, &mut visit)
                    .map_err(|error| error.downcast().map_or_else(|other| other, unreadable))?;
                bar.set_position(earlier_bytes + reader.bytes_read());
            }
            if let Some(damage) = describe(reader.damage()) {
                bar.suspend(|| terminal::warn(format!("{}: {damage}", terminal::path(path))));
            }
        }
        bar.finish_and_clear();
        Ok(())
    }
}

fn unreadable(path: &Path, error: recording::Error, keyring: &Keyring) -> anyhow::Error {
    let cause = match error {
        recording::Error::Io(error) => return exit::unreadable(path, error),
        recording::Error::NoKey { readers } => access::refusal(&readers, keyring),
        error => error.to_string(),
    };
    usage(format!("cannot read {}: {cause}", terminal::path(path)))
}

/// What was passed over in a recording, if anything.
pub fn describe(damage: Damage) -> Option<String> {
    let Damage { torn_tail, damaged_frames: frames, unknown_records: records } = damage;
    let parts = [
        torn_tail
            .then(|| "it is cut short, as when asis is killed or its end is removed".to_owned()),
        (frames > 0).then(|| format!("skipped {}", terminal::count(frames, "damaged frame"))),
        (records > 0).then(|| {
            format!("skipped {}, perhaps of a newer asis", terminal::count(records, "record"))
        }),
    ];
    let parts: Vec<String> = parts.into_iter().flatten().collect();
    (!damage.is_none()).then(|| {
        format!("{}. The rest is sound; record again for what is missing", parts.join("; "))
    })
}
