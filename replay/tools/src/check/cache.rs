//! What the last checks found out: which functions each batch enters, and that it held. Bringing
//! that up to date with today's files tells which batches are in question.

use super::files::{self, Stamp};
use anyhow::Result;
use asis_source::outline::Outline;
use asis_suite::FIXTURES;
use asis_suite::fixtures::store;
use asis_tracer::parallel;
use asis_worker::{Coverage, Project};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

/// `c/probe/reach.c` marks a function's first line with this.
const ENTERED: u32 = 2;

/// A function in a file. Without a name, it is the file's frame: all that is not a body.
/// Among edits, it may also be a property or constant, named as by [`Outline::members_edited_since`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub name: String,
}

impl Place {
    pub fn new(file: &str, name: &str) -> Self {
        Self { file: file.into(), name: name.into() }
    }
}

/// Indexes in [`Cache::places`].
pub type Reach = BTreeSet<u32>;

/// One batch.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Record {
    pub function: String,
    /// The id of a whole request.
    pub request: Option<String>,
    pub observations: usize,
    pub is_sealed: bool,
    /// The ids of those that are outer.
    pub outers: Vec<String>,
    pub reach: Reach,
    /// It held, and nothing that it reaches has changed since.
    pub is_settled: bool,
    /// The state that it leaves behind, which every other call has been seen to bear.
    pub leaves: Option<u32>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Cache {
    key: u64,
    stamps: BTreeMap<String, Stamp>,
    /// Of the files that some replay loaded.
    pub outlines: BTreeMap<String, Outline>,
    /// What else some replay really read, with a digest of each.
    reads: BTreeMap<String, u64>,
    pub places: Vec<Place>,
    /// What loading the project runs.
    pub boot: Reach,
    /// By fixture file.
    pub records: BTreeMap<String, Vec<Record>>,
    /// What has been edited since everything last held.
    pub edited: BTreeSet<Place>,
    /// The properties that classes have gained since then.
    pub gained: BTreeSet<String>,
    #[serde(skip)]
    numbers: HashMap<Place, u32>,
}

impl Cache {
    /// Each PHP has its own, so that a look at another one costs the usual one nothing.
    fn path(project: &Project) -> PathBuf {
        let owner = format!("{} {:?}", project.php_identity, project.out);
        let digest = xxhash_rust::xxh3::xxh3_64(owner.as_bytes()) as u32;
        project.state.join(format!("cache/reach-{digest:08x}.json"))
    }

    /// Empty if there is none that fits.
    pub fn read(project: &Project, key: u64) -> Self {
        let bytes = fs::read(Self::path(project)).unwrap_or_default();
        let read = serde_json::from_slice::<Self>(&bytes).ok().filter(|it| it.key == key);
        let mut cache = read.unwrap_or(Self { key, ..Self::default() });
        cache.numbers = cache.places.iter().cloned().zip(0..).collect();
        cache
    }

    /// Nothing is kept of a run during which a file changed. A failure to write costs only time.
    pub fn write(&self, project: &Project) {
        let is_as_read = |file: &String| {
            files::status(&project.root.join(file)) == self.stamps.get(file).map(|it| it.status)
        };
        if self.outlines.keys().all(is_as_read) {
            let json = serde_json::to_string(self).expect("it is JSON");
            let _ = store::write(&Self::path(project), &json, 0o600);
        }
    }

