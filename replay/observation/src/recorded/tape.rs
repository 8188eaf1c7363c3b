//! A recorded call's exchanges with the outside as the tape of its observation.

use super::Doubling;
use crate::{Ending, Group, Head, Internal, Map, Observation, TapeItem, Text, Value};
use crate::{arrange, changes, prune};
use asis_tracer::model::{
    self, Argument, Call, Exchange, ExchangeKind, Gap, Node, ROOT_MARK, Root,
};
use std::collections::{HashMap, HashSet};

fn nodes(exchange: &Exchange) -> impl Iterator<Item = &Node> {
    exchange.given.nodes.iter().chain(&exchange.outcome.nodes)
}

/// A hash of a secret's stand-in would differ, and so would one of the project's path where the
/// recording, being of format 1, does not say what that was.
fn can_be_computed(hash: &Exchange, knows_root: bool) -> bool {
    let has_root = |argument: &Argument| match &argument.value {
        model::Value::Text(text) => memchr::memmem::find(text, ROOT_MARK).is_some(),
        _ => false,
    };
    !hash.outcome.gaps.contains(&Gap::Redacted)
        && (knows_root || !hash.given.arguments.iter().any(has_root))
}

/// Either the calls on collaborators or the calls that those made, never both.
fn chosen(call: &Call, doubles: Option<Doubling>) -> Vec<&Exchange> {
    let knows_root = call.given.state.iter().any(|(root, _)| *root == Root::Project);
    let (mut chosen, mut hidden) = (Vec::new(), 0);
    for exchange in Vec::from_iter(call.outcome.tape()).into_iter().rev() {
        if hidden > 0 {
            hidden -= 1;
            continue;
        }
        let is_kept = match exchange.kind {
            ExchangeKind::Collaborator => Doubling::of(exchange) <= doubles,
            ExchangeKind::Hash => !can_be_computed(exchange, knows_root),
            _ => true,
        };
        hidden = if is_kept { exchange.inner } else { 0 };
        chosen.extend(is_kept.then_some(exchange));
    }
    chosen.reverse();
    chosen
}

/// Replay repeats a read's last answer, so the repeats at the end of its run need no entry.
fn drop_repeats(tape: &mut Vec<&Exchange>) {
    let mut latest: Vec<(usize, &Exchange)> = Vec::new();
    let (mut repeats, mut runs) = (HashSet::new(), HashMap::<usize, Vec<usize>>::new());
    for (index, &exchange) in tape.iter().enumerate() {
        let is_plain = nodes(exchange).next().is_none();
        if !matches!(exchange.kind, ExchangeKind::Read | ExchangeKind::Hash | ExchangeKind::Fetch) {
            latest.clear();
        } else if exchange.kind != ExchangeKind::Fetch && is_plain {
            let is_same = |it: &Exchange| it.name == exchange.name && it.given == exchange.given;
            match latest.iter_mut().rev().take(256).find(|(_, it)| is_same(it)) {
                Some((first, last)) if last.outcome == exchange.outcome => {
                    runs.entry(*first).or_default().push(index);
                }
                Some((first, last)) => (*last, _) = (exchange, runs.remove(first)),
                None => latest.push((index, exchange)),
            }
        }
    }
    repeats.extend(runs.into_values().flatten());
    let mut indexes = 0..;
    tape.retain(|_| !repeats.contains(&indexes.next().unwrap_or_default()));
}

fn item(exchange: &Exchange) -> TapeItem {
    let mut given = super::given(&exchange.given);
    let mut outcome = super::outcome(&exchange.given, &exchange.outcome);
    changes::reduce(&given, &mut outcome);
    arrange::nest(&mut given, &mut outcome);
    // An exchange keeps only what replay acts out.
    (outcome.yields, outcome.released, outcome.response) = Default::default();
    outcome.ending = match outcome.ending {
        Ending::Throw { thrown, .. } => Ending::Throw { class: None, thrown },
        Ending::Return(output) => Ending::Return(output),
        Ending::Exit(_) | Ending::Fatal(_) | Ending::Suspended => Ending::default(),
    };
    let (kind, callee) = (exchange.kind, Text::new(&exchange.name));
    TapeItem::Exchange(crate::Exchange { kind, callee, given, outcome }.into())
}

/// The classes that get doubles, and the handles of their objects. PHP gives a freed object's number
/// to another, so each handle has its class with it.
fn doubles_of(tape: &[&Exchange]) -> (Map, HashSet<(i64, Text)>) {
    let (mut classes, mut handles) = (Map::default(), HashSet::new());
    for exchange in tape.iter().filter(|it| it.kind == ExchangeKind::Collaborator) {
        let receiver = exchange.given.nodes.first();
        for node in receiver.into_iter().chain(&exchange.outcome.nodes) {
            // One whose insides are known is built from those.
            let is_faked = node.label != b"resource" && node.state.len() == 1;
            if let Some(handle) = node.handle().filter(|_| is_faked) {
                classes.entry(Text::new(&node.label)).or_insert(Value::List(Vec::new()));
                handles.insert((handle, Text::new(&node.label)));
            }
        }
        if let Some(receiver) = receiver {
            let types = exchange.given.state.iter().rfind(|(root, _)| *root == Root::Types);
            let types = types.map(|(_, names)| super::value(names)).unwrap_or_default();
            classes.insert(Text::new(&receiver.label), types);
        }
    }
    (classes, handles)
}

/// Adds the tape, and ties the observation's own nodes to it.
pub fn add(flat: &mut Observation, call: &Call, doubles: Option<Doubling>) {
    let mut tape = chosen(call, doubles);
    super::images::drop_those_in_memory(&mut tape, call);
    drop_repeats(&mut tape);
    let on_tape: HashSet<i64> =
        tape.iter().flat_map(|it| nodes(it)).filter_map(Node::handle).collect();
    let (classes, doubled) = doubles_of(&tape);
    let handle_of = |key: &Text| key.as_str().parse().ok().filter(|it| on_tape.contains(it));
    let Observation { given, outcome, .. } = flat;
    let of_given = given.state.take(Group::Handles);
    let of_created = outcome.state_changes.take(Group::Handles);
    for (ties, table, is_created) in
        [(&of_given, &mut given.objects, false), (&of_created, &mut outcome.created, true)]
    {
        let ties = ties.iter().filter_map(Value::as_map).flat_map(|it| it.iter());
        for (handle, id) in ties.filter_map(|(key, it)| handle_of(key).zip(it.target())) {
            let Some(node) = table.get_mut(&id) else { continue };
            let class = node.class().cloned().unwrap_or("Closure".into());
            if doubled.contains(&(handle, class.clone())) {
                *node = crate::Node::new(Head::Opaque(class));
                outcome.changes.shift_remove(&id);
            }
            if is_created && matches!(node.head, Head::Opaque(_)) {
                node.members.internals.shift_insert(0, Internal::handle(), handle.into());
            }
        }
    }
    if let Some(Value::Map(mut ties)) = of_given {
        ties.retain(|key, _| handle_of(key).is_some());
        given.state.replace(Group::Handles, Value::Map(ties));
    }
    if doubles.is_some() {
        given.state.replace(Group::Doubles, classes.into());
        prune::drop_unreached(flat);
    }
    flat.tape = tape.into_iter().map(item).collect();
}
