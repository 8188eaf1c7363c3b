//! Keys: where they are kept, who can read a recording, and `asis key`.

#[path = "../common/mod.rs"]
mod common;

mod own;
mod recordings;
mod sudo;
mod team;

use asis_tracer::keys::PublicKey;
use common::Project;

/// `run.php` passes it to `greet`.
const NAME: &str = "Wilhelmina Featherstonehaugh";

/// For a user who has no key yet.
fn newcomer() -> Project {
    let code = format!("<?php function greet($name) {{ return strlen($name); }} greet('{NAME}');");
    Project::new(&[("run.php", &code)]).without_key()
}

fn listing(keys: &[&PublicKey]) -> String {
    let keys = Vec::from_iter(keys.iter().map(|key| format!("\"{key}\"")));
    format!("[keys]\npublic = [{}]\n", keys.join(", "))
}
