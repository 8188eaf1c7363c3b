//! What has made other tracers crash or lie. Each program must behave exactly as it does
//! untraced, with and without opcache and JIT, and be recorded truthfully.

#[path = "../common/mod.rs"]
mod common;
mod engines;

mod endings;
mod guest;
mod hooks;
mod lazy;
mod reach;
