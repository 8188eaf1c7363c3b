//! Settles the conflicts that git finds between two branches' suites. Observations are merged by id,
//! and all that is made from them is made again.

use super::batch::Batch;
use super::ownership::{self, NOTICE};
use super::{BOOT, FIXTURES, KNOWN_BUGS, Stored};
use crate::fixtures::sealed::{self, Vault};
use crate::fixtures::store;
use anyhow::Result;
use asis_observation::{Observation, Standing};
use asis_source::BadInput;
use asis_source::git::Repository;
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct Resolved {
    pub files: usize,
    /// Those that a person wrote or edited, whose conflicts are theirs to settle.
    pub left: Vec<PathBuf>,
}

/// The side that changed, or None if both did in different ways.
fn changed<T: PartialEq>([base, ours, theirs]: [T; 3]) -> Option<T> {
    match () {
        () if ours == theirs || theirs == base => Some(ours),
        () => (ours == base).then_some(theirs),
    }
}

/// The position of the side that changed. Two branches may find one call in different outer observations, and
/// either of those will do.
fn newer(sides: [Option<&Observation>; 3]) -> Option<usize> {
    let bare = |it: &Observation| Observation { standing: Standing::Alone, ..it.clone() };
    let bare = sides.map(|it| it.map(bare));
    let kept = changed(sides).map(|it| it == sides[1]);
    let is_ours = kept.or_else(|| Some(*changed(bare.each_ref())? == bare[1]))?;
    Some(if is_ours { 1 } else { 2 })
}

fn both_changed(id: &str, path: &Path) -> anyhow::Error {
    BadInput(format!(
        "both branches changed the observation {id}, so nothing was written. Take one side with \
         `git checkout --ours {}` and `git add` it. Then run `asis resolve` and `asis review`",
        path.display()
    ))
    .into()
}

fn observations(path: &Path, sides: &[Option<Vec<u8>>; 3]) -> Result<Option<Vec<u8>>> {
    let parse =
        |side: &Option<Vec<u8>>| side.as_ref().map_or(Ok(Vec::new()), |it| store::parse(it, path));
    let sides = [parse(&sides[0])?, parse(&sides[1])?, parse(&sides[2])?];
    let mut merged: Vec<Observation> = Vec::new();
    for id in BTreeSet::from_iter(sides.iter().flatten().map(|it| &it.id)) {
        let versions = sides.each_ref().map(|side| side.iter().find(|it| it.id == *id));
        merged.extend(versions[newer(versions).ok_or_else(|| both_changed(id, path))?].cloned());
    }
    Ok((!merged.is_empty()).then(|| store::contents(&mut merged).into()))
}

/// Two branches that seal the same observation write different bytes.
fn sealed_file(
    path: &Path,
    sides: &[Option<Vec<u8>>; 3],
    vault: &Vault,
) -> Result<Option<Vec<u8>>> {
    let id = path.file_stem().unwrap_or_default().to_string_lossy();
    let open =
        |side: &Option<Vec<u8>>| side.as_ref().map(|it| vault.read_file(path, it)).transpose();
    let contents = [open(&sides[0])?, open(&sides[1])?, open(&sides[2])?];
    let kept = newer(contents.each_ref().map(Option::as_ref));
    Ok(sides[kept.ok_or_else(|| both_changed(&id, path))?].clone())
}

/// Lists and maps keep what either side added, and lose what either removed.
fn settings([base, ours, theirs]: [&Value; 3]) -> Value {
    match (ours, theirs) {
        (Value::Array(ours), Value::Array(theirs)) => {
            let is_old = |item: &Value| base.as_array().is_some_and(|it| it.contains(item));
            let kept = ours.iter().filter(|it| theirs.contains(it) || !is_old(it));
            kept.chain(theirs.iter().filter(|it| !ours.contains(it) && !is_old(it)))
                .cloned()
                .collect()
        }
        (Value::Object(own), Value::Object(others)) => {
            let keys = own.keys().chain(others.keys().filter(|it| !own.contains_key(*it)));
            let merged =
                keys.map(|key| (key.clone(), settings([base, ours, theirs].map(|it| &it[key]))));
            merged.filter(|(_, value)| !value.is_null()).collect()
        }
        _ => changed([base, ours, theirs]).unwrap_or(ours).clone(),
    }
}

fn settings_file(sides: &[Option<Vec<u8>>; 3]) -> Result<Option<Vec<u8>>> {
    let parse = |side: &Option<Vec<u8>>| {
        side.as_ref().map_or(Ok(Value::Null), |it| asis_observation::parse(it))
    };
    let mut merged = settings([&parse(&sides[0])?, &parse(&sides[1])?, &parse(&sides[2])?]);
    merged["$comment"] = NOTICE.into();
    Ok(Some(ownership::stamp(&asis_observation::render(&merged)).into()))
}

/// Both paths are absolute, with links resolved.
pub fn run(folder: &Path, root: &Path, vault: &Arc<Vault>) -> Result<Resolved> {
    let conflicts = Repository::open(root)?.conflicts(folder)?;
    let (mut batch, mut files, mut left) = (Batch::new(folder)?, 0, Vec::new());
    for (file, sides) in &conflicts {
        let path = root.join(file);
        let within = path.strip_prefix(folder).unwrap_or(&path);
        let is_generated = sides[1..].iter().flatten().all(|it| ownership::is_generated(it));
        let contents = match within.strip_prefix(FIXTURES) {
            Ok(_) if within.ends_with(store::FILE_NAME) => observations(&path, sides)?,
            Ok(inner) if inner.parent() == Some(sealed::FOLDER.as_ref()) => {
                sealed_file(&path, sides, vault)?
            }
            Err(_)
                if is_generated && [BOOT, KNOWN_BUGS].iter().any(|it| within == Path::new(it)) =>
            {
                settings_file(sides)?
            }
            Err(_) if is_generated => sides[1].clone().or(sides[2].clone()),
            _ => {
                left.push(path);
                continue;
            }
        };
        match contents {
            Some(bytes) => store::write_bytes(&batch.draft(within), &bytes, 0o666)?,
            None if path.exists() => batch.remove(within),
            None => {}
        }
        files += 1;
    }
    batch.commit()?;
    Stored::open(folder, root, vault)?.save()?;
    Ok(Resolved { files, left })
}
