//! Drains the rings of traced PHP processes into recordings, and reads recordings back.

pub mod model;
