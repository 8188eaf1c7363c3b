//! Faults in control flow: conditions, loops, returns, cases and catches.

use super::Place;
use super::expressions::negate;
use asis_source::syntax::{Kind, Node};

pub fn mutate(place: &mut Place) {
    let node = place.node;
    let conditions = || node.children.iter().filter(|it| !it.is_statement());
    match node.kind {
        // Other conditions are negated by way of their operators.
        Kind::If => conditions().filter(|it| it.is_call()).for_each(|it| negate(place, it)),
        Kind::While | Kind::DoWhile | Kind::Condition => {
            conditions().for_each(|it| place.edit("SkipLoop", it.span.clone(), "false"));
        }
        Kind::Foreach => place.edit("SkipLoop", node.children[0].span.clone(), "[]"),
        Kind::Jump => jump(place),
        Kind::Return => returning(place),
        Kind::Case if shares_body(place) => {
            let end = node
                .children
                .iter()
                .find(|it| it.is_statement())
                .map_or(node.span.end, |it| it.span.start);
            place.edit("RemoveCase", node.span.start..end, "");
        }
        Kind::Match => {
            let arms = Vec::from_iter(node.each(Kind::Arm));
            for (position, arm) in arms.iter().enumerate() {
                match &Vec::from_iter(&arm.children)[..arm.children.len() - 1] {
                    shared @ [_, _, ..] => {
                        (0..shared.len()).for_each(|it| place.remove("RemoveCase", shared, it))
                    }
                    _ if arms.len() > 1 => place.remove("RemoveCase", &arms, position),
                    _ => {}
                }
            }
        }
        Kind::Catch => {
            let classes = Vec::from_iter(node.each(Kind::Type));
            if classes.len() > 1 {
                (0..classes.len()).for_each(|it| place.remove("RemoveCatch", &classes, it));
            }
            if place.ancestor(0).each(Kind::Catch).count() > 1 {
                place.edit("RemoveCatch", node.span.clone(), "");
            }
        }
        Kind::Try if node.name == "finally" => {
            let body = &node.children[node.children.len() - 1];
            if !body.children.is_empty() {
                place.edit("RemoveFinally", body.span.clone(), "{}");
            }
        }
        _ => {}
    }
}

fn shares_body(place: &Place) -> bool {
    let is_bare =
        |case: &Node| case.kind == Kind::Case && !case.children.iter().any(Node::is_statement);
    let mut pairs = place.ancestor(0).children.windows(2);
    is_bare(place.node) || pairs.any(|pair| is_bare(&pair[0]) && std::ptr::eq(&pair[1], place.node))
}

/// In a `switch`, the two mean the same.
fn jump(place: &mut Place) {
    use Kind::*;
    let node = place.node;
    let depth = node.children.first().and_then(|it| it.name.parse::<usize>().ok()).unwrap_or(1);
    let ancestors = place.ancestors.iter().rev();
    let mut targets =
        ancestors.filter(|it| matches!(it.kind, While | DoWhile | For | Foreach | Switch));
    if targets.nth(depth.saturating_sub(1)).is_some_and(|it| it.kind != Switch) {
        let other = if node.name == "break" { "continue" } else { "break" };
        place.edit("SwapJump", node.span.start..node.span.start + node.name.len(), other);
    }
}

/// Whether the function would end here anyway.
fn is_last(place: &Place) -> bool {
    let holders = place.ancestors.iter().rev().take_while(|it| !it.is_function());
    holders.into_iter().all(|holder| match holder.kind {
        Kind::Block => {
            holder.children.last().is_some_and(|last| last.span.contains(&place.node.span.start))
        }
        kind => matches!(kind, Kind::If | Kind::Try | Kind::Catch),
    })
}

fn returning(place: &mut Place) {
    let (node, declared) = (place.node, place.return_type());
    let value = node.children.first().filter(|it| !it.is(Kind::Keyword, &["null"]));
    // Without its last return, a function with a type fails whatever the test compares.
    if !is_last(place) || (declared.is_none() && value.is_some()) {
        place.edit("RemoveReturn", node.span.clone(), ";");
    }
    let Some(value) = value else { return };
    let may_be_null =
        declared.is_none_or(|it| it.starts_with('?') || it.contains("null") || it == "mixed");
    if value.is(Kind::Variable, &["this"]) && may_be_null {
        place.edit("ReturnValue", value.span.clone(), "null");
    } else if matches!(value.kind, Kind::Call | Kind::New) && may_be_null {
        place.edit(
            "ReturnValue",
            node.span.clone(),
            [b"{ ", place.code(value), b"; return null; }"].concat(),
        );
    } else if matches!(value.kind, Kind::Int | Kind::Float) && value.name != "0" {
        place.edit("ReturnValue", value.span.clone(), [b"-", place.code(value)].concat());
    } else if value.is(Kind::Prefix, &["-"]) {
        place.edit("ReturnValue", value.span.clone(), place.code(&value.children[0]));
    } else if value.kind == Kind::Variable && declared == Some("array") {
        place.edit(
            "ReturnValue",
            value.span.clone(),
            [b"\\array_slice(", place.code(value), b", 0, 1, true)"].concat(),
        );
    }
}
