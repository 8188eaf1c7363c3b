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
use asis_tools::check::Failed;
use asis_tools::review::{Applied, Change, Decision, Remedy, Review, Successor};
use asis_worker::FailureKind;
use serde_json::json;
use std::collections::BTreeSet;
use std::io::{self, IsTerminal};

/// Walk through what changed, and accept, reject or skip each change
#[derive(clap::Args)]
#[command(after_help = "Examples:
  asis review
  asis review --accept --only 'Shop\\Cart::total'
  asis review --prune
  asis review --drop --id 9c1f0e4b7a52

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
    /// Delete the observations that must be recorded again; with --id, any observation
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
        let is_gone = change.failed.failure.kind == FailureKind::Missing;
        match change.remedy {
            _ if self.reject => Decision::Rejected,
            Remedy::Accept | Remedy::Replace if self.accept => Decision::Accepted,
            Remedy::Prune if self.prune => Decision::Dropped,
            Remedy::Refresh if self.prune && is_gone => Decision::Dropped,
            Remedy::RecordAgain | Remedy::Replace if self.drop => Decision::Dropped,
            _ if self.drop && !self.id.is_empty() => Decision::Dropped,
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
    let failing = || review.findings.iter().flat_map(|it| &it.failures);
    let holds = |id: &&String| args.drop && failing().all(|it| it.id != **id);
    let unwanted = Vec::from_iter(BTreeSet::from_iter(args.id.iter().filter(holds)));
    if groups.is_empty() && unwanted.is_empty() && !review.findings.is_empty() {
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
    let applied = review.apply(&project, &changes, &unwanted)?;
    match args.json {
        true => terminal::print_json(&json!({
            "changes": changes,
            "dropped_though_holding": unwanted,
            "files_changed": applied.files_changed,
            "edited_files": applied.edited_files,
            "unlocked": applied.unlocked,
        }))?,
        false => terminal::print(account(&changes, &unwanted, &applied, !asks))?,
    }
    warn_of_edits(&applied.edited_files);
    let is_red = |it: &Change| matches!(it.decision, Decision::Rejected | Decision::Skipped);
    Ok(if changes.iter().any(is_red) || review.not_run > 0 { Exit::Finding } else { Exit::Fine })
}

/// How a request compares with its newer recording.
fn comparison(change: &Change) -> Vec<String> {
    let Some(Successor { id, differences }) = change.successor else { return Vec::new() };
    let response = if differences.response.is_empty() { "is the same" } else { "differs" };
    let writes = if differences.writes.is_none() { "are the same" } else { "differ" };
    let first =
        format!("  Recorded again as {id}: the response {response}, and the writes {writes}.");
    let all = differences.response.iter().chain(&differences.writes);
    let lines = all.map(|it| format!("    {}: recorded {}, now {}", it.path, it.before, it.after));
    let doubt = (!differences.answers)
        .then(|| "  But it lacks the call that the old one cannot answer, so it may have gone another way.".into());
    [first].into_iter().chain(lines).chain(doubt).map(escape).collect()
}

/// What to do about a change that cannot be accepted.
fn advice(change: &Change) -> Option<String> {
    let Failed { function, call, id, failure, .. } = change.failed;
    Some(match change.remedy {
        Remedy::Accept => return None,
        Remedy::Replace => "To let the new recording take its place: asis review --accept".into(),
        Remedy::Refresh => "No request or caller sees this difference. Run: asis refresh".into(),
        Remedy::RecordAgain if change.successor.is_some_and(|it| it.differences.answers) => {
            escape(format!("If that is meant: asis review --drop --id {id}"))
        }
        Remedy::RecordAgain if failure.kind == FailureKind::OutsideCall && change.failed.outer => {
            escape(format!(
                "The observation cannot answer what the code now asks. Record {function} again, \
                 with {call}. Then: asis generate; asis review"
            ))
        }
        Remedy::RecordAgain => escape(format!(
            "{} Record {function} again, with {call}. \
             Then: asis review --drop --id {id} && asis generate",
            match failure.kind {
                FailureKind::Misfit => "No caller would get today's outcome, so it is not offered.",
                _ if failure.stumbles =>
                    "PHP's error or warning may come of state that the fixture lacks.",
                _ => "The observation cannot answer what the code now asks.",
            },
        )),
        Remedy::Prune => "If the code was deleted: asis review --prune".into(),
        Remedy::Rename => "The code was renamed or moved. First: asis rename".into(),
        Remedy::Repair if failure.kind == FailureKind::Load => {
            "Repair the code. If a file was moved or deleted: asis rename".into()
        }
        Remedy::Repair => "There is no steady outcome to accept. Repair the code.".into(),
    })
}

fn account(
    changes: &[Change],
    unwanted: &[&String],
    applied: &Applied,
    shows_open: bool,
) -> String {
    if changes.is_empty() && unwanted.is_empty() {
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
            lines.extend(comparison(change));
            lines.extend(advice(change).filter(|_| !is_edit).map(|it| format!("  {it}")));
        }
    }
    lines.extend(unwanted.iter().map(|id| format!("Dropped: {}, which holds.", escape(id))));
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
