//! `asis rename`: guess renames from the diff, prove them by replay, and carry the fixtures over.

mod declared;
mod doubt;
mod loading;
mod mapping;
mod parameters;
mod proof;
mod rewrite;
mod suggest;

pub use mapping::{Given, Rename, What};

use anyhow::Result;
use asis_observation::{Observation, ObservationKey};
use asis_source::BadInput;
use asis_source::git::Repository;
use asis_suite::ownership::Written;
use asis_suite::{Boot, Stored};
use asis_worker::{Progress, Project, Runner, Watch};
use doubt::{Doubt, Edits};
use mapping::Mapping;
use proof::Form;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use suggest::Sides;

/// A guess that replay disproves makes way for the next best, so many times.
const SECOND_GUESSES: usize = 3;

#[derive(Default)]
pub struct Options {
    /// A git reference. Without one it is `HEAD`, if there is such a thing.
    pub base: Option<String>,
    /// These are applied even if no observation holds under them.
    pub given: Vec<Given>,
}

/// A rename, and what replay made of it.
#[derive(Serialize)]
pub struct Tried {
    #[serde(flatten)]
    pub rename: Rename,
    /// How many it rewrites, and how many of those then hold.
    pub observations: usize,
    pub hold: usize,
}

#[derive(Default, Serialize)]
pub struct Summary {
    pub renames: Vec<Tried>,
    /// Guesses under which something fails, for no other reason that can be shown. They are not applied.
    pub unproven: Vec<Tried>,
    pub rewritten: usize,
    /// Those in which a name was also replaced within a string, since only then do they hold.
    pub with_texts_renamed: usize,
    /// Rewritten observations that do not hold, for some other reason, by function.
    pub still_failing: BTreeMap<String, usize>,
    /// Whether the list of files that load the project changes.
    pub loading_changed: bool,
    /// Whether there was a git diff to guess from.
    pub has_diff: bool,
}

pub struct Proposal {
    pub summary: Summary,
    suite: Stored,
    /// By old function and id: the new form.
    rewritten: HashMap<ObservationKey, Observation>,
}

fn tally(renames: Vec<Rename>, forms: &[Form]) -> Vec<Tried> {
    let tried = |(index, rename)| {
        let its = || forms.iter().filter(move |form| form.used.contains(&index));
        Tried { rename, observations: its().count(), hold: its().filter(|it| it.holds()).count() }
    };
    renames.into_iter().enumerate().map(tried).collect()
}

impl Proposal {
    pub fn find(project: &Project, options: &Options, progress: &dyn Progress) -> Result<Self> {
        progress.start("Reading the diff", 0);
        let sides = Repository::open(&project.root).and_then(|repository| {
            let base = repository.base(options.base.as_deref().unwrap_or("HEAD"))?;
            Sides::read(project, &repository, &base)
        });
        let mut summary = Summary { has_diff: sides.is_ok(), ..Summary::default() };
        let sides = match sides {
            Err(error) if options.base.is_some() || !error.is::<BadInput>() => return Err(error),
            sides => sides.unwrap_or_default(),
        };
        let mut suite = project.suite()?;
        let given: Vec<Rename> = options.given.iter().flat_map(|it| it.0.clone()).collect();
        let texts = rewrite::Texts { literals: &sides.old.literals };

        let (mut disproved, mut guesses) =
            (BTreeSet::new(), sides.suggest(&given, &BTreeSet::new()));
        let mut rounds = 0..;
        let (boot, forms, tried) = loop {
            let (renames, evident) = (guesses.clone(), given.clone());
            let mut mapping = Mapping { renames, evident, ..Mapping::default() };
            let boot = loading::follow(&suite.boot, &project.root, &mapping, &sides);
            let runner = Runner { watch: Watch::Reach(Vec::new()), ..Runner::new(project, &boot) };
            let forms =
                proof::run(&runner, &suite.fixtures, &mut mapping, &texts, &disproved, progress)?;
            let edits = Edits::new(&project.root, &sides, &mapping);
            let doubt = |(index, rename): (usize, &Rename)| match mapping.evident.contains(rename) {
                true => Doubt::None,
                false => edits.doubt(rename, forms.iter().filter(|it| it.used.contains(&index))),
            };
            let doubts = Vec::from_iter(mapping.renames.iter().enumerate().map(doubt));
            let tried = tally(mapping.renames, &forms);
            // A wrong guess fails the others that touch the same observations, so the worst goes first.
            // Of equals that is the narrowest, since a member fails its class as well.
            let blame = |(tried, doubt): (&Tried, &Doubt)| (*doubt, tried.rename.what);
            let blames = Vec::from_iter(tried.iter().zip(&doubts).map(blame));
            let Some(worst) = blames.iter().max().filter(|it| it.0 != Doubt::None) else {
                drop(runner);
                break (boot, forms, tried);
            };
            let is_wrong = |(tried, blame): (Tried, _)| (blame == worst).then_some(tried);
            let wrong = Vec::from_iter(tried.into_iter().zip(&blames).filter_map(is_wrong));
            let may_guess = rounds.next() < Some(SECOND_GUESSES);
            disproved.extend(wrong.iter().map(|it| it.rename.clone()));
            summary.unproven.extend(wrong);
            guesses.retain(|it| !disproved.contains(it));
            if may_guess {
                guesses = sides.suggest(&given, &disproved);
            }
        };

        let is_loaded = |file: &String| {
            suite
                .boot
                .steps
                .iter()
                .map(|it| &it.file)
                .chain(suite.boot.classes.values())
                .any(|it| it == file)
        };
        let matters = |it: &Tried| it.observations > 0 || is_loaded(&it.rename.from);
        summary.renames = tried.into_iter().filter(matters).collect();
        let is_used = |from: &String| summary.renames.iter().any(|it| it.rename.from == *from);
        if let Some(idle) = given.iter().find(|it| !is_used(&it.from)) {
            let fault = format!("no observation needs `{}` renamed. Check the name", idle.from);
            return Err(BadInput(fault).into());
        }
        let mut named: BTreeSet<String> =
            summary.renames.iter().map(|it| it.rename.from.clone()).collect();
        summary.unproven.retain(|it| named.insert(it.rename.from.clone()));
        summary.rewritten = forms.len();
        summary.with_texts_renamed = forms.iter().filter(|it| it.has_texts_renamed).count();
        for form in forms.iter().filter(|it| !it.holds()) {
            *summary.still_failing.entry(form.observation.function().into()).or_default() += 1;
        }
        summary.loading_changed = boot != suite.boot;
        let rewritten = forms.into_iter().map(|it| (it.locked.key(), it.observation)).collect();
        suite.boot = boot;
        Ok(Self { summary, suite, rewritten })
    }

    /// How the project is to be loaded.
    pub(crate) fn boot(&self) -> &Boot {
        &self.suite.boot
    }

    /// The old function and id of each observation that it rewrites.
    pub fn touched(&self) -> impl Iterator<Item = &ObservationKey> {
        self.rewritten.keys()
    }

    /// Rewrites the fixtures and their tests, all files or none. Every observation keeps its id.
    pub fn apply(&mut self) -> Result<Written> {
        for observation in std::mem::take(&mut self.suite.fixtures).into_values().flatten() {
            let observation = self.rewritten.remove(&observation.key()).unwrap_or(observation);
            self.suite.fixtures.entry(observation.function().into()).or_default().push(observation);
        }
        self.suite.save()
    }
}
