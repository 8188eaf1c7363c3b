//! Decides whose each file is: by `asis.toml`, then by git, then by what the recordings show.

use super::DOTENV;
use crate::corpus::Corpus;
use crate::touches::Touch;
use crate::touches::access::{lies_in, parent};
use anyhow::Result;
use asis_observation::Text;
use asis_shim::filter::glob_matches;
use asis_source::files::holds_dependencies;
use asis_source::git::Repository;
use asis_tracer::model::LoadCause;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use xxhash_rust::xxh3::xxh3_64;

const SETTINGS: [&str; 8] = ["conf", "env", "ini", "json", "neon", "xml", "yaml", "yml"];

/// What `asis.toml` and the framework's preset say. Globs start at the root, or are absolute.
#[derive(Clone, Debug, Default)]
pub struct FileRules {
    pub project: Vec<String>,
    pub caches: Vec<String>,
    pub world: Vec<String>,
    /// By a file that only a command makes: that command's script and arguments.
    pub commands: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Owner {
    Project,
    Cache,
    World,
}

#[derive(Clone)]
pub struct Owners<'a> {
    pub rules: &'a FileRules,
    pub caches: BTreeSet<String>,
    corpus: &'a Corpus,
    facts: Arc<Facts>,
}

#[derive(Default)]
struct Facts {
    touches: BTreeMap<String, Touch>,
    /// The files that PHP ran, and whether a function included each.
    included: BTreeMap<String, bool>,
    entries: BTreeSet<String>,
    /// The folders that a package manager fills.
    dependencies: BTreeSet<String>,
    with_functions: BTreeSet<String>,
    /// Empty without git. A submodule is named by its folder.
    tracked: BTreeSet<String>,
    ignored: BTreeSet<String>,
    /// Ignored folders whose code is traced, as if a package manager had put it there.
    installed: BTreeSet<String>,
    /// The world's files by evidence, and the folders that hold any.
    foreign: BTreeSet<String>,
    foreign_parents: BTreeSet<String>,
    /// Folders without code into which the program writes.
    data_folders: BTreeSet<String>,
}

fn is_among(globs: impl IntoIterator<Item = impl AsRef<str>>, path: &str) -> bool {
    globs.into_iter().any(|glob| {
        let glob = glob.as_ref();
        glob.starts_with('/') == path.starts_with('/') && glob_matches(glob, path.as_bytes())
    })
}

/// The path and the folders above it, from the top.
fn lineage(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at]).chain([path]).filter(|it| !it.is_empty())
}

fn is_named_local(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name == ".env" || name.starts_with(".env.") || name.contains(".local.")
}

impl Facts {
    fn gather(root: &Path, corpus: &Corpus) -> Result<Self> {
        let mut facts = Self { touches: corpus.survey.touches(), ..Self::default() };
        for source in &corpus.sources {
            let file = Text::display(&source.file);
            if matches!(source.cause, LoadCause::CliEntry | LoadCause::WebEntry) {
                facts.entries.insert(file.clone());
            }
            *facts.included.entry(file).or_default() |= source.cause == LoadCause::Required;
        }
        let functions = corpus.functions.values();
        facts.with_functions = functions.map(|it| Text::display(&it.function.file)).collect();
        let met = facts.touches.keys().chain(facts.included.keys()).chain(corpus.contents.keys());
        let mut met = BTreeSet::from_iter(met.cloned());
        met.extend(root.join(DOTENV).is_file().then(|| DOTENV.into()));
        let folders = BTreeSet::from_iter(met.iter().flat_map(|it| lineage(it)));
        let folders = folders.into_iter().filter(|it| holds_dependencies(&root.join(it)));
        facts.dependencies = folders.map(String::from).collect();
        met.retain(|it| !facts.is_dependency(it));
        if let Ok(repository) = Repository::open(root) {
            let within = met.iter().filter(|it| !it.starts_with('/') && *it != ".");
            facts.tracked = repository.tracked()?.into_iter().collect();
            facts.ignored = repository.ignored(within.flat_map(|it| lineage(it)).collect())?;
        }
        let of_code = facts.with_functions.iter().filter(|it| root.join(it).is_file());
        let tops =
            of_code.filter_map(|file| lineage(parent(file)).find(|it| facts.ignored.contains(*it)));
        facts.installed = tops.map(String::from).collect();
        let recorded_root = corpus.root.as_deref().map(Text::display).unwrap_or_default();
        facts.foreign =
            met.into_iter().filter(|it| facts.is_foreign(it, root, &recorded_root)).collect();
        facts
            .foreign
            .extend(facts.touches.iter().filter(|it| it.1.is_written).map(|it| it.0.clone()));
        let written = facts.touches.iter().filter(|(_, it)| it.is_written && !it.is_scaffolding);
        let folders = BTreeSet::from_iter(written.map(|(path, _)| parent(path)));
        let has_code =
            |folder: &&str| *folder == "." || facts.included.keys().any(|it| lies_in(it, folder));
        facts.data_folders =
            folders.into_iter().filter(|it| !has_code(it)).map(String::from).collect();
        let was_there = |path: &&String| {
            facts.touches.get(*path).is_none_or(|it| it.was_there || it.is_written)
        };
        facts.foreign_parents =
            facts.foreign.iter().filter(was_there).map(|it| parent(it).into()).collect();
        Ok(facts)
    }

