//! Faults in operators: boundaries, negation, arithmetic, logic and casts.

use super::{ATOM, Place, binding, parenthesised};
use asis_source::syntax::{Kind, Node};

/// The operator's name, and what it turns into what.
const SWAPS: [(&str, &[(&str, &str)]); 5] = [
    ("Boundary", &[("<", "<="), ("<=", "<"), (">", ">="), (">=", ">")]),
    ("NegateComparison", &[("<", ">="), ("<=", ">"), (">", "<="), (">=", "<")]),
    (
        "NegateComparison",
        &[("==", "!="), ("!=", "=="), ("<>", "=="), ("===", "!=="), ("!==", "===")],
    ),
    ("Logic", &[("&&", "||"), ("||", "&&"), ("and", "or"), ("or", "and")]),
    ("Arithmetic", &ARITHMETIC),
];
const ARITHMETIC: [(&str, &str); 11] = [
    ("+", "-"),
    ("-", "+"),
    ("*", "/"),
    ("/", "*"),
    ("%", "*"),
    ("**", "/"),
    ("&", "|"),
    ("|", "&"),
    ("^", "&"),
    ("<<", ">>"),
    (">>", "<<"),
];

pub fn mutate(place: &mut Place) {
    let node = place.node;
    match (node.kind, node.name.as_str(), &node.children[..]) {
        (Kind::Binary, _, [left, right]) => binary(place, left, right),
        (Kind::Assign, "=" | "=&", _) => {}
        (Kind::Assign, operator, [target, value]) => {
            let sign = sign(place, target.span.end..value.span.start);
            let swap = ARITHMETIC.iter().find(|it| operator.strip_suffix('=') == Some(it.0));
            swap.into_iter()
                .for_each(|it| place.edit("Arithmetic", sign.clone(), format!("{}=", it.1)));
            place.edit("PlainAssignment", sign, "=");
        }
        (Kind::Prefix | Kind::Postfix, step @ ("++" | "--"), _) => {
            let start = if node.kind == Kind::Prefix { node.span.start } else { node.span.end - 2 };
            place.edit("Arithmetic", start..start + 2, if step == "++" { "--" } else { "++" });
        }
        (Kind::Prefix, "!", [operand]) if !operand.is(Kind::Prefix, &["!"]) => {
            place.keep("RemoveNot", operand)
        }
        (Kind::Prefix, "~", [operand]) => place.keep("Arithmetic", operand),
        (Kind::Prefix, "clone" | "clone(", [operand]) => place.keep("RemoveClone", operand),
        (Kind::Prefix, "throw", _) => {
            place.edit("RemoveThrow", node.span.start..node.span.start + 5, "")
        }
        (Kind::Cast, kind, [operand]) if kind != "Void" && !is_checked_by_php(place) => {
            place.keep("RemoveCast", operand);
        }
        (Kind::Ternary, _, [_, first, second]) => swap(place, "SwapBranches", first, second),
        (Kind::Ternary, _, [first, second]) => swap(place, "SwapBranches", first, second),
        (Kind::MethodCall | Kind::Property, _, [object, member, ..]) => {
            let arrow = place.source.text(&(object.span.end..member.span.start)).find("?->");
            let arrow = arrow.map(|at| object.span.end + at);
            arrow.into_iter().for_each(|at| place.edit("RemoveNullSafe", at..at + 1, ""));
        }
        (Kind::Yield, _, [key, value]) => {
            place.edit("RemoveYieldKey", key.span.start..value.span.start, "")
        }
        _ => {}
    }
}

/// Under strict types, a cast to a declared type either does nothing or only spares a `TypeError`.
fn is_checked_by_php(place: &Place) -> bool {
    let mut preamble = place.ancestors[0].each(Kind::Preamble);
    let is_strict = preamble.any(|it| place.source.gist(it).contains("strict_types=1"));
    let is_declared =
        place.return_type().is_some_and(|it| it.eq_ignore_ascii_case(&place.node.name));
    let parent = place.ancestor(0).kind;
    is_strict && (parent == Kind::Argument || (parent == Kind::Return && is_declared))
}

/// The span of the operator in the gap between two operands.
fn sign(place: &Place, gap: std::ops::Range<usize>) -> std::ops::Range<usize> {
    let text = place.source.text(&gap);
    gap.end - text.trim_start().len()..gap.start + text.trim_end().len()
}

