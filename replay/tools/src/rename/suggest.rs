//! Pairs what a diff removes with what it adds, by the likeness of their code. These are guesses.

use super::declared::{Declaration, Declared};
use super::mapping::{Mapping, Rename, What, split};
use crate::check::files;
use anyhow::Result;
use asis_observation::describe::short_name;
use asis_source::git::{Commit, Repository, Status};
use asis_source::syntax::Source;
use asis_worker::Project;
use std::collections::{BTreeSet, HashSet};

const LEAST_SCORE: f64 = 0.6;

#[derive(Default)]
pub struct Sides {
    pub old: Declared,
    pub new: Declared,
}

impl Sides {
    pub fn read(project: &Project, repository: &Repository, base: &Commit) -> Result<Self> {
        let mut sides = Self::default();
        for (file, status) in repository.changes(base)? {
            if !files::is_php(&file) || files::is_generated(project, &file) {
                continue;
            }
            if status != Status::Added
                && let Ok(source) = Source::parse(repository.contents(base, &file)?)
            {
                sides.old.read(&file, &source);
            }
            if let Ok(source) = Source::read(&project.root.join(&file)) {
                sides.new.read(&file, &source);
            }
        }
        Ok(sides)
    }

    /// Adds to the `given` renames. None of those that are `disproved` is made again.
    pub fn suggest(&self, given: &[Rename], disproved: &BTreeSet<Rename>) -> Vec<Rename> {
        let mut mapping = Mapping { renames: given.into(), ..Mapping::default() };
        // Members are known by their owners, so those are settled first.
        for what in [What::File, What::Class, What::Function, What::Case, What::Property] {
            let found = self.pair(what, &mapping, disproved);
            mapping.renames.extend(found);
        }
        mapping.renames
    }

    fn pair(&self, what: What, mapping: &Mapping, disproved: &BTreeSet<Rename>) -> Vec<Rename> {
        let functions: HashSet<&str> = self
            .old
            .all
            .iter()
            .filter(|it| it.what == What::Function)
            .map(|it| &*it.name)
            .collect();
        let today = |name: &str| match what {
            What::File => mapping.file(name),
            What::Class => mapping.class(name),
            What::Case => mapping.case(name),
            What::Function => mapping.function(name),
            _ if split(name).0.is_some_and(|it| functions.contains(it)) => {
                mapping.static_variable(name)
            }
            _ => mapping.static_property(name),
        };
        let old = self.old.all.iter().filter(|it| it.what == what);
        let mut gone: Vec<(&Declaration, String)> = old.map(|it| (it, today(&it.name))).collect();
        let mut come: Vec<&Declaration> =
            self.new.all.iter().filter(|it| it.what == what).collect();
        let present: HashSet<&str> = come.iter().map(|it| &*it.name).collect();
        let kept: HashSet<String> = gone.iter().map(|(_, name)| name.clone()).collect();
        come.retain(|it| !kept.contains(&it.name));
        gone.retain(|(_, name)| !present.contains(name.as_str()));

        let mut candidates = Vec::new();
        for (old_index, (old, expected)) in gone.iter().enumerate() {
            for (new_index, new) in come.iter().enumerate() {
                let score = score(old, expected, new);
                let rename = || Rename { what, from: old.name.clone(), to: new.name.clone() };
                if score >= LEAST_SCORE && !disproved.contains(&rename()) {
                    candidates.push((score, old_index, new_index, rename()));
                }
            }
        }
        // The sort is stable, so equals pair up in the order of the source.
        candidates.sort_by(|first, second| second.0.total_cmp(&first.0));
        let (mut olds, mut news) = (HashSet::new(), HashSet::new());
        candidates.retain(|(_, old, new, _)| {
            !olds.contains(old) && !news.contains(new) && olds.insert(*old) && news.insert(*new)
        });
        candidates.into_iter().map(|(.., rename)| rename).collect()
    }
}

/// `expected` is what `old` would be called today, had only its owner been renamed.
fn score(old: &Declaration, expected: &str, new: &Declaration) -> f64 {
    let ((owner, member), (new_owner, new_member)) = (split(expected), split(&new.name));
    let last = |name: &str| short_name(name.rsplit('/').next().unwrap_or(name)).to_lowercase();
    let bonus = |applies: bool, points: f64| if applies { points } else { 0.0 };
    match old.what {
        What::Property | What::Case => bonus(owner == new_owner, LEAST_SCORE + old.likeness(new)),
        _ => {
            old.likeness(new)
                + bonus(last(member) == last(new_member), 0.3)
                + bonus(owner.is_some() && owner == new_owner, 0.1)
                + bonus(old.file == new.file, 0.05)
        }
    }
}
