//! A PHP file as the bodies of its functions, and all the rest. An edit of a body matters only to
//! the calls that enter it. An edit of the rest may matter to any.

use crate::syntax::{Kind, Node, Source};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ops::Range;
use xxhash_rust::xxh3::{Xxh3, xxh3_64, xxh3_64_with_seed};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Outline {
    /// A digest of all that lies outside the bodies, but for comments and layout.
    frame: u64,
    /// The same with those.
    commented: u64,
    /// Whether the file may make comments matter, as annotations do.
    pub reads_comments: bool,
    pub units: Vec<Unit>,
    /// A digest of each property and constant of a class.
    members: BTreeSet<(String, u64)>,
}

/// A named function or method, with its closures.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    pub name: String,
    pub first_line: u32,
    pub last_line: u32,
    digest: u64,
}

impl Unit {
    pub fn holds(&self, line: u32) -> bool {
        (self.first_line..=self.last_line).contains(&line)
    }
}

/// Each named class, function and hook of a file with its full name, outside the bodies of functions.
pub fn declarations(tree: &Node) -> Vec<(String, &Node)> {
    fn visit<'a>(parent: &'a Node, prefix: &str, found: &mut Vec<(String, &'a Node)>) {
        let mut prefix = prefix.to_owned();
        for node in &parent.children {
            let name = format!("{prefix}{}", node.name);
            found.extend(node.hooks().map(|(hook, node)| (format!("{prefix}{hook}"), node)));
            match node.kind {
                Kind::Function => found.push((name, node)),
                Kind::Class if !node.name.is_empty() => {
                    found.push((name.clone(), node));
                    visit(node, &format!("{name}::"), found);
                }
                Kind::Class | Kind::Closure | Kind::Hook => {}
                Kind::Namespace => {
                    prefix = format!("{}\\", node.name).trim_start_matches('\\').into();
                    visit(node, &prefix, found);
                }
                _ => visit(node, &prefix, found),
            }
        }
    }
    let mut found = Vec::new();
    visit(tree, "", &mut found);
    found
}

pub fn is_static_declaration(source: &Source, node: &Node) -> bool {
    let start = source.text(&node.span).get(..6);
    node.kind == Kind::OtherStatement && start.is_some_and(|it| it.eq_ignore_ascii_case("static"))
}

impl Outline {
    /// A file that cannot be parsed is all frame.
    pub fn of(bytes: Vec<u8>) -> Self {
        let whole = xxh3_64(&bytes);
        match Source::parse(bytes) {
            Ok(source) => Self::parsed(&source),
            Err(_) => Self { frame: whole, commented: whole, ..Self::default() },
        }
    }

    pub fn parsed(source: &Source) -> Self {
        let raw = |span: &Range<usize>| &source.bytes[span.clone()];
        let (mut frame, mut commented) = (Xxh3::new(), Xxh3::new());
        let (mut units, mut bodies) = (Vec::new(), Vec::new());
        let mut members = BTreeSet::new();
        for (name, function) in declarations(&source.tree) {
            let member = |it: &Node| (format!("{name}::${}", it.name), xxh3_64(raw(&it.span)));
            members.extend(function.each(Kind::Constant).map(member));
            let is_function = function.is_function();
            let Some(body) = function.child(Kind::Block).filter(|_| is_function) else { continue };
            let (first_line, last_line) = source.lines(&function.span);
            let knows_line = source.text(&body.span).to_ascii_uppercase().contains("__LINE__");
            let seed = if knows_line { source.line(body.span.start).into() } else { 0 };
            let digest = xxh3_64_with_seed(raw(&body.span), seed);
            units.push(Unit { name, first_line, last_line, digest });
            bodies.push(body.span.clone());
            // These take effect without the function being entered.
            let mut yields = false;
            for node in body.all() {
                yields |= node.kind == Kind::Yield;
                if matches!(node.kind, Kind::Class | Kind::Function)
                    || is_static_declaration(source, node)
                {
                    frame.update(raw(&node.span));
                }
            }
            frame.update(&[yields.into()]);
        }
        let end = source.bytes.len();
        let mut at = 0;
        for body in bodies.iter().chain([&(end..end)]) {
            let between = at..body.start;
            commented.update(raw(&between));
            for word in source.text(&between).split_ascii_whitespace() {
                frame.update(word.as_bytes());
                frame.update(b" ");
            }
            at = body.end;
        }
        // In strings and in HTML, every byte counts.
        let mut waiting = vec![&source.tree];
        while let Some(node) = waiting.pop() {
            let is_html = node.kind == Kind::OtherStatement && node.children.is_empty();
            if is_html || matches!(node.kind, Kind::Text | Kind::Template) {
                frame.update(raw(&node.span));
            } else if bodies.binary_search_by_key(&node.span.start, |it| it.start).is_err() {
                waiting.extend(&node.children);
            }
        }
        Self {
            frame: frame.digest(),
            commented: commented.digest(),
            reads_comments: memchr::memmem::find(&source.bytes, b"getDocComment").is_some(),
            units,
            members,
        }
    }

