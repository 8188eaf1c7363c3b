//! One PHPUnit class for each class or function under test.

use super::case;
use super::code::{BASE, WARNING, words};
use super::method::Method;
use crate::{KnownBug, NOTICE, SUPPORT, Suite, TESTS};
use asis_observation::{Observation, literal};
use std::collections::{BTreeMap, HashMap};

const GROUP: &str = "PHPUnit\\Framework\\Attributes\\Group";

/// The namespace and name of the test class, below the suite's own namespace.
pub fn class_for(observation: &Observation) -> Vec<String> {
    let script = words(observation.function().trim_end_matches(".php"), 100);
    let script = format!("Requests\\_{script}_request::");
    let function = if observation.is_request() { &script } else { observation.function() };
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

/// The observations of each file.
pub fn files<'a>(
    observations: impl Iterator<Item = &'a Observation>,
    path_for: fn(&Observation) -> String,
) -> impl Iterator<Item = (String, Vec<&'a Observation>)> {
    // PHP ignores case in names, and so do some file systems.
    let mut files: BTreeMap<String, (String, Vec<&Observation>)> = BTreeMap::new();
    for observation in observations {
        let path = path_for(observation);
        files.entry(path.to_lowercase()).or_insert((path, Vec::new())).1.push(observation);
    }
    files.into_values()
}

pub fn add_all<'a>(
    suite: &mut Suite,
    observations: impl Iterator<Item = &'a Observation>,
    bugs: &[KnownBug],
) {
    for (path, observations) in files(observations, |observation| class_for(observation).join("/"))
    {
        add(suite, &Vec::from_iter(path.split('/')), &observations, bugs);
    }
}

fn add(suite: &mut Suite, parts: &[&str], observations: &[&Observation], bugs: &[KnownBug]) {
    let (name, folders) = parts.split_last().expect("a class has a name");
    let namespace: String =
        folders.iter().fold(format!("Tests\\{TESTS}"), |outer, inner| format!("{outer}\\{inner}"));
    let mut imports = case::imports(observations, &[BASE, GROUP, name]);
    imports.extend([BASE, GROUP]);
    let mut methods: Vec<Method> =
        observations.iter().map(|observation| Method::new(observation, &imports, bugs)).collect();
    let mut uses: HashMap<String, usize> = HashMap::new();
    methods.iter().for_each(|method| *uses.entry(method.name.clone()).or_default() += 1);
    for (method, observation) in methods.iter_mut().zip(observations) {
        if uses[&method.name] > 1 {
            method.name = format!("{}_{}", method.name, words(&observation.id, 32));
        }
        suite.tests.insert(format!("{namespace}\\{name}::{}", method.name), observation.key());
    }
    methods.sort_by(|first, second| first.name.cmp(&second.name));

    let imports: String = imports.iter().map(|class| format!("use {class};\n")).collect();
    let way_up = "/..".repeat(parts.len());
    let methods = methods.iter().map(Method::code).collect::<Vec<_>>().join("\n");
    // A request loads the code itself, so it needs a process in which nothing else has.
    let (annotations, attributes, property) = match observations[0].is_request() {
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
