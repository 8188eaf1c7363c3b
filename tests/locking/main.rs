//! The main job from end to end: record a program, generate its suite, and edit the code.

#[path = "../common/mod.rs"]
mod common;
mod locked;

mod callbacks;
mod calls;
mod doubles;
mod explaining;
mod files;
mod large_sites;
mod loading;
mod paths;
mod platform;
mod requests;
mod round_trip;
mod sampling;
mod servers;
mod state;
mod tape;
mod values;
mod viewing;
