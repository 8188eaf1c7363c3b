//! What runs inside PHP. The C files in `c/` alone know Zend; this core makes the decisions.
//!
//! The tracer links the same crate for the layouts that both sides share.

pub mod door;
#[cfg(not(inside_php))]
pub mod embedded;
mod ffi;
pub mod filter;
mod hash;
mod live;
mod offline;
pub mod ring;
pub mod secrecy;
pub mod session;
mod sys;
pub mod wire;

pub use offline::builtins::Table as Builtins;
