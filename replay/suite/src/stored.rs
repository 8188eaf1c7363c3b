//! A suite on disk. Whatever changes its fixtures does so here, and the tests follow.

use super::authored::{self, Kept};
use super::batch::Batch;
use super::ownership::{self, Written};
use super::{FIXTURES, Style, Suite, read_boot, read_style};
use crate::Boot;
use crate::fixtures::sealed::Vault;
use crate::fixtures::{shared, store};
use anyhow::Result;
use asis_observation::Fixtures;
use asis_observation::{Observation, SHARED};
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub struct Stored {
    /// By function. Saving deletes the file of one that is taken out or left without observations.
    pub fixtures: Fixtures,
    pub boot: Boot,
    pub style: Style,
    /// Saving never touches these.
    pub authored: Vec<Kept>,
    folder: PathBuf,
    root: PathBuf,
    vault: Arc<Vault>,
    /// A digest of each function's observations as they are on disk.
    saved: HashMap<String, u64>,
}

fn digests(fixtures: &Fixtures) -> HashMap<String, u64> {
    let add =
        |seed, observation: &Observation| xxh3_64_with_seed(observation.to_json().as_bytes(), seed);
    fixtures
        .iter()
        .map(|(name, observations)| (name.clone(), observations.iter().fold(0, add)))
        .collect()
}

impl Stored {
    /// Both paths are absolute, with links resolved. A folder that does not exist is an empty suite.
    pub fn open(folder: &Path, root: &Path, vault: &Arc<Vault>) -> Result<Self> {
        let fixtures = store::read_all(&folder.join(FIXTURES), vault)?;
        let (saved, boot, style) = (digests(&fixtures), read_boot(folder)?, read_style(folder)?);
        let authored = Kept::all(folder)?;
        Ok(Self {
            fixtures,
            boot,
            style,
            authored,
            folder: folder.into(),
            root: root.into(),
            vault: vault.clone(),
            saved,
        })
    }

    /// Writes the fixtures that changed and all that is made from them, together or not at all.
    /// The other fixtures keep their bytes. Nothing is verified.
    pub fn save(&mut self) -> Result<Written> {
        authored::refuse_stranding(&self.authored, self.style.framework, &self.folder)?;
        self.fixtures.retain(|_, observations| !observations.is_empty());
        let suite = Suite::new(&self.fixtures, &self.boot, &self.style, &self.folder, &self.root)?;
        ownership::refuse_foreign(&self.folder, suite.files.keys().map(String::as_str))?;
        let now = digests(&self.fixtures);
        let mut batch = Batch::new(&self.folder)?;
        let is_due = |function: &String| self.saved.get(function) != now.get(function);
        store::write_all(&batch.draft(FIXTURES), &self.fixtures, is_due, &self.vault, 0o666)?;
        for gone in self.saved.keys().filter(|function| !now.contains_key(*function)) {
            batch.remove(store::path(Path::new(FIXTURES), gone));
        }
        if self.saved.keys().any(is_due) {
            self.sweep(&mut batch, is_due)?;
        }
        let sealed = self.fixtures.values().flatten().filter(|it| it.is_sealed());
        for leftover in self.vault.leftovers(sealed.map(|it| it.id.as_str())) {
            batch.remove(Path::new(FIXTURES).join(leftover));
        }
        let spared = ownership::stage(&suite, &self.folder, &mut batch)?;
        let changed = batch.commit()?;
        self.saved = now;
        Ok(Written { changed, spared })
    }

    /// Removes the shared parts to which no fixture will point any more.
    fn sweep(&self, batch: &mut Batch, is_due: impl Fn(&String) -> bool) -> Result<()> {
        let top = self.folder.join(FIXTURES);
        let Ok(parts) = fs::read_dir(top.join(SHARED)) else { return Ok(()) };
        let mut wanted = HashSet::new();
        for function in self.fixtures.keys() {
            let top = if is_due(function) { &batch.draft(FIXTURES) } else { &top };
            let text = fs::read_to_string(store::path(top, function))?;
            wanted.extend(shared::parts_of(&text, Path::new(FIXTURES)));
        }
        for part in parts.flatten().map(|it| Path::new(FIXTURES).join(SHARED).join(it.file_name()))
        {
            if part.extension() == Some("json".as_ref()) && !wanted.contains(&part) {
                batch.remove(part);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_shared_part_goes_with_the_last_fixture_that_points_to_it() {
        let folder = tempfile::tempdir().unwrap();
        let keys = Box::new(asis_tracer::keys::PrivateKey::generate());
        let vault = Arc::new(Vault::new(&folder.path().join(FIXTURES), keys));
        let open = || Stored::open(folder.path(), folder.path(), &vault).unwrap();
        let parts =
            || fs::read_dir(folder.path().join(FIXTURES).join(SHARED)).map_or(0, |it| it.count());
        let mut suite = open();
        for name in ["a", "b", "c"] {
            let tape = json!([{"effect": "mail", "input": {"to": "x".repeat(2000)}}]);
            let observation = json!({"format": 2, "id": name, "origin": "recorded", "function": name,
                "input": {}, "tape": tape, "output": null, "exception": null});
            suite
                .fixtures
                .insert(name.into(), vec![Observation::from_stored(observation).unwrap()]);
        }
        suite.save().unwrap();
        for (name, left) in [("a", 1), ("b", 1), ("c", 0)] {
            let mut suite = open();
            suite.fixtures.remove(name).unwrap();
            suite.save().unwrap();
            assert_eq!(parts(), left);
        }
    }
}
