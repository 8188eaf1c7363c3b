//! One function or closure as a file of its own, which compiles under the same names and lines.

use super::mutant::Mutant;
use asis_source::syntax::{Kind, Node, Source};
use std::ops::Range;

pub struct Unit {
    opening: Vec<u8>,
    pub span: Range<usize>,
    closing: String,
    pub is_closure: bool,
}

impl Unit {
    /// None for code whose meaning depends on more than its class's name and parent.
    pub fn new(
        source: &Source,
        preamble: &[&Node],
        class: Option<&Node>,
        function: &Node,
    ) -> Option<Self> {
        let is_closure = function.kind == Kind::Closure;
        let text = source.text(&function.span);
        let names_itself =
            is_closure && ["__FUNCTION__", "__METHOD__"].iter().any(|it| text.contains(it));
        let mut holders = Vec::new();
        if let Some(class) = class {
            let keyword =
                if source.text(&class.span).starts_with("trait") { "trait" } else { "class" };
            let parent = class.child(Kind::Parent).map(|it| format!(" extends {}", it.name));
            holders.push(format!("{keyword} {}{} {{ ", class.name, parent.unwrap_or_default()));
        }
        holders.extend(is_closure.then(|| "function asis() { ".into()));
        let line = |it: &&Node| match it.kind {
            Kind::Namespace if it.name.is_empty() => String::new(),
            Kind::Namespace => format!("namespace {}; ", it.name),
            _ => {
                source.text(&it.span).replace(['\r', '\n'], " ").trim_end_matches("?>").to_owned()
                    + "; "
            }
        };
        let lines: String = preamble.iter().map(line).collect();
        // Within `if`, nothing is declared while it compiles.
        let opening = format!("<?php {lines}if (0) {{ {}", holders.concat());
        let mut heads = preamble
            .iter()
            .copied()
            .chain(class)
            .map(|it| source.whole_lines(&(it.span.start..it.span.start)));
        let has_masked_names = heads.any(|line| str::from_utf8(&source.bytes[line]).is_err());
        if function.kind == Kind::Hook
            || class.is_some_and(|it| it.name.is_empty())
            || names_itself
            || has_masked_names
        {
            return None;
        }
        let closing =
            if is_closure { ";" } else { "" }.to_owned() + &" }".repeat(holders.len() + 1);
        Some(Self {
            opening: opening.into_bytes(),
            span: function.span.clone(),
            closing,
            is_closure,
        })
    }

    pub fn with(&self, source: &Source, mutant: &Mutant) -> Vec<u8> {
        let lines = b"\n".repeat(source.line(self.span.start) as usize - 1);
        let (before, after) = (self.span.start..mutant.span.start, mutant.span.end..self.span.end);
        let code = [&source.bytes[before], &mutant.padded(source), &source.bytes[after]].concat();
        [&self.opening, &lines, &code, self.closing.as_bytes()].concat()
    }
}
