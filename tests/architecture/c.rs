//! The folders of the extension's C depend on each other in one direction.
//!
//! A file depends on a folder if it includes one of its headers, or names a function or a variable
//! that the folder defines, wherever that is declared.

use crate::graph::Graph;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// Paths within `c/`, and their texts.
type Sources<'a> = [(&'a str, &'a str)];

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

fn graph(sources: &Sources) -> Graph {
    let files = Vec::from_iter(sources.iter().map(|&(path, text)| (path, without_comments(text))));
    let owners: BTreeMap<&str, &str> = files
        .iter()
        .filter(|(path, _)| path.ends_with(".c"))
        .flat_map(|(path, code)| definitions(code).map(|name| (name, folder_of(path))))
        .collect();
    owners.keys().for_each(|it| assert!(it.starts_with("asis_"), "{it} lacks the prefix"));
    let mut graph = Graph::default();
    for (path, code) in &files {
        let included = includes(sources, path, code).into_iter().map(|it| (it, folder_of(it)));
        let named = names(code).filter_map(|name| Some((name, *owners.get(name)?)));
        for (what, folder) in included.chain(named) {
            graph.add(folder_of(path), folder, format!("{path} uses {what}"));
        }
    }
    graph
}

#[test]
fn the_folders_form_no_cycle() {
    assert_eq!(graph(SOURCES).cycle(), None);
}

#[test]
fn recording_uses_nothing_of_replay() {
    let graph = graph(SOURCES);
    let reached = graph.reached("record");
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
        let with = |low| graph(&[("high/a.c", &high), ("low/low.h", ""), ("low/b.c", low)]).cycle();
        assert_eq!(with("/* asis_high */"), None);
        assert_eq!(with(usage).unwrap(), ["high/a.c uses low/low.h", "low/b.c uses asis_high"]);
    }
}
