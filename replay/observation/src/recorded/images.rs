//! Leaves images off the tape where replay can just draw them, so that how they are drawn is free.

use asis_shim::{Builtins, wire};
use asis_tracer::model::{Call, Exchange, ExchangeKind, Node, NodeKind};

fn has_image(given: &[Node], made: &[Node]) -> bool {
    given.iter().chain(made).any(|it| it.kind == NodeKind::Opaque && it.label == b"GdImage")
}

fn is_of_image(exchange: &Exchange) -> bool {
    has_image(&exchange.given.nodes, &exchange.outcome.nodes)
}

fn may_run(exchange: &Exchange) -> bool {
    let kind = match exchange.kind {
        ExchangeKind::Read => wire::ExchangeKind::Read,
        ExchangeKind::Effect => wire::ExchangeKind::Effect,
        _ => return false,
    };
    Builtins::shared().find(&String::from_utf8_lossy(&exchange.name)).may_run_as(kind)
}

/// That is so if no image comes from the caller or a file, or goes to one.
pub fn drop_those_in_memory(tape: &mut Vec<&Exchange>, call: &Call) {
    if !has_image(&call.given.nodes, &call.outcome.nodes)
        && tape.iter().filter(|it| is_of_image(it)).all(|it| may_run(it))
    {
        tape.retain(|it| !is_of_image(it));
    }
}
