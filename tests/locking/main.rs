//! The main job from end to end: record a program, generate its suite, and edit the code.

#[path = "../common/mod.rs"]
mod common;
mod locked;

mod ambient;
mod callbacks;
mod called_back;
mod calls;
mod destructors;
mod doubles;
mod everyday;
mod explaining;
mod files;
mod generated;
mod hidden;
mod insides;
mod large_sites;
mod loading;
mod own_files;
mod paths;
mod platform;
mod requests;
mod round_trip;
mod sampling;
mod servers;
mod small_fixtures;
mod state;
mod stories;
mod tape;
mod values;
mod viewing;
