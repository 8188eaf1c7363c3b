//! Recording inside a running program: which calls to copy, and how they reach the ring.

pub mod capture;
pub mod carving;
pub mod functions;
mod governor;
pub mod link;
mod pool;
mod ration;
pub mod recorder;
pub mod request;
pub mod sampler;
pub mod secrets;
pub mod sites;
pub mod stack;
