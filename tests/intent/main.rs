//! What a team brings to its suite: a framework, business rules, observations and a plan.

#[path = "../common/mod.rs"]
mod common;

mod import;
mod pest;
mod plan;
mod rules;
