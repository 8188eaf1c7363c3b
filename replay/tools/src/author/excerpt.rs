//! The part of the project's source that a model needs to test one function.

use super::shortened;
use asis_source::outline::declarations;
use asis_source::syntax::{Kind, Node, Source, readable};
use std::path::Path;

const MOST_FOR_FUNCTION: usize = 64_000;
/// For the bodies of what it calls, and again for the rest of its class.
const MOST_AROUND: usize = 16_000;
const MOST_FOR_CONSTANT: usize = 1000;

pub struct Excerpt {
    /// From the project's root.
    pub path: String,
    pub code: String,
}

/// The first of `files` that holds `needle`, and of which `make` makes something.
fn search<T>(
    root: &Path,
    files: &[&String],
    needle: &str,
    make: impl Fn(&str, &Source) -> Option<T>,
) -> Option<T> {
    files.iter().find_map(|path| {
        memchr::memmem::find(&std::fs::read(root.join(path)).ok()?, needle.as_bytes())?;
        make(path, &Source::read(&root.join(path)).ok()?)
    })
}

fn last_part(name: &str) -> &str {
    name.rsplit(['\\', ':']).next().unwrap_or(name)
}

/// The function with its doc comment, what it calls in its own file, and the outline of its class.
pub fn of_function(root: &Path, files: &[&String], function: &str) -> Result<Excerpt, String> {
    let short = last_part(function);
    let find = |from_trait: bool| {
        search(root, files, short, |path, source| {
            let all = declarations(&source.tree);
            let owner = |node: &Node| {
                let holds =
                    |it: &&Node| it.kind == Kind::Class && it.span.contains(&node.span.start);
                all.iter().map(|it| it.1).find(holds)
            };
            let is_it = |(name, node): &&(String, &Node)| match from_trait {
                true => {
                    let is_trait = |class: &Node| source.text(&class.span).starts_with("trait");
                    node.name == short && owner(node).is_some_and(is_trait)
                }
                false => name.eq_ignore_ascii_case(function),
            };
            let (_, node) = all.iter().filter(|it| it.1.kind == Kind::Function).find(is_it)?;
            if node.span.len() > MOST_FOR_FUNCTION {
                return Some(Err(format!("its source is longer than {MOST_FOR_FUNCTION} bytes")));
            }
            let class = owner(node);
            let is_near = |it: &&Node| {
                let is_outsider = |own: &Node| class.is_none_or(|it| it.span != own.span);
                it.kind == Kind::Function && !owner(it).is_some_and(is_outsider)
            };
            let near = Vec::from_iter(all.iter().map(|it| it.1).filter(is_near));
            let code = lay_out(source, class, &called_by(node, &near));
            Some(Ok(Excerpt { path: path.into(), code }))
        })
    };
    let found = find(false).or_else(|| function.contains("::").then(|| find(true))?);
    found.unwrap_or(Err("its source is in none of the project's files that asis can parse".into()))
}

/// What it takes to build and read an object of this class.
pub fn of_class(root: &Path, files: &[&String], class: &str) -> Option<Excerpt> {
    search(root, files, &format!("class {}", last_part(class)), |path, source| {
        let all = declarations(&source.tree);
        let (_, node) =
            all.iter().find(|(name, node)| node.kind == Kind::Class && name == class)?;
        Some(Excerpt { path: path.into(), code: lay_out(source, Some(node), &[]) })
    })
}

/// The function, then those that it names, then those that they name, while there is room.
fn called_by<'a>(function: &'a Node, near: &[&'a Node]) -> Vec<&'a Node> {
    let (mut chosen, mut next, mut room) = (vec![function], 0, MOST_AROUND);
    while let Some(&caller) = chosen.get(next) {
        for call in caller.all().filter(|it| it.is_call()) {
            for callee in near.iter().filter(|it| it.name.eq_ignore_ascii_case(&call.name)) {
                if callee.span.len() <= room && !chosen.iter().any(|it| it.span == callee.span) {
                    room -= callee.span.len();
                    chosen.push(callee);
                }
            }
        }
        next += 1;
    }
    chosen
}

/// From the doc comment of a declaration, with its indentation, up to `end`.
fn commented(source: &Source, node: &Node, end: usize) -> String {
    let before = &source.bytes[..node.span.start];
    // A class's span starts after its modifiers, and one with an attribute within the brackets.
    let leads = ["final ", "abstract ", "readonly ", "#["];
    let mut start = before.len();
    while let Some(lead) = leads.iter().find(|it| before[..start].ends_with(it.as_bytes())) {
        start -= lead.len();
    }
    let above = before[..start].trim_ascii_end();
    if above.ends_with(b"*/") {
        start = memchr::memmem::rfind(above, b"/*").unwrap_or(start);
    }
    let indent = before[..start].iter().rev().take_while(|it| b" \t".contains(it)).count();
    readable(&source.bytes[start - indent..end]).replace("\r\n", "\n")
}

fn member(source: &Source, node: &Node) -> Option<String> {
    let is_private = |head: &str| head.split_whitespace().any(|word| word == "private");
    let whole = || commented(source, node, node.span.end);
    match (node.kind, node.child(Kind::Block)) {
        (Kind::Function, _) if node.name.eq_ignore_ascii_case("__construct") => Some(whole()),
        (Kind::Function, Some(body)) => {
            let head = source.text(&(node.span.start..body.span.start)).trim_end();
            (!is_private(head)).then(|| format!("    {head} {{ … }}"))
        }
        (Kind::Constant | Kind::Preamble, _) => {
            let text = whole();
            let end = if text.ends_with([';', '}']) { "" } else { ";" };
            Some(shortened(&(text + end), MOST_FOR_CONSTANT))
        }
        _ => None,
    }
}

/// The file's names, the class if there is one, and the bodies of the `whole` functions.
fn lay_out(source: &Source, class: Option<&Node>, whole: &[&Node]) -> String {
    let start = class.or(whole.first().copied()).map_or(0, |it| it.span.start);
    let outermost = source.tree.children.iter().flat_map(|it| {
        [it].into_iter().chain(it.children.iter().filter(|_| it.kind == Kind::Namespace))
    });
    let (mut parts, mut room) = (vec!["<?php".to_owned()], MOST_AROUND);
    let mut add = |parts: &mut Vec<String>, part: Option<String>| {
        parts.extend(part.filter(|it| it.len() <= room).inspect(|it| room -= it.len()));
    };
    for node in outermost.filter(|it| it.span.start < start) {
        match node.kind {
            Kind::Namespace => parts.push(format!("namespace {};", node.name)),
            Kind::Preamble | Kind::Constant => add(&mut parts, member(source, node)),
            _ => {}
        }
    }
    let in_full = |node: &Node| format!("\n{}", commented(source, node, node.span.end));
    if let Some(class) = class {
        let opening = source.text(&class.span).find('{').map_or(0, |at| at + 1);
        parts.push(format!("\n{}", commented(source, class, class.span.start + opening)));
        for node in &class.children {
            match whole.iter().any(|it| it.span == node.span) {
                true => parts.push(in_full(node) + "\n"),
                false => add(&mut parts, member(source, node)),
            }
        }
        parts.push("}".into());
    }
    let is_outside = |node: &&&Node| class.is_none_or(|it| !it.span.contains(&node.span.start));
    parts.extend(whole.iter().filter(is_outside).map(|node| in_full(node)));
    parts.join("\n").replace("\n\n\n", "\n\n")
}
