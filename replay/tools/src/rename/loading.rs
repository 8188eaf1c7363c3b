//! Keeps `boot.json` loading the code after its files and declarations have moved.

use super::declared::Declaration;
use super::mapping::{Mapping, What, split};
use super::suggest::Sides;
use asis_suite::{Boot, Step};
use std::path::Path;

pub fn follow(boot: &Boot, root: &Path, mapping: &Mapping, sides: &Sides) -> Boot {
    let mut today = boot.clone();
    today.steps.iter_mut().for_each(|step| step.file = mapping.file(&step.file));
    let classes =
        boot.classes.iter().map(|(class, file)| (mapping.class(class), mapping.file(file)));
    today.classes = classes.collect();

    // A declaration may have left a file that the boot loads for one that nothing does.
    let is_listed = |old: &&Declaration| {
        boot.classes.contains_key(&old.name) || boot.steps.iter().any(|step| step.file == old.file)
    };
    for old in sides.old.all.iter().filter(is_listed) {
        let (what, name) = match old.what {
            What::Class => (What::Class, mapping.class(&old.name)),
            What::Function => match split(&mapping.function(&old.name)) {
                (Some(class), _) => (What::Class, class.to_owned()),
                (None, function) => (What::Function, function.to_owned()),
            },
            _ => continue,
        };
        let new = sides.new.all.iter().find(|new| new.what == what && new.name == name);
        match new.filter(|new| today.steps.iter().all(|step| step.file != new.file)) {
            Some(new) if what == What::Class => _ = today.classes.insert(name, new.file.clone()),
            Some(new) => today.steps.push(Step {
                file: new.file.clone(),
                declarations_only: true,
                sees_world: false,
            }),
            None => {}
        }
    }
    // A file that is gone may have moved before the diff begins, and then it is still needed.
    let is_deleted = |file: &String| {
        !root.join(file).is_file() && sides.old.all.iter().any(|old| old.file == *file)
    };
    today.steps.retain(|step| !is_deleted(&step.file));
    today.classes.retain(|_, file| !is_deleted(file));
    today
}