    fn is_dependency(&self, path: &str) -> bool {
        lineage(path).any(|it| self.dependencies.contains(it))
    }

    fn is_tracked(&self, path: &str) -> bool {
        lineage(path).any(|it| self.tracked.contains(it))
    }

    /// Whether it holds a file that git tracks, other than one that only keeps the folder there.
    fn holds_tracked(&self, folder: &str) -> bool {
        let start = format!("{folder}/");
        let mut inside =
            self.tracked.range(start.clone()..).take_while(|it| it.starts_with(&start));
        inside.any(|it| {
            ![".gitignore", ".gitkeep", ".htaccess", "index.html"]
                .iter()
                .any(|name| it.ends_with(name))
        })
    }

    fn is_foreign(&self, path: &str, root: &Path, recorded_root: &str) -> bool {
        if self.entries.contains(path) || self.is_tracked(path) {
            return false;
        }
        if path.starts_with('/') {
            // What lay beside the project may have moved with it.
            let beside = pathdiff::diff_paths(path, recorded_root).map(|it| root.join(it));
            return path.starts_with("/etc/")
                || !(Path::new(path).exists() || beside.is_some_and(|it| it.exists()));
        }
        if lineage(path).any(|it| self.ignored.contains(it)) {
            return !self.holds_tracked(path)
                && !lineage(path).any(|it| self.installed.contains(it));
        }
        let (today, touch) = (root.join(path), self.touches.get(path).cloned().unwrap_or_default());
        let has_other_contents =
            || std::fs::read(&today).is_ok_and(|it| touch.digests != [xxh3_64(&it)].into());
        let is_settings = self.included.contains_key(path) && !self.with_functions.contains(path);
        is_named_local(path)
            || if today.exists() { touch.was_missing } else { touch.was_there || is_settings }
            || (!touch.digests.is_empty() && has_other_contents())
    }
}

impl<'a> Owners<'a> {
    pub fn new(root: &Path, corpus: &'a Corpus, rules: &'a FileRules) -> Result<Self> {
        let facts = Arc::new(Facts::gather(root, corpus)?);
        Ok(Self { rules, caches: BTreeSet::new(), corpus, facts })
    }

    pub fn add_caches(&mut self, caches: impl IntoIterator<Item = String>) {
        self.caches.extend(caches);
    }

    /// `path` is normalized. An absolute one that is the project's is a library's, and only included.
    pub fn of(&self, path: &str) -> Owner {
        let facts = &self.facts;
        let is_data =
            || !facts.is_tracked(path) && lineage(path).any(|it| facts.data_folders.contains(it));
        if is_among(&self.rules.project, path) {
            Owner::Project
        } else if is_among(&self.rules.world, path) || self.rules.commands.contains_key(path) {
            Owner::World
        } else if is_among(&self.rules.caches, path) && is_among(&self.caches, path) {
            Owner::Cache
        } else if is_among(&self.caches, path) {
            // Nobody has vouched for the rest of a folder that was only found to hold a cache.
            if self.serves_code(path) { Owner::Cache } else { Owner::World }
        } else if facts.foreign.contains(path) || is_data() {
            Owner::World
        } else {
            Owner::Project
        }
    }

