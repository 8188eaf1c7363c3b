//! The lines and branches that a replayed call ran, and the functions that they lie in.

use crate::corpus::Corpus;
use asis_observation::Text;
use asis_source::composer;
use asis_worker::{Coverage, Overlays, Point};
use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A line, or a branch taken on it.
pub struct PlacedPoint {
    pub key: u64,
    /// Whether it lies in the function that was called.
    pub is_own: bool,
    /// Whether it lies in no public function, so that only a caller's test can reach it.
    is_hidden: bool,
}

impl PlacedPoint {
    /// Whether reaching it is up to the tests of the function that was called.
    pub fn is_telling(&self) -> bool {
        self.is_own || self.is_hidden
    }
}

pub struct PointMap<'a> {
    root: &'a Path,
    vendor: PathBuf,
    /// The lines of the public functions in each traced file, by absolute path.
    files: HashMap<String, Vec<(RangeInclusive<u32>, &'a str)>>,
    /// A trait's method has a name in each class that uses it. Its lines go by the first.
    first_names: HashMap<&'a str, &'a str>,
}

impl<'a> PointMap<'a> {
    pub fn new(root: &'a Path, corpus: &'a Corpus) -> Self {
        let mut files: HashMap<String, Vec<_>> = HashMap::new();
        let mut first_names = HashMap::new();
        for (name, recorded) in &corpus.functions {
            let function = &recorded.function;
            let path = root.join(Text::display(&function.file)).to_string_lossy().into_owned();
            let lines = (function.first_line..=function.last_line, name.as_str());
            let public = files.entry(path).or_default();
            let twin = public.iter().find(|it: &&(_, &str)| it.0 == lines.0).map(|it| it.1);
            first_names.insert(name.as_str(), twin.unwrap_or(name));
            public.extend((recorded.is_public() && twin.is_none()).then_some(lines));
        }
        Self { root, vendor: root.join(composer::Folders::of(root).vendor), files, first_names }
    }

    /// Visits each point with the public function that holds it. Templates and other files of the
    /// project that declare no function count only `with_templates`.
    fn each(
        &self,
        coverage: &Coverage,
        with_templates: bool,
        mut visit: impl FnMut(u64, Option<&'a str>),
    ) {
        for (path, points) in coverage.files() {
            let compiled = Overlays::original_of(path);
            let is_template = || {
                compiled.is_some()
                    || (Path::new(path).starts_with(self.root) && !self.is_installed(path))
            };
            let public = match self.files.get(path) {
                Some(public) => public.as_slice(),
                None if with_templates && is_template() => &[],
                None => continue,
            };
            let seed = xxh3_64_with_seed(compiled.unwrap_or(path).as_bytes(), 0);
            let mut last: Option<&(RangeInclusive<u32>, &str)> = None;
            for Point { line, branch } in points {
                let holds = |it: &&(RangeInclusive<u32>, &str)| it.0.contains(&line);
                last = last.filter(holds).or_else(|| public.iter().find(holds));
                let point = [line, branch].map(u32::to_le_bytes);
                visit(xxh3_64_with_seed(point.as_flattened(), seed), last.map(|it| it.1));
            }
        }
    }

    /// The name under which the function's lines go.
    pub fn first_name<'n>(&'n self, function: &'n str) -> &'n str {
        self.first_names.get(function).copied().unwrap_or(function)
    }

    pub fn points(&self, coverage: &Coverage, function: &str) -> Vec<PlacedPoint> {
        let (mut points, own) = (Vec::new(), self.first_names.get(function).copied());
        self.each(coverage, false, |key, holder| {
            points.push(PlacedPoint {
                key,
                is_own: own.is_some() && holder == own,
                is_hidden: holder.is_none(),
            });
        });
        points
    }

    /// The lines that ran in installed packages. A framework that rejects a form runs none of the project's.
    pub fn installed(&self, coverage: &Coverage) -> Vec<u64> {
        let files = coverage.files().filter(|(path, _)| self.is_installed(path));
        let keys = files.flat_map(|(path, points)| {
            let seed = xxh3_64_with_seed(path.as_bytes(), 0);
            points.map(move |it| xxh3_64_with_seed(&it.line.to_le_bytes(), seed))
        });
        keys.collect()
    }

    fn is_installed(&self, path: &str) -> bool {
        path.contains("/vendor/") || Path::new(path).starts_with(&self.vendor)
    }

    /// A request's points, and those of them that lie in each public function.
    pub fn of_request(
        &self,
        coverage: &Coverage,
    ) -> (Vec<PlacedPoint>, HashMap<&'a str, Vec<u64>>) {
        let (mut points, mut by_function) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        self.each(coverage, true, |key, holder| {
            points.push(PlacedPoint { key, is_own: false, is_hidden: holder.is_none() });
            holder.into_iter().for_each(|name| by_function.entry(name).or_default().push(key));
        });
        (points, by_function)
    }
}
