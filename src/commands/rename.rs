//! `asis rename`

use crate::config::Config;
use crate::exit::Exit;
use crate::suite::workbench::warn_of_edits;
use crate::suite::{self, SuiteArgs};
use crate::terminal::{self, Stages, count, escape};
use anyhow::Result;
use asis_tools::rename::{Given, Options, Proposal, Summary, Tried};
use serde::Serialize;

/// Carry the fixtures over to renamed or moved code, where replay proves it
#[derive(clap::Args)]
#[command(after_help = r"Examples:
  asis rename
  asis rename --apply --since origin/main
  asis rename --apply 'Shop\Cart=Shop\Basket' 'Shop\Cart::$items=Shop\Basket::$lines'

Exit status: 1 if renames wait for --apply, or if an observation that they touch does not hold.")]
pub struct Args {
    /// A rename that the diff does not show, or replay cannot prove: of a class, function, method,
    /// property, enum case, namespace (Old\=New\) or file
    #[arg(value_name = "OLD=NEW")]
    renames: Vec<Given>,
    #[command(flatten)]
    suite: SuiteArgs,
    /// Guess from the git diff since this commit [default: HEAD]
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Rewrite the fixtures and tests. Without it, nothing is written
    #[arg(long)]
    apply: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    #[derive(Serialize)]
    struct Json<'a> {
        #[serde(flatten)]
        summary: &'a Summary,
        files_changed: usize,
    }
    let config = Config::load()?;
    let (project, _launcher) = args.suite.open(&config)?;
    let options = Options { base: args.since.or(config.check.base.clone()), given: args.renames };
    let mut proposal = Proposal::find(&project, &options, &Stages::default())?;
    let has_work = proposal.summary.rewritten > 0 || proposal.summary.loading_changed;
    let mut files_changed = 0;
    if args.apply && has_work {
        suite::finish_despite_signals()?;
        let written = proposal.apply()?;
        warn_of_edits(&written.spared);
        files_changed = written.changed;
    }
    let summary = &proposal.summary;
    match args.json {
        true => terminal::print_json(&Json { summary, files_changed })?,
        false => terminal::print(describe(summary, args.apply))?,
    }
    terminal::note(match (has_work, args.apply) {
        (true, true) => {
            format!("Changed {}. Next: asis check", count(files_changed as u64, "file"))
        }
        (true, false) => "Nothing was written. Next: the same with --apply".into(),
        _ if summary.has_diff => "If a rename is committed already, give --since REF.".into(),
        _ => "There is no git diff to guess from. Give each rename as OLD=NEW.".into(),
    });
    let is_done = (args.apply || !has_work) && summary.still_failing.is_empty();
    Ok(if is_done && summary.unproven.is_empty() { Exit::Fine } else { Exit::Finding })
}

fn line(tried: &Tried) -> String {
    let (rename, all) = (&tried.rename, count(tried.observations as u64, "observation"));
    let kind = format!("{:?}", rename.what).to_lowercase();
    let proof = match tried.observations {
        0 => "the code loads".into(),
        observations if observations == tried.hold => format!("proved by {all}"),
        _ => format!("{} of {all} hold", tried.hold),
    };
    escape(format!("  {kind:<10} {} -> {}   ({proof})", rename.from, rename.to))
}

fn describe(summary: &Summary, is_applied: bool) -> String {
    let mut lines = Vec::new();
    for (title, renames) in [
        ("Renames:", &summary.renames),
        (
            "Guesses that replay does not bear out. To apply one anyway, give it as OLD=NEW:",
            &summary.unproven,
        ),
    ] {
        lines.extend((!renames.is_empty()).then(|| title.to_owned()));
        lines.extend(renames.iter().map(line));
    }
    if !summary.still_failing.is_empty() {
        lines.push("More than a name has changed in these, which stay red:".into());
        let line = |(name, it): (&String, &usize)| format!("  {} ({it})", escape(name));
        lines.extend(summary.still_failing.iter().map(line));
    }
    if summary.with_texts_renamed > 0 {
        lines.push(format!(
            "In {}, names within strings follow too, such as callbacks and ::class.",
            count(summary.with_texts_renamed as u64, "observation")
        ));
    }
    if summary.loading_changed {
        lines.push("The files that load the project, in boot.json, follow the code.".into());
    }
    lines.push(match (summary.rewritten as u64, is_applied) {
        (0, _) => "No observation needs a rename.".into(),
        (number, true) => format!("Carried over {}.", count(number, "observation")),
        (number, false) => format!("This would carry over {}.", count(number, "observation")),
    });
    lines.join("\n")
}
