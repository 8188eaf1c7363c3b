//! Cargo keeps crates from forming a cycle. This does the same for the folders within each, and
//! keeps the spelling of fixtures in one file.

use crate::graph::Graph;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// In the order in which each may use those after it.
const REPLAY_CRATES: [&str; 7] =
    ["tools", "lock", "worker", "privacy", "suite", "observation", "source"];

/// Texts by their paths within a crate's `src`.
type Sources = BTreeMap<PathBuf, String>;

fn top() -> &'static Path {
    env!("CARGO_MANIFEST_DIR").as_ref()
}

/// Without comments and unit tests.
fn crates() -> Vec<(String, Sources)> {
    let read = |folder: String| {
        let src = top().join(&folder).join("src");
        let files = walkdir::WalkDir::new(&src).into_iter().map(|it| it.unwrap().into_path());
        let code = |path: PathBuf| {
            let text = std::fs::read_to_string(&path).unwrap();
            let lines = text.split("#[cfg(test)]\nmod tests").next().unwrap().lines();
            let code = Vec::from_iter(lines.filter(|it| !it.trim_start().starts_with("//")));
            (path.strip_prefix(&src).unwrap().into(), code.join("\n"))
        };
        (folder, files.filter(|it| it.extension() == Some("rs".as_ref())).map(code).collect())
    };
    let replay = REPLAY_CRATES.map(|it| format!("replay/{it}"));
    [".", "tracer", "php-ext-shim"].map(String::from).into_iter().chain(replay).map(read).collect()
}

/// The whole paths that the start of `code` spells, such as `a::{b, c::d}`, and the rest of it.
fn paths<'a>(code: &'a str, prefix: &[&'a str]) -> (Vec<Vec<&'a str>>, &'a str) {
    let (mut path, mut rest) = (prefix.to_vec(), code.trim_start());
    loop {
        if let Some(mut group) = rest.strip_prefix('{') {
            let mut all = Vec::new();
            loop {
                let (inner, after) = paths(group, &path);
                all.extend(inner.into_iter().filter(|it| it.len() > path.len()));
                let end = after.find([',', '}']).unwrap();
                group = &after[end + 1..];
                if after[end..].starts_with('}') {
                    return (all, group);
                }
            }
        }
        let end = rest.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(rest.len());
        path.extend(Some(&rest[..end]).filter(|it| !it.is_empty()));
        match rest[end..].strip_prefix("::") {
            Some(after) => rest = after,
            None => return (vec![path], &rest[end..]),
        }
    }
}

fn module_of(file: &Path) -> Vec<&str> {
    let parts = file.iter().map(|it| it.to_str().unwrap().trim_end_matches(".rs"));
    parts.filter(|it| !["mod", "lib", "main"].contains(it)).collect()
}

/// Within each folder, its files and subfolders are the nodes. The name of a folder ends in `/`.
fn graph(sources: &Sources) -> Graph {
    let modules = BTreeMap::from_iter(sources.iter().map(|(file, code)| (module_of(file), code)));
    // The module that declares what a path names, through any `pub use`.
    let home = |path: Vec<&'_ str>| {
        let depth = (0..=path.len()).rfind(|it| modules.contains_key(&path[..*it])).unwrap();
        let exports =
            modules[&path[..depth]].split("pub use ").skip(1).flat_map(|it| paths(it, &[]).0);
        let exported = exports.filter(|it| it.last() == path.get(depth)).map(|it| it[0]).next();
        let inner = Vec::from_iter(path[..depth].iter().copied().chain(exported));
        let known = if modules.contains_key(&inner) { &inner[..] } else { &path[..depth] };
        Vec::from_iter(known.iter().map(|it| it.to_string()))
    };
    let node = |module: &[&str]| {
        let is_folder = modules.keys().any(|it| it.len() > module.len() && it.starts_with(module));
        module.join("/") + if is_folder { "/" } else { "" }
    };
    let mut graph = Graph::default();
    for (own, code) in &modules {
        let parent = &own[..own.len().saturating_sub(1)];
        for (start, base) in [("crate::", &[][..]), ("super::", parent)] {
            for path in code.split(start).skip(1).flat_map(|it| paths(it, base).0) {
                let used = home(path);
                let used = Vec::from_iter(used.iter().map(String::as_str));
                let common = own.iter().zip(&used).take_while(|(a, b)| a == b).count();
                // A folder's own file declares its members, so they may use what it defines.
                if common < own.len() && common < used.len() {
                    let example = format!("{} uses {}", own.join("::"), used.join("::"));
                    graph.add(&node(&own[..=common]), &node(&used[..=common]), example);
                }
            }
        }
    }
    graph
}

fn cycle(sources: &Sources) -> Option<Vec<String>> {
    graph(sources).cycle_through(|it| it.ends_with('/'))
}

#[test]
fn the_folders_form_no_cycle() {
    let cycles = crates().into_iter().filter_map(|(name, sources)| Some((name, cycle(&sources)?)));
    assert_eq!(Vec::from_iter(cycles), []);
}

#[test]
fn each_way_to_name_a_module_closes_a_cycle() {
    let closes_cycle = |low: &str| {
        let files = [
            ("lib.rs", "pub use high::{High, Tall};"),
            ("high/mod.rs", "use crate::low::Low;"),
            ("high/inner.rs", ""),
            ("low.rs", low),
        ];
        cycle(&files.into_iter().map(|(file, code)| (file.into(), code.into())).collect()).is_some()
    };
    let ways =
        ["use crate::{a, high::{self, inner}};", "super::high::inner::run()", "use crate::Tall;"];
    assert!(ways.into_iter().all(closes_cycle));
    assert!(!closes_cycle("use crate::Other; use std::high;"));
}

#[test]
fn each_crate_of_replay_uses_only_those_after_it() {
    for (at, name) in REPLAY_CRATES.iter().enumerate() {
        let manifest =
            std::fs::read_to_string(top().join(format!("replay/{name}/Cargo.toml"))).unwrap();
        let used = REPLAY_CRATES[..at].iter().find(|it| manifest.contains(&format!("asis-{it}")));
        assert_eq!(used, None, "{name} uses it");
    }
}

/// Reports and other formats have fields such as `id` and `output` too. Those cannot reach an
/// observation, which has no way to be asked for a field by its name.
#[test]
fn one_file_spells_the_fields_and_tags_of_fixtures() {
    let schema = asis_observation::SCHEMA;
    let words = schema.split('"').skip(1).step_by(2);
    let is_own = |it: &&str| {
        let is_word = it.chars().skip(1).all(char::is_alphabetic) && it.len() > 2;
        let is_field = it.contains(char::is_uppercase)
            && schema.contains(&format!("\"{it}\": {{\"description"));
        is_word && (it.starts_with('@') || is_field)
    };
    let spellings = Vec::from_iter(words.filter(is_own).map(|it| format!("\"{it}\"")));
    assert!(["\"@see\"", "\"stateChanges\""].iter().all(|it| spellings.contains(&it.to_string())));
    let mut spellers = Vec::new();
    for (name, sources) in crates() {
        let spelling =
            sources.iter().filter(|(_, code)| spellings.iter().any(|it| code.contains(it)));
        spellers.extend(spelling.map(|(file, _)| format!("{name}/src/{}", file.display())));
    }
    assert_eq!(spellers, ["replay/observation/src/json.rs"]);
}