    /// Whether it is code, a step on the way to code, or a note beside it such as `a.php.lock`.
    fn serves_code(&self, path: &str) -> bool {
        let mut below = self.facts.included.range(path.to_owned()..);
        path.ends_with(".php")
            || path.contains(".php.")
            || self.facts.touches.get(path).is_some_and(|it| it.is_scaffolding)
            || self.caches.contains(path)
            || below.next().is_some_and(|(it, _)| lies_in(it, path))
    }

    /// The project's own files that were read as data. No tape shows that any more.
    pub fn read_as_data(&self) -> impl Iterator<Item = &str> {
        let read = self.facts.touches.iter().filter(|it| it.1.is_read).map(|it| it.0.as_str());
        read.filter(|path| {
            let is_library = path.starts_with('/') || self.facts.is_dependency(path);
            !is_library && !self.is_included(path) && self.of(path) == Owner::Project
        })
    }

    pub fn is_included(&self, path: &str) -> bool {
        self.facts.included.contains_key(path)
    }

    /// Whether a function has included it.
    pub fn is_required(&self, path: &str) -> bool {
        self.facts.included.get(path) == Some(&true)
    }

    pub fn is_written(&self, path: &str) -> bool {
        self.facts.touches.get(path).is_some_and(|it| it.is_written)
    }

    pub fn has_functions(&self, path: &str) -> bool {
        self.facts.with_functions.contains(path)
    }

    /// Whether a listing of it would differ between checkouts.
    pub fn holds_world(&self, folder: &str) -> bool {
        self.facts.foreign_parents.contains(folder)
    }

    /// The working folder of calls.
    pub fn directory(&self) -> Option<&'a str> {
        self.corpus.survey.directory()
    }

    /// The same, if any call depends on it.
    pub fn directory_in_use(&self) -> Option<String> {
        self.directory().filter(|_| self.corpus.survey.has_relative_paths()).map(String::from)
    }

    /// The world's files of settings, which loading the code must do without. Other files are
    /// not named, since a name may be private.
    pub fn local_settings(&self) -> impl Iterator<Item = &String> {
        self.facts.foreign.iter().filter(|path| {
            let is_settings = path.rsplit_once('.').is_some_and(|(_, it)| SETTINGS.contains(&it));
            let is_beside_code = parent(path) == "." || self.facts.holds_tracked(parent(path));
            let is_local = is_named_local(path)
                || (is_settings && is_beside_code && self.facts.ignored.contains(*path));
            is_local
                && !self.is_written(path)
                && !self.is_included(path)
                && self.of(path) == Owner::World
        })
    }

    /// The outermost ignored folders that hold only data. Their names are in `.gitignore`, and so not private.
    pub fn data_folders(&self) -> impl Iterator<Item = &str> {
        let tops =
            self.facts.foreign.iter().filter_map(|path| {
                lineage(parent(path)).find(|it| self.facts.ignored.contains(*it))
            });
        tops.filter(|folder| {
            let mut others =
                self.facts.included.keys().chain(&self.caches).chain(&self.rules.project);
            !is_among(self.caches.iter().chain(&self.rules.project), folder)
                && !self.facts.is_dependency(folder)
                && !self.facts.holds_tracked(folder)
                && !others.any(|it| lies_in(it, folder))
        })
    }

    /// The included files that may have been made by the program: no checkout need have them.
    pub fn maybe_made(&self) -> impl Iterator<Item = &String> {
        let looks_made = |path: &str| {
            let mut words = path.split(|it: char| !it.is_ascii_alphanumeric());
            words.any(|it| {
                (it.len() >= 16 && it.bytes().all(|it| it.is_ascii_hexdigit()))
                    || ["cache", "compiled", "tmp", "var"].contains(&it)
            })
        };
        self.facts.included.keys().filter(move |path| {
            let is_ignored = lineage(path).any(|it| self.facts.ignored.contains(it));
            let is_open = !self.facts.is_tracked(path)
                && !self.facts.entries.contains(*path)
                && !self.facts.is_dependency(path);
            let is_ruled = is_among(
                self.rules.project.iter().chain(&self.rules.world).chain(&self.caches),
                path,
            );
            let is_suspect = self.facts.foreign.contains(*path) || is_ignored || looks_made(path);
            is_open
                && !is_ruled
                && is_suspect
                && parent(path) != "."
                && !self.facts.holds_tracked(parent(path))
        })
    }
}
