//! The folders of the extension's C depend on each other in one direction.
//!
//! A file depends on a folder if it includes one of its headers, or names a function or a variable
//! that the folder defines, wherever that is declared.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// Paths within `c/`, and their texts.
type Sources<'a> = [(&'a str, &'a str)];

/// For each folder: those that it uses, each with one place that shows it.
type Graph<'a> = BTreeMap<&'a str, BTreeMap<&'a str, String>>;

const SOURCES: &Sources = asis_shim::embedded::C_SOURCES;

/// A file at the top counts as a folder of its own.
fn folder_of(path: &str) -> &str {
    path.split_once('/').map_or(path, |(folder, _)| folder)
}

fn without_comments(text: &str) -> String {
    text.split("*/").map(|part| part.split_once("/*").map_or(part, |it| it.0)).collect()
}

/// All that one file offers another has this prefix.
fn names(code: &str) -> impl Iterator<Item = &str> {
    code.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|it| it.starts_with("asis_"))
}

/// The functions and variables that a file defines for others. A definition starts its line.
fn definitions(code: &str) -> impl Iterator<Item = &str> {
    code.lines().filter_map(|line| {
        let is_local =
            ["static ", "typedef ", "extern ", "enum "].iter().any(|it| line.starts_with(it));
        let is_prototype = line.ends_with(");") && !line.contains('=');
        let (head, _) = line.split_once(['(', '[', '=', ';'])?;
        let name = head.trim_end().rsplit([' ', '*']).next()?;
        (line.starts_with(char::is_lowercase) && !is_local && !is_prototype).then_some(name)
    })
}

/// The files of ours that one includes.
fn includes<'a>(sources: &Sources<'a>, path: &str, code: &str) -> Vec<&'a str> {
    let quoted = code.lines().filter_map(|it| it.strip_prefix("#include \"")?.split('"').next());
    let resolve = |name: &str| {
        let wanted = match name.strip_prefix("../") {
            Some(from_top) => from_top.into(),
            None => Path::new(path).with_file_name(name),
        };
        sources.iter().map(|it| it.0).find(|it| Path::new(it) == wanted)
    };
    quoted.filter_map(resolve).collect()
}

fn graph<'a>(sources: &Sources<'a>) -> Graph<'a> {
    let files = Vec::from_iter(sources.iter().map(|&(path, text)| (path, without_comments(text))));
    let owners: BTreeMap<&str, &'a str> = files
        .iter()
        .filter(|(path, _)| path.ends_with(".c"))
        .flat_map(|(path, code)| definitions(code).map(|name| (name, folder_of(path))))
        .collect();
    owners.keys().for_each(|it| assert!(it.starts_with("asis_"), "{it} lacks the prefix"));
    let mut graph = Graph::new();
    for (path, code) in &files {
        let included = includes(sources, path, code).into_iter().map(|it| (it, folder_of(it)));
        let named = names(code).filter_map(|name| Some((name, *owners.get(name)?)));
        let used = graph.entry(folder_of(path)).or_default();
        for (what, folder) in included.chain(named).filter(|it| it.1 != folder_of(path)) {
            used.entry(folder).or_insert_with(|| format!("{path} uses {what}"));
        }
    }
    graph
}

/// All that `start` uses, directly or not, each with the steps that lead there.
fn reached<'a>(graph: &Graph<'a>, start: &'a str) -> BTreeMap<&'a str, Vec<String>> {
    let (mut found, mut waiting) = (BTreeMap::new(), vec![(start, Vec::new())]);
    while let Some((folder, steps)) = waiting.pop() {
        for (&used, step) in &graph[folder] {
            found.entry(used).or_insert_with(|| {
                let steps = [&steps[..], std::slice::from_ref(step)].concat();
                waiting.push((used, steps.clone()));
                steps
            });
        }
    }
    found
}

fn cycle(graph: &Graph) -> Option<Vec<String>> {
    graph.keys().find_map(|folder| reached(graph, folder).remove(folder))
}

#[test]
fn the_folders_form_no_cycle() {
    assert_eq!(cycle(&graph(SOURCES)), None);
}

#[test]
fn recording_uses_nothing_of_replay() {
    let reached = reached(&graph(SOURCES), "record");
    let folders = BTreeSet::from_iter(reached.keys().copied());
    let live = ["base", "builtins", "core.h", "state", "values"];
    assert_eq!(folders, live.into(), "{reached:#?}");
}

#[test]
fn an_internal_header_stays_within_its_folder() {
    for (path, text) in SOURCES {
        for header in includes(SOURCES, path, text) {
            let is_foreign = folder_of(header) != folder_of(path);
            assert!(!(is_foreign && header.ends_with("/internal.h")), "{path} includes {header}");
        }
    }
}

#[test]
fn a_use_that_no_include_shows_still_closes_a_cycle() {
    for (definition, usage) in [
        ("void asis_high(void)\n{\n}", "void asis_high(void);"),
        ("const char *asis_high = \"\";", "extern const char *asis_high;"),
    ] {
        let high = format!("#include \"../low/low.h\"\n{definition}");
        let with = |low| cycle(&graph(&[("high/a.c", &high), ("low/low.h", ""), ("low/b.c", low)]));
        assert_eq!(with("/* asis_high */"), None);
        assert_eq!(with(usage).unwrap(), ["high/a.c uses low/low.h", "low/b.c uses asis_high"]);
    }
}
