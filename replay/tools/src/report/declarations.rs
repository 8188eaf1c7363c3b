//! Finds the code that a recorded or locked name stands for.

use super::code::{Code, Parsed};
use super::excerpt::Span;
use super::functions::Known;
use super::observation::lines_run;
use asis_observation::Text;
use std::collections::{HashMap, HashSet};
use std::path::Path;

struct Declaration<'a> {
    name: &'a str,
    place: Span<'a>,
    is_claimed: bool,
}

pub struct Declarations<'a> {
    code: &'a Code,
    root: &'a Path,
    /// By [`own_name`].
    functions: HashMap<String, Vec<Declaration<'a>>>,
    claimed_scripts: HashSet<&'a str>,
}

/// As the parser spells a name that is not UTF-8, and in lower case.
fn key(name: &str) -> String {
    let bytes = Text::escaped(name).map_or_else(|| name.into(), |it| it.bytes().into_owned());
    let masked = |it: std::str::Utf8Chunk| it.valid().to_owned() + &"_".repeat(it.invalid().len());
    bytes.utf8_chunks().map(masked).collect::<String>().to_ascii_lowercase()
}

/// A method's name without its class, since a trait's is seen under the class that uses it.
fn own_name(name: &str) -> String {
    key(&name[name.rfind("::").unwrap_or(0)..])
}

fn script(file: &Parsed) -> Span<'_> {
    Span { file, lines: file.all_lines(), is_script: true }
}

impl<'a> Declarations<'a> {
    pub fn of(code: &'a Code, root: &'a Path) -> Self {
        let mut functions: HashMap<String, Vec<Declaration>> = HashMap::new();
        for file in &code.files {
            for function in &file.declared.functions {
                let place = Span { file, lines: function.lines.clone(), is_script: false };
                let declaration = Declaration { name: &function.name, place, is_claimed: false };
                functions.entry(own_name(&function.name)).or_default().push(declaration);
            }
        }
        Self { code, root, functions, claimed_scripts: HashSet::new() }
    }

    /// A name may be declared several times. What its observations run, or where it was recorded,
    /// tells which is meant.
    pub fn claim(&mut self, name: &str, known: &Known) -> Option<Span<'a>> {
        if known.is_request {
            let file = self.code.file(name)?;
            self.claimed_scripts.insert(file.path());
            return Some(script(file));
        }
        let (wanted, root) = (key(name), self.root);
        let recorded = known.recorded.map(|it| &it.function);
        let fit = |Declaration { name, place, .. }: &Declaration| {
            let is_in_file = recorded.filter(|it| it.file == place.file.path().as_bytes());
            let is_there = is_in_file.is_some_and(|it| place.lines.contains(&it.last_line));
            let is_run = known.replayed.first();
            let is_run = is_run.is_some_and(|(_, it)| !lines_run(it, root, place).is_empty());
            let is_named = key(name) == wanted;
            (is_named || is_there || is_run).then_some((
                is_named,
                is_there,
                is_run,
                is_in_file.is_some(),
            ))
        };
        let candidates = self.functions.get_mut(&own_name(name))?.iter_mut();
        let (_, best) = candidates.filter_map(|it| Some((fit(it)?, it))).max_by_key(|it| it.0)?;
        best.is_claimed = true;
        Some(best.place.clone())
    }

    /// The functions and scripts that no name has claimed, by file and line.
    pub fn unclaimed(self) -> impl Iterator<Item = (&'a str, Span<'a>)> {
        let functions = self.functions.into_values().flatten().filter(|it| !it.is_claimed);
        let files = self.code.files.iter().filter(|it| !self.claimed_scripts.contains(it.path()));
        let scripts = files.map(|file| (file.path(), script(file)));
        let scripts = scripts.filter(|(_, place)| place.statements().next().is_some());
        let mut all: Vec<_> = functions.map(|it| (it.name, it.place)).chain(scripts).collect();
        all.sort_by_key(|(name, place)| (place.file.path(), *place.lines.start(), *name));
        all.into_iter()
    }
}
