//! `asis review`

mod dialogue;

use crate::config::Config;
use crate::exit::{Exit, usage};
use crate::findings;
use crate::suite::workbench::warn_of_edits;
use crate::suite::{self, SuiteArgs};
use crate::terminal::{self, Stages, count, escape};
use anyhow::Result;
use asis_lock::corpus::names;
use asis_tools::review::{Applied, Change, Decision, Remedy, Review};
use asis_worker::FailureKind;
use serde_json::json;
use std::io::{self, IsTerminal};

/// Walk through what changed, and accept, reject or skip each change
#[derive(clap::Args)]
#[command(after_help = "Examples:
  asis review
  asis review --accept --only 'Shop\\Cart::total'
  asis review --prune

Exit status: 1 if an observation that was looked at still does not hold.")]
pub struct Args {
    #[command(flatten)]
    suite: SuiteArgs,
    /// Only the changes in this function, class or entry script, or caused by it; * and ? are
    /// wildcards
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Only this observation
    #[arg(long, value_name = "ID")]
    id: Vec<String>,
    /// Accept today's outcomes, without asking
    #[arg(long)]
    accept: bool,
    /// Reject the changes, without asking
    #[arg(long, conflicts_with_all = ["accept", "prune", "drop"])]
    reject: bool,
    /// Delete the observations of code that is gone
    #[arg(long)]
    prune: bool,
    /// Delete the observations that must be recorded again
    #[arg(long)]
    drop: bool,
    /// Also go through the changes that were rejected before
    #[arg(long)]
    rejected: bool,
    /// Show the changes and decide nothing
    #[arg(long, conflicts_with_all = ["accept", "reject", "prune", "drop"])]
    list: bool,
    /// Print JSON, and ask nothing
    #[arg(long)]
    json: bool,
}

impl Args {
    fn wants(&self, change: &Change) -> bool {
        let is_named = |it: &String| names(it, change.cause) || names(it, &change.failed.function);
        (self.only.is_empty() || self.only.iter().any(is_named))
            && (self.id.is_empty() || self.id.contains(&change.failed.id))
    }

    fn decide(&self, change: &Change) -> Decision {
        match change.remedy {
            _ if self.reject => Decision::Rejected,
            Remedy::Accept if self.accept => Decision::Accepted,
            Remedy::Prune if self.prune => Decision::Dropped,
            Remedy::RecordAgain if self.drop => Decision::Dropped,
            _ => change.decision,
        }
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let config = Config::load()?;
    let asks = !(args.accept || args.reject || args.prune || args.drop || args.list || args.json);
    let (project, _launcher) = args.suite.open(&config)?;
    let review = Review::prepare(&project, config.check.base.clone(), &Stages::default())?;
    let mut groups = Vec::from_iter(review.findings.iter().map(|it| (it, review.changes(it))));
    groups.iter_mut().for_each(|(_, changes)| changes.retain(|change| args.wants(change)));
    groups.retain(|(_, changes)| !changes.is_empty());
    if groups.is_empty() && !review.findings.is_empty() {
        return Err(usage("no change matches --only and --id. `asis review --list` shows them"));
    }

    let is_open = |change: &&mut Change| args.rejected || change.decision != Decision::Rejected;
    let open = groups.iter_mut().map(|(it, all)| (*it, all.iter_mut().filter(is_open).collect()));
    let open: Vec<(_, Vec<&mut Change>)> = open.collect();
    if !asks {
        open.into_iter().flat_map(|it| it.1).for_each(|it| it.decision = args.decide(it));
    } else if open.iter().any(|(_, changes)| !changes.is_empty()) {
        if !(io::stdin().is_terminal() && io::stdout().is_terminal()) {
            return Err(usage(
                "there is no terminal to ask in. Give --list, --accept, --reject, --prune or --drop",
            ));
        }
        dialogue::hold(open)?;
    }

    let changes: Vec<Change> = groups.into_iter().flat_map(|(_, changes)| changes).collect();
    suite::finish_despite_signals()?;
    let applied = review.apply(&project, &changes)?;
    match args.json {
        true => terminal::print_json(&json!({
            "changes": changes,
            "files_changed": applied.files_changed,
            "edited_files": applied.edited_files,
            "unlocked": applied.unlocked,
        }))?,
        false => terminal::print(account(&changes, &applied, !asks))?,
    }
    warn_of_edits(&applied.edited_files);
    let is_red = |it: &Change| matches!(it.decision, Decision::Rejected | Decision::Skipped);
    Ok(if changes.iter().any(is_red) || review.not_run > 0 { Exit::Finding } else { Exit::Fine })
}

/// What to do about a change that cannot be accepted.
fn advice(change: &Change) -> Option<String> {
    Some(match change.remedy {
        Remedy::Accept => return None,
        Remedy::RecordAgain => escape(format!(
            "The observation cannot answer what the code now asks. Record {} again, with {}. \
             Then: asis review --drop --id {} && asis generate",
            change.failed.function, change.failed.call, change.failed.id,
        )),
        Remedy::Prune => "If the code was deleted: asis review --prune".into(),
        Remedy::Rename => "The code was renamed or moved. First: asis rename".into(),
        Remedy::Repair if change.failed.failure.kind == FailureKind::Load => {
            "Repair the code. If a file was moved or deleted: asis rename".into()
        }
        Remedy::Repair => "There is no steady outcome to accept. Repair the code.".into(),
    })
}

fn account(changes: &[Change], applied: &Applied, shows_open: bool) -> String {
    if changes.is_empty() {
        return "Nothing to review: every observation holds.".into();
    }
    let (mut lines, mut totals) = (Vec::new(), Vec::new());
    for (decision, word) in [
        (Decision::Accepted, "Accepted"),
        (Decision::Dropped, "Dropped"),
        (Decision::Rejected, "Rejected"),
        (Decision::Skipped, "Left"),
    ] {
        let its: Vec<&Change> = changes.iter().filter(|it| it.decision == decision).collect();
        totals.extend((!its.is_empty()).then(|| format!("{word} {}.", its.len())));
        let is_edit = matches!(decision, Decision::Accepted | Decision::Dropped);
        for change in its.into_iter().filter(|_| is_edit || shows_open) {
            lines.push(format!("{word}: {}", findings::failure(change.failed).join("\n")));
            lines.extend(advice(change).filter(|_| !is_edit).map(|it| format!("  {it}")));
        }
    }
    lines.extend(applied.unlocked.iter().map(|it| format!("{} is no longer locked.", escape(it))));
    if applied.files_changed > 0 {
        totals.push(format!("Changed {}.", count(applied.files_changed as u64, "file")));
    }
    if changes.iter().any(|it| it.decision == Decision::Rejected) {
        totals.push("What was rejected stays red until the code is put back.".into());
    }
    lines.push(totals.join(" "));
    lines.join("\n")
}
