//! Gathers a call's exchanges with the outside, and ties them to the call's own nodes.

use crate::model::{
    Array, Effect, Exchange, ExchangeKind, Given, Node, NodeKind, Outcome, Root, Value,
};
use asis_shim::wire::HandlerPhase;
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub struct Tape {
    exchanges: Vec<Exchange>,
    /// Where the collaborators' calls that have not ended began.
    entered: Vec<usize>,
    /// For each error handler that is running: where it began, and what was `deferred` then.
    handlers: Vec<(usize, Vec<Exchange>)>,
    /// What error handlers did within the built-in that ends next. In replay they run after it.
    deferred: Vec<Exchange>,
    /// The engine's number for each node, in order of id.
    pub handles: Vec<i64>,
    /// The objects whose id the code asked for.
    pub identified: Vec<i64>,
}

fn receiver(exchange: &Exchange) -> Option<i64> {
    let Some(Value::Node(id)) = exchange.given.this else { return None };
    exchange.given.nodes.get(id as usize - 1)?.handle()
}

impl Tape {
    pub fn enter(&mut self) {
        self.entered.push(self.exchanges.len());
    }

    pub fn handler(&mut self, phase: HandlerPhase) {
        if phase == HandlerPhase::Starts {
            return self.handlers.push((self.exchanges.len(), std::mem::take(&mut self.deferred)));
        }
        let Some((start, earlier)) = self.handlers.pop() else { return };
        let own = self.exchanges.split_off(start.min(self.exchanges.len()));
        self.entered.retain(|&at| at <= start);
        self.deferred = earlier;
        self.deferred.extend(own.into_iter().filter(|_| phase == HandlerPhase::Ends));
    }

    /// A collaborator's call was too large to copy.
    pub fn skip(&mut self) -> Option<()> {
        self.entered.pop();
        Some(())
    }

    pub fn push(&mut self, mut exchange: Exchange) -> Option<()> {
        if exchange.kind == ExchangeKind::Collaborator {
            // One that began on another fiber has no start here.
            let Some(start) = self.entered.pop() else { return Some(()) };
            exchange.inner = (self.exchanges.len() - start).try_into().ok()?;
        }
        self.exchanges.push(exchange);
        self.exchanges.append(&mut self.deferred);
        Some(())
    }

    fn handle_of(&self, node: &Node) -> Option<i64> {
        let handle = *self.handles.get((node.id as usize).checked_sub(1)?)?;
        (handle != 0).then_some(handle)
    }

    /// For the nodes of one exchange. A stream context is known by its options alone.
    pub fn mark_opaque<'n>(&self, nodes: impl Iterator<Item = &'n mut Node>) {
        let is_context = |node: &Node| node.state.iter().any(|(name, _)| name == "options");
        for node in nodes.filter(|node| node.kind == NodeKind::Opaque && !is_context(node)) {
            if let Some(handle) = self.handle_of(node) {
                node.state.insert(0, (Node::HANDLE.into(), Value::Int(handle)));
            }
        }
    }

    /// Keeps the calls on collaborators that the call was given, or got from another.
    fn drop_strangers(&mut self, given: &Given) {
        let mut known: HashSet<i64> =
            given.nodes.iter().filter_map(|it| self.handle_of(it)).collect();
        // How many are kept of the exchanges before each.
        let mut kept_before = vec![0];
        self.exchanges.retain_mut(|exchange| {
            let (at, kept) = (kept_before.len() - 1, kept_before[kept_before.len() - 1]);
            let is_kept = exchange.kind != ExchangeKind::Collaborator
                || receiver(exchange).is_some_and(|handle| known.contains(&handle));
            if is_kept && exchange.kind == ExchangeKind::Collaborator {
                known.extend(exchange.outcome.nodes.iter().filter_map(Node::handle));
                exchange.inner = kept - kept_before[at.saturating_sub(exchange.inner as usize)];
            }
            kept_before.push(kept + u32::from(is_kept));
            is_kept
        });
    }

    /// Numbers the handles from 1, so that equal calls are stored alike. Gives the new numbers.
    fn renumber(&mut self) -> HashMap<i64, i64> {
        let mut numbers = HashMap::new();
        let nodes = self.exchanges.iter_mut();
        for node in nodes.flat_map(|it| it.given.nodes.iter_mut().chain(&mut it.outcome.nodes)) {
            if let Some(handle) = node.handle() {
                let next = numbers.len() as i64 + 1;
                node.state[0].1 = Value::Int(*numbers.entry(handle).or_insert(next));
            }
        }
        numbers
    }

    pub fn tie(mut self, given: &mut Given, outcome: &mut Outcome) {
        self.drop_strangers(given);
        let numbers = self.renumber();
        let tied = |nodes: &mut dyn Iterator<Item = &Node>| {
            let tie = |it: &Node| Some((*numbers.get(&self.handle_of(it)?)?, Value::Node(it.id)));
            let ties: Vec<_> = nodes.filter_map(tie).collect();
            (!ties.is_empty()).then(|| Array::map(ties))
        };
        let mut created = outcome.nodes.iter().filter(|it| it.id as usize > given.nodes.len());
        outcome.effects.extend(tied(&mut created).map(|it| Effect::Changed(Root::Handles, it)));
        given.state.extend(tied(&mut given.nodes.iter()).map(|ties| (Root::Handles, ties)));
        if !self.identified.is_empty() {
            let nodes: HashMap<i64, u32> =
                given.nodes.iter().filter_map(|it| Some((self.handle_of(it)?, it.id))).collect();
            let object =
                |&id: &i64| (id, nodes.get(&id).map_or(Value::Null, |&it| Value::Node(it)));
            given.state.push((Root::ObjectIds, Array::map(self.identified.iter().map(object))));
        }
        outcome.effects.extend(self.exchanges.into_iter().map(|it| Effect::Exchange(Box::new(it))));
    }
}