    pub fn numbers_of<'a>(&self, places: impl IntoIterator<Item = &'a Place>) -> Reach {
        places.into_iter().filter_map(|place| self.numbers.get(place).copied()).collect()
    }

    /// Takes new stamps, and returns the files that have changed, come or gone.
    fn restamp(&mut self, root: &Path, files: BTreeSet<String>) -> Vec<(String, bool)> {
        let earlier = std::mem::take(&mut self.stamps);
        let mut changed = Vec::new();
        for file in files.iter().chain(earlier.keys().filter(|it| !files.contains(*it))) {
            let (old, new) = (earlier.get(file), Stamp::of(&root.join(file), earlier.get(file)));
            if old.map(|it| it.digest) != new.map(|it| it.digest) {
                changed.push((file.clone(), old.is_none()));
            }
            self.stamps.extend(new.map(|new| (file.clone(), new)));
        }
        changed
    }

    /// Unsettles the records that changes can reach. If that may be any, it says why.
    pub fn refresh(&mut self, project: &Project, files: BTreeSet<String>) -> Option<String> {
        let mut doubts = Vec::new();
        if self.stamps.is_empty() {
            self.restamp(&project.root, files);
            return Some("no earlier check of this suite is cached".into());
        }
        let minds_comments = self.outlines.values().any(|it| it.reads_comments);
        let mut edited = BTreeSet::new();
        for (file, is_new) in self.restamp(&project.root, files) {
            if self.records.remove(&file).is_some() || files::is_fixture(project, &file) {
                continue;
            }
            let Some(old) = self.outlines.remove(&file) else {
                let is_part_of_fixture =
                    project.root.join(&file).starts_with(project.out.join(FIXTURES));
                doubts.extend(match is_new {
                    true => files::is_php(&file).then(|| format!("{file} is new")),
                    false => is_part_of_fixture.then(|| format!("{file} has changed")),
                });
                continue;
            };
            let Ok(new) = fs::read(project.root.join(&file)).map(Outline::of) else {
                doubts.push(format!("{file} is gone"));
                continue;
            };
            if !new.has_frame_of(&old, minds_comments) {
                doubts.push(format!("{file} has changed outside the bodies of its functions"));
                self.edited.insert(Place::new(&file, ""));
                self.edited.extend(new.members_edited_since(&old).map(|it| Place::new(&file, it)));
                self.gained.extend(new.members_gained_since(&old));
            } else if doubts.is_empty() && !compiles(project, &file) {
                doubts.push(format!("{file} does not compile cleanly"));
            }
            edited.extend(new.edited_since(&old).map(|unit| Place::new(&file, &unit.name)));
            self.outlines.insert(file, new);
        }
        let reads =
            self.reads.iter().filter(|(read, known)| files::digest_of_read(read) != **known);
        let reads = Vec::from_iter(reads.map(|(read, _)| files::name(&project.root, read)));
        let is_file = |file: &&String| self.stamps.contains_key(*file);
        self.edited.extend(reads.iter().filter(is_file).map(|file| Place::new(file, "")));
        let numbers = self.numbers_of(&edited);
        self.edited.extend(edited);
        let doubt = (doubts.into_iter().next())
            .or(reads.first().map(|file| format!("{file} has changed, and the code reads it")))
            .or(self.runs_at_boot(&numbers));
        for record in self.records.values_mut().flatten() {
            record.is_settled &= doubt.is_none() && record.reach.is_disjoint(&numbers);
        }
        if doubt.is_some() {
            self.boot.clear();
            self.reads.clear();
        }
        doubt
    }

    /// Says so if one of these functions does.
    pub fn runs_at_boot(&self, places: &Reach) -> Option<String> {
        let mut names = self.boot.intersection(places).map(|it| &self.places[*it as usize].name);
        names.find(|it| !it.is_empty()).map(|name| format!("{name} runs as the code loads"))
    }

    /// Whether some replay has read it as data, such as a template.
    pub fn is_read(&self, root: &Path, file: &str) -> bool {
        self.reads.contains_key(&*root.join(file).to_string_lossy())
    }

    /// Watches what was read, but for the code, whose outlines say more.
    pub fn learn_reads(&mut self, root: &Path, reads: &[String]) {
        for read in reads.iter().filter(|it| !self.outlines.contains_key(&files::name(root, it))) {
            self.reads.entry(read.clone()).or_insert_with(|| files::digest_of_read(read));
        }
    }

    /// Outlines the files that are loaded for the first time.
    pub fn learn<'a>(&mut self, root: &Path, paths: impl Iterator<Item = &'a str>) -> Result<()> {
        let paths = BTreeSet::from_iter(paths).into_iter().map(|path| files::name(root, path));
        let new = paths.filter(|file| !self.outlines.contains_key(file)).collect();
        let outline = |file: String| {
            let path = root.join(&file);
            let found = Stamp::of(&path, None).zip(fs::read(&path).ok().map(Outline::of));
            Ok(found.map(|found| (file, found)))
        };
        for (file, (stamp, outline)) in parallel::map(new, outline)?.into_iter().flatten() {
            self.stamps.entry(file.clone()).or_insert(stamp);
            self.outlines.insert(file, outline);
        }
        Ok(())
    }

    /// The places of some coverage and of the files that were loaded and read with it.
    pub fn reach(
        &mut self,
        root: &Path,
        coverage: &Coverage,
        loaded: &[String],
        read: &[String],
    ) -> Reach {
        let read = read
            .iter()
            .map(|path| files::name(root, path))
            .filter(|it| self.stamps.contains_key(it));
        let mut places = Vec::from_iter(read.map(|it| Place::new(&it, "")));
        let loaded = loaded.iter().map(|path| files::name(root, path));
        places.extend(
            loaded.filter(|it| self.outlines.contains_key(it)).map(|it| Place::new(&it, "")),
        );
        for (path, points) in coverage.files() {
            let file = files::name(root, path);
            let Some(outline) = self.outlines.get(&file) else { continue };
            for line in points.filter(|it| it.branch == ENTERED).map(|it| it.line) {
                let units = outline.units.iter().filter(|unit| unit.holds(line));
                places.extend(units.map(|unit| Place::new(&file, &unit.name)));
            }
        }
        let number = |place: Place| {
            *self.numbers.entry(place).or_insert_with_key(|place| {
                self.places.push(place.clone());
                self.places.len() as u32 - 1
            })
        };
        places.into_iter().map(number).collect()
    }
}

/// A mistake in a function that nothing enters still stops its whole file from loading.
fn compiles(project: &Project, file: &str) -> bool {
    let mut command = project.php.command();
    command.args(["-d", "error_reporting=E_ALL & ~E_DEPRECATED", "-l"]);
    let output = command.arg(project.root.join(file)).stdin(Stdio::null()).output();
    output.is_ok_and(|output| output.status.success() && output.stderr.is_empty())
}
