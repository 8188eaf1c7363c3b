//! Whether a rewritten observation fails because a guess is wrong, or for another reason.

use super::declared::Declaration;
use super::mapping::{Mapping, Rename, What, split};
use super::proof::Form;
use super::suggest::Sides;
use crate::check::files;
use asis_worker::FailureKind;
use std::path::Path;

/// The gravest comes last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// Each failure has another reason.
    None,
    /// Some failure has no reason that can be shown.
    Unexplained,
    /// Some failure lies in the very thing that was renamed, or nothing holds.
    Refuted,
}

pub struct Edits<'a> {
    root: &'a Path,
    /// Today's declarations that differ from the old ones in more than names.
    beyond_names: Vec<&'a Declaration>,
}

impl<'a> Edits<'a> {
    pub fn new(root: &'a Path, sides: &'a Sides, mapping: &Mapping) -> Self {
        let names = Vec::from_iter(mapping.renames.iter().flat_map(|it| [&*it.from, &*it.to]));
        let names = names.join(" ");
        let today = |old: &Declaration| match old.what {
            What::File => mapping.file(&old.name),
            _ => mapping.function(&old.name),
        };
        let has_code = |it: &&Declaration| matches!(it.what, What::File | What::Function);
        let old = Vec::from_iter(sides.old.all.iter().filter(has_code).map(|it| (today(it), it)));
        let is_edited = |new: &&Declaration| {
            !old.iter().any(|(name, it)| *name == new.name && it.is_same_but_for(new, &names))
        };
        Self {
            root,
            beyond_names: sides.new.all.iter().filter(has_code).filter(is_edited).collect(),
        }
    }

    /// `forms` are those that the guess rewrites.
    pub fn doubt<'f>(&self, guess: &Rename, forms: impl Iterator<Item = &'f Form<'f>>) -> Doubt {
        let forms = Vec::from_iter(forms);
        let doubt = forms.iter().map(|form| self.of_form(guess, form)).max().unwrap_or(Doubt::None);
        let none_holds = !forms.is_empty() && !forms.iter().any(|it| it.holds());
        if none_holds { Doubt::Refuted } else { doubt }
    }

    fn of_form(&self, guess: &Rename, form: &Form) -> Doubt {
        let Some(failure) = &form.failure else { return Doubt::None };
        let properties = || failure.differences.iter().map(|it| it.property.as_deref());
        let member = split(&guess.to).1;
        let is_explained = match guess.what {
            What::Property if properties().flatten().any(|it| split(it).1 == member) => {
                return Doubt::Refuted;
            }
            // What differs is state that the guess does not touch.
            _ if properties().next().is_some() && properties().all(|it| it.is_some()) => true,
            What::Property => {
                !failure.stumbles
                    && self.enters(form, |it| !it.mentions(member.trim_start_matches('$')))
            }
            What::Function | What::Parameters => {
                let function = guess.to.split('(').next().unwrap_or_default();
                failure.kind != FailureKind::Misfit && self.enters(form, |it| it.name != function)
            }
            // It only says where members are, and some of those have changed.
            _ => !self.beyond_names.is_empty(),
        };
        if is_explained { Doubt::None } else { Doubt::Unexplained }
    }

    /// Whether the call entered such a function that was edited.
    fn enters(&self, form: &Form, is_apart: impl Fn(&Declaration) -> bool) -> bool {
        form.coverage.files().any(|(path, mut points)| {
            let file = files::name(self.root, path);
            let its =
                self.beyond_names.iter().filter(|it| it.what == What::Function && it.file == file);
            let its = Vec::from_iter(its.filter(|it| is_apart(it)));
            points.any(|point| its.iter().any(|it| it.lines.contains(&point.line)))
        })
    }
}
