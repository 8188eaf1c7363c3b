//! The observations that mutants are tried on: in a file for PHP, and by the lines that they run.

use anyhow::{Context, Result};
use asis_observation::Observation;
use asis_worker::{Coverage, Point};
use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::ops::RangeInclusive;
use std::os::unix::fs::FileExt;
use std::path::Path;
use tempfile::NamedTempFile;

/// A point, after the position of its file among those that are mutated.
pub type FilePoint = (u32, Point);

pub struct Case {
    pub function: String,
    pub id: String,
    pub is_request: bool,
    pub is_story: bool,
    pub is_outer: bool,
    /// The id of the outer observation that it lies within.
    pub within: Option<String>,
    /// Where its line is in the file.
    pub offset: u64,
    pub bytes: usize,
    pub points: Vec<FilePoint>,
}

impl Case {
    /// Stands for the time that it takes, which unlike this would differ between runs.
    pub fn cost(&self) -> usize {
        500 + self.bytes + 8 * self.points.len()
    }
}

pub struct CaseFile {
    pub cases: Vec<Case>,
    file: NamedTempFile,
    /// The position of each file that is mutated, by its absolute path.
    positions: HashMap<String, usize>,
    /// For each of those, the cases that run each line.
    lines: Vec<BTreeMap<u32, Vec<u32>>>,
}

impl CaseFile {
    pub fn new<'a>(root: &Path, files: impl Iterator<Item = &'a String>) -> Result<Self> {
        let absolute = |path| root.join(path).to_string_lossy().into_owned();
        let positions: HashMap<_, _> = files.map(absolute).zip(0..).collect();
        let file = NamedTempFile::with_prefix("asis-cases-")
            .context("cannot make a temporary file; check TMPDIR")?;
        Ok(Self {
            cases: Vec::new(),
            file,
            lines: vec![BTreeMap::new(); positions.len()],
            positions,
        })
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Returns the new case's position.
    pub fn add(&mut self, observation: &Observation, coverage: &Coverage) -> Result<usize> {
        let (json, position) = (observation.to_json() + "\n", self.cases.len());
        self.file
            .write_all(json.as_bytes())
            .context("cannot write a temporary file; check TMPDIR")?;
        let mut points = Vec::new();
        for (path, ran) in coverage.files() {
            let Some(&file) = self.positions.get(path) else { continue };
            for point in ran {
                points.push((file as u32, point));
                let cases = self.lines[file].entry(point.line).or_default();
                cases.extend((cases.last() != Some(&(position as u32))).then_some(position as u32));
            }
        }
        self.cases.push(Case {
            function: observation.function().into(),
            id: observation.id.clone(),
            is_request: observation.is_request(),
            is_story: observation.is_story(),
            is_outer: observation.is_outer(),
            within: observation.within().map(String::from),
            offset: self.cases.last().map_or(0, |last| last.offset + last.bytes as u64),
            bytes: json.len(),
            points,
        });
        Ok(position)
    }

    pub fn observation(&self, case: usize) -> Result<Observation> {
        let mut json = vec![0; self.cases[case].bytes];
        self.file.as_file().read_exact_at(&mut json, self.cases[case].offset)?;
        Ok(asis_observation::parse(&json)?)
    }

    /// Takes these cases out of [`CaseFile::reaching`]. The others keep their positions.
    pub fn retire(&mut self, is_due: impl Fn(usize) -> bool) {
        let each = self.lines.iter_mut().flat_map(BTreeMap::values_mut);
        each.for_each(|cases| cases.retain(|&case| !is_due(case as usize)));
        let due = self.cases.iter_mut().enumerate().filter(|(case, _)| is_due(*case));
        due.for_each(|(_, case)| case.points = Vec::new());
    }

    pub fn enters(&self, file: usize) -> bool {
        !self.lines[file].is_empty()
    }

    /// In ascending order.
    pub fn reaching(&self, file: usize, lines: &RangeInclusive<u32>) -> Vec<usize> {
        let each = self.lines[file].range(lines.clone()).flat_map(|(_, cases)| cases);
        let mut cases: Vec<usize> = each.map(|&case| case as usize).collect();
        cases.sort_unstable();
        cases.dedup();
        cases
    }
}
