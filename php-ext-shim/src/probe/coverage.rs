//! The lines and branches that one replayed call ran.

use crate::hash::{WordMap, WordSet, mix};
use std::fmt::Write;

struct File {
    path: Vec<u8>,
    /// Lines, each with a number for the branch taken there, or 0 for the line itself.
    points: Vec<(u32, u32)>,
}

#[derive(Default)]
pub struct Coverage {
    seen: WordSet,
    files: WordMap<File>,
}

impl Coverage {
    pub fn hit(&mut self, file_key: u64, path: &[u8], line: u32, branch: u32) {
        if self.seen.insert(mix(file_key, u64::from(line) << 32 | u64::from(branch))) {
            let new = || File { path: path.to_vec(), points: Vec::new() };
            self.files.entry(file_key).or_insert_with(new).points.push((line, branch));
        }
    }

    /// Each file's path and then its points as `LINE` or `LINE:BRANCH`, all ended by NUL.
    pub fn report(&self) -> Vec<u8> {
        let mut report = Vec::new();
        for file in self.files.values() {
            let mut points = String::new();
            for (line, branch) in &file.points {
                let _ = match branch {
                    0 => write!(points, "{line} "),
                    _ => write!(points, "{line}:{branch} "),
                };
            }
            report.extend([&file.path, &b"\0"[..], points.as_bytes(), b"\0"].concat());
        }
        report
    }
}
