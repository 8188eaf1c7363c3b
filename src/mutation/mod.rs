//! What `mutate`, `amplify` and `generate --minimize` share: the files to mutate, and the scores.

pub mod infection;

use crate::config::{Config, php_extension};
use crate::exit::usage;
use crate::terminal::{self, Stages, count, escape};
use anyhow::Result;
use asis_lock::generate;
use asis_source::files;
use asis_tools::mutate::{self, Mutation, MutationReport, Options, Tally, scores};
use asis_worker::Project;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// For the named files and folders, or else for all that is traced.
pub fn options(config: &Config, out: &Path, paths: &[PathBuf]) -> Result<Options> {
    options_for(config, out, if paths.is_empty() { &config.mutate.paths } else { paths })
}

fn options_for(config: &Config, out: &Path, named: &[PathBuf]) -> Result<Options> {
    let filter = config.globs(&[], &[]);
    let mut files = BTreeMap::new();
    for path in if named.is_empty() { std::slice::from_ref(&config.root) } else { named } {
        let top = path.canonicalize().ok().filter(|it| it.starts_with(&config.root)).ok_or_else(
            || {
                usage(format!(
                    "{} is not in the project. Name a file or folder of its code",
                    terminal::path(path)
                ))
            },
        )?;
        let is_code = |it: &DirEntry| {
            let name = it.file_name().to_string_lossy();
            let is_chosen =
                filter.include.iter().any(|glob| config.root.join(glob).starts_with(it.path()));
            // Tests and dependencies are not the program, unless the user names them.
            it.depth() == 0
                || is_chosen
                || !(name.starts_with('.')
                    || files::holds_dependencies(it.path())
                    || files::is_test(&name)
                    || it.path() == out)
        };
        for entry in WalkDir::new(top).into_iter().filter_entry(is_code).flatten() {
            let file = entry.path();
            let is_php = php_extension(file).is_some();
            let is_wanted = !named.is_empty() || config.admits(&filter, file);
            if entry.file_type().is_file() && (is_php || entry.depth() == 0) && is_wanted {
                files.insert(file.strip_prefix(&config.root)?.to_string_lossy().into_owned(), None);
            }
        }
    }
    let settings = &config.mutate;
    let equivalent = settings.equivalent.clone();
    Ok(Options {
        files,
        shard: None,
        equivalent,
        grace: settings.grace,
        requests: settings.requests,
    })
}

/// Warns of what the report leaves out, and keeps its scores if they are of whole files.
pub fn conclude(mutation: &Mutation, is_whole: bool) -> Result<MutationReport> {
    let report = mutation.report();
    for (path, cause) in &mutation.unread {
        terminal::warn(escape(format!("{path} was not mutated: {cause}").as_bytes()));
    }
    for mutant in &report.wrongly_marked {
        terminal::warn(format!(
            "a test notices {}, so it is not equivalent. Remove its mark",
            mutant.id
        ));
    }
    if is_whole && report.files.is_empty() {
        return Err(usage(
            "there is nothing to mutate there. Name the files or folders of the code",
        ));
    }
    if is_whole && let Err(error) = scores::update(mutation, &report) {
        terminal::warn(format!("{error:#}"));
    }
    Ok(report)
}

/// All traced code counts here, whatever `mutate.paths` says.
pub fn minimize(
    config: &Config,
    project: &Project,
    report: &mut generate::GenerateReport,
) -> Result<()> {
    // A request that is not tried on a mutant might be dropped though it alone kills it.
    let options = Options { requests: usize::MAX, ..options_for(config, &project.out, &[])? };
    let stages = Stages::default();
    mutate::minimize(Mutation::run(project, &options, &stages)?, report, &stages)?;
    drop(stages);
    let dropped = count(report.dropped_tests.unwrap_or(0) as u64, "test");
    terminal::note(format!("Dropped {dropped} that added no line, branch or kill."));
    Ok(())
}

pub fn headline(total: &Tally) -> String {
    format!("MSI {:.1}%, covered MSI {:.1}%", total.msi, total.covered_msi)
}
