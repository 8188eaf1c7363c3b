//! Tells the project's files from its caches and from the world's, and has observations say only
//! what the world's held. Replay reads the first from the checkout, and makes the second again.

mod caches;
mod owners;
mod strip;

pub use owners::FileRules;

use crate::corpus::Corpus;
use anyhow::Result;
use asis_observation::{Group, Observation, Text, Value};
use asis_suite::Layout;
use asis_tracer::model::{Call, FunctionKind, Gap, LoadCause};
use asis_worker::Project;
use owners::{Owner, Owners};
use std::collections::BTreeMap;
use strip::Stripping;

const DOTENV: &str = ".env";
/// In [`Group::Files`], it marks an observation that relies on the extension's view of the checkout.
const CHECKOUT: &str = ".";

#[derive(Clone)]
pub struct Files<'a> {
    owners: Owners<'a>,
    pub corpus: &'a Corpus,
    /// That of the suite that is there already. None for one whose tests use the real caches and settings.
    earlier: Option<Layout>,
}

impl<'a> Files<'a> {
    /// Replays a few requests, where that must show whether a folder is a cache.
    pub fn settle(
        project: &'a Project,
        corpus: &'a Corpus,
        rules: &'a FileRules,
        earlier: Option<Layout>,
    ) -> Result<Self> {
        let mut files =
            Self { owners: Owners::new(&project.root, corpus, rules)?, corpus, earlier };
        if let Some(earlier) = &files.earlier {
            files.owners.add_caches(rules.caches.iter().chain(&earlier.caches).cloned());
            caches::discover(project, &mut files)?;
        }
        Ok(files)
    }

    /// What replay must know of it.
    pub fn layout(&self) -> Option<Layout> {
        let mut layout = self.earlier.clone()?;
        let rules = self.owners.rules;
        layout.caches.extend(self.owners.caches.iter().cloned());
        layout.world.extend(rules.world.iter().chain(rules.commands.keys()).cloned());
        layout.world.extend(self.texts().map(|(path, _)| path.clone()));
        layout.world.extend(self.owners.local_settings().cloned());
        layout.world.extend(self.owners.data_folders().map(String::from));
        layout.directory = layout.directory.or(self.owners.directory_in_use());
        Some(layout)
    }

    /// Whether replay includes a copy in the place of this file.
    pub fn is_replaced(&self, path: &str) -> bool {
        self.earlier.is_some()
            && match self.owners.of(path) {
                Owner::Project => false,
                Owner::Cache => true,
                Owner::World => self.corpus.contents.contains_key(path),
            }
    }

    /// The world's files that the recording holds, but for those that a command makes.
    pub fn texts(&self) -> impl Iterator<Item = (&'a String, &'a Vec<u8>)> {
        self.corpus.contents.iter().filter(|(path, _)| {
            self.earlier.is_some()
                && self.owners.of(path) == Owner::World
                && !self.owners.rules.commands.contains_key(*path)
        })
    }

    /// See [`Owners::read_as_data`].
    pub fn read_as_data(&self) -> impl Iterator<Item = &str> {
        self.owners.read_as_data()
    }

    fn commands(&self) -> impl Iterator<Item = (&String, &Vec<String>)> {
        let all = self.owners.rules.commands.iter();
        all.filter(|(path, _)| self.earlier.is_some() && self.owners.is_included(path))
    }

    /// By class, the project's files that declare a subclass which no autoloader may find.
    pub fn subclass_files(&self) -> BTreeMap<String, String> {
        let all = self.subclasses().filter(|(_, file)| !self.owners.has_functions(file));
        all.filter(|(_, file)| !self.is_replaced(file)).collect()
    }

    fn subclasses(&self) -> impl Iterator<Item = (String, String)> {
        self.corpus.sources.iter().filter_map(|source| match &source.cause {
            LoadCause::Subclass(class) => Some((Text::display(class), Text::display(&source.file))),
            _ => None,
        })
    }

