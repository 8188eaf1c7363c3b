//! The observations that today's code fails, and whether a caller can see that.

use super::functions::Covering;
use crate::check::Visibility;
use asis_observation::describe;
use asis_worker::FailureKind;
use serde::Serialize;
use std::collections::HashMap;

#[derive(Serialize)]
pub struct Change {
    /// Or the entry script.
    pub function: String,
    pub id: String,
    pub call: String,
    pub kind: FailureKind,
    pub visibility: Visibility,
}

pub fn all(replayed: &[Covering]) -> Vec<Change> {
    let outer = replayed.iter().filter(|(it, _)| it.is_outer());
    let holds: HashMap<&str, bool> =
        outer.map(|(it, covered)| (it.id.as_str(), covered.failure.is_none())).collect();
    let change = |(it, covered): &Covering| {
        let kind = covered.failure.as_ref()?.kind;
        let outer_holds = it.within().and_then(|id| holds.get(id)).copied();
        Some(Change {
            function: it.function().into(),
            id: it.id.clone(),
            call: describe::call(it),
            kind,
            visibility: Visibility::of(it.is_outer(), outer_holds),
        })
    };
    replayed.iter().filter_map(change).collect()
}
