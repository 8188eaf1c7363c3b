//! Keeps a suite loading the code after files have come and gone.

use asis_source::inventory::File;
use asis_suite::{Boot, Step};
use std::path::Path;

/// Without the files that are gone. Where it stands in for a driver's autoloader, it finds today's classes.
pub fn mended(boot: &Boot, root: &Path, sources: &[String]) -> Boot {
    let mut today = boot.clone();
    today.steps.retain(|step| root.join(&step.file).is_file());
    today.classes.retain(|_, file| root.join(file).is_file());
    let top = |file: &str| file.split_once('/').map(|it| it.0.to_owned());
    let tops = Vec::from_iter(boot.classes.values().map(|it| top(it)));
    for source in sources.iter().filter(|it| tops.contains(&top(it)) && !boot.told_by.contains(*it))
    {
        let classes = File::read(&root.join(source)).map(|it| it.classes).unwrap_or_default();
        today.classes.extend(classes.into_iter().map(|class| (class, source.clone())));
    }
    today
}

/// With the files that a driver now loads, in its order.
pub fn following<'a>(boot: &Boot, loads: impl Iterator<Item = &'a str>) -> Boot {
    let (mut today, mut place) = (boot.clone(), 0);
    for file in loads {
        place = 1 + today.steps.iter().position(|it| it.file == file).unwrap_or_else(|| {
            let step = Step { file: file.into(), declarations_only: false, sees_world: false };
            today.steps.insert(place, step);
            place
        });
    }
    today
}
