//! Recording inside a running program: which calls to copy, and how they reach the ring.

pub mod capture;
pub mod carving;
mod contents;
mod files;
pub mod functions;
pub mod link;
mod overhead;
pub mod recorder;
pub mod request;
pub mod sampler;
pub mod secrets;
mod shared_set;
pub mod sites;
mod size_cap;
pub mod stack;
