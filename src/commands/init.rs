//! `asis init`

use crate::config::keys::Readers;
use crate::config::presets::Preset;
use crate::config::{FILE_NAME, current_folder, parse_glob, php_extension};
use crate::exit::{Exit, usage};
use crate::terminal;
use anyhow::{Context, Result};
use asis_source::files;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;
use walkdir::WalkDir;

const TEMPLATE: &str = include_str!("init.toml");

/// Write asis.toml in the current folder, from composer.json or the folders that hold PHP files
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cd my-project && asis init")]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let (sentence, facts) = write()?;
    match args.json {
        true => terminal::print_json(&facts)?,
        false => terminal::print(sentence)?,
    }
    terminal::note("Next: asis doctor, then asis record -- php your-script.php");
    Ok(Exit::Fine)
}

/// Returns what it wrote, in words and as JSON.
pub fn write() -> Result<(String, Value)> {
    let root = current_folder()?;
    let exists =
        || usage(format!("{FILE_NAME} exists already. Edit it, or delete it to start anew"));
    if root.join(FILE_NAME).exists() {
        return Err(exists());
    }
    let manifest = manifest(&root)?;
    let preset = Preset::of(&root).unwrap_or_default();
    let mut include = autoloaded(&root, &manifest);
    include.extend(preset.include.iter().filter(|it| root.join(it).exists()).cloned());
    let include = match include {
        paths if paths.is_empty() => holding_php(&root)?,
        paths => paths,
    };
    if include.is_empty() {
        let root = root.display();
        return Err(usage(format!("{root} holds no PHP file. Run this in your project's root")));
    }
    let list = toml::Value::from(Vec::from_iter(include.iter().cloned())).to_string();
    let framework = if requires(&manifest, "pestphp/pest") { "pest" } else { "phpunit" };
    let choice = format!("framework = \"{framework}\"");
    let own = Readers::own()?;
    own.announce();
    let key = own.keys[0].to_string();
    let text = with_preset(TEMPLATE, &preset)
        .replace("public = []", &format!("public = [\"{key}\"]"))
        .replace("framework = \"phpunit\"", &choice)
        .replace("include = []", &format!("include = {list}"));
    match File::create_new(FILE_NAME).and_then(|mut file| file.write_all(text.as_bytes())) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => return Err(exists()),
        other => {
            other.with_context(|| format!("cannot write {FILE_NAME} in {}", root.display()))?
        }
    }
    let purpose =
        if preset.name.is_empty() { String::new() } else { format!(" for {}", preset.name) };
    let preset = Some(&preset.name).filter(|it| !it.is_empty());
    Ok((
        format!("Wrote {FILE_NAME}{purpose}, with include = {list} and {choice}"),
        json!({ "file": FILE_NAME, "include": include, "framework": framework, "preset": preset, "public_key": key }),
    ))
}

/// Puts the preset's values in the place of the template's examples.
fn with_preset(template: &str, preset: &Preset) -> String {
    let commands =
        preset.commands.iter().map(|(file, words)| format!("{file}: {}", words.join(" ")));
    let values = [
        ("caches", preset.caches.clone()),
        ("world", preset.world.clone()),
        ("commands", commands.collect()),
        ("ignore_sinks", preset.ignore_sinks.clone()),
    ];
    let fill = |line: &str| {
        let is_its = |key| line.starts_with(&format!("# {key} = "));
        match values.iter().find(|(key, list)| is_its(key) && !list.is_empty()) {
            Some((key, list)) => format!("{key} = {}\n", toml::Value::from(list.clone())),
            None => format!("{line}\n"),
        }
    };
    template.lines().map(fill).collect()
}

/// composer.json, or null if there is none.
fn manifest(root: &Path) -> Result<Value> {
    let text = match fs::read_to_string(root.join("composer.json")) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Value::Null),
        other => other.context("cannot read composer.json")?,
    };
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
        usage(format!("composer.json: {error}. Check it with `composer validate`"))
    })
}

/// Whether it requires the package, or a plugin whose name starts with the package's.
fn requires(manifest: &Value, package: &str) -> bool {
    let lists = ["require", "require-dev"].into_iter().filter_map(|key| manifest[key].as_object());
    lists.flatten().any(|(name, _)| name.to_lowercase().starts_with(package))
}

/// The existing paths under `autoload`.
fn autoloaded(root: &Path, manifest: &Value) -> BTreeSet<String> {
    let kinds = ["psr-4", "psr-0", "classmap", "files"];
    let paths = kinds.iter().flat_map(|kind| texts(&manifest["autoload"][kind]));
    let paths = paths.filter(|path| path.contains('*') || root.join(path).exists());
    let globs = paths.map(|path| path.trim_start_matches("./").trim_end_matches('/'));
    globs.flat_map(|glob| parse_glob(if glob.is_empty() { "." } else { glob })).collect()
}

fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(entries) => entries.values().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}

/// The top-level folders that hold PHP files, and a glob for those in the root itself.
fn holding_php(root: &Path) -> Result<BTreeSet<String>> {
    let mut globs = BTreeSet::new();
    for entry in fs::read_dir(root).with_context(|| format!("cannot read {}", root.display()))? {
        let entry = entry?;
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        if name.starts_with('.') || files::holds_dependencies(&path) || files::is_test(&name) {
            continue;
        }
        let mut files = WalkDir::new(&path).into_iter().flatten();
        if !entry.file_type()?.is_dir() {
            globs.extend(php_extension(&path).map(|extension| format!("*.{extension}")));
        } else if files.any(|file| php_extension(file.path()).is_some()) {
            globs.insert(name.replace(['{', '}', '[', ']', '!', '\\'], "?"));
        }
    }
    Ok(globs)
}
