//! Faults in calls: one that is left out, unwrapped or mistaken for its sibling.

use super::Place;
use asis_source::syntax::Kind;

/// Leaving these out shows only in what the process holds on to.
const RELEASING: [&str; 9] = [
    "assert",
    "closedir",
    "curl_close",
    "curl_multi_close",
    "fclose",
    "mysqli_close",
    "mysqli_free_result",
    "openssl_free_key",
    "socket_close",
];
const ROUNDING: [&str; 3] = ["floor", "ceil", "round"];

/// The positions of the arguments that a built-in returns in another form.
fn subjects(function: &str) -> std::ops::Range<usize> {
    let array = function.strip_prefix("array_").unwrap_or_default();
    match (function, array) {
        ("str_replace" | "str_ireplace", _) | (_, "reduce") => 2..3,
        (_, "map") => 1..2,
        (_, "merge" | "merge_recursive" | "replace" | "replace_recursive" | "combine") => {
            0..usize::MAX
        }
        (_, "intersect" | "intersect_key" | "intersect_assoc") => 0..usize::MAX,
        (
            _,
            "change_key_case" | "chunk" | "column" | "filter" | "flip" | "keys" | "pad" | "reverse",
        )
        | (_, "slice" | "splice" | "unique" | "values")
        | (
            "trim" | "ltrim" | "rtrim" | "lcfirst" | "ucfirst" | "ucwords" | "strtolower"
            | "strtoupper",
            _,
        )
        | ("str_repeat" | "strrev" | "str_shuffle" | "substr" | "preg_quote", _) => 0..1,
        _ if array.contains("diff") || array.contains("intersect") => 0..1,
        _ => 0..0,
    }
}

/// How many arguments a multibyte function shares with the one that counts bytes.
fn shared_arguments(function: &str) -> Option<usize> {
    match function.strip_prefix("mb_")? {
        "strlen" | "strtolower" | "strtoupper" | "ord" | "chr" => Some(1),
        "substr_count" | "str_split" => Some(2),
        "substr" | "strpos" | "stripos" | "strrpos" | "strripos" | "strstr" | "stristr" => Some(3),
        _ => None,
    }
}

pub fn mutate(place: &mut Place) {
    let node = place.node;
    if node.kind == Kind::Statement {
        let call = &node.children[0];
        if call.is_call() && !call.is(Kind::Call, &RELEASING) {
            place.edit("RemoveCall", node.span.clone(), ";");
        }
    }
    if node.kind != Kind::Call || node.each(Kind::Argument).any(|it| !it.name.is_empty()) {
        return;
    }
    let (function, arguments) = (node.name.as_str(), node.arguments());
    let positions = subjects(function);
    for argument in arguments.iter().take(positions.end).skip(positions.start) {
        place.keep("UnwrapCall", argument);
    }
    let mut call_instead = |operator, other: &str, count: usize| {
        let Some(last) = arguments[..count.min(arguments.len())].last() else { return };
        let kept = &place.source.bytes[arguments[0].span.start..last.span.end];
        place.edit(operator, node.span.clone(), [other.as_bytes(), b"(", kept, b")"].concat());
    };
    for other in ROUNDING.iter().filter(|it| ROUNDING.contains(&function) && **it != function) {
        call_instead("Rounding", other, 1);
    }
    if let Some(count) = shared_arguments(function) {
        call_instead("Multibyte", &function["mb_".len()..], count);
    }
}
