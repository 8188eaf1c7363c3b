//! The git diff as edited functions, and its lines that no replay ran.

use super::cache::Place;
use super::files;
use super::report::Uncovered;
use anyhow::Result;
use asis_source::git::{Commit, Repository, Status};
use asis_source::outline::Outline;
use asis_source::syntax::{Kind, Node, Source};
use asis_worker::{Coverage, Project};
use std::collections::{BTreeMap, BTreeSet};

/// The low bits of the marks of `c/probe/reach.c`: an opcode that ran, and one that a branch leads to.
const RAN: u32 = 1;
const WAY: u32 = 3;

pub struct Diff<'a> {
    repository: &'a Repository,
    base: Commit,
    pub edited: BTreeSet<Place>,
    /// The properties that classes have gained.
    pub gained: Vec<String>,
    sources: BTreeMap<String, (Source, Status)>,
}

impl<'a> Diff<'a> {
    pub fn since(project: &Project, repository: &'a Repository, base: Commit) -> Result<Self> {
        let (mut edited, mut gained, mut sources) = (BTreeSet::new(), Vec::new(), BTreeMap::new());
        for (file, status) in repository.changes(&base)? {
            if files::is_generated(project, &file) {
                continue;
            }
            if !files::is_php(&file) {
                edited.insert(Place::new(&file, ""));
                continue;
            }
            let Ok(source) = Source::read(&project.root.join(&file)) else {
                edited.extend((status != Status::Deleted).then(|| Place::new(&file, "")));
                continue;
            };
            let old = match status {
                Status::Added => Outline::default(),
                _ => Outline::of(repository.contents(&base, &file)?),
            };
            let new = Outline::parsed(&source);
            edited.extend(new.edited_since(&old).map(|unit| Place::new(&file, &unit.name)));
            edited.extend(new.members_edited_since(&old).map(|it| Place::new(&file, it)));
            edited.extend((!new.has_frame_of(&old, false)).then(|| Place::new(&file, "")));
            gained.extend(new.members_gained_since(&old));
            sources.insert(file, (source, status));
        }
        Ok(Self { repository, base, edited, gained, sources })
    }

    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.sources.keys()
    }

    /// `coverage` must be of every batch that reaches the edits, with the lines of `files` watched.
    pub fn uncovered<'c>(
        &self,
        project: &Project,
        files: &[String],
        coverage: impl Iterator<Item = &'c Coverage>,
    ) -> Result<Vec<Uncovered>> {
        let mut marks: BTreeMap<&str, BTreeSet<(u32, u32)>> =
            files.iter().map(|file| (file.as_str(), BTreeSet::new())).collect();
        for (path, points) in coverage.flat_map(Coverage::files) {
            if let Some(marks) = marks.get_mut(files::name(&project.root, path).as_str()) {
                marks.extend(points.map(|it| (it.line, it.branch)));
            }
        }
        let mut uncovered = Vec::new();
        for (file, marks) in marks {
            let (source, status) = &self.sources[file];
            let changed = self.repository.changed_lines(&self.base, file, *status)?;
            let units = Outline::parsed(source).units;
            let unit = |line| units.iter().find(|it| it.holds(line)).map_or("", |it| &it.name);
            let is_changed = |line: &u32| {
                changed.iter().any(|lines| lines.contains(line))
                    && self.edited.contains(&Place::new(file, unit(*line)))
            };
            for (line, is_partial) in unrun(source, &marks) {
                match uncovered.last_mut() {
                    _ if !is_changed(&line) => {}
                    Some(Uncovered { file: same, last_line, partly: false, .. })
                        if same == file && *last_line + 1 == line && !is_partial =>
                    {
                        *last_line = line;
                    }
                    _ => uncovered.push(Uncovered {
                        file: file.into(),
                        line,
                        last_line: line,
                        function: Some(unit(line).to_owned()).filter(|it| !it.is_empty()),
                        partly: is_partial,
                        code: text_of(source, line),
                    }),
                }
            }
        }
        Ok(uncovered)
    }
}

fn text_of(source: &Source, line: u32) -> String {
    let ends = asis_source::syntax::line_ends(&source.bytes);
    let start = [0].into_iter().chain(ends).nth(line as usize - 1).unwrap_or_default();
    let text = asis_source::syntax::readable(&source.bytes[source.whole_lines(&(start..start))]);
    text.trim().chars().take(120).collect()
}

/// The lines of statements that never ran, and with `true` those of which only a part did.
fn unrun(source: &Source, marks: &BTreeSet<(u32, u32)>) -> BTreeMap<u32, bool> {
    let is_code = |node: &&Node| {
        let is_empty = || source.text(&node.span).trim_matches([';', '?', '>']).trim().is_empty();
        let is_wrapper = matches!(node.kind, Kind::Block | Kind::Case | Kind::Catch);
        let only_declares = || node.all().any(|it| it.kind == Kind::Function);
        node.is_statement() && !is_wrapper && !is_empty() && !only_declares()
    };
    let mut lines = BTreeMap::new();
    for (first, last) in source.tree.all().filter(is_code).map(|it| source.lines(&it.span)) {
        let mut own = marks.range((first, 0)..(last + 1, 0));
        if !own.clone().any(|(_, mark)| mark & 3 == RAN) {
            lines.extend((first..=last).map(|line| (line, false)));
        }
        let is_untaken = |(line, mark): &&(u32, u32)| {
            mark & 3 == WAY && !marks.contains(&(*line, mark & !3 | RAN))
        };
        while let Some((line, _)) = own.find(is_untaken) {
            lines.entry(*line).or_insert(true);
        }
    }
    lines
}
