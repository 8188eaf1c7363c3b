//! The small faults that can be put in one node of the source. They follow Infection's default
//! profile, and leave out what it leaves out as mostly equivalent.

mod calls;
mod expressions;
mod statements;
mod values;

use asis_source::syntax::{Kind, Node, Source};
use std::ops::Range;

pub struct Edit {
    pub operator: &'static str,
    pub span: Range<usize>,
    pub replacement: Vec<u8>,
}

/// A node, and the edits that have been found for it.
struct Place<'a> {
    source: &'a Source,
    node: &'a Node,
    /// From the file down to the node's parent.
    ancestors: &'a [&'a Node],
    edits: Vec<Edit>,
}

pub fn edits(source: &Source, node: &Node, ancestors: &[&Node]) -> Vec<Edit> {
    let mut place = Place { source, node, ancestors, edits: Vec::new() };
    expressions::mutate(&mut place);
    values::mutate(&mut place);
    calls::mutate(&mut place);
    statements::mutate(&mut place);
    place.edits.retain(|edit| edit.replacement != source.bytes[edit.span.clone()]);
    place.edits
}

/// How tightly a node holds together. Code that is moved next to a tighter operator needs parentheses.
fn binding(kind: Kind, operator: &str) -> u8 {
    const LEVELS: [&[&str]; 17] = [
        &["or"],
        &["xor"],
        &["and"],
        &[],
        &["??"],
        &["||"],
        &["&&"],
        &["|"],
        &["^"],
        &["&"],
        &["==", "!=", "<>", "===", "!==", "<=>"],
        &["<", "<=", ">", ">="],
        &["|>"],
        &["."],
        &["<<", ">>"],
        &["+", "-"],
        &["*", "/", "%"],
    ];
    match kind {
        Kind::Binary => {
            LEVELS.iter().position(|level| level.contains(&operator)).unwrap_or(18) as u8
        }
        Kind::Assign | Kind::Ternary | Kind::Yield | Kind::Closure => 3,
        Kind::Prefix if operator == "throw" => 0,
        Kind::Prefix | Kind::Cast => 17,
        _ => ATOM,
    }
}

const ATOM: u8 = u8::MAX;

fn parenthesised(code: &[u8]) -> Vec<u8> {
    [b"(", code, b")"].concat()
}

impl<'a> Place<'a> {
    /// The nearest is 0. Above the file, it is the file.
    fn ancestor(&self, steps: usize) -> &'a Node {
        self.ancestors[self.ancestors.len().saturating_sub(steps + 1)]
    }

    fn function(&self) -> Option<&'a Node> {
        self.ancestors.iter().rev().find(|it| it.is_function()).copied()
    }

    fn return_type(&self) -> Option<&'a str> {
        Some(&self.function()?.child(Kind::Type)?.name)
    }

    /// The function that the node is an argument of.
    fn callee(&self) -> Option<&'a str> {
        let (argument, call) = (self.ancestor(0), self.ancestor(1));
        (argument.kind == Kind::Argument && call.kind == Kind::Call).then_some(&call.name)
    }

    fn code(&self, node: &Node) -> &'a [u8] {
        &self.source.bytes[node.span.clone()]
    }

    /// A node's code, fit to stand beside an operator of this binding.
    fn operand(&self, node: &Node, beside: u8) -> Vec<u8> {
        let code = self.code(node);
        if binding(node.kind, &node.name) > beside { code.to_vec() } else { parenthesised(code) }
    }

    fn edit(&mut self, operator: &'static str, span: Range<usize>, replacement: impl AsRef<[u8]>) {
        self.edits.push(Edit { operator, span, replacement: replacement.as_ref().to_vec() });
    }

    /// Puts code of some binding in the node's place.
    fn replace(&mut self, operator: &'static str, code: impl AsRef<[u8]>, holds: u8) {
        let parent = self.ancestor(0);
        let is_receiver = parent.span.start == self.node.span.start
            && matches!(parent.kind, Kind::Index | Kind::MethodCall | Kind::Property);
        let is_operand =
            matches!(parent.kind, Kind::Binary | Kind::Prefix | Kind::Cast | Kind::Ternary);
        let is_looser = holds < binding(self.node.kind, &self.node.name)
            && (is_receiver || (is_operand && holds <= binding(parent.kind, &parent.name)));
        let code = if is_looser { parenthesised(code.as_ref()) } else { code.as_ref().to_vec() };
        self.edit(operator, self.node.span.clone(), code);
    }

    /// Leaves only this part of the node.
    fn keep(&mut self, operator: &'static str, part: &Node) {
        self.replace(operator, self.code(part), binding(part.kind, &part.name));
    }

    /// Takes a part out of a list, with the separator between it and its neighbour.
    fn remove(&mut self, operator: &'static str, list: &[&Node], position: usize) {
        let own = &list[position].span;
        let span = match (list.get(position + 1), position.checked_sub(1)) {
            (Some(next), _) => own.start..next.span.start,
            (None, Some(before)) => list[before].span.end..own.end,
            (None, None) => {
                let rest = self.source.text(&(own.end..self.node.span.end));
                own.start..own.end + rest.find(',').map_or(0, |at| at + 1)
            }
        };
        self.edit(operator, span, "");
    }
}
