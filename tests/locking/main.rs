//! The main job from end to end: record a program, generate its suite, and edit the code.

#[path = "../common/mod.rs"]
mod common;
mod locked;

mod calls;
mod fence;
mod files;
mod loading;
mod round_trip;
mod sampling;
mod values;
mod viewing;