fn swap(place: &mut Place, operator: &'static str, first: &Node, second: &Node) {
    let beside = binding(place.node.kind, &place.node.name);
    let between = &place.source.bytes[first.span.end..second.span.start];
    if place.source.gist(first) != place.source.gist(second) {
        let code =
            [&place.operand(second, beside), between, &place.operand(first, beside)].concat();
        place.edit(operator, first.span.start..second.span.end, code);
    }
}

fn binary(place: &mut Place, left: &Node, right: &Node) {
    let (node, operator) = (place.node, place.node.name.as_str());
    let is_one = |it: &Node| it.is(Kind::Int, &["1"]) || it.is(Kind::Float, &["1"]);
    let is_unit =
        |it: &Node| is_one(it) || (it.is(Kind::Prefix, &["-"]) && is_one(&it.children[0]));
    let is_idle = (["*", "/"].contains(&operator) && is_unit(right))
        || (operator == "+" && [left, right].iter().any(|it| it.kind == Kind::Array));
    let swaps = SWAPS.iter().flat_map(|(name, pairs)| pairs.iter().map(move |pair| (*name, pair)));
    for (name, (_, other)) in swaps.filter(|(_, pair)| pair.0 == operator && !is_idle) {
        let (sign, holds) =
            (sign(place, left.span.end..right.span.start), binding(Kind::Binary, other));
        if holds == binding(Kind::Binary, operator) {
            place.edit(name, sign, other);
            continue;
        }
        let bytes = &place.source.bytes;
        let between = [
            &bytes[left.span.end..sign.start],
            other.as_bytes(),
            &bytes[sign.end..right.span.start],
        ];
        let sides = [place.operand(left, holds.saturating_sub(1)), place.operand(right, holds)];
        place.replace(name, [&sides[0][..], &between.concat(), &sides[1]].concat(), holds);
    }
    if ["&&", "||"].contains(&operator) {
        for operand in [left, right].into_iter().filter(|it| is_plain_condition(it)) {
            place.edit("NegateOperand", operand.span.clone(), negated(place, operand));
        }
    }
    let is_link = place.ancestor(0).is(Kind::Binary, &[operator]);
    match operator {
        "&&" | "||" if !is_link => {
            negate(place, node);
            negate_each(place);
        }
        "instanceof" if !place.ancestor(0).is(Kind::Prefix, &["!"]) => negate(place, node),
        "<=>" => swap(place, "SwapOperands", left, right),
        "??" if !right.is(Kind::Keyword, &["null"]) => swap(place, "SwapOperands", left, right),
        "." => {
            let last = if left.is(Kind::Binary, &["."]) { &left.children[1] } else { left };
            swap(place, "SwapOperands", last, right);
            place.edit("RemoveOperand", left.span.end..right.span.end, "");
            if std::ptr::eq(last, left) {
                place.edit("RemoveOperand", left.span.start..right.span.start, "");
            }
        }
        _ => {}
    }
}

/// Comparisons, `!` and `instanceof` are negated by operators of their own.
fn is_plain_condition(node: &Node) -> bool {
    use Kind::*;
    match node.kind {
        Parentheses => node.children.first().is_some_and(is_plain_condition),
        kind => {
            [Call, MethodCall, StaticCall, Variable, Property, Index, ClassMember].contains(&kind)
        }
    }
}

fn negated(place: &Place, node: &Node) -> Vec<u8> {
    match binding(node.kind, &node.name) {
        _ if node.is(Kind::Prefix, &["!"]) => place.code(&node.children[0]).to_vec(),
        ATOM => [b"!", place.code(node)].concat(),
        _ => [b"!", &parenthesised(place.code(node))[..]].concat(),
    }
}

pub fn negate(place: &mut Place, condition: &Node) {
    place.edit("NegateCondition", condition.span.clone(), negated(place, condition));
}

/// Negates all the operands of `a && b && c` at once.
fn negate_each(place: &mut Place) {
    let (mut first, mut rest) = (place.node, Vec::new());
    while first.is(Kind::Binary, &[&place.node.name]) {
        let [left, right] = &first.children[..] else { return };
        rest.push(
            [&place.source.bytes[left.span.end..right.span.start], &negated(place, right)].concat(),
        );
        first = left;
    }
    rest.push(negated(place, first));
    rest.reverse();
    place.edit("NegateOperands", place.node.span.clone(), rest.concat());
}
