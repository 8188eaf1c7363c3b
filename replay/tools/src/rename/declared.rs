//! What the files of a diff declare on one side of it, each thing with the words of its code.

use super::mapping::What;
use asis_source::outline::{declarations, is_static_declaration};
use asis_source::syntax::{Kind, Node, Source};
use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;

/// How many words on each side of a property's uses tell it from the others.
const CONTEXT: usize = 3;

pub struct Declaration {
    pub what: What,
    pub name: String,
    pub file: String,
    pub lines: RangeInclusive<u32>,
    /// In order.
    words: Vec<String>,
    /// Its words, and its pairs of words with each name blanked.
    bags: [Bag; 2],
}

type Bag = HashMap<u64, u32>;

#[derive(Default)]
pub struct Declared {
    pub all: Vec<Declaration>,
    pub literals: BTreeSet<String>,
}

fn is_letter(it: char) -> bool {
    it.is_alphanumeric() || it == '_' || it == '$' || !it.is_ascii()
}

fn words(code: &str) -> Vec<&str> {
    let (mut words, mut rest) = (Vec::new(), code.trim_start());
    while let Some(first) = rest.chars().next() {
        let end = if is_letter(first) { rest.find(|it| !is_letter(it)) } else { Some(1) };
        let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
        words.push(word);
        rest = after.trim_start();
    }
    words
}

/// Dice's coefficient.
fn overlap(first: &Bag, second: &Bag) -> f64 {
    let common: u32 =
        first.iter().filter_map(|(it, count)| Some(*second.get(it)?.min(count))).sum();
    f64::from(2 * common) / f64::from(first.values().chain(second.values()).sum::<u32>().max(1))
}

impl Declaration {
    pub fn mentions(&self, name: &str) -> bool {
        self.words.iter().any(|it| it.trim_start_matches('$') == name)
    }

    /// Whether the two differ at most in variables, namespaces and the words of `names`.
    pub fn is_same_but_for(&self, other: &Self, names: &str) -> bool {
        let names =
            BTreeSet::from_iter(words(names).into_iter().map(|it| it.trim_start_matches('$')));
        let counts = |word: &&String| {
            !word.starts_with('$')
                && *word != "\\"
                && !(word.starts_with(is_letter) && names.contains(word.as_str()))
        };
        self.words.iter().filter(counts).eq(other.words.iter().filter(counts))
    }

    /// From 0 to 1.
    pub fn likeness(&self, other: &Self) -> f64 {
        (overlap(&self.bags[0], &other.bags[0]) + overlap(&self.bags[1], &other.bags[1])) / 2.0
    }
}

impl Declared {
    fn add(
        &mut self,
        what: What,
        name: String,
        file: &str,
        (first, last): (u32, u32),
        words: &[&str],
    ) {
        let digest = |text: &str| xxhash_rust::xxh3::xxh3_64(text.as_bytes());
        let shape = |word: &str| match word.chars().next() {
            Some('$') => 1,
            Some(first) if is_letter(first) => 2,
            _ => digest(word),
        };
        let mut bags = [Bag::new(), Bag::new()];
        words.iter().for_each(|word| *bags[0].entry(digest(word)).or_default() += 1);
        for pair in words.windows(2) {
            *bags[1].entry(shape(pair[0]).rotate_left(8) ^ shape(pair[1])).or_default() += 1;
        }
        let words = words.iter().map(|it| it.to_string()).collect();
        self.all.push(Declaration {
            what,
            name,
            file: file.into(),
            lines: first..=last,
            words,
            bags,
        });
    }

    pub fn read(&mut self, file: &str, source: &Source) {
        let code = |node: &Node| words(source.text(&node.span));
        let texts = source.tree.all().filter(|node| node.kind == Kind::Text);
        self.literals.extend(texts.map(|node| node.name.clone()));
        self.add(What::File, file.into(), file, (1, u32::MAX), &code(&source.tree));
        for (name, node) in declarations(&source.tree) {
            let (all, lines) = (code(node), source.lines(&node.span));
            let what = if node.kind == Kind::Class { What::Class } else { What::Function };
            for (what, member) in members(source, node) {
                let bare = member.trim_start_matches('$');
                let uses = (0..all.len()).filter(|at| all[*at].trim_start_matches('$') == bare);
                let around = uses
                    .flat_map(|at| at.saturating_sub(CONTEXT)..(at + CONTEXT + 1).min(all.len()));
                let blanked =
                    |at: usize| if all[at].trim_start_matches('$') == bare { "$" } else { all[at] };
                self.add(
                    what,
                    format!("{name}::{member}"),
                    file,
                    lines,
                    &Vec::from_iter(around.map(blanked)),
                );
            }
            self.add(what, name, file, lines, &all);
        }
    }
}

/// The properties and cases of a class, or the static variables of a function.
fn members(source: &Source, owner: &Node) -> Vec<(What, String)> {
    let code = |node: &Node| words(source.text(&node.span));
    let has = |node: &Node, wanted: &[&str]| {
        code(node).iter().any(|word| wanted.iter().any(|it| it.eq_ignore_ascii_case(word)))
    };
    if owner.is_function() {
        let statics = owner.all().filter(|node| is_static_declaration(source, node)).flat_map(code);
        return statics
            .filter(|it| it.starts_with('$'))
            .map(|it| (What::Property, it.into()))
            .collect();
    }
    let promoted = owner.each(Kind::Function).flat_map(|method| method.each(Kind::Parameter));
    let promoted = promoted.filter(|it| has(it, &["public", "protected", "private", "readonly"]));
    let member = |node: &Node| match node.name.as_str() {
        "" => {
            let name =
                code(node).into_iter().skip_while(|it| !it.eq_ignore_ascii_case("case")).nth(1);
            name.map(|name| (What::Case, name.into()))
        }
        name => has(node, &[&format!("${name}")]).then(|| (What::Property, format!("${name}"))),
    };
    owner.each(Kind::Constant).chain(promoted).filter_map(member).collect()
}
