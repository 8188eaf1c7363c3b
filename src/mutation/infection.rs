//! Writes the `infection.json5` with which Infection runs a generated suite.

use crate::config::{Config, STATE_FOLDER};
use crate::exit::{Exit, usage};
use crate::terminal;
use anyhow::Result;
use asis_suite::fixtures::store;
use asis_suite::{Framework, SUPPORT, read_boot, read_framework};
use serde_json::json;
use std::collections::BTreeSet;
use std::path::Path;

/// In the root, since some versions start its paths at the file and others at the current folder.
const FILE_NAME: &str = "infection.json5";
/// For a project that has a configuration for its other tests.
const SECOND_NAME: &str = "infection.asis.json5";
const HEAD: &str = "// Infection on the suite that asis generated. Run it through `asis exec`, which fences the mutants.\n";

/// In seconds. A mutant makes the application's caches anew, and one that runs out of time counts as killed.
const TIMEOUT: u32 = 60;

fn text<'a>(
    config: &Config,
    out: &Path,
    files: impl Iterator<Item = &'a String>,
) -> Result<String> {
    let names_source = read_boot(out)?.names_source;
    let out = pathdiff::diff_paths(out, &config.root).expect("both are absolute");
    let mut tops: BTreeSet<&str> =
        files.map(|file| file.split_once('/').map_or(".", |it| it.0)).collect();
    let mut source = json!({"directories": tops});
    if tops.contains(".") {
        tops = ["."].into();
        let others = BTreeSet::from(
            [config.composer.vendor.as_str(), "tests", &out.to_string_lossy()].map(String::from),
        );
        source = json!({"directories": tops, "excludes": others});
    }
    let mut settings = json!({
        "source": source,
        "bootstrap": out.join(SUPPORT).join("infection.php"),
        "phpUnit": {"configDir": out},
        "timeout": TIMEOUT,
        "tmpDir": STATE_FOLDER,
        "logs": {"text": format!("{STATE_FOLDER}/infection.log")},
        // Its `minMsi` leaves uncovered code out from 0.31 on, and this means the same in every version.
        "minCoveredMsi": config.mutate.min_covered_msi.max(config.mutate.min_msi),
        "mutators": {"@default": true},
    });
    // Infection would look for the folders to cover beside the suite's configuration.
    if !names_source {
        let flags = tops.iter().map(|folder| format!("--coverage-filter={folder}"));
        settings["testFrameworkOptions"] = Vec::from_iter(flags).join(" ").into();
    }
    if let Ok(script) = config.phpunit(None) {
        settings["phpUnit"]["customPath"] =
            json!(script.strip_prefix(&config.root).unwrap_or(&script));
    }
    Ok(format!("{HEAD}{settings:#}\n"))
}

pub fn configure<'a>(
    config: &Config,
    out: &Path,
    files: impl Iterator<Item = &'a String>,
) -> Result<Exit> {
    if read_framework(out)? != Framework::PhpUnit {
        return Err(usage(
            "Infection cannot run Pest. Use `asis mutate`, or write a suite for it with \
             `asis generate --framework phpunit --out DIR`",
        ));
    }
    let text = text(config, out, files)?;
    let read = |name: &str| std::fs::read(config.root.join(name)).ok();
    let has_other = ["infection.json5.dist", "infection.json", "infection.json.dist"]
        .map(read)
        .iter()
        .any(Option::is_some)
        || read(FILE_NAME).is_some_and(|it| !it.starts_with(HEAD.trim_end().as_bytes()));
    let name = if has_other { SECOND_NAME } else { FILE_NAME };
    if read(name).is_some_and(|it| it != text.as_bytes()) {
        return Err(usage(format!(
            "{name} is there already, with other settings. Delete it to have it written again"
        )));
    }
    store::write(&config.root.join(name), &text, 0o666)?;
    terminal::note(format!("Wrote {}.", terminal::path(&config.root.join(name))));
    terminal::note(format!(
        "Next, in the project's root: {} exec -- {} --configuration={name}",
        config.asis(),
        config.composer.script("infection")
    ));
    Ok(Exit::Fine)
}
