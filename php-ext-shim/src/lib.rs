//! What runs inside PHP. The C files in `c/` alone know Zend; this core makes the decisions.
//!
//! The tracer links the same crate for the layouts that both sides share.

mod abi;
pub mod attach;
pub mod builtins;
#[cfg(not(inside_php))]
pub mod embedded;
mod ffi;
pub mod filter;
mod hash;
mod probe;
mod record;
pub mod ring;
pub mod secrecy;
pub mod session;
mod sys;
pub mod wire;

pub use builtins::Table as Builtins;
