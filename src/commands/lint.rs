//! `asis lint`

use crate::config::Config;
use crate::exit::{Exit, usage};
use crate::findings::github::Annotation;
use crate::terminal::{self, count, escape};
use anyhow::{Context, Result};
use asis_source::files;
use asis_source::git::Repository;
use asis_source::syntax::Source;
use asis_tools::lint::{self, Finding, Rule};
use serde_json::json;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// Find PHPUnit and Pest tests that assert too little, whoever wrote them
#[derive(clap::Args)]
#[command(after_help = "Examples:
  asis lint
  asis lint tests/Unit --ignore only-type --github

Rules: no-assertion, own-input, mock-echo, only-not-null, only-type, unused-stub.
Exit status: 1 if there is a finding, or a file cannot be read as PHP.")]
pub struct Args {
    /// Test files and folders [default: tests]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Leave this rule out
    #[arg(long, value_name = "RULE", value_parser = Rule::parse)]
    ignore: Vec<Rule>,
    /// Print GitHub annotations too [default: on in GitHub Actions]
    #[arg(long, conflicts_with = "json")]
    github: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn php_files(paths: &[PathBuf]) -> Result<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    for path in paths {
        let shown = terminal::path(path);
        if !path.exists() {
            return Err(usage(format!("{shown} does not exist. Name the tests' files or folders")));
        }
        let is_own = |it: &DirEntry| it.depth() == 0 || !files::holds_dependencies(it.path());
        for entry in WalkDir::new(std::path::absolute(path)?).into_iter().filter_entry(is_own) {
            let entry = entry.with_context(|| format!("cannot read {shown}"))?;
            let is_php =
                entry.depth() == 0 || entry.path().extension().is_some_and(|it| it == "php");
            files.extend((is_php && entry.path().is_file()).then(|| entry.into_path()));
        }
    }
    Ok(files)
}

fn sentence(finding: &Finding) -> String {
    format!("`{}` {}.", escape(&finding.test), finding.message)
}

/// `prefix` leads from the top of the repository to the current folder.
fn annotation(finding: &Finding, prefix: &str) -> String {
    let file = Path::new(prefix).join(&finding.file).display().to_string();
    let title = &format!("asis lint {}", finding.rule.name());
    Annotation { level: "error", file, line: finding.line, last_line: None, title }
        .saying(&sentence(finding))
}

pub fn run(args: Args) -> Result<Exit> {
    let config = Config::load()?;
    let usual = vec![config.root.join("tests")];
    let paths =
        [args.paths, config.lint.paths].into_iter().find(|it| !it.is_empty()).unwrap_or(usual);
    let (mut sources, mut unread) = (Vec::new(), Vec::new());
    for path in php_files(&paths)? {
        match Source::read(&path) {
            Ok(source) => sources.push((terminal::path(&path), source)),
            Err(error) => {
                let (file, cause) = (terminal::path(&path), escape(error.to_string()));
                terminal::warn(format!("{file} was not checked: {cause}"));
                // Folders of tests hold broken PHP on purpose, as input.
                unread.extend(
                    (files::is_test_case(&file) || paths.iter().any(|it| path.ends_with(it)))
                        .then_some(file),
                );
            }
        }
    }
    let mut report = lint::run(&sources);
    if report.tests == 0 && unread.is_empty() {
        let paths = Vec::from_iter(paths.iter().map(|it| terminal::path(it))).join(", ");
        return Err(usage(format!(
            "no PHPUnit or Pest test is in {paths}. Name the tests' folder"
        )));
    }
    let ignored = if args.ignore.is_empty() { &config.lint.ignore } else { &args.ignore };
    report.findings.retain(|finding| !ignored.contains(&finding.rule));

    if args.json {
        terminal::print_json(
            &json!({"tests": report.tests, "findings": report.findings, "unread": unread}),
        )?;
    } else {
        let annotates =
            args.github || std::env::var_os("GITHUB_ACTIONS").is_some_and(|it| it == "true");
        let prefix = || Repository::open(Path::new(".")).and_then(|it| it.prefix());
        let prefix = annotates.then(|| prefix().unwrap_or_default());
        for finding in &report.findings {
            let Finding { file, line, rule, .. } = finding;
            terminal::print(format!("{file}:{line}: {}: {}", rule.name(), sentence(finding)))?;
            prefix.iter().try_for_each(|prefix| terminal::print(annotation(finding, prefix)))?;
        }
        let findings = count(report.findings.len() as u64, "finding");
        terminal::print(format!("{findings} in {}.", count(report.tests as u64, "test")))?;
    }
    Ok(if report.findings.is_empty() && unread.is_empty() { Exit::Fine } else { Exit::Finding })
}
