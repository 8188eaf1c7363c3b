//! One test class for each class or function under test.

use super::method::{Method, words};
use super::{NOTICE, SUPPORT, Suite, TESTS};
use crate::fixture::{Entry, describe, literal};
use std::collections::{BTreeMap, BTreeSet, HashMap};

const BASE: &str = "Asis\\CurrentBehaviourTestCase";
const GROUP: &str = "PHPUnit\\Framework\\Attributes\\Group";

/// The namespace and name of the test class, below the suite's own namespace.
fn class_for(entry: &Entry) -> Vec<String> {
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

pub fn add_all<'a>(suite: &mut Suite, entries: impl Iterator<Item = &'a Entry>) {
    // PHP ignores case in names, and so do some file systems.
    let mut classes: BTreeMap<String, (Vec<String>, Vec<&Entry>)> = BTreeMap::new();
    for entry in entries {
        let parts = class_for(entry);
        classes.entry(parts.join("\\").to_lowercase()).or_insert((parts, Vec::new())).1.push(entry);
    }
    for (parts, entries) in classes.into_values() {
        add(suite, &parts, &entries);
    }
}

/// The classes that the tests call by name, except those whose short name is taken.
fn imports<'a>(entries: &[&'a Entry], own_name: &str) -> BTreeSet<&'a str> {
    let mut taken: HashMap<String, &str> = [BASE, GROUP, own_name]
        .map(|class| (describe::short_name(class).to_lowercase(), class))
        .into();
    let called = entries
        .iter()
        .filter(|entry| Method::is_inline(entry))
        .filter_map(|entry| describe::target(entry).0);
    let mut is_free = |class: &&'a str| {
        *taken.entry(describe::short_name(class).to_lowercase()).or_insert(class) == *class
    };
    called.filter(|class| is_free(class)).chain([BASE, GROUP]).collect()
}

fn add(suite: &mut Suite, parts: &[String], entries: &[&Entry]) {
    let (name, folders) = parts.split_last().expect("a class has a name");
    let namespace: String =
        folders.iter().fold(format!("Tests\\{TESTS}"), |outer, inner| format!("{outer}\\{inner}"));
    let imports = imports(entries, name);
    let mut methods: Vec<Method> =
        entries.iter().map(|entry| Method::new(entry, &imports)).collect();
    let mut uses: HashMap<String, usize> = HashMap::new();
    methods.iter().for_each(|method| *uses.entry(method.name.clone()).or_default() += 1);
    for (method, entry) in methods.iter_mut().zip(entries) {
        if uses[&method.name] > 1 {
            method.name = format!("{}_{}", method.name, words(entry.id(), 32));
        }
        let observation = (entry.function().to_owned(), entry.id().to_owned());
        suite.tests.insert(format!("{namespace}\\{name}::{}", method.name), observation);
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
 * Current behaviour, as recorded. It may include bugs: this is not a specification.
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