    /// The source of each generated class that the call has an object of, or is made on.
    fn classes_of(&self, call: &Call) -> Vec<(String, &[u8])> {
        let generated = self.subclasses().filter(|(_, file)| self.is_replaced(file));
        let generated =
            generated.filter_map(|(class, file)| Some((class, self.corpus.contents.get(&file)?)));
        let evaluated = self.corpus.evaluated.iter().map(|(class, code)| (class.clone(), code));
        let is_held = |class: &str| {
            call.given.class.as_deref() == Some(class.as_bytes())
                || call.given.nodes.iter().any(|it| it.label == class.as_bytes())
        };
        let all = generated.chain(evaluated).filter(|(class, _)| is_held(class));
        all.map(|(class, code)| (class, &code[..])).collect()
    }

    /// The ways to store a call, the one that says least about files first. `convert` is given
    /// the call with the rest of its tape.
    pub fn forms(
        &self,
        call: &Call,
        convert: impl Fn(&Call) -> Option<Observation>,
    ) -> Vec<Observation> {
        let is_request = call.function.kind == FunctionKind::Script;
        let (stripping, classes) = (Stripping::of(call, &self.owners), self.classes_of(call));
        let mut forms = Vec::new();
        let mut calls = Vec::from_iter(stripping.forms());
        // What making a cache did to the compiler's objects is not behaviour, so replay may tell what changes.
        if stripping.makes_cache && !is_request && !call.outcome.gaps.contains(&Gap::Pruned) {
            let mut last = calls[0].clone();
            last.0.to_mut().outcome.gaps.push(Gap::Pruned);
            calls.push(last);
        }
        for (stripped, needs_extension) in calls {
            let Some(mut form) = convert(&stripped) else { continue };
            if needs_extension && !form.needs_extension() {
                form.given.state.set(Group::Files, CHECKOUT.into(), Value::Bool(true));
            }
            for (class, code) in &classes {
                form.given.state.set(Group::Classes, class.as_str().into(), Text::new(code).into());
            }
            forms.push(form);
        }
        match is_request {
            true => forms.iter_mut().for_each(|form| self.give(form)),
            false if self.texts().any(|(path, _)| self.owners.is_required(path)) => {
                let mut last = forms.last().cloned();
                last.iter_mut().for_each(|form| self.give(form));
                forms.extend(last);
            }
            false => {}
        }
        forms
    }

    /// Whether it found a cache cold, and wrote to it.
    pub fn makes_cache(&self, call: &Call) -> bool {
        Stripping::of(call, &self.owners).makes_cache
    }

    /// Adds the world's files that it may include.
    fn give(&self, to: &mut Observation) {
        let commands = Vec::from_iter(self.commands().filter(|_| to.is_request()));
        let is_used = |path: &str| match to.is_request() {
            true => self.owners.is_included(path) || (path == DOTENV && !commands.is_empty()),
            false => self.owners.is_required(path),
        };
        let texts = self.texts().filter(|(path, _)| is_used(path));
        let texts = Vec::from_iter(texts.map(|(path, text)| (path, Text::new(text).into())));
        let words =
            |command: &[String]| Value::List(command.iter().map(|it| it.as_str().into()).collect());
        for (path, held) in
            texts.into_iter().chain(commands.into_iter().map(|(path, it)| (path, words(it))))
        {
            to.given.state.set(Group::Files, path.as_str().into(), held);
        }
    }

    /// Takes the files out of a request that it has not included. A command may need all of them.
    pub fn prune(request: &mut Observation, included: &[String]) {
        let Some(files) = request.given.state.map_mut(Group::Files) else { return };
        let is_used = |path: &Text| included.iter().any(|it| it == path.as_str());
        let runs_command =
            files.iter().any(|(path, it)| matches!(it, Value::List(_)) && is_used(path));
        files.retain(|path, held| is_used(path) || (runs_command && held.as_text().is_some()));
    }
}