    pub fn has_frame_of(&self, other: &Self, minds_comments: bool) -> bool {
        self.frame == other.frame && (!minds_comments || self.commented == other.commented)
    }

    /// The properties and constants that are new, edited or gone. Both kinds are named `Class::$name`.
    pub fn members_edited_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = &'a str> {
        self.members.symmetric_difference(&earlier.members).map(|(name, _)| name.as_str())
    }

    /// The new ones among those, of classes that `earlier` has too.
    pub fn members_gained_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = String> {
        let names = || {
            let units = earlier.units.iter().map(|it| &it.name);
            earlier.members.iter().map(|(name, _)| name).chain(units)
        };
        let class = |name: &'a str| name.split_once("::").map(|it| it.0);
        let is_gained = move |name: &&'a str| {
            names().all(|it| it != name) && names().any(|it| class(it) == class(name))
        };
        self.members_edited_since(earlier).filter(is_gained).map(String::from)
    }

    /// The functions that are new, or have another body than in `earlier`.
    pub fn edited_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = &'a Unit> {
        let digests = |outline: &Self, name: &str| -> Vec<u64> {
            outline.units.iter().filter(|it| it.name == name).map(|it| it.digest).collect()
        };
        self.units.iter().filter(move |it| digests(self, &it.name) != digests(earlier, &it.name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CODE: &str = "<?php namespace A;
        const SIGN = '/** x';
        if (true) { function f($a = 1) { return $a; } }
        /** Doc. */ class B { function g() { static $n = 0; return fn () => 2; } } ?> <p>";

    fn after(find: &str, replace: &str) -> (bool, Vec<String>) {
        let [old, new] =
            [CODE.into(), CODE.replace(find, replace)].map(|it| Outline::of(it.into()));
        (new.has_frame_of(&old, false), new.edited_since(&old).map(|it| it.name.clone()).collect())
    }

    #[test]
    fn an_edit_is_of_a_body_or_of_the_frame() {
        assert_eq!(after("return $a", "return -$a"), (true, vec![r"A\f".into()]));
        assert_eq!(after("=> 2", "=> 3"), (true, vec![r"A\B::g".into()]));
        assert_eq!(after("/** Doc. */", "\n\n// More.\n"), (true, vec![]));
        for (find, replace) in [
            (" x'", "  x'"),
            (" <p>", "  <p>"),
            ("= 1", "= 2"),
            ("return $a", "yield $a"),
            ("$n = 0", "$n = 1"),
            ("fn () => 2", "new class {}"),
            ("class B", "final class B"),
            ("return $a;", "return $a +;"),
        ] {
            assert!(!after(find, replace).0, "{replace}");
        }
    }
}
