//! `asis mutate`

use crate::config::{Config, parse_percentage};
use crate::exit::Exit;
use crate::mutation::{self, infection};
use crate::suite::SuiteArgs;
use crate::terminal::{self, Stages, count, escape};
use anyhow::Result;
use asis_source::git::Repository;
use asis_suite::fixtures::store;
use asis_tools::Shard;
use asis_tools::mutate::{Listed, Mutation, MutationReport, Options, Tally};
use std::path::{Path, PathBuf};

/// Put small faults in the code, in memory, and count those that the tests notice
#[derive(clap::Args)]
#[command(after_help = "Examples:
  asis mutate
  asis mutate src/Cart.php --min-msi 80
  asis mutate --changed origin/main --shard 1/4

Exit status: 1 if a score is below its minimum, or if the tests fail on the unchanged code.")]
pub struct Args {
    /// The files and folders to mutate [default: all traced code]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    suite: SuiteArgs,
    /// The least share of all mutants that must be noticed [default: 50]
    #[arg(long, value_name = "N", value_parser = parse_percentage)]
    min_msi: Option<f64>,
    /// The same, of the mutants that a test reaches [default: 0]
    #[arg(long, value_name = "N", value_parser = parse_percentage)]
    min_covered_msi: Option<f64>,
    /// Only the lines that differ from this commit or branch [default: HEAD]
    #[arg(long, value_name = "REF")]
    changed: Option<Option<String>>,
    /// Only the Kth of N parts of the mutants
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Write every verdict there, in Stryker's JSON schema
    #[arg(long, value_name = "FILE")]
    stryker: Option<PathBuf>,
    /// Run nothing, but write an infection.json5 with which Infection runs this suite
    #[arg(long, conflicts_with_all = ["json", "changed", "shard", "stryker"])]
    infection: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn keep_changed(options: &mut Options, root: &Path, reference: &str) -> Result<()> {
    let repository = Repository::open(root)?;
    let base = repository.base(reference)?;
    let changes = repository.changes(&base)?;
    options.files.retain(|path, _| changes.contains_key(path));
    for (path, lines) in &mut options.files {
        *lines = Some(repository.changed_lines(&base, path, changes[path])?);
    }
    Ok(())
}

fn listing(mutant: &Listed) -> String {
    let Listed { id, file, line, operator, .. } = mutant;
    let reason = mutant.reason.as_ref().map(|it| format!(" is marked as equivalent: {it}"));
    let head = format!("{file}:{line}: {operator} {id}{}", reason.unwrap_or(" survives".into()));
    let lines = [head.as_str()].into_iter().chain(mutant.diff.lines().skip(1));
    lines.map(|line| escape(line.replace('\t', "    ").as_bytes()) + "\n").collect::<String>()
        + "\n"
}

fn row(tally: &Tally, name: &str) -> String {
    let covered =
        if tally.covered() == 0 { "-".into() } else { format!("{:.1}", tally.covered_msi) };
    let Tally { msi, mutants, survived, uncovered, .. } = tally;
    format!(
        "{msi:5.1} {covered:>11} {mutants:7} {survived:8} {uncovered:9}  {}\n",
        escape(name.as_bytes())
    )
}

fn describe(report: &MutationReport) -> String {
    let mut text: String =
        report.survivors.iter().chain(&report.marked_equivalent).map(listing).collect();
    text += "  MSI Covered MSI Mutants Survived Uncovered  File\n";
    text.extend(report.files.iter().map(|file| row(&file.tally, &file.file)));
    let Tally {
        mutants, killed, timed_out, errors, survived, uncovered, invalid, equivalent, ..
    } = report.total;
    text += &format!(
        "\n{}: {killed} killed, {timed_out} timed out, {errors} ended PHP, {survived} survived, {uncovered} uncovered.\n",
        count(mutants as u64, "mutant")
    );
    if invalid + equivalent > 0 {
        text += &format!(
            "Counted apart: {equivalent} marked as equivalent, {invalid} that PHP cannot compile.\n"
        );
    }
    text + &format!("{}. {}", mutation::headline(&report.total), report.note)
}

pub fn run(args: Args) -> Result<Exit> {
    let config = Config::load()?;
    let (project, _launcher) = args.suite.open(&config)?;
    let mut options =
        Options { shard: args.shard, ..mutation::options(&config, &project.out, &args.paths)? };
    if args.infection {
        return infection::configure(&config, &project.out, options.files.keys());
    }
    if let Some(reference) = &args.changed {
        let reference = reference.as_deref().or(config.check.base.as_deref());
        keep_changed(&mut options, &config.root, reference.unwrap_or("HEAD"))?;
    }
    let is_whole = args.changed.is_none() && args.shard.is_none();
    let mutation = Mutation::run(&project, &options, &Stages::default())?;
    let report = mutation::conclude(&mutation, is_whole)?;
    match args.json {
        true => terminal::print_json(&report)?,
        false => terminal::print(describe(&report))?,
    }
    if let Some(path) = args.stryker.as_ref().or(config.mutate.stryker.as_ref()) {
        store::write(&std::path::absolute(path)?, &mutation.stryker()?, 0o666)?;
        terminal::note(format!("Wrote {}.", terminal::path(path)));
    }

    let total = report.total;
    let gates = [
        ("MSI", total.msi, args.min_msi.unwrap_or(config.mutate.min_msi)),
        (
            "covered MSI",
            total.covered_msi,
            args.min_covered_msi.unwrap_or(config.mutate.min_covered_msi),
        ),
    ];
    let missed = gates.into_iter().find(|(_, score, least)| score < least && total.mutants > 0);
    if let Some((name, score, least)) = missed {
        terminal::note(format!("The {name}, {score}, is below the minimum of {least}."));
    }
    if total.survived > 0 {
        terminal::note("Next: asis amplify");
    }
    Ok(if missed.is_some() { Exit::Finding } else { Exit::Fine })
}
