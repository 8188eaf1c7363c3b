//! One PHPUnit class for each class or function under test.

use super::case;
use super::code::{BASE, WARNING, words};
use super::method::Method;
use super::{KnownBug, NOTICE, SUPPORT, Suite, TESTS};
use crate::fixture::{Entry, literal};
use std::collections::{BTreeMap, HashMap};

const GROUP: &str = "PHPUnit\\Framework\\Attributes\\Group";

/// The namespace and name of the test class, below the suite's own namespace.
pub fn class_for(entry: &Entry) -> Vec<String> {
    let script = words(entry.function().trim_end_matches(".php"), 100);
    let script = format!("Requests\\_{script}_request::");
    let function = if entry.is_request() { &script } else { entry.function() };
    let (owner, suffix) =
        function.rsplit_once("::").map_or((function, "Function"), |(class, _)| (class, ""));
    if !literal::is_name(owner) {
        return vec!["OtherCurrentBehaviourTest".into()];
    }
    let mut parts: Vec<String> = owner.split('\\').map(str::to_owned).collect();
    let capital = |word: &str| -> String {
        let mut letters = word.chars();
        letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
    };
    let name: String = parts.pop().unwrap_or_default().split('_').map(capital).collect();
    let start = if literal::is_name(&name) { "" } else { "_" };
    parts.push(format!("{start}{name}{suffix}CurrentBehaviourTest"));
    parts
}

/// The entries of each file.
pub fn files<'a>(
    entries: impl Iterator<Item = &'a Entry>,
    path_for: fn(&Entry) -> String,
) -> impl Iterator<Item = (String, Vec<&'a Entry>)> {
    // PHP ignores case in names, and so do some file systems.
    let mut files: BTreeMap<String, (String, Vec<&Entry>)> = BTreeMap::new();
    for entry in entries {
        let path = path_for(entry);
        files.entry(path.to_lowercase()).or_insert((path, Vec::new())).1.push(entry);
    }
    files.into_values()
}

pub fn add_all<'a>(suite: &mut Suite, entries: impl Iterator<Item = &'a Entry>, bugs: &[KnownBug]) {
    for (path, entries) in files(entries, |entry| class_for(entry).join("/")) {
        add(suite, &Vec::from_iter(path.split('/')), &entries, bugs);
    }
}

fn add(suite: &mut Suite, parts: &[&str], entries: &[&Entry], bugs: &[KnownBug]) {
    let (name, folders) = parts.split_last().expect("a class has a name");
    let namespace: String =
        folders.iter().fold(format!("Tests\\{TESTS}"), |outer, inner| format!("{outer}\\{inner}"));
    let mut imports = case::imports(entries, &[BASE, GROUP, name]);
    imports.extend([BASE, GROUP]);
    let mut methods: Vec<Method> =
        entries.iter().map(|entry| Method::new(entry, &imports, bugs)).collect();
    let mut uses: HashMap<String, usize> = HashMap::new();
    methods.iter().for_each(|method| *uses.entry(method.name.clone()).or_default() += 1);
    for (method, entry) in methods.iter_mut().zip(entries) {
        if uses[&method.name] > 1 {
            method.name = format!("{}_{}", method.name, words(entry.id(), 32));
        }
        suite.tests.insert(format!("{namespace}\\{name}::{}", method.name), entry.key());
    }
    methods.sort_by(|first, second| first.name.cmp(&second.name));

    let imports: String = imports.iter().map(|class| format!("use {class};\n")).collect();
    let way_up = "/..".repeat(parts.len());
    let methods = methods.iter().map(Method::code).collect::<Vec<_>>().join("\n");
    // A request loads the code itself, so it needs a process in which nothing else has.
    let (annotations, attributes, property) = match entries[0].is_request() {
        true => (
            " * @runTestsInSeparateProcesses\n * @preserveGlobalState disabled\n",
            "#[\\PHPUnit\\Framework\\Attributes\\RunTestsInSeparateProcesses]\n\
             #[\\PHPUnit\\Framework\\Attributes\\PreserveGlobalState(false)]\n",
            "    protected bool $loadsProject = false;\n\n",
        ),
        false => ("", "", ""),
    };
    // No strict_types: arguments are passed as they were recorded, before coercion. PHPUnit 9
    // reads the annotation, and later ones the attribute.
    let code = format!(
        "<?php

// {NOTICE}

namespace {namespace};

{imports}
require_once __DIR__ . '{way_up}/{SUPPORT}/bootstrap.php';

/**
 * {WARNING}
 *
 * @group current-behaviour
{annotations} */
#[Group('current-behaviour')]
{attributes}final class {name} extends CurrentBehaviourTestCase
{{
{property}{methods}}}
"
    );
    suite.add(format!("{TESTS}/{}.php", parts.join("/")), code);
}
