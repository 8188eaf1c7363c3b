//! Lets the parser read `<?`, which it knows only as `<?php`.

use super::{Node, lower};

const PADDING: &str = "php ";

/// As [`lower::parse`], with offsets in `text`.
pub fn parse(text: &str) -> Result<(Node, String), (usize, String)> {
    let is_short = |after: &usize| {
        text[*after..].starts_with(|it: char| it.is_ascii_whitespace() || it == '$')
            || ["if", "end", "else", "echo", "for", "}"]
                .iter()
                .any(|word| text[*after..].starts_with(word))
    };
    let (mut long, mut paddings, mut done) = (String::new(), Vec::new(), 0);
    for after in text.match_indices("<?").map(|(at, _)| at + 2).filter(is_short) {
        long += &text[std::mem::replace(&mut done, after)..after];
        paddings.push(long.len());
        long += PADDING;
    }
    long += &text[done..];
    let shorten = |offset: usize| {
        offset - PADDING.len() * paddings.partition_point(|at| at + PADDING.len() <= offset)
    };
    let (mut tree, mut bare) =
        lower::parse(&long).map_err(|(offset, cause)| (shorten(offset), cause))?;
    paddings.iter().rev().for_each(|&at| bare.replace_range(at..at + PADDING.len(), ""));
    let mut waiting = vec![&mut tree];
    while let Some(node) = waiting.pop() {
        node.span = shorten(node.span.start)..shorten(node.span.end);
        waiting.extend(&mut node.children);
    }
    Ok((tree, bare))
}
