//! What the project's files declare, as read from their source.

use crate::outline::declarations;
use crate::syntax::{Kind, Node, Source};
use std::ops::RangeInclusive;
use std::path::Path;

pub type Lines = RangeInclusive<u32>;

#[derive(Default)]
pub struct File {
    /// With their namespaces, as are functions.
    pub classes: Vec<String>,
    pub functions: Vec<Function>,
    /// Those within functions, or all of them in a script that does more than return data.
    pub statements: Vec<Lines>,
    /// That of its most complex function, or of the whole script.
    pub complexity: usize,
}

pub struct Function {
    pub name: String,
    pub lines: Lines,
}

/// One more than the decisions that it takes.
fn complexity(code: &Node) -> usize {
    let decisions = |node: &Node| match node.kind {
        Kind::If => node.children.len() / 2,
        Kind::While | Kind::DoWhile | Kind::For | Kind::Foreach => 1,
        Kind::Catch | Kind::Ternary | Kind::Arm => 1,
        _ => usize::from(
            node.is(Kind::Case, &["case"]) || node.is(Kind::Binary, &["&&", "||", "and", "or"]),
        ),
    };
    1 + code.all().map(decisions).sum::<usize>()
}

impl File {
    /// The error says why, without the file's name.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        Ok(Self::of(&Source::read(path)?))
    }

    fn of(source: &Source) -> Self {
        let mut file = Self::default();
        for (name, node) in declarations(&source.tree) {
            if node.kind == Kind::Class {
                file.classes.push(name);
            } else if node.child(Kind::Block).is_some() {
                let start = node.child(Kind::Name).unwrap_or(node).span.start;
                let lines = source.line(start)..=source.lines(&node.span).1;
                file.functions.push(Function { name, lines });
                file.add_code(source, node);
            }
        }
        let mut top = source.tree.children.iter().filter(|it| it.kind != Kind::Preamble);
        let is_data = top.all(|it| it.kind == Kind::Return) && complexity(&source.tree) == 1;
        if file.functions.is_empty() && file.classes.is_empty() && !is_data {
            file.add_code(source, &source.tree);
        }
        file
    }

    fn add_code(&mut self, source: &Source, code: &Node) {
        let is_simple = |node: &&Node| match node.kind {
            Kind::Statement | Kind::Return | Kind::Jump => true,
            Kind::OtherStatement => !node.children.is_empty(),
            _ => false,
        };
        let lines = code.all().filter(is_simple).map(|node| source.lines(&node.span));
        self.statements.extend(lines.map(|(first, last)| first..=last));
        self.complexity = self.complexity.max(complexity(code));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_have_their_namespace_and_only_code_in_functions_counts() {
        let code = "<?php namespace Shop; require 'a.php';
            interface Priced { function price(); }
            class Cart {
                function total($a) {
                    if ($a && $a > 1) { return 1; } elseif ($a) { echo 2; } else {
                        return 3;
                    }
                }
            }
            if (!function_exists('fee')) { function fee() {} }";
        let file = File::of(&Source::parse(code.into()).unwrap());
        assert_eq!(file.classes, [r"Shop\Priced", r"Shop\Cart"]);
        let functions = file.functions.iter().map(|it| (it.name.as_str(), it.lines.clone()));
        assert_eq!(
            Vec::from_iter(functions),
            [(r"Shop\Cart::total", 4..=8), (r"Shop\fee", 10..=10)]
        );
        assert_eq!((file.statements, file.complexity), (vec![5..=5, 5..=5, 6..=6], 4));
    }
}
