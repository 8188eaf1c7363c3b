//! Rebuilds the crate when a file is added to the PHP support code that it embeds.

fn main() {
    println!("cargo::rerun-if-changed=suite/php");
    println!("cargo::rerun-if-changed=worker/php");
}
