//! The tape: a call's exchanges with the outside.

use crate::{ExchangeKind, Given, Outcome, Text};

#[derive(Clone, Debug, PartialEq)]
pub enum TapeItem {
    Exchange(Box<Exchange>),
    /// The name of a stretch of exchanges that lies in a file of its own.
    Shared(String),
}

/// One call to the outside and its answer. The ids of its nodes are its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Exchange {
    pub kind: ExchangeKind,
    /// The built-in, the collaborator's method or the callback.
    pub callee: Text,
    pub given: Given,
    pub outcome: Outcome,
}

impl TapeItem {
    pub fn exchange(&self) -> Option<&Exchange> {
        if let Self::Exchange(exchange) = self { Some(exchange) } else { None }
    }

    pub fn exchange_mut(&mut self) -> Option<&mut Exchange> {
        if let Self::Exchange(exchange) = self { Some(exchange) } else { None }
    }
}

impl Exchange {
    /// Whether replay must make it, and in the recorded order.
    pub fn is_required(&self) -> bool {
        matches!(self.kind, ExchangeKind::Effect | ExchangeKind::Collaborator)
    }
}
