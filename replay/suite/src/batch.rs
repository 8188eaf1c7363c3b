//! Changes many files of a folder together: all of them, or none.
//!
//! New contents wait in a folder beside their places, so that only renames are left to do.

use anyhow::{Context, Result};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

pub struct Batch<'a> {
    folder: &'a Path,
    stage: TempDir,
    removals: Vec<PathBuf>,
}

impl<'a> Batch<'a> {
    pub fn new(folder: &'a Path) -> Result<Self> {
        let stage = fs::create_dir_all(folder)
            .and_then(|()| TempDir::with_prefix_in(".asis-writing-", folder))
            .with_context(|| format!("cannot write in {}", folder.display()))?;
        Ok(Self { folder, stage, removals: Vec::new() })
    }

    /// Where to write what is to lie at `path` within the folder.
    pub fn draft(&self, path: impl AsRef<Path>) -> PathBuf {
        self.stage.path().join("new").join(path)
    }

    pub fn remove(&mut self, path: impl Into<PathBuf>) {
        self.removals.push(path.into());
    }

    /// Returns how many files changed. After an error, the folder is as it was.
    pub fn commit(self) -> Result<usize> {
        let top = self.draft("");
        let drafts = walkdir::WalkDir::new(&top).sort_by_file_name().into_iter().flatten();
        // Removals come first, since a file system may take a new name for an old one in another case.
        let mut steps: Vec<(PathBuf, Option<PathBuf>)> =
            self.removals.iter().map(|path| (self.folder.join(path), None)).collect();
        for draft in drafts.filter(|it| it.file_type().is_file()) {
            let place = self.folder.join(draft.path().strip_prefix(&top)?);
            if fs::read(&place).ok() != Some(fs::read(draft.path())?) {
                steps.push((place, Some(draft.into_path())));
            }
        }
        let backup = |index: usize| self.stage.path().join(index.to_string());
        for (index, (place, draft)) in steps.iter().enumerate() {
            if let Err(error) = exchange(place, draft.as_deref(), &backup(index)) {
                for (index, (place, _)) in steps[..index].iter().enumerate().rev() {
                    let _ = fs::rename(backup(index), place).or_else(|_| fs::remove_file(place));
                }
                let place = place.display();
                return Err(error).context(format!("cannot write {place}, so nothing was changed"));
            }
        }
        for removed in &self.removals {
            let folders = removed.ancestors().skip(1).filter(|it| *it != Path::new(""));
            folders.for_each(|emptied| _ = fs::remove_dir(self.folder.join(emptied)));
        }
        Ok(steps.len())
    }
}

fn exchange(place: &Path, draft: Option<&Path>, backup: &Path) -> io::Result<()> {
    let Some(draft) = draft else { return fs::rename(place, backup) };
    fs::create_dir_all(place.parent().expect("files lie in folders"))?;
    match fs::copy(place, backup) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        _ => fs::rename(draft, place),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::store::write;

    #[test]
    fn a_step_that_fails_undoes_those_before_it() {
        let folder = tempfile::tempdir().unwrap();
        let at = |path: &str| folder.path().join(path);
        ["a", "gone", "z"].iter().for_each(|name| fs::write(at(name), "old").unwrap());
        let mut batch = Batch::new(folder.path()).unwrap();
        batch.remove("gone");
        for path in ["a", "b", "z/within-a-file"] {
            write(&batch.draft(path), "new", 0o666).unwrap();
        }
        assert!(batch.commit().unwrap_err().to_string().contains("nothing was changed"));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
        assert_eq!([at("a"), at("gone")].map(|it| fs::read_to_string(it).unwrap()), ["old"; 2]);
    }
}
