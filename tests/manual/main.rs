//! The manual says what the product does.

#[path = "../common/mod.rs"]
mod common;
mod links;
mod page;
mod reference;
mod tutorial;
