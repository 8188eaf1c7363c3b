//! The code that a replay ran, and the files that it loaded.

use crate::Overlays;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// What a replay reports as its coverage.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Watch {
    Nothing,
    /// The lines and branches of the call itself. It is several times slower.
    Points,
    /// The functions that are entered, and the lines that run in these files.
    Reach(Vec<String>),
}

/// The points that ran in each file. It stays as `Engine\coverage()` spells it, which is compact.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Coverage(String);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point {
    pub line: u32,
    /// The branch that was taken there, or 0 for the line itself.
    pub branch: u32,
}

impl Coverage {
    /// By absolute path.
    pub fn files(&self) -> impl Iterator<Item = (&str, impl Iterator<Item = Point>)> {
        let point = |text: &str| {
            let (line, branch) = text.split_once(':').unwrap_or((text, "0"));
            Some(Point { line: line.parse().ok()?, branch: branch.parse().ok()? })
        };
        let mut parts = self.0.split('\0');
        let files = std::iter::from_fn(move || parts.next().zip(parts.next()));
        files.map(move |(path, points)| (path, points.split_ascii_whitespace().filter_map(point)))
    }

    /// The same for the same points, in any order.
    pub fn digest(&self) -> u64 {
        let points = self.files().flat_map(|(path, points)| {
            let file = xxh3_64(Overlays::within(path).unwrap_or(path).as_bytes());
            points.map(move |it| {
                xxh3_64_with_seed([it.line, it.branch].map(u32::to_le_bytes).as_flattened(), file)
            })
        });
        points.fold(0, u64::wrapping_add)
    }

    /// With each point once.
    pub fn distinct(&self) -> Self {
        let mut files: BTreeMap<&str, BTreeSet<Point>> = BTreeMap::new();
        self.files().for_each(|(path, points)| files.entry(path).or_default().extend(points));
        Self(files.into_iter().map(|(path, points)| Self::spell(path, points)).collect())
    }

    fn spell(path: &str, points: impl IntoIterator<Item = Point>) -> String {
        let points = points.into_iter().map(|it| format!("{}:{} ", it.line, it.branch));
        format!("{path}\0{}\0", String::from_iter(points))
    }

    pub fn without(&self, other: &Self) -> Self {
        let known = other.files().flat_map(|(path, points)| points.map(move |it| (path, it)));
        let known = HashSet::<_>::from_iter(known);
        let rest = self.files().map(|(path, points)| {
            Self::spell(path, points.filter(|it| !known.contains(&(path, *it))))
        });
        Self(rest.collect())
    }
}

impl<'a> FromIterator<&'a Self> for Coverage {
    fn from_iter<I: IntoIterator<Item = &'a Self>>(parts: I) -> Self {
        Self(parts.into_iter().map(|it| it.0.as_str()).collect())
    }
}

/// What a process has run, loaded and read.
#[derive(Default, Deserialize)]
pub struct Trace {
    pub coverage: Coverage,
    /// By absolute path.
    pub files: Vec<String>,
    /// What loading really read, as the extension's `reads.c` spells it.
    pub reads: Vec<String>,
}

impl Trace {
    pub fn absorb(&mut self, other: Self) {
        self.coverage.0 += &other.coverage.0;
        self.files.extend(other.files);
        self.reads.extend(other.reads);
    }
}
