//! An observation: one call or request, with what it was given and what came of it.
//!
//! An observation starts out flat, with every object in a table, which is how the PHP worker
//! completes it. [`Observation::arranged`] then lays it out for people. Only `json` knows how
//! fields and tags are spelled, and nothing here touches a file.

mod arrange;
mod changes;
pub mod describe;
mod exchange;
mod generated;
mod insides;
mod json;
pub mod literal;
mod observation;
mod omit;
mod packed;
mod prune;
mod recorded;
mod render;
mod revise;
pub mod settings;
mod state;
mod story;
pub mod strict;
mod text;
mod value;
mod visit;

pub use asis_tracer::model::{ExchangeKind, Gap};
pub use exchange::{Exchange, TapeItem};
pub use generated::Lineages;
pub use json::{FORMAT, Field, LACKED_METHODS, SCHEMA, SHARED, gap_name, parse};
pub use observation::{
    Ending, Fixtures, Given, Observation, ObservationKey, Origin, Outcome, Response, Seal, Standing,
};
pub use packed::Packed;
pub use prune::Usage;
pub use recorded::Doubling;
pub use render::render;
pub use revise::{Amendment, Replayed};
pub use state::{Group, State};
pub use story::Step;
pub use text::{ROOT, Text};
pub use value::{
    Change, Changes, Cursor, Float, Head, Internal, Map, Members, Node, NodeId, Ordered, Table,
    Value,
};
pub use visit::Content;
