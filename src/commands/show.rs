//! `asis show`

use crate::config::{Config, Reveal};
use crate::exit::{Exit, usage};
use crate::recordings;
use crate::terminal::{self, count, escape};
use anyhow::Result;
use asis_lock::corpus::{self, Corpus, Recorded};
use asis_observation::{Observation, describe};
use asis_privacy::Viewer;
use std::path::PathBuf;

/// Show the recorded calls of a function, or runs of an entry script
#[derive(clap::Args)]
#[command(after_help = "Examples:
  asis show Shipping::fee
  asis show 'Shop\\Cart' --json")]
pub struct Args {
    /// A function, method, class or entry script; * and ? are wildcards
    name: String,
    /// [default: all in .asis/recordings]
    #[arg(value_name = "RECORDING")]
    recordings: Vec<PathBuf>,
    /// Print whole observations, as in observations.json
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reveal: Reveal,
}

pub fn run(args: Args) -> Result<Exit> {
    let config = Config::load()?;
    let paths = recordings::find(&config, &args.recordings)?;
    let privacy = config.privacy(&config.out, args.reveal)?;
    let detector = privacy.detector();
    let is_wanted = |name: &str| corpus::names(&args.name, name);
    let corpus = Corpus::gather(detector.reading(recordings::read(&paths)), is_wanted)?;
    let wanted: Vec<_> = corpus.all().filter(|(name, _)| is_wanted(name)).collect();
    if wanted.is_empty() {
        let likeness =
            |name: &&String| (strsim::normalized_levenshtein(name, &args.name) * 1000.0) as u32;
        let nearest = corpus.all().map(|(name, _)| name).max_by_key(likeness);
        let hint = nearest.map(|name| format!(" The nearest is `{}`.", escape(name)));
        let name = escape(&args.name);
        return Err(usage(format!(
            "no recorded function matches `{name}`.{} `asis list` shows them all",
            hint.unwrap_or_default()
        )));
    }
    let viewer = detector.viewer()?;
    if args.json {
        let calls = wanted.iter().flat_map(|(_, recorded)| recorded.calls());
        let observations: Vec<Observation> =
            calls.map(|call| viewer.observation(Observation::flat(&call)).arranged()).collect();
        terminal::print(terminal::escape_json(asis_observation::render(&observations).trim_end()))?;
    } else {
        wanted
            .iter()
            .try_for_each(|(name, recorded)| terminal::print(section(name, recorded, &viewer)))?;
        terminal::note("Values are shortened; --json shows them whole. Next: asis generate");
    }
    Ok(Exit::Fine)
}

fn section(name: &str, recorded: &Recorded, viewer: &Viewer) -> String {
    let function = &recorded.function;
    let place = format!("{}:{}", escape(&function.file), function.first_line);
    let mut lines =
        vec![format!("{} ({place}), {}", escape(name), count(recorded.counts.calls, "call"))];
    if !recorded.is_public() {
        lines.push("  It is not public, so its calls are counted and not copied.".into());
    }
    for observation in recorded.calls().map(|call| viewer.observation(Observation::flat(&call))) {
        let gaps = Vec::from_iter(
            observation.outcome.gaps.iter().copied().map(asis_observation::gap_name),
        )
        .join(", ");
        let remark = if gaps.is_empty() { gaps } else { format!(" [incomplete: {gaps}]") };
        lines.push(escape(format!(
            "  {}  {}{remark}",
            observation.id,
            describe::sentence(&observation)
        )));
    }
    lines.join("\n") + "\n"
}
