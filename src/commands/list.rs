//! `asis list`

use crate::config::Config;
use crate::exit::Exit;
use crate::recordings::losses::{self, Explained};
use crate::recordings::{self, redactions};
use crate::terminal::{self, count, escape};
use anyhow::Result;
use asis_tracer::model::{Call, Ending, Function, FunctionKind, Gap, Text, Value, Visibility};
use asis_tracer::recording::{Counts, Digested, Losses, Records, Redactions, Sessions};
use indicatif::HumanCount;
use serde::Serialize;
use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

/// List the recorded functions, with their calls, observations, outcomes and losses
#[derive(clap::Args)]
#[command(after_help = "Examples:
  asis list
  asis list staging.asis --json")]
pub struct Args {
    /// [default: all in .asis/recordings]
    #[arg(value_name = "RECORDING")]
    recordings: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Listing {
    functions: Vec<Row>,
    /// Entry scripts, whose calls are whole requests.
    requests: Vec<Row>,
    /// Those of the functions, and those that belong to none.
    losses: Vec<Explained>,
    redactions: redactions::Summary,
}

#[derive(Default, Serialize)]
struct Row {
    name: String,
    file: String,
    line: u32,
    visibility: &'static str,
    calls: u64,
    observations: u64,
    /// Observations of format 1 in which a secret was replaced.
    redacted: u64,
    outcomes: BTreeMap<String, u64>,
    losses: BTreeMap<&'static str, u64>,
    #[serde(skip)]
    is_script: bool,
    #[serde(skip)]
    is_driver: bool,
    #[serde(skip)]
    counts: Counts,
    /// Several recordings may hold the same call.
    #[serde(skip)]
    ids: HashSet<u128>,
}

pub fn run(args: Args) -> Result<Exit> {
    let paths = recordings::find(&Config::load()?, &args.recordings)?;
    let listing = summarise(&paths)?;
    if args.json {
        terminal::print_json(&listing)?;
    } else {
        terminal::print(table(&listing))?;
        terminal::note("Next: asis show NAME, or asis generate");
    }
    Ok(Exit::Fine)
}

fn summarise(paths: &[PathBuf]) -> Result<Listing> {
    let (mut rows, mut sessions) = (BTreeMap::new(), Sessions::default());
    let digest = |call: Call| {
        let is_redacted = call.outcome.gaps.contains(&Gap::Redacted);
        Ok((call.id(), outcome(&call), is_redacted, call.function))
    };
    for path in paths.chunks(1) {
        recordings::read(path).digest(digest, |record| {
            match record {
                Digested::Other(record) => _ = sessions.add(*record),
                Digested::Call((id, outcome, is_redacted, function)) => {
                    let row = row(&mut rows, &function);
                    if row.ids.insert(id) {
                        *row.outcomes.entry(outcome).or_default() += 1;
                        row.redacted += u64::from(is_redacted);
                    }
                }
            }
            Ok(())
        })?;
        sessions.close();
    }
    let (mut all_losses, mut redacted) = (Losses::default(), Redactions::default());
    for session in sessions.all() {
        for (function, &counts) in &session.tallies {
            row(&mut rows, function).counts += counts;
        }
        all_losses += &session.losses;
        session.redactions.iter().for_each(|more| redacted += more);
    }
    for row in rows.values_mut() {
        let losses = row.counts.losses();
        all_losses += &losses;
        row.losses = losses::explain(&losses).iter().map(|loss| (loss.kind, loss.count)).collect();
        row.observations = row.ids.len() as u64;
        // A torn recording may lack the last counts.
        row.calls = row.counts.calls.max(row.observations);
    }
    rows.retain(|_, row| !row.is_driver);
    let (requests, functions) = rows.into_values().partition(|row| row.is_script);
    Ok(Listing {
        functions,
        requests,
        losses: losses::explain(&all_losses),
        redactions: redactions::summarise(&redacted),
    })
}

fn row<'a>(rows: &'a mut BTreeMap<(Text, Text), Row>, function: &Function) -> &'a mut Row {
    rows.entry((function.name.clone(), function.file.clone())).or_insert_with(|| Row {
        name: escape(&function.name),
        file: escape(&function.file),
        line: function.first_line,
        visibility: match function.visibility {
            Visibility::Public => "public",
            Visibility::Protected => "protected",
            Visibility::Private => "private",
        },
        is_script: function.kind == FunctionKind::Script,
        is_driver: function.is_driver(),
        ..Row::default()
    })
}

fn outcome(call: &Call) -> String {
    match &call.outcome.ending {
        Ending::Return(_) => "return".into(),
        Ending::Throw(thrown) => {
            let mut nodes = call.outcome.nodes.iter().chain(&call.given.nodes);
            let node = nodes.find(|node| Value::Node(node.id) == *thrown);
            node.map_or("throw".into(), |node| format!("throw {}", escape(&node.label)))
        }
        Ending::Exit(_) => "exit".into(),
        Ending::Fatal(_) => "fatal error".into(),
        Ending::Suspended => "suspended".into(),
    }
}

fn table(listing: &Listing) -> String {
    let rows = &listing.functions;
    // One long name should not push all the other columns off the screen.
    let width = rows.iter().map(|row| row.name.chars().count()).max().unwrap_or(0).clamp(8, 60);
    let line = |name: &str, calls: &str, kept: &str, remarks: &str| {
        format!("{name:width$}  {calls:>11}  {kept:>5}  {remarks}").trim_end().to_owned()
    };
    let mut lines = vec![line("FUNCTION", "CALLS", "KEPT", "OUTCOMES AND LOSSES")];
    for row in rows.iter().chain(&listing.requests) {
        let hidden =
            (row.visibility != "public").then(|| format!("{}, counted only", row.visibility));
        let outcomes = row.outcomes.iter().map(|(outcome, count)| format!("{count} {outcome}"));
        let losses = row.losses.iter().map(|(kind, count)| format!("{count} lost ({kind})"));
        let redacted = (row.redacted > 0).then(|| format!("{} redacted", row.redacted));
        let remarks: Vec<String> =
            hidden.into_iter().chain(outcomes).chain(redacted).chain(losses).collect();
        let (calls, kept) = (HumanCount(row.calls).to_string(), row.observations.to_string());
        lines.push(line(&row.name, &calls, &kept, &remarks.join(", ")));
    }
    lines.push(format!(
        "\n{}, {}, {}.",
        count(rows.len() as u64, "function"),
        count(rows.iter().map(|row| row.calls).fold(0, u64::saturating_add), "call"),
        count(rows.iter().map(|row| row.observations).sum(), "observation"),
    ));
    lines.extend(listing.redactions.lines(usize::MAX));
    lines.extend(listing.losses.iter().map(Explained::to_string));
    lines.join("\n")
}
