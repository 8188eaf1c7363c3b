//! `asis merge`

use crate::config::Config;
use crate::exit::{Exit, usage};
use crate::recordings;
use crate::terminal::{self, count};
use anyhow::{Context, Result};
use asis_tracer::keys::Keyring;
use asis_tracer::recording::{EXTENSION, Reader, Union};
use asis_tracer::spool::Spool;
use serde::Serialize;
use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Join recordings, such as those of several hosts, into one. Order and repeats do not matter
#[derive(clap::Args)]
#[command(after_help = "Examples:
  asis merge web1.asis web2.asis
  asis merge hosts/*.asis --out staging.asis")]
pub struct Args {
    #[arg(required = true, value_name = "RECORDING")]
    recordings: Vec<PathBuf>,
    /// The file to write [default: a new one in .asis/recordings]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace that file even if it is an input, or holds something else
    #[arg(long, requires = "out")]
    force: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Merged {
    out: String,
    /// Distinct runs of `record` or `attach`.
    sessions: u64,
    functions: u64,
    observations: u64,
}

pub fn run(args: Args) -> Result<Exit> {
    let config = Config::load()?;
    let guarded = args.out.as_deref().filter(|_| !args.force);
    if let Some(out) = guarded.filter(|out| args.recordings.iter().any(|it| is_same(it, out))) {
        return Err(refusal(out, "is one of the inputs"));
    }
    let out = match args.out.clone() {
        Some(out) => out,
        // Only the name is wanted: the file is to appear whole.
        None => recordings::create(&config)?.path().to_owned(),
    };
    let shown = terminal::path(&out);
    let cannot = || format!("cannot write {shown}");
    let folder = std::path::absolute(&out)?.with_file_name("");
    let mut union = Union::new(Spool::within(&folder).with_context(cannot)?);
    for path in args.recordings.chunks(1) {
        union.add(recordings::read(path))?;
    }
    let keyring = config.keyring()?;
    if let Some(out) = guarded.filter(|out| !loses_nothing(out, &union, &keyring)) {
        return Err(refusal(out, "exists and holds something that the inputs do not"));
    }

    let draft = tempfile::Builder::new().suffix(&format!(".{EXTENSION}-draft")).tempfile_in(folder);
    let mut draft = draft.with_context(cannot)?;
    union.write(&mut draft, &config.readers()?).with_context(cannot)?;
    draft.as_file().sync_all().with_context(cannot)?;
    draft.persist(&out).map_err(|failure| failure.error).with_context(cannot)?;

    let sessions = union.sessions.all();
    let functions = sessions.iter().flat_map(|session| session.tallies.keys());
    let functions: HashSet<_> = functions.map(|it| (&it.name, &it.file)).collect();
    let merged = Merged {
        out: shown,
        sessions: sessions.len() as u64,
        functions: functions.len() as u64,
        observations: union.calls(),
    };
    if args.json {
        terminal::print_json(&merged)?;
    } else {
        terminal::print(format!(
            "Merged {}: {}, {}.",
            count(merged.sessions, "session"),
            count(merged.functions, "function"),
            count(merged.observations, "observation"),
        ))?;
        terminal::note(format!("Wrote {0}\nNext: asis list {0}", merged.out));
    }
    Ok(Exit::Fine)
}

fn is_same(first: &Path, second: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|about| (about.dev(), about.ino()));
    identity(first).is_some_and(|first| Some(first) == identity(second))
}

/// `--out *.asis` makes the first recording the output, so only a merge of these inputs may go.
fn loses_nothing(out: &Path, union: &Union, keyring: &Keyring) -> bool {
    match out.metadata() {
        Err(_) => true,
        Ok(about) if !about.is_file() => false,
        Ok(about) if about.len() == 0 => true,
        Ok(_) => Reader::open(out, keyring).is_ok_and(|reader| {
            let mut is_readable = true;
            let records = reader.map_while(|it| it.inspect_err(|_| is_readable = false).ok());
            union.covers(records) && is_readable
        }),
    }
}

fn refusal(out: &Path, cause: &str) -> anyhow::Error {
    usage(format!("{} {cause}. Name another file, or add --force", terminal::path(out)))
}
