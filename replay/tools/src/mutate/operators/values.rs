//! Faults in literals: numbers, booleans, array items and patterns.

use super::{ATOM, Place};
use asis_source::syntax::{Kind, Node};

const ORDERINGS: [&str; 4] = ["<", "<=", ">", ">="];
const EQUALITIES: [&str; 5] = ["==", "!=", "<>", "===", "!=="];
/// Parts of the names of what is never negative.
const SIZES: [&str; 7] = ["count", "length", "strlen", "sizeof", "strpos", "strrpos", "preg_match"];

pub fn mutate(place: &mut Place) {
    let node = place.node;
    match (node.kind, node.name.as_str()) {
        (Kind::Int, digits) => digits.parse().into_iter().for_each(|value| integer(place, value)),
        (Kind::Float, "0") => place.replace("Float", "1.0", ATOM),
        (Kind::Float, "1") => place.replace("Float", "0.0", ATOM),
        (Kind::Keyword, word @ ("true" | "false")) => {
            let parent = place.ancestor(0);
            // A strictness flag seldom matters, and a comparison with it is negated anyway.
            let is_flag = word == "true"
                && place.callee().is_some_and(|it| ["in_array", "array_search"].contains(&it));
            let is_subject =
                matches!(parent.kind, Kind::Match | Kind::Switch | Kind::While | Kind::DoWhile);
            if !is_flag && !is_subject && !parent.is(Kind::Binary, &EQUALITIES) {
                place.replace("Boolean", if word == "true" { "false" } else { "true" }, ATOM);
            }
        }
        (Kind::Array, _)
            if !node.children.is_empty() && !is_destructuring(place) && !is_searched(place) =>
        {
            place.remove("RemoveItem", &Vec::from_iter(&node.children), 0);
        }
        (Kind::Item, "...") => {
            place.edit("RemoveSpread", node.span.start..node.children[0].span.start, "")
        }
        (Kind::Text, _) if place.callee().is_some_and(|it| it.starts_with("preg_match")) => {
            pattern(place)
        }
        _ => {}
    }
}

fn is_searched(place: &Place) -> bool {
    place.callee().is_some_and(|it| ["in_array", "array_key_exists"].contains(&it))
}

fn is_destructuring(place: &Place) -> bool {
    let holder =
        place.ancestors.iter().rev().find(|it| !matches!(it.kind, Kind::Array | Kind::Item));
    holder.is_some_and(|holder| {
        let is_in_first = holder.children[0].span.contains(&place.node.span.start);
        (holder.kind == Kind::Assign && is_in_first)
            || (holder.kind == Kind::Foreach && !is_in_first)
    })
}

fn integer(place: &mut Place, written: i64) {
    let is_negative = place.ancestor(0).is(Kind::Prefix, &["-"]);
    let (whole, parent): (&Node, _) = if is_negative {
        (place.ancestor(0), place.ancestor(1))
    } else {
        (place.node, place.ancestor(0))
    };
    let value = if is_negative { -written } else { written };
    let call = place.ancestor(1 + usize::from(is_negative));
    let is_no_limit = parent.kind == Kind::Argument && call.name.starts_with("preg_") && value <= 0;
    // Boundary does the same to an ordering.
    if parent.is(Kind::Binary, &ORDERINGS) || parent.kind == Kind::Jump || is_no_limit {
        return;
    }
    let is_compared_or_set =
        parent.is(Kind::Binary, &EQUALITIES) || parent.is(Kind::Assign, &["="]);
    let names = |parts: &[&str]| {
        let is_named =
            |it: &Node| parts.iter().any(|part| it.name.to_ascii_lowercase().contains(part));
        is_compared_or_set && parent.children.iter().any(is_named)
    };
    let may_fall = match value {
        0 => parent.kind != Kind::Index && !names(&SIZES),
        1 => !is_compared_or_set,
        _ => true,
    };
    let may_rise = !(value == 0 && is_compared_or_set || value == 1 && names(&["preg_match"]));
    let (fallen, risen) =
        (value.checked_sub(1).filter(|_| may_fall), value.checked_add(1).filter(|_| may_rise));
    for other in fallen.into_iter().chain(risen) {
        let is_after_sign =
            place.source.bytes[..whole.span.start].ends_with(b"-") || parent.name == "**";
        let code =
            if other < 0 && is_after_sign { format!("({other})") } else { other.to_string() };
        place.edit("Integer", whole.span.clone(), code);
    }
}

/// Drops the anchors and flags of a quoted pattern, one at a time.
fn pattern(place: &mut Place) {
    let (code, start) = (place.code(place.node), place.node.span.start);
    let is_first =
        place.ancestor(1).arguments().first().is_some_and(|it| std::ptr::eq(*it, place.node));
    let [b'\'' | b'"', delimiter, ..] = *code else { return };
    let end = code[..code.len() - 1].iter().rposition(|&byte| byte == delimiter);
    let Some(end) = end.filter(|&end| end > 2 && is_first) else { return };
    let caret = (code[2] == b'^').then_some(2);
    let dollar = (code[end - 1] == b'$' && code[end - 2] != b'\\').then_some(end - 1);
    for at in caret.into_iter().chain(dollar).chain(end + 1..code.len() - 1) {
        place.edit("Pattern", start + at..start + at + 1, "");
    }
}
